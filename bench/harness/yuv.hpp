// Video's colours in float64, for the reference.
#pragma once

#include <algorithm>
#include <array>

#include "harness/array.hpp"

namespace bench {

/// One channel of RGB from limited-range BT.601, by its luma weights.
inline double rgb_from_yuv(Index channel, double y, double u, double v) {
  constexpr double red_weight = 0.299;
  constexpr double blue_weight = 0.114;
  const double luma = (y - 16) * 255 / 219;
  const double blue = luma + (u - 128) * 255 / 112 * (1 - blue_weight);
  const double red = luma + (v - 128) * 255 / 112 * (1 - red_weight);
  const double green = (luma - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight);
  return std::clamp(std::array{red, green, blue}[channel], 0.0, 255.0);
}

/// The same at a pixel of NV12. `row` counts on from one frame to the next.
inline double rgb_from_nv12(const Array& luma, const Array& chroma, Index channel, Index row, Index column) {
  const Index width = luma.shape().back();
  const Index pair = row / 2 * width + column / 2 * 2;
  return rgb_from_yuv(channel, luma[row * width + column], chroma[pair], chroma[pair + 1]);
}

}  // namespace bench
