// One OpenCL device, as tensors and the planner see it.
#pragma once

#include <sinter/opencl/tuner.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

class Backend final : public Runtime {
 public:
  /// Makes its context and queue when they are first needed.
  explicit Backend(const compute::device& device) : Runtime(device) { capabilities_ = capabilities_of(info()); }
  /// Works on the caller's queue.
  explicit Backend(const compute::command_queue& adopted) : Runtime(adopted) {
    capabilities_ = capabilities_of(info());
  }

  [[nodiscard]] bool fits(const ir::Kernel& kernel) const override {
    return codegen::argument_bytes(kernel) <= info().max_argument_bytes;
  }

  [[nodiscard]] bool can_run(ir::Formula /*formula*/, Type operand, const ir::NativeCode* /*code*/) const override {
    return supports(operand);
  }
  [[nodiscard]] bool can_run(ir::Reducer /*reducer*/, Type operand) const override { return supports(operand); }

  Ref<Executable> prepare(const KernelJob& job) override {
    const CompiledKernel usual = compiler_.compile(job.op, job.kernel, compiler_.candidates[0]);
    const std::size_t winner = tuner_.choose(job, usual);
    if (winner == 0) return make_ref<Launches>(compiler_, job, usual);
    return make_ref<Launches>(compiler_, job, compiler_.compile(job.op, job.kernel, compiler_.candidates[winner]));
  }

  /// The OpenCL C of each launch, as scheduled by default.
  [[nodiscard]] std::vector<std::string> sources(const char* op, const ir::Kernel& kernel,
                                                 const ir::Attachments& /*attachments*/) override {
    const codegen::Schedule schedule = codegen::choose_schedule(kernel, compiler_.limits, compiler_.candidates[0]);
    const codegen::ScheduledKernel scheduled(kernel, schedule);
    const List<CompiledKernel::Program> programs = compiler_.emit(op, scheduled);
    std::vector<std::string> texts;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch)
      texts.push_back(programs[scheduled.program_of(launch)].source.text);
    return texts;
  }

  Compiler& compiler() { return compiler_; }

 private:
  static Capabilities capabilities_of(const DeviceInfo& device) {
    // A launch takes some microseconds, in which a GPU's compute unit could run a million simple instructions.
    const double launch_cost_per_unit = device.is_cpu ? 1 << 16 : 1 << 20;
    return {.cost_of_byte = device.is_cpu ? 3.0 : 10.0,
            .cost_of_kernel = launch_cost_per_unit * static_cast<double>(device.compute_units),
            .cost_of_gathered_run = 0,
            .resamples_by_rows = false,
            .rows_sharing_taps = codegen::default_tuning({.is_cpu = device.is_cpu}).stencil_rows,
            .filters_in_tiles = device.has_local_memory,
            .pays_for_every_tap = !device.is_cpu,
            .outputs_sharing_a_value = 4,
            .fewest_nested_results = 1024 * static_cast<Index>(device.compute_units),
            .most_concat_inputs = 8,
            .binding_granule = codegen::most_lanes};
  }

  Compiler compiler_{*this};
  Tuner tuner_{compiler_};
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#include <sinter/core/restore_optimization.hpp>
