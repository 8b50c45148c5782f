// Rewrites a graph into one that computes the same and fuses better. Each rewrite looks at the IR alone, so it serves
// what users spell out as it does the built-in operators.
//
// Views need no rewrite to move towards the leaves, nor `take` to move before elementwise work: the fuser computes
// every node only at the positions that are read.
#pragma once

#include <sinter/plan/byte_sources.hpp>
#include <sinter/plan/found_extremes.hpp>
#include <sinter/plan/image_parts.hpp>
#include <sinter/plan/nested_scans.hpp>
#include <sinter/plan/reduced_squares.hpp>
#include <sinter/plan/shared_formulas.hpp>
#include <sinter/plan/stencil_passes.hpp>
#include <sinter/plan/turned_images.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A kernel can only be split between nodes, so a concat with too many inputs becomes a tree of them.
inline int add_concat(GraphBuilder& builder, ir::Node concat) {
  const int axis = concat.find<ir::Concat>()->axis;
  const auto most = static_cast<std::size_t>(builder.target().most_concat_inputs);
  while (concat.inputs.size() > most) {
    const List<ir::Edge> parts = std::exchange(concat.inputs, {});
    const std::size_t each = std::min(most, (parts.size() + most - 1) / most);
    for (std::span<const ir::Edge> left(parts); !left.empty(); left = left.subspan(std::min(each, left.size()))) {
      ir::Node group{concat.operation, concat.type, concat.shape, {}, concat.attachment};
      group.shape[axis] = 0;
      for (const ir::Edge& part : left.first(std::min(each, left.size()))) {
        group.inputs.push_back(part);
        group.shape[axis] += part.shape[axis];
      }
      concat.inputs.push_back(group.inputs.size() == 1 ? left[0] : builder.graph.whole(builder.add(std::move(group))));
    }
  }
  return builder.add(std::move(concat));
}

/// By node, whether anything reads its second component. Unlike `AnnotatedGraph::is_second_component_read`, this is
/// for the graph before it is rewritten, and counts readers that no output needs.
inline List<bool> second_components_read(const ir::Graph& graph) {
  List<bool> read(graph.nodes.size());
  const auto note = [&](const ir::Edge& edge) {
    if (graph.reads_second_component(edge)) read[edge.node] = true;
  };
  for (const ir::Node& node : graph.nodes) std::ranges::for_each(node.inputs, note);
  for (const ir::Output& output : graph.outputs) note(output.source);
  return read;
}

/// Outputs that are empty are dropped. Nodes that nothing needs may remain.
inline ir::Graph rewritten(const ir::Graph& graph, ir::Attachments& attachments, const Backend& backend) {
  GraphBuilder builder(graph, attachments, backend);
  Terms terms(builder.graph);
  SharedFormulas maps(builder, terms);
  const List<bool> is_second_read = second_components_read(graph);
  List<int> successors;
  for (ir::Node node : graph.nodes) {
    for (ir::Edge& input : node.inputs) input.node = successors[input.node];
    if (node.find<ir::Map>() != nullptr) {
      successors.push_back(maps.add(std::move(node)));
    } else if (node.find<ir::Scan>() != nullptr) {
      successors.push_back(NestedScans(builder).add(std::move(node)));
    } else if (node.find<ir::Reduce>() != nullptr) {
      successors.push_back(ReducedSquares(builder, terms).add(std::move(node), is_second_read[successors.size()]));
    } else if (node.find<ir::Resample>() != nullptr) {
      successors.push_back(add_resample(builder, std::move(node)));
    } else if (node.find<ir::Warp>() != nullptr) {
      successors.push_back(ByteSources(builder).add(with_upright_image(builder, std::move(node))));
    } else if (node.find<ir::Stencil>() != nullptr) {
      successors.push_back(StencilPasses(builder).add(with_upright_image(builder, std::move(node))));
    } else if (node.find<ir::Concat>() != nullptr) {
      successors.push_back(add_concat(builder, std::move(node)));
    } else {
      successors.push_back(builder.add(std::move(node)));
    }
  }
  for (ir::Output output : graph.outputs) {
    for (ir::Edge* edge : {&output.destination, &output.source}) edge->node = successors[edge->node];
    if (output.destination.size() != 0) builder.graph.outputs.push_back(output);
  }
  ir::Graph result = FoundExtremes(std::move(builder.graph)).rewritten();
  if (backend.capabilities().resamples_by_rows) result = with_image_parts(std::move(result));
  return result;
}

}  // namespace sinter::inline SINTER_ABI::detail
