// Steps in which an operand is read many times over. Other steps make such graphs too, but seldom.
#include "images.hpp"

namespace sinter::property {
namespace {

using detail::axis_bit;

/// Any reduction of `x`, which is `float`, over `axes`. They are kept.
const Term& reduced(Graph& graph, const Term& x, const Axes& axes) {
  AxisSet set = 0;
  for (const Index axis : axes) set |= axis_bit(static_cast<int>(axis));
  const auto value = typed<float>(x);
  const auto named = [&](const char* name, const auto& result, const Reference& expected) -> const Term& {
    return graph.add(erased(result), expected, "{}({}, {})", name, x, axes);
  };
  switch (graph.structure.below(8)) {
    case 0: return named("min", min(value, axes, true), reference::extreme(x.expected, set, -1));
    case 1: return named("mean", mean(value, axes, true), reference::mean(x.expected, set));
    case 2: return named("variance", variance(value, axes, true), reference::variance(x.expected, set));
    case 3:
      if (axes.rank() > 1) break;
      return named("argmax", argmax(value, axes[0], true), reference::position_of_extreme(x.expected, set, 1));
    default: break;
  }
  return named("sum", sum(value, axes, true), reference::sum(x.expected, set));
}

const Term& difference(Graph& graph, const Term& a, const Term& b) {
  return graph.add(erased(typed<float>(a) - typed<float>(b)), reference::subtract(a.expected, b.expected), "{} - {}", a,
                   b);
}

const Term& product(Graph& graph, const Term& a, const Term& b) {
  return graph.add(erased(typed<float>(a) * typed<float>(b)), reference::multiply(a.expected, b.expected), "{} * {}", a,
                   b);
}

/// Every row of one matrix with every row of another, reduced along the rows, and perhaps again.
const Term& pairwise_step(Graph& graph, const Term& /*x*/) {
  const Index length = graph.structure.one_of({2, 3, 3, 4, 6, 8, 12, 16, 21, 32, 68});
  const Index pairs = std::max<Index>(graph.room({length}), graph.structure.percent(50) ? 1200 : 4);
  const Index rows = graph.structure.percent(50) ? graph.extent(pairs / 2) : graph.sizes.between(16, 48);
  const Term& a =
      as_float(graph, graph.source(graph.structure.one_of({Type::f32, Type::f32, Type::i8}), {rows, 1, length}));
  const Term& b = graph.source(Type::f32, {detail::ceil_div(pairs, rows), length});
  const Term& scores =
      reduced(graph, graph.structure.percent(50) ? product(graph, a, b) : difference(graph, a, b), {2});
  switch (graph.structure.below(4)) {
    case 0: return scores;
    case 1: return normalization_step(graph, scores);
    default: return reduced(graph, as_float(graph, scores), {graph.structure.one_of({0, 1, 1})});
  }
}

/// A matrix with a vector along its rows, reduced or normalized.
const Term& shared_row_step(Graph& graph, const Term& /*x*/) {
  const Index rows = graph.sizes.between(2, 19);
  const Index length = graph.extent(graph.room({rows}));
  const Term& matrix = as_float(graph, graph.source(graph.structure.one_of({Type::f32, Type::i8}), {rows, length}));
  const Term& terms = product(graph, matrix, graph.source(Type::f32, {length}));
  return graph.structure.percent(30) ? normalization_step(graph, terms) : reduced(graph, terms, {1});
}

/// Slices of `x` that are a few steps apart.
const Term& neighbours_step(Graph& graph, const Term& input) {
  const Term& x = as_float(graph, with_rank(graph, input, 2));
  const int axis = graph.structure.below(x.rank());
  const Index span = graph.structure.one_of({1, 2, 2, 5});
  if (x.shape()[axis] <= span) return x;
  const auto from = [&](Index start) -> const Term& {
    Shape shape = x.shape();
    shape[axis] -= span;
    const Strides strides = dense_strides(x.shape());
    return graph.add(erased(slice(typed<float>(x), axis, start, start + shape[axis])),
                     reference::strided(x.expected, start * strides[axis], shape, strides), "slice({}, {}, from {})", x,
                     axis, start);
  };
  const Term& last = from(span);
  const Term& change = difference(graph, last, from(0));
  return span == 1 ? change : difference(graph, change, from(1));
}

/// Some of the numbers that lie side by side in each record, as the sides of a box do.
const Term& fields_step(Graph& graph, const Term& /*x*/) {
  const Index fields = graph.structure.one_of({2, 4, 4, 8});
  const Term& records = graph.source(Type::f32, {graph.extent(graph.room({fields})), fields});
  const Term& last = selected(graph, records, 1, fields - 1);
  return difference(graph, last, selected(graph, records, 1, graph.structure.below(fields - 1)));
}

/// Statistics of groups of neighbouring channels, over all the pixels.
const Term& groups_step(Graph& graph, const Term& /*x*/) {
  const Shape channels{graph.sizes.between(2, 9), graph.structure.one_of({2, 3, 4, 5, 10})};
  const Index pixels = 4 * channels[1] + graph.extent(graph.room(channels));
  const Term& x = graph.source(Type::f32, {pixels, channels[0], channels[1]});
  const Term& statistics = reduced(graph, x, {0, 2});
  return graph.structure.percent(50) ? difference(graph, x, statistics) : statistics;
}

/// Two filters of one image.
const Term& two_filters_step(Graph& graph, const Term& input) {
  const Term& x = with_rank(graph, as_float(graph, input), 3);
  const Term& first = filter_step(graph, x);
  return difference(graph, first, graph.structure.percent(50) ? filter_step(graph, x) : morphology_step(graph, x));
}

/// An enlarged image, reduced over its channels.
const Term& enlarged_step(Graph& graph, const Term& /*x*/) {
  const Shape shape{graph.sizes.between(2, 7), graph.sizes.between(6, 14), graph.sizes.between(6, 20)};
  const Term& x = graph.source(Type::f32, shape);
  const ResizeOptions options{
      .height = graph.sizes.between(32, 45),
      .width = graph.sizes.between(36, 70),
      .interpolation = graph.structure.one_of({Interpolation::bilinear, Interpolation::bicubic})};
  const Term& large =
      graph.add(erased(resize(typed<float>(x), Layout::nchw, options)), reference::resize(x.expected, 1, options),
                "resize({}, {})", x, name_of(options.interpolation));
  return reduced(graph, large, {0});
}

}  // namespace

const Term& reuse_step(Graph& graph, const Term& x) {
  return graph.structure.one_of<Step*>({pairwise_step, pairwise_step, pairwise_step, shared_row_step, neighbours_step,
                                        neighbours_step, fields_step, groups_step, two_filters_step, enlarged_step})(
      graph, x);
}

}  // namespace sinter::property
