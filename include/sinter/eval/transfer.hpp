// Moves elements to the host, and from one device to another.
#pragma once

#include <sinter/eval/run.hpp>

namespace sinter::inline SINTER_ABI::detail {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY void read_elements(const Operand& window, void* to) {
  constexpr const char* op = "to_vector";
  check_has_data(op, *window->source);
  Backend& cpu = backend_of(Device::cpu());
  Backend& backend = window->backend() != nullptr ? *window->backend() : cpu;
  const Index size = size_of(window->type);
  if (window->is_stored() && window->dense) {
    check_readable(op, window->storage());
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
  if (window->backend() != &backend && window->source->has_data) check_not_recording("to");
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
