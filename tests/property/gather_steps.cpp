// Steps that read their input at positions of their own choosing.
#include "images.hpp"

namespace sinter::property {
namespace {

template <class Visit>
bool with_joined_type(Type type, Visit visit) {
  return with_type<float, double, std::uint8_t, std::int32_t, Index, bool>(type, visit);
}

const Term& joinable(Graph& graph, const Term& x) {
  return with_joined_type(x.type(), [](auto /*tag*/) {}) ? x : as_float(graph, x);
}

ResizeOptions draw_resampling(Dice& dice) {
  ResizeOptions options{.interpolation =
                            dice.one_of({Interpolation::nearest, Interpolation::bilinear, Interpolation::bilinear,
                                         Interpolation::bicubic, Interpolation::area})};
  if (options.interpolation == Interpolation::area) return options;
  options.antialias = options.interpolation != Interpolation::nearest && dice.percent(25);
  if (options.antialias) return options;
  options.sampling = dice.one_of({Sampling::center, Sampling::center, Sampling::top_left, Sampling::align_corners});
  options.border = dice.percent(40) ? Border::replicate : draw_border(dice);
  options.border_value = 3;
  return options;
}

/// The longest that `axis` of `x` may become.
Index longest(const Graph& graph, Shape x, int axis) {
  x[axis] = 1;
  return graph.room(x);
}

}  // namespace

const Term& resize_step(Graph& graph, const Term& input) {
  const Image image(graph, input);
  if (!image.has_pixels()) return image.term;
  const int axis = image.axis();
  Shape shape = image.shape();
  ResizeOptions options = draw_resampling(graph.structure);
  for (const int along : {axis, axis + 1}) {
    const Index most = std::min(longest(graph, shape, along), 3 * shape[along] + 4);
    const Index related = graph.sizes.one_of({shape[along], 2 * shape[along], (shape[along] + 1) / 2});
    shape[along] = graph.sizes.percent(30) ? std::min(related, most) : graph.extent(most);
  }
  options.height = shape[axis];
  options.width = shape[axis + 1];

  constexpr std::array samplings = {"center", "top_left", "align_corners"};
  return graph.add(image.apply([&](const auto& x) { return resize(x, image.layout, options); }),
                   reference::resize(image.pixels(), axis, options), "resize({}, {}, {}{}, {})", image,
                   name_of(options.interpolation), std::string(samplings[static_cast<std::size_t>(options.sampling)]),
                   std::string(options.antialias ? ", antialias" : ""),
                   name_of(reference::Surround{options.border, options.border_value}));
}

const Term& padded(Graph& graph, const Term& x, int axis, Index before, Index after, Border border) {
  Operand window;
  with_joined_type(x.type(),
                   [&]<class T>(T /*tag*/) { window = erased(pad(typed<T>(x), axis, before, after, border)); });
  return graph.add(window, reference::pad(x.expected, axis, before, after, border), "pad({}, {}, {}, {}, {})", x, axis,
                   before, after, name_of(border));
}

const Term& border_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = joinable(graph, input);
  const int axis = graph.structure.below(x.rank());
  const Border border = draw_border(graph.structure);
  const Index extent = x.shape()[axis];
  if (extent == 0) return x;
  const auto margin = [&] {
    // A margin may hold the axis many times over.
    const Index most = graph.structure.percent(30) ? 5 * extent + 20 : 9;
    return graph.structure.percent(20) ? 0 : graph.extent(std::min(longest(graph, x.shape(), axis) / 2 + 1, most));
  };
  const Index before = margin();
  return padded(graph, x, axis, before, margin(), border);
}

const Term& unfold_step(Graph& graph, const Term& input) {
  if (input.rank() == 0 || input.rank() > 6) return input;
  const Term& x = joinable(graph, input);
  const int axis = graph.structure.below(x.rank());
  const Index extent = x.shape()[axis];
  const Index step = graph.structure.one_of({1, 1, 1, 2, 3, 5});
  if (extent == 0) return x;
  const Index most = std::min(extent, graph.room(x.shape()) * step);
  const Index size = graph.structure.percent(60) ? std::min(graph.structure.between(1, 5), most) : graph.extent(most);

  Shape shape = inserted(x.shape(), x.rank(), size);
  Strides strides = dense_strides(x.shape());
  strides.push_back(strides[axis]);
  shape[axis] = (extent - size) / step + 1;
  strides[axis] *= step;
  Operand window;
  with_joined_type(x.type(), [&]<class T>(T /*tag*/) { window = erased(unfold(typed<T>(x), axis, size, step)); });
  return graph.add(window, reference::strided(x.expected, 0, shape, strides), "unfold({}, {}, {}, {})", x, axis, size,
                   step);
}

const Term& rot90_step(Graph& graph, const Term& input) {
  const Image image(graph, input);
  const int rows = image.axis();
  const int turns = graph.structure.one_of({1, 1, 2, 3, -1, 0, 6});
  Index first = 0;
  Shape shape = image.shape();
  Strides strides = dense_strides(shape);
  // After a quarter turn anticlockwise, the last column is the first row.
  for (int left = (turns + 4) % 4; left > 0; --left) {
    first += (shape[rows + 1] - 1) * strides[rows + 1];
    std::swap(shape[rows], shape[rows + 1]);
    strides[rows] = -std::exchange(strides[rows + 1], strides[rows]);
  }
  return graph.add(image.apply([&](const auto& x) { return rot90(x, image.layout, turns); }),
                   reference::strided(image.pixels(), first, shape, strides), "rot90({}, {})", image, turns);
}

const Term& pad_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = joinable(graph, input);
  const int axis = graph.structure.below(x.rank());
  const auto margin = [&] {
    Shape shape = x.shape();
    shape[axis] = graph.structure.percent(25) ? 0 : graph.extent(std::min<Index>(longest(graph, shape, axis), 9));
    return reference::broadcast(reference::scalar(x.type(), 1), shape);
  };
  const Reference before = margin();
  const Reference after = margin();
  Operand window;
  with_joined_type(x.type(), [&]<class T>(T /*tag*/) {
    window = erased(pad(typed<T>(x), axis, before.shape[axis], after.shape[axis], T{1}));
  });
  return graph.add(window, reference::concat(axis, {before, x.expected, after}), "pad({}, {}, {}, {}, 1)", x, axis,
                   before.shape[axis], after.shape[axis]);
}

const Term& concat_step(Graph& graph, const Term& input) {
  if (input.rank() == 0 || graph.room(input.shape()) < 2) return input;
  const Term& x = joinable(graph, input);
  const int axis = graph.structure.below(x.rank());
  const auto another = [&] {
    const AxisSet joined = detail::axis_bit(axis);
    const Term* old = graph.earlier([&](const Term& other) {
      return other.type() == x.type() && other.rank() == x.rank() &&
             without(other.shape(), joined) == without(x.shape(), joined);
    });
    if (graph.structure.percent(50)) return old;
    Shape shape = x.shape();
    shape[axis] = graph.sizes.percent(3) ? 0 : graph.extent(shape[axis] + 2);
    return &graph.source(x.type(), shape);
  };
  std::vector<const Term*> parts{&x, another()};
  if (graph.structure.percent(30)) parts.push_back(another());
  graph.structure.shuffle(parts);

  Operand window;
  with_joined_type(x.type(), [&]<class T>(T /*tag*/) {
    const auto part = [&](std::size_t k) { return typed<T>(*parts[k]); };
    window =
        parts.size() == 2 ? erased(concat(axis, part(0), part(1))) : erased(concat(axis, part(0), part(1), part(2)));
  });
  std::vector<Reference> expected;
  std::string names;
  for (const Term* part : parts) {
    expected.push_back(part->expected);
    names += ", " + part->name;
  }
  return graph.add(window, reference::concat(axis, expected), "concat({}{})", axis, names);
}

const Term& take_step(Graph& graph, const Term& input) {
  if (input.rank() == 0) return input;
  const Term& x = input.type() == Type::f16 ? input : joinable(graph, input);
  const int axis = graph.structure.below(x.rank());
  const Index most = std::min(longest(graph, x.shape(), axis), 2 * x.shape()[axis] + 4);
  const Term* indices = graph.earlier([&](const Term& other) {
    return other.type() == Type::i64 && other.size() <= most && other.rank() + x.rank() <= 8;
  });
  if (graph.structure.percent(30) || indices == nullptr) {
    Shape shape;
    for (int rank = x.rank() < 7 ? graph.structure.one_of({0, 1, 1, 1, 2}) : 1; shape.rank() < rank;) {
      shape.push_back(graph.extent(most / element_count(shape)));
    }
    indices = &graph.whole_numbers(graph.structure.one_of({Type::i32, Type::i64}), shape, -x.shape()[axis] - 1,
                                   x.shape()[axis]);
  }
  const auto positions = detail::leaf<Index>(
      indices->type() == Type::i64 ? indices->window : erased(cast<Index>(typed<std::int32_t>(*indices))));
  Operand window;
  const auto gather = [&]<class T>(T /*tag*/) { window = erased(take(typed<T>(x), positions, axis)); };
  if (!with_joined_type(x.type(), gather)) gather(float16{});
  return graph.add(window, reference::take(x.expected, indices->expected, axis), "take({}, {}, {})", x, *indices, axis);
}

}  // namespace sinter::property
