// What the selection operators should give, by the plainest means.
#pragma once

#include <cmath>
#include <cstring>

#include "reference.hpp"

namespace sinter::test {

/// The positions that std::stable_sort would put first along `axis`: all of them, or `count`.
Array sorting_order(const Array& x, int axis, Order order, Index count = -1);
Array taken_along(const Array& x, const Array& indices, int axis);
Array scattered(Array x, const Array& indices, const Array& values, int axis, Combine combine);
Array running_sums(const Array& x, int axis);

/// NumPy's linspace(low, high, bins + 1).
Values bin_edges(Index bins, double low, double high);
/// As in NumPy, `float` elements are compared with edges that are rounded to `float`.
Array bin_counts(const Array& x, Index bins, double low, double high, bool float_edges = true);

struct ExpectedSelection {
  Array indices;
  Array count;
};

ExpectedSelection first_nonzero(const Array& x, Index capacity);
/// `classes` broadcasts, so that one number puts every box in the same class.
ExpectedSelection greedy_nms(const Array& boxes, const Array& scores, const Array& classes, const NmsOptions& options);

/// Boxes of shape [..., 4] with whole corners, inside a square of side `field`. Their areas are exact in float, and so
/// is a comparison of their IoU with a multiple of 1/16.
Array random_boxes(Extents shape, std::uint32_t seed, Index field);

/// Evaluates the two parts of the result of nonzero or nms together, and compares them.
template <class Selection>
Verdict selects(const Selection& selection, const ExpectedSelection& expected) {
  const auto [indices, count] = eval(selection.indices, selection.count);
  const Verdict counted = matches(count, expected.count);
  return counted ? matches(indices, expected.indices) : Verdict{"count: " + counted.fault};
}

template <class T>
double largest_finite() {
  if constexpr (std::same_as<T, float16>) return 65504;
  if constexpr (std::same_as<T, bfloat16>) return 0x1.FEp127;
  return static_cast<double>(std::numeric_limits<T>::max());
}

/// Every kind of value of `T`, beside numbers that are ordered as those values are. A double cannot hold every int64_t,
/// and `==` does not show the sign of a zero or a NaN.
template <class T>
struct Ladder {
  std::vector<T> values;
  Values ranks;

  Ladder() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::same_as<T, bool>) {
      climb({false, true});
    } else if constexpr (std::unsigned_integral<T>) {
      climb({0, 1, 2, Limits::max() / 2, Limits::max() / 2 + 1, Limits::max() - 1, Limits::max()});
    } else if constexpr (std::integral<T>) {
      constexpr T half_width = T{1} << (4 * sizeof(T));
      climb({Limits::min(), Limits::min() + 1, -half_width, -1, 0, 1, half_width - 1, half_width, Limits::max() - 1,
             Limits::max()});
    } else {
      const T largest(largest_finite<T>());
      // A device may flush what is smaller.
      const T tiny(std::same_as<T, float16> ? 0x1p-24 : std::same_as<T, double> ? 0x1p-1022 : 0x1p-126);
      const T above_one = with_bits(bits_of(T(1.f)) + 1);
      const std::uint64_t sign = bits_of(T(-0.f));
      const auto negative = [&](T value) { return with_bits(bits_of(value) | sign); };
      climb({T(-infinity), negative(largest), negative(above_one), T(-1.f), negative(tiny), T(0.f)});
      tie(T(-0.f));
      climb({tiny, T(1.f), above_one, largest, T(infinity), T(not_a_number)});
      tie(negative(T(not_a_number)));
    }
  }

  /// Random positions on the ladder.
  [[nodiscard]] Array random_rungs(const Extents& shape, std::uint32_t seed) const {
    return random_integer_array(shape, seed, 0, std::ssize(values) - 1);
  }

  [[nodiscard]] Array ranks_at(const Array& rungs) const {
    return each(rungs, [&](double rung) { return ranks[static_cast<std::size_t>(rung)]; });
  }

  [[nodiscard]] Tensor<T> tensor_at(const Array& rungs, const Device& device) const {
    std::vector<T> elements;
    for (const double rung : rungs.values) elements.push_back(values[static_cast<std::size_t>(rung)]);
    return from_host(elements, to_shape(rungs.shape), device);
  }

  /// Where each element is on the ladder; -1 if it is not.
  [[nodiscard]] Array rungs_of(const Tensor<T>& x) const {
    Array rungs{Extents(x.shape().begin(), x.shape().end()), {}};
    for (const T element : x.to_vector()) rungs.values.push_back(rung_of(element));
    return rungs;
  }

  /// Passes when `x` has the very values at `rungs`.
  [[nodiscard]] Verdict holds_at(const Tensor<T>& x, const Array& rungs) const {
    const Array expected = each(rungs, [&](double rung) { return rung_of(values[static_cast<std::size_t>(rung)]); });
    return matches(x.shape(), rungs_of(x).values, expected, {});
  }

 private:
  static std::uint64_t bits_of(T value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
  }

  [[nodiscard]] double rung_of(T element) const {
    auto rung = std::ssize(values) - 1;
    while (rung >= 0 && !is_same_value(values[rung], element)) --rung;
    return static_cast<double>(rung);
  }

  /// The payload of a NaN need not be kept. Nor need its sign in `float16`, which a driver converts as it likes.
  static bool is_same_value(T a, T b) {
    const double first = to_double(a);
    const double second = to_double(b);
    if (std::isnan(first) && std::isnan(second))
      return std::same_as<T, float16> || std::signbit(first) == std::signbit(second);
    return bits_of(a) == bits_of(b);
  }

  static T with_bits(std::uint64_t bits) {
    T value{};
    std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
  }

  void climb(std::initializer_list<T> rising) {
    for (const T value : rising) {
      values.push_back(value);
      ranks.push_back(static_cast<double>(values.size()));
    }
  }

  void tie(T value) {
    values.push_back(value);
    ranks.push_back(ranks.back());
  }
};

/// Whether a test should try only a sample of its cases. That is so on PoCL, which would take ten minutes to build the
/// kernels of them all, unless SINTER_TEST_EVERYTHING is set. The CPU and a GPU try every case.
bool samples_only(const Device& device);

/// Runs the rest of the calling test case for shapes whose last axis is on both sides of each length at which an
/// algorithm gives way to another, with one row, a few and many.
Extents each_shape_of_rows(const Device& device);

}  // namespace sinter::test
