// `select` at a position that changes from run to run.
#pragma once

#include <sinter/ops/joining.hpp>
#include <sinter/ops/shape.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// A window on memory moves, so it can be written. One on a computation is gathered from.
template <class = void>
[[gnu::noinline]] Operand select_at_parameter(Operand x, Index named_axis, const Window& parameter) {
  constexpr const char* op = "select";
  const int axis = resolve_axis(op, named_axis, x->shape);
  if (x->shape[axis] == 0) fail<ShapeError>(op, "axis {} of shape {} is empty, so it has no position", axis, x->shape);
  Ref<const PositionCell> position = make_ref<PositionCell>(
      Ref<const ParameterCell>(static_cast<const ParameterCell*>(parameter.source.get())), x->shape, axis);
  if (x->source->kind == Source::Kind::storage) return moving_window(*x, std::move(position));
  return take_node(std::move(x), whole(std::move(position), Type::i64, {}), axis);
}

}  // namespace detail

/// The elements along `axis` at whatever `position` holds when they are evaluated, without that axis. Of a tensor or
/// view it is a view, so one `Plan` can read or write any slot of a ring buffer. A negative position counts from the
/// end. One that is out of range is an `ArgumentError` when it is evaluated, before anything is written.
template <detail::Array X>
auto select(const X& x, Index axis, const Parameter<Index>& position) {
  return detail::view_like<X>(
      detail::select_at_parameter(detail::hold("select", x), axis, *leaves_of(position).inputs[0]));
}

}  // namespace sinter::inline SINTER_ABI
