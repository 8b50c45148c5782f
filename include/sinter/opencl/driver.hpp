// The driver's failures as DeviceErrors.
#pragma once

#include <sinter/core/error.hpp>
#include <sinter/gpu/program.hpp>
#include <sinter/opencl/boost_compute.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

namespace compute = boost::compute;

inline bool may_mean_group_refused(cl_int status) {
  return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE || status == CL_OUT_OF_RESOURCES ||
         status == CL_BUILD_PROGRAM_FAILURE;
}

/// Throws the failure of a call that builds or launches a kernel.
[[noreturn, gnu::cold]] inline void fail_for_kernel(cl_int status, std::string_view action,
                                                    std::string_view more = "") {
  const std::string text =
      format("{} failed with error {} ({}){}", {action, status, compute::opencl_error::to_string(status), more});
  if (may_mean_group_refused(status)) fail<gpu::GroupRefused>("OpenCL", "{}", text);
  fail<DeviceError>("OpenCL", "{}", text);
}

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
  check(library().clWaitForEvents(1, &handle), "waiting for the device");
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
