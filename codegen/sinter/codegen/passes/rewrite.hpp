// The loop that every legalizing pass shares: copy the code, and let a rule replace the instructions that it knows.
#pragma once

#include <sinter/codegen/passes/language.hpp>
#include <sinter/codegen/statements/terms.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Appends what stands for `instruction` and gives that, or gives no term to have it copied. The operands are already
/// those of the new code. What a rule appends is not offered to it again.
using Rewrite = Term (*)(const Instruction& instruction, Terms operands, const Language& language);

/// Fills `operands` with what those of `instruction` have become.
inline void look_up_operands(const Code& code, const Instruction& instruction, Terms replacements,
                             List<Term>& operands) {
  operands.clear();
  for (const Id id : code.operands_of(instruction)) operands.push_back(id == absent ? Term{} : replacements[id]);
}

/// Appends `instruction` once for each of `width` lanes, on that lane of its operands, and gives the results. An
/// `Extract` only picks its lanes out.
inline List<Term> append_by_lane(const Instruction& instruction, Terms operands, int width,
                                 const char* hint = nullptr) {
  const auto* const part = instruction.as<Extract>();
  Builder& out = *operands[0].builder;
  List<Term> lanes;
  List<Term> of_lane;
  for (int lane = 0; lane < width; ++lane) {
    of_lane.clear();
    for (const Term& operand : operands)
      of_lane.push_back(lane_of(operand, part != nullptr ? part->first + lane : lane));
    lanes.push_back(part != nullptr ? of_lane[0] : out.append(instruction.action, instruction.type, 1, of_lane, hint));
  }
  return lanes;
}

/// For a rule with state of its own, or one that replaces instructions without operands too. It is given the builder of
/// the new code first.
using Replacer = Callback<Term(Builder& out, const Instruction& instruction, Terms operands)>;

inline Code rewrite(const Code& code, const Replacer& rule) {
  Builder out;
  out.code.instructions.reserve(code.instructions.size());
  out.code.operands.reserve(code.operands.size());
  List<Term> replacements;
  replacements.reserve(code.instructions.size());
  List<Term> operands;
  for (const Instruction& instruction : code.instructions) {
    look_up_operands(code, instruction, replacements, operands);
    const Term replacement = rule(out, instruction, operands);
    replacements.push_back(replacement ? named(instruction.hint, replacement) : out.copy(instruction, operands));
  }
  return std::move(out.code);
}

inline Code rewrite(const Code& code, Rewrite rule, const Language& language) {
  return rewrite(code, [&](Builder& /*out*/, const Instruction& instruction, Terms operands) {
    return operands.empty() ? Term{} : rule(instruction, operands, language);
  });
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
