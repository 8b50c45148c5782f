// Steps that convert between the formats of cameras and RGB.
#include "images.hpp"

namespace sinter::property {
namespace {

ColorOptions draw_colour_options(Dice& dice) {
  return {.matrix = dice.one_of({ColorMatrix::bt601, ColorMatrix::bt709, ColorMatrix::bt2020}),
          .range = dice.one_of({ColorRange::limited, ColorRange::full})};
}

reference::YuvCoding coding_of(const ColorOptions& options, int bits) {
  constexpr std::array red = {0.299, 0.2126, 0.2627};
  constexpr std::array blue = {0.114, 0.0722, 0.0593};
  const auto matrix = static_cast<std::size_t>(options.matrix);
  return {.red = red[matrix], .blue = blue[matrix], .limited = options.range == ColorRange::limited, .bits = bits};
}

std::string describe(const ColorOptions& options) {
  constexpr std::array matrices = {"bt601", "bt709", "bt2020"};
  return std::string(matrices[static_cast<std::size_t>(options.matrix)]) +
         (options.range == ColorRange::limited ? ", limited" : ", full");
}

/// `x` cut or extended to three channels along `axis`, which is not empty.
const Term& as_rgb(Graph& graph, const Term& x, int axis) {
  const Index channels = x.shape()[axis];
  if (channels < 3) return padded(graph, x, axis, 0, 3 - channels, Border::wrap);
  if (channels == 3) return x;
  Shape shape = x.shape();
  shape[axis] = 3;
  return graph.add(slice_window("slice", *x.window, axis, 0, 3, 1),
                   reference::strided(x.expected, 0, shape, dense_strides(x.shape())), "slice({}, {}, 0, 3)", x, axis);
}

/// `x` as planes [..., H, W]. An image whose last axis is short has that axis moved in front of the other two.
const Term& as_planes(Graph& graph, const Term& x) {
  if (x.rank() < 3 || draw_layout(graph, x) == Layout::nchw) return with_rank(graph, x, 2);
  Axes order;
  for (int axis = 0; axis < x.rank() - 1; ++axis) order.push_back(axis);
  return permuted(graph, x, inserted(order, x.rank() - 3, x.rank() - 1));
}

const Term& as_bytes_or_float(Graph& graph, const Term& x) { return x.type() == Type::u8 ? x : as_float(graph, x); }

/// The planes u and v for `y`: apart, interleaved in either order, or one of them an earlier term.
std::array<const Term*, 2> draw_chroma(Graph& graph, const Term& y, Index highest) {
  Shape shape = y.shape();
  for (const int axis : {-2, -1}) shape[axis] = graph.structure.percent(70) ? (shape[axis] + 1) / 2 : shape[axis];
  std::array<const Term*, 2> planes{};
  if (graph.structure.percent(40)) {
    const Term& pairs = graph.whole_numbers(y.type(), inserted(shape, shape.rank(), 2), 0, highest);
    planes = {&selected(graph, pairs, shape.rank(), 0), &selected(graph, pairs, shape.rank(), 1)};
  } else {
    const Term* old = graph.earlier(
        [&](const Term& other) { return y.type() == Type::u8 && other.type() == Type::u8 && other.shape() == shape; });
    const bool reuses = graph.structure.percent(50) && old != nullptr;
    planes = {reuses ? old : &graph.whole_numbers(y.type(), shape, 0, highest),
              &graph.whole_numbers(y.type(), shape, 0, highest)};
    if (graph.structure.percent(30) && y.type() == Type::u8)
      planes[1] = &as_bytes(graph, graph.tame_source(Type::f32, shape));
  }
  graph.structure.shuffle(planes);
  return planes;
}

const Term& yuv_to_rgb_step(Graph& graph, const Term& input) {
  const Term& planes = as_planes(graph, input);
  if (planes.shape()[-2] == 0 || planes.shape()[-1] == 0 || graph.room(planes.shape()) < 2) return planes;
  ColorOptions options = draw_colour_options(graph.structure);
  const int bits = graph.structure.one_of({8, 8, 8, 8, 8, 8, 10, 12, 16});
  if (graph.structure.percent(30) || bits % 8 != 0) options.bits = bits;
  const Index highest = (Index{1} << bits) - 1;
  const Term& y = bits == 8 ? as_bytes(graph, planes) : graph.whole_numbers(Type::u16, planes.shape(), 0, highest);
  const std::array<const Term*, 2> chroma = draw_chroma(graph, y, highest);
  const Term& u = *chroma[0];
  const Term& v = *chroma[1];
  Operand window;
  with_type<std::uint8_t, std::uint16_t>(y.type(), [&]<class T>(T /*tag*/) {
    window = erased(yuv_to_rgb(typed<T>(y), typed<T>(u), typed<T>(v), options));
  });
  return graph.add(window, reference::yuv_to_rgb(y.expected, u.expected, v.expected, coding_of(options, bits)),
                   "yuv_to_rgb({}, {}, {}, {}, {} bits)", y, u, v, describe(options), bits);
}

const Term& rgb_to_yuv_step(Graph& graph, const Term& input) {
  const Term& x = with_rank(graph, as_bytes_or_float(graph, input), 3);
  if (element_count(Shape(x.shape().end() - 3, x.shape().end())) == 0) return x;
  const Term& rgb = as_rgb(graph, x, x.rank() - 1);
  const ColorOptions options = draw_colour_options(graph.structure);
  std::array<Operand, 3> windows;
  with_type<float, std::uint8_t>(rgb.type(), [&]<class T>(T /*tag*/) {
    const auto yuv = rgb_to_yuv(typed<T>(rgb), options);
    windows = {erased(yuv.y), erased(yuv.u), erased(yuv.v)};
  });
  const std::array<Reference, 3> expected = reference::rgb_to_yuv(rgb.expected, coding_of(options, 8));
  std::array<const Term*, 3> planes{};
  for (std::size_t k = 0; k < 3; ++k) {
    planes[k] =
        &graph.add(windows[k], expected[k], "rgb_to_yuv({}, {}).{}", rgb, describe(options), std::string(1, "yuv"[k]));
  }
  graph.structure.shuffle(planes);
  // An encoder takes all three.
  if (graph.structure.percent(50)) {
    graph.output_later(*planes[1]);
    graph.output_later(*planes[2]);
  }
  return *planes[0];
}

const Term& rgb_to_gray_step(Graph& graph, const Term& input) {
  const Image any(graph, input);
  if (any.channels() == 0) return any.term;
  const Image image(graph, as_rgb(graph, any.term, any.channel_axis()), any.layout);
  return graph.add(image.apply([&](const auto& x) { return rgb_to_gray(x, image.layout); }),
                   reference::rgb_to_gray(image.pixels(), image.channel_axis()), "rgb_to_gray({})", image);
}

const Term& demosaic_step(Graph& graph, const Term& input) {
  const Term& raw = as_planes(graph, as_bytes_or_float(graph, input));
  if (raw.shape()[-2] < 2 || raw.shape()[-1] < 2 || graph.room(raw.shape()) < 2) return raw;
  using Pattern = std::pair<Bayer, std::string>;
  const Pattern pattern = graph.structure.one_of<Pattern>(
      {{Bayer::rggb, "rggb"}, {Bayer::bggr, "bggr"}, {Bayer::grbg, "grbg"}, {Bayer::gbrg, "gbrg"}});
  Operand window;
  with_type<float, std::uint8_t>(raw.type(),
                                 [&]<class T>(T /*tag*/) { window = erased(demosaic(typed<T>(raw), pattern.first)); });
  return graph.add(window, reference::demosaic(raw.expected, pattern.second), "demosaic({}, {})", raw, pattern.second);
}

}  // namespace

const Term& colour_step(Graph& graph, const Term& x) {
  // Some of these add an axis.
  if (x.rank() > 6) return x;
  return graph.structure.one_of<Step*>(
      {yuv_to_rgb_step, yuv_to_rgb_step, rgb_to_yuv_step, rgb_to_gray_step, demosaic_step, demosaic_step})(graph, x);
}

}  // namespace sinter::property
