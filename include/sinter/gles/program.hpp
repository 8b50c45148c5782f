// One linked compute shader.
#pragma once

#include <algorithm>
#include <cstring>
#include <sinter/core/list.hpp>
#include <sinter/gles/context.hpp>
#include <sinter/gpu/program.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

/// It lasts as long as its context. The functions that make one must be called with that current.
class Program final : public gpu::Program {
 public:
  static Owned<gpu::Program> from_source(Context& context, const std::string& source) {
    const GLuint shader = gl().glCreateShader(GL_COMPUTE_SHADER);
    const char* text = source.c_str();
    gl().glShaderSource(shader, 1, &text, nullptr);
    gl().glCompileShader(shader);
    GLint compiled = GL_FALSE;
    gl().glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled != GL_TRUE) {
      const std::string log = log_of(shader, gl().glGetShaderInfoLog);
      gl().glDeleteShader(shader);
      fail_with_log(log);
    }
    const GLuint program = gl().glCreateProgram();
    gl().glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    gl().glAttachShader(program, shader);
    gl().glLinkProgram(program);
    gl().glDeleteShader(shader);
    return linked(context, program);
  }

  /// `binary` starts with its format.
  static Owned<gpu::Program> from_binary(Context& context, const std::string& binary) {
    const GLuint program = gl().glCreateProgram();
    GLenum format = 0;
    std::memcpy(&format, binary.data(), std::min(sizeof format, binary.size()));
    if (is_known_format(format) && binary.size() > sizeof format)
      gl().glProgramBinary(program, format, binary.data() + sizeof format,
                           static_cast<GLsizei>(binary.size() - sizeof format));
    return linked(context, program);
  }

  /// A shader that is too large for its group fails to link.
  [[nodiscard]] Index largest_group() const override { return std::numeric_limits<Index>::max(); }

  [[nodiscard]] std::string binary() const override {
    std::string bytes;
    context_.call([&] {
      GLint length = 0;
      if (integer_of(GL_NUM_PROGRAM_BINARY_FORMATS) > 0) gl().glGetProgramiv(name, GL_PROGRAM_BINARY_LENGTH, &length);
      if (length <= 0) return;
      GLenum format = 0;
      bytes.resize(sizeof format + static_cast<std::size_t>(length));
      gl().glGetProgramBinary(name, length, nullptr, &format, bytes.data() + sizeof format);
      std::memcpy(bytes.data(), &format, sizeof format);
    });
    return bytes;
  }

  const GLuint name;

 private:
  Program(Context& context, GLuint program) : name(program), context_(context) {}

  static bool is_known_format(GLenum format) {
    List<GLint> formats(static_cast<std::size_t>(integer_of(GL_NUM_PROGRAM_BINARY_FORMATS)));
    if (!formats.empty()) gl().glGetIntegerv(GL_PROGRAM_BINARY_FORMATS, formats.data());
    return std::ranges::count(formats, static_cast<GLint>(format)) > 0;
  }

  static std::string log_of(GLuint object, decltype(gl().glGetShaderInfoLog) get_log) {
    constexpr GLsizei longest_log = 1 << 14;
    std::string log(longest_log, '\0');
    GLsizei length = 0;
    get_log(object, longest_log, &length, log.data());
    return log.substr(0, static_cast<std::size_t>(length));
  }

  /// Drivers differ on whether it is the compiler or the linker that finds a group too large.
  [[noreturn]] static void fail_with_log(const std::string& log) {
    fail<gpu::GroupRefused>("OpenGL ES", "building a kernel failed. The build log:\n{}", log);
  }

  static Owned<gpu::Program> linked(Context& context, GLuint program) {
    GLint is_linked = GL_FALSE;
    gl().glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (is_linked == GL_TRUE) return Owned<gpu::Program>(new Program(context, program));
    const std::string log = log_of(program, gl().glGetProgramInfoLog);
    gl().glDeleteProgram(program);
    fail_with_log(log);
  }

  Context& context_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
