// What every test needs: the devices under test, seeded data, and comparison with references computed in double.
//
//   const Device device = each_device();
//   const Values x = random_values(257, /*seed=*/1);
//   CHECK(close(to_values(relu(make_tensor<float>(x, device))), expected, {.relative = 1e-6}));
#pragma once

#include <exception>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "catch.hpp"
#include "values.hpp"

namespace sinter::test {

/// The device that SINTER_DEVICE names; when it is unset, the CPU and the default OpenCL device.
const std::vector<Device>& test_devices();

bool is_gles(Device device);

/// Runs the rest of the calling test case once for each of test_devices().
Device each_device();

Verdict throws_if(bool (*has_type)(const std::exception&), const std::function<void()>& action,
                  std::initializer_list<const char*> fragments);

/// Passes when `action` throws an `Exception` whose message contains every fragment.
template <class Exception>
Verdict throws(const std::function<void()>& action, std::initializer_list<const char*> fragments = {}) {
  const auto has_type = [](const std::exception& error) { return dynamic_cast<const Exception*>(&error) != nullptr; };
  return throws_if(has_type, action, fragments);
}

}  // namespace sinter::test

template <>
struct Catch::StringMaker<sinter::test::Verdict> {
  static std::string convert(const sinter::test::Verdict& verdict) { return verdict ? "as expected" : verdict.fault; }
};
