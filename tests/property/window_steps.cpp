// Steps that combine the pixels of a window: filters, morphology and pools.
#include <cmath>

#include "images.hpp"

namespace sinter::property {
namespace {

/// The length of a window along one axis: mostly short, and now and then longer than most images.
Index draw_length(Graph& graph) {
  // Lengths up to this are written into a kernel's source.
  constexpr Index longest_fixed = 32;
  const int choice = graph.structure.below(10);
  if (choice < 7) return graph.structure.one_of({1, 2, 2, 3, 3, 3, 4, 5, 5, 7});
  return choice < 9 ? graph.structure.between(6, longest_fixed) : graph.sizes.between(longest_fixed + 1, 80);
}

HeightWidth draw_size(Graph& graph) {
  const Index height = draw_length(graph);
  return {height, graph.structure.percent(40) ? height : draw_length(graph)};
}

/// Weights in any layout, stored or computed. They are ordinary numbers, whose products neither overflow nor vanish.
const Term& draw_weights(Graph& graph, const Shape& shape) {
  const Term& stored = graph.tame_source(Type::f32, shape);
  if (graph.structure.percent(60)) return stored;
  // Weights that sum to about 1 keep bytes from saturating.
  const auto taps = static_cast<double>(shape[-1] * (shape.rank() > 1 ? shape[-2] : 1));
  return graph.structure.percent(60) ? scaled(graph, stored, std::ldexp(1.0F, -std::ilogb(taps)))
                                     : unary_step(graph, stored);
}

const Term& draw_kernel(Graph& graph, const Image& image) {
  // The interpreter visits every tap of every pixel.
  const Index most_taps = std::min<Index>(25 * graph.room(image.shape()), 1600);
  const Term* old = graph.earlier([&](const Term& other) {
    const bool fits = other.rank() == 2 || (other.rank() == 3 && other.shape()[0] == image.channels());
    return other.type() == Type::f32 && fits && other.size() != 0 && other.shape()[-2] * other.shape()[-1] <= most_taps;
  });
  if (graph.structure.percent(30) && old != nullptr) return *old;
  HeightWidth size = draw_size(graph);
  while (size.height * size.width > most_taps) (size.height > 3 ? size.height : size.width) /= 2;
  const Shape shared{size.height, size.width};
  const bool per_channel = graph.structure.percent(35) && element_count(shared) <= 8 * graph.room({image.channels()});
  return draw_weights(graph, per_channel ? inserted(shared, 0, image.channels()) : shared);
}

const Term& filter2d_step(Graph& graph, const Image& image, const reference::Surround& surround) {
  const Term& kernel = draw_kernel(graph, image);
  const FilterOptions options{.border = surround.border, .border_value = surround.value};
  return graph.add(image.apply([&](const auto& x) { return filter2d(x, image.layout, typed<float>(kernel), options); }),
                   reference::filter2d(image.pixels(), image.axis(), kernel.expected, surround), "filter2d({}, {}, {})",
                   image, kernel, name_of(surround));
}

const Term& separable_step(Graph& graph, const Image& image, const reference::Surround& surround) {
  const HeightWidth size = draw_size(graph);
  const Term& vertical = draw_weights(graph, {size.height});
  const Term& horizontal = graph.structure.percent(15) ? vertical : draw_weights(graph, {size.width});
  const Operand window = image.apply([&](const auto& x) {
    return separable_filter(x, image.layout, typed<float>(vertical), typed<float>(horizontal),
                            {.border = surround.border, .border_value = surround.value});
  });
  return graph.add(
      window,
      reference::separable_filter(image.pixels(), image.axis(), vertical.expected, horizontal.expected, surround),
      "separable_filter({}, {}, {}, {})", image, vertical, horizontal, name_of(surround));
}

const Term& gaussian_step(Graph& graph, const Image& image, const reference::Surround& surround) {
  const Index radius = std::max<Index>(draw_length(graph) / 2, graph.structure.percent(10) ? 0 : 1);
  GaussianOptions options{.border = surround.border, .border_value = surround.value};
  if (radius > 0 && graph.structure.percent(35)) {
    // Three of these sigmas, rounded up, are the radius.
    options.sigma = (static_cast<double>(radius) - 0.05 - 0.9 * graph.sizes.fraction()) / 3;
  } else {
    options.size = 2 * radius + 1;
    options.sigma = 0.25 + static_cast<double>(radius) * graph.sizes.fraction();
  }
  return graph.add(image.apply([&](const auto& x) { return gaussian_blur(x, image.layout, options); }),
                   reference::gaussian_blur(image.pixels(), image.axis(), 2 * radius + 1, options.sigma, surround),
                   "gaussian_blur({}, size {}, sigma {}, {})", image, options.size, options.sigma, name_of(surround));
}

const Term& box_step(Graph& graph, const Image& image, const reference::Surround& surround) {
  const HeightWidth size = draw_size(graph);
  const BoxOptions options{.size = size, .border = surround.border, .border_value = surround.value};
  return graph.add(image.apply([&](const auto& x) { return box_blur(x, image.layout, options); }),
                   reference::box_blur(image.pixels(), image.axis(), size.height, size.width, surround),
                   "box_blur({}, {}x{}, {})", image, size.height, size.width, name_of(surround));
}

/// A window of about `size` that fits an axis of `n` pixels, with its padding.
reference::PoolAxis draw_pool_axis(Graph& graph, Index size, Index n, bool ceil_mode, bool default_stride) {
  const Index padding =
      graph.structure.percent(50) ? 0 : std::min<Index>(graph.structure.one_of({1, 1, 2, 40}), size / 2);
  const Index stride = graph.structure.one_of({1, 1, 2, 2, 2, 3, 5});
  size = std::min(size, n + 2 * padding);
  return {.size = size, .stride = default_stride ? size : stride, .padding = padding, .ceil_mode = ceil_mode};
}

}  // namespace

const Term& filter_step(Graph& graph, const Term& input) {
  const Image image(graph, input);
  if (!image.has_pixels()) return image.term;
  const auto step = graph.structure.one_of({filter2d_step, filter2d_step, separable_step, gaussian_step, box_step});
  return step(graph, image, draw_surround(graph.structure));
}

const Term& morphology_step(Graph& graph, const Term& input) {
  const Image image(graph, input);
  if (!image.has_pixels()) return image.term;
  const HeightWidth size = draw_size(graph);
  const bool dilates = graph.structure.percent(50);
  const Operand window = dilates ? image.apply([&](const auto& x) { return dilate(x, image.layout, {.size = size}); })
                                 : image.apply([&](const auto& x) { return erode(x, image.layout, {.size = size}); });
  return graph.add(window,
                   reference::morphology(image.pixels(), image.axis(), size.height, size.width, dilates ? 1 : -1),
                   dilates ? "dilate({}, {}x{})" : "erode({}, {}x{})", image, size.height, size.width);
}

const Term& pool_step(Graph& graph, const Term& input) {
  const Image image(graph, input);
  if (!image.has_pixels()) return image.term;
  const HeightWidth size = draw_size(graph);
  const bool ceil_mode = graph.structure.percent(40);
  const bool default_stride = graph.structure.percent(30);
  const reference::PoolAxes axes{draw_pool_axis(graph, size.height, image.height(), ceil_mode, default_stride),
                                 draw_pool_axis(graph, size.width, image.width(), ceil_mode, default_stride)};
  PoolOptions options{.size = {axes[0].size, axes[1].size},
                      .padding = {axes[0].padding, axes[1].padding},
                      .ceil_mode = ceil_mode,
                      .count_padding = graph.structure.percent(50)};
  if (!default_stride) options.stride = {axes[0].stride, axes[1].stride};
  const std::string text = detail::format(
      "{}, size {}x{}, stride {}x{}, padding {}x{}, ceil_mode {}",
      {image, axes[0].size, axes[1].size, axes[0].stride, axes[1].stride, axes[0].padding, axes[1].padding, ceil_mode});
  if (graph.structure.percent(45)) {
    return graph.add(image.apply([&](const auto& x) { return max_pool(x, image.layout, options); }),
                     reference::max_pool(image.pixels(), image.axis(), axes), "max_pool({})", text);
  }
  return graph.add(image.apply([&](const auto& x) { return avg_pool(x, image.layout, options); }),
                   reference::avg_pool(image.pixels(), image.axis(), axes, options.count_padding),
                   "avg_pool({}, count_padding {})", text, options.count_padding);
}

}  // namespace sinter::property
