// How the loops of a warp are called.
#pragma once

#include <sinter/cpu/loops/rows.hpp>
#include <sinter/ir/warp_taps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The taps of a run of outputs along one axis of the image, as `ir::WarpTaps` has them. Each tap has a row of places
/// and one of weights, and the weights of the border follow those. Rows have room for whole packs.
template <class Real>
struct TapRows {
  [[nodiscard]] TapRows from(Index output) const { return {places + output, weights + output, pitch}; }

  std::int32_t* places;
  Real* weights;
  /// In elements, from one tap's row to the next.
  Index pitch;
};

/// Some of an image in memory. Distances are in bytes.
struct Pixels {
  [[nodiscard]] std::int32_t offset(std::int32_t y, std::int32_t x) const {
    return static_cast<std::int32_t>(origin + Index{y} * row + Index{x} * column);
  }

  /// Pixel (y, x) is at `data + offset(y, x)`.
  const std::byte* data = nullptr;
  std::int32_t origin = 0;
  std::int32_t row = 0;
  std::int32_t column = 0;
  Index channel = 0;
  Index channels = 0;
  /// Where the memory that may be read ends.
  const std::byte* end = nullptr;
};

/// Where a run of outputs goes. Each channel has room for whole packs, unless channels are interleaved.
struct WarpedRun {
  std::byte* data;
  Index count;
  /// In bytes.
  Index pixel;
  Index channel;
  const std::byte* border_value;
  /// As `WarpLoops::find` says.
  bool is_near_edge;
  /// Whether the image is likely to be outside the caches.
  bool fetches;
};

/// Along one axis, with bicubic interpolation.
inline constexpr int most_warp_taps = 4;

/// The lines that a run of outputs reads, as cpu/grid_warp_step.hpp has them.
template <class Real>
struct TapLines {
  /// A channel of a line is laid out as the weights of the taps along it are.
  std::array<const Real*, most_warp_taps> of_tap{};
  /// In elements.
  Index channel;
  Index channels;
};

/// The loops for one number of taps and one type of image.
template <class Real>
struct WarpLoops {
  /// simd/warp_taps.hpp says what these two do.
  using Find = bool (*)(const TapRows<Real>& to, const float* positions, Index step, Index count, int extent,
                        Border border);
  using Bounds = std::pair<Index, Index> (*)(const TapRows<Real>& first, int taps, bool is_near_edge, Index rows,
                                             Index row_pitch, Index count);
  using Read = void (*)(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns);
  using MixLines = void (*)(const WarpedRun& run, const TapLines<Real>& lines, const TapRows<Real>& along,
                            const TapRows<Real>& across);

  Find find;
  Bounds bounds;
  /// An output in each lane; and the channels of one pixel in the lanes, which needs them side by side.
  Read read_planes;
  Read read_pixels;
  /// Null if there is only one tap.
  MixLines mix_lines = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/warps.hpp"
#include <sinter/simd/each_target.hpp>
