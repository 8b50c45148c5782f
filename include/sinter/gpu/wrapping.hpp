// What every driver checks of a caller's buffer.
#pragma once

#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Throws unless a window with this layout lies within a caller's buffer of `bytes`.
inline void check_within_buffer(std::string_view op, Index bytes, Type type, const Shape& shape, const Strides& strides,
                                Index offset) {
  const Span span = checked_span(op, shape, strides);
  if (offset < -span.first) {
    fail<ArgumentError>(op, "shape {} with strides {} at offset {} starts before the buffer; the least offset is {}",
                        shape, strides, offset, -span.first);
  }
  if (offset > bytes / size_of(type) - span.last) {
    fail<ArgumentError>(op,
                        "the buffer is too small: it has {} bytes, or {} of {}, but shape {} with strides {} needs {} "
                        "from offset {} on; strides and offsets count elements",
                        bytes, bytes / size_of(type), type, shape, strides, span.last, offset);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::gpu
