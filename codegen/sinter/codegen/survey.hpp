// What follows from a kernel alone, under any schedule.
#pragma once

#include <algorithm>
#include <bit>
#include <sinter/codegen/types.hpp>
#include <sinter/core/list.hpp>
#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline constexpr AxisSet source_axis_set = first_axes(ir::max_kernel_axes) & ~first_axes(max_rank);

/// The most that a GPU moves with one instruction.
inline constexpr int full_load_bytes = 16;

/// The set of `axis`, which is empty for -1.
constexpr AxisSet axis_or_none(int axis) { return axis < 0 ? 0 : axis_bit(axis); }

inline Index power_at_least(Index n) { return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(n))); }
inline Index power_at_most(Index n) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(n, 1))));
}

inline int value_count(const ir::Kernel& kernel) { return static_cast<int>(kernel.values.size()); }
inline Index element_total(const ir::Kernel& kernel) { return kernel.count(first_axes(kernel.rank)); }
inline AxisSet kept_axes(const ir::Kernel& kernel) { return first_axes(kernel.rank) & ~kernel.reduced; }

/// Whether the elements of a row are neighbours in memory. If not, those of neighbouring rows are.
inline bool reduces_innermost(const ir::Kernel& kernel) {
  return (kernel.reduced & axis_or_none(kernel.rank - 1)) != 0;
}

/// Whether a store writes every element of a row, as softmax does, and not one result for it.
inline bool writes_whole_row(const ir::Kernel& kernel, const ir::Store& store) {
  return (store.address.at.axes() & kernel.reduced) != 0;
}
inline bool writes_whole_rows(const ir::Kernel& kernel) {
  return std::any_of(kernel.stores.begin(), kernel.stores.end(),
                     [&](const ir::Store& store) { return writes_whole_row(kernel, store); });
}

/// Null if `owner`, as `Argument` numbers them, is a value.
inline const ir::Store* store_of(const ir::Kernel& kernel, int owner) {
  return owner < value_count(kernel) ? nullptr : &kernel.stores[owner - value_count(kernel)];
}

/// Of a load, an iota or a store.
inline const ir::Affine& address_of(const ir::Kernel& kernel, int owner) {
  const ir::Store* store = store_of(kernel, owner);
  return store != nullptr ? store->address.at : kernel.values[owner].address()->at;
}

inline Type element_type_of(const ir::Kernel& kernel, int owner) {
  const ir::Store* store = store_of(kernel, owner);
  return kernel.values[store != nullptr ? store->value : owner].type;
}

/// The axes along which `at` moves by one element.
inline AxisSet unit_axes(const ir::Affine& at) {
  AxisSet axes = 0;
  for (int axis = 0; axis < ir::max_kernel_axes; ++axis) axes |= at.strides[axis] == 1 ? axis_bit(axis) : 0;
  return axes;
}

/// Whether `at` counts up by one while the domain axes `axes` are walked in order.
inline bool is_contiguous(const ir::Kernel& kernel, const ir::Affine& at, AxisSet axes) {
  Index expected = 1;
  for (int axis = kernel.rank - 1; axis >= 0; --axis) {
    if (!contains(axes, axis)) continue;
    if (at.strides[axis] != expected) return false;
    expected *= kernel.extents[axis];
  }
  return axes != 0;
}

/// Whether `at` is a multiple of `width`, a power of two, wherever the coordinates along `axes` are 0.
inline bool is_aligned(const ir::Affine& at, AxisSet axes, Index width) {
  Index all = at.offset | at.drift;
  for (int axis = 0; axis < ir::max_kernel_axes; ++axis) all |= contains(axes, axis) ? 0 : at.strides[axis];
  return all % width == 0;
}

/// Whether a value reads all its inputs at its own place. A work-item that takes several places can then compute each
/// input for all of them together.
inline bool passes_points_on(const ir::Value& value) {
  return value.is<ir::Map>() || value.is<ir::LowBits>() || value.is<ir::SecondComponent>();
}

/// The values that the stores need through nothing but those and nested reductions, the latest first.
inline List<int> outer_values(const ir::Kernel& kernel) {
  List<int> uses(kernel.values.size());
  for (const ir::Store& store : kernel.stores) ++uses[store.value];
  List<int> found;
  for (int number = value_count(kernel) - 1; number >= 0; --number) {
    const ir::Value& value = kernel.values[number];
    if (uses[number] == 0) continue;
    found.push_back(number);
    if (!passes_points_on(value) && !value.is<ir::NestedReduce>()) continue;
    for (const int input : value.inputs) ++uses[input];
  }
  return found;
}

inline bool needs_wide_indices(const ir::Kernel& kernel) {
  // Work-items past the end still compute indices, so 32 bits need some headroom below 2^31.
  constexpr Index most_narrow = (Index{1} << 31) - (Index{1} << 24);
  Index most = element_total(kernel);
  for (const ir::Store& store : kernel.stores) most = std::max(most, store.address.reach);
  for (const ir::Value& value : kernel.values) {
    if (const ir::Address* address = value.address()) most = std::max(most, address->reach);
    if (const ir::SourceAxes* gather = value.source_axes()) {
      most = std::max(most, gather->output_extent);
      for (const Index extent : gather->input_extents) most = std::max(most, extent);
    }
  }
  return most > most_narrow;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
