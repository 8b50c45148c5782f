// One fused pass, as the planner hands it to a back end.
#pragma once

#include <array>
#include <sinter/expr/node.hpp>

namespace sinter::inline SINTER_ABI::detail {

// A kernel's axes are numbered in one space. Those below `Kernel::rank` are its domain. Those from `max_rank` up are
// source axes: a resample or concat reads its inputs at coordinates of its own choosing along them. Each names the
// source axes that it sets. A gather nested in another uses higher ones; gathers side by side use the same.
inline constexpr int max_source_axes = 8;
inline constexpr int max_kernel_axes = max_rank + max_source_axes;

/// The number `offset + sum of strides[axis] * coordinate[axis]`. Strides may be 0 or negative.
struct Affine {
  Index offset = 0;
  std::array<Index, max_kernel_axes> strides{};

  [[nodiscard]] AxisSet axes() const {
    AxisSet set = 0;
    for (int axis = 0; axis < max_kernel_axes; ++axis) set |= strides[axis] != 0 ? axis_bit(axis) : 0;
    return set;
  }

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// A position along one of a gather's own output axes: `start + step * coordinate[axis]`, or `start` if `axis` is -1.
struct Position {
  int axis = -1;
  Index start = 0;
  Index step = 0;

  friend bool operator==(const Position&, const Position&) = default;
};

/// A function of the kernel's coordinates.
struct Value {
  enum class Kind : std::uint8_t {
    load,       ///< Element `at` of `storage`.
    parameter,  ///< What `parameter` holds when the kernel runs.
    iota,       ///< The number `at`, as int64.
    map,        ///< `node`'s function of `inputs` and of `node->constants`.
    reduce,     ///< `node->reducer` of `inputs[0]` over `Kernel::reduced`; for moments, the mean. Never under a gather.
    variance,   ///< The second component of the moments `inputs[0]`.
    resample,   ///< `inputs[0]`, read along `source_axis + k` at the taps `node->taps[k]` of output `positions[k]`.
    concat,     ///< The one of `inputs` that `positions[0]` falls in, read along `source_axis` at the distance from its
                ///< start. Input k is `node->inputs[k]->shape[node->axis]` long.
    take,  ///< Element `at + index * take_stride` of `storage`, where `index` is `inputs[0]`, plus `take_extent` if
           ///< negative; 0 if that is not from 0 to `take_extent - 1`.
  };

  Kind kind = Kind::load;
  Type type = Type::f32;
  /// The axes along which it may vary. An input need not vary along the axes that it is reduced or gathered over.
  AxisSet axes = 0;
  /// Earlier values.
  List<int> inputs{};
  const Node* node = nullptr;
  const Storage* storage = nullptr;
  const ParameterCell* parameter = nullptr;
  Affine at{};
  int source_axis = 0;
  std::array<Position, 2> positions{};
  Index take_extent = 0;
  Index take_stride = 0;
};

/// Writes `value`, which has the stored type and may be of any kind, to element `at` of `storage`. `at` varies along
/// every domain axis, or along all but the reduced ones; `value` may vary along fewer.
struct Store {
  int value = 0;
  const Storage* storage = nullptr;
  Affine at{};
};

/// The domain is never empty. Its axes are in memory order as far as the operands agree, outermost first, and are
/// merged where every operand allows it. Only a reduced axis has extent 1, and `rank` is 0 for a single element.
/// Every reduction in a kernel is over all of `reduced`. Equal values appear once, and every value is used.
struct Kernel {
  Backend* backend = nullptr;
  int rank = 0;
  std::array<Index, max_rank> extents{};
  AxisSet reduced = 0;
  List<Value> values;
  List<Store> stores;
  /// The only store overwrites, element for element, memory that a load reads. So no element may be read after it is
  /// written. In all other kernels, stores overlap neither loads nor each other.
  bool in_place = false;

  /// The number of points along the domain axes in `axes`.
  [[nodiscard]] Index count(AxisSet axes) const {
    Index points = 1;
    for (int axis = 0; axis < rank; ++axis) points *= contains(axes, axis) ? extents[axis] : 1;
    return points;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail
