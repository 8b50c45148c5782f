// What the headers for host libraries share.
#pragma once

#include <sinter/sinter.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The address of element 0, for another library to use in place.
inline void* host_memory(std::string_view op, const Window& window) {
  check_has_data(op, *window.source);
  if (window.backend()->kind() != Backend::Kind::cpu) {
    fail<DeviceError>(op, "the tensor is on '{}', but host memory is needed; move it with to(Device::cpu())",
                      window.backend()->name());
  }
  return window.host();
}

}  // namespace sinter::inline SINTER_ABI::detail
