// One OpenCL device, as tensors and the planner see it.
#pragma once

#include <sinter/opencl/fitted_kernel.hpp>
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
    const codegen::Tuning usual = compiler_.tuning_for(job.kernel);
    const CompiledKernel compiled = compiler_.compile(job.op, job.kernel, usual);
    const std::size_t winner = tuner_.choose(job, compiled);
    if (winner == 0) return make_ref<FittedKernel>(compiler_, job, usual, compiled);
    const codegen::Tuning& tuned = compiler_.candidates[winner];
    return make_ref<FittedKernel>(compiler_, job, tuned, compiler_.compile(job.op, job.kernel, tuned));
  }

  /// The OpenCL C of each launch, as scheduled by default.
  [[nodiscard]] std::vector<std::string> sources(const char* op, const ir::Kernel& kernel,
                                                 const ir::Attachments& /*attachments*/) override {
    const codegen::Schedule schedule = codegen::choose_schedule(kernel, compiler_.limits, compiler_.tuning_for(kernel));
    const codegen::ScheduledKernel scheduled(kernel, schedule);
    const List<KernelVariant::Program> programs = compiler_.emit(op, scheduled);
    std::vector<std::string> texts;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch)
      texts.push_back(programs[scheduled.program_of(launch)].source.text);
    return texts;
  }

  Compiler& compiler() { return compiler_; }

 private:
  Compiler compiler_{*this};
  Tuner tuner_{compiler_};
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#include <sinter/core/restore_optimization.hpp>
