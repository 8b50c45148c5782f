// Deals with an image that is turned, for a back end that works a row or a tile at a time. Each of its rows would be a
// column of the memory underneath.
//
// A resample that shrinks is done the way that the memory lies, and its smaller result is turned instead. A stencil
// has its image turned once, ahead of it; and on a GPU so does a warp that reads most of its image. On the CPU such
// a warp gets a copy if its narrow pixels do not follow one another.
#pragma once

#include <sinter/plan/byte_sources.hpp>
#include <sinter/plan/pieces.hpp>
#include <sinter/plan/stage.hpp>
#include <sinter/plan/tiled_filters.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Whether the rows of an image that `node` filters, along `axis`, lie closer together than its columns, and turning it
/// would be worth a kernel.
inline bool reads_turned_image(const GraphBuilder& builder, const ir::Node& node, const ir::Edge& image, int axis) {
  constexpr Index shortest_side = 16;
  // A GPU fetches a sector of memory for each element of a column.
  const double work = builder.target().resamples_by_rows ? 1 : 32 * builder.target().cost_of_byte;
  const bool needs_rows = node.find<ir::Warp>() != nullptr
                              ? builder.target().pays_for_every_tap && element_count(node.shape) >= image.size() / 2
                              : builder.target().resamples_by_rows || tiled_filtering(node, builder.target());
  return needs_rows && std::min(image.shape[axis], image.shape[axis + 1]) >= shortest_side &&
         static_cast<double>(image.size()) * work > builder.target().cost_of_kernel && image.strides[axis] != 0 &&
         std::abs(image.strides[axis]) < std::abs(image.strides[axis + 1]);
}

/// The edge whose strides decide how `image` is read. On a back end that resamples by rows, that is the one under any
/// whole maps; elsewhere it is `image` itself.
inline const ir::Edge& underlying_image(const GraphBuilder& builder, const ir::Edge& image) {
  constexpr int most_maps = 8;
  const ir::Edge* edge = &image;
  for (int depth = 0; depth < most_maps && builder.target().resamples_by_rows; ++depth) {
    const ir::Node& node = builder.graph.nodes[edge->node];
    if (node.find<ir::Map>() == nullptr || *edge != builder.graph.whole(edge->node)) break;
    const auto under = std::ranges::find(node.inputs, node.shape, &ir::Edge::shape);
    if (under == node.inputs.end()) break;
    edge = &*under;
  }
  return *edge;
}

/// Whether a warp reads most of an image in memory whose pixels do not follow one another along a row. A back end that
/// resamples by rows then cannot load neighbouring taps together.
inline bool warps_spread_pixels(const GraphBuilder& builder, const ir::Node& warp, const ir::Edge& image, int axis) {
  constexpr Index widest_paired_pixel = 4;
  const ir::Node& source = builder.graph.nodes[image.node];
  if (!builder.target().resamples_by_rows || warp.find<ir::Warp>() == nullptr || warp.find<ir::Warp>()->taps == 1 ||
      source.find<ir::Load>() == nullptr || image.size() != image.distinct_elements())
    return false;
  const Index column = image.strides[axis + 1] * size_of(source.type);
  const Index channels = channels_of(image.shape, axis);
  // Three or four channels of bytes are read as one word.
  const bool has_spread_channels = channels > 2 && std::abs(image.stride_from_end(-1)) != 1;
  return (column < 0 || column > widest_paired_pixel || has_spread_channels) &&
         channels * size_of(source.type) <= widest_paired_pixel && element_count(warp.shape) >= image.size() / 2 &&
         static_cast<double>(image.size()) > builder.target().cost_of_kernel;
}

/// Adds a resample to the graph, and gives the node that has its result.
inline int add_resample(GraphBuilder& builder, ir::Node node) {
  auto& resample = get<ir::Resample>(node.operation);
  const auto axis = static_cast<int>(resample.axis);
  if (!reads_turned_image(builder, node, underlying_image(builder, node.inputs[0]), axis) ||
      element_count(node.shape) > node.inputs[0].size())
    return ByteSources(builder).add(std::move(node));

  const auto transposed = [axis](ir::Edge edge) {
    std::swap(edge.shape[axis], edge.shape[axis + 1]);
    std::swap(edge.strides[axis], edge.strides[axis + 1]);
    return edge;
  };
  ir::Node turned{ir::Renumber{}, node.type, node.shape, {}, node.attachment};
  std::swap(resample.taps[0], resample.taps[1]);
  std::swap(node.shape[axis], node.shape[axis + 1]);
  node.inputs[0] = transposed(node.inputs[0]);
  turned.inputs = {transposed(builder.graph.whole(ByteSources(builder).add(std::move(node))))};
  return builder.add(std::move(turned));
}

/// A stencil or a warp, reading an upright copy of its image if that is turned.
inline ir::Node with_upright_image(GraphBuilder& builder, ir::Node filter) {
  const int axis = get<ir::ReadsGathered>(ir::reading_of(filter.operation)).first_axis;
  const auto make_upright = [&](ir::Edge& image) {
    if (!reads_turned_image(builder, filter, image, axis) && !warps_spread_pixels(builder, filter, image, axis))
      return false;
    const int copy =
        builder.add({ir::Renumber{}, builder.graph.nodes[image.node].type, image.shape, {image}, filter.attachment});
    image = builder.kept_in_memory(copy, split::turned_image);
    return true;
  };
  ir::Edge& image = filter.inputs[0];
  if (make_upright(image) || !(builder.target().filters_in_tiles || builder.target().resamples_by_rows)) return filter;
  // A map is computed on the way, so what that reads must be upright too.
  ir::Node map = builder.graph.nodes[image.node];
  if (map.find<ir::Map>() == nullptr || map.inputs.empty() || image != builder.graph.whole(image.node)) return filter;
  if (map.inputs[0].shape == map.shape && make_upright(map.inputs[0])) image.node = builder.add(std::move(map));
  return filter;
}

}  // namespace sinter::inline SINTER_ABI::detail
