// pad, concat and take.
#pragma once

#include <sinter/expr/operands.hpp>
#include <sinter/ops/shape.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// `parts` have one type, and shapes that agree off `axis`.
inline Operand concat_node(const char* op, int axis, std::span<const Operand> parts, const cpu::Routines& routines) {
  // The planner can only split a kernel between nodes, so no node may need many kernel arguments.
  constexpr std::size_t most_parts = 8;
  if (parts.size() > most_parts) {
    const std::size_t each = (parts.size() + most_parts - 1) / most_parts;
    List<Operand> groups;
    for (std::size_t first = 0; first < parts.size(); first += each) {
      groups.push_back(concat_node(op, axis, parts.subspan(first, std::min(each, parts.size() - first)), routines));
    }
    return concat_node(op, axis, groups, routines);
  }

  const auto node = make_ref<Node>(Source::Kind::concat, op, parts[0]->type, parts[0]->shape, &routines);
  node->axis = axis;
  node->shape[axis] = 0;
  for (const Operand& part : parts) {
    node->backend = common_backend(op, node->backend, part->backend());
    node->shape[axis] += part->shape[axis];
    if (part->shape[axis] != 0) node->read(part);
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

template <class T>
Operand pad_window(const char* op, const Operand& x, int axis, Index before, Index after, T value) {
  if (before < 0 || after < 0) {
    fail<ArgumentError>(op, "the padding is {} and {}, but must be 0 or more; use slice to cut", before, after);
  }
  const auto margin = [&](Index extent) {
    Shape shape = x->shape;
    shape[axis] = extent;
    check_shape(op, shape);
    return filled(op, value, shape, x->backend());
  };
  return concat_node(op, axis, std::array{margin(before), x, margin(after)}, cpu::concat_routines<T>());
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
    return leaf<T>(
        concat_node("concat", checked_concat_axis(axis, windows), windows, cpu::concat_routines<Compute<T>>()));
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
  const auto node = make_ref<Node>(Source::Kind::take, op, type_of<Held<X>>,
                                   taken_shape(x.shape(), indices.shape(), along), &cpu::take_routines<Held<X>>());
  node->axis = along;
  node->read(hold(op, x));
  node->read(defer(op, convert<Index>(op, indices)));
  if (x.shape()[along] == 0) {
    // Every index is out of range. Reading one zero instead keeps kernels from touching empty storage.
    Shape single = x.shape();
    single[along] = 1;
    const Operand zero = window_on<Held<X>, Constant<Compute<Held<X>>>>(op, leaves_of(constant<Held<X>>(0)));
    node->inputs[0] = broadcast_window(op, *zero, single);
  }
  return leaf<ElementOf<X>, Held<X>>(whole(node));
}

}  // namespace sinter::inline SINTER_ABI
