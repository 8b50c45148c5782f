// The graph that rewrites build. A node that computes what an earlier one does is merged with it.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/core/hash_index.hpp>
#include <sinter/ir/attachments.hpp>
#include <sinter/ir/graph.hpp>
#include <sinter/ir/words.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline ir::Word hash_of(const ir::Edge& edge) {
  ir::Word hash = ir::mixed(edge.node, edge.offset);
  for (int axis = 0; axis < edge.shape.rank(); ++axis)
    hash = ir::mixed(ir::mixed(hash, edge.shape[axis]), edge.strides[axis]);
  return hash;
}

class GraphBuilder {
 public:
  /// Starts with the slots of `original`, and none of its nodes.
  GraphBuilder(const ir::Graph& original, ir::Attachments& attachments, const Backend& backend)
      : graph{.aliases = original.aliases, .same_scalar = original.same_scalar, .buffer_count = original.buffer_count},
        attachments_(attachments),
        backend_(backend) {}

  [[nodiscard]] const Capabilities& target() const { return backend_.capabilities(); }

  int add(ir::Node node) {
    const auto* const map = node.find<ir::Map>();
    // Two bare constants stay apart, so that the kernel does not change when their values happen to agree.
    if (map != nullptr && node.inputs.empty()) return graph.add(std::move(node));
    ir::Word key = ir::hash_of(map != nullptr ? ir::Map{map->formula} : node.operation);
    for (const ir::Edge& input : node.inputs) key = ir::mixed(key, hash_of(input));
    for (const int scalar : scalars_of(node)) key = ir::mixed(key, scalar);
    const int known = index_.find(key, [&](int number) { return compute_the_same(graph.nodes[number], node); });
    if (known != HashIndex::absent) return known;
    index_.add(key, static_cast<int>(graph.nodes.size()));
    return graph.add(std::move(node));
  }

  /// All of a node, which gets a stage of its own for `reason`.
  ir::Edge kept_in_memory(int node, const char* reason) {
    graph.nodes[node].kept_because = reason;
    return graph.whole(node);
  }

  /// Gives the map `node` a formula whose result is the last of `instructions`, and drops the inputs that it does not
  /// read. Such a map has no compiled loop, so this does nothing and says so if the back end cannot do without.
  bool replace_formula(ir::Node& node, List<ir::Instruction> instructions, const List<ir::Edge>& inputs) {
    const ir::Formula pruned = ir::Formula::intern(instructions, static_cast<int>(instructions.size()) - 1);
    instructions.assign(pruned.instructions().begin(), pruned.instructions().end());
    List<ir::Edge> read;
    for (ir::Instruction& instruction : instructions) {
      if (instruction.kind != ir::Instruction::Kind::input) continue;
      const ir::Edge& input = inputs[instruction.number];
      instruction.number = std::find(read.begin(), read.end(), input) - read.begin();
      if (instruction.number == read.size()) read.push_back(input);
    }
    const ir::Formula formula = ir::Formula::intern(instructions, static_cast<int>(instructions.size()) - 1);
    const ir::NativeCode* const code = attachments_.code_of_rewritten_maps();
    const auto runs = [&](const ir::Edge& input) {
      return backend_.can_run(formula, graph.nodes[input.node].type, code);
    };
    if (!backend_.can_run(formula, node.type, code) || !std::all_of(read.begin(), read.end(), runs)) return false;
    get<ir::Map>(node.operation).formula = formula;
    node.inputs = std::move(read);
    node.attachment = attachments_.add({attachments_.of_nodes[node.attachment].name, code});
    return true;
  }

  /// Changes the reducer and the input of a reduction, if the back end has that reducer.
  void replace_reducer(ir::Node& node, ir::Reducer reducer, const ir::Edge& input) {
    if (!backend_.can_run(reducer, node.type)) return;
    get<ir::Reduce>(node.operation).reducer = reducer;
    node.inputs = {input};
  }

  ir::Graph graph;

 private:
  /// For each of its constants, the first slot that holds the same.
  [[nodiscard]] std::span<const int> scalars_of(const ir::Node& node) const {
    const auto* const map = node.find<ir::Map>();
    if (map == nullptr) return {};
    return std::span(graph.same_scalar).subspan(map->first_scalar, map->formula.constant_count());
  }

  [[nodiscard]] bool compute_the_same(const ir::Node& a, const ir::Node& b) const {
    const auto* const first = a.find<ir::Map>();
    const auto* const second = b.find<ir::Map>();
    const bool same_function =
        first != nullptr && second != nullptr
            ? first->formula == second->formula && std::ranges::equal(scalars_of(a), scalars_of(b))
            : a.operation == b.operation;
    return same_function && a.type == b.type && a.shape == b.shape && a.inputs == b.inputs;
  }

  ir::Attachments& attachments_;
  const Backend& backend_;
  HashIndex index_;
};

}  // namespace sinter::inline SINTER_ABI::detail
