// The drivers of a build with SINTER_GLES.
#pragma once

#include <sinter/core/drivers.hpp>
#include <sinter/gles/adoption.hpp>
#include <sinter/gles/discovery.hpp>

namespace sinter::inline SINTER_ABI::detail::drivers {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY std::vector<Backend*> gles_devices() { return {gles::all_backends().begin(), gles::all_backends().end()}; }

SINTER_ENTRY std::string gles_lack() { return std::string(gles::gl().is_loaded ? "" : gles::no_library); }
SINTER_ENTRY Backend* find_gles(std::string_view name) { return gles::find_backend(name); }

SINTER_ENTRY Backend* first_gles_gpu() {
  gles::Backend* const best = gles::find_backend("");
  return best != nullptr && !best->info.is_software() ? best : nullptr;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::drivers
