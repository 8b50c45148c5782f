// Checks and takes on the queues and buffers of other OpenCL code.
#pragma once

#include <sinter/gpu/wrapping.hpp>
#include <sinter/opencl/discovery.hpp>
#include <sinter/opencl/native.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline Queue& queue_of(std::string_view op, detail::Backend& backend) {
  if (backend.kind() != detail::Backend::Kind::opencl) {
    fail<DeviceError>(op, "'{}' is not an OpenCL device; use Device::opencl() or opencl::device(queue)",
                      backend.name());
  }
  return static_cast<Backend&>(backend).queue();
}

inline void check_adoptable(std::string_view op, const compute::command_queue& queue) {
  if ((queue.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail<ArgumentError>(op,
                        "the queue is out-of-order, but an in-order queue is needed; create it without "
                        "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  }
  const compute::device device = queue.get_device();
  if (!is_usable(device)) {
    fail<DeviceError>(op, "'{}' has {}, but an available device with OpenCL 1.2 is needed", device.name(),
                      device.version());
  }
}

inline void check_adoptable(std::string_view op, const compute::buffer& buffer, bool writable, cl_context context) {
  if (buffer.get_memory_type() != CL_MEM_OBJECT_BUFFER) {
    fail<ArgumentError>(op, "the memory object is an image or a pipe, but a buffer is needed");
  }
  if (buffer.get_info<cl_context>(CL_MEM_CONTEXT) != context) {
    fail<DeviceError>(op,
                      "the buffer is from another context than the device; pass opencl::device(queue) with a queue of "
                      "the buffer's context, or create the buffer in opencl::context(device)");
  }
  const cl_mem_flags flags = buffer.get_memory_flags();
  if (writable && (flags & CL_MEM_READ_ONLY) != 0) {
    fail<ArgumentError>(op, "the buffer is CL_MEM_READ_ONLY, but the view could write; use wrap<const T>");
  }
  if (!writable && (flags & CL_MEM_WRITE_ONLY) != 0) {
    fail<ArgumentError>(op, "the buffer is CL_MEM_WRITE_ONLY, but a view of const elements can only read");
  }
}

// NOLINTBEGIN(misc-definitions-in-headers): with separate compilation, one source file includes this.

SINTER_ENTRY Device adopt_queue(cl_command_queue queue) {
  constexpr std::string_view op = "opencl::device";
  if (queue == nullptr) fail<ArgumentError>(op, "the queue is null");
  if (const std::string fault = library().fault(); !fault.empty()) fail<DeviceError>(op, "{}", fault);

  // Each of these holds its queue for good, so a handle never comes to mean another queue.
  struct Known {
    std::mutex mutex;
    List<Backend*> backends = all_backends();
  };
  static auto* const known = new Known;
  const std::lock_guard lock(known->mutex);
  for (Backend* backend : known->backends) {
    if (backend->works_on(queue)) return device_of(*backend);
  }
  return checked("adopting a queue", [&] {
    const compute::command_queue adopted(queue);
    check_adoptable(op, adopted);
    return device_of(*known->backends.emplace_back(new Backend(adopted)));
  });
}

SINTER_ENTRY cl_command_queue native_queue(std::string_view op, detail::Backend& backend) {
  return queue_of(op, backend).get();
}

SINTER_ENTRY cl_context native_context(std::string_view op, detail::Backend& backend) {
  return queue_of(op, backend).context();
}

SINTER_ENTRY Operand adopt_buffer(cl_mem memory, Type type, bool writable, const Shape& shape, const Strides& strides,
                                  Index offset, Device device) {
  constexpr std::string_view op = "opencl::wrap";
  cl_context context = native_context(op, backend_of(device));
  auto& backend = static_cast<Backend&>(backend_of(device));
  check_support(op, backend, type);
  checked_span(op, shape, strides);
  if (memory == nullptr) fail<ArgumentError>(op, "the buffer is null");

  return checked("adopting a buffer", [&] {
    const compute::buffer buffer(memory);
    check_adoptable(op, buffer, writable, context);
    const auto bytes = static_cast<Index>(buffer.size());
    gpu::check_within_buffer(op, bytes, type, shape, strides, offset);
    auto* parent = buffer.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
    const auto origin = buffer.get_info<std::size_t>(CL_MEM_OFFSET);
    Ref<Storage> storage = backend.borrow(memory, parent != nullptr ? parent : memory, origin, bytes);
    // A driver aligns what it allocates, but may use the caller's own memory where it lies.
    const auto address = reinterpret_cast<std::uintptr_t>(buffer.get_host_ptr());
    const auto element_bytes = static_cast<std::uintptr_t>(size_of(type));
    storage->skew = address % element_bytes != 0 ? 1 : address / element_bytes % codegen::most_lanes;
    return make_window(std::move(storage), type, offset, shape, strides);
  });
}

SINTER_ENTRY void submit(detail::Backend& backend, const TraceLabel& label, std::size_t work_items, ForeignWork& work) {
  static_cast<Backend&>(backend).submit(
      label, work_items, [&](cl_command_queue queue, cl_event* done) { return work.enqueue(queue, done); });
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::opencl
