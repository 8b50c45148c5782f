// Finding devices.
#pragma once

#include <cstdlib>
#include <sinter/core/device.hpp>
#include <sinter/cpu/backend.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/opencl/discovery.hpp>
#endif

// NOLINTBEGIN(misc-definitions-in-headers)
namespace sinter::inline SINTER_ABI {

SINTER_ENTRY Device Device::cpu() { return detail::device_of(detail::cpu::backend()); }

SINTER_ENTRY std::vector<Device> devices() {
  std::vector<Device> found{Device::cpu()};
#ifndef SINTER_NO_OPENCL
  for (detail::Backend* backend : detail::opencl::all_backends()) found.push_back(detail::device_of(*backend));
#endif
  return found;
}

namespace detail {

[[gnu::cold]] inline std::string list_devices() {
  std::string list;
  for (const Device device : devices()) list.append(format(list.empty() ? "'{}'" : ", '{}'", {device.name()}));
  return list;
}

}  // namespace detail

SINTER_ENTRY Device Device::opencl(std::string_view name) {
#ifdef SINTER_NO_OPENCL
  detail::fail<DeviceError>(
      "Device::opencl", "'{}' was asked for, but this program is built with SINTER_NO_OPENCL; its only device is '{}'",
      name.empty() ? "opencl" : name, cpu().name());
#else
  if (detail::Backend* backend = detail::opencl::find_backend(name)) return detail::device_of(*backend);
  if (name.empty())
    detail::fail<DeviceError>("Device::opencl", "there is no OpenCL device; present: {}", detail::list_devices());
  detail::fail<DeviceError>("Device::opencl", "no OpenCL device or platform matches '{}'; present: {}", name,
                            detail::list_devices());
#endif
}

SINTER_ENTRY Device default_device() {
  const char* setting = std::getenv("SINTER_DEVICE");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "cpu") return Device::cpu();
  if (name == "opencl") return Device::opencl();
  if (constexpr std::string_view prefix = "opencl:"; name.starts_with(prefix))
    return Device::opencl(name.substr(prefix.size()));
  if (!name.empty()) {
    detail::fail<DeviceError>("default_device",
                              "SINTER_DEVICE is '{}', but must be cpu, opencl or opencl:NAME; present: {}", name,
                              detail::list_devices());
  }
#ifndef SINTER_NO_OPENCL
  if (detail::Backend* gpu = detail::opencl::first_gpu()) return detail::device_of(*gpu);
#endif
  return Device::cpu();
}

}  // namespace sinter::inline SINTER_ABI
// NOLINTEND(misc-definitions-in-headers)
