// The passes, in order, from code with Sinter's meaning to code that a renderer can print as it stands.
#pragma once

#include <sinter/codegen/passes/accesses.hpp>
#include <sinter/codegen/passes/conversions.hpp>
#include <sinter/codegen/passes/dead_code.hpp>
#include <sinter/codegen/passes/division.hpp>
#include <sinter/codegen/passes/masks.hpp>
#include <sinter/codegen/passes/primitives.hpp>
#include <sinter/codegen/passes/reuse.hpp>
#include <sinter/codegen/passes/scalar_calls.hpp>
#include <sinter/codegen/passes/scalar_conditions.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Each pass may append what a later one replaces, and nothing that an earlier one does.
inline Code legalize(Code code, const Language& language) {
  // Equal loads must be merged while each is still one instruction.
  code = remove_dead_code(reuse_equal_values(code));
  code = rewrite(code, legalize_access, language);
  code = rewrite(code, legalize_conversion, language);
  code = rewrite(code, legalize_primitive, language);
  if (!language.divides_exactly) code = rewrite(code, correct_division, language);
  if (language.is_scalar_only != nullptr) code = rewrite(code, call_lane_by_lane, language);
  if (language.for_gpu) code = rewrite(code, split_conditions, language);
  if (!language.has_boolean_vectors) code = rewrite(code, use_masks, language);
  return remove_dead_code(reuse_equal_values(code));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
