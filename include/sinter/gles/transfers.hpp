// Moves bytes between the host and buffers. Every member must be called with the context current.
#pragma once

#include <algorithm>
#include <cstring>
#include <sinter/core/shape.hpp>
#include <sinter/gles/library.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

/// Of the buffer that is bound to `target`.
inline Index buffer_parameter(GLenum target, GLenum query) {
  GLint64 value = 0;
  gl().glGetBufferParameteri64v(target, query, &value);
  return value;
}

inline void copy_bytes(GLuint from, Index from_offset, GLuint to, Index to_offset, Index bytes) {
  gl().glBindBuffer(GL_COPY_READ_BUFFER, from);
  gl().glBindBuffer(GL_COPY_WRITE_BUFFER, to);
  gl().glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(from_offset),
                           static_cast<GLintptr>(to_offset), static_cast<GLsizeiptr>(bytes));
}

/// A transfer that `is_staged` goes through a staging buffer. Otherwise a discrete GPU's driver would move the buffer
/// itself to host memory; and a caller's buffer may not allow the host to access it at all.
class Transfers {
 public:
  void write(GLuint buffer, Index offset, const std::byte* from, Index bytes, bool is_staged) {
    for (Index sent = 0; sent < bytes; sent += chunk_bytes) {
      const Index size = std::min(chunk_bytes, bytes - sent);
      gl().glBindBuffer(GL_COPY_WRITE_BUFFER, is_staged ? staging(outgoing_, GL_STREAM_DRAW) : buffer);
      gl().glBufferSubData(GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(is_staged ? 0 : offset + sent),
                           static_cast<GLsizeiptr>(size), from + sent);
      if (is_staged) copy_bytes(outgoing_, 0, buffer, offset + sent, size);
    }
  }

  void read(GLuint buffer, Index offset, std::byte* to, Index bytes, bool is_staged) {
    for (Index received = 0; received < bytes; received += chunk_bytes) {
      const Index size = std::min(chunk_bytes, bytes - received);
      if (is_staged) copy_bytes(buffer, offset + received, staging(incoming_, GL_STREAM_READ), 0, size);
      gl().glBindBuffer(GL_COPY_READ_BUFFER, is_staged ? incoming_ : buffer);
      const void* const mapped =
          gl().glMapBufferRange(GL_COPY_READ_BUFFER, static_cast<GLintptr>(is_staged ? 0 : offset + received),
                                static_cast<GLsizeiptr>(size), GL_MAP_READ_BIT);
      if (mapped != nullptr) std::memcpy(to + received, mapped, static_cast<std::size_t>(size));
      if (mapped == nullptr || gl().glUnmapBuffer(GL_COPY_READ_BUFFER) != GL_TRUE)
        fail<DeviceError>("OpenGL ES", "copying {} bytes from the device failed", bytes);
    }
  }

 private:
  static constexpr Index chunk_bytes = Index{4} << 20;

  static GLuint staging(GLuint& buffer, GLenum usage) {
    if (buffer != 0) return buffer;
    gl().glGenBuffers(1, &buffer);
    gl().glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    gl().glBufferData(GL_COPY_WRITE_BUFFER, chunk_bytes, nullptr, usage);
    return buffer;
  }

  GLuint outgoing_ = 0;
  GLuint incoming_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
