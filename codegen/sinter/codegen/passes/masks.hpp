// Replaces vectors of booleans by masks, for a language that has no such vectors.
//
// A mask is a vector of signed integers that are -1 where true and 0 where false. Comparing vectors gives a mask with
// lanes as large as theirs, and selecting between vectors takes one. So a mask is converted wherever sizes meet, as
// when a comparison of floats selects between bytes. Scalar booleans stay as they are.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline LaneType mask_for(LaneType type) { return signed_of(bytes_of(type)); }

/// A comparison of vectors, or logic on masks.
inline Term mask_operation(const Instruction& instruction, Terms operands) {
  std::array<Term, 2> fitted = {operands.front(), operands.back()};
  // Only masks can differ in type. One that was a scalar gives way, since it is the cheaper to convert.
  const LaneType type = is_broadcast(fitted[0]) ? fitted[1].type : fitted[0].type;
  for (Term& operand : fitted) operand = convert(type, operand);
  return fitted[0].builder->append(instruction.action, mask_for(type), instruction.width,
                                   {fitted.data(), operands.size()});
}

inline Term use_masks(const Instruction& instruction, Terms operands, const Language& /*language*/) {
  const Term first = operands[0];
  Builder& out = *first.builder;
  const auto* call = instruction.as<Native>();
  if (call != nullptr && call->op == Primitive::select) {
    if (first.width == 1) return {};
    return native(Primitive::select, convert(mask_for(instruction.type), first), operands[1], operands[2]);
  }
  if (instruction.is<Assign>()) return out.assign(first, convert(first.type, operands[1]));
  if (instruction.type != Type::boolean) return {};

  if (instruction.is<Extract>()) {
    const Term part = out.append(instruction.action, first.type, instruction.width, operands);
    return part.width == 1 ? not_equal(part, number_like(part, 0)) : part;
  }
  if (instruction.width == 1) return {};
  if (instruction.is<Variable>()) return out.variable(instruction.hint, first);
  if (instruction.is<Read>()) return out.read(first);
  if (instruction.is<Assemble>()) {
    List<Term> lanes;
    for (const Term& lane : operands) lanes.push_back(native(Primitive::negate, convert(Type::i32, lane)));
    return broadcast(assemble(lanes), instruction.width);
  }
  return mask_operation(instruction, operands);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
