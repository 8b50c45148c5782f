// pad, concat, tile, roll and take.
#pragma once

#include <iterator>
#include <sinter/expr/operands.hpp>
#include <sinter/ops/shape.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// `parts` have one type, and shapes that agree off `axis`. It and its callers are templates only so that its step is
/// compiled where it is used.
template <class = void>
Operand concat_node(const char* op, int axis, std::span<const Operand> parts) {
  const auto node =
      make_ref<LazyNode>(op, ir::Concat{axis}, parts[0]->type, parts[0]->shape, native_code<ir::Concat>());
  node->shape[axis] = 0;
  for (const Operand& part : parts) {
    node->backend = common_backend(op, node->backend, part->backend());
    node->shape[axis] += part->shape[axis];
    if (part->shape[axis] != 0) node->read(op, part);
  }
  check_shape(op, node->shape);
  const bool only_one = node->inputs.size() == 1 && node->inputs[0]->backend() == node->backend;
  return only_one ? node->inputs[0] : whole(node);
}

inline int checked_concat_axis(Index named_axis, std::span<const Operand> parts) {
  const Shape& first = parts[0]->shape;
  const int axis = resolve_axis("concat", named_axis, first);
  for (const Operand& part : parts) {
    if (part->shape.rank() != first.rank() || without(part->shape, axis_bit(axis)) != without(first, axis_bit(axis))) {
      fail<ShapeError>("concat", "shapes {} and {} must agree on every axis but {}", first, part->shape, axis);
    }
  }
  return axis;
}

template <class Range>
using PartOf = decltype(*std::ranges::begin(std::declval<Range&>()));

template <class = void>
Operand roll_window(const char* op, const Operand& x, Index shift, Index named_axis) {
  const int axis = resolve_axis(op, named_axis, x->shape);
  const Index extent = x->shape[axis];
  if (x->size == 0) return x;
  const Index cut = (extent - shift % extent) % extent;
  return concat_node(op, axis,
                     std::array{slice_window(op, *x, axis, cut, extent, 1), slice_window(op, *x, axis, 0, cut, 1)});
}

/// The shape of `x` tiled. Both lists have the same rank.
inline Shape tiled_shape(const char* op, const Shape& x, const Shape& repeats) {
  Shape shape = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (__builtin_mul_overflow(x[axis], repeats[axis], &shape[axis])) {
      fail<ShapeError>(op, "shape {} repeated {} times is past the limit of {} elements", x, repeats, max_elements);
    }
  }
  check_shape(op, shape);
  return shape;
}

/// The copies lie along new axes with a stride of 0, which a reshape then merges with the old ones.
inline Operand tile_window(const char* op, Operand x, Shape repeats) {
  for (const Index count : repeats) {
    if (count < 0) fail<ArgumentError>(op, "the repeats are {}, but each must be 0 or more", repeats);
  }
  while (repeats.rank() < x->shape.rank()) repeats = inserted(repeats, 0, 1);
  while (x->shape.rank() < repeats.rank()) x = unsqueeze_window(op, *x, 0);
  const Shape shape = tiled_shape(op, x->shape, repeats);
  if (element_count(shape) == 0) return rewindowed(*x, 0, shape, x->strides);

  const auto long_axes = [](const Shape& list) { return list.rank() - std::count(list.begin(), list.end(), 1); };
  if (long_axes(x->shape) + long_axes(repeats) > max_rank) {
    // There is no room for all the new axes at once.
    const Shape original = x->shape;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      const Index outer = element_count(without(original, ~first_axes(axis)));
      x = reshape_window(op, x, {outer, 1, -1});
      x = broadcast_window(op, *x, {outer, repeats[axis], x->shape[2]});
    }
    return reshape_window(op, x, shape);
  }
  Shape extents;
  Strides strides;
  const auto add_axis = [&](Index extent, Index stride) {
    if (extent == 1) return;
    extents.push_back(extent);
    strides.push_back(stride);
  };
  for (int axis = 0; axis < shape.rank(); ++axis) {
    add_axis(repeats[axis], 0);
    add_axis(x->shape[axis], x->strides[axis]);
  }
  return reshape_window(op, rewindowed(*x, 0, extents, strides), shape);
}

inline void check_padding(const char* op, Index before, Index after) {
  if (before < 0 || after < 0) {
    fail<ArgumentError>(op, "the padding is {} and {}, but must be 0 or more; use slice to cut", before, after);
  }
  if (std::max(before, after) > max_elements)
    fail<ShapeError>(op, "the padding is {} and {}, but the limit is {} elements", before, after, max_elements);
}

template <class T>
Operand pad_window(const char* op, const Operand& x, int axis, Index before, Index after, T value) {
  check_padding(op, before, after);
  const auto margin = [&](Index extent) {
    Shape shape = x->shape;
    shape[axis] = extent;
    check_shape(op, shape);
    return filled<T>(op, value, shape, x->backend());
  };
  return concat_node(op, axis, std::array{margin(before), x, margin(after)});
}

inline Shape taken_shape(const Shape& source, const Shape& indices, int axis) {
  if (source.rank() - 1 + indices.rank() > max_rank) {
    fail<ShapeError>("take", "shapes {} and {} give more than {} axes, which is the limit", source, indices, max_rank);
  }
  Shape shape(source.begin(), source.begin() + axis);
  for (const Index extent : indices) shape.push_back(extent);
  for (int later = axis + 1; later < source.rank(); ++later) shape.push_back(source[later]);
  check_shape("take", shape);
  return shape;
}

/// A `Take` has operands that broadcast against its result along every axis but one. So the source gets axes of extent
/// 1 for all but one of the indices' axes, and the indices get them for the axes of the source that follow.
template <class = void>
Operand take_node(Operand source, Operand indices, int axis) {
  constexpr const char* op = "take";
  const bool single = indices->shape.empty();
  if (single) indices = unsqueeze_window(op, *indices, 0);
  const Shape shape = taken_shape(source->shape, indices->shape, axis);
  const int later_axes = source->shape.rank() - 1 - axis;
  while (source->shape.rank() < shape.rank()) source = unsqueeze_window(op, *source, axis + 1);
  for (int added = 0; added < later_axes; ++added) indices = unsqueeze_window(op, *indices, -1);

  const auto node = make_ref<LazyNode>(op, ir::Take{axis}, source->type, shape, native_code<ir::Take>());
  node->read(op, std::move(source));
  node->read(op, std::move(indices));
  return single ? drop_axes(*whole(node), axis_bit(axis)) : whole(node);
}

}  // namespace detail

/// `x` with `before` and `after` elements of `value` added along `axis`.
template <detail::Array X, detail::Number Value = int>
auto pad(const X& x, Index axis, Index before, Index after, Value value = 0) {
  using namespace detail;
  using T = ElementOf<X>;
  check_operands<Takes::anything, T, Value>();
  return leaf<T>(pad_window("pad", defer("pad", x), resolve_axis("pad", axis, x.shape()), before, after,
                            checked_scalar<Compute<T>>("pad", value)));
}

/// `parts` end to end along `axis`. They must agree on every other axis.
template <detail::Array... Xs>
requires(sizeof...(Xs) > 0) auto concat(Index axis, const Xs&... parts) {
  using namespace detail;
  using T = Meet<ElementOf<Xs>...>;
  if constexpr (check_operands<Takes::anything, T>()) {
    const std::array windows{defer("concat", parts)...};
    return leaf<T>(concat_node("concat", checked_concat_axis(axis, windows), windows));
  } else {
    return after_error(parts...);
  }
}

/// The same for any range of tensors, views or expressions, which must have at least one.
template <class Range>
requires detail::Array<detail::PartOf<Range>>
auto concat(Index axis, Range&& parts) {
  using namespace detail;
  constexpr const char* op = "concat";
  std::vector<Operand> windows;
  for (const auto& part : parts) windows.push_back(defer(op, part));
  if (windows.empty()) fail<ArgumentError>(op, "the range has no parts, but at least one is needed to give a shape");
  return leaf<ElementOf<PartOf<Range>>>(concat_node(op, checked_concat_axis(axis, windows), windows));
}

/// NumPy's `tile`: `repeats[k]` copies of `x` end to end along each axis k. The shorter of `repeats` and the shape
/// gets ones in front.
template <detail::Array X>
auto tile(const X& x, const Shape& repeats) {
  return detail::leaf_like<X>(detail::tile_window("tile", detail::hold("tile", x), repeats));
}

/// NumPy's `roll`: each element moves `shift` places up `axis`, and those that leave one end enter at the other.
template <detail::Array X>
auto roll(const X& x, Index shift, Index axis) {
  return detail::leaf<detail::ElementOf<X>>(detail::roll_window("roll", detail::defer("roll", x), shift, axis));
}

/// NumPy's `take`: `x` with `axis` replaced by the axes of `indices`. A negative index counts from the end, and one
/// that is out of range gives 0.
template <detail::Array X, detail::Array Indices>
auto take(const X& x, const Indices& indices, Index axis) {
  using namespace detail;
  constexpr const char* op = "take";
  check_operands<Takes::integers, ElementOf<Indices>>();
  const int along = resolve_axis(op, axis, x.shape());
  Operand source = hold(op, x);
  if (x.shape()[along] == 0) {
    // Every index is out of range. Reading one zero instead keeps kernels from touching empty storage.
    Shape single = x.shape();
    single[along] = 1;
    source = filled<Held<X>>(op, Compute<Held<X>>{0}, single, source->backend());
  }
  return leaf<ElementOf<X>, Held<X>>(take_node(std::move(source), defer(op, convert<Index>(op, indices)), along));
}

}  // namespace sinter::inline SINTER_ABI
