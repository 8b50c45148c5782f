// EGL and OpenGL ES, loaded when they are first needed, so that a program can start on a machine that has neither.
#pragma once

// Older headers bring in Xlib unless they are told not to.
#pragma push_macro("EGL_NO_X11")
#undef EGL_NO_X11
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#pragma pop_macro("EGL_NO_X11")

#include <GLES3/gl31.h>
#include <dlfcn.h>

#include <sinter/core/config.hpp>
#include <string>
#include <string_view>

// Every function that Sinter calls, but for those of extensions.
// clang-format off
#define SINTER_FOR_EACH_EGL_FUNCTION(DO) \
  DO(eglBindAPI) DO(eglChooseConfig) DO(eglCreateContext) DO(eglCreatePbufferSurface) DO(eglDestroyContext) \
  DO(eglGetCurrentContext) DO(eglGetDisplay) DO(eglInitialize) DO(eglMakeCurrent) DO(eglQueryString)
#define SINTER_FOR_EACH_GL_FUNCTION(DO) \
  DO(glAttachShader) DO(glBindBuffer) DO(glBindBufferBase) DO(glBindBufferRange) DO(glBufferData) \
  DO(glBufferSubData) DO(glClientWaitSync) DO(glCompileShader) DO(glCopyBufferSubData) DO(glCreateProgram) \
  DO(glCreateShader) DO(glDeleteBuffers) DO(glDeleteProgram) DO(glDeleteShader) DO(glDeleteSync) \
  DO(glDispatchCompute) DO(glFenceSync) DO(glFinish) DO(glFlush) DO(glGenBuffers) DO(glGetBufferParameteri64v) \
  DO(glGetError) DO(glGetInteger64i_v) DO(glGetInteger64v) DO(glGetIntegeri_v) DO(glGetIntegerv) \
  DO(glGetProgramBinary) DO(glGetProgramInfoLog) DO(glGetProgramiv) DO(glGetShaderInfoLog) DO(glGetShaderiv) \
  DO(glGetString) DO(glIsBuffer) DO(glIsShader) DO(glLinkProgram) DO(glMapBufferRange) DO(glMemoryBarrier) \
  DO(glProgramBinary) DO(glProgramParameteri) DO(glShaderSource) DO(glUniform4uiv) DO(glUnmapBuffer) \
  DO(glUseProgram)
// clang-format on

namespace sinter::inline SINTER_ABI::detail::gles {

class Library {
 public:
  Library() {
    // Global, as a linked library is: a tool that stands in front of some functions looks there for the real ones.
    for (const char* name : {"libEGL.so.1", "libEGL.so"}) {
      if (file_ == nullptr) file_ = ::dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
    }
    find_exported(get_address_, "eglGetProcAddress");
    if (get_address_ == nullptr) return;
    is_loaded = true;
#define SINTER_FIND(name) is_loaded = find_exported(name, #name) && is_loaded;
    SINTER_FOR_EACH_EGL_FUNCTION(SINTER_FIND)
#undef SINTER_FIND
    // Another library, such as a desktop's libGL, may export these names for another driver than EGL's.
#define SINTER_FIND(name) is_loaded = ((name) = from_driver<decltype(name)>(#name)) != nullptr && is_loaded;
    SINTER_FOR_EACH_GL_FUNCTION(SINTER_FIND)
#undef SINTER_FIND
  }

  /// It may be null.
  template <class Pointer>
  Pointer from_driver(const char* name) const {
    return reinterpret_cast<Pointer>(get_address_(name));
  }

#define SINTER_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(*-macro-parentheses)
  SINTER_FOR_EACH_EGL_FUNCTION(SINTER_DECLARE)
  SINTER_FOR_EACH_GL_FUNCTION(SINTER_DECLARE)
#undef SINTER_DECLARE

  /// Unless this holds, call none of them.
  bool is_loaded = false;

 private:
  template <class Function>
  bool find_exported(Function*& function, const char* name) const {
    void* const in_front = ::dlsym(RTLD_DEFAULT, name);
    function = reinterpret_cast<Function*>(in_front != nullptr || file_ == nullptr ? in_front : ::dlsym(file_, name));
    return function != nullptr;
  }

  void* file_ = nullptr;
  decltype(&::eglGetProcAddress) get_address_ = nullptr;
};

inline const Library& gl() {
  static const Library loaded;
  return loaded;
}

inline constexpr std::string_view no_library = "no EGL library with OpenGL ES 3.1 could be loaded, such as libEGL.so.1";

/// Whether a list of extensions, which may be null, has one.
inline bool has_extension(const char* list, std::string_view name) {
  const std::string all = list != nullptr ? list : "";
  return (" " + all + " ").find(" " + std::string(name) + " ") != std::string::npos;
}

/// Of the current context.
inline GLint integer_of(GLenum query) {
  GLint value = 0;
  gl().glGetIntegerv(query, &value);
  return value;
}

}  // namespace sinter::inline SINTER_ABI::detail::gles
