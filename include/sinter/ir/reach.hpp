// Which rows or columns of its image an output of a resample or a stencil reads.
#pragma once

#include <sinter/ir/operations.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// Along one axis.
struct Reach {
  /// No tap of `output` lies before the first or after the last, unless a border brings it back into the image.
  [[nodiscard]] Index first(Index output) const { return inside(anchor(output) + nearest); }
  [[nodiscard]] Index last(Index output) const { return inside(anchor(output) + farthest); }

  [[nodiscard]] Index anchor(Index output) const { return output * pace >> TapsOutline::pace_bits; }
  [[nodiscard]] Index inside(Index source) const { return std::clamp<Index>(source, 0, sources - 1); }

  Index sources;
  Index outputs;
  Index taps;
  /// As in `TapsOutline`.
  Index pace;
  Index nearest;
  Index farthest;
};

/// Of the rows and of the columns of a `Resample` or a `Stencil`.
inline std::array<Reach, 2> reach_of_filter(const Operation& filter) {
  const auto along = [&](int k) -> Reach {
    if (const auto* stencil = get_if<Stencil>(&filter)) {
      const StencilAxis& axis = stencil->along[k];
      const Index pace = Index{axis.stride} << TapsOutline::pace_bits;
      return {axis.sources, axis.outputs, axis.size, pace, -axis.before, (axis.size - 1) * axis.spacing - axis.before};
    }
    const TapsOutline& taps = get_if<Resample>(&filter)->taps[k];
    return {taps.sources, taps.outputs, taps.count, taps.pace(), taps.nearest, taps.farthest};
  };
  return {along(0), along(1)};
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
