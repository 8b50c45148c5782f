// How the loops that resample along a row are called.
#pragma once

#include <sinter/cpu/loops/rows.hpp>
#include <sinter/ir/taps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The taps of the outputs of a row. With one channel a lane holds an output, so the entries come in blocks: a register
/// for each tap, up to a whole pack of outputs. With more, they come output by output.
template <class Real>
struct FilterTable {
  /// It may read four packs past the end of `row`, and write one past that of `out`.
  using Loop = void (*)(const FilterTable& table, Real* out, const Real* row);

  int taps;
  Index channels;
  Index outputs;
  /// Of one channel, elements from the start of the row or of the window. Of more, bytes from the start of the row.
  std::int32_t* places;
  Real* weights;
  /// Where the windows start, in bytes, if there are any.
  std::int32_t* windows;
};

/// A window is a few registers of neighbouring sources that hold all that a block needs: for two taps together, or for
/// one of more. Permuting those costs less than a gather.
template <class Real>
struct FilterLoops {
  int lanes;
  /// The most registers in a window: 0, 2 or 4.
  int widest_window;
  /// Whether a place within a window is given as the places of its four bytes.
  bool permutes_bytes;
  /// The loop for a table whose windows have `window` registers, or that has none if that is 0.
  typename FilterTable<Real>::Loop (*choose)(const FilterTable<Real>& table, int window);
};

/// Some neighbouring pixels of a result, which are a shuffle of 16 neighbouring bytes of a source. Places are in bytes.
struct PickedWindow {
  using Loop = void (*)(std::byte* out, const std::byte* row, const PickedWindow* windows, const PickedWindow* end);
  static constexpr Index bytes = 16;

  Index from;
  Index to;
  std::uint8_t order[bytes];
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/filters.hpp"
#include <sinter/simd/each_target.hpp>
#if SINTER_COMPILES_SVE
#include <sinter/simd/sve/filters.hpp>
#endif
