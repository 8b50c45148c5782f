// The element types, at compile time and at run time.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <sinter/core/float_mode.hpp>
#include <sinter/core/shape.hpp>
#include <sinter/core/short_float.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class T>
concept ShortFloating = OneOf<T, float16, bfloat16>;

template <class T>
concept Floating = std::floating_point<T> || ShortFloating<T>;

/// A single host value that may stand beside a tensor.
template <class T>
concept Number = std::is_arithmetic_v<std::remove_cvref_t<T>> || ShortFloating<std::remove_cvref_t<T>>;

}  // namespace detail

/// A type that a tensor can hold.
template <class T>
concept Element = detail::OneOf<T, bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                                std::int64_t, float16, bfloat16, float, double>;

namespace detail {

/// The type in which arithmetic on `T` runs.
template <class T>
using Compute = std::conditional_t<ShortFloating<T>, float, T>;

enum class Type : std::uint8_t { boolean, i8, u8, i16, u16, i32, i64, f16, bf16, f32, f64 };

template <class T, class... Choices>
constexpr int position_among() {
  int position = 0;
  static_cast<void>(((!std::same_as<T, Choices> && ++position != 0) && ...));
  return position;
}

template <Element T>
inline constexpr Type type_of =
    static_cast<Type>(position_among<T, bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                                     std::int64_t, float16, bfloat16, float, double>());

inline constexpr std::array<std::int8_t, 11> type_sizes = {1, 1, 1, 2, 2, 4, 8, 2, 2, 4, 8};

constexpr Index size_of(Type type) { return type_sizes[static_cast<std::size_t>(type)]; }

inline std::string to_string(Type type) {
  constexpr std::array names = {"bool",  "int8",    "uint8",    "int16", "uint16", "int32",
                                "int64", "float16", "bfloat16", "float", "double"};
  return names[static_cast<std::size_t>(type)];
}

/// The bytes of one value of a compute type, whose type is known from elsewhere.
class Scalar {
 public:
  Scalar() = default;

  template <Element T>
  explicit Scalar(T value) {
    std::memcpy(&bits_, &value, sizeof(T));
  }

  template <Element T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(&value, &bits_, sizeof(T));
    return value;
  }

  [[nodiscard]] const void* data() const { return &bits_; }
  friend bool operator==(Scalar, Scalar) = default;

 private:
  std::uint64_t bits_ = 0;
};

/// `value` as the nearest `T`, whatever the caller's floating-point mode. Reading that mode takes longer than all else
/// that an operator does with a scalar, so usual values are first made exact, which no mode can change.
template <Floating T, Number From>
T nearest_float(From value) {
  if constexpr (std::integral<From>) {
    constexpr std::int64_t exact = 1 << 24;
    if (std::cmp_less_equal(+value, exact) && std::cmp_greater_equal(+value, -exact)) return static_cast<T>(value);
  } else if constexpr (std::same_as<From, double> && std::same_as<T, float>) {
    constexpr std::uint64_t dropped = (1 << 29) - 1;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
    if (bits << 1 == 0 || (exponent >= -126 && exponent < 127))
      return static_cast<T>(std::bit_cast<double>((bits + dropped / 2 + (bits >> 29 & 1)) & ~dropped));
  }
  return in_default_float_mode([value] { return static_cast<T>(value); });
}

/// `value` as a `T`; an integer that `T` cannot hold is an error.
template <class T, Number From>
T checked_scalar(std::string_view op, From value) {
  if constexpr (Floating<T> && !std::same_as<T, From>) return nearest_float<T>(value);
  const auto converted = static_cast<T>(value);
  if constexpr (std::integral<T> && std::integral<From> && !std::same_as<T, From>) {
    if (static_cast<From>(converted) != value || (+converted < 0) != (+value < 0)) {
      fail<ArgumentError>(op, "the scalar {} does not fit {}, which holds {} to {}; cast the tensor to a wider type",
                          +value, type_of<T>, +std::numeric_limits<T>::min(), +std::numeric_limits<T>::max());
    }
  }
  return converted;
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
