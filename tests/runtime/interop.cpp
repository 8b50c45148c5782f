#include "fake_driver.hpp"
#include "own_queue.hpp"

#include <boost/compute/command_queue.hpp>
#include <numeric>

using namespace sinter;
using namespace sinter::test;

namespace {

namespace compute = boost::compute;

/// A context and queue that Sinter did not make.
struct Application {
  /// Holds 0, 1, 2, ...
  [[nodiscard]] compute::buffer counting(std::size_t count, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.f);
    return {context, count * sizeof(float), flags | CL_MEM_COPY_HOST_PTR, values.data()};
  }

  Values read(const compute::buffer& buffer, std::size_t count) {
    std::vector<float> values(count);
    queue.enqueue_read_buffer(buffer, 0, count * sizeof(float), values.data());
    return {values.begin(), values.end()};
  }

  compute::device hardware{tested_device_id()};
  compute::context context{hardware};
  compute::command_queue queue{context, hardware};
  Device device = opencl::device(queue);
};

Application& application() {
  static auto* const instance = new Application;
  return *instance;
}

}  // namespace

TEST_CASE("a queue always gives the same device, which gives the queue back", "[interop]") {
  Application& app = application();
  CHECK(opencl::device(app.queue.get()) == app.device);
  CHECK(app.device != Device::opencl());
  CHECK(opencl::queue(app.device) == app.queue.get());
  CHECK(opencl::context(app.device) == app.context.get());
  CHECK(opencl::device(opencl::queue(Device::opencl())) == Device::opencl());
}

TEST_CASE("a wrapped buffer is read and written in place, with an offset and a row pitch", "[interop]") {
  Application& app = application();
  const compute::buffer buffer = app.counting(10);
  const View<float> region = opencl::wrap<float>(buffer, {2, 3}, {5, 1}, 2, app.device);
  CHECK(opencl::buffer(region) == buffer.get());
  CHECK(opencl::offset(slice(region, 0, 1, 2)) == 7);

  region.assign(region + 100.f);
  CHECK(close(app.read(buffer, 10), {0, 1, 102, 103, 104, 5, 6, 107, 108, 109}));
  CHECK(opencl::wrap<const float>(buffer.get(), {2}, {-9}, 9, app.device).map().data()[-9] == 0);
}

TEST_CASE("a buffer on the caller's memory may start at any address", "[interop]") {
  // A GPU's schedules rely on alignment wherever they see it.
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_TYPE, GENERATE(cl_device_type{CL_DEVICE_TYPE_CPU}, cl_device_type{CL_DEVICE_TYPE_GPU}));
  const Device device = fresh_device();
  constexpr int side = 32;
  constexpr std::size_t bytes = sizeof(float) * side * side;
  const Values before = random_integers(side * side, /*seed=*/1, -100, 100);
  Values after(before.size());
  for (int i = 0; i < side * side; ++i) after[i] = 2 * before[i % side * side + i / side];

  alignas(128) static std::array<std::byte, bytes + 128> memory;
  Plan plan;
  std::vector<View<float>> views;
  for (const std::size_t start : {0, 1, 4, 8}) {
    CAPTURE(start);
    const compute::buffer buffer(compute::context(opencl::context(device)), bytes, CL_MEM_USE_HOST_PTR, &memory[start]);
    const View<float> view = opencl::wrap<float>(buffer, {side, side}, device);
    view.assign(make_tensor<float>(before, {side, side}, device));
    // The first plan is made for aligned memory, and the others come from it.
    if (views.empty()) {
      plan = prepare(view, view + view);
    } else {
      plan.replace(views.back(), view);
    }
    plan.run();
    CHECK(close(to_values(transpose(view)), after));
    views.push_back(view);
  }
}

TEST_CASE("a view retains the buffer that it wraps, and only while it lives", "[interop]") {
  Application& app = application();
  const compute::buffer buffer = app.counting(3);
  const auto references = [&] { return buffer.get_info<cl_uint>(CL_MEM_REFERENCE_COUNT); };
  const cl_uint before = references();
  {
    const View<float> view = opencl::wrap<float>(buffer, {3}, app.device);
    CHECK(references() == before + 1);
  }
  CHECK(references() == before);

  const View<float> survivor = opencl::wrap<float>(app.counting(3), {3}, app.device);
  CHECK(close(to_values(survivor), {0, 1, 2}));
}

TEST_CASE("Sinter's kernels and the caller's run in order with no wait between them", "[interop]") {
  Application& app = application();
  compute::kernel twice = compute::kernel::create_with_source(
      "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }", "twice", app.context);
  const Tensor<float> x = from_host({0.f, 1.f, 2.f}, app.device);
  twice.set_arg(0, compute::buffer(opencl::buffer(x)));
  for (int round = 0; round < 10; ++round) {
    x.assign(x + 1.f);
    app.queue.enqueue_1d_range_kernel(twice, 0, 3, 0);
  }
  CHECK(close(to_values(x), {2046, 3070, 4094}));
}

TEST_CASE("a buffer that was handed out is never reused for another tensor", "[interop]") {
  Application& app = application();
  const compute::buffer kept(opencl::buffer(from_host({1.f, 2.f, 3.f}, app.device)));
  const Tensor<float> next = from_host({4.f, 5.f, 6.f}, app.device);
  CHECK(close(app.read(kept, 3), {1, 2, 3}));
}

TEST_CASE("overlap is seen between two wraps of a buffer, and between a sub-buffer and its parent", "[interop]") {
  Application& app = application();
  const Index shift = app.hardware.get_info<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8 / sizeof(float);
  const Index count = 64 * shift;
  compute::buffer parent = app.counting(count + shift);
  const View<float> front = opencl::wrap<float>(parent, {count}, app.device);
  const bool through_sub_buffer = GENERATE(false, true);
  const View<float> back =
      through_sub_buffer ? opencl::wrap<float>(parent.create_subbuffer(0, shift * sizeof(float), count * sizeof(float)),
                                               {count}, app.device)
                         : opencl::wrap<float>(parent, {count}, {1}, shift, app.device);

  back.assign(front + 1.f);

  Values expected(count + shift);
  std::iota(expected.begin(), expected.begin() + shift, 0);
  std::iota(expected.begin() + shift, expected.end(), 1);
  CHECK(close(app.read(parent, count + shift), expected));
}

TEST_CASE("a buffer that cannot serve is refused with the reason", "[interop]") {
  Application& app = application();
  const compute::buffer buffer = app.counting(10);
  const auto wrapping = [&](Shape shape, Strides strides, Index offset) {
    return [=, &app] { opencl::wrap<float>(buffer, shape, strides, offset, app.device); };
  };
  CHECK_NOTHROW(wrapping({0}, {1}, 10)());
  CHECK(throws<ArgumentError>(wrapping({2, 3}, {5, 1}, 3), {"opencl::wrap", "too small", "40 bytes", "[2, 3]"}));
  CHECK(throws<ArgumentError>(wrapping({2}, {1}, std::numeric_limits<Index>::max()), {"too small"}));
  CHECK(throws<ArgumentError>(wrapping({2}, {1}, -1), {"before the buffer"}));
  CHECK(throws<ArgumentError>(wrapping({3}, {-2}, 3), {"before the buffer", "least offset is 4"}));
  CHECK(throws<ShapeError>(wrapping({2, 3}, {1}, 0), {"opencl::wrap", "strides"}));

  CHECK(throws<DeviceError>([&] { opencl::wrap<float>(buffer, {10}, Device::opencl()); }, {"another context"}));
  CHECK(throws<DeviceError>([&] { opencl::wrap<float>(buffer, {10}, Device::cpu()); }, {"not an OpenCL device"}));
  CHECK(throws<ArgumentError>([&] { opencl::wrap<float>(nullptr, {1}, app.device); }, {"null"}));

  const compute::buffer read_only = app.counting(2, CL_MEM_READ_ONLY);
  const compute::buffer write_only = app.counting(2, CL_MEM_WRITE_ONLY);
  CHECK(close(to_values(opencl::wrap<const float>(read_only, {2}, app.device)), {0, 1}));
  CHECK(throws<ArgumentError>([&] { opencl::wrap<float>(read_only, {2}, app.device); }, {"wrap<const T>"}));
  CHECK(throws<ArgumentError>([&] { opencl::wrap<const float>(write_only, {2}, app.device); }, {"WRITE_ONLY"}));
}

TEST_CASE("a queue or tensor that cannot serve is refused with the reason", "[interop]") {
  Application& app = application();
  const compute::command_queue unordered(app.context, app.hardware, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  CHECK(throws<ArgumentError>([&] { opencl::device(unordered); }, {"opencl::device", "out-of-order"}));
  CHECK(throws<ArgumentError>([&] { opencl::device(nullptr); }, {"null"}));
  CHECK(throws<DeviceError>([&] { opencl::queue(Device::cpu()); }, {"opencl::queue", "not an OpenCL device"}));
  CHECK(
      throws<DeviceError>([&] { opencl::buffer(from_host({1.f}, Device::cpu())); }, {"opencl::buffer", "to(device)"}));
  CHECK(throws<DeviceError>([&] { from_host({1.f}, app.device) + from_host({1.f}, Device::opencl()); }, {"adopted"}));
}
