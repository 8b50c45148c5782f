// From a kernel to built programs, for one device.
#pragma once

#include <exception>
#include <sinter/core/hash_index.hpp>
#include <sinter/core/window.hpp>
#include <sinter/gpu/generator.hpp>
#include <sinter/gpu/runtime.hpp>
#include <sinter/gpu/tap_tables.hpp>
#include <thread>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

inline std::size_t size_in_bytes(const codegen::Argument& argument) {
  if (argument.part == codegen::Argument::Part::gathered_at) return sizeof(std::uint32_t);
  return argument.is_buffer() ? sizeof(void*) : static_cast<std::size_t>(codegen::bytes_of(argument.type));
}

/// All that is known of the kernels with one outline. Only the compiler changes it, and keeps it for good.
struct KernelVariant {
  struct Program {
    codegen::RenderedKernel source;
    /// Null until it is built. Equal sources share one, which the runtime keeps for good.
    gpu::Program* program = nullptr;
  };

  const codegen::Outline outline;
  /// Guards the rest until `programs` are built, after which those do not change.
  std::mutex mutex{};
  /// Each of these is found when it is first asked for.
  std::optional<int> registers{};
  std::optional<bool> is_refused{};
  List<Program> programs{};
};

/// The kernel must outlive this.
struct CompiledKernel {
  codegen::ScheduledKernel scheduled;
  KernelVariant& variant;
};

/// Every member may be called from any thread.
class Compiler {
 public:
  explicit Compiler(Runtime& device)
      : runtime(device),
        limits(device.target.limits),
        language(device.target.language),
        candidates(codegen::tuning_candidates(limits)),
        tables(device) {}

  /// One of the candidates. The first, which is the default, is kept within the budget of the device's family.
  codegen::Tuning tuning_for(const ir::Kernel& kernel, std::size_t candidate = 0) {
    if (candidate != 0) return candidates[candidate];
    return codegen::tuning_within_budget(kernel, limits, [&](const codegen::ScheduledKernel& scheduled) {
      KernelVariant& variant = variant_of(scheduled);
      const std::lock_guard lock(variant.mutex);
      if (!variant.registers) variant.registers = codegen::held_registers(variant.outline, scheduled.program_count());
      return *variant.registers;
    });
  }

  /// The source of every program, with nothing built. Throws a `DeviceError` if the device cannot run it.
  [[nodiscard]] List<KernelVariant::Program> emit(const char* op, const codegen::ScheduledKernel& scheduled) const {
    const codegen::Outline outline(scheduled);
    List<KernelVariant::Program> programs;
    for (int number = 0; number < scheduled.program_count(); ++number) {
      programs.push_back({runtime.target.emit(outline, number, language)});
      check_limits(op, programs.back().source);
    }
    return programs;
  }

  /// Schedules the kernel in the largest groups that the driver builds and has not refused, up to `largest_group`, and
  /// finds or builds its programs. If the driver refuses every size, this throws its first refusal.
  CompiledKernel compile(const char* op, const ir::Kernel& kernel, const codegen::Tuning& tuning,
                         Index largest_group = std::numeric_limits<Index>::max()) {
    codegen::DeviceLimits allowed = limits;
    allowed.max_group = std::min(allowed.max_group, largest_group);
    List<KernelVariant*> refused;
    std::exception_ptr first_refusal;
    for (;;) {
      const codegen::ScheduledKernel scheduled(kernel, codegen::choose_schedule(kernel, allowed, tuning));
      KernelVariant& variant = variant_of(scheduled);
      const Index group = scheduled.schedule.group_size;
      try {
        allowed.max_group = build(op, scheduled, variant);
      } catch (const GroupRefused&) {
        if (!first_refusal) first_refusal = std::current_exception();
        if (group == 1) std::rethrow_exception(first_refusal);
        refused.push_back(&variant);
        allowed.max_group = group / 2;
      }
      if (allowed.max_group < group) continue;
      remember_refusals(refused);
      return {scheduled, variant};
    }
  }

  /// From now on, and in later processes, these are passed over for smaller groups.
  void remember_refusals(std::span<KernelVariant* const> refused) {
    for (KernelVariant* const variant : refused) {
      const std::lock_guard lock(variant->mutex);
      variant->is_refused = true;
      runtime.programs.remember(refusal_note(*variant), "");
    }
  }

  Runtime& runtime;
  const codegen::DeviceLimits limits;
  const codegen::Language language;
  const List<codegen::Tuning> candidates;
  TapTables tables;

 private:
  /// The building of one program, on a thread of its own or by whoever waits for it.
  struct Build {
    ~Build() {
      if (thread.joinable()) thread.join();
    }

    void run() noexcept {
      try {
        wanted.program = compiler.runtime.programs.get(wanted.source.text);
      } catch (...) {
        failure = std::current_exception();
      }
    }

    void await() {
      thread.joinable() ? thread.join() : run();
      if (failure) std::rethrow_exception(failure);
    }

    Compiler& compiler;
    KernelVariant::Program& wanted;
    std::exception_ptr failure{};
    std::thread thread{};
  };

  void check_limits(const char* op, const codegen::RenderedKernel& source) const {
    if (source.uses_double) check_support(op, runtime, Type::f64);
    if (source.uses_long) check_support(op, runtime, Type::i64);
    std::size_t bytes = 0;
    for (const codegen::Argument& argument : source.arguments) bytes += size_in_bytes(argument);
    const std::size_t count = source.arguments.size() - source.paired_arguments / 2;
    if (bytes > runtime.target.max_argument_bytes || count > language.most_arguments) {
      fail<DeviceError>(op,
                        "one operator needs {} bytes of kernel arguments in {} of them, but '{}' allows {} in {}; give "
                        "it fewer operands or axes",
                        bytes, count, runtime.name(), runtime.target.max_argument_bytes, language.most_arguments);
    }
  }

  KernelVariant& variant_of(const codegen::ScheduledKernel& scheduled) {
    codegen::Outline outline(scheduled);
    const ir::Word hash = outline.hash();
    const std::lock_guard lock(mutex_);
    const auto is_same = [&](int number) { return variants_[number]->outline == outline; };
    if (const int found = places_.find(hash, is_same); found != HashIndex::absent) return *variants_[found];
    variants_.emplace_back(new KernelVariant{std::move(outline)});
    places_.add(hash, static_cast<int>(variants_.size()) - 1);
    return *variants_.back();
  }

  static std::string refusal_note(const KernelVariant& variant) {
    std::string name = format("groups of {} refused for\n", {variant.outline.schedule.group_size});
    for (const KernelVariant::Program& each : variant.programs) name += each.source.text;
    return name;
  }

  /// Gives the largest group to try. If that is at least the variant's own, its programs are built.
  Index build(const char* op, const codegen::ScheduledKernel& scheduled, KernelVariant& variant) {
    const std::lock_guard lock(variant.mutex);
    Index largest = scheduled.schedule.group_size;
    if (variant.programs.empty()) variant.programs = emit(op, scheduled);
    if (!variant.is_refused) variant.is_refused = runtime.programs.recall(refusal_note(variant)).has_value();
    if (*variant.is_refused && largest > 1) return largest / 2;

    // Each program costs tens of milliseconds however small it is.
    List<Owned<Build>> builds;
    for (KernelVariant::Program& each : variant.programs) {
      if (each.program != nullptr) continue;
      Build& added = *builds.emplace_back(new Build{*this, each});
      if (builds.size() > 1 && runtime.target.builds_in_parallel) added.thread = std::thread([&added] { added.run(); });
    }
    for (const Owned<Build>& pending : builds) pending->await();

    // A kernel that needs many registers may allow a smaller group than its device does.
    for (const KernelVariant::Program& each : variant.programs)
      largest = std::clamp<Index>(each.program->largest_group(), 1, largest);
    return largest;
  }

  std::mutex mutex_;
  List<Owned<KernelVariant>> variants_;
  HashIndex places_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
