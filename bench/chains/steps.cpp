// The steps that chains are made of.
#include <cmath>
#include <numbers>

#include "chains/chain.hpp"

namespace bench {
namespace {

using namespace sinter;
using Bytes = Lazy<std::uint8_t>;
using Floats = Lazy<float>;
using Drawn = std::optional<Step>;

std::string sides(Index height, Index width) { return std::to_string(height) + "x" + std::to_string(width); }

/// A step that calls `function` on bytes or on floats, whichever it is given.
template <class Function>
Step on_pixels(std::string name, Function function) {
  return {std::move(name), [function](const Images& images) -> Images {
            if (const auto* bytes = std::get_if<Bytes>(&images)) return Lazy(function(*bytes));
            return Lazy(function(std::get<Floats>(images)));
          }};
}

/// A step that casts bytes first.
template <class Function>
Step on_floats(std::string name, Function function) {
  return {std::move(name), [function](const Images& images) -> Images {
            const auto* bytes = std::get_if<Bytes>(&images);
            return Lazy(function(bytes != nullptr ? Floats(cast<float>(*bytes)) : std::get<Floats>(images)));
          }};
}

/// Now and then casts bytes before `step`, as one does to keep the fractions.
Step perhaps_in_floats(Dice& dice, const Situation& at, const Step& step) {
  if (!at.of_bytes || !dice.percent(35)) return step;
  return {step.name + " in f32",
          [step](const Images& images) { return step.apply(Floats(cast<float>(std::get<Bytes>(images)))); }};
}

/// Values that vary, and add up to 1.
Tensor<float> weights(const Shape& shape, Device device) {
  std::vector<float> values(product(Extents(shape.begin(), shape.end())));
  const auto count = static_cast<float>(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (2 * static_cast<float>(i) + 1) / (count * count);
  return from_host(values, shape, device);
}

Tensor<float> per_channel(const Situation& at) {
  return weights(at.layout == Layout::nchw ? Shape{at.channels(), 1, 1} : Shape{at.channels()}, at.device);
}

Drawn draw_view(Dice& dice, const Situation& at) {
  const Layout layout = at.layout;
  const int rows = at.row_axis();
  switch (dice.between(0, 5)) {
    case 0: {
      CropOptions box{.top = dice.between(0, at.height() / 4), .left = dice.between(0, at.width() / 4)};
      box.height = at.height() - box.top - dice.between(0, at.height() / 8);
      box.width = at.width() - box.left - dice.between(0, at.width() / 8);
      return on_pixels("crop " + sides(box.height, box.width), [=](const auto& x) { return crop(x, layout, box); });
    }
    case 1: {
      const auto [name, axis] = dice.one_of<std::pair<const char*, int>>(
          {{"flip H", rows}, {"flip W", rows + 1}, {"flip C", at.channel_axis()}});
      if (at.shape[axis] == 1) return {};
      return on_pixels(name, [axis = axis](const auto& x) { return flip(x, axis); });
    }
    case 2: {
      const int turns = dice.one_of({1, 1, 2, 3});
      return on_pixels("rot" + std::to_string(90 * turns), [=](const auto& x) { return rot90(x, layout, turns); });
    }
    case 3: {
      if (at.channels() == 1)
        return on_pixels("transpose", [=](const auto& x) { return transpose(x, rows, rows + 1); });
      Step step = layout == Layout::nchw ? on_pixels("to_nhwc", [](const auto& x) { return to_nhwc(x); })
                                         : on_pixels("to_nchw", [](const auto& x) { return to_nchw(x); });
      step.changes_layout = true;
      return step;
    }
    case 4: {
      const auto stride = dice.one_of<Index>({2, 2, 3});
      return on_pixels("stride " + std::to_string(stride), [=](const auto& x) {
        return slice(slice(x, rows, 0, to_end, stride), rows + 1, 0, to_end, stride);
      });
    }
    default: {
      const auto margin = dice.one_of<Index>({1, 3, 7});
      const std::string name = "pad " + std::to_string(margin);
      const auto padding = [=](auto border) {
        return
            [=](const auto& x) { return pad(pad(x, rows, margin, margin, border), rows + 1, margin, margin, border); };
      };
      return dice.percent(50) ? on_pixels(name, padding(0)) : on_pixels(name + " reflect", padding(Border::reflect));
    }
  }
}

Drawn draw_resize(Dice& dice, const Situation& at) {
  struct Kind {
    const char* name;
    Interpolation interpolation;
    bool antialias = false;
  };
  const Kind kind = dice.one_of<Kind>({{"nearest", Interpolation::nearest},
                                       {"bilinear", Interpolation::bilinear},
                                       {"bilinear", Interpolation::bilinear},
                                       {"bicubic", Interpolation::bicubic},
                                       {"area", Interpolation::area},
                                       {"antialiased bilinear", Interpolation::bilinear, true},
                                       {"antialiased bicubic", Interpolation::bicubic, true}});
  const bool only_shrinks = kind.antialias || kind.interpolation == Interpolation::area;
  const auto percent = only_shrinks || dice.percent(50) ? dice.one_of<Index>({13, 25, 35, 50, 71})
                                                        : dice.one_of<Index>({130, 150, 200, 200, 400});
  const ResizeOptions options{.height = at.height() * percent / 100,
                              .width = at.width() * percent / 100,
                              .interpolation = kind.interpolation,
                              .antialias = kind.antialias};
  return perhaps_in_floats(dice, at,
                           on_pixels(kind.name + (" to " + sides(options.height, options.width)),
                                     [=, layout = at.layout](const auto& x) { return resize(x, layout, options); }));
}

Drawn draw_window(Dice& dice, const Situation& at) {
  const Layout layout = at.layout;
  const Index side = dice.percent(70) ? dice.one_of<Index>({3, 3, 5, 7}) : dice.one_of<Index>({11, 15, 31});
  const auto named = [](const char* name, Index size) { return name + (" " + std::to_string(size)); };
  const auto smoothing = [&](const char* name, Index size, auto function) {
    return perhaps_in_floats(dice, at, on_pixels(named(name, size), function));
  };
  switch (dice.between(0, 6)) {
    case 0: {
      const GaussianOptions options{.size = side, .sigma = static_cast<double>(side) / 5};
      return smoothing("gaussian", side, [=](const auto& x) { return gaussian_blur(x, layout, options); });
    }
    case 1: {
      const Tensor<float> kernel = from_host(std::vector<float>{-1, 0, 1, -2, 0, 2, -1, 0, 1}, {3, 3}, at.device);
      if (dice.percent(50)) return on_floats("sobel", [=](const Floats& x) { return filter2d(x, layout, kernel); });
      return on_floats("sobel magnitude", [=](const Floats& x) {
        return sqrt(square(filter2d(x, layout, kernel)) + square(filter2d(x, layout, transpose(kernel))));
      });
    }
    case 2: return smoothing("box", side, [=](const auto& x) { return box_blur(x, layout, {.size = {side}}); });
    case 3: return on_pixels(named("dilate", side), [=](const auto& x) { return dilate(x, layout, {.size = {side}}); });
    case 4: {
      const Index size = std::min<Index>(side, 9);
      const Tensor<float> kernel = weights({size, size}, at.device);
      return smoothing("filter2d", size, [=](const auto& x) { return filter2d(x, layout, kernel); });
    }
    default: {
      const PoolOptions options =
          dice.one_of<PoolOptions>({{{2}, {2}, {0}}, {{3}, {2}, {1}}, {{4}, {4}, {0}}, {{5}, {1}, {2}}});
      const std::string size = named("_pool", options.size.height) + named(" stride", options.stride.height);
      if (dice.percent(50)) return on_pixels("max" + size, [=](const auto& x) { return max_pool(x, layout, options); });
      return on_pixels("avg" + size, [=](const auto& x) { return avg_pool(x, layout, options); });
    }
  }
}

/// A turn about the centre, with or without some perspective, or a zoom into a box.
Drawn draw_warp(Dice& dice, const Situation& at) {
  const Layout layout = at.layout;
  const auto height = static_cast<float>(at.height());
  const auto width = static_cast<float>(at.width());
  const Index kind = dice.between(0, 3);
  if (kind == 0) {
    const Tensor<float> box = from_host({width * 0.1F, height * 0.15F, width * 0.9F, height * 0.95F}, at.device);
    const CropAndResizeOptions size{.height = at.height() * 2 / 3, .width = at.width() * 2 / 3};
    return perhaps_in_floats(dice, at,
                             on_pixels("crop_and_resize to " + sides(size.height, size.width),
                                       [=](const auto& x) { return crop_and_resize(x, layout, box, size); }));
  }
  const Index degrees = dice.one_of({3, 10, 30});
  const float cosine = std::cos(static_cast<float>(degrees) * std::numbers::pi_v<float> / 180);
  const float sine = std::sqrt(1 - cosine * cosine);
  const float right = (width - cosine * width + sine * height) / 2;
  const float down = (height - sine * width - cosine * height) / 2;
  const Tensor<float> matrix =
      from_host({cosine, -sine, right, sine, cosine, down, 0.1F / width, 0.0F, 1.0F}, {3, 3}, at.device);
  const WarpOptions size{.height = at.height(), .width = at.width()};
  const std::string angle = " " + std::to_string(degrees) + " degrees";
  return perhaps_in_floats(
      dice, at,
      kind == 1 ? on_pixels("warp_perspective" + angle,
                            [=](const auto& x) { return warp_perspective(x, layout, matrix, size); })
                : on_pixels("warp_affine" + angle,
                            [=](const auto& x) { return warp_affine(x, layout, slice(matrix, 0, 0, 2), size); }));
}

Drawn draw_elementwise(Dice& dice, const Situation& at) {
  switch (dice.between(0, 4)) {
    case 0:
    case 1:
      return on_pixels("normalize",
                       [range = at.of_bytes ? 255.0F : 0.5F, centre = per_channel(at),
                        gain = per_channel(at)](const auto& x) { return (cast<float>(x) / range - centre) * gain; });
    case 2: return on_pixels("gelu", [](const auto& x) { return gelu(cast<float>(x) * 0.5F - 0.25F); });
    case 3:
      return on_pixels("contrast to u8", [gain = at.of_bytes ? 1.2F : 200.0F](const auto& x) {
        return saturate_cast<std::uint8_t>(cast<float>(x) * gain + 8);
      });
    default:
      if (at.channels() != 3) return {};
      return on_pixels("rgb_to_gray", [layout = at.layout](const auto& x) { return rgb_to_gray(x, layout); });
  }
}

Drawn draw_channel_reduction(Dice& dice, const Situation& at) {
  const int axis = at.channel_axis();
  if (at.channels() == 1) return {};
  switch (dice.between(0, 5)) {
    case 0: return on_floats("mean over C", [=](const Floats& x) { return mean(x, {axis}, keep_dims); });
    case 1: return on_pixels("max over C", [=](const auto& x) { return max(x, {axis}, keep_dims); });
    case 2: return on_floats("softmax over C", [=](const Floats& x) { return softmax(x, axis); });
    case 3:
      // A larger epsilon than the default keeps black pixels from magnifying their rounding errors.
      return on_floats("l2_normalize over C",
                       [=](const Floats& x) { return l2_normalize(x, {.axis = axis, .epsilon = 1e-2}); });
    case 4:
      if (at.channels() <= 4) return {};
      return on_floats("layer_norm over C", [=](const Floats& x) { return layer_norm(x, {.axes = {axis}}); });
    default:
      if (!at.is_last) return {};
      return on_pixels("argmax over C", [=](const auto& x) { return argmax(x, axis, keep_dims); });
  }
}

Drawn draw_spatial_reduction(Dice& dice, const Situation& at) {
  const Layout layout = at.layout;
  const int rows = at.row_axis();
  switch (dice.between(0, at.is_last ? 7 : 3)) {
    case 0: return on_floats("instance_norm", [=](const Floats& x) { return instance_norm(x, {.layout = layout}); });
    case 1:
      if (at.channels() % 8 != 0) return {};
      return on_floats("group_norm 8", [=](const Floats& x) { return group_norm(x, 8, {.layout = layout}); });
    case 2:
      return on_floats("gate by mean over HW", [=](const Floats& x) {
        return x * sigmoid(mean(x, {rows, rows + 1}, keep_dims));
      });
    case 3:
      return on_floats("divide by max over HW", [=](const Floats& x) {
        return x / (max(abs(x), {rows, rows + 1}, keep_dims) + 1e-3F);
      });
    case 4: return on_floats("mean over HW", [=](const Floats& x) { return mean(x, {rows, rows + 1}, keep_dims); });
    case 5: return on_pixels("max over HW", [=](const auto& x) { return max(x, {rows, rows + 1}, keep_dims); });
    case 6: return on_floats("sum over H", [=](const Floats& x) { return sum(x, {rows}, keep_dims); });
    default: return on_floats("variance over W", [=](const Floats& x) { return variance(x, {rows + 1}, keep_dims); });
  }
}

}  // namespace

std::optional<Step> draw_step(Family family, Dice& dice, const Situation& situation) {
  switch (family) {
    case Family::view: return draw_view(dice, situation);
    case Family::resize: return draw_resize(dice, situation);
    case Family::window: return draw_window(dice, situation);
    case Family::warp: return draw_warp(dice, situation);
    case Family::elementwise: return draw_elementwise(dice, situation);
    case Family::reduction: break;
  }
  return dice.percent(55) ? draw_channel_reduction(dice, situation) : draw_spatial_reduction(dice, situation);
}

}  // namespace bench
