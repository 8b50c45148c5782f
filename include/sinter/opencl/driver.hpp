// Boost.Compute's handle classes, and the driver's failures as DeviceErrors.
#pragma once

// First, since it chooses the OpenCL version.
#include <sinter/opencl/buffer.hpp>

#include <boost/compute/command_queue.hpp>
#include <boost/compute/platform.hpp>
#include <sinter/core/error.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

namespace compute = boost::compute;

[[noreturn, gnu::cold]] inline void fail_with(cl_int status, std::string_view action) {
  fail<DeviceError>("OpenCL", "{} failed with error {} ({})", action, status, compute::opencl_error::to_string(status));
}

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) fail_with(status, action);
}

/// Runs calls into Boost.Compute, which has an exception type of its own.
template <class Calls>
auto checked(std::string_view action, Calls calls) {
  try {
    return calls();
  } catch (const compute::opencl_error& error) {
    fail_with(error.error_code(), action);
  }
}

inline bool means_no_room(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
}

/// Waits for `event`, if there is one, and lets go of it even if its command failed.
inline void await(compute::event& event) {
  const compute::event last = std::move(event);
  if (last.get() == nullptr) return;
  cl_event handle = last.get();
  check(clWaitForEvents(1, &handle), "waiting for the device");
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
