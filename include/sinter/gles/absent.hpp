// What stands for OpenGL ES in a build without SINTER_GLES.
#pragma once

#include <sinter/core/drivers.hpp>

namespace sinter::inline SINTER_ABI::detail::drivers {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY std::vector<Backend*> gles_devices() { return {}; }
SINTER_ENTRY std::string gles_lack() { return "this program is built without SINTER_GLES"; }
SINTER_ENTRY Backend* find_gles(std::string_view /*name*/) { return nullptr; }
SINTER_ENTRY Backend* first_gles_gpu() { return nullptr; }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::drivers
