// A kernel that retries with smaller work-groups if its launch is refused. A Mali may do that after a successful build.
#pragma once

#include <sinter/gpu/launches.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

class FittedKernel final : public Executable {
 public:
  /// `compiled` is the job's kernel, or one like it, under `tuning`.
  FittedKernel(Compiler& compiler, const KernelJob& job, const codegen::Tuning& tuning, const CompiledKernel& compiled)
      : compiler_(compiler),
        op_(job.op),
        kernel_(compiled.scheduled.kernel),
        attachments_(job.attachments),
        label_(job.label),
        tuning_(tuning),
        current_{&compiled.variant, make_owned<Launches>(compiler, attachments_, label_, compiled), {}},
        scratch_bytes_(current_.launches->scratch_bytes()) {}

  [[nodiscard]] Index scratch_bytes() const override { return scratch_bytes_; }
  [[nodiscard]] Index held_bytes() const override {
    return Index{sizeof(FittedKernel)} + current_.launches->held_bytes() +
           (current_.scratch ? current_.scratch->bytes : 0);
  }

  void run(const Bindings& bindings) override {
    try {
      current_.run(bindings);
    } catch (const GroupRefused&) {
      if (!run_in_smaller_groups(bindings)) throw;
    }
  }

 private:
  struct Attempt {
    void run(Bindings bindings) const {
      if (scratch) bindings.scratch = scratch.get();
      launches->run(bindings);
    }

    KernelVariant* variant;
    Owned<Launches> launches;
    /// Null unless it needs more than the plan has set aside.
    Ref<Storage> scratch;
  };

  Attempt attempt_of(const CompiledKernel& compiled) {
    Attempt attempt{&compiled.variant, make_owned<Launches>(compiler_, attachments_, label_, compiled), {}};
    if (const Index needed = attempt.launches->scratch_bytes(); needed > scratch_bytes_)
      attempt.scratch = compiler_.runtime.allocate(needed);
    return attempt;
  }

  /// False if the kernel has not run. Nothing is remembered if no size helps, since the size was then not the cause.
  [[gnu::cold]] bool run_in_smaller_groups(const Bindings& bindings) {
    List<KernelVariant*> refused{current_.variant};
    for (bool is_spoilt = current_.launches->has_overwritten_input();;) {
      const int group = refused.back()->outline.schedule.group_size;
      if (group == 1) return false;
      Attempt next = attempt_of(compiler_.compile(op_, kernel_, tuning_, group / 2));
      try {
        if (!is_spoilt) next.run(bindings);
      } catch (const GroupRefused&) {
        refused.push_back(next.variant);
        is_spoilt = next.launches->has_overwritten_input();
        continue;
      }
      compiler_.remember_refusals(refused);
      current_ = std::move(next);
      return !is_spoilt;
    }
  }

  Compiler& compiler_;
  const char* op_;
  const ir::Kernel& kernel_;
  const ir::Attachments& attachments_;
  const TraceLabel& label_;
  const codegen::Tuning tuning_;
  Attempt current_;
  const Index scratch_bytes_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
