// A graph, with what the planner has found out and decided about its nodes.
#pragma once

#include <sinter/core/executable.hpp>
#include <sinter/ir/graph.hpp>

namespace sinter::inline SINTER_ABI::detail {

class AnnotatedGraph {
 public:
  explicit AnnotatedGraph(ir::Graph graph) : graph_(std::move(graph)), notes_(graph_.nodes.size()) {
    for (int node = 0; node < size(); ++node) {
      notes_[node].reason = graph_.nodes[node].kept_because;
      for (const ir::Edge& input : graph_.nodes[node].inputs)
        notes_[node].depth = std::max(notes_[node].depth, notes_[input.node].depth + 1);
    }
    for (const ir::Output& output : graph_.outputs) note_reader(output.source);
    for (int node = size() - 1; node >= 0; --node) {
      if (readers(node) == 0) continue;
      for (const ir::Edge& input : graph_.nodes[node].inputs) note_reader(input);
      if (graph_.nodes[node].find<ir::SecondResult>() != nullptr)
        notes_[graph_.nodes[node].inputs[0].node].second_result = node;
    }
  }

  [[nodiscard]] const ir::Graph& graph() const { return graph_; }
  [[nodiscard]] int size() const { return static_cast<int>(graph_.nodes.size()); }
  const ir::Node& operator[](int node) const { return graph_.nodes[node]; }

  /// The longest chain of nodes below it.
  [[nodiscard]] int depth(int node) const { return notes_[node].depth; }
  /// How many edges lead to it from outputs, and from the nodes that they need.
  [[nodiscard]] int readers(int node) const { return notes_[node].readers; }
  /// The elements that those edges read, added up.
  [[nodiscard]] double elements_read(int node) const { return notes_[node].elements_read; }

  /// Whether any of them reads past its first component, as a variance does.
  [[nodiscard]] bool is_second_component_read(int node) const { return notes_[node].is_second_component_read; }

  /// The `SecondResult` of a row operation, or -1 if nothing needs it.
  [[nodiscard]] int second_result(int node) const { return notes_[node].second_result; }

  /// Gives a node a stage of its own, which writes it to a temporary. The first reason stands.
  void keep_in_memory(int node, const char* reason) {
    if (!is_in_memory(node)) notes_[node].reason = reason;
  }
  /// The same, for a reason that may be gone once a node above it is kept too. It holds from `confirm` on.
  void keep_for_now(int node, const char* reason) {
    if (is_in_memory(node)) return;
    notes_[node].reason = reason;
    notes_[node].is_for_now = true;
    kept_for_now_.push_back(node);
  }
  [[nodiscard]] bool is_kept_for_now(int node) const { return notes_[node].is_for_now; }
  [[nodiscard]] bool keeps_any_for_now() const { return !kept_for_now_.empty(); }
  /// The nodes that are kept for now stay in memory for good.
  void confirm() {
    for (const int node : std::exchange(kept_for_now_, {})) notes_[node].is_for_now = false;
  }
  /// The nodes that are kept for now may be fused again.
  void reconsider() {
    for (const int node : kept_for_now_) notes_[node].reason = nullptr;
    confirm();
  }

  /// Whether a kernel that has been planned computes it, and so would not gain if it were kept in memory after all.
  [[nodiscard]] bool is_fused_already(int node) const { return notes_[node].is_fused; }
  void note_fused(int node) { notes_[node].is_fused = true; }

  /// Null unless it is kept in memory.
  [[nodiscard]] const char* reason(int node) const { return notes_[node].reason; }
  [[nodiscard]] bool is_in_memory(int node) const {
    return reason(node) != nullptr || graph_.nodes[node].find<ir::Load>() != nullptr;
  }

  /// Until `share_temporaries` has run, each node has a buffer number of its own, after those of the graph.
  [[nodiscard]] int temporary_of(int node) const { return graph_.buffer_count + node; }
  /// Negative for a buffer of the graph.
  [[nodiscard]] int node_in(int buffer) const { return buffer - graph_.buffer_count; }

  /// The elements of an edge whose node is in memory.
  [[nodiscard]] BufferView view_of(const ir::Edge& edge) const {
    const ir::Node& node = graph_.nodes[edge.node];
    const auto* const load = node.find<ir::Load>();
    return {load != nullptr ? load->buffer : temporary_of(edge.node), node.type, edge.offset, edge.shape, edge.strides};
  }

  /// All of a new temporary, which belongs to no computed node.
  ir::Edge add_temporary(Type type, const Shape& shape) {
    notes_.emplace_back();
    return graph_.whole(graph_.add({ir::Load{temporary_of(size())}, type, shape}));
  }

 private:
  struct Notes {
    int depth = 0;
    int readers = 0;
    double elements_read = 0;
    int second_result = -1;
    const char* reason = nullptr;
    bool is_second_component_read = false;
    bool is_for_now = false;
    bool is_fused = false;
  };

  void note_reader(const ir::Edge& edge) {
    ++notes_[edge.node].readers;
    notes_[edge.node].elements_read += static_cast<double>(edge.distinct_elements());
    notes_[edge.node].is_second_component_read |= graph_.reads_second_component(edge);
  }

  ir::Graph graph_;
  List<Notes> notes_;
  List<int> kept_for_now_;
};

}  // namespace sinter::inline SINTER_ABI::detail
