// Steps that only change how elements are found.
#include <sinter/ops/shape.hpp>

#include "graph.hpp"

namespace sinter::property {

const Term& slice_step(Graph& graph, const Term& x) {
  if (x.rank() == 0) return x;
  const int axis = graph.structure.below(x.rank());
  const Index step = graph.structure.one_of({1, 1, 1, 1, -1, -1, 2, 3, -2});
  const Index extent = x.shape()[axis];
  const bool cuts = step == 1 || graph.structure.percent(40);
  const Index low = cuts ? graph.sizes.between(0, extent / 2) : 0;
  const Index high = cuts ? extent - graph.sizes.between(0, extent / 3) : extent;
  const Index start = step > 0 ? low : high - 1;
  const Index stop = step > 0 ? high : low == 0 ? to_end : low - 1;

  Shape shape = x.shape();
  Strides strides = dense_strides(shape);
  const Index first = start * strides[axis];
  shape[axis] = detail::ceil_div(high - low, std::abs(step));
  strides[axis] *= step;
  return graph.add(slice_window("slice", *x.window, axis, start, stop, step),
                   reference::strided(x.expected, first, shape, strides), "slice({}, {}, {}, {}, {})", x, axis, start,
                   stop, step);
}

const Term& permuted(Graph& graph, const Term& x, const Axes& order) {
  Shape shape;
  Strides strides;
  for (const Index axis : order) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(dense_strides(x.shape())[axis]);
  }
  return graph.add(permute_window("permute", *x.window, order), reference::strided(x.expected, 0, shape, strides),
                   "permute({}, {})", x, order);
}

const Term& permute_step(Graph& graph, const Term& x) {
  Axes order;
  for (int axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  graph.structure.shuffle(order);
  return permuted(graph, x, order);
}

const Term& reshape_step(Graph& graph, const Term& x) {
  Shape shape = x.shape();
  for (int changes = graph.structure.one_of({1, 1, 2, 3}); changes > 0; --changes) {
    const int axis = graph.structure.below(std::max(shape.rank(), 1));
    if (graph.structure.percent(50) && axis + 1 < shape.rank()) {
      shape[axis + 1] *= shape[axis];
      shape = without(shape, detail::axis_bit(axis));
    } else if (shape.empty()) {
      shape.push_back(1);
    } else if (shape.rank() < 7) {
      Index factor = graph.extent(std::max<Index>(shape[axis] / 2, 1));
      while (shape[axis] % factor != 0) --factor;
      shape[axis] /= factor;
      shape = inserted(shape, axis + graph.structure.below(2), factor);
    }
  }
  return graph.add(reshape_window("reshape", x.window, shape), reference::reshaped(x.expected, shape), "reshape({})",
                   x);
}

const Term& selected(Graph& graph, const Term& x, int axis, Index index) {
  const Strides strides = dense_strides(x.shape());
  const AxisSet dropped = detail::axis_bit(axis);
  return graph.add(
      select_window("select", *x.window, axis, index),
      reference::strided(x.expected, index * strides[axis], without(x.shape(), dropped), without(strides, dropped)),
      "select({}, {}, {})", x, axis, index);
}

const Term& select_step(Graph& graph, const Term& x) {
  if (x.rank() == 0 || x.size() == 0) return x;
  const int axis = graph.structure.below(x.rank());
  return selected(graph, x, axis, graph.sizes.below(x.shape()[axis]));
}

const Term& broadcast_step(Graph& graph, const Term& x) {
  const int axis = graph.structure.below(x.rank() + 1);
  const bool adds_axis = graph.structure.percent(60) && x.rank() < 7;
  const Shape narrow = adds_axis ? inserted(x.shape(), axis, 1) : x.shape();
  Shape shape = narrow;
  for (Index& extent : shape) extent = extent == 1 ? graph.extent(std::min<Index>(graph.room(shape) + 1, 40)) : extent;
  const Operand window = adds_axis ? unsqueeze_window("unsqueeze", *x.window, axis) : x.window;
  return graph.add(broadcast_window("broadcast_to", *window, shape),
                   reference::broadcast(reference::reshaped(x.expected, narrow), shape),
                   "broadcast_to(reshape({}, {}))", x, narrow);
}

}  // namespace sinter::property
