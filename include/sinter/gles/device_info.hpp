// What the current context says about its device, and that in the terms of the code that all drivers share.
#pragma once

#include <sinter/core/text.hpp>
#include <sinter/gles/adopted_context.hpp>
#include <sinter/gles/generator.hpp>
#include <sinter/gpu/runtime.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

inline std::string text_of(GLenum query) {
  const GLubyte* text = gl().glGetString(query);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

struct DeviceInfo {
  /// Whether it has compute shaders. Unless it has, nothing but its names is known.
  [[nodiscard]] bool is_usable() const {
    constexpr std::string_view prefix = "OpenGL ES ";
    return version.starts_with(prefix) && version.substr(prefix.size(), 3) >= "3.1";
  }
  [[nodiscard]] bool is_named(std::string_view part) const {
    return contains_ignoring_case(renderer, part) || contains_ignoring_case(vendor, part);
  }
  [[nodiscard]] bool is_software() const {
    return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Software", "Basic Render"},
                               [&](const char* name) { return is_named(name); });
  }

  std::string renderer = text_of(GL_RENDERER);
  std::string vendor = text_of(GL_VENDOR);
  std::string version = text_of(GL_VERSION);
};

/// OpenGL does not say whose memory a GPU has. A software renderer takes an integrated GPU's schedules.
inline codegen::Family family_of(const DeviceInfo& device) {
  using codegen::Family;
  if (device.vendor == "ARM" || device.is_named("Mali")) return Family::mali;
  if (device.is_named("Adreno") || device.is_named("freedreno")) return Family::adreno;
  const bool is_card = (device.is_named("NVIDIA") && !device.is_named("Tegra")) || device.is_named("Radeon RX") ||
                       device.is_named("Radeon Pro");
  return is_card ? Family::discrete : Family::integrated;
}

inline codegen::DeviceLimits limits_of(const DeviceInfo& device) {
  // llvmpipe ends a shader's loops once they have taken this many turns together.
  constexpr Index llvmpipe_turns = 65535;
  // OpenGL has no query for the number of compute units. These are in the middle of the range.
  constexpr Index units_of_a_card = 64;
  constexpr Index units_otherwise = 8;
  const codegen::Family family = family_of(device);
  GLint longest_side = 0;
  gl().glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0, &longest_side);
  return {.family = family,
          .max_group = std::min<Index>(
              {integer_of(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS), longest_side, codegen::budget_of(family).group}),
          .local_bytes = integer_of(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
          .compute_units = family == codegen::Family::discrete ? units_of_a_card : units_otherwise,
          .has_local_memory = family != codegen::Family::mali,
          .most_buffers = std::min({integer_of(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                    integer_of(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS),
                                    integer_of(GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES), most_bindings}),
          .most_turns = device.is_named("llvmpipe") ? llvmpipe_turns : 0};
}

inline codegen::Language language_of(const DeviceInfo& device, const codegen::DeviceLimits& limits) {
  const std::string extensions = text_of(GL_EXTENSIONS);
  codegen::Language language = codegen::glsl_es;
  language.keeps_float_order = has_extension(extensions.c_str(), "GL_OES_gpu_shader5") ||
                               has_extension(extensions.c_str(), "GL_EXT_gpu_shader5");
  // GLSL promises neither, and has no query for them. NVIDIA's own driver is known to have both.
  language.has_fused_multiply_add = language.converts_halves =
      language.keeps_float_order && device.vendor.starts_with("NVIDIA");
  language.may_cut_loops = limits.most_turns > 0;
  return language;
}

/// The most words of uniforms that a kernel uses, however many its device allows.
inline constexpr int most_uniform_words = 1024;

inline gpu::Target target_of(const DeviceInfo& device, std::string_view name_suffix) {
  // Kernels count bytes in 32 bits, and a 32-bit program counts them with a sign.
  constexpr Index most_buffer_bytes = (Index{1} << 31) - 1;
  constexpr int reserved_words = 4;
  const codegen::DeviceLimits limits = limits_of(device);
  const int words = std::min(integer_of(GL_MAX_COMPUTE_UNIFORM_COMPONENTS), most_uniform_words) - reserved_words;
  GLint64 block_bytes = 0;
  gl().glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
  const Index largest_buffer = std::min<Index>(block_bytes, most_buffer_bytes);
  return {.name = format("{} (OpenGL ES{})", {device.renderer, name_suffix}),
          .identity = format("{}\n{}\n{}", {device.vendor, device.renderer, device.version}),
          .limits = limits,
          .language = language_of(device, limits),
          .emit = codegen::emit_glsl,
          .max_argument_bytes = sizeof(GLuint) * static_cast<std::size_t>(words),
          .largest_buffer = largest_buffer,
          .pool_bytes = 2 * largest_buffer,
          .maps_in_place = false};
}

}  // namespace sinter::inline SINTER_ABI::detail::gles

#include <sinter/core/restore_optimization.hpp>
