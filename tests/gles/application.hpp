// What a program with OpenGL code of its own would have.
#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include <sinter/interop/gles.hpp>

#include "support/support.hpp"

namespace sinter::test {

/// A context that is current on this thread for as long as this lives.
struct Application {
  Application() {
    EGLDeviceEXT first = nullptr;
    EGLint count = 0;
    reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))(1, &first, &count);
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, first, nullptr);
    REQUIRE(eglInitialize(display, nullptr, nullptr) == EGL_TRUE);
    constexpr std::array<EGLint, 3> version = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version.data());
    REQUIRE(make_current(context));
  }
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application() {
    make_current(EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
  }

  bool make_current(EGLContext which) const {
    return eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, which) == EGL_TRUE;
  }

  template <class T>
  static GLuint buffer_of(const std::vector<T>& values) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, std::ssize(values) * GLsizeiptr{sizeof(T)}, values.data(), GL_STATIC_DRAW);
    return buffer;
  }

  template <class T>
  static std::vector<T> read(GLuint buffer, GLsizeiptr count) {
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    const auto* first =
        static_cast<const T*>(glMapBufferRange(GL_ARRAY_BUFFER, 0, count * GLsizeiptr{sizeof(T)}, GL_MAP_READ_BIT));
    REQUIRE(first != nullptr);
    std::vector<T> values(first, first + count);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    return values;
  }

  /// It doubles one float of the buffer at binding 0 for each work-group.
  static GLuint doubling_program() {
    const char* source = R"(#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Values { float values[]; };
void main() { values[gl_WorkGroupID.x] *= 2.0; })";
    const GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
    REQUIRE(program != 0);
    return program;
  }

  EGLDisplay display;
  EGLContext context;
};

}  // namespace sinter::test
