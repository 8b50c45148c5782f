// From a kernel to built programs, for one device.
#pragma once

#include <exception>
#include <sinter/core/hash_index.hpp>
#include <sinter/core/window.hpp>
#include <sinter/opencl/generator.hpp>
#include <sinter/opencl/runtime.hpp>
#include <sinter/opencl/tap_tables.hpp>
#include <thread>

#include <sinter/core/optimize_lightly.hpp>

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
  struct Built {
    codegen::Outline outline;
    List<CompiledKernel::Program> programs;
  };

  /// The building of one program, on a thread of its own or by whoever waits for it.
  struct Build {
    ~Build() {
      if (thread.joinable()) thread.join();
    }

    void run() noexcept {
      try {
        wanted.program = compiler.runtime.build(wanted.source.text, compiler.options_);
      } catch (...) {
        failure = std::current_exception();
      }
    }

    void await() {
      thread.joinable() ? thread.join() : run();
      if (failure) std::rethrow_exception(failure);
    }

    Compiler& compiler;
    CompiledKernel::Program& wanted;
    std::exception_ptr failure{};
    std::thread thread{};
  };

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
    const ir::Word hash = outline.hash();
    std::unique_lock lock(mutex_);
    const auto is_same = [&](int number) { return built_[number]->outline == outline; };
    if (const int found = places_.find(hash, is_same); found != HashIndex::absent) return built_[found]->programs;
    lock.unlock();
    List<CompiledKernel::Program> programs = emit(op, scheduled);
    build(programs);
    lock.lock();
    // Another thread may have added an equal one by now. Either serves.
    built_.push_back(make_owned<Built>(Built{std::move(outline), std::move(programs)}));
    places_.add(hash, static_cast<int>(built_.size()) - 1);
    return built_.back()->programs;
  }

  void build(std::span<CompiledKernel::Program> programs) {
    // Each program costs tens of milliseconds however small it is. NVIDIA's driver is known to build several at once.
    List<Owned<Build>> builds;
    for (CompiledKernel::Program& each : programs) {
      Build& added = *builds.emplace_back(new Build{*this, each});
      if (builds.size() > 1 && runtime.info().is_nvidia) added.thread = std::thread([&added] { added.run(); });
    }
    for (const Owned<Build>& pending : builds) pending->await();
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
  List<Owned<Built>> built_;
  HashIndex places_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#include <sinter/core/restore_optimization.hpp>
