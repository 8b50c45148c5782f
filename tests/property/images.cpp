#include "images.hpp"

namespace sinter::property {
namespace {

const Term& as_pixels(Graph& graph, const Term& x) {
  return with_rank(graph, x.type() == Type::u8 || x.type() == Type::f64 ? x : as_float(graph, x), 3);
}

}  // namespace

const Term& with_rank(Graph& graph, const Term& x, int rank) {
  if (x.rank() >= rank) return x;
  Shape shape = x.shape();
  while (shape.rank() < rank) shape = inserted(shape, graph.structure.below(shape.rank() + 1), 1);
  return graph.add(reshape_window("reshape", x.window, shape), reference::reshaped(x.expected, shape), "reshape({})",
                   x);
}

Layout draw_layout(Graph& graph, const Term& x) {
  const Layout any = graph.structure.one_of({Layout::nchw, Layout::nhwc});
  if (graph.structure.percent(30) || x.rank() < 3 || (x.shape()[-1] <= 4) == (x.shape()[-3] <= 4)) return any;
  return x.shape()[-1] <= 4 ? Layout::nhwc : Layout::nchw;
}

Image::Image(Graph& graph, const Term& input) : Image(graph, input, Layout::nchw) { layout = draw_layout(graph, term); }

Image::Image(Graph& graph, const Term& input, Layout given)
    : term(as_pixels(graph, input)), layout(given), widened_(graph.structure.percent(50) && term.type() == Type::u8) {}

Reference Image::pixels() const { return widened_ ? reference::cast(term.expected, Type::f32) : term.expected; }

std::string to_string(const Image& image) {
  return detail::format(image.widened_ ? "cast<float>({}), {}" : "{}, {}",
                        {image.term, std::string(image.layout == Layout::nchw ? "nchw" : "nhwc")});
}

Border draw_border(Dice& dice) {
  return dice.one_of({Border::replicate, Border::constant, Border::reflect, Border::symmetric, Border::wrap});
}

reference::Surround draw_surround(Dice& dice) { return {draw_border(dice), dice.one_of({0.0, 3.0, 3.0, 200.0})}; }

std::string name_of(Border border) {
  constexpr std::array names = {"replicate", "constant", "reflect", "symmetric", "wrap"};
  return names[static_cast<std::size_t>(border)];
}

std::string name_of(Interpolation interpolation) {
  constexpr std::array names = {"nearest", "bilinear", "bicubic", "area"};
  return names[static_cast<std::size_t>(interpolation)];
}

std::string name_of(const reference::Surround& surround) {
  return detail::format("border {}, value {}", {name_of(surround.border), surround.value});
}

}  // namespace sinter::property
