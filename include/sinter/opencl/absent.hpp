// What stands for OpenCL in a build with SINTER_NO_OPENCL.
#pragma once

#include <sinter/core/drivers.hpp>

namespace sinter::inline SINTER_ABI::detail::drivers {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY std::vector<Backend*> opencl_devices() { return {}; }
SINTER_ENTRY std::string opencl_lack() { return "this program is built with SINTER_NO_OPENCL"; }
SINTER_ENTRY Backend* find_opencl(std::string_view /*name*/) { return nullptr; }
SINTER_ENTRY Backend* first_opencl_gpu() { return nullptr; }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::drivers
