// pad with a border that repeats the tensor's own elements.
#pragma once

#include <sinter/ir/border.hpp>
#include <sinter/ops/joining.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// `count` elements of the border before `x`, or after it, as one view of `x`. They must not span more than it does.
inline Operand border_view(const char* op, const Window& x, int axis, Index count, bool is_after, Border border) {
  const Index extent = x.shape[axis];
  const Index first = ir::folded_index(border, is_after ? extent : -count, extent);
  Shape shape = x.shape;
  Strides strides = x.strides;
  shape[axis] = count;
  strides[axis] *= border == Border::replicate ? 0 : border == Border::wrap ? 1 : -1;
  check_shape(op, shape);
  return rewindowed(x, first * x.strides[axis], shape, strides);
}

/// `x` with `before` and `after` elements of a border that is not constant.
template <class = void>
Operand pad_with_border(const char* op, Operand x, int axis, Index before, Index after, Border border) {
  check_padding(op, before, after);
  const Index extent = x->shape[axis];
  if (before == 0 && after == 0) return x;
  if (extent == 0)
    fail<ShapeError>(op, "axis {} of shape {} is empty, so it can be padded only with a constant", axis, x->shape);
  if (extent == 1) border = Border::replicate;
  const Index longest = border == Border::replicate ? max_elements : extent - (border == Border::reflect ? 1 : 0);
  const auto joined = [&](Index in_front, Index behind) {
    return concat_node(op, axis,
                       std::array{border_view(op, *x, axis, in_front, false, border), x,
                                  border_view(op, *x, axis, behind, true, border)});
  };
  if (std::max(before, after) <= longest) return joined(before, after);

  // Longer borders are cut from one period, repeated by a stride of 0.
  const Index period = ir::period_of(border, ir::HostIndex{extent}).value;
  const Operand once = unsqueeze_window(op, *joined(0, period - extent), axis);
  const Index skipped = (period - before % period) % period;
  Shape shape = once->shape;
  shape[axis] = ceil_div(skipped + before + extent + after, period);
  const Operand repeated = broadcast_window(op, *once, shape);
  shape[axis + 1] *= shape[axis];
  const Operand row = reshape_window(op, repeated, without(shape, axis_bit(axis)));
  return slice_window(op, *row, axis, skipped, skipped + before + extent + after, 1);
}

}  // namespace detail

/// NumPy's `pad` in the mode that `border` names. The padding may be longer than the axis. `Border::constant` pads with
/// zeros.
template <detail::Array X>
auto pad(const X& x, Index axis, Index before, Index after, Border border) {
  using namespace detail;
  constexpr const char* op = "pad";
  using T = ElementOf<X>;
  if (border == Border::constant) return pad(x, axis, before, after, Compute<T>{});
  return leaf<T>(pad_with_border(op, defer(op, x), resolve_axis(op, axis, x.shape()), before, after, border));
}

}  // namespace sinter::inline SINTER_ABI
