// Gives a part of a computed image a node of its own, if nothing reads the rest.
//
// A node that is kept in memory is computed whole. So in `resize(slice(resize(x), ...))`, where one resize cannot stay
// under the other, it should be the slice that makes the trip. The new node is a copy, which costs nothing if it fuses.
#pragma once

#include <limits>
#include <optional>
#include <sinter/plan/pieces.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Whether an edge reads its node in the order of the node's own axes.
inline bool is_upright(const ir::Edge& edge) {
  Index outer = std::numeric_limits<Index>::max();
  for (int axis = 0; axis < edge.shape.rank(); ++axis) {
    const Index stride = std::abs(edge.strides[axis]);
    if (edge.shape[axis] > 1 && stride != 0 && stride > std::exchange(outer, stride)) return false;
  }
  return true;
}

/// The axes of an edge, from the longest stride to the shortest.
inline Axes upright_order(const ir::Edge& edge) {
  Axes order;
  for (int axis = 0; axis < edge.shape.rank(); ++axis) {
    order.push_back(axis);
    const auto stride_at = [&](int place) { return std::abs(edge.strides[static_cast<int>(order[place])]); };
    for (int place = axis; place > 0 && !is_upright(edge) && stride_at(place - 1) < stride_at(place); --place)
      std::swap(order[place - 1], order[place]);
  }
  return order;
}

/// By node: the edge by which all of its readers read it, if that is a part of an image, or an image in another order.
inline List<std::optional<ir::Edge>> parts_read(const ir::Graph& graph) {
  struct Use {
    const ir::Edge* edge = nullptr;
    /// Whether it is also read by another edge.
    bool is_mixed = false;
    /// Whether a resample, a stencil or a warp reads it, or a map of it.
    bool is_filtered = false;
    /// Whether it is one of those three, a reduction that is filtered, a map of either, or the computed image of a
    /// warp.
    bool is_image = false;
  };
  List<Use> uses(graph.nodes.size());
  const auto note = [&](const ir::Edge& edge) {
    Use& use = uses[edge.node];
    use.is_mixed |= use.edge != nullptr && *use.edge != edge;
    use.edge = &edge;
  };
  const auto is_map = [](const ir::Node& node) {
    return node.find<ir::Map>() != nullptr || node.find<ir::Renumber>() != nullptr;
  };
  for (const ir::Output& output : graph.outputs) note(output.source);
  for (auto number = std::ssize(uses) - 1; number >= 0; --number) {
    if (uses[number].edge == nullptr) continue;
    const ir::Node& node = graph.nodes[number];
    std::ranges::for_each(node.inputs, note);
    if (as_filter(ir::reading_of(node.operation))) uses[node.inputs[0].node].is_filtered = true;
    for (const ir::Edge& input : node.inputs) uses[input.node].is_filtered |= is_map(node) && uses[number].is_filtered;
    if (node.find<ir::Warp>() != nullptr)
      uses[node.inputs[0].node].is_image = !graph.nodes[node.inputs[0].node].inputs.empty();
  }

  List<std::optional<ir::Edge>> parts;
  for (const ir::Node& node : graph.nodes) {
    Use& use = uses[parts.size()];
    use.is_image |= as_filter(ir::reading_of(node.operation)).has_value();
    use.is_image |= use.is_filtered && node.find<ir::Reduce>() != nullptr;
    for (const ir::Edge& input : node.inputs) use.is_image |= is_map(node) && uses[input.node].is_image;
    const ir::Edge* const edge = use.is_image && !use.is_mixed && node.kept_because == nullptr ? use.edge : nullptr;
    const bool is_part = edge != nullptr && edge->size() == edge->distinct_elements() &&
                         (edge->size() < element_count(node.shape) || (is_upright(*edge) && !edge->is_dense()));
    parts.push_back(is_part ? std::optional(*edge) : std::nullopt);
  }
  return parts;
}

inline ir::Graph with_image_parts(ir::Graph graph) {
  const List<std::optional<ir::Edge>> parts = parts_read(graph);
  if (std::ranges::none_of(parts, [](const auto& part) { return part.has_value(); })) return graph;
  // By old node: the new one, and after it the copy of its part if it has one, which is in the order of the whole.
  List<int> successors;
  const auto renumber = [&](ir::Edge& edge) {
    const int node = successors[edge.node];
    if (edge == parts[edge.node]) {
      const ir::Edge copy = graph.whole(node + 1);
      for (int place = 0; const Index axis : upright_order(edge))
        edge.strides[static_cast<int>(axis)] = copy.strides[place++];
      edge.node = copy.node;
      edge.offset = 0;
    } else {
      edge.node = node;
    }
  };
  for (ir::Node& node : std::exchange(graph.nodes, {})) {
    std::ranges::for_each(node.inputs, renumber);
    std::optional<ir::Edge> part = parts[successors.size()];
    successors.push_back(graph.add(std::move(node)));
    if (!part) continue;
    const ir::Edge read = *part;
    for (int place = 0; const Index axis : upright_order(read)) {
      part->shape[place] = read.shape[static_cast<int>(axis)];
      part->strides[place++] = read.strides[static_cast<int>(axis)];
    }
    part->node = successors.back();
    const ir::Node& whole = graph.nodes[part->node];
    graph.add({ir::Renumber{}, whole.type, part->shape, {*part}, whole.attachment});
  }
  for (ir::Output& output : graph.outputs) {
    for (ir::Edge* edge : {&output.destination, &output.source}) renumber(*edge);
  }
  return graph;
}

}  // namespace sinter::inline SINTER_ABI::detail
