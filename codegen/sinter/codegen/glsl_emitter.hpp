// From the outline of a kernel to a compute shader: the statements that OpenCL C gets, after some more passes.
#pragma once

#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/passes/few_buffers.hpp>
#include <sinter/codegen/passes/scalars.hpp>
#include <sinter/codegen/passes/word_integers.hpp>
#include <sinter/codegen/passes/word_memory.hpp>
#include <sinter/codegen/render/glsl.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// What OpenGL ES 3.1 alone can be trusted with.
inline constexpr Language glsl_es{.integers_wrap = false,
                                  .for_gpu = true,
                                  .divides_exactly = false,
                                  .has_fused_multiply_add = false,
                                  .converts_halves = false,
                                  .keeps_float_order = false};

/// The kernel must have no `double`. If it has, this gives no text, and says that it `uses_double`.
inline RenderedKernel emit_glsl(const Outline& outline, int program, Language language = glsl_es) {
  Routine routine = emit_routine(outline, program);
  Code code = legalize(std::move(routine.code), language);
  if (std::ranges::count(code.instructions, LaneType(Type::f64), &Instruction::type) > 0)
    return {.text = {}, .arguments = {}, .uses_double = true};
  code = use_word_memory(gather_inputs(std::move(code), outline));
  code = remove_dead_code(rewrite(code, split_vectors, language));
  routine.code = remove_dead_code(reuse_equal_values(use_word_integers(code, routine.group_size)));
  return GlslRenderer(routine, language).render();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
