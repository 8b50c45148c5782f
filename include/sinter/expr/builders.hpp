// The parts of building an expression that do not depend on its type.
#pragma once

#include <sinter/expr/lazy.hpp>
#include <sinter/ir/formula_table.hpp>
#include <sinter/ir/print.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline Ref<LazyNode> make_map(const char* op, const MapParts& parts) {
  const RecordedTree& tree = parts.tree();
  auto node = make_ref<LazyNode>(tree.operators->c_str(), ir::Map{tree.formula}, parts.type, parts.shape, parts.code);
  node->constants.assign(parts.constants.begin(), parts.constants.end());
  node->inputs.reserve(parts.inputs.size());
  for (Operand& input : parts.inputs) node->read(op, std::move(input));
  return node;
}

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Operand map_node(const char* op, const MapParts& parts) { return whole(make_map(op, parts)); }

SINTER_ENTRY Operand lazy_node(const MapParts& parts) {
  Ref<LazyNode> node = make_map("Lazy", parts);
  node->depth = std::max(node->depth - 1, 0);
  if (++node->lazy_depth > max_lazy_depth) {
    fail<ArgumentError>("Lazy", "the expression has been built on more than {} times; eval() a part of it",
                        max_lazy_depth);
  }
  return whole(std::move(node));
}

SINTER_ENTRY Operand shape_holder(const char* op, const Shape& a, const Shape& b) {
  return whole({}, Type::f32, broadcast_shapes(op, a, b));
}

SINTER_ENTRY int Recording::append(const ir::Instruction& instruction) {
  instructions.push_back(instruction);
  return static_cast<int>(instructions.size()) - 1;
}

SINTER_ENTRY void Recording::note_operator(const char* name) { ir::add_names(operators, name); }

SINTER_ENTRY RecordedTree record_tree(int (*evaluate)(Recording&)) {
  const DefaultFloatMode mode;
  Recording recording;
  const int result = evaluate(recording);
  const auto* const operators = new std::string(std::move(recording.operators));
  return {ir::Formula::intern(recording.instructions, result), operators};
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
