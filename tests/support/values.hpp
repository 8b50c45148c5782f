// Seeded data, and comparison with references computed in double. Needs no test framework.
#pragma once

#include <sinter/sinter.hpp>

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sinter::test {

using Values = std::vector<double>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The one of `devices()` that has this number, from 0. Two devices may have the same name.
Device numbered_device(std::string_view number);

/// Uniform values in [low, high], the same on every platform. Each is exactly a float.
Values random_values(Index count, std::uint32_t seed, double low = -1, double high = 1);

/// Uniform whole numbers in [low, high], the same on every platform.
Values random_integers(Index count, std::uint32_t seed, std::int64_t low, std::int64_t high);

template <class T>
T from_double(double value) {
  return static_cast<T>(value);
}

template <class T>
double to_double(T value) {
  return static_cast<double>(value);
}

template <class T>
Tensor<T> make_tensor(const Values& values, const Shape& shape, const Device& device) {
  const auto elements = std::make_unique<T[]>(values.size());  // NOLINT(modernize-avoid-c-arrays): T may be bool.
  for (std::size_t i = 0; i < values.size(); ++i) elements[i] = from_double<T>(values[i]);
  return from_host(std::span<const T>(elements.get(), values.size()), shape, device);
}

template <class T>
Tensor<T> make_tensor(const Values& values, const Device& device) {
  return make_tensor<T>(values, Shape{values.size()}, device);
}

/// The elements of a tensor, view or expression in row-major order.
template <class Operand>
Values to_values(const Operand& operand) {
  const auto elements = operand.to_vector();
  using Element = typename decltype(elements)::value_type;
  Values values(elements.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = to_double<Element>(elements[i]);
  return values;
}

/// |actual - expected| <= absolute + relative * |expected|. NaN matches NaN, and an infinity matches itself.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// The outcome of a check, for CHECK and REQUIRE. It explains itself when it fails.
struct Verdict {
  std::string fault;

  explicit operator bool() const { return fault.empty(); }
};

/// Compares element by element; exactly, unless given a tolerance.
Verdict close(const Values& actual, const Values& expected, Tolerance tolerance = {});

}  // namespace sinter::test
