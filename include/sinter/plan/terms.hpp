// Numbers what maps compute, so that rewrites can tell when two formulas, or two parts of one, compute the same.
//
// With `d = x - m`, the maps `x - m` and `(x - m) * (x - m)` have the terms 0: x, 1: m, 2: 0 - 1, and 3: 2 * 2.
#pragma once

#include <sinter/plan/graph_builder.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Terms {
 public:
  explicit Terms(const ir::Graph& graph) : graph_(graph) {}

  /// An instruction whose operands are terms, whose input is one of `edge`, and whose constant is a scalar slot.
  const ir::Instruction& operator[](int term) const { return terms_[term]; }
  [[nodiscard]] int size() const { return static_cast<int>(terms_.size()); }

  /// Null unless the term is an input.
  [[nodiscard]] const ir::Edge* edge(int term) const {
    return terms_[term].kind == Kind::input ? &edges_[terms_[term].number] : nullptr;
  }

  /// The term of each instruction of a map.
  List<int> of_map(const ir::Node& map) {
    List<int> terms;
    for (ir::Instruction instruction : map.find<ir::Map>()->formula.instructions()) {
      if (instruction.kind == Kind::input) instruction.number = number_of(map.inputs[instruction.number]);
      if (instruction.kind == Kind::constant)
        instruction.number = graph_.same_scalar[map.find<ir::Map>()->first_scalar + instruction.number];
      for (int& operand : instruction.operands) operand = operand < 0 ? operand : terms[operand];
      terms.push_back(intern(instruction));
    }
    return terms;
  }

  /// The term for the elements of an edge: that of a map's result if it is all of one, and otherwise an input.
  int of_elements(const ir::Edge& edge) {
    const ir::Node& node = graph_.nodes[edge.node];
    if (is_exact_map(node) && edge == graph_.whole(edge.node)) return of_map(node).back();
    return intern({.kind = Kind::input, .type = node.type, .number = number_of(edge)});
  }

  /// A map that stores 16-bit floats gives less than its formula computes.
  static bool is_exact_map(const ir::Node& node) {
    const auto* const map = node.find<ir::Map>();
    return map != nullptr && node.type == map->formula.instructions().back().type;
  }

 private:
  using Kind = ir::Instruction::Kind;

  int intern(const ir::Instruction& instruction) {
    ir::Word key = ir::mixed(static_cast<ir::Word>(instruction.primitive), instruction.number);
    for (const int operand : instruction.operands) key = ir::mixed(key, operand);
    const int known = term_index_.find(key, [&](int term) { return terms_[term] == instruction; });
    if (known != HashIndex::absent) return known;
    term_index_.add(key, size());
    terms_.push_back(instruction);
    return size() - 1;
  }

  std::uint64_t number_of(const ir::Edge& edge) {
    const int known = edge_index_.find(hash_of(edge), [&](int number) { return edges_[number] == edge; });
    if (known != HashIndex::absent) return known;
    edge_index_.add(hash_of(edge), static_cast<int>(edges_.size()));
    edges_.push_back(edge);
    return edges_.size() - 1;
  }

  const ir::Graph& graph_;
  List<ir::Instruction> terms_;
  List<ir::Edge> edges_;
  HashIndex term_index_;
  HashIndex edge_index_;
};

}  // namespace sinter::inline SINTER_ABI::detail
