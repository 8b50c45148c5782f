// A tile is the block of a kernel's domain that is worked on at one time, small enough to stay in the cache.
//
// It has three dimensions ("dims"), each of which lies along one of the kernel's axes. For a layer norm over
// [1000, 768], the innermost dim holds all 768 columns, the middle one 10 rows, and the outermost is not used.
#pragma once

#include <array>
#include <bit>
#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Dims are numbered from the outermost. One more, which always has extent 1 and stride 0, stands for "none".
inline constexpr int tile_rank = 3;
inline constexpr int no_dim = tile_rank;
using PerDim = std::array<Index, tile_rank + 1>;

/// A coordinate that counts runs of the kernel. Every value varies along it, since each run has its own inputs.
inline constexpr int run_axis = ir::max_kernel_axes;

/// The largest that a tile gets.
struct Extents {
  PerDim capacity = {1, 1, 1, 1};
  /// Whether every tile fills the dim to capacity. If not, the last along that axis is shorter.
  std::array<bool, tile_rank + 1> whole = {true, true, true, true};

  [[nodiscard]] bool uses(int dim) const { return capacity[dim] > 1; }
  [[nodiscard]] Index size() const { return capacity[0] * capacity[1] * capacity[2]; }

  void set(int dim, Index extent, bool is_whole = true) {
    capacity[dim] = extent;
    whole[dim] = is_whole;
  }

  /// Row-major strides, and 0 for unused dims.
  [[nodiscard]] PerDim dense_strides(Index element_size) const {
    return {uses(0) ? element_size * capacity[2] * capacity[1] : 0, uses(1) ? element_size * capacity[2] : 0,
            uses(2) ? element_size : 0, 0};
  }
};

/// Where a tile's elements are. Strides are in bytes, are 0 where the value does not vary, and never change.
struct Tile {
  std::byte* data = nullptr;
  PerDim strides{};
};

inline Index offset_of(const PerDim& strides, const PerDim& place) {
  return place[0] * strides[0] + place[1] * strides[1] + place[2] * strides[2];
}

/// Calls `visit(place)` for every place below `counts`, in row-major order.
template <class Visit>
void for_each_place(const PerDim& counts, const Visit& visit) {
  PerDim place{};
  for (place[0] = 0; place[0] < counts[0]; ++place[0]) {
    for (place[1] = 0; place[1] < counts[1]; ++place[1]) {
      for (place[2] = 0; place[2] < counts[2]; ++place[2]) visit(place);
    }
  }
}

/// How many stores and inputs of a kernel are `value`.
inline int readers_of(const ir::Kernel& kernel, int value) {
  int count = 0;
  for (const ir::Store& store : kernel.stores) count += store.value == value ? 1 : 0;
  for (const ir::Value& reader : kernel.values) {
    for (const int input : reader.inputs) count += input == value ? 1 : 0;
  }
  return count;
}

/// The value that `value` is only a cast of, if that has type `from`; or -1.
inline int source_of_cast(const ir::Kernel& kernel, int value, Type from) {
  const ir::Value& cast = kernel.values[value];
  const auto* const map = cast.find<ir::Map>();
  const bool casts = map != nullptr && map->formula.only_converts();
  return casts && kernel.values[cast.inputs[0]].type == from ? cast.inputs[0] : -1;
}

/// How the dims of a tile lie along the kernel's axes.
struct Geometry {
  /// `no_dim` if the tile has one element along `axis`, or if `axis` is -1.
  [[nodiscard]] int dim_of(int axis) const {
    int dim = 0;
    while (dim < tile_rank && (axis < 0 || !contains(axes[dim], axis))) ++dim;
    return dim;
  }

  /// The extents of a value that varies along `varying`.
  [[nodiscard]] [[gnu::noinline]] Extents extents_along(AxisSet varying) const {
    Extents result;
    for (int dim = 0; dim < tile_rank; ++dim) {
      if ((axes[dim] & varying) != 0) result.set(dim, extents.capacity[dim], extents.whole[dim]);
    }
    return result;
  }

  [[nodiscard]] [[gnu::noinline]] PerDim strides_of(const ir::Affine& at, Index element_size) const {
    PerDim strides{};
    for (int dim = 0; dim < tile_rank; ++dim) {
      for (AxisSet rest = extents.uses(dim) ? axes[dim] : 0; rest != 0; rest &= rest - 1) {
        strides[dim] += at.strides[std::countr_zero(rest)] * steps[std::countr_zero(rest)] * element_size;
      }
    }
    return strides;
  }

  void swap_dims(int a, int b) {
    std::swap(axes[a], axes[b]);
    std::swap(extents.capacity[a], extents.capacity[b]);
    std::swap(extents.whole[a], extents.whole[b]);
  }

  Extents extents;
  /// The axes that each dim moves along. It has several under a concat, whose source axis moves with its output's.
  std::array<AxisSet, tile_rank + 1> axes{};
  /// By axis: how far its coordinate moves from one element of the dim to the next.
  std::array<Index, ir::max_kernel_axes + 1> steps{};
  /// Whether the kernel moves more than the caches hold, so that its loops should prefetch.
  bool from_memory = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
