// Stands between the program and the real OpenCL library, to count objects, plant faults and disguise the device.
// With FAKE_DRIVER_VERSION or FAKE_DEVICE_VERSION in the environment, the device reports that instead of its own. With
// FAKE_GPU_FLOATS it is a GPU, whose CL_DEVICE_SINGLE_FP_CONFIG is that number.
#pragma once

#include <atomic>
#include <map>
#include <sinter/opencl/buffer.hpp>
#include <string>
#include <vector>

namespace sinter::test {

struct FakeDriver {
  /// Makes the next `times` calls give `status` and do nothing.
  struct Fault {
    cl_int status = CL_SUCCESS;
    int times = 0;
  };
  static constexpr int always = 1 << 30;

  /// What devices that are adopted afterwards, or their platforms, answer to a query.
  template <class Number>
  void answer(cl_uint query, Number number) {
    answers[query].assign(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void answer(cl_uint query, const char* text) { answers[query] = std::string(text) + '\0'; }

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
  /// If not null, what this makes of each source is compiled in its place.
  std::string (*rewrite)(const std::string& source) = nullptr;
  /// Every source so far, as it was given.
  std::vector<std::string> sources;

  /// If not 0: what every kernel reports as its largest group; and past which it fails to build, or to launch.
  std::size_t reported_group = 0;
  std::size_t largest_built_group = 0;
  std::size_t largest_launched_group = 0;
  /// How many launches are let through, whatever their groups, before that last limit holds.
  int spared_launches = 0;
  int refusals = 0;
  /// Of the latest launch.
  std::size_t group = 0;
  cl_uint arguments = 0;

  /// Whether each map is a copy in memory of its own, which is written back when it ends.
  bool maps_are_copies = false;

  std::map<cl_uint, std::string> answers;
};

/// Change it only while no other thread uses OpenCL. Whatever it says, a map for writing that overlaps another fails.
extern FakeDriver& fake_driver;

/// Puts the driver right again, however the test ends. Meanwhile it keeps the sources.
struct Disguise {
  Disguise();
  ~Disguise();
};

/// References to buffers, programs and kernels that have been taken and not released.
extern std::atomic<int> live_opencl_objects;

/// How many threads are waiting for an event now.
extern std::atomic<int> threads_awaiting_events;
/// How many maps of the buffer for writing have not ended.
int open_write_maps(cl_mem buffer);

}  // namespace sinter::test
