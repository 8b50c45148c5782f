// The edges of a histogram's bins, as a table that every back end reads.
#pragma once

#include <sinter/ops/histogram.hpp>
#include <sinter/ops/recent_tables.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// As NumPy has them: evenly spaced in `double`, and for `float` elements rounded to the nearest of those.
inline Ref<ir::Taps> make_edges(const EqualBins& bins) {
  Ref<ir::Taps> table = new_table();
  const double width = (bins.high - bins.low) / static_cast<double>(bins.count);
  for (Index bin = 0; bin <= bins.count; ++bin) {
    const bool is_last = bin == bins.count;
    // Volatile, so that the product is rounded before it is added to.
    const volatile double offset = static_cast<double>(bin) * width;
    const double edge = is_last ? bins.high : bins.low + offset;
    table->weights.push_back(edge);
    // An infinity lies outside every range.
    const auto nearest = static_cast<float>(edge);
    constexpr float largest = std::numeric_limits<float>::max();
    table->float_weights.push_back(is_last ? std::min(nearest, largest) : std::max(nearest, -largest));
    using Whole = std::numeric_limits<std::int32_t>;
    table->indices.push_back(static_cast<std::int32_t>(
        std::clamp<double>(is_last ? std::floor(edge) : std::ceil(edge), Whole::min(), Whole::max())));
  }
  return table;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Ref<const ir::Taps> edges_of(const EqualBins& bins, bool has_data) {
  if (!has_data) return new_table();
  return recent_table(bins, make_edges);
}

}  // namespace sinter::inline SINTER_ABI::detail
