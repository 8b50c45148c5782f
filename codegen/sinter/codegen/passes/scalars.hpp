// Computes every vector lane by lane, for a language whose vectors are too short or of too few types.
//
// A vector becomes the `Assemble` of its lanes, which its users look through. So only the words that move to and from
// memory together are left as vectors. GPUs have long computed in scalars, and lose nothing by it.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Term split_vectors(const Instruction& instruction, Terms operands, const Language& /*language*/) {
  if (instruction.is<LoadLanes>() || instruction.is<Assemble>()) return {};
  if (instruction.is_statement() && !instruction.is<Variable>() && !instruction.is<Assign>()) return {};
  const int width = instruction.is<Assign>() ? operands[0].width : instruction.width;
  // The two words of a 64-bit integer are no lanes.
  const bool changes_width = instruction.is<Convert>() && operands[0].width != width;
  if (!instruction.is<Extract>() && (width == 1 || changes_width)) return {};

  const List<Term> lanes = append_by_lane(instruction, operands, width, instruction.hint);
  return instruction.is<Assign>() ? lanes.back() : assemble(lanes);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
