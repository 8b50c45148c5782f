// The 16-bit storage types, as single host values.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <sinter/core/config.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// A 64-bit integer, rounded to odd so that a `double` holds it. Rounding that again to fewer digits gives what a
/// single rounding would.
template <std::integral Wide>
constexpr Wide within_double(Wide x) {
  constexpr int dropped = 0x7FF;
  const bool fits = (x >> 52) == 0 || (x >> 52) == ~Wide{};
  return fits ? x : (x | ((x & dropped) + dropped)) & ~dropped;
}

/// An IEEE-style 16-bit float. It converts to and from the built-in numbers, which do its arithmetic.
template <class Self, int FractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;

  /// Rounds to nearest, ties to even.
  template <class Number>
  requires std::is_arithmetic_v<Number>
  constexpr ShortFloat(Number value) : bits_(encode(as_double(value))) {}

  constexpr operator float() const {
    const std::uint32_t magnitude = bits_ & 0x7FFFU;
    const std::uint32_t sign = (bits_ & 0x8000U) << 16U;
    const std::uint32_t widened = magnitude << (23 - FractionBits);
    if (bias == 127) return std::bit_cast<float>(sign | widened);
    if (magnitude >= infinity) return std::bit_cast<float>(sign | widened | 0x7F800000U);
    if (magnitude >> FractionBits != 0) return std::bit_cast<float>(sign | (widened + ((127U - bias) << 23U)));
    const float denormal = static_cast<float>(magnitude) * 0x1p-24F;
    return sign != 0 ? -denormal : denormal;
  }

  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

  static constexpr Self from_bits(std::uint16_t bits) {
    Self value{};
    value.bits_ = bits;
    return value;
  }

 private:
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint64_t infinity = 0x7FFF >> FractionBits << FractionBits;

  template <class Number>
  static constexpr double as_double(Number value) {
    if constexpr (std::is_integral_v<Number> && sizeof(Number) == 8) value = within_double(value);
    return static_cast<double>(value);
  }

  static constexpr std::uint16_t encode(double value) {
    const auto raw = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t sign = raw >> 63U << 15U;
    const std::uint64_t magnitude = raw << 1U >> 1U;
    if (magnitude > 0x7FF0000000000000U)
      return static_cast<std::uint16_t>(sign | infinity | (1U << (FractionBits - 1)));

    const int exponent = static_cast<int>(magnitude >> 52U) - 1023 + bias;
    const int dropped = 52 - FractionBits + std::max(1 - exponent, 0);
    if (dropped > 53) return static_cast<std::uint16_t>(sign);
    const std::uint64_t significand = (raw << 12U >> 12U) | (std::uint64_t{1} << 52U);
    const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
    const std::uint64_t rounded = (significand + below_half + ((significand >> dropped) & 1U)) >> dropped;
    // The significand's leading one, and any carry out of it, add themselves to the exponent field.
    const std::uint64_t result = (static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << FractionBits) + rounded;
    return static_cast<std::uint16_t>(sign | std::min(result, infinity));
  }

  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE binary16. In expressions it is storage only: arithmetic runs in `float`.
struct float16 : detail::ShortFloat<float16, 10> {
  using ShortFloat::ShortFloat;
};

/// The upper half of a `float`. In expressions it is storage only: arithmetic runs in `float`.
struct bfloat16 : detail::ShortFloat<bfloat16, 7> {
  using ShortFloat::ShortFloat;
};

}  // namespace sinter::inline SINTER_ABI
