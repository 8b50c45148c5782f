// take_along_axis and scatter: reading and writing at an index for each element.
#pragma once

#include <sinter/ops/rows.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// The shape of the places that `indices` name along `axis` of `x`. Along the other axes the two are broadcast.
inline Shape indexed_shape(const char* op, const Shape& x, const Shape& indices, int axis) {
  if (indices.rank() != x.rank()) {
    fail<ShapeError>(op, "the indices have shape {}, but need as many axes as the input, of shape {}; use unsqueeze",
                     indices, x);
  }
  Shape shape = indices;
  for (int other = 0; other < x.rank(); ++other) {
    if (other == axis || x[other] == 1) continue;
    if (indices[other] != 1 && indices[other] != x[other]) {
      fail<ShapeError>(op,
                       "the indices have shape {} and the input {}, but they must broadcast along every axis but {}",
                       indices, x, axis);
    }
    shape[other] = x[other];
  }
  check_shape(op, shape);
  return shape;
}

[[gnu::noinline]] inline Operand scatter_node(const Operand& x, const Operand& indices, const Operand& values, int axis,
                                              Combine combine, const ir::NativeCode* code) {
  constexpr const char* op = "scatter";
  const Shape places = indexed_shape(op, x->shape, indices->shape, axis);
  if (without(places, axis_bit(axis)) != without(x->shape, axis_bit(axis))) {
    fail<ShapeError>(op, "the indices have shape {}, but must broadcast to the input's {} along every axis but {}",
                     indices->shape, x->shape, axis);
  }
  if (!broadcasts_to(values->shape, places))
    fail<ShapeError>(op, "the values have shape {}, but must broadcast to {}, one for each index", values->shape,
                     places);
  if (combine > Combine::min) {
    fail<ArgumentError>(op, "the combination is {}, but must be Combine::assign, add, max or min",
                        static_cast<int>(combine));
  }
  check_ordered_length(op, places, axis);
  if (x->type == Type::boolean && combine == Combine::add) combine = Combine::max;
  const std::array inputs{x, broadcast_window(op, *indices, places), broadcast_window(op, *values, places)};
  const Operand result = row_node(op, ir::Scatter{axis, combine}, x->type, x->shape, code, inputs);
  return element_count(places) == 0 ? x : result;
}

}  // namespace detail

/// NumPy's `take_along_axis`: element (i, j) along axis 1 is `x(i, indices(i, j))`. A negative index counts from the
/// end, and one that is out of range gives 0.
template <detail::Array X, detail::Array Indices>
auto take_along_axis(const X& x, const Indices& indices, Index axis) {
  using namespace detail;
  constexpr const char* op = "take_along_axis";
  check_operands<Takes::integers, ElementOf<Indices>>();
  const int along = resolve_axis(op, axis, x.shape());
  const Shape shape = indexed_shape(op, x.shape(), indices.shape(), along);
  const auto node = make_ref<LazyNode>(op, ir::Take{along}, type_of<Held<X>>, shape, native_code<ir::Take>());
  node->read(op, hold(op, x));
  node->read(op, defer(op, convert<Index>(op, indices)));
  return leaf<ElementOf<X>, Held<X>>(x.shape()[along] == 0 ? filled<Held<X>>(op, 0, shape, node->backend)
                                                           : whole(node));
}

/// `x`, with `values` combined into the elements that `take_along_axis` would read. An index that is out of range is
/// dropped. NaN wins in `max` and `min`. `x.assign(scatter(x, ...))` touches only those elements.
template <detail::Array X, detail::Array Indices, detail::ArrayOrNumber Values>
auto scatter(const X& x, const Indices& indices, const Values& values, Index axis, Combine combine = Combine::assign) {
  using namespace detail;
  using T = ElementOf<X>;
  constexpr const char* op = "scatter";
  check_operands<Takes::integers, ElementOf<Indices>>();
  // As in an assignment, floating types convert to each other.
  constexpr bool converts = Floating<T> && Floating<ValueOf<Values>>;
  using Given = std::conditional_t<converts, X, Values>;
  if constexpr (check_operands<Takes::anything, Common<X, Given>, Given>()) {
    return leaf<T, Held<X>>(scatter_node(hold(op, x), defer(op, convert<Index>(op, indices)),
                                         defer(op, convert<Compute<T>>(op, to_expression<T>(op, values))),
                                         resolve_axis(op, axis, x.shape()), combine,
                                         native_code<ir::Scatter, Held<X>>()));
  } else {
    return after_error(x);
  }
}

}  // namespace sinter::inline SINTER_ABI
