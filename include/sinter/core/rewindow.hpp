// Index arithmetic: new windows on the same source.
#pragma once

#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI {

/// An open `stop` for `slice`, in the direction of its step.
inline constexpr Index to_end = std::numeric_limits<Index>::max();

namespace detail {

[[gnu::noinline]] inline Operand rewindowed(const Window& x, Index moved_by, const Shape& shape,
                                            const Strides& strides) {
  return make_ref<const Window>(x.source, x.type, x.offset + moved_by, shape, strides, x.motion);
}

/// `x`, which is on storage, without the axis that `position` lies along.
inline Operand moving_window(const Window& x, Ref<const PositionCell> position) {
  const int axis = position->axis;
  const Ref<const Motion> motion = make_ref<Motion>(std::move(position), x.strides[axis], x.motion);
  return make_ref<const Window>(x.source, x.type, x.offset + motion->rise(), without(x.shape, axis_bit(axis)),
                                without(x.strides, axis_bit(axis)), motion);
}

/// `x` where its parameters put it now, if it has any. The result stays there.
inline Operand pinned(const char* op, Operand x) {
  if (!x->motion) return x;
  return make_window(x->source, x->type, x->offset + x->motion->shift(op), x->shape, x->strides);
}

/// The strides that read `x` as if it had `rank` axes, with 0 along every axis that it lacks or has at extent 1.
[[gnu::noinline]] inline Strides broadcast_strides(const Window& x, int rank) {
  Strides strides;
  for (int back = -rank; back < 0; ++back) {
    strides.push_back(back >= -x.shape.rank() && x.shape[back] != 1 ? x.strides[back] : 0);
  }
  return strides;
}

inline Operand broadcast_window(std::string_view op, const Window& x, const Shape& shape) {
  check_shape(op, shape);
  if (!broadcasts_to(x.shape, shape)) fail<ShapeError>(op, "shape {} does not broadcast to {}", x.shape, shape);
  return rewindowed(x, 0, shape, broadcast_strides(x, shape.rank()));
}

inline Operand permute_window(std::string_view op, const Window& x, const Axes& order) {
  if (order.rank() != x.shape.rank()) {
    fail<ShapeError>(op, "order {} does not fit shape {}; name each of its {} axes once", order, x.shape,
                     x.shape.rank());
  }
  resolve_axes(op, order, x.shape);
  Shape shape;
  Strides strides;
  for (const Index axis : order) {
    shape.push_back(x.shape[axis]);
    strides.push_back(x.strides[axis]);
  }
  return rewindowed(x, 0, shape, strides);
}

/// Axis `from` moved so that it becomes axis `to`. Both count from the end, and `x` must have that many axes.
inline Operand move_axis(std::string_view op, const Window& x, int from, int to) {
  const int rank = x.shape.rank();
  if (rank < -std::min(from, to)) {
    fail<ShapeError>(op, "shape {} has too few axes; at least {} are needed", x.shape, -std::min(from, to));
  }
  const AxisSet moved = axis_bit(rank + from);
  return rewindowed(x, 0, inserted(without(x.shape, moved), rank + to, x.shape[from]),
                    inserted(without(x.strides, moved), rank + to, x.strides[from]));
}

inline Operand slice_window(std::string_view op, const Window& x, Index named_axis, Index start, Index stop,
                            Index step) {
  const int axis = resolve_axis(op, named_axis, x.shape);
  if (step == 0) fail<ArgumentError>(op, "the step is 0; it must be positive or negative");
  const Index extent = x.shape[axis];
  const Index lowest = step > 0 ? 0 : -1;
  const auto bounded = [&](Index bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, extent + lowest);
  };
  const Index first = bounded(start);
  const Index last = stop == to_end && step < 0 ? -1 : bounded(stop);
  step = std::clamp(step, -extent - 1, extent + 1);

  Shape shape = x.shape;
  Strides strides = x.strides;
  shape[axis] = std::max<Index>(0, step > 0 ? ceil_div(last - first, step) : ceil_div(first - last, -step));
  if (shape[axis] > 1) strides[axis] *= step;
  return rewindowed(x, shape[axis] == 0 ? 0 : first * x.strides[axis], shape, strides);
}

inline Operand drop_axes(const Window& x, AxisSet axes, Index moved_by = 0) {
  return rewindowed(x, moved_by, without(x.shape, axes), without(x.strides, axes));
}

inline Operand select_window(std::string_view op, const Window& x, Index named_axis, Index index) {
  const int axis = resolve_axis(op, named_axis, x.shape);
  const Index extent = x.shape[axis];
  if (index < -extent || index >= extent) {
    fail<ShapeError>(op, "index {} is outside axis {} of shape {}, which has {} elements", index, axis, x.shape,
                     extent);
  }
  return drop_axes(x, axis_bit(axis), (index < 0 ? index + extent : index) * x.strides[axis]);
}

inline Operand squeeze_window(std::string_view op, const Window& x, const Axes& axes) {
  const AxisSet dropped = resolve_axes(op, axes, x.shape);
  for (const Index axis : axes) {
    if (x.shape[axis] != 1)
      fail<ShapeError>(op, "axis {} of shape {} has extent {}, but 1 is needed", axis, x.shape, x.shape[axis]);
  }
  return drop_axes(x, dropped);
}

inline Operand unsqueeze_window(std::string_view op, const Window& x, Index axis) {
  const int rank = x.shape.rank();
  if (rank == max_rank) fail<ShapeError>(op, "shape {} already has {} axes, which is the limit", x.shape, max_rank);
  if (axis < -rank - 1 || axis > rank) {
    fail<ShapeError>(op, "a new axis {} does not fit shape {}; it must be from {} to {}", axis, x.shape, -rank - 1,
                     rank);
  }
  const auto position = static_cast<int>(axis < 0 ? axis + rank + 1 : axis);
  return rewindowed(x, 0, inserted(x.shape, position, 1), inserted(x.strides, position, 0));
}

inline Operand unfold_window(std::string_view op, const Window& x, Index named_axis, Index size, Index step) {
  const int axis = resolve_axis(op, named_axis, x.shape);
  if (size < 0 || step < 1)
    fail<ArgumentError>(op, "the size is {} and the step {}, but they must be at least 0 and 1", size, step);
  if (size > x.shape[axis])
    fail<ShapeError>(op, "the size is {}, but axis {} of shape {} has only {}", size, axis, x.shape, x.shape[axis]);
  const Operand last_added = unsqueeze_window(op, x, -1);
  Shape shape = last_added->shape;
  Strides strides = last_added->strides;
  shape[axis] = (shape[axis] - size) / step + 1;
  shape[-1] = size;
  strides[-1] = strides[axis];
  if (shape[axis] > 1) strides[axis] *= step;
  check_shape(op, shape);
  return rewindowed(x, 0, shape, strides);
}

/// `wanted` with its -1, if any, filled in so that it has as many elements as `x`.
inline Shape resolve_shape(std::string_view op, const Window& x, const Shape& wanted) {
  Shape shape = wanted;
  Index* open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) {
    if (std::find(open + 1, shape.end(), -1) != shape.end())
      fail<ShapeError>(op, "shape {} has more than one -1", wanted);
    *open = 1;
  }
  check_shape(op, shape);
  if (open != shape.end()) {
    if (element_count(shape) == 0)
      fail<ShapeError>(op, "the -1 in {} could be anything, as another extent is 0", wanted);
    *open = x.size / element_count(shape);
  }
  if (element_count(shape) != x.size) {
    fail<ShapeError>(op, "shape {} has {} elements, which do not fill shape {}", x.shape, x.size, wanted);
  }
  return shape;
}

/// `x` in a shape with as many elements, or null if no strides can say that.
inline Operand restrided(const Window& x, const Shape& shape) {
  Strides strides = dense_strides(shape);
  if (x.dense) return rewindowed(x, 0, shape, strides);
  // From the innermost axis out, each new axis must be cut from a run of old ones that step evenly.
  int old_axis = x.shape.rank() - 1;
  Index left = 1;
  Index step = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    for (; left % shape[axis] != 0; --old_axis) {
      if (x.shape[old_axis] == 1) continue;
      if (left == 1) step = x.strides[old_axis];
      if (x.strides[old_axis] != step * left) return {};
      left *= x.shape[old_axis];
    }
    strides[axis] = step;
    step *= shape[axis];
    left /= shape[axis];
  }
  return rewindowed(x, 0, shape, strides);
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
