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
  for (detail::Backend* backend : detail::drivers::gles_devices()) found.push_back(detail::device_of(*backend));
  return found;
}

namespace detail {

[[gnu::cold]] inline std::string list_devices() {
  std::string list;
  for (const Device device : devices()) list.append(format(list.empty() ? "'{}'" : ", '{}'", {device.name()}));
  return list;
}

/// `found`, unless it is null. `lack` is why there is no device of its kind at all, or is empty.
inline Device found_device(const char* op, Backend* found, const char* kind, std::string_view name,
                           const std::string& lack) {
  if (found != nullptr) return device_of(*found);
  const std::string wanted = name.empty() ? "" : format(" whose own or whose driver's name has '{}'", {name});
  fail<DeviceError>(op, "there is no {} device{}{}{}; present: {}", kind, wanted, lack.empty() ? "" : ", since ", lack,
                    list_devices());
}

}  // namespace detail

SINTER_ENTRY Device Device::opencl(std::string_view name) {
  return detail::found_device("Device::opencl", detail::drivers::find_opencl(name), "OpenCL", name,
                              detail::drivers::opencl_lack());
}

SINTER_ENTRY Device Device::gles(std::string_view name) {
  return detail::found_device("Device::gles", detail::drivers::find_gles(name), "OpenGL ES 3.1", name,
                              detail::drivers::gles_lack());
}

SINTER_ENTRY Device default_device() {
  const char* setting = std::getenv("SINTER_DEVICE");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "cpu") return Device::cpu();
  const std::size_t colon = std::min(name.find(':'), name.size());
  const std::string_view wanted = name.substr(std::min(colon + 1, name.size()));
  if (name.substr(0, colon) == "opencl") return Device::opencl(wanted);
  if (name.substr(0, colon) == "gles") return Device::gles(wanted);
  if (!name.empty()) {
    detail::fail<DeviceError>(
        "default_device", "SINTER_DEVICE is '{}', but must be cpu, opencl, opencl:NAME, gles or gles:NAME; present: {}",
        name, detail::list_devices());
  }
  if (detail::Backend* gpu = detail::drivers::first_opencl_gpu()) return detail::device_of(*gpu);
  if (detail::Backend* gpu = detail::drivers::first_gles_gpu()) return detail::device_of(*gpu);
  return Device::cpu();
}

}  // namespace sinter::inline SINTER_ABI
// NOLINTEND(misc-definitions-in-headers)
