// Steps that only change how elements are found.
#include <numeric>

#include "erased.hpp"

namespace sinter::property {
namespace {

/// `x` with `extent` positions along `axis`, of which number i holds position `source(i)` of `x`.
Reference rearranged(const Reference& x, int axis, Index extent, const std::function<Index(Index)>& source) {
  Reference positions{Type::i64, {extent}, {}};
  for (Index i = 0; i < extent; ++i) positions.elements.push_back({static_cast<double>(source(i)), 0});
  return reference::take(x, positions, axis);
}

const Term& roll_step(Graph& graph, const Term& input, int axis) {
  const Term& x = as_number(graph, input);
  const Index extent = x.shape()[axis];
  const Index shift = graph.sizes.between(-2 * extent - 1, 2 * extent + 1);
  Operand window;
  with_number_type(x.type(), [&]<class T>(T /*tag*/) { window = erased(roll(typed<T>(x), shift, axis)); });
  return graph.add(window,
                   rearranged(x.expected, axis, extent, [&](Index i) { return (i - shift + 4 * extent) % extent; }),
                   "roll({}, {}, {})", x, shift, axis);
}

/// Cuts `x` into pieces, which may be empty, and joins them in another order.
const Term& rejoin_step(Graph& graph, const Term& input, int axis) {
  const Term& x = as_float(graph, input);
  const Index extent = x.shape()[axis];
  std::vector<Index> order(graph.structure.one_of({1, 3, 4, 11}));
  std::iota(order.begin(), order.end(), 0);
  graph.structure.shuffle(order);
  std::vector<decltype(typed<float>(x))> parts;
  std::vector<Index> sources;
  for (const Index piece : order) {
    const Index start = extent * piece / std::ssize(order);
    const Index stop = extent * (piece + 1) / std::ssize(order);
    parts.push_back(slice(typed<float>(x), axis, start, stop));
    for (Index i = start; i < stop; ++i) sources.push_back(i);
  }
  return graph.add(erased(concat(axis, parts)),
                   rearranged(x.expected, axis, extent, [&](Index i) { return sources[i]; }),
                   "concat({}, pieces {} of {})", axis, Axes(order), x);
}

const Term& tile_step(Graph& graph, const Term& x) {
  Shape repeats;
  for (int left = graph.structure.below(std::min(x.rank() + 2, 8)); left > 0; --left) repeats.push_back(1);
  Shape shape = x.shape();
  while (shape.rank() < repeats.rank()) shape = inserted(shape, 0, 1);
  Reference expected = reference::reshaped(x.expected, shape);
  for (int back = -repeats.rank(); back < 0; ++back) {
    if (graph.structure.percent(50)) continue;
    repeats[back] = std::min<Index>(graph.structure.between(2, 3), graph.room(expected.shape));
    expected = rearranged(expected, shape.rank() + back, shape[back] * repeats[back],
                          [&](Index i) { return i % shape[back]; });
  }
  return graph.add(detail::tile_window("tile", x.window, repeats), expected, "tile({}, {})", x, repeats);
}

const Term& transpose_step(Graph& graph, const Term& x) {
  const int a = graph.structure.below(x.rank());
  const int b = graph.structure.below(x.rank()) - x.rank();
  Shape shape = x.shape();
  Strides strides = dense_strides(shape);
  std::swap(shape[a], shape[b]);
  std::swap(strides[a], strides[b]);
  return graph.add(swap_axes("transpose", *x.window, a, b), reference::strided(x.expected, 0, shape, strides),
                   "transpose({}, {}, {})", x, a, b);
}

}  // namespace

const Term& slice_step(Graph& graph, const Term& x) {
  if (x.rank() == 0) return x;
  const int axis = graph.structure.below(x.rank());
  if (graph.structure.percent(20)) return (graph.structure.percent(60) ? roll_step : rejoin_step)(graph, x, axis);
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
  if (x.rank() > 0 && graph.structure.percent(20)) return transpose_step(graph, x);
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
  if (graph.structure.percent(35)) return tile_step(graph, x);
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
