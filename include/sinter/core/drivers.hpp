// How the devices other than the CPU are found. <sinter/implementation.hpp> brings in the definitions that suit the
// build: opencl/present.hpp or opencl/absent.hpp.
#pragma once

#include <sinter/core/backend.hpp>
#include <string_view>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::drivers {

SINTER_ENTRY std::vector<Backend*> opencl_devices();
/// The best whose name, or whose platform's, contains `name`. It may be null, or throw if there is no OpenCL at all.
SINTER_ENTRY Backend* find_opencl(std::string_view name);
/// Null if there is none.
SINTER_ENTRY Backend* first_gpu();

}  // namespace sinter::inline SINTER_ABI::detail::drivers
