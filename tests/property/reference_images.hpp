// The interpreter's windows, warps and colour conversions. An image's rows lie along `axis`, and its columns along the
// next axis.
#pragma once

#include <array>

#include "reference.hpp"

namespace sinter::property::reference {

/// What lies outside an image.
struct Surround {
  Border border = Border::constant;
  double value = 0;
};

/// Where the windows lie along one axis of a pool.
struct PoolAxis {
  Index size = 1;
  Index stride = 1;
  Index padding = 0;
  bool ceil_mode = false;
};

/// Rows, then columns.
using PoolAxes = std::array<PoolAxis, 2>;

Reference filter2d(const Reference& x, int axis, const Reference& kernel, const Surround& surround);
Reference separable_filter(const Reference& x, int axis, const Reference& vertical, const Reference& horizontal,
                           const Surround& surround);
Reference gaussian_blur(const Reference& x, int axis, Index size, double sigma, const Surround& surround);
Reference box_blur(const Reference& x, int axis, Index height, Index width, const Surround& surround);
/// `dilate` for a `direction` of 1, and `erode` for -1.
Reference morphology(const Reference& x, int axis, Index height, Index width, double direction);
Reference max_pool(const Reference& x, int axis, const PoolAxes& axes);
Reference avg_pool(const Reference& x, int axis, const PoolAxes& axes, bool count_padding);

/// Where each pixel of a warp reads. Both have the shape [..., height, width].
struct Positions {
  Reference x;
  Reference y;
};

/// From matrices [..., 2, 3] or [..., 3, 3], which map the result to the source if `inverse`.
Positions transformed_positions(const Reference& matrices, Index height, Index width, bool inverse);
Positions box_positions(const Reference& boxes, Index height, Index width);
Reference remap(const Reference& x, int axis, const Positions& positions, Interpolation interpolation,
                const Surround& surround);

/// How YUV samples stand for colours, as ITU-T H.273 defines it.
struct YuvCoding {
  /// The shares of red and blue in luma.
  double red = 0;
  double blue = 0;
  bool limited = true;
  int bits = 8;
};

Reference yuv_to_rgb(const Reference& y, const Reference& u, const Reference& v, const YuvCoding& coding);
/// The planes y, u and v.
std::array<Reference, 3> rgb_to_yuv(const Reference& rgb, const YuvCoding& coding);
Reference rgb_to_gray(const Reference& x, int channel_axis);
/// `pattern` spells the colours of the top left 2x2 pixels, as "rggb" does.
Reference demosaic(const Reference& raw, std::string_view pattern);

}  // namespace sinter::property::reference
