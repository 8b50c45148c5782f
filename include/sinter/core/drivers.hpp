// How the devices other than the CPU are found. <sinter/implementation.hpp> brings in the definitions that suit the
// build: present.hpp or absent.hpp, of opencl/ and of gles/.
#pragma once

#include <sinter/core/backend.hpp>
#include <string_view>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::drivers {

SINTER_ENTRY std::vector<Backend*> opencl_devices();
/// Why the program can have none at all, or nothing.
SINTER_ENTRY std::string opencl_lack();
/// The best whose name, or whose platform's, contains `name`. It may be null.
SINTER_ENTRY Backend* find_opencl(std::string_view name);
/// Null if there is none.
SINTER_ENTRY Backend* first_opencl_gpu();

/// The same for OpenGL ES. A software renderer is no GPU.
SINTER_ENTRY std::vector<Backend*> gles_devices();
SINTER_ENTRY std::string gles_lack();
SINTER_ENTRY Backend* find_gles(std::string_view name);
SINTER_ENTRY Backend* first_gles_gpu();

}  // namespace sinter::inline SINTER_ABI::detail::drivers
