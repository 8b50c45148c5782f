// A frame is where a thread's tile is now, together with the steps that compute the kernel's values there.
#pragma once

#include <sinter/core/executable.hpp>
#include <sinter/cpu/scratch.hpp>
#include <sinter/cpu/tile.hpp>
#include <sinter/ir/attachments.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class Frame;
class Step;
class StagedStep;

/// What all the threads that run a kernel share.
struct KernelContext {
  const ir::Kernel& kernel;
  const ir::Attachments& attachments;
  /// Of the present run.
  Bindings bindings{};
};

/// Of a frame that has only some columns of an image: see cpu/column_picks.hpp.
struct ColumnPicks {
  /// The frame stays at 0 along it, and its dim has `columns` instead of 0, 1, 2, ...
  int axis;
  const std::int32_t* columns;
  /// How often those have changed. Each change also counts among the frame's `resizes`.
  Index changes;
  /// Makes the step of a value that varies along the axis and is not a map.
  Step& (*make)(Frame& frame, const ir::Value& value);
  /// The frame moves from row to row along this axis. The row that is `rows_ahead` on is prefetched, unless that is 0.
  int row_axis;
  Index rows_ahead = 0;
};

/// Each thread has one for the kernel's domain. A gather has further ones, at the places where it reads its inputs.
/// Steps are made when they are first asked for, by the functions of cpu/step_factory.hpp.
class Frame {
 public:
  SINTER_ENTRY Frame(const KernelContext& shared_by_all, Scratch& memory, const Geometry& shape);

  /// The step that all readers of a value share.
  SINTER_ENTRY Step& shared(int value);
  /// A step for one reader. It may take `target` as the strides to write with: see `Step::writes_to_target`.
  SINTER_ENTRY Step& exclusive(int value, const PerDim* target);
  /// As `exclusive`, for a value that has no step yet, and whose later readers are to share this one.
  Step& shared_with_target(int value, const PerDim& target) { return *(shared_[value] = &exclusive(value, &target)); }
  /// `source` copied to scratch memory with `strides`, and repeated to capacity along dims that it does not vary on.
  SINTER_ENTRY Step& staged(Step& source, const Extents& extents, const PerDim& strides);

  [[nodiscard]] Frame& nested(const Geometry& inner) const { return scratch.make<Frame>(context, scratch, inner); }

  /// Puts the tile's first element at `coordinate` along `axis`.
  void move(int axis, Index coordinate) {
    moved |= start[axis] != coordinate ? axis_bit(axis) : 0;
    start[axis] = coordinate;
  }

  void resize(int dim, Index extent) {
    if (count[dim] == extent) return;
    moved |= geometry.axes[dim];
    count[dim] = extent;
    ++resizes;
  }

  /// Call it when the columns of `picks` have changed.
  void note_new_picks() {
    moved |= axis_bit(picks->axis);
    ++resizes;
  }

  /// Moves, along `axes`, to the element of `outer`'s tile at `place`.
  [[gnu::noinline]] void follow(const Frame& outer, AxisSet axes, const PerDim& place) {
    for (; axes != 0; axes &= axes - 1) {
      const int axis = std::countr_zero(axes);
      move(axis, outer.start[axis] + place[outer.dims_[axis]] * outer.geometry.steps[axis]);
    }
  }

  /// Marks as stale the steps that vary along an axis that has moved. Call it between moving and reading.
  SINTER_ENTRY void settle();

  /// `at` for the tile's first element. `axes` are those that it varies along.
  [[nodiscard]] Index locate(const ir::Affine& at, AxisSet axes) const {
    Index offset = at.offset;
    for (axes &= first_axes(ir::max_kernel_axes); axes != 0; axes &= axes - 1) {
      offset += at.strides[std::countr_zero(axes)] * start[std::countr_zero(axes)];
    }
    return offset;
  }

  [[nodiscard]] Index locate(const ir::Position& position) const {
    return position.start + (position.axis < 0 ? 0 : position.step * start[position.axis]);
  }

  [[nodiscard]] const Binding& buffer(int slot) const { return context.bindings.buffers[slot]; }

  /// Null if the value has no compiled code. `Code` is the type that its kind of node has.
  template <std::derived_from<ir::NativeCode> Code>
  [[nodiscard]] const Code* code_of(const ir::Value& value) const {
    return static_cast<const Code*>(context.attachments.of_nodes[value.attachment].code);
  }

  const KernelContext& context;
  const ir::Kernel& kernel;
  Scratch& scratch;
  const Geometry geometry;
  /// By axis, the coordinates of the tile's first element; and by dim, its present extents.
  std::array<Index, ir::max_kernel_axes + 1> start{};
  PerDim count;
  /// The values before this one are not loads, or have a step that prefetches their next tile.
  int loads_fetched = 0;
  /// The axes that have moved since the frame last settled.
  AxisSet moved = 0;
  /// Changes whenever `count` does.
  Index resizes = 1;
  /// Null if it has all columns.
  const ColumnPicks* picks = nullptr;

 private:
  SINTER_ENTRY Step& keep(Step& step);

  /// By axis.
  std::array<std::int8_t, run_axis + 1> dims_{};
  /// By value: its step, once something has asked for it.
  Step** shared_;
  /// Each links to the one made before it.
  Step* last_step_ = nullptr;
  StagedStep* last_staged_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
