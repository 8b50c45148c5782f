#include <numeric>
#include <thread>

#include "fake_driver.hpp"
#include "own_queue.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// With the faults that `plant` sets, an evaluation must throw, leak nothing and write nothing; and then work.
void check_recovery(const std::function<void()>& plant, std::initializer_list<const char*> fragments,
                    bool kernel_is_built = false) {
  const Device device = fresh_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f}, device);
  const Tensor<float> out = from_host({7.f, 7.f, 7.f}, device);
  if (kernel_is_built) prepare(out, x + 1.f);
  const int objects = live_opencl_objects;
  const Stats before = device.stats();
  {
    const Disguise disguise;
    plant();
    CHECK(throws<DeviceError>([&] { out.assign(x + 1.f); }, fragments));
  }
  CHECK(live_opencl_objects == objects);
  CHECK(device.stats().bytes_in_use == before.bytes_in_use);
  CHECK(device.stats().launches == before.launches);
  CHECK(close(to_values(out), {7, 7, 7}));

  out.assign(x + 1.f);
  CHECK(close(to_values(out), {2, 3, 4}));
}

}  // namespace

TEST_CASE("a kernel that fails to build throws the build log, and the next call works", "[faults]") {
  check_recovery(
      [] {
        fake_driver.load_binary = {CL_INVALID_BINARY, FakeDriver::always};
        fake_driver.rewrite = [](const std::string& /*source*/) { return std::string("#error the planted fault\n"); };
      },
      {"build log", "the planted fault"});
  check_recovery([] { fake_driver.build = {CL_OUT_OF_HOST_MEMORY, FakeDriver::always}; }, {"building a kernel", "-6"});
  check_recovery([] { fake_driver.create_kernel = {CL_OUT_OF_RESOURCES, FakeDriver::always}; }, {"kernel", "-5"});
}

TEST_CASE("a launch that fails throws, and the next call works", "[faults]") {
  check_recovery([] { fake_driver.launch = {CL_OUT_OF_HOST_MEMORY, 1}; }, {"launching a kernel", "-6"}, true);
  check_recovery([] { fake_driver.set_argument = {CL_OUT_OF_HOST_MEMORY, 1}; }, {"launching a kernel", "-6"}, true);
  check_recovery(
      [] {
        fake_driver.launch = {CL_MEM_OBJECT_ALLOCATION_FAILURE, FakeDriver::always};
      },
      {"out of memory", "bytes in use"}, true);
}

TEST_CASE("a saved binary that the driver rejects is rebuilt quietly", "[faults]") {
  CHECK(close(to_values(from_host({1.f, 2.f, 3.f}, fresh_device()) + 1.f), {2, 3, 4}));
  const Disguise disguise;
  const Device device = fresh_device();
  fake_driver.load_binary = {CL_INVALID_BINARY, 1};
  CHECK(close(to_values(from_host({1.f, 2.f, 3.f}, device) + 1.f), {2, 3, 4}));
  CHECK(device.stats().compilations == 1);
}

TEST_CASE("an allocation that fails, at once or at first use, is tried again with the pool emptied", "[faults]") {
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE});
  const Device device = fresh_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f}, device);
  uninitialized<float>({1000}, device);
  REQUIRE(device.stats().bytes_pooled > 0);

  auto fault = GENERATE(&FakeDriver::create_buffer, &FakeDriver::first_use, &FakeDriver::launch);
  fake_driver.*fault = {CL_MEM_OBJECT_ALLOCATION_FAILURE, 1};
  const Tensor<float> y = x + 1.f;
  CHECK(device.stats().bytes_pooled == 0);
  CHECK(close(to_values(y), {2, 3, 4}));
}

TEST_CASE("an allocation that keeps failing gives the sizes and leaves the tensor as it was", "[faults]") {
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE});
  const Device device = fresh_device();
  Tensor<float> x = make_tensor<float>(Values(256, 1), device);
  const Tensor<float> other = x + 1.f;
  const int objects = live_opencl_objects;

  auto fault = GENERATE(&FakeDriver::create_buffer, &FakeDriver::first_use);
  fake_driver.*fault = {CL_MEM_OBJECT_ALLOCATION_FAILURE, FakeDriver::always};
  CHECK(throws<DeviceError>([&] { x = other + 1.f; }, {"out of memory", "1024 bytes", "2048 in use"}));
  CHECK(live_opencl_objects == objects);
  CHECK(close(to_values(x), Values(256, 1)));

  fake_driver.*fault = {};
  x = other + 1.f;
  CHECK(close(to_values(x), Values(256, 3)));
}

TEST_CASE("a driver that would overcommit is held to the memory that it reports", "[faults]") {
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{1} << 20U);
  const Device device = fresh_device();
  uninitialized<std::uint8_t>({256 << 10}, device);
  const auto most = uninitialized<std::uint8_t>({896 << 10}, device);
  CHECK(throws<DeviceError>([&] { uninitialized<std::uint8_t>({256 << 10}, device); }, {"262144", "917504"}));
}

TEST_CASE("transfers through pinned memory are exact around its sizes, and recover from faults", "[faults]") {
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE});
  const Device device = fresh_device();
  constexpr int chunk = 1 << 19;
  for (const int count : {100, chunk / 8, chunk - 1, chunk, chunk + 1, 3 * chunk + 5}) {
    CAPTURE(count);
    std::vector<std::int32_t> values(count);
    std::iota(values.begin(), values.end(), count);

    fake_driver.write = {CL_OUT_OF_RESOURCES, 1};
    CHECK(throws<DeviceError>([&] { from_host(values, device); }, {"copying to the device"}));
    std::vector<std::int32_t> overwritten = values;
    const Tensor<std::int32_t> x = from_host(overwritten, device);
    overwritten.assign(count, 0);

    fake_driver.read = {CL_OUT_OF_RESOURCES, 1};
    CHECK(throws<DeviceError>([&] { static_cast<void>(x.to_vector()); }, {"copying from the device"}));
    CHECK((x.to_vector() == values));
    CHECK((slice(x, 0, 3, to_end).to_vector() == std::vector(values.begin() + 3, values.end())));
  }
}

TEST_CASE("a fault inside the device comes at the next wait", "[faults]") {
  const Disguise disguise;
  const Device device = fresh_device();
  fake_driver.finish = {CL_OUT_OF_RESOURCES, 1};
  CHECK(throws<DeviceError>([&] { device.synchronize(); }, {"waiting for the device", "-5"}));
  CHECK_NOTHROW(device.synchronize());
}

TEST_CASE("a caller gets at most 512 launches ahead of a stalled device", "[faults]") {
  const Device device = fresh_device();
  const Tensor<float> total = from_host({0.f, 0.f, 0.f}, device);
  Plan plan = prepare(total, total + 1.f);
  cl_event gate = clCreateUserEvent(opencl::context(device), nullptr);
  REQUIRE(clEnqueueBarrierWithWaitList(opencl::queue(device), 1, &gate, nullptr) == CL_SUCCESS);

  std::atomic<bool> is_done = false;
  std::thread caller([&] {
    for (int run = 0; run < 2000; ++run) plan.run();
    is_done = true;
  });
  // No event of this queue can pass the gate, so a caller that waits for one has got as far as it can.
  while (threads_awaiting_events == 0 && !is_done) std::this_thread::yield();
  const std::uint64_t ahead = device.stats().launches;
  clSetUserEventStatus(gate, CL_COMPLETE);
  caller.join();
  clReleaseEvent(gate);

  CHECK(ahead <= 512);
  CHECK(close(to_values(total), {2000, 2000, 2000}));
}
