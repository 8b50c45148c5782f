// A slow, obvious array of doubles, from which the tests compute what to expect.
#pragma once

#include <functional>
#include <vector>

#include "support/support.hpp"

namespace sinter::test {

using Extents = std::vector<Index>;
using Position = std::vector<Index>;

struct Array {
  Extents shape;
  Values values;

  /// Broadcasts: `position` may have more axes, and any index on an axis of extent 1.
  double at(const Position& position) const;
};

Index count_of(const Extents& shape);
Shape to_shape(const Extents& shape);
Axes to_axes(const std::vector<int>& axes);

Array tabulate(const Extents& shape, const std::function<double(Position)>& element);
Array random_array(const Extents& shape, std::uint32_t seed, double low = -1, double high = 1);
Array random_integer_array(const Extents& shape, std::uint32_t seed, Index low, Index high);
/// 0, 1, 2, ... in row-major order.
Array counting(const Extents& shape);
Array vector_of(const Values& values);
/// `values`, `times` times over. Enough repeats of an odd count put each value in every lane and in the tail.
Array repeated(const Values& values, Index times);

Array each(const Array& a, const std::function<double(double)>& function);
Array each(const Array& a, const Array& b, const std::function<double(double, double)>& function);
Array each(const Array& a, const Array& b, const Array& c,
           const std::function<double(double, double, double)>& function);

/// Applies `statistic` to each group of elements that differ only along `axes`.
Array reduced(const Array& x, const std::vector<int>& axes, bool keep,
              const std::function<double(const Values&)>& statistic);
double sum_of(const Values& values);
double mean_of(const Values& values);
double variance_of(const Values& values);
double max_of(const Values& values);
double min_of(const Values& values);

Array permuted(const Array& x, const std::vector<int>& order);
/// `count` elements of `axis`, from `start` in steps of `step`.
Array sliced(const Array& x, int axis, Index start, Index count, Index step = 1);

/// The nearest value of that format, ties to even.
double nearest_float16(double x);
double nearest_bfloat16(double x);

template <class T = float>
Tensor<T> upload(const Array& array, const Device& device) {
  return make_tensor<T>(array.values, to_shape(array.shape), device);
}

Verdict matches(const Shape& shape, const Values& values, const Array& expected, Tolerance tolerance);

/// Compares the shape and the elements of a tensor, view or expression.
template <class Operand>
Verdict matches(const Operand& actual, const Array& expected, Tolerance tolerance = {}) {
  return matches(actual.shape(), to_values(actual), expected, tolerance);
}

/// A few roundings of float arithmetic on values near 1.
inline constexpr Tolerance float_rounding{.relative = 1e-6, .absolute = 1e-6};

/// Counts on both sides of every vector width and work-group size.
inline const Extents awkward_counts{0,  1,  2,  3,  4,  5,   7,   8,   9,    15,   16,  17,
                                    31, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 4099};

/// Whether `device` computes in double; if not, the caller skips, and this says so in the log.
bool has_double(const Device& device);

/// Whether `device` has tensors of `T`; if not, the caller skips, and this says so in the log.
template <class T>
bool has_type(const Device& device) {
  return !std::same_as<T, double> || has_double(device);
}

template <class Operand, class T>
inline constexpr bool holds = std::is_same_v<decltype(eval(std::declval<Operand>())), Tensor<T>>;

}  // namespace sinter::test
