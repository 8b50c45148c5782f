// sort, argsort and top_k.
#pragma once

#include <sinter/ops/rows.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

template <class Values>
struct OrderedElements {
  Values values;
  Expression<Index, Input<Index, false>> indices;
};

/// The positions of the first `k` along `axis`, and those elements.
[[gnu::noinline]] inline std::array<Operand, 2> sort_nodes(const char* op, const Operand& x, Index k, int axis,
                                                           Order order, const ir::NativeCode* code) {
  if (k < 0 || k > x->shape[axis]) {
    fail<ArgumentError>(op, "k is {}, but must be from 0 to {}, the length of axis {} of shape {}", k, x->shape[axis],
                        axis, x->shape);
  }
  if (order != Order::ascending && order != Order::descending)
    fail<ArgumentError>(op, "the order is {}, but must be Order::ascending or Order::descending",
                        static_cast<int>(order));
  check_ordered_length(op, x->shape, axis);
  const Shape shape = with_extent(op, x->shape, axis, k);
  const Operand positions = row_node(op, ir::Sort{axis, order}, Type::i64, shape, code, {&x, 1});
  return {positions, second_result(op, positions, x->type, shape)};
}

template <Array X>
auto first_in_order(const char* op, const X& x, Index k, int axis, Order order) {
  auto [positions, elements] = sort_nodes(op, hold(op, x), k, axis, order, native_code<ir::Sort, Held<X>>());
  auto values = leaf<ElementOf<X>, Held<X>>(std::move(elements));
  return OrderedElements<decltype(values)>{std::move(values), leaf<Index>(std::move(positions))};
}

template <Array X>
auto all_in_order(const char* op, const X& x, Index named_axis, Order order) {
  const int axis = resolve_axis(op, named_axis, x.shape());
  return first_in_order(op, x, x.shape()[axis], axis, order);
}

}  // namespace detail

/// The elements along `axis` in `order`. Equal ones keep their order, in both directions.
template <detail::Array X>
auto sort(const X& x, Index axis = -1, Order order = Order::ascending) {
  return detail::all_in_order("sort", x, axis, order).values;
}

/// Where along `axis` each element of `sort(x, axis, order)` comes from.
template <detail::Array X>
auto argsort(const X& x, Index axis = -1, Order order = Order::ascending) {
  return detail::all_in_order("argsort", x, axis, order).indices;
}

/// `{values, indices}`: the first `k` of `sort` and of `argsort`.
template <detail::Array X>
auto top_k(const X& x, Index k, Index axis = -1, Order order = Order::descending) {
  return detail::first_in_order("top_k", x, k, detail::resolve_axis("top_k", axis, x.shape()), order);
}

}  // namespace sinter::inline SINTER_ABI
