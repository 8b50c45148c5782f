// Which filters a back end with local memory computes a tile at a time.
//
// It can do so only where the filter lies along the axes of a kernel: under no gather, and in a kernel whose only
// reductions are nested ones. Anywhere else each output reads all of its taps.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/ir/filtering.hpp>
#include <sinter/ir/graph.hpp>
#include <sinter/plan/pieces.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Nothing unless `target` would compute the node in tiles, given the chance.
inline std::optional<ir::Filtering> tiled_filtering(const ir::Node& node, const Capabilities& target) {
  const std::optional<ir::Filtering> filtering =
      target.filters_in_tiles ? ir::filtering_of(node.operation) : std::nullopt;
  if (!filtering || !filtering->gains_in_tiles()) return std::nullopt;
  const int rows = get<ir::ReadsGathered>(ir::reading_of(node.operation)).first_axis;
  const Index channels = channels_of(node.shape, rows);
  const bool is_image = node.shape[rows] > 1 && node.shape[rows + 1] > 1;
  return is_image && channels <= ir::most_tiled_channels ? filtering : std::nullopt;
}

}  // namespace sinter::inline SINTER_ABI::detail
