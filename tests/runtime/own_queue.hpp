// What a program with OpenCL code of its own would have.
#pragma once

#include <sinter/interop/opencl.hpp>

#include "support/support.hpp"

namespace sinter::test {

inline cl_device_id tested_device_id() {
  cl_device_id id = nullptr;
  REQUIRE(clGetCommandQueueInfo(opencl::queue(Device::opencl()), CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, nullptr) ==
          CL_SUCCESS);
  return id;
}

/// A device with an empty pool and no kernels in memory, on a new queue whose own reference is already released.
inline Device fresh_device() {
  cl_command_queue queue = clCreateCommandQueue(opencl::context(Device::opencl()), tested_device_id(), 0, nullptr);
  const Device device = opencl::device(queue);
  clReleaseCommandQueue(queue);
  return device;
}

}  // namespace sinter::test
