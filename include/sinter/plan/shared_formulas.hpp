// Lets a map read an earlier one, where its own formula would compute the same again.
//
// In `auto e = exp(x - m); y = e / sum(e)`, the name `e` is copied into both uses, so the graph has the maps
// `exp(x - m)` and `exp(x - m) / s`. The second becomes `e / s`, as in the built-in softmax.
#pragma once

#include <sinter/plan/terms.hpp>

namespace sinter::inline SINTER_ABI::detail {

class SharedFormulas {
 public:
  SharedFormulas(GraphBuilder& builder, Terms& terms) : builder_(builder), terms_(terms) {}

  /// Adds a map to the graph.
  int add(ir::Node node) {
    const ir::Formula formula = node.find<ir::Map>()->formula;
    if (formula.cost() < least_saving) return builder_.add(std::move(node));
    const List<int> terms = terms_.of_map(node);
    maps_.resize(terms_.size(), -1);
    List<ir::Instruction> instructions(formula.instructions().begin(), formula.instructions().end());
    List<ir::Edge> inputs = node.inputs;
    for (std::size_t line = 0; line < instructions.size(); ++line) {
      const int earlier = maps_[terms[line]];
      if (earlier < 0 || !broadcasts_to(builder_.graph.nodes[earlier].shape, node.shape)) continue;
      instructions[line] = {.kind = Kind::input, .type = instructions[line].type, .number = inputs.size()};
      inputs.push_back(builder_.graph.whole(earlier));
    }

    // If all of it is known, it is merged with the earlier map instead.
    if (inputs.size() > node.inputs.size() && instructions.back().kind != Kind::input) {
      const int remaining = ir::Formula::intern(instructions, static_cast<int>(instructions.size()) - 1).cost();
      if (formula.cost() - remaining >= std::max(least_saving, remaining))
        builder_.replace_formula(node, instructions, inputs);
    }
    const bool exact = Terms::is_exact_map(node);
    const int added = builder_.add(std::move(node));
    if (exact && maps_[terms.back()] < 0) maps_[terms.back()] = added;
    return added;
  }

 private:
  using Kind = ir::Instruction::Kind;

  /// A rewritten formula runs without its compiled loop, and reads one more tile. Less than this would not repay that.
  static constexpr int least_saving = 16;

  GraphBuilder& builder_;
  Terms& terms_;
  /// By term, the map that has it as its result, or -1.
  List<int> maps_;
};

}  // namespace sinter::inline SINTER_ABI::detail
