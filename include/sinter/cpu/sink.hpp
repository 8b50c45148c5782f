// Getting a value's tile into memory of someone else's choosing.
#pragma once

#include <sinter/cpu/loops/copy.hpp>
#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// A copy between two layouts of a tile.
struct TileCopy {
  /// The columns, rows and planes of a tile that has `counts` along its dims.
  [[nodiscard]] Copy::Counts merged(const PerDim& counts) const {
    Copy::Counts result = {1, 1, 1};
    for (int dim = 0; dim < tile_rank; ++dim) result[role[dim]] *= counts[dim];
    return result;
  }

  Copy copy;
  /// Whether each dim is part of the copy's columns (0), rows (1) or planes (2).
  std::array<int, tile_rank> role{};
};

/// From the tile of `from` to memory with the strides `to`. Defined in cpu/tile_copy.hpp.
SINTER_ENTRY TileCopy plan_copy(const Extents& extents, const PerDim& to, bool prefetches_to, const Step& from);

/// Puts a value's tile in memory: straight from its step where that can be, and otherwise by a copy.
class Sink {
 public:
  Sink() = default;

  /// The memory has `strides`, and varies along `axes`.
  [[gnu::noinline]] Sink(Frame& frame, int value, AxisSet axes, const PerDim& strides, bool only_reader = true) {
    const Extents extents = frame.geometry.extents_along(axes);
    const bool fills = frame.geometry.extents_along(frame.kernel.values[value].axes).capacity == extents.capacity;
    source_ = only_reader ? &frame.exclusive(value, fills ? &strides : nullptr) : &frame.shared(value);
    capacity_ = extents.capacity;
    if (!source_->writes_to_target) plan_ = plan_copy(extents, strides, frame.geometry.from_memory, *source_);
  }

  void write(std::byte* to) const {
    if (source_->writes_to_target) {
      source_->tile.data = to;
      return source_->compute();
    }
    copy(to);
  }

  [[nodiscard]] Step& source() const { return *source_; }

 private:
  [[gnu::noinline]] void copy(std::byte* to) const {
    PerDim counts = source_->frame.count;
    for (int dim = 0; dim < tile_rank; ++dim) counts[dim] = std::min(counts[dim], capacity_[dim]);
    plan_.copy(to, source_->get().data, plan_.merged(counts));
  }

  Step* source_ = nullptr;
  PerDim capacity_{};
  TileCopy plan_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
