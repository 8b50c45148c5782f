// Steps that read their input at positions of their own choosing.
#include "erased.hpp"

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
  options.border = dice.percent(25) ? Border::constant : Border::replicate;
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
  const Term* x = input.type() == Type::u8 || input.type() == Type::f64 ? &input : &as_float(graph, input);
  const Layout layout = graph.structure.one_of({Layout::nchw, Layout::nhwc});
  if (x->rank() < 3) {
    Shape shape = x->shape();
    while (shape.rank() < 3) shape = inserted(shape, graph.structure.below(shape.rank() + 1), 1);
    x = &graph.add(reshape_window("reshape", x->window, shape), reference::reshaped(x->expected, shape), "reshape({})",
                   *x);
  }
  const int axis = x->rank() - (layout == Layout::nchw ? 2 : 3);
  Shape shape = x->shape();
  if (shape[axis] == 0 || shape[axis + 1] == 0) return *x;
  ResizeOptions options = draw_resampling(graph.structure);
  for (const int along : {axis, axis + 1}) {
    const Index most = std::min(longest(graph, shape, along), 3 * shape[along] + 4);
    const Index related = graph.sizes.one_of({shape[along], 2 * shape[along], (shape[along] + 1) / 2});
    shape[along] = graph.sizes.percent(30) ? std::min(related, most) : graph.extent(most);
  }
  options.height = shape[axis];
  options.width = shape[axis + 1];

  Operand window;
  Reference pixels = x->expected;
  if (x->type() == Type::u8 && graph.structure.percent(50)) {
    window = erased(resize(cast<float>(typed<std::uint8_t>(*x)), layout, options));
    pixels.type = Type::f32;
  } else {
    with_type<float, double, std::uint8_t>(
        x->type(), [&]<class T>(T /*tag*/) { window = erased(resize(typed<T>(*x), layout, options)); });
  }
  constexpr std::array interpolations = {"nearest", "bilinear", "bicubic", "area"};
  constexpr std::array samplings = {"center", "top_left", "align_corners"};
  return graph.add(window, reference::resize(pixels, axis, options), "resize({}, from axis {}, {}, {}{}{})", *x, axis,
                   interpolations[static_cast<std::size_t>(options.interpolation)],
                   samplings[static_cast<std::size_t>(options.sampling)],
                   std::string(options.antialias ? ", antialias" : ""),
                   std::string(options.border == Border::constant ? ", border 3" : ""));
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
