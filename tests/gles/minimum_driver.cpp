// Preloaded, this makes any driver one with no extensions and the least limits of OpenGL ES 3.1. It aborts the program
// if a shader or a launch goes past them, since the real driver would not notice.
#include <EGL/egl.h>
#include <GLES3/gl31.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

using Address = void (*)();

Address real_address(const char* name) {
  static const auto get_address = reinterpret_cast<decltype(&eglGetProcAddress)>(dlsym(RTLD_NEXT, "eglGetProcAddress"));
  return get_address(name);
}
#define REAL(function) reinterpret_cast<decltype(&(function))>(real_address(#function))

void require(bool holds, const char* what, const std::string& source = "") {
  if (holds) return;
  std::fprintf(stderr, "Past the minimum of OpenGL ES 3.1: %s\n%s", what, source.c_str());
  std::abort();
}

void get_integer(GLenum query, GLint* value) {
  switch (query) {
    case GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS:
    case GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS:
    case GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES: *value = 4; break;
    case GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS: *value = 128; break;
    case GL_MAX_COMPUTE_SHARED_MEMORY_SIZE: *value = 16384; break;
    case GL_MAX_COMPUTE_UNIFORM_COMPONENTS: *value = 512; break;
    default: REAL(glGetIntegerv)(query, value);
  }
}

const GLubyte* get_string(GLenum query) {
  const char* fake = query == GL_EXTENSIONS ? "" : query == GL_VERSION ? "OpenGL ES 3.1 minimum" : nullptr;
  return fake != nullptr ? reinterpret_cast<const GLubyte*>(fake) : REAL(glGetString)(query);
}

void set_source(GLuint shader, GLsizei count, const GLchar* const* texts, const GLint* lengths) {
  const std::string source = texts[0];
  int buffers = 0;
  int shared_bytes = 0;
  for (std::size_t line = 0; line != std::string::npos; line = source.find('\n', line + 1)) {
    const char* text = source.c_str() + line + 1;
    int words = 1;
    int number = 0;
    if (std::sscanf(text, "layout(std430, binding = %d", &number) == 1)
      require(++buffers <= 4 && number < 4, "buffers", source);
    if (std::sscanf(text, "layout(local_size_x = %d", &number) == 1) require(number <= 128, "invocations", source);
    if (std::sscanf(text, "layout(location = 0) uniform uvec4 arguments[%d", &number) == 1)
      require(number <= 128, "uniforms", source);
    if (std::strncmp(text, "shared ", 7) != 0) continue;
    std::sscanf(text, "shared uvec%d", &words);
    shared_bytes += 4 * words * std::atoi(std::strchr(text, '[') + 1);
  }
  require(shared_bytes <= 16384, "shared memory", source);
  require(source.find("#extension") == std::string::npos, "an extension", source);
  REAL(glShaderSource)(shader, count, texts, lengths);
}

void dispatch(GLuint columns, GLuint rows, GLuint layers) {
  require(columns <= 65535 && rows <= 65535 && layers <= 65535, "work-groups");
  REAL(glDispatchCompute)(columns, rows, layers);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
Address eglGetProcAddress(const char* name) {
  const std::map<std::string, Address> fakes = {{"glGetIntegerv", reinterpret_cast<Address>(get_integer)},
                                                {"glGetString", reinterpret_cast<Address>(get_string)},
                                                {"glShaderSource", reinterpret_cast<Address>(set_source)},
                                                {"glDispatchCompute", reinterpret_cast<Address>(dispatch)}};
  return fakes.contains(name) ? fakes.at(name) : real_address(name);
}
