// Turns a graph into stages, for any back end.
//
// It works backwards. The kernels of the outputs come first, and fuse what they can; each node that they leave in
// memory then gets a stage in the same way, from the last node to the first. A node's inputs come before it in the
// graph, so one sweep meets them all, and nothing recurses from one kernel to the next.
#pragma once

#include <sinter/plan/hazards.hpp>
#include <sinter/plan/rewrites.hpp>
#include <sinter/plan/row_planner.hpp>
#include <sinter/plan/temporaries.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Planner {
 public:
  Planner(ir::Graph graph, const Backend& backend) : graph_(std::move(graph)), backend_(backend) {}

  Stages plan() && {
    List<Stage> last = write(graph_.graph().outputs, nullptr);
    if (!Hazards(graph_.graph().aliases).allow(last)) last = write_through_temporaries();

    List<bool> needed(graph_.size());
    const auto note_needs = [&](const Stage& stage) {
      for (const Read& read : stage.reads) {
        if (const int node = graph_.node_in(read.view.buffer); node >= 0) needed[node] = true;
      }
    };
    std::for_each(last.begin(), last.end(), note_needs);
    List<Stage> stages;
    for (int node = graph_.size() - 1; node >= 0; --node) {
      if (ir::is_row_operation(graph_[node].operation)) {
        List<Stage> own = compute_rows(node, needed);
        for (; !own.empty(); own.pop_back()) note_needs(stages.emplace_back(std::move(own.back())));
      } else if (needed[node] && graph_.reason(node) != nullptr) {
        note_needs(stages.emplace_back(compute(node)));
      }
    }
    std::reverse(stages.begin(), stages.end());
    std::move(last.begin(), last.end(), std::back_inserter(stages));
    return share_temporaries(std::move(stages), graph_.temporary_of(0), graph_.temporary_of(graph_.size()));
  }

 private:
  [[nodiscard]] bool is_call(int node) const {
    return std::holds_alternative<ir::ReadsWhole>(ir::reading_of(graph_[node].operation));
  }

  /// The stage that puts all of a node in its temporary.
  Stage compute(int node) {
    ir::Edge part = graph_.graph().whole(node);
    if (is_call(node)) return call(node, graph_.view_of(part), split::library);
    const ir::Reading reading = ir::reading_of(graph_[node].operation);
    const auto* const reduction = std::get_if<ir::ReadsAlongAxes>(&reading);
    List<ir::Output> parts;
    for (int left = reduction != nullptr ? reduction->components : 1; left > 0; --left, part.offset += part.size())
      parts.push_back({part, part});
    Stage stage = std::move(KernelPlanner(graph_, backend_, std::move(parts), true).stage);
    stage.reason = graph_.reason(node);
    stage.attachment = graph_[node].attachment;
    return stage;
  }

  /// The stages that put the `needed` results of a row operation in their temporaries.
  List<Stage> compute_rows(int node, const List<bool>& needed) {
    List<Stage> stages;
    const int second = graph_.second_result(node);
    RowDestinations temporaries;
    if (needed[node]) temporaries.first = graph_.graph().whole(node);
    if (second >= 0 && needed[second]) temporaries.second = graph_.graph().whole(second);
    if (graph_[node].find<ir::SecondResult>() == nullptr && (temporaries.count() > 0))
      add_row_stages(stages, node, temporaries, split::whole_rows);
    return stages;
  }

  void add_row_stages(List<Stage>& stages, int node, const RowDestinations& destinations, const char* reason) {
    const List<ir::Edge>& inputs = graph_[node].inputs;
    Stage stage = RowPlanner(graph_, backend_, node, destinations).stage;
    if (stage.amends && inputs[0] != *destinations.first) {
      stages.push_back(KernelPlanner(graph_, backend_, {{*destinations.first, inputs[0]}}, false).stage);
      stages.back().reason = reason;
      stages.back().attachment = graph_[node].attachment;
      stages.back().is_amended = true;
    } else if (stage.amends && Hazards(graph_.graph().aliases).reads_own_output(stage)) {
      // Setting the updates aside costs less than setting aside all that they change.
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

  /// Takes out of `outputs` those that a row operation can write itself, since nothing else reads its results.
  List<Stage> write_rows(List<ir::Output>& outputs, const char* reason) {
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
      add_row_stages(stages, node, destinations, reason);
      std::erase_if(outputs, is_result);
    }
    return stages;
  }

  Stage call(int node, const BufferView& output, const char* reason) {
    const Shape& shape = graph_[node].shape;
    Stage stage{.reason = reason, .attachment = graph_[node].attachment};
    stage.writes.push_back({output.buffer, output.type, output.offset, shape, dense_strides(shape)});
    for (const ir::Edge& input : graph_[node].inputs) {
      graph_.keep_in_memory(input.node, split::library);
      stage.reads.push_back({graph_.view_of(input), input.distinct_elements()});
    }
    return stage;
  }

  /// Whether a library call can write a destination itself.
  [[nodiscard]] bool is_whole_call(const ir::Output& output) const {
    const auto& [destination, source] = output;
    return is_call(source.node) && graph_.readers(source.node) == 1 && source.is_dense() && destination.is_dense() &&
           source.size() == element_count(graph_[source.node].shape) && source.size() == destination.size();
  }

  List<Stage> write(List<ir::Output> outputs, const char* reason) {
    List<Stage> stages = write_rows(outputs, reason);
    while (!outputs.empty()) {
      if (outputs.size() == 1 && is_whole_call(outputs[0])) {
        stages.push_back(call(outputs[0].source.node, graph_.view_of(outputs[0].destination), reason));
        break;
      }
      for (ir::Output& other : outputs) {
        if (other.destination.size() > outputs[0].destination.size()) std::swap(other, outputs[0]);
      }
      KernelPlanner kernel(graph_, backend_, std::move(outputs), false);
      stages.emplace_back(std::move(kernel.stage)).reason = reason;
      outputs = std::move(kernel.postponed);
    }
    return stages;
  }

  /// Computes every output before it writes any, and then writes them in order.
  [[gnu::cold]] List<Stage> write_through_temporaries() {
    List<ir::Output> staged = graph_.graph().outputs;
    for (auto& [destination, source] : staged)
      destination = graph_.add_temporary(graph_[source.node].type, destination.shape);
    List<Stage> stages = write(staged, split::overlap);
    for (std::size_t i = 0; i < staged.size(); ++i) {
      const ir::Output copy{graph_.graph().outputs[i].destination, staged[i].destination};
      stages.push_back(std::move(KernelPlanner(graph_, backend_, {copy}, false).stage));
    }
    return stages;
  }

  AnnotatedGraph graph_;
  const Backend& backend_;
};

inline void note_drifts(ir::Kernel& kernel, const List<Index>& drifts) {
  const auto drift_of = [&](int buffer) { return buffer < std::ssize(drifts) ? drifts[buffer] : 0; };
  for (ir::Store& store : kernel.stores) store.address.at.drift = drift_of(store.buffer);
  for (ir::Value& value : kernel.values) {
    if (const auto* load = value.find<ir::Load>())
      std::get<ir::Address>(value.placement).at.drift = drift_of(load->buffer);
  }
}

/// Rewrites may add to `attachments`.
inline Stages plan_stages(const ir::Graph& graph, ir::Attachments& attachments, const Backend& backend) {
  Stages stages = Planner(rewritten(graph, attachments, backend), backend).plan();
  for (Stage& stage : stages.list) note_drifts(stage.kernel, graph.drifts);
  return stages;
}

}  // namespace sinter::inline SINTER_ABI::detail
