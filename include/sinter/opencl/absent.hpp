// The drivers of a build with SINTER_NO_OPENCL.
#pragma once

#include <sinter/core/device.hpp>
#include <sinter/core/drivers.hpp>

namespace sinter::inline SINTER_ABI::detail::drivers {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY std::vector<Backend*> opencl_devices() { return {}; }

SINTER_ENTRY Backend* find_opencl(std::string_view name) {
  fail<DeviceError>("Device::opencl",
                    "'{}' was asked for, but this program is built with SINTER_NO_OPENCL; its only device is '{}'",
                    name.empty() ? "opencl" : name, Device::cpu().name());
}

SINTER_ENTRY Backend* first_gpu() { return nullptr; }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::drivers
