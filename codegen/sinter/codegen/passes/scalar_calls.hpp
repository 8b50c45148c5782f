// Calls a function on one lane at a time where its vector form is missing, or cannot be trusted.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Term call_lane_by_lane(const Instruction& instruction, Terms operands, const Language& language) {
  const auto* call = instruction.as<Native>();
  if (call == nullptr || instruction.width == 1 || !language.is_scalar_only(call->op, instruction.type)) return {};
  List<Term> lanes;
  for (int lane = 0; lane < instruction.width; ++lane) {
    std::array<Term, 3> scalars;
    for (std::size_t k = 0; k < operands.size(); ++k) scalars[k] = lane_of(operands[k], lane);
    lanes.push_back(native(call->op, scalars[0], scalars[1], scalars[2]));
  }
  return assemble(lanes);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
