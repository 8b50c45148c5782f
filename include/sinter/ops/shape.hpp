// Shape functions. They turn a tensor or view into a view, with no copy, and an expression into an expression.
#pragma once

#include <bit>
#include <sinter/core/rewindow.hpp>
#include <sinter/expr/expression.hpp>

namespace sinter::inline SINTER_ABI {

/// Where the channels are: `nchw` puts them before the spatial axes and `nhwc` after.
enum class Layout : std::uint8_t { nchw, nhwc };

namespace detail {

/// A view or an expression, as `X` is, on a window that came from `hold`.
template <Array X>
auto view_like(Operand window) {
  if constexpr (Stored<X>) {
    return View<typename X::element_type>(std::move(window));
  } else {
    return leaf_like<X>(std::move(window));
  }
}

inline Operand reshape_window(const char* op, const Operand& x, const Shape& wanted) {
  const Shape shape = resolve_shape(op, *x, wanted);
  if (Operand same_source = restrided(*x, shape)) return same_source;
  return restrided(*renumbered(op, x), shape);
}

inline Operand swap_axes(const char* op, const Window& x, Index named_a, Index named_b) {
  const int a = resolve_axis(op, named_a, x.shape);
  const int b = resolve_axis(op, named_b, x.shape);
  Shape shape = x.shape;
  Strides strides = x.strides;
  std::swap(shape[a], shape[b]);
  std::swap(strides[a], strides[b]);
  return rewindowed(x, 0, shape, strides);
}

/// `x`, which must be a scalar or have the extents of `shape` along `axes`, so that it broadcasts along the others.
[[gnu::noinline]] inline Operand placed_along(const char* op, const char* role, Operand x, const Shape& shape,
                                              AxisSet axes) {
  if (x->shape.empty()) return x;
  const Shape needed = without(shape, ~axes);
  if (x->shape != needed) {
    Axes named;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (contains(axes, axis)) named.push_back(axis);
    }
    fail<ShapeError>(op, "{} has shape {}, but input {} needs {}: one value for each position along axes {}", role,
                     x->shape, shape, needed, named);
  }
  // Broadcasting supplies the axes before the first.
  const int first = std::countr_zero(axes);
  if (shape.rank() - first == needed.rank()) return x;
  Shape extents;
  Strides strides;
  for (int axis = first, own = 0; axis < shape.rank(); ++axis) {
    extents.push_back(contains(axes, axis) ? x->shape[own] : 1);
    strides.push_back(contains(axes, axis) ? x->strides[own++] : 0);
  }
  return rewindowed(*x, 0, extents, strides);
}

/// An operand with one value for each position along `axes` of `shape`, ready to broadcast. A scalar is one for all.
template <class X>
auto along_axes(const char* op, const char* role, const X& x, const Shape& shape, AxisSet axes) {
  if constexpr (Number<X> || requires { x.set({}); }) {
    return x;
  } else {
    return leaf_like<X>(placed_along(op, role, hold(op, x), shape, axes));
  }
}

}  // namespace detail

/// The same elements in row-major order in another shape, one extent of which may be -1. Of a `Tensor` it is a view.
/// Of a `View` it is an expression, as strides cannot always say it.
template <detail::Array X>
auto reshape(const X& x, const Shape& shape) {
  detail::Operand window = detail::reshape_window("reshape", detail::hold("reshape", x), shape);
  if constexpr (std::same_as<X, Tensor<detail::ElementOf<X>>>) {
    return detail::view_like<X>(std::move(window));
  } else {
    return detail::leaf_like<X>(std::move(window));
  }
}

/// Axis k of the result is axis `order[k]` of `x`.
template <detail::Array X>
auto permute(const X& x, const Axes& order) {
  return detail::view_like<X>(detail::permute_window("permute", *detail::hold("permute", x), order));
}

/// Swaps the last two axes.
template <detail::Array X>
auto transpose(const X& x) {
  return detail::view_like<X>(detail::move_axis("transpose", *detail::hold("transpose", x), -1, -2));
}

/// Swaps axes `a` and `b`.
template <detail::Array X>
auto transpose(const X& x, Index a, Index b) {
  return detail::view_like<X>(detail::swap_axes("transpose", *detail::hold("transpose", x), a, b));
}

/// [..., H, W, C] to [..., C, H, W].
template <detail::Array X>
auto to_nchw(const X& x) {
  return detail::view_like<X>(detail::move_axis("to_nchw", *detail::hold("to_nchw", x), -1, -3));
}

/// [..., C, H, W] to [..., H, W, C].
template <detail::Array X>
auto to_nhwc(const X& x) {
  return detail::view_like<X>(detail::move_axis("to_nhwc", *detail::hold("to_nhwc", x), -3, -1));
}

/// Python's `start:stop:step` along one axis: negative bounds count from the end, and bounds past it are clipped.
template <detail::Array X>
auto slice(const X& x, Index axis, Index start, Index stop, Index step = 1) {
  return detail::view_like<X>(detail::slice_window("slice", *detail::hold("slice", x), axis, start, stop, step));
}

template <detail::Array X>
auto flip(const X& x, Index axis) {
  return detail::view_like<X>(detail::slice_window("flip", *detail::hold("flip", x), axis, -1, to_end, -1));
}

/// The elements at `index` along `axis`, without that axis.
template <detail::Array X>
auto select(const X& x, Index axis, Index index) {
  return detail::view_like<X>(detail::select_window("select", *detail::hold("select", x), axis, index));
}

/// Drops `axes`, which must have extent 1.
template <detail::Array X>
auto squeeze(const X& x, const Axes& axes) {
  return detail::view_like<X>(detail::squeeze_window("squeeze", *detail::hold("squeeze", x), axes));
}

/// Drops every axis of extent 1.
template <detail::Array X>
auto squeeze(const X& x) {
  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

/// Adds an axis of extent 1, which is `axis` of the result.
template <detail::Array X>
auto unsqueeze(const X& x, Index axis) {
  return detail::view_like<X>(detail::unsqueeze_window("unsqueeze", *detail::hold("unsqueeze", x), axis));
}

/// The windows of `size` elements that start `step` apart along `axis`. They lie along that axis, and the elements of
/// each along a new last one. Windows that overlap cannot be written to.
template <detail::Array X>
auto unfold(const X& x, Index axis, Index size, Index step = 1) {
  return detail::view_like<X>(detail::unfold_window("unfold", *detail::hold("unfold", x), axis, size, step));
}

template <detail::Array X>
auto broadcast_to(const X& x, const Shape& shape) {
  return detail::view_like<X>(detail::broadcast_window("broadcast_to", *detail::hold("broadcast_to", x), shape));
}

}  // namespace sinter::inline SINTER_ABI
