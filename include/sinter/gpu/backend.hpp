// A device that runs generated kernels, as tensors and the planner see it.
#pragma once

#include <sinter/gpu/fitted_kernel.hpp>
#include <sinter/gpu/tuner.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

class Backend : public Runtime {
 public:
  [[nodiscard]] bool fits(const ir::Kernel& kernel) const final {
    return codegen::argument_bytes(kernel) <= target.max_argument_bytes &&
           codegen::has_few_buffers(kernel, target.limits);
  }

  [[nodiscard]] bool can_run(ir::Formula /*formula*/, Type operand, const ir::NativeCode* /*code*/) const final {
    return supports(operand);
  }
  [[nodiscard]] bool can_run(ir::Reducer /*reducer*/, Type operand) const final { return supports(operand); }

  Ref<Executable> prepare(const KernelJob& job) final {
    const codegen::Tuning usual = compiler_.tuning_for(job.kernel);
    const CompiledKernel compiled = compiler_.compile(job.op, job.kernel, usual);
    const std::size_t winner = tuner_.choose(job, compiled);
    if (winner == 0) return make_ref<FittedKernel>(compiler_, job, usual, compiled);
    const codegen::Tuning& tuned = compiler_.candidates[winner];
    return make_ref<FittedKernel>(compiler_, job, tuned, compiler_.compile(job.op, job.kernel, tuned));
  }

  /// The source of each launch, as scheduled by default.
  [[nodiscard]] std::vector<std::string> sources(const char* op, const ir::Kernel& kernel,
                                                 const ir::Attachments& /*attachments*/) final {
    const codegen::Schedule schedule = codegen::choose_schedule(kernel, compiler_.limits, compiler_.tuning_for(kernel));
    const codegen::ScheduledKernel scheduled(kernel, schedule);
    const List<KernelVariant::Program> programs = compiler_.emit(op, scheduled);
    std::vector<std::string> texts;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch)
      texts.push_back(programs[scheduled.program_of(launch)].source.text);
    return texts;
  }

  Compiler& compiler() { return compiler_; }

 protected:
  Backend(Kind kind, Target described) : Runtime(kind, std::move(described)) {
    const codegen::DeviceLimits& device = target.limits;
    // A launch takes some microseconds, in which a GPU's compute unit could run a million simple instructions.
    const double launch_cost_per_unit = device.is_cpu() ? 1 << 16 : 1 << 20;
    capabilities_ = {.cost_of_byte = device.is_cpu() ? 3.0 : 10.0,
                     .cost_of_kernel = launch_cost_per_unit * static_cast<double>(device.compute_units),
                     .cost_of_gathered_run = 0,
                     .resamples_by_rows = false,
                     .rows_sharing_taps = codegen::default_tuning(device).stencil_rows,
                     .filters_in_tiles = device.has_local_memory,
                     .pays_for_every_tap = !device.is_cpu(),
                     .outputs_sharing_a_value = 4,
                     .fewest_nested_results = 1024 * device.compute_units,
                     .most_concat_inputs = 8,
                     .binding_granule = codegen::most_lanes};
    // That leaves a buffer for scratch memory, and one for an input.
    if (device.most_buffers > 0) capabilities_.most_stores = device.most_buffers - 2;
  }
  ~Backend() = default;

 private:
  Compiler compiler_{*this};
  Tuner tuner_{compiler_};
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
