// A kernel runs a tile at a time. Each of its values is a step, which computes its part of the tile on demand and keeps
// it until the tile moves along an axis that the value varies on. So a row's mean is computed once for the row, and a
// per-channel scale once for the channel, with no hoisting pass.
#pragma once

#include <sinter/cpu/frame.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

struct ReducingLoop;

/// Steps live in their frame's scratch memory, and are never destroyed.
class Step {
 public:
  /// The frame must have settled since it last moved.
  const Tile& get() {
    if (stale) {
      compute();
      stale = false;
    }
    return tile;
  }

  /// The present tile's extents, for this value.
  [[nodiscard]] PerDim counts() const {
    return {std::min(frame.count[0], extents.capacity[0]), std::min(frame.count[1], extents.capacity[1]),
            std::min(frame.count[2], extents.capacity[2]), 1};
  }

  virtual void compute() = 0;
  /// Computes the tile through `loop`, as rows of `length` that lie along `dim`, or says that it cannot. `row_ends` has
  /// room for a pack of each row.
  virtual bool compute_reducing(const ReducingLoop& /*loop*/, Index /*length*/, int /*dim*/, float* /*partials*/,
                                float* /*row_ends*/) {
    return false;
  }

  /// Its target is the kernel's output, which is too large for the caches to be of use.
  virtual void write_past_caches() {}

  Frame& frame;
  AxisSet axes;
  Extents extents;
  Index element_size;
  Tile tile;
  bool stale = true;
  /// Whether the tile is in scratch memory of its own, where a loop may run past its end.
  bool in_scratch = false;
  /// Whether it took the strides that it was offered as a target. Then its reader points `tile.data` at the memory that
  /// the result is wanted in, which saves a copy.
  bool writes_to_target = false;
  Step* made_before = nullptr;

 protected:
  [[gnu::noinline]] Step(Frame& owner, AxisSet varying, Index size)
      : frame(owner),
        axes(varying | axis_bit(run_axis)),
        extents(owner.geometry.extents_along(varying)),
        element_size(size) {}
  Step(Frame& owner, const ir::Value& value) : Step(owner, value.axes, size_of(value.type)) {}
  ~Step() = default;

  /// Whether the tile has changed size since this was last asked.
  bool resized() { return std::exchange(resizes_seen_, frame.resizes) != frame.resizes; }

  void own_tile(const PerDim& strides, Index bytes) {
    tile = {frame.scratch.array(bytes), strides};
    in_scratch = true;
  }
  void own_dense_tile() { own_tile(extents.dense_strides(element_size), extents.size() * element_size); }

  void write_to(const PerDim& target) {
    writes_to_target = true;
    for (int dim = 0; dim < tile_rank; ++dim) tile.strides[dim] = extents.uses(dim) ? target[dim] : 0;
  }

 private:
  Index resizes_seen_ = 0;
};

/// The native code of a kind of node that brings its own step, which is thus compiled only where it is used.
struct StepCode : ir::NativeCode {
  Step& (*make)(Frame& frame, const ir::Value& value, const PerDim* target);
};

// The steps that nodes bring and that are not templates. Each is defined beside its step.
SINTER_ENTRY Step& make_concat_step(Frame& frame, const ir::Value& value, const PerDim* target);
SINTER_ENTRY Step& make_take_step(Frame& frame, const ir::Value& value, const PerDim* target);
SINTER_ENTRY Step& make_reduce_step(Frame& frame, const ir::Value& value, const PerDim* target);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
