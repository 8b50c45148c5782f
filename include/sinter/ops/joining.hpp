// pad, concat and take.
#pragma once

#include <sinter/expr/operands.hpp>
#include <sinter/ops/shape.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// `parts` have one type, and shapes that agree off `axis`.
inline Operand concat_node(const char* op, int axis, std::span<const Operand> parts) {
  const auto node = make_ref<LazyNode>(op, ir::Concat{axis}, parts[0]->type, parts[0]->shape);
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
inline Operand take_node(Operand source, Operand indices, int axis) {
  constexpr const char* op = "take";
  const bool single = indices->shape.empty();
  if (single) indices = unsqueeze_window(op, *indices, 0);
  const Shape shape = taken_shape(source->shape, indices->shape, axis);
  const int later_axes = source->shape.rank() - 1 - axis;
  while (source->shape.rank() < shape.rank()) source = unsqueeze_window(op, *source, axis + 1);
  for (int added = 0; added < later_axes; ++added) indices = unsqueeze_window(op, *indices, -1);

  const auto node = make_ref<LazyNode>(op, ir::Take{axis}, source->type, shape);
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
