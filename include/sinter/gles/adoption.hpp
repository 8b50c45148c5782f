// Checks and takes on the contexts and buffers of other OpenGL code.
#pragma once

#include <sinter/gles/backend.hpp>
#include <sinter/gles/native.hpp>
#include <sinter/gpu/wrapping.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

inline Backend& adopted_backend(std::string_view op, detail::Backend& backend) {
  if (backend.kind() == detail::Backend::Kind::gles && static_cast<Backend&>(backend).is_adopted)
    return static_cast<Backend&>(backend);
  fail<DeviceError>(op,
                    "'{}' does not work in your OpenGL context, so it shares no buffer with it; use "
                    "gles::current_device(), and move tensors there with to(device)",
                    backend.name());
}

/// The size of a buffer that kernels can use. Call it with the context current.
inline Index usable_bytes(std::string_view op, GLuint buffer, Index largest) {
  constexpr Index persistent_map = 0x40;
  if (gl().glIsBuffer(buffer) != GL_TRUE)
    fail<ArgumentError>(op, "{} names no buffer of the device's context; give it storage with glBufferData first",
                        buffer);
  gl().glBindBuffer(GL_COPY_READ_BUFFER, buffer);
  const auto parameter = [](GLenum query) { return buffer_parameter(GL_COPY_READ_BUFFER, query); };
  if (parameter(GL_BUFFER_MAPPED) != 0 && (parameter(GL_BUFFER_ACCESS_FLAGS) & persistent_map) == 0)
    fail<ArgumentError>(op, "buffer {} is mapped, so no kernel could use it; unmap it first", buffer);
  const Index bytes = parameter(GL_BUFFER_SIZE);
  if (bytes > largest)
    fail<DeviceError>(op, "buffer {} has {} bytes, but a shader can use at most {} of one", buffer, bytes, largest);
  return bytes;
}

// NOLINTBEGIN(misc-definitions-in-headers): with separate compilation, one source file includes this.

SINTER_ENTRY Device adopt_current_context() {
  constexpr std::string_view op = "gles::current_device";
  if (!gl().is_loaded) fail<DeviceError>(op, no_library);
  if (gl().eglGetCurrentContext() == EGL_NO_CONTEXT)
    fail<DeviceError>(op, "no EGL context is current on this thread; make one current, or use Device::gles()");

  struct Known {
    std::mutex mutex;
    List<Backend*> backends;
  };
  static auto* const known = new Known;
  const std::lock_guard lock(known->mutex);
  for (Backend* backend : known->backends) {
    if (static_cast<const AdoptedContext&>(backend->context).is_current()) return device_of(*backend);
  }
  const DeviceInfo device;
  if (!device.is_usable())
    fail<DeviceError>(op, "the current context has '{}', but OpenGL ES 3.1 or later is needed", device.version);
  return device_of(*known->backends.emplace_back(new Backend(*new AdoptedContext, device, /*adopts=*/true)));
}

SINTER_ENTRY Operand adopt_buffer(unsigned name, Type type, const Shape& shape, const Strides& strides, Index offset,
                                  Device device) {
  constexpr std::string_view op = "gles::wrap";
  constexpr Index word = sizeof(GLuint);
  Backend& backend = adopted_backend(op, backend_of(device));
  check_support(op, backend, type);
  Index bytes = 0;
  backend.context.call([&] { bytes = usable_bytes(op, name, backend.target.largest_buffer); });
  gpu::check_within_buffer(op, bytes, type, shape, strides, offset);
  if ((offset + span_of(shape, strides).last) * size_of(type) > bytes / word * word) {
    fail<ArgumentError>(op,
                        "the view ends in the last {} of the buffer's {} bytes, but a shader sees only whole words; "
                        "make the size a multiple of 4",
                        bytes % word, bytes);
  }

  const Ref<gpu::Buffer> storage =
      make_ref<gpu::Buffer>(&backend, handle_named(name), handle_named(name), std::uintptr_t{0}, bytes);
  storage->exported = true;
  // A shader that sees the buffer as an array of vectors cannot reach a last partial one, so rule those out.
  storage->skew = bytes % codegen::full_load_bytes != 0 ? 1 : 0;
  return make_window(storage, type, offset, shape, strides);
}

SINTER_ENTRY void check_shared(std::string_view op, const Window& window) {
  check_has_data(op, *window.source);
  adopted_backend(op, *window.backend());
}

SINTER_ENTRY unsigned export_buffer(std::string_view op, const Window& window) {
  check_shared(op, window);
  static_cast<const gpu::Buffer&>(window.storage()).exported = true;
  return name_of(window.storage());
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::gles
