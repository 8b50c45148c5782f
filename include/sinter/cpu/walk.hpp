// Moving a frame over a kernel's tiles.
#pragma once

#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The tiles along some of the domain's axes, in row-major order.
class Walk {
 public:
  [[gnu::noinline]] Walk(Frame& frame, AxisSet axes) : frame_(frame) {
    for (int axis = frame.kernel.rank - 1; axis >= 0; --axis) {
      const int dim = frame.geometry.dim_of(axis);
      const Leg leg{axis, dim, frame.kernel.extents[axis], frame.geometry.extents.capacity[dim]};
      if (!contains(axes, axis) || leg.stride == leg.extent) continue;
      legs_[count_++] = leg;
      tiles_ *= ceil_div(leg.extent, leg.stride);
    }
  }

  [[nodiscard]] Index tiles() const { return tiles_; }

  [[gnu::noinline]] void seek(Index tile) {
    for (int i = 0; i < count_; ++i) {
      const Index rest = tile == 0 ? 0 : tile / ceil_div(legs_[i].extent, legs_[i].stride);
      go(legs_[i], tile == 0 ? 0 : (tile - rest * ceil_div(legs_[i].extent, legs_[i].stride)) * legs_[i].stride);
      tile = rest;
    }
    if (frame_.moved != 0) frame_.settle();
  }

  /// Moves to the next tile. After the last comes the first.
  [[gnu::noinline]] void next() {
    for (int i = 0; i < count_; ++i) {
      const Index start = frame_.start[legs_[i].axis] + legs_[i].stride;
      go(legs_[i], start < legs_[i].extent ? start : 0);
      if (start < legs_[i].extent) break;
    }
    if (frame_.moved != 0) frame_.settle();
  }

 private:
  /// An axis that takes several tiles to cover.
  struct Leg {
    int axis;
    int dim;
    Index extent;
    Index stride;
  };

  void go(const Leg& leg, Index start) {
    frame_.move(leg.axis, start);
    frame_.resize(leg.dim, std::min(leg.stride, leg.extent - start));
  }

  Frame& frame_;
  std::array<Leg, max_rank> legs_{};
  int count_ = 0;
  Index tiles_ = 1;
};

/// The first of `total` things that falls to part `part` of `parts`.
constexpr Index share_start(Index total, Index part, Index parts) {
  return parts == 1 ? total * part : total * part / parts;
}

/// A step that must see every tile along the reduced axes. The executor sweeps it before anything reads it.
///
/// A long row is cut into segments, which are reduced apart and merged in order. The cut does not depend on the number
/// of threads, so neither does the order of any sum.
class Reduction : public Step {
 public:
  /// Reduces the whole row.
  virtual void sweep(Walk& walk, Index segments) = 0;
  /// The same in two parts, for threads that share a row. `states` has `state_bytes` for each segment.
  virtual void sweep_segment(Walk& walk, Index segment, Index segments, std::byte* states) = 0;
  virtual void merge_segments(Index segments, const std::byte* states) = 0;
  void compute() final {}

  Index state_bytes = 0;
  /// From the tile's data to that of the second component.
  Index second_offset = 0;

 protected:
  using Step::Step;
  ~Reduction() = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
