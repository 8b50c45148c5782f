// Turns a graph into stages, for any back end.
//
// It works backwards. The kernels of the outputs come first, and fuse what they can; each node that they leave in
// memory then gets a stage in the same way, from the last node to the first. A node's inputs come before it in the
// graph, so one sweep meets them all, and nothing recurses from one kernel to the next.
#pragma once

#include <sinter/plan/hazards.hpp>
#include <sinter/plan/rewrites.hpp>
#include <sinter/plan/row_stages.hpp>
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
        List<Stage> own = RowStages(graph_, backend_).compute(node, needed);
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
    return holds_alternative<ir::ReadsWhole>(ir::reading_of(graph_[node].operation));
  }

  /// The stage that puts a node in its temporary.
  Stage compute(int node) {
    ir::Edge part = graph_.graph().whole(node);
    if (is_call(node)) return call(node, graph_.view_of(part), split::library);
    List<ir::Output> parts{{part, part}};
    part.offset += part.size();
    if (graph_.is_second_component_read(node)) parts.push_back({part, part});
    Stage stage = std::move(KernelPlanner(graph_, backend_, std::move(parts), true).stage);
    stage.reason = graph_.reason(node);
    stage.attachment = graph_[node].attachment;
    return stage;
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
    List<Stage> stages = RowStages(graph_, backend_).write(outputs, reason);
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
    if (const auto* load = value.find<ir::Load>()) get<ir::Address>(value.placement).at.drift = drift_of(load->buffer);
  }
}

/// Rewrites may add to `attachments`.
inline Stages plan_stages(const ir::Graph& graph, ir::Attachments& attachments, const Backend& backend) {
  Stages stages = Planner(rewritten(graph, attachments, backend), backend).plan();
  for (Stage& stage : stages.list) note_drifts(stage.kernel, graph.drifts);
  return stages;
}

}  // namespace sinter::inline SINTER_ABI::detail
