// Removes the expressions that no statement needs.
//
// The emitter works out every coordinate and both forms of every address, and most go unused. Removing them also
// removes the arguments and the local memory that only they name, so a launch binds no more than its kernel reads.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Code remove_dead_code(const Code& code) {
  // Operands come before their users, so one walk backwards finds them all.
  List<int> uses(code.instructions.size());
  const auto is_live = [&](Id id) { return uses[id] > 0 || code[id].is_statement(); };
  for (Id id = code.size() - 1; id >= 0; --id) {
    if (!is_live(id)) continue;
    for (const Id operand : code.operands_of(code[id])) {
      if (operand != absent) ++uses[operand];
    }
  }

  Builder out;
  List<Term> replacements(code.instructions.size());
  List<Term> operands;
  for (Id id = 0; id < code.size(); ++id) {
    if (!is_live(id)) continue;
    look_up_operands(code, code[id], replacements, operands);
    replacements[id] = out.copy(code[id], operands);
  }
  return std::move(out.code);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
