// Finding devices.
#pragma once

#include <cstdlib>
#include <sinter/core/device.hpp>
#include <sinter/core/drivers.hpp>
#include <sinter/cpu/backend.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)
namespace sinter::inline SINTER_ABI {

SINTER_ENTRY Device Device::cpu() { return detail::device_of(detail::cpu::backend()); }

SINTER_ENTRY std::vector<Device> devices() {
  std::vector<Device> found{Device::cpu()};
  for (detail::Backend* backend : detail::drivers::opencl_devices()) found.push_back(detail::device_of(*backend));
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
  if (detail::Backend* backend = detail::drivers::find_opencl(name)) return detail::device_of(*backend);
  if (name.empty())
    detail::fail<DeviceError>("Device::opencl", "there is no OpenCL device; present: {}", detail::list_devices());
  detail::fail<DeviceError>("Device::opencl", "no OpenCL device or platform matches '{}'; present: {}", name,
                            detail::list_devices());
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
  if (detail::Backend* gpu = detail::drivers::first_gpu()) return detail::device_of(*gpu);
  return Device::cpu();
}

}  // namespace sinter::inline SINTER_ABI
// NOLINTEND(misc-definitions-in-headers)
