// Hands planned steps to a back end. This is the one place that picks which.
#pragma once

#include <sinter/core/trace.hpp>
#include <sinter/cpu/backend.hpp>
#include <sinter/eval/assigner.hpp>
#include <sinter/plan/planner.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/opencl/executable.hpp>
#endif

namespace sinter::inline SINTER_ABI::detail {

inline PlanTarget target_for(Backend& backend) {
#ifndef SINTER_NO_OPENCL
  if (backend.kind() == Backend::Kind::opencl)
    return {.backend = &backend, .recomputes_taps = true, .fits = opencl::arguments_fit};
#endif
  return {.backend = &backend};
}

inline Ref<Executable> prepare_step(const Step& step) {
  if (step.call != nullptr) return step.call->prepare_call(step.inputs, step.outputs[0]);
#ifndef SINTER_NO_OPENCL
  if (step.kernel.backend->kind() == Backend::Kind::opencl) return opencl::prepare(step.kernel, step.op);
#endif
  return cpu::prepare(step.kernel);
}

/// The OpenCL C of each launch of a step; none for the CPU or a library call.
inline std::vector<std::string> sources_of([[maybe_unused]] const Step& step) {
#ifndef SINTER_NO_OPENCL
  if (step.call == nullptr && step.kernel.backend->kind() == Backend::Kind::opencl)
    return opencl::sources(step.kernel, step.op);
#endif
  return {};
}

/// Checks everything about `assignments` but whether their memory is mapped, and gives their device, if any.
inline Backend* check_assignments(const char* op, std::span<const Assignment> assignments) {
  Backend* backend = nullptr;
  for (const auto& [destination, source] : assignments) {
    check_assignable(op, *destination, *source);
    backend = common_backend(op, backend, destination->backend());
    if (!destination->dense && may_overlap_itself(*destination)) {
      fail<ArgumentError>(op,
                          "the destination, of shape {} and strides {}, has elements that overlap each other; write to "
                          "a view whose elements are distinct",
                          destination->shape, destination->strides);
    }
  }
  return backend;
}

/// Checked assignments, with every kernel compiled and every temporary allocated: so whatever can go wrong on the host
/// does so before anything is written.
class Program {
 public:
  /// With `keep_as`, work that is a single kernel goes to this thread's recent kernels, and is run from there.
  Program(const char* op, Backend& backend, std::span<const Assignment> assignments,
          const cpu::Description* keep_as = nullptr)
      : backend_(backend), planner_(op, target_for(backend), with_data(op, assignments)) {
    if (keep_as != nullptr && planner_.steps.size() == 1) {
      cpu::RecentKernels::keep(*keep_as, planner_.steps[0].kernel);
    } else {
      for (const Step& step : planner_.steps) executables_.push_back(prepare_step(step));
    }
  }

  void reserve() {
    for (const Ref<Executable>& executable : executables_) executable->reserve();
  }

  [[gnu::noinline]] void run(const char* op) {
    for (const Step& step : planner_.steps) {
      for (const Read& read : step.reads) check_unmapped(op, read.window->storage());
      for (const Operand& output : step.outputs) check_unmapped(op, output->storage());
    }
    const Step* step = planner_.steps.data();
    for (const Ref<Executable>& executable : executables_) {
      if (backend_.kind() == Backend::Kind::cpu) {
        const TraceSpan span("kernel", (step++)->op);
        backend_.count_launch();
        executable->run();
      } else {
        executable->run();
      }
    }
  }

 private:
  static std::span<const Assignment> with_data(const char* op, std::span<const Assignment> assignments) {
    for (const auto& [destination, source] : assignments) {
      check_has_data(op, *destination->source);
      check_has_data(op, *source->source);
    }
    return assignments;
  }

  Backend& backend_;
  Planner planner_;
  List<Ref<Executable>> executables_;
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY void run_assignments(const char* op, std::span<const Assignment> assignments) {
  const DefaultFloatMode mode;
  Backend* backend = check_assignments(op, assignments);
  // Inside validate() there is nothing to write, and the checks are all that is wanted.
  for (const Assignment& assignment : assignments) {
    if (!assignment.destination->source->has_data) return;
  }
  if (backend->kind() == Backend::Kind::cpu && !tracing()) {
    const cpu::Description description(assignments);
    if (cpu::RecentKernels::can_keep(description)) {
      if (cpu::RecentKernels::run(description)) return;
      Program program(op, *backend, assignments, &description);
      if (!cpu::RecentKernels::run(description)) program.run(op);
      return;
    }
  }
  Program(op, *backend, assignments).run(op);
}

SINTER_ENTRY void run_map(const char* op, const Operand& destination, const MapParts& parts) {
  const DefaultFloatMode mode;
  if (!tracing() && cpu::run_dense(*destination, parts)) return;
  const Assignment assignment{destination, map_node(op, parts)};
  run_assignments(op, {&assignment, 1});
}

SINTER_ENTRY Operand new_result(const char* op, Type type, const Shape& shape, Backend* backend,
                                std::span<const Operand> inputs) {
  for (const Operand& input : inputs) {
    if (!input->source->has_data) return placeholder(backend, type, shape);
  }
  return allocate(op, backend != nullptr ? *backend : backend_of(default_device()), type, shape);
}

SINTER_ENTRY void read_elements(const Operand& window, void* to) {
  constexpr const char* op = "to_vector";
  check_has_data(op, *window->source);
  Backend& cpu = backend_of(Device::cpu());
  Backend& backend = window->backend() != nullptr ? *window->backend() : cpu;
  const Index size = size_of(window->type);
  if (window->is_stored() && window->dense) {
    check_unmapped(op, window->storage());
    backend.read(window->storage(), window->offset * size, to, window->size * size);
  } else if (&backend == &cpu) {
    const Assignment copy{borrow(op, to, window->type, window->shape, dense_strides(window->shape)), window};
    run_assignments(op, {&copy, 1});
  } else {
    read_elements(copy_to(window, device_of(backend)), to);
  }
}

SINTER_ENTRY Operand copy_to(const Operand& window, Device device) {
  constexpr const char* op = "copy";
  Backend& backend = backend_of(device);
  Operand result = new_result(op, window->type, window->shape, &backend, {&window, 1});
  if (window->size == 0 || !window->source->has_data) return result;
  if (window->backend() == &backend) {
    const Assignment copy{result, window};
    run_assignments(op, {&copy, 1});
  } else if (device.is_cpu()) {
    read_elements(window, result->host());
  } else {
    const Operand host = cpu::is_plain_memory(*window) ? window : copy_to(window, Device::cpu());
    backend.write(result->storage(), 0, host->host(), window->size * size_of(window->type));
  }
  return result;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
