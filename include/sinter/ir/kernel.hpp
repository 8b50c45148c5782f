// One fused pass, as the planner hands it to a back end.
#pragma once

#include <array>
#include <sinter/core/list.hpp>
#include <sinter/ir/operations.hpp>
#include <variant>

namespace sinter::inline SINTER_ABI::detail::ir {

// A kernel's axes are numbered in one space. Those below `Kernel::rank` are its domain. Those from `max_rank` up are
// source axes: a gather reads its inputs at coordinates of its own choosing along them. Each names the source axes that
// it sets. A gather nested in another uses higher ones; gathers side by side use the same.
inline constexpr int max_source_axes = 8;
inline constexpr int max_kernel_axes = max_rank + max_source_axes;

/// The axis of a store's address along which a row operation's result lies.
inline constexpr int result_axis = max_rank;

/// No chain of values in a kernel is longer, so a back end may recurse along one.
inline constexpr int max_kernel_depth = 32;

/// The number `offset + sum of strides[axis] * coordinate[axis]`. Strides may be 0 or negative.
struct Affine {
  Index offset = 0;
  std::array<Index, max_kernel_axes> strides{};
  /// The low bits of the address that alignment cannot count on: those that a `Parameter` may change by moving the
  /// buffer, and those of a caller's buffer that does not start where vectors do.
  Index drift = 0;

  [[nodiscard]] AxisSet axes() const {
    AxisSet set = 0;
    for (int axis = 0; axis < max_kernel_axes; ++axis) set |= strides[axis] != 0 ? axis_bit(axis) : 0;
    return set;
  }

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// Which element a load or a store touches, counting from where its buffer is bound; or which number an iota is.
struct Address {
  Affine at{};
  /// More than any number that `at` gives.
  Index reach = 0;
  /// Of a load: no more than any of them.
  Index lowest = 0;

  /// The bounds are left out, so that loads of the same elements through different views are one value.
  friend bool operator==(const Address& a, const Address& b) { return a.at == b.at; }
};

/// A position along one of a gather's own output axes: `start + step * coordinate[axis]`, or `start` if `axis` is -1.
struct Position {
  int axis = -1;
  Index start = 0;
  Index step = 0;

  friend bool operator==(const Position&, const Position&) = default;
};

/// Where a gather is in its own output, and the source axes along which it reads: `first` and those after it.
struct SourceAxes {
  int first = 0;
  /// Along each gathered axis. A gather whose coordinates come from an input has none.
  std::array<Position, 2> positions{};
  /// Along the first gathered axis: the extent of the output, and that of each input that is read there.
  Index output_extent = 0;
  List<Index> input_extents{};

  friend bool operator==(const SourceAxes&, const SourceAxes&) = default;
};

/// How a value lies along the kernel's axes. Most only follow their inputs.
using Placement = std::variant<std::monostate, Address, SourceAxes>;

/// A function of the kernel's coordinates. The placement and `Kernel::reduced` stand in for the axes that the operation
/// names, which are those of the node that it came from. No value is a `Renumber` or a `Call`.
struct Value {
  Operation operation;
  Type type = Type::f32;
  /// Earlier values.
  List<int> inputs{};
  Placement placement{};
  /// That of the node.
  int attachment = -1;
  /// The axes along which it may vary. An input need not vary along the axes that it is reduced or gathered over.
  AxisSet axes = 0;

  template <class Kind>
  [[nodiscard]] const Kind* find() const {
    return get_if<Kind>(&operation);
  }
  template <class Kind>
  [[nodiscard]] bool is() const {
    return holds_alternative<Kind>(operation);
  }

  /// Null unless it is a `Load`, a `LoadTable` or an `Iota`.
  [[nodiscard]] const Address* address() const { return get_if<Address>(&placement); }
  /// Null unless it is a gather or a `NestedReduce`.
  [[nodiscard]] const SourceAxes* source_axes() const { return get_if<SourceAxes>(&placement); }

  friend bool operator==(const Value&, const Value&) = default;
};

/// Writes `value`, which has the stored type and may be of any kind. The address varies along every domain axis, or
/// along all but the reduced ones; `value` may vary along fewer.
struct Store {
  int value = 0;
  int buffer = 0;
  Address address{};

  friend bool operator==(const Store&, const Store&) = default;
};

/// The domain is never empty. Its axes are in memory order as far as the operands agree, outermost first, and are
/// merged where every operand allows it. Only a reduced axis has extent 1, and `rank` is 0 for a single element.
/// Every `Reduce` in a kernel is over all of `reduced`, and none is under a gather or a `NestedReduce`. Equal values
/// appear once, and every value is used.
///
/// A kernel with a row operation has no `Reduce`, and its `reduced` axes are those of a row. Its last values are that
/// operation, whose only position is along its inner axis, and its second result or a map of its first. It stores
/// nothing else.
struct Kernel {
  int rank = 0;
  std::array<Index, max_rank> extents{};
  AxisSet reduced = 0;
  List<Value> values;
  List<Store> stores;
  /// The only store overwrites, element for element, memory that a load reads. So no element may be read after it is
  /// written. In all other kernels, stores overlap neither loads nor each other.
  bool in_place = false;
  /// The length of a row of the first result of its row operation, or 0 if it has none.
  Index result_length = 0;

  [[nodiscard]] bool has_row_operation() const { return result_length != 0; }
  /// The number of that value.
  [[nodiscard]] int row_operation() const {
    const bool is_followed = values.back().is<SecondResult>() || values.back().is<Map>();
    return static_cast<int>(values.size()) - (is_followed ? 2 : 1);
  }
  /// The store of its first (0) or second (1) result, or null if that is not wanted.
  [[nodiscard]] const Store* store_of_result(int result) const {
    for (const Store& store : stores) {
      if (values[store.value].is<SecondResult>() == (result == 1)) return &store;
    }
    return nullptr;
  }

  /// The number of points along the domain axes in `axes`.
  [[nodiscard]] Index count(AxisSet axes) const {
    Index points = 1;
    for (int axis = 0; axis < rank; ++axis) points *= contains(axes, axis) ? extents[axis] : 1;
    return points;
  }

  friend bool operator==(const Kernel&, const Kernel&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
