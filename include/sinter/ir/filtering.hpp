// What a stencil or a resample costs a GPU, tap by tap and in two passes over a tile. The planner and the scheduler
// both go by this, so that they agree on what is computed in tiles.
//
// Tap by tap, an output of a 5 by 5 filter reads 25 samples. A work-group can instead filter down every column under
// its outputs, keep those results in local memory, and filter across them: 5 + 5 taps for each output.
#pragma once

#include <optional>
#include <sinter/ir/operations.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// A tile holds all the channels of its pixels, where those lie side by side. This is the most that it can.
inline constexpr int most_tiled_channels = 4;

/// Costs are in simple instructions for one output.
struct Filtering {
  struct Axis {
    int taps;
    /// How far the taps move from one output to the next.
    double step;
  };

  [[nodiscard]] int taps() const { return rows.taps * columns.taps; }
  [[nodiscard]] double taps_down_first() const {
    return is_separable ? rows.taps * columns.step + columns.taps : taps();
  }
  [[nodiscard]] double taps_across_first() const { return columns.taps * rows.step + rows.taps; }

  /// Roughly how often the first pass reads each element of the image.
  [[nodiscard]] double reads_of_a_source() const {
    const double rows_of_a_line = is_separable ? 6 : 3;
    if (is_window) return 1 + rows.taps / (rows.step * rows_of_a_line);
    return rows.step <= 1 ? columns.taps / columns.step : rows.taps / rows.step;
  }

  /// A tap has its own address, and a load of one element.
  [[nodiscard]] double cost_by_taps() const { return 6.0 * taps(); }
  /// A tap is a multiplication and part of a vector's load, but every output also passes through local memory.
  [[nodiscard]] double cost_in_tiles() const {
    return 8 + 2 * (is_window ? taps_down_first() : std::min(taps_down_first(), taps_across_first()));
  }

  [[nodiscard]] bool gains_in_tiles() const { return cost_in_tiles() < cost_by_taps(); }
  [[nodiscard]] double share_in_tiles() const { return cost_in_tiles() / cost_by_taps(); }

  Axis rows;
  Axis columns;
  bool is_window;
  bool is_separable;
};

/// Nothing unless it is a filter that a tile can hold.
inline std::optional<Filtering> filtering_of(const Operation& operation) {
  // The taps of a window are written out, and a work-item holds a few lines of them.
  constexpr int longest_side = 64;
  constexpr Index most_unseparable_taps = 121;
  // A work-group spans some hundreds of columns, which must be enough for several outputs.
  constexpr int widest_reach = 160;
  if (const auto* stencil = get_if<Stencil>(&operation)) {
    const auto& [rows, columns] = stencil->along;
    const auto fits = [](const StencilAxis& along) {
      return along.spacing == 1 && along.size <= longest_side && along.stride <= along.size;
    };
    if (!fits(rows) || !fits(columns) || (!stencil->is_separable() && stencil->tap_count() > most_unseparable_taps))
      return std::nullopt;
    return Filtering{{rows.size, static_cast<double>(rows.stride)},
                     {columns.size, static_cast<double>(columns.stride)},
                     /*is_window=*/true,
                     stencil->is_separable()};
  }
  const auto* const resample = get_if<Resample>(&operation);
  if (resample == nullptr) return std::nullopt;
  const auto fits = [](const TapsOutline& taps) {
    return taps.weighted && taps.reach() <= widest_reach && taps.sources <= taps.outputs * widest_reach;
  };
  const auto along = [](const TapsOutline& taps) {
    return Filtering::Axis{taps.taps_read(), static_cast<double>(taps.sources) / static_cast<double>(taps.outputs)};
  };
  if (!fits(resample->taps[0]) || !fits(resample->taps[1])) return std::nullopt;
  return Filtering{along(resample->taps[0]), along(resample->taps[1]), /*is_window=*/false, /*is_separable=*/true};
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
