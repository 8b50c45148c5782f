// From the outline of a kernel to source: emit statements, legalize them for a language, and render them.
#pragma once

#include <sinter/codegen/emit/map_kernel.hpp>
#include <sinter/codegen/emit/nodes.hpp>
#include <sinter/codegen/emit/reduction_kernel.hpp>
#include <sinter/codegen/emit/row_kernel.hpp>
#include <sinter/codegen/passes/legalize.hpp>
#include <sinter/codegen/render/opencl.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The comment at the top of the source.
inline std::string summary_of(const ScheduledKernel& scheduled, int program) {
  const Schedule& schedule = scheduled.schedule;
  if (scheduled.kernel.has_row_operation()) return summary_of(schedule.rows.passes[program].task);
  const std::string vectors = schedule.width() == 1 ? "single elements" : format("vectors of {}", {schedule.width()});
  if (schedule.staging) return join({"A filter in two passes over each tile, giving ", vectors, "."});
  if (scheduled.kernel.reduced == 0)
    return join({"An elementwise pass over ", vectors, schedule.tiled ? ", in tiles." : "."});
  const char* way = scheduled.walks_innermost() ? "the innermost axis" : "an outer axis";
  const std::string reduction = join({"reduction along ", way, ", over ", vectors});
  if (schedule.is_split()) {
    return format("Launch {} of {} of a {}, with rows split between work-groups.",
                  {program + 1, scheduled.launch_count(), reduction});
  }
  return join({"A ", reduction, ", with each row ", schedule.is_resident() ? "held in registers" : "walked", " by ",
               schedule.is_alone() ? "one work-item." : "several work-items."});
}

/// One of the kernel's programs, with Sinter's meaning and in no language.
inline Routine emit_routine(const Outline& outline, int program) {
  Values values(outline, {lower_value, lower_at_several});
  if (outline.kernel.has_row_operation()) {
    emit_row_pass(values, outline.schedule.rows.passes[program]);
  } else if (outline.kernel.reduced == 0) {
    emit_map_kernel(values);
  } else {
    make_owned<ReductionKernel>(values, program)->emit();
  }
  return {std::move(values.out.code), summary_of(values.scheduled, program), outline.schedule.group_size,
          outline.kernel.in_place};
}

/// The same in OpenCL C, for a device that has `language` of it.
inline RenderedKernel emit(const Outline& outline, int program, Language language = opencl_c) {
  Routine routine = emit_routine(outline, program);
  language.for_gpu = outline.schedule.for_gpu;
  routine.code = legalize(std::move(routine.code), language);
  return OpenClRenderer(routine, language).render();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
