// The drivers of a build with OpenCL.
#pragma once

#include <sinter/core/drivers.hpp>
#include <sinter/opencl/adoption.hpp>
#include <sinter/opencl/discovery.hpp>

namespace sinter::inline SINTER_ABI::detail::drivers {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY std::vector<Backend*> opencl_devices() {
  const List<opencl::Backend*> found = opencl::all_backends();
  return {found.begin(), found.end()};
}

SINTER_ENTRY std::string opencl_lack() { return opencl::library().fault(); }
SINTER_ENTRY Backend* find_opencl(std::string_view name) { return opencl::find_backend(name); }
SINTER_ENTRY Backend* first_opencl_gpu() { return opencl::first_gpu(); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::drivers
