// OpenGL's own names, for the opt-in header. gles/adoption.hpp defines these, so that this needs no header of OpenGL's.
#pragma once

#include <sinter/core/window.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::gles {

/// The same device for the same context.
SINTER_ENTRY Device adopt_current_context();

/// A window on the caller's buffer, whose element 0 is `offset` elements into it.
SINTER_ENTRY Operand adopt_buffer(unsigned name, Type type, const Shape& shape, const Strides& strides, Index offset,
                                  Device device);

/// Throws a `DeviceError` unless the window is in an adopted context.
SINTER_ENTRY void check_shared(std::string_view op, const Window& window);
/// The name of its buffer, which is never reused afterwards.
SINTER_ENTRY unsigned export_buffer(std::string_view op, const Window& window);

}  // namespace sinter::inline SINTER_ABI::detail::gles
