// The device that a benchmark runs on, and the way to time it.
#pragma once

#include <cstdlib>
#include <sinter/sinter.hpp>
#include <string>

#ifndef SINTER_NO_OPENCL
#include <sinter/interop/opencl.hpp>
#endif

#include "harness/options.hpp"
#include "harness/timing.hpp"

namespace bench {

/// The device that `name` spells as SINTER_DEVICE does, or the default one if it is empty. To be called once.
inline sinter::Device open_device(const std::string& name) {
  if (!name.empty()) setenv("SINTER_DEVICE", name.c_str(), 1);
  return sinter::default_device();
}

inline bool is_gles(sinter::Device device) { return device.name().ends_with("(OpenGL ES)"); }

inline bool is_gpu(sinter::Device device) {
  if (is_gles(device)) return device.name().find("llvmpipe") == std::string::npos;
  bool gpu = false;
#ifndef SINTER_NO_OPENCL
  if (!device.is_cpu()) {
    cl_device_id id = nullptr;
    cl_device_type type = 0;
    clGetCommandQueueInfo(sinter::opencl::queue(device), CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, nullptr);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  }
#endif
  return gpu;
}

inline Method method_for(sinter::Device device, const Options& options) {
  return {.clock = device.is_cpu() && options.threads == 1 ? Clock::processor : Clock::wall,
          .batches = options.batches,
          .calls_per_batch = is_gpu(device) ? std::optional(gpu_calls_per_batch) : std::nullopt,
          .synchronize = [device] { device.synchronize(); }};
}

}  // namespace bench
