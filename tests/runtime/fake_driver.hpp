// Stands between the program and the real OpenCL library, to count objects, plant faults and disguise the device.
// With FAKE_DRIVER_VERSION or FAKE_DEVICE_VERSION in the environment, the device reports that instead of its own.
#pragma once

#include <atomic>
#include <sinter/opencl/buffer.hpp>

namespace sinter::test {

struct FakeDriver {
  /// Makes the next `times` calls give `status` and do nothing.
  struct Fault {
    cl_int status = CL_SUCCESS;
    int times = 0;
  };
  static constexpr int always = 1 << 30;

  Fault create_buffer;
  Fault first_use;
  Fault load_binary;
  Fault build;
  Fault create_kernel;
  Fault set_argument;
  Fault launch;
  Fault read;
  Fault write;
  Fault finish;
  /// Compiled in place of each source, if not null.
  const char* source = nullptr;

  /// These reach devices that are adopted afterwards.
  bool has_own_memory = false;
  cl_ulong memory_bytes = 0;
};

/// Change it only while no other thread uses OpenCL.
extern FakeDriver fake_driver;

/// References to buffers, programs and kernels that have been taken and not released.
extern std::atomic<int> live_opencl_objects;

}  // namespace sinter::test
