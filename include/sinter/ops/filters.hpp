// Linear filters, blurs and morphology. Each gives an image of the shape and type of its input.
#pragma once

#include <sinter/ops/stencils.hpp>
#include <sinter/ops/symbols.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI {

struct FilterOptions {
  Border border = Border::reflect;
  double border_value = 0;
};

struct GaussianOptions {
  /// Odd. With 0, the window reaches 3 sigma each way.
  Index size = 0;
  double sigma = 0;
  Border border = Border::reflect;
  double border_value = 0;
};

struct BoxOptions {
  HeightWidth size{};
  Border border = Border::reflect;
  double border_value = 0;
};

struct MorphologyOptions {
  HeightWidth size{};
};

namespace detail {

inline void check_filter_kernel(const char* op, const Shape& kernel, const Shape& image, Layout layout) {
  row_axis(op, image, layout);
  const Index channels = image[channel_axis_from_end(layout)];
  if (kernel.rank() != 2 && (kernel.rank() != 3 || kernel[0] != channels)) {
    fail<ShapeError>(op, "the kernel has shape {}, but image {} needs [KH, KW], or [{}, KH, KW] for one a channel",
                     kernel, image, channels);
  }
  const Index weights = kernel[-2] * kernel[-1];
  if (weights < 1 || weights > max_filter_weights || std::max(kernel[-2], kernel[-1]) > max_window_size) {
    fail<ShapeError>(op, "the kernel has shape {}, but needs from 1 to {} weights a channel, and at most {} a side",
                     kernel, max_filter_weights, max_window_size);
  }
}

inline Index checked_length(const char* op, const char* role, const Shape& weights) {
  if (weights.rank() != 1 || weights[0] < 1 || weights[0] > max_window_size)
    fail<ShapeError>(op, "{} has shape {}, but must be a vector of 1 to {} weights", role, weights, max_window_size);
  return weights[0];
}

inline std::vector<double> gaussian_weights(const char* op, const GaussianOptions& options) {
  const DefaultFloatMode mode;
  const double sigma = options.sigma;
  if (!(sigma > 0 && sigma <= std::numeric_limits<double>::max()))
    fail<ArgumentError>(op, "sigma is {}, but must be positive and finite", sigma);
  if (options.size < 0 || options.size > max_window_size || (options.size != 0 && options.size % 2 == 0))
    fail<ArgumentError>(op, "the size is {}, but must be odd, positive and at most {}", options.size, max_window_size);
  constexpr Index longest_reach = (max_window_size - 1) / 2;
  if (options.size == 0 && 3 * sigma > longest_reach) {
    fail<ArgumentError>(op, "sigma {} needs a window of more than {}, which is the limit; give a size", sigma,
                        max_window_size);
  }
  const Index reach = options.size != 0 ? options.size / 2 : static_cast<Index>(__builtin_ceil(3 * sigma));
  std::vector<double> weights(static_cast<std::size_t>(2 * reach + 1));
  double total = 0;
  for (Index distance = -reach; double& weight : weights) {
    const double sigmas = static_cast<double>(distance++) / sigma;
    total += weight = __builtin_exp(-sigmas * sigmas / 2);
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

template <Array X>
auto filter_separably(const Sliding& windows, const X& x, const Operand& vertical, const Operand& horizontal,
                      const FilterOptions& options) {
  return as_pixels<X>(windows.op, windows.sum<ir::Combination::separable_weights>(
                                      x, options.border, options.border_value,
                                      {windows.laid_along(0, vertical), windows.laid_along(1, horizontal)}));
}

/// A rectangle that reaches past the far edge of the image from every pixel is cut short, since that adds nothing.
inline Sliding rectangles(const char* op, const Shape& shape, Layout layout, HeightWidth size) {
  Sliding windows(op, shape, layout, size);
  for (ir::StencilAxis& along : windows.along) {
    const int after = std::min(along.size - 1 - along.before, along.sources);
    along.before = std::min(along.before, along.sources);
    along.size = along.before + 1 + after;
  }
  return windows;
}

}  // namespace detail

/// The correlation of `x` with `kernel`, which is [KH, KW], or [C, KH, KW] for one a channel. The anchor is at
/// size / 2. Integers round to nearest and saturate, so filter `cast<float>(x)` to keep signs and fractions.
template <detail::Array X, detail::Array Weights>
auto filter2d(const X& x, Layout layout, const Weights& kernel, const FilterOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "filter2d";
  check_operands<Takes::numbers, ElementOf<Weights>>();
  check_filter_kernel(op, kernel.shape(), x.shape(), layout);
  const Sliding windows(op, x.shape(), layout, {kernel.shape()[-2], kernel.shape()[-1]});
  const Operand weights = move_axis(op, *with_rank(op, defer(op, convert<RealFor<X>>(op, kernel)), 3), -3, -1);
  return as_pixels<X>(
      op, windows.sum<ir::Combination::weights>(x, options.border, options.border_value, {windows.laid_out(weights)}));
}

/// `filter2d` with the outer product of two vectors.
template <detail::Array X, detail::Array Vertical, detail::Array Horizontal>
auto separable_filter(const X& x, Layout layout, const Vertical& vertical, const Horizontal& horizontal,
                      const FilterOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "separable_filter";
  check_operands<Takes::numbers, ElementOf<Vertical>>();
  check_operands<Takes::numbers, ElementOf<Horizontal>>();
  const Sliding windows(
      op, x.shape(), layout,
      {checked_length(op, "vertical", vertical.shape()), checked_length(op, "horizontal", horizontal.shape())});
  return filter_separably(windows, x, defer(op, convert<RealFor<X>>(op, vertical)),
                          defer(op, convert<RealFor<X>>(op, horizontal)), options);
}

/// Weights a pixel at distance d by exp(-d² / 2σ²), scaled so that the weights add up to 1.
template <detail::Array X>
auto gaussian_blur(const X& x, Layout layout, const GaussianOptions& options) {
  using namespace detail;
  constexpr const char* op = "gaussian_blur";
  const Operand weights = constant_vector<RealFor<X>>(op, gaussian_weights(op, options));
  return filter_separably(Sliding(op, x.shape(), layout, {weights->size}), x, weights, weights,
                          {options.border, options.border_value});
}

/// The mean of a window that is anchored at size / 2.
template <detail::Array X>
auto box_blur(const X& x, Layout layout, const BoxOptions& options) {
  using namespace detail;
  constexpr const char* op = "box_blur";
  const Sliding windows(op, x.shape(), layout, options.size);
  const auto area = static_cast<double>(options.size.height * options.size.width);
  return windows.finished_sums(x, options.border, options.border_value, [area](const auto& sums) {
    // Rounding to an integer hides what the faster reciprocal loses.
    if constexpr (Integer<ElementOf<X>>) {
      return sums * in_default_float_mode([area] { return 1 / area; });
    } else {
      return sums / area;
    }
  });
}

/// The largest of a rectangle that is anchored at size / 2. What lies outside the image is ignored, and NaN wins.
template <detail::Array X>
auto dilate(const X& x, Layout layout, const MorphologyOptions& options) {
  return detail::rectangles("dilate", x.shape(), layout, options.size)
      .template extreme<detail::ir::Combination::max>(x);
}

/// As `dilate`, for the smallest.
template <detail::Array X>
auto erode(const X& x, Layout layout, const MorphologyOptions& options) {
  return detail::rectangles("erode", x.shape(), layout, options.size).template extreme<detail::ir::Combination::min>(x);
}

}  // namespace sinter::inline SINTER_ABI
