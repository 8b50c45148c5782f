// Sharing a context and its buffers with other OpenGL ES code, with no copy.
#pragma once

#include <sinter/core/hide_macros.hpp>

#ifndef SINTER_GLES
#error "<sinter/interop/gles.hpp> needs the OpenGL ES back end: define SINTER_GLES"
#endif

#include <sinter/gles/native.hpp>
#include <sinter/sinter.hpp>

namespace sinter::inline SINTER_ABI::gles {

/// A device that works in the EGL context that is current on this thread, so that its kernels and the caller's commands
/// run in the order given. One context always gives the same device. It must be current whenever the device is used.
inline Device current_device() { return detail::gles::adopt_current_context(); }

/// A view of a buffer object (a `GLuint`) of the device's context. Element 0 is `offset` into the buffer; both that and
/// `strides` count elements. The caller keeps the buffer, and its size, for as long as the view is used.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(unsigned buffer, const Shape& shape, const Strides& strides,
                                                      Index offset, Device device = current_device()) {
  return View<T>(
      detail::gles::adopt_buffer(buffer, detail::type_of<std::remove_const_t<T>>, shape, strides, offset, device));
}

/// Dense and row-major, from the start of the buffer.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(unsigned buffer, const Shape& shape,
                                                      Device device = current_device()) {
  detail::check_shape("gles::wrap", shape);
  return gles::wrap<T>(buffer, shape, detail::dense_strides(shape), 0, device);
}

/// The buffer object under a tensor or view on an adopted context, whose elements lie at `offset(x)` and `x.strides()`
/// in it. It lives as long as the storage does, and Sinter never reuses it for another tensor.
template <detail::Stored X>
unsigned buffer(const X& x) {
  return detail::gles::export_buffer("gles::buffer", *operand_of(x));
}

/// How many elements into `buffer(x)` element 0 lies.
template <detail::Stored X>
Index offset(const X& x) {
  detail::gles::check_shared("gles::offset", *operand_of(x));
  return operand_of(x)->offset;
}

}  // namespace sinter::inline SINTER_ABI::gles

#include <sinter/core/restore_macros.hpp>
