// Colour conversion, from and to the formats of cameras and codecs.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/resize.hpp>
#include <sinter/ops/stencils.hpp>

namespace sinter::inline SINTER_ABI {

enum class ColorMatrix : std::uint8_t { bt601, bt709, bt2020 };

/// With 8 bits, `limited` has luma from 16 to 235 and chroma from 16 to 240; `full` uses every code.
enum class ColorRange : std::uint8_t { limited, full };

struct ColorOptions {
  ColorMatrix matrix = ColorMatrix::bt601;
  ColorRange range = ColorRange::limited;
  /// How many of the low bits of a sample hold it. With 0, all of them do, which also suits P010.
  int bits = 0;
};

namespace detail {

/// What `rgb_to_yuv` gives: three expressions of `uint8_t`.
template <class Luma, class Chroma>
struct YuvPlanes {
  Luma y;
  Chroma u;
  Chroma v;
};

/// The shares of red, green and blue in luma.
constexpr std::array<double, 3> luma_weights(ColorMatrix matrix) {
  if (matrix == ColorMatrix::bt601) return {0.299, 0.587, 0.114};
  return matrix == ColorMatrix::bt709 ? std::array{0.2126, 0.7152, 0.0722} : std::array{0.2627, 0.678, 0.0593};
}

/// The codes that stand for luma and chroma.
struct YuvCodes {
  YuvCodes(const char* op, const ColorOptions& options, int type_bits) {
    const int bits = options.bits != 0 ? options.bits : type_bits;
    if (bits < 8 || bits > type_bits)
      fail<ArgumentError>(op, "bits is {}, but must be at least 8, and a sample has only {}", bits, type_bits);
    const auto unit = static_cast<double>(1 << (bits - 8));
    const bool limited = options.range == ColorRange::limited;
    black = limited ? 16 * unit : 0;
    grey = 128 * unit;
    luma_span = limited ? 219 * unit : 256 * unit - 1;
    chroma_span = limited ? 224 * unit : 256 * unit - 1;
  }

  double black;
  /// The chroma of no colour.
  double grey;
  double luma_span;
  double chroma_span;
};

struct MixYuv {
  static constexpr const char* name = "yuv_to_rgb";
  static constexpr int pixel_arguments = 3;
  auto operator()(auto y, auto u, auto v, auto u_gain, auto v_gain, auto y_gain, auto black, auto grey) const {
    const auto luma = (cast<float>(y) - black) * y_gain;
    return clamp(multiply_add(cast<float>(v) - grey, v_gain, multiply_add(cast<float>(u) - grey, u_gain, luma)), 0,
                 255);
  }
};

struct MixNv12 : MixYuv {
  static constexpr const char* name = "nv12_to_rgb";
};

inline void check_nv12(const char* op, const Shape& y, const Shape& uv) {
  if (y.rank() < 2 || y.rank() == max_rank || y[-2] % 2 != 0 || y[-1] % 2 != 0 || y[-2] == 0 || y[-1] == 0) {
    fail<ShapeError>(op, "y has shape {}, but must be H, W with both even and positive", y);
  }
  Shape needed = inserted(y, y.rank(), 2);
  needed[-3] /= 2;
  needed[-2] /= 2;
  if (uv != needed) fail<ShapeError>(op, "uv has shape {}, but y {} needs {}", uv, y, needed);
}

inline void check_chroma(const char* op, const char* role, const Shape& y, const Shape& chroma) {
  if (y.rank() < 2 || y.rank() == max_rank || y[-2] == 0 || y[-1] == 0)
    fail<ShapeError>(op, "y has shape {}, but must be H, W with both positive", y);
  bool fits = chroma.rank() == y.rank();
  for (int back = -y.rank(); fits && back < 0; ++back)
    fits = chroma[back] == y[back] || (back >= -2 && chroma[back] == ceil_div(y[back], 2));
  if (!fits) {
    fail<ShapeError>(op, "{} has shape {}, but y {} needs the same, or half of its height or width, rounded up", role,
                     chroma, y);
  }
}

/// A plane of chroma with a sample for each pixel of `y`, and an axis for the channels.
template <Array Chroma>
auto spread_chroma(const char* op, const Chroma& chroma, const Shape& y) {
  Operand plane = unsqueeze_window(op, *defer(op, chroma), -1);
  const int axis = y.rank() - 2;
  if (chroma.shape() != y) {
    const auto doubled = [&](int along) { return plane->shape[along] * (plane->shape[along] < y[along] ? 2 : 1); };
    const Resampling doubling(
        op, plane->shape, axis,
        {.height = doubled(axis), .width = doubled(axis + 1), .interpolation = Interpolation::nearest});
    plane = doubling.nearest(std::move(plane));
    for (const int along : {axis, axis + 1}) plane = slice_window(op, *plane, along, 0, y[along], 1);
  }
  return leaf<ElementOf<Chroma>>(std::move(plane));
}

template <class Mix, Array Luma, Array U, Array V>
auto mix_yuv(const char* op, const Luma& y, const U& u, const V& v, const ColorOptions& options) {
  const YuvCodes codes(op, options, 8 * sizeof(ElementOf<Luma>));
  const auto [red, green, blue] = luma_weights(options.matrix);
  const DefaultFloatMode mode;
  const double v_to_red = 2 * (1 - red) * 255 / codes.chroma_span;
  const double u_to_blue = 2 * (1 - blue) * 255 / codes.chroma_span;
  const auto gains = [op](double r, double g, double b) {
    return leaf<float>(constant_vector<float>(op, std::array{r, g, b}));
  };
  return call_as<float, Mix>(op, unsqueeze(y, -1), spread_chroma(op, u, y.shape()), spread_chroma(op, v, y.shape()),
                             gains(0, -u_to_blue * blue / green, u_to_blue),
                             gains(v_to_red, -v_to_red * red / green, 0), 255 / codes.luma_span, codes.black,
                             codes.grey);
}

/// The sum of the three channels times `weights`, plus `offset`, on one channel.
template <class Real, Array X>
auto weigh_channels(const char* op, const X& x, int axis, const std::array<double, 3>& weights, double offset) {
  const auto pixels = leaf_like<X>(hold(op, x));
  const auto part = [&](int channel) { return convert<Real>(op, slice(pixels, axis, channel, channel + 1)); };
  return part(0) * weights[0] + part(1) * weights[1] + part(2) * weights[2] + offset;
}

/// The axis of channels, counted from the end.
inline int checked_rgb_axis(const char* op, const Shape& shape, Layout layout) {
  row_axis(op, shape, layout);
  const int axis = channel_axis_from_end(layout);
  if (shape[axis] != 3)
    fail<ShapeError>(op, "image {} has {} channels, but needs 3; use slice to leave out alpha", shape, shape[axis]);
  return axis;
}

}  // namespace detail

/// A `float` H, W, 3 image from 0 to 255, from planes of `uint8_t` or `uint16_t`. Each axis of `u` and `v` is as long
/// as that of `y`, or half as long, rounded up. Each pixel takes the nearest chroma. Any batch axes are in front.
template <detail::Array Luma, detail::ArrayOf<detail::ElementOf<Luma>> U, detail::ArrayOf<detail::ElementOf<Luma>> V>
requires detail::OneOf<detail::ElementOf<Luma>, std::uint8_t, std::uint16_t>
auto yuv_to_rgb(const Luma& y, const U& u, const V& v, const ColorOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "yuv_to_rgb";
  check_chroma(op, "u", y.shape(), u.shape());
  check_chroma(op, "v", y.shape(), v.shape());
  return mix_yuv<MixYuv>(op, y, u, v, options);
}

/// `yuv_to_rgb` from `uint8_t` planes shaped H, W and H/2, W/2, 2.
template <detail::ArrayOf<std::uint8_t> Luma, detail::ArrayOf<std::uint8_t> Chroma>
auto nv12_to_rgb(const Luma& y, const Chroma& uv, const ColorOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "nv12_to_rgb";
  check_nv12(op, y.shape(), uv.shape());
  const auto pairs = leaf<std::uint8_t>(defer(op, uv));
  return mix_yuv<MixNv12>(op, y, select(pairs, -1, 0), select(pairs, -1, 1), options);
}

/// `{y, u, v}`: the `uint8_t` 4:2:0 planes of an H, W, 3 image from 0 to 255. `u` and `v` have half the height and
/// width, rounded up, and each of their samples is the mean of its pixels.
template <detail::Array X>
auto rgb_to_yuv(const X& rgb, const ColorOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "rgb_to_yuv";
  check_operands<Takes::numbers, ElementOf<X>>();
  const int axis = checked_rgb_axis(op, rgb.shape(), Layout::nhwc);
  const YuvCodes codes(op, options, 8);
  const std::array<double, 3> luma = luma_weights(options.matrix);
  const auto pixels = leaf_like<X>(hold(op, rgb));
  const auto plane = [](const auto& samples) { return select(as_pixels<Tensor<std::uint8_t>>(op, samples), -1, 0); };
  const DefaultFloatMode mode;

  // At an odd edge the last pixel is repeated, which leaves the mean as it is.
  Sliding blocks(op, inserted(without(rgb.shape(), axis_bit(rgb.rank() - 1)), rgb.rank() - 1, 1), Layout::nhwc, {2});
  for (int k = 0; k < 2; ++k) {
    blocks.along[k] = {.sources = blocks.along[k].sources, .size = 2, .stride = 2};
    blocks.result[blocks.axis + k] = blocks.along[k].outputs = (blocks.along[k].sources + 1) / 2;
  }
  const auto chroma = [&](int channel) {
    // Chroma is the distance of one channel from luma, and a pixel is a quarter of its block.
    const double gain = codes.chroma_span / 255 / (2 * (1 - luma[channel])) / 4;
    std::array<double, 3> weights{-luma[0] * gain, -luma[1] * gain, -luma[2] * gain};
    weights[channel] += gain;
    const auto quarters = weigh_channels<float>(op, pixels, axis, weights, codes.grey / 4);
    return plane(blocks.sum<ir::Combination::sum>(quarters, Border::replicate, 0));
  };
  const double gain = codes.luma_span / 255;
  auto y =
      plane(weigh_channels<float>(op, pixels, axis, {luma[0] * gain, luma[1] * gain, luma[2] * gain}, codes.black));
  return YuvPlanes<decltype(y), decltype(chroma(0))>{std::move(y), chroma(2), chroma(0)};
}

/// BT.601's luma, 0.299 R + 0.587 G + 0.114 B, on one channel and in the type of `x`.
template <detail::Array X>
auto rgb_to_gray(const X& x, Layout layout) {
  using namespace detail;
  constexpr const char* op = "rgb_to_gray";
  check_operands<Takes::numbers, ElementOf<X>>();
  const int axis = checked_rgb_axis(op, x.shape(), layout);
  return as_pixels<X>(op, weigh_channels<RealFor<X>>(op, x, axis, luma_weights(ColorMatrix::bt601), 0));
}

}  // namespace sinter::inline SINTER_ABI
