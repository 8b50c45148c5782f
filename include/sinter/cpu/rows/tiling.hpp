// Chooses the tiles of a kernel that has a row operation: those of a reduction along the rows, changed as it needs.
//
// Rows that have an order get a dim. An operation that finishes one row before it starts the next gets whole rows, or
// else pieces of only one.
#pragma once

#include <sinter/cpu/tiling.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class RowTiling {
 public:
  explicit RowTiling(const ir::Kernel& kernel) : geometry(Tiling(kernel).geometry), kernel_(kernel) {
    const ir::Value& operation = kernel.values[kernel.row_operation()];
    if (!get<ir::ReadsRows>(ir::reading_of(operation.operation)).is_ordered) return;
    const int axis = std::countr_zero(kernel.reduced);
    const int inner = operation.source_axes() != nullptr ? operation.source_axes()->positions[0].axis : -1;
    give_dim(axis, inner);
    // Short rows may have been turned, for a reduction to work on side by side.
    if (axis == kernel.rank - 1) geometry.swap_dims(geometry.dim_of(axis), tile_rank - 1);

    const Index length = kernel.extents[axis];
    if (inner >= 0) {
      give_dim(inner, axis);
      resize(inner, kernel.extents[inner], inner == kernel.rank - 1 ? 1 : pack_size, summed_tile);
    } else if (!operation.is<ir::Scan>() && !operation.is<ir::Scatter>() &&
               geometry.extents.capacity[geometry.dim_of(axis)] < length) {
      // A few rows side by side share the cache lines that they cross.
      length <= tuning::cached_row ? resize(axis, length, pack_size) : resize(axis, tuning::row_piece, 1);
    }
  }

  Geometry geometry;

 private:
  /// Sums have 8 bytes, so a tile of no more elements stays in the first cache beside those of each column.
  static constexpr Index summed_tile = 2048;
  static_assert(tuning::row_piece > tuning::buffered_tile, "a tile must hold a piece of only one row");

  /// Takes the outermost dim that is not `spared`'s for `axis`, unless that has one.
  void give_dim(int axis, int spared) {
    if (geometry.dim_of(axis) != no_dim) return;
    const int dim = geometry.dim_of(spared) == 0 ? 1 : 0;
    geometry.axes[dim] = axis_bit(axis);
    geometry.steps[axis] = 1;
    geometry.extents.set(dim, 1);
  }

  void set_capacity(int dim, Index capacity) {
    geometry.extents.set(dim, capacity, kernel_.extents[std::countr_zero(geometry.axes[dim])] % capacity == 0);
  }

  /// Gives the tile `capacity` along `axis`. The other dims shrink to make room, but not below `least_lines` in all.
  void resize(int axis, Index capacity, Index least_lines, Index budget = tuning::buffered_tile) {
    set_capacity(geometry.dim_of(axis), capacity);
    Index lines = std::max(budget / capacity, least_lines);
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      if (dim == geometry.dim_of(axis)) continue;
      if (geometry.extents.capacity[dim] > lines) set_capacity(dim, lines);
      lines /= geometry.extents.capacity[dim];
    }
  }

  const ir::Kernel& kernel_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
