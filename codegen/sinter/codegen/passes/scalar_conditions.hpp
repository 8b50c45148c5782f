// Computes vectors of booleans, and selects by them, lane by lane.
//
// A GPU whose lanes are separate registers keeps a scalar condition in a flag. Given a mask, its compiler spends two
// more instructions in every lane to make the mask and to test it, which doubles the time of a maximum.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Term split_conditions(const Instruction& instruction, Terms operands, const Language& /*language*/) {
  const auto* const call = instruction.as<Native>();
  const bool selects = call != nullptr && call->op == Primitive::select && operands[0].width > 1;
  const bool tests = (call != nullptr || instruction.is<Intrinsic>()) && instruction.width > 1;
  if (!selects && !(instruction.type == Type::boolean && (tests || instruction.is<Extract>()))) return {};
  return assemble(append_by_lane(instruction, operands, instruction.width));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
