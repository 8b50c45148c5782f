// Drivers that allow a kernel a smaller work-group than their device has, or fewer arguments.
#include <numeric>

#include "fake_driver.hpp"
#include "own_cache.hpp"
#include "own_queue.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

bool adds_one(Device device, Index count) {
  const Values x = random_integers(count, /*seed=*/1, -100, 100);
  Values expected = x;
  for (double& value : expected) value += 1;
  return to_values(make_tensor<float>(x, device) + 1.f) == expected;
}

/// A GPU so wide that it splits a long row among many groups.
Device fresh_wide_gpu() {
  fake_driver.answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  fake_driver.answer(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{1024});
  return fresh_device();
}

}  // namespace

TEST_CASE("a group that is refused is halved until one is not, and is never tried again", "[groups]") {
  const OwnCache cache;
  const Disguise disguise;
  const auto limit = GENERATE(&FakeDriver::largest_built_group, &FakeDriver::largest_launched_group);
  fake_driver.*limit = 8;
  const Device device = fresh_device();
  CHECK(adds_one(device, 1000));
  CHECK(fake_driver.group == 8);
  CHECK(fake_driver.refusals >= 2);

  fake_driver.refusals = 0;
  CHECK(adds_one(device, 2000));
  // This knows only what is on disk.
  const Device later = fresh_device();
  CHECK(adds_one(later, 3000));
  CHECK(later.stats().compilations == 0);
  CHECK(fake_driver.refusals == 0);
}

TEST_CASE("a failure that passes, or that no size mends, is not taken for a refusal", "[groups]") {
  const OwnCache cache;
  const Disguise disguise;
  const Device device = fresh_device();
  REQUIRE(adds_one(device, 1000));
  const std::size_t usual = fake_driver.group;

  fake_driver.launch = {CL_OUT_OF_RESOURCES, 1};
  CHECK(adds_one(device, 1000));
  CHECK(fake_driver.group == usual);

  fake_driver.launch = {CL_INVALID_WORK_GROUP_SIZE, FakeDriver::always};
  CHECK(throws<DeviceError>([&] { adds_one(device, 1000); }, {"launching a kernel", "-54"}));
  fake_driver.launch = {};
  CHECK(adds_one(device, 2000));
  CHECK(fake_driver.group == usual);
}

TEST_CASE("a plan whose second launch is refused starts again, in place and with more scratch memory", "[groups]") {
  const OwnCache cache;
  const Disguise disguise;
  const Device device = fresh_wide_gpu();
  Values x = random_integers(1 << 18, /*seed=*/2, -4, 4);
  const Tensor<float> row = make_tensor<float>(x, device);
  const Plan plan = prepare(row, row - sum(row));
  fake_driver.largest_launched_group = 64;
  fake_driver.spared_launches = 1;
  plan.run();

  const double total = std::accumulate(x.begin(), x.end(), 0.0);
  for (double& value : x) value -= total;
  CHECK(close(to_values(row), x));
  CHECK(fake_driver.refusals > 0);
  const Stats before = device.stats();
  plan.run();
  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
}

TEST_CASE("only NVIDIA's own driver is not believed about a kernel's largest group", "[groups]") {
  const Disguise disguise;
  const std::string vendor = GENERATE("NVIDIA Corporation", "Mesa/X.org");
  fake_driver.answer(CL_DEVICE_VENDOR_ID, cl_uint{0x10de});
  fake_driver.answer(CL_DEVICE_VENDOR, "NVIDIA Corporation");
  fake_driver.answer(CL_PLATFORM_VENDOR, vendor.c_str());
  fake_driver.reported_group = 8;
  CHECK(adds_one(fresh_device(), 1000));
  CHECK((fake_driver.group == 8) == (vendor == "Mesa/X.org"));
}

TEST_CASE("a kernel has at most 128 arguments where the device has 1024 bytes for them", "[groups]") {
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{1024});
  const Device device = fresh_device();
  // Each term has a buffer, an offset and five strides. Element i of term k is i + 1000 k, with its axes reversed.
  constexpr int terms = 17;
  constexpr int size = 64;
  Lazy<float> total = zeros<float>({2, 2, 2, 2, 2, 2}, device);
  for (int k = 0; k < terms; ++k) {
    Values spaced(size + k);
    std::iota(spaced.begin(), spaced.end(), 1000 * k - k);
    const auto term = reshape(slice(make_tensor<float>(spaced, device), 0, k, to_end), {2, 2, 2, 2, 2, 2});
    total = total + permute(term, {5, 4, 3, 2, 1, 0});
  }
  REQUIRE(explain(total).kernel_count() == 1);
  REQUIRE_THAT(explain(total).source(), contains("uint2 pair"));

  Values expected(size);
  for (unsigned i = 0; i < size; ++i) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 6; ++bit) reversed |= (i >> bit & 1U) << (5 - bit);
    expected[i] = terms * reversed + 500.0 * terms * (terms - 1);
  }
  CHECK(close(to_values(total), expected));
  CHECK(fake_driver.arguments <= 128);
}
