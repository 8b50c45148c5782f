// The parts of building an expression that do not depend on its type.
#pragma once

#include <sinter/expr/expression.hpp>

namespace sinter::inline SINTER_ABI::detail {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Operand map_node(const char* op, const MapParts& parts) {
  Ref<Node> node = make_ref<Node>(Source::Kind::map, op, parts.type, parts.shape, &parts.routines);
  node->formula = parts.formula;
  node->constants.assign(parts.constants.begin(), parts.constants.end());
  node->inputs.reserve(parts.inputs.size());
  for (Operand& input : parts.inputs) node->read(std::move(input));
  return whole(std::move(node));
}

SINTER_ENTRY Operand shape_holder(const char* op, const Shape& a, const Shape& b) {
  return whole({}, Type::f32, broadcast_shapes(op, a, b));
}

SINTER_ENTRY int Formula::append(const Step& step) {
  steps.push_back(step);
  return static_cast<int>(steps.size()) - 1;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
