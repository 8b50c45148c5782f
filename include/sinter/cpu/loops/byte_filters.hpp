// How the loops that interpolate bilinearly, straight from bytes, are called.
#pragma once

#include <sinter/cpu/loops/rows.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The two taps of each element of a row, whose channels count as elements. A group of four elements finds all its taps
/// in a window of 16 bytes, which are neighbours in the source or else two runs of 8.
struct ByteFilterTable {
  static constexpr Index group_size = 4;
  static constexpr Index window_bytes = 16;

  /// The taps of a pack of elements.
  struct Taps {
    /// The place of a tap in its window. The upper three bytes have their top bit set, for which a shuffle gives 0.
    std::uint32_t places[2][pack_size];
    float weights[2][pack_size];
  };

  /// Filters `rows[0]`; or if there are `weights`, the weighted sum of two rows, which it prefetches `ahead` bytes on
  /// unless that is 0. It writes whole packs.
  using Loop = void (*)(const ByteFilterTable& table, float* out, const std::uint8_t* const* rows, const float* weights,
                        Index ahead);

  Index packs;
  Taps* taps;
  /// Where each run of each window starts in the row.
  std::uint32_t* starts;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/byte_filters.hpp"
#include <sinter/simd/each_target.hpp>
