// OpenCL's own handles, for the opt-in headers. opencl/adoption.hpp defines these, so that this needs no Boost.
#pragma once

#include <sinter/core/trace.hpp>
#include <sinter/core/window.hpp>
#include <sinter/opencl/buffer.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// The same device for the same queue.
SINTER_ENTRY Device adopt_queue(cl_command_queue queue);

/// Both throw a `DeviceError` unless it is an OpenCL device.
SINTER_ENTRY cl_command_queue native_queue(std::string_view op, detail::Backend& backend);
SINTER_ENTRY cl_context native_context(std::string_view op, detail::Backend& backend);

/// A window on the caller's buffer, whose element 0 is `offset` elements into it.
SINTER_ENTRY Operand adopt_buffer(cl_mem memory, Type type, bool writable, const Shape& shape, const Strides& strides,
                                  Index offset, Device device);

/// Work that another library enqueues.
class ForeignWork {
 public:
  /// Sets `*done`, unless that is null, to the event of its last command.
  virtual cl_int enqueue(cl_command_queue queue, cl_event* done) = 0;

 protected:
  ~ForeignWork() = default;
};

/// Counts, traces and bounds `work` as one launch.
SINTER_ENTRY void submit(detail::Backend& backend, const TraceLabel& label, std::size_t work_items, ForeignWork& work);

}  // namespace sinter::inline SINTER_ABI::detail::opencl
