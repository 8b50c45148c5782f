// From a kernel to built programs, for one device.
#pragma once

#include <future>
#include <sinter/codegen/argument_values.hpp>
#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/scheduler.hpp>
#include <sinter/core/window.hpp>
#include <sinter/opencl/runtime.hpp>
#include <sinter/opencl/tap_tables.hpp>
#include <unordered_map>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline std::size_t size_in_bytes(const codegen::Argument& argument) {
  return argument.is_buffer() ? sizeof(cl_mem) : static_cast<std::size_t>(codegen::bytes_of(argument.type));
}

/// The kernel and the compiler must outlive this.
struct CompiledKernel {
  struct Program {
    codegen::RenderedKernel source;
    /// Null until it is built. Equal sources share one, which the runtime keeps for good.
    DeviceProgram* program = nullptr;
  };

  codegen::ScheduledKernel scheduled;
  std::span<const Program> programs;
};

/// Every member may be called from any thread.
class Compiler {
 public:
  explicit Compiler(Runtime& device)
      : runtime(device),
        limits{device.info().is_cpu, static_cast<Index>(device.info().max_work_group),
               static_cast<Index>(device.info().local_memory_bytes), static_cast<Index>(device.info().compute_units),
               device.info().has_local_memory},
        candidates(codegen::tuning_candidates(limits)),
        tables(device),
        options_(device.info().correctly_rounded_divide ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w") {}

  /// The source of every program, with nothing built. Throws a `DeviceError` if the device cannot run it.
  [[nodiscard]] List<CompiledKernel::Program> emit(const char* op, const codegen::ScheduledKernel& scheduled) const {
    const codegen::Outline outline(scheduled);
    List<CompiledKernel::Program> programs;
    for (int number = 0; number < scheduled.program_count(); ++number) {
      programs.push_back({codegen::emit(outline, number)});
      check_limits(op, programs.back().source);
    }
    return programs;
  }

  /// Schedules the kernel, and finds or builds its programs.
  CompiledKernel compile(const char* op, const ir::Kernel& kernel, const codegen::Tuning& tuning) {
    for (codegen::DeviceLimits allowed = limits;;) {
      const codegen::ScheduledKernel scheduled(kernel, codegen::choose_schedule(kernel, allowed, tuning));
      CompiledKernel compiled{scheduled, find_or_build(op, scheduled)};
      // A kernel that needs many registers may allow a smaller group than its device does.
      allowed.max_group = largest_group(compiled);
      if (allowed.max_group >= compiled.scheduled.schedule.group_size) return compiled;
    }
  }

  Runtime& runtime;
  const codegen::DeviceLimits limits;
  const List<codegen::Tuning> candidates;
  TapTables tables;

 private:
  void check_limits(const char* op, const codegen::RenderedKernel& source) const {
    if (source.uses_double) check_support(op, runtime, Type::f64);
    std::size_t bytes = 0;
    for (const codegen::Argument& argument : source.arguments) bytes += size_in_bytes(argument);
    if (bytes > runtime.info().max_argument_bytes) {
      fail<DeviceError>(
          op, "one operator needs {} bytes of kernel arguments, but '{}' allows {}; give it fewer operands or axes",
          bytes, runtime.name(), runtime.info().max_argument_bytes);
    }
  }

  std::span<const CompiledKernel::Program> find_or_build(const char* op, const codegen::ScheduledKernel& scheduled) {
    codegen::Outline outline(scheduled);
    std::unique_lock lock(mutex_);
    if (const auto found = built_.find(outline); found != built_.end()) return found->second;
    lock.unlock();
    List<CompiledKernel::Program> programs = emit(op, scheduled);
    build(programs);
    lock.lock();
    return built_.try_emplace(std::move(outline), std::move(programs)).first->second;
  }

  void build(std::span<CompiledKernel::Program> programs) {
    // Each program costs tens of milliseconds however small it is. NVIDIA's driver is known to build several at once.
    List<std::future<void>> builds;
    for (CompiledKernel::Program& each : programs) {
      const bool overlaps = !builds.empty() && runtime.info().is_nvidia;
      builds.push_back(std::async(overlaps ? std::launch::async : std::launch::deferred,
                                  [this, &each] { each.program = runtime.build(each.source.text, options_).get(); }));
    }
    for (std::future<void>& pending : builds) pending.get();
  }

  [[nodiscard]] Index largest_group(const CompiledKernel& compiled) const {
    Index largest = limits.max_group;
    // NVIDIA's driver reports 256 for every kernel, but compiles each to fit the group size that it declares.
    if (runtime.info().is_nvidia) return largest;
    for (const CompiledKernel::Program& each : compiled.programs)
      largest = std::min(largest, static_cast<Index>(each.program->max_work_group()));
    return largest;
  }

  const std::string options_;
  std::mutex mutex_;
  std::unordered_map<codegen::Outline, List<CompiledKernel::Program>, codegen::Outline::Hash> built_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
