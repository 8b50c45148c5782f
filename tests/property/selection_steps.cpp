// Steps that order, scan, count or scatter whole rows.
#include "erased.hpp"
#include "reference_selection.hpp"

namespace sinter::property {
namespace {

template <class Visit>
bool with_selected_type(Type type, Visit visit) {
  return with_number_type(type, visit) || with_type<bool, float16>(type, visit);
}

const Term& selectable(Graph& graph, const Term& x) {
  return with_selected_type(x.type(), [](auto /*tag*/) {}) ? x : as_float(graph, x);
}

int draw_row_axis(Dice& dice, const Term& x) { return dice.percent(50) ? x.rank() - 1 : dice.below(x.rank()); }

/// How many results each row of `x` along `axis` gets: up to a little more than its length, and rarely none.
Index draw_capacity(Graph& graph, const Term& x, int axis, Index most) {
  Shape batch = x.shape();
  batch[axis] = 1;
  return graph.sizes.percent(2) ? 0 : graph.extent(std::min({x.shape()[axis] + 4, graph.room(batch), most}));
}

/// Goes on with one part of a result. The other is often an output too.
const Term& either_part(Graph& graph, const Term& first, const Term& second, int percent_first) {
  const bool takes_first = graph.structure.percent(percent_first);
  if (graph.structure.percent(50)) graph.output_later(takes_first ? second : first);
  return takes_first ? first : second;
}

const Term& found_part(Graph& graph, const auto& found, const reference::TwoParts& expected, const std::string& text) {
  const Term& indices = graph.add(erased(found.indices), expected.first, "{}.indices", text);
  return either_part(graph, indices, graph.add(erased(found.count), expected.second, "{}.count", text), 80);
}

/// Now and then, has `result` written over `x`, of which it was made.
const Term& perhaps_in_place(Graph& graph, const Term& x, const Term& result) {
  if (graph.structure.percent(50)) graph.overwrite_later(x, result);
  return result;
}

/// Indices along `axis` of `x`: an earlier term that fits, such as its order, or new ones that are not all in range.
/// With `may_widen`, they may be longer than `x` where that has an extent of 1.
const Term& indices_for(Graph& graph, const Term& x, int axis, bool may_widen) {
  Shape shape = x.shape();
  shape[axis] = 1;
  const Index most = std::min(graph.room(shape), 3 * x.shape()[axis] + 40);
  const Term* old = graph.earlier([&](const Term& other) {
    return other.type() == Type::i64 && other.rank() == x.rank() && other.shape()[axis] <= most &&
           broadcasts_to(without(other.shape(), detail::axis_bit(axis)), without(shape, detail::axis_bit(axis)));
  });
  if (graph.structure.percent(70) && old != nullptr) return *old;

  Shape places = shape;
  places[axis] = shape[axis] = graph.sizes.percent(2) ? 0 : graph.extent(most);
  for (int other = 0; other < x.rank(); ++other) {
    if (!graph.structure.percent(25) || other == axis) continue;
    shape[other] = may_widen && shape[other] == 1 ? graph.extent(std::min<Index>(graph.room(places), 9)) : 1;
    places[other] = std::max(places[other], shape[other]);
  }
  // A narrow range makes many of them equal.
  const Index reach = graph.sizes.percent(30) ? std::min<Index>(x.shape()[axis], 2) : x.shape()[axis];
  return graph.whole_numbers(graph.structure.one_of({Type::i32, Type::i64}), shape, -reach - 1, reach);
}

auto as_positions(const Term& indices) {
  return detail::leaf<Index>(indices.type() == Type::i64 ? indices.window
                                                         : erased(cast<Index>(typed<std::int32_t>(indices))));
}

const Term& scattered(Graph& graph, const Term& x, const Term& indices, const Term& values, int axis) {
  Combine combine = graph.structure.one_of({Combine::assign, Combine::add, Combine::max, Combine::min});
  // The interpreter adds only in the types that have arithmetic.
  if (combine == Combine::add && (x.type() == Type::boolean || x.type() == Type::f16)) combine = Combine::assign;
  Operand window;
  with_selected_type(x.type(), [&]<class T>(T /*tag*/) {
    window = erased(scatter(typed<T>(x), as_positions(indices), typed<T>(values), axis, combine));
  });
  constexpr std::array names = {"assign", "add", "max", "min"};
  const Term& result = graph.add(
      window, reference::scatter(x.expected, indices.expected, values.expected, axis, combine),
      "scatter({}, {}, {}, {}, {})", x, indices, values, axis, std::string(names[static_cast<std::size_t>(combine)]));
  return perhaps_in_place(graph, x, result);
}

const Term& summed_up(Graph& graph, const Term& x) {
  const int axis = draw_row_axis(graph.structure, x);
  Operand window;
  const auto scan = [&]<class T>(T /*tag*/) { window = erased(cumsum(typed<T>(x), axis)); };
  if (!with_number_type(x.type(), scan)) scan(false);
  const Term& sums = graph.add(window, reference::cumsum(x.expected, axis), "cumsum({}, {})", x, axis);
  if (graph.structure.percent(10)) graph.output_later(sums);
  return sums;
}

/// Boxes for `scores`, with corners that are whole or halves. A few are inverted or have no area.
const Term& boxes_for(Graph& graph, const Term& scores) {
  const Index field = graph.sizes.one_of({2, 10, 60});
  Reference corners{Type::f32, inserted(scores.shape(), scores.rank(), 4), {}};
  for (Index box = 0; box < scores.size(); ++box) {
    const Index left = graph.sizes.between(-field, field);
    const Index top = graph.sizes.between(-field, field);
    for (const Index edge : {left, top, left + graph.sizes.between(-1, 20), top + graph.sizes.between(-1, 20)}) {
      corners.elements.push_back({static_cast<double>(edge), 0});
    }
  }
  const Term& boxes = graph.source_with(corners);
  return graph.structure.percent(40) ? scaled(graph, boxes, 0.5f) : boxes;
}

}  // namespace

const Term& sort_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = selectable(graph, input);
  const int axis = draw_row_axis(graph.structure, x);
  const Order order = graph.structure.one_of({Order::ascending, Order::descending});
  const bool whole = graph.structure.percent(45);
  const Index most = graph.structure.percent(40) ? 40 : max_elements;
  const Index k = whole ? x.shape()[axis] : std::min(x.shape()[axis], draw_capacity(graph, x, axis, most));
  Operand values;
  Operand indices;
  with_selected_type(x.type(), [&]<class T>(T /*tag*/) {
    const auto top = top_k(typed<T>(x), k, axis, order);
    values = erased(whole ? sort(typed<T>(x), axis, order) : top.values);
    indices = erased(whole ? argsort(typed<T>(x), axis, order) : top.indices);
  });
  const auto expected = reference::top_k(x.expected, k, axis, order);
  const std::string arguments =
      detail::format("({}, {}axis {}, {})", {x, whole ? std::string() : detail::format("{}, ", {k}), axis,
                                             std::string(order == Order::ascending ? "ascending" : "descending")});
  const Term& first = graph.add(values, expected.first, whole ? "sort{}" : "top_k{}.values", arguments);
  const Term& second = graph.add(indices, expected.second, whole ? "argsort{}" : "top_k{}.indices", arguments);
  return perhaps_in_place(graph, x, either_part(graph, first, second, 60));
}

const Term& cumsum_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = input.type() == Type::boolean ? input : as_number(graph, input);
  // An integral image and a map of the sums each fuse in a way of their own.
  const Term* sums = &summed_up(graph, x);
  if (graph.structure.percent(30)) sums = &summed_up(graph, *sums);
  if (graph.structure.percent(25))
    sums = graph.structure.percent(50) ? &unary_step(graph, *sums) : &cast_step(graph, *sums);
  return perhaps_in_place(graph, x, *sums);
}

const Term& extreme_step(Graph& graph, const Term& input) {
  if (input.rank() == 0 || input.size() == 0) return input;
  const Term& x = as_float(graph, input);
  const int axis = draw_row_axis(graph.structure, x);
  const bool largest = graph.structure.percent(50);
  const bool keeps = graph.structure.percent(50);
  const auto shaped = [&](const Reference& kept) {
    return keeps ? kept : reference::reshaped(kept, without(kept.shape, detail::axis_bit(axis)));
  };
  const auto value = typed<float>(x);
  const std::string name = largest ? "max" : "min";
  const Term& extreme = graph.add(largest ? erased(max(value, axis, keeps)) : erased(min(value, axis, keeps)),
                                  shaped(reference::extreme(x.expected, detail::axis_bit(axis), largest ? 1 : -1)),
                                  "{}({}, {})", name, x, axis);
  const Term& position =
      graph.add(largest ? erased(argmax(value, axis, keeps)) : erased(argmin(value, axis, keeps)),
                shaped(reference::position_of_extreme(x.expected, detail::axis_bit(axis), largest ? 1 : -1)),
                "arg{}({}, {})", name, x, axis);
  graph.output_later(position);
  return extreme;
}

const Term& nonzero_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = selectable(graph, input);
  const Index capacity = draw_capacity(graph, x, x.rank() - 1, max_elements);
  const Term* result = nullptr;
  with_selected_type(x.type(), [&]<class T>(T /*tag*/) {
    result = &found_part(graph, nonzero(typed<T>(x), capacity), reference::nonzero(x.expected, capacity),
                         detail::format("nonzero({}, {})", {x, capacity}));
  });
  return *result;
}

const Term& nms_step(Graph& graph, const Term& input) {
  // Each box is compared with all that are kept.
  constexpr Index most_boxes = 1 << 15;
  constexpr Index most_kept = 200;
  if (input.rank() == 0 || input.rank() > 6 || input.size() > most_boxes) return input;
  const Term& scores = as_float(graph, input);
  const Term& boxes = boxes_for(graph, scores);
  const NmsOptions options{.iou_threshold = graph.sizes.one_of({0.0, 0.125, 0.5, 0.5, 0.75}),
                           .score_threshold = graph.sizes.one_of({NmsOptions{}.score_threshold, -1.0, 0.0, 1.25}),
                           .max_output = draw_capacity(graph, scores, scores.rank() - 1, most_kept)};
  const auto text = [&](const std::string& classes) {
    return detail::format("nms({}, {}{}, IoU {}, scores above {}, at most {})",
                          {boxes, scores, classes, options.iou_threshold, options.score_threshold, options.max_output});
  };
  if (graph.structure.percent(50)) {
    return found_part(graph, nms(typed<float>(boxes), typed<float>(scores), options),
                      reference::nms(boxes.expected, scores.expected, reference::scalar(Type::i64, 0), options),
                      text(""));
  }
  const Term& classes = graph.whole_numbers(graph.structure.one_of({Type::i32, Type::i64}), scores.shape(), -1, 1);
  return found_part(graph, nms(typed<float>(boxes), typed<float>(scores), as_positions(classes), options),
                    reference::nms(boxes.expected, scores.expected, classes.expected, options),
                    text(", " + classes.name));
}

const Term& take_along_axis_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  // The input gives the indices, if it can.
  const bool is_indices = graph.structure.percent(60) && input.type() == Type::i64;
  const int axis = draw_row_axis(graph.structure, input);
  const Term& x = is_indices ? graph.source(Type::f32, input.shape()) : selectable(graph, input);
  const Term& indices = is_indices ? input : indices_for(graph, x, axis, /*may_widen=*/true);
  Operand window;
  with_selected_type(x.type(), [&]<class T>(T /*tag*/) {
    window = erased(take_along_axis(typed<T>(x), as_positions(indices), axis));
  });
  return graph.add(window, reference::take_along_axis(x.expected, indices.expected, axis),
                   "take_along_axis({}, {}, {})", x, indices, axis);
}

const Term& scatter_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = selectable(graph, input);
  const int axis = draw_row_axis(graph.structure, x);
  Shape shape = x.shape();
  if (graph.structure.percent(50)) {
    const Term& indices = indices_for(graph, x, axis, /*may_widen=*/false);
    shape[axis] = indices.shape()[axis];
    const Term* old = graph.earlier(
        [&](const Term& other) { return other.type() == x.type() && broadcasts_to(other.shape(), shape); });
    if (graph.structure.percent(60) && old != nullptr) return scattered(graph, x, indices, *old, axis);
    for (Index& length : shape) length = graph.structure.percent(15) ? 1 : length;
    return scattered(graph, x, indices, graph.source(x.type(), shape), axis);
  }
  // The input gives the values, and if it can the indices too.
  shape[axis] = graph.extent(shape[axis] + 4);
  const Term& base = graph.source(x.type(), shape);
  if (graph.structure.percent(60) && x.type() == Type::i64) return scattered(graph, base, x, x, axis);
  return scattered(graph, base, graph.whole_numbers(Type::i64, x.shape(), -shape[axis] - 1, shape[axis]), x, axis);
}

const Term& histogram_step(Graph& graph, const Term& input) {
  const Term& x = selectable(graph, input);
  // Some have more bins than fit a work-group's local memory.
  const Index bins = graph.structure.percent(10) ? graph.sizes.between(4097, 5000) : graph.extent(graph.room({}));
  // A power of two, so that every edge is exact.
  const double span = graph.sizes.one_of({1, 4, 4, 256, 65536});
  const double width = std::exp2(std::round(std::log2(span / static_cast<double>(bins))));
  const double low = -width * static_cast<double>(graph.sizes.between(0, bins));
  const double high = low + width * static_cast<double>(bins);
  Operand window;
  with_selected_type(x.type(), [&]<class T>(T /*tag*/) { window = erased(histogram(typed<T>(x), bins, low, high)); });
  return graph.add(window, reference::histogram(x.expected, bins, low, high), "histogram({}, {}, {}, {})", x, bins, low,
                   high);
}

}  // namespace sinter::property
