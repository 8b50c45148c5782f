// Finding the OpenCL devices.
#pragma once

#include <sinter/core/list.hpp>
#include <sinter/opencl/backend.hpp>
#include <string_view>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline List<Backend*> discover() {
  // A driver's threads inherit the mode of the thread that starts them.
  const DefaultFloatMode mode;
  if (library().missing != nullptr) return {};
  // Boost.Compute's `system` would do, but it brings a default context that is destroyed at exit.
  cl_uint count = 0;
  if (library().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  List<cl_platform_id> platforms(count);
  check(library().clGetPlatformIDs(count, platforms.data(), nullptr), "listing the platforms");

  List<Backend*> found;
  for (cl_platform_id platform : platforms) {
    try {
      for (const compute::device& device : compute::platform(platform).devices()) {
        if (is_usable(device)) found.push_back(new Backend(device));
      }
    } catch (const compute::opencl_error&) {
      // A driver that is installed but broken must not hide the others.
      continue;
    }
  }
  return found;
}

/// Every usable device of every platform, in the drivers' order. None is opened.
inline List<Backend*> all_backends() {
  static const auto* const backends = new List<Backend*>(discover());
  return *backends;
}

/// The best of the devices whose own or whose platform's name contains `name`, or null. One that keeps Sinter's rules
/// for floats comes before one that does not, then a GPU before any other, and then the first.
inline Backend* find_backend(std::string_view name) {
  const auto merit = [](const Backend* backend) {
    return std::pair(backend->info().keeps_the_rules, backend->info().is_gpu);
  };
  Backend* best = nullptr;
  for (Backend* backend : all_backends()) {
    const DeviceInfo& info = backend->info();
    if (!contains_ignoring_case(info.name, name) && !contains_ignoring_case(info.platform_name, name)) continue;
    if (best == nullptr || merit(backend) > merit(best)) best = backend;
  }
  return best;
}

/// The first that keeps the rules, or null.
inline Backend* first_gpu() {
  Backend* best = find_backend("");
  return best != nullptr && best->info().is_gpu && best->info().keeps_the_rules ? best : nullptr;
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#include <sinter/core/restore_optimization.hpp>
