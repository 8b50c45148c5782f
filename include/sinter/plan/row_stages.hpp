// Gives a row operation its stages: into temporaries, or straight into the destinations if nothing else reads it.
#pragma once

#include <sinter/plan/hazards.hpp>
#include <sinter/plan/row_planner.hpp>

namespace sinter::inline SINTER_ABI::detail {

class RowStages {
 public:
  RowStages(AnnotatedGraph& graph, const Backend& backend) : graph_(graph), backend_(backend) {}

  /// The stages that put the `needed` results of a row operation in their temporaries.
  List<Stage> compute(int node, const List<bool>& needed) {
    List<Stage> stages;
    const int second = graph_.second_result(node);
    RowDestinations temporaries;
    if (needed[node]) temporaries.first = graph_.graph().whole(node);
    if (second >= 0 && needed[second]) temporaries.second = graph_.graph().whole(second);
    if (graph_[node].find<ir::SecondResult>() == nullptr && (temporaries.count() > 0))
      add_stages(stages, node, temporaries, split::whole_rows);
    return stages;
  }

  /// Takes out of `outputs` those that a row operation can write itself, since nothing else reads its results.
  List<Stage> write(List<ir::Output>& outputs, const char* reason) {
    List<Stage> stages;
    for (int node = 0; node < graph_.size(); ++node) {
      if (!ir::is_row_operation(graph_[node].operation) || graph_[node].find<ir::SecondResult>() != nullptr) continue;
      RowDestinations destinations{.finisher = finisher_of(node, outputs)};
      const int first = destinations.finisher >= 0 ? destinations.finisher : node;
      const int second = graph_.second_result(node);
      const auto is_result = [&](const ir::Output& output) {
        return output.source.node == first || output.source.node == second;
      };
      for (const ir::Output& output : outputs) {
        if (is_result(output))
          (output.source.node == first ? destinations.first : destinations.second) = destination_of_whole(output);
      }
      const int readers = graph_.readers(first) + (second >= 0 ? graph_.readers(second) - 1 : 0);
      if (readers == 0 || readers != destinations.count()) continue;
      add_stages(stages, node, destinations, reason);
      outputs.erase_if(is_result);
    }
    return stages;
  }

 private:
  void add_stages(List<Stage>& stages, int node, const RowDestinations& destinations, const char* reason) {
    const List<ir::Edge>& inputs = graph_[node].inputs;
    Stage stage = RowPlanner(graph_, backend_, node, destinations).stage;
    if (stage.amends && inputs[0] != *destinations.first) {
      stages.push_back(KernelPlanner(graph_, backend_, {{*destinations.first, inputs[0]}}, false).stage);
      stages.back().reason = reason;
      stages.back().attachment = graph_[node].attachment;
      stages.back().is_amended = true;
    } else if (stage.amends && Hazards(graph_.graph().aliases).reads_own_output(stage)) {
      // Copying the indices and updates to temporaries costs less than copying the whole tensor that they change.
      for (const ir::Edge& input : std::span(inputs).subspan(1)) graph_.keep_in_memory(input.node, split::amended);
      stage = RowPlanner(graph_, backend_, node, destinations).stage;
    }
    stages.emplace_back(std::move(stage)).reason = reason;
  }

  /// The destination of `output` in the shape of its source's node, if it takes each element of that once, in order.
  [[nodiscard]] std::optional<ir::Edge> destination_of_whole(const ir::Output& output) const {
    const auto& [destination, source] = output;
    ir::Edge reshaped{destination.node, destination.offset, graph_[source.node].shape};
    if (!source.is_dense() || source.size() != reshaped.size() || destination.size() != reshaped.size()) return {};
    if (destination.shape == reshaped.shape) return destination;
    reshaped.strides = dense_strides(reshaped.shape);
    if (destination.is_dense()) return reshaped;
    for (int axis = 0, own = 0; axis < reshaped.shape.rank(); ++axis) {
      if (reshaped.shape[axis] == 1) continue;
      while (destination.shape[own] == 1) ++own;
      if (destination.shape[own] != reshaped.shape[axis]) return {};
      reshaped.strides[axis] = destination.strides[own++];
    }
    return reshaped;
  }

  /// If `node` is a scan whose only reader is an output's map, which reads nothing else: that map. Otherwise -1.
  [[nodiscard]] int finisher_of(int node, std::span<const ir::Output> outputs) const {
    if (graph_[node].find<ir::Scan>() == nullptr || graph_.readers(node) != 1) return -1;
    for (const ir::Output& output : outputs) {
      const ir::Node& reader = graph_[output.source.node];
      if (reader.find<ir::Map>() != nullptr && reader.shape == graph_[node].shape && reader.inputs.size() == 1 &&
          reader.inputs[0] == graph_.graph().whole(node))
        return output.source.node;
    }
    return -1;
  }

  AnnotatedGraph& graph_;
  const Backend& backend_;
};

}  // namespace sinter::inline SINTER_ABI::detail
