// The filters of `resize`, and other weights, as tables that every back end reads.
#pragma once

#include <algorithm>
#include <sinter/core/host_memory.hpp>
#include <sinter/ir/warp_taps.hpp>
#include <sinter/ops/recent_tables.hpp>
#include <sinter/ops/resize_options.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

struct Tap {
  Index source;
  double weight;
};

/// Positions are kept as fractions of integers, since in floating point a tie can fall on either side.
struct Fraction {
  Index numerator;
  Index denominator;

  [[nodiscard]] Index floor() const { return numerator / denominator - (numerator % denominator < 0 ? 1 : 0); }
  [[nodiscard]] Index rounded() const { return Fraction{2 * numerator + denominator, 2 * denominator}.floor(); }
  [[nodiscard]] double distance_to(Index sample) const {
    const Index difference = sample * denominator - numerator;
    return static_cast<double>(std::max(difference, -difference)) / static_cast<double>(denominator);
  }
};

inline Fraction source_position(const TapsRequest& axis, Index output) {
  const Index n = axis.sources;
  const Index m = axis.outputs;
  if (axis.sampling == Sampling::center) return {(2 * output + 1) * n - m, 2 * m};
  if (axis.sampling == Sampling::top_left) return {output * n, m};
  return {output * (n - 1), std::max<Index>(m - 1, 1)};
}

inline double filter_weight(const TapsRequest& axis, double distance) {
  if (axis.interpolation == Interpolation::bilinear) return std::max(1 - distance, 0.0);
  const double a = axis.antialias ? -0.5 : ir::cubic_sharpness;
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

inline int filter_radius(const TapsRequest& axis) { return axis.interpolation == Interpolation::bicubic ? 2 : 1; }

/// The taps of one output, in rising order of source and with no weight of 0.
inline void find_taps(const TapsRequest& axis, Index output, std::vector<Tap>& taps) {
  const Index n = axis.sources;
  const Index m = axis.outputs;
  const Fraction position = source_position(axis, output);
  taps.clear();
  double total = 0;
  const auto add = [&](Index source, double weight) {
    if (weight == 0) return;
    total += weight;
    source = ir::folded_index(axis.border, source + axis.margin, n + 2 * axis.margin);
    auto after = taps.end();
    while (after != taps.begin() && after[-1].source > source) --after;
    if (after == taps.begin() || after[-1].source != source) after = taps.insert(after, {source, 0}) + 1;
    after[-1].weight += weight;
  };

  if (axis.interpolation == Interpolation::nearest) {
    add(axis.sampling == Sampling::top_left ? position.floor() : position.rounded(), 1);
  } else if (axis.interpolation == Interpolation::area) {
    for (Index source = output * n / m; source * m < (output + 1) * n; ++source) {
      add(source, static_cast<double>(std::min((source + 1) * m, (output + 1) * n) - std::max(source * m, output * n)));
    }
  } else if (axis.antialias) {
    const Index reach = ceil_div(filter_radius(axis) * std::max(n, m), m);
    const Index last = std::min(position.floor() + reach, n - 1);
    for (Index source = std::max<Index>(position.floor() - reach + 1, 0); source <= last; ++source) {
      add(source, filter_weight(axis, position.distance_to(source) * static_cast<double>(m) /
                                          static_cast<double>(std::max(n, m))));
    }
  } else {
    for (int step = 1 - filter_radius(axis); step <= filter_radius(axis); ++step) {
      add(position.floor() + step, filter_weight(axis, position.distance_to(position.floor() + step)));
    }
  }
  for (Tap& tap : taps) tap.weight /= total;
}

/// Pads the taps to `count` by repeating the first, with its weight divided among the copies. A padding of weight 0
/// would turn an infinite sample into NaN.
inline void share_out(std::vector<Tap>& taps, std::size_t count) {
  const std::size_t shares = count - taps.size() + 1;
  const Tap first = taps.front();
  taps.insert(taps.begin(), shares - 1, first);
  // Shares of 1/8, 1/8, 1/4 and 1/2 add up without rounding, so a sample that is hit exactly comes through unchanged.
  const bool halves = shares <= 4;
  for (std::size_t i = 0; i < shares; ++i) {
    const std::size_t divisor = halves ? std::size_t{1} << (shares - std::max<std::size_t>(i, 1)) : shares;
    taps[i].weight = first.weight / static_cast<double>(divisor);
  }
}

/// A table with its sizes and no entries. Unless the count of taps is fixed, it is an estimate.
inline Ref<ir::Taps> outline_taps(const TapsRequest& axis) {
  Ref<ir::Taps> table = new_table();
  table->sources = axis.sources + 2 * axis.margin;
  table->outputs = axis.outputs;
  table->fixed_count = !axis.antialias && axis.interpolation != Interpolation::area;
  const Index widening = table->fixed_count ? 1 : ceil_div(axis.sources, axis.outputs);
  table->weighted = axis.interpolation != Interpolation::nearest;
  table->count = table->weighted ? static_cast<int>(widening * 2 * filter_radius(axis)) : 1;
  table->exact = table->chained = !table->weighted;
  table->farthest = table->count - 1;
  return table;
}

[[gnu::noinline]] inline Ref<const ir::Taps> make_taps(const TapsRequest& axis) {
  const Ref<ir::Taps> table = outline_taps(axis);
  const bool weighted = table->weighted;
  constexpr Index entry_bytes = sizeof(std::int32_t) + sizeof(double) + sizeof(float);
  if (!may_fit_host(table->count * axis.outputs * entry_bytes)) throw std::bad_alloc();
  table->exact = table->chained = true;

  std::vector<Tap> taps;
  if (!table->fixed_count) table->count = 1;
  for (Index output = 0; !table->fixed_count && output < axis.outputs; ++output) {
    find_taps(axis, output, taps);
    table->count = std::max(table->count, static_cast<int>(taps.size()));
  }

  const auto count = static_cast<std::size_t>(table->count);
  const auto outputs = static_cast<std::size_t>(axis.outputs);
  table->indices.resize(count * outputs);
  table->weights.resize(weighted ? count * outputs : 0);
  for (std::size_t output = 0; output < outputs; ++output) {
    find_taps(axis, static_cast<Index>(output), taps);
    table->exact = table->exact && taps.size() == 1;
    share_out(taps, count);
    const Index anchor = table->anchor(static_cast<Index>(output));
    const auto nearest = static_cast<int>(taps.front().source - anchor);
    const auto farthest = static_cast<int>(taps.back().source - anchor);
    table->nearest = output == 0 ? nearest : std::min(table->nearest, nearest);
    table->farthest = output == 0 ? farthest : std::max(table->farthest, farthest);
    if (output > 0 && taps.front().source != taps.back().source) {
      const auto before = [&](std::size_t tap) {
        return table->indices[tap * outputs + output - 1] == taps.front().source;
      };
      table->chained = table->chained && (before(0) || before(count - 1));
    }
    for (std::size_t tap = 0; tap < count; ++tap) {
      table->indices[tap * outputs + output] = static_cast<std::int32_t>(taps[tap].source);
      if (weighted) table->weights[tap * outputs + output] = taps[tap].weight;
    }
  }
  table->float_weights.assign(table->weights.begin(), table->weights.end());
  return table;
}

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Ref<const ir::Taps> taps_for(const TapsRequest& request, bool has_data) {
  if (!has_data) return outline_taps(request);
  return recent_table(request, make_taps);
}

SINTER_ENTRY Ref<const ir::Taps> table_of_weights(std::span<const double> weights) {
  return recent_table(std::vector(weights.begin(), weights.end()), [](const std::vector<double>& numbers) {
    Ref<ir::Taps> table = new_table();
    table->weights = numbers;
    table->float_weights.assign(numbers.begin(), numbers.end());
    return table;
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
