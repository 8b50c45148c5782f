// The kinds of node that need a whole row of their inputs for each row of their result: scans, orders and scatters.
//
// Each is the last thing that its kernel computes, and its inputs fuse into that kernel. The length of a row of the
// result is in the node's shape. ir/operations.hpp has the rules that hold for every kind.
#pragma once

#include <array>
#include <sinter/ir/taps.hpp>

namespace sinter::inline SINTER_ABI {

/// Every NaN is larger than infinity, the two zeros are equal, and equal elements keep their order.
enum class Order : std::uint8_t { ascending, descending };

/// What `scatter` does with a value and the element that it lands on. With `assign` the last value wins.
enum class Combine : std::uint8_t { assign, add, max, min };

namespace detail::ir {

/// The longest row that is put in order. A position in it, and one bit more, fit 32 bits.
inline constexpr Index longest_ordered_row = Index{1} << 30;

/// A row is all the elements along `axes` of the inputs, which are broadcast to one shape. It gives the elements along
/// `result_axis` of the result, whose other axes are the inputs' others.
struct ReadsRows {
  AxisSet axes = 0;
  int result_axis = 0;
  /// Whether the order of a row's elements matters. Then there is only one axis.
  bool is_ordered = true;
  /// Whether the first input has the shape of the result and is copied there, and the others only change parts of it.
  bool amends = false;
  /// Another axis, of which it needs all at once; or -1.
  int inner_axis = -1;
};

/// The running sums of its input, in `float`, `double` or int64; the planner may make one in int32. A map of nothing
/// but its result may end its kernel.
struct Scan {
  static constexpr const char* name = "scan";
  [[nodiscard]] ReadsRows reads() const {
    return {.axes = axis_bit(axis), .result_axis = axis, .inner_axis = inner_axis};
  }
  static Index cost() { return 4; }

  int axis;
  /// A later axis along which it sums too, or -1. Only the planner sets it, within `Capabilities::longest_inner_scan`.
  int inner_axis = -1;
  friend bool operator==(Scan, Scan) = default;
};

/// The positions of its input's first elements in `order`, as int64. The second result is those elements.
struct Sort {
  static constexpr const char* name = "sort";
  [[nodiscard]] ReadsRows reads() const { return {axis_bit(axis), axis}; }
  static Index cost() { return 100; }

  int axis;
  Order order;
  std::array<std::uint8_t, 3> unused{};
  friend bool operator==(Sort, Sort) = default;
};

/// The positions of the first elements of its `bool` input that are true, as int64, and after them the length of the
/// row. The second result is how many of the positions are real.
struct Nonzero {
  static constexpr const char* name = "nonzero";
  [[nodiscard]] ReadsRows reads() const { return {axis_bit(axis), axis}; }
  static Index cost() { return 4; }

  int axis;
  friend bool operator==(Nonzero, Nonzero) = default;
};

/// Greedy non-maximum suppression, with results as for `Nonzero`. A score is never NaN, and a box whose score is
/// -infinity takes no part. The classes are int64 and may be left out; the other inputs have one floating type.
struct Suppress {
  static constexpr const char* name = "suppress";
  enum Input : std::uint8_t { score, left, top, right, bottom, most_overlap, classes };
  [[nodiscard]] ReadsRows reads() const { return {axis_bit(axis), axis}; }
  static Index cost() { return 1000; }

  int axis;
  friend bool operator==(Suppress, Suppress) = default;
};

/// Its first input, with its third combined into it at the coordinates that its second gives as for a `Take`. The third
/// has the compute type of the first. In a kernel it has only the last two inputs.
struct Scatter {
  static constexpr const char* name = "scatter";
  enum KernelInput : std::uint8_t { indices, updates };
  [[nodiscard]] ReadsRows reads() const { return {.axes = axis_bit(axis), .result_axis = axis, .amends = true}; }
  static Index cost() { return 8; }

  int axis;
  Combine combine;
  std::array<std::uint8_t, 3> unused{};
  friend bool operator==(Scatter, Scatter) = default;
};

/// How many of all the elements of its input lie in each bin, as int64. `edges` has the least element of each bin, and
/// then the greatest of the last: in its indices for an integer input, which has at most 32 bits, and otherwise in its
/// weights.
struct Histogram {
  static constexpr const char* name = "histogram";
  [[nodiscard]] ReadsRows reads() const { return {.axes = first_axes(static_cast<int>(rank)), .is_ordered = false}; }
  static Index cost() { return 16; }

  Index rank;
  TapsOutline edges;
  friend bool operator==(const Histogram&, const Histogram&) = default;
};

/// The second result of its input, which is all of a node of one of the kinds above.
struct SecondResult {
  static constexpr const char* name = "second_result";
  static ReadsRows reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(SecondResult, SecondResult) = default;
};

template <class Kind>
concept RowOperation = std::same_as<decltype(std::declval<Kind>().reads()), ReadsRows>;

}  // namespace detail::ir
}  // namespace sinter::inline SINTER_ABI
