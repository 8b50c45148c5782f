// Finding the OpenGL ES devices.
#pragma once

#include <sinter/gles/backend.hpp>
#include <sinter/gles/own_context.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

/// One for each device that EGL lists.
inline List<EGLDisplay> displays_of_devices(const char* extensions) {
  const auto query = gl().from_driver<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
  const auto display_of = gl().from_driver<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT");
  EGLint count = 0;
  if (!has_extension(extensions, "EGL_EXT_platform_device") || query(0, nullptr, &count) != EGL_TRUE || count <= 0)
    return {};
  List<EGLDeviceEXT> devices(static_cast<std::size_t>(count));
  query(count, devices.data(), &count);
  List<EGLDisplay> displays;
  for (EGLint k = 0; k < count; ++k) displays.push_back(display_of(EGL_PLATFORM_DEVICE_EXT, devices[k], nullptr));
  return displays;
}

inline List<Backend*> discover() {
  if (!gl().is_loaded) return {};
  List<Backend*> found;
  const auto try_display = [&](EGLDisplay display) {
    OwnContext* const context = display != EGL_NO_DISPLAY ? OwnContext::open(display) : nullptr;
    if (context == nullptr) return;
    context->call_when_possible([&] {
      if (const DeviceInfo device; device.is_usable()) found.push_back(new Backend(*context, device, /*adopts=*/false));
    });
  };

  const char* extensions = gl().eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  for (EGLDisplay display : displays_of_devices(extensions)) try_display(display);
  if (found.empty() && has_extension(extensions, "EGL_MESA_platform_surfaceless")) {
    constexpr EGLenum surfaceless_platform = 0x31DD;
    try_display(gl().from_driver<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT")(surfaceless_platform,
                                                                                              nullptr, nullptr));
  }
  // Android and the vendors' drivers for boards have only this one.
  if (found.empty()) try_display(gl().eglGetDisplay(EGL_DEFAULT_DISPLAY));
  return found;
}

/// Every usable device, in EGL's order. Only a context can name its device, so each is opened.
inline const List<Backend*>& all_backends() {
  static const auto* const backends = new List<Backend*>(discover());
  return *backends;
}

/// Among the devices whose own or whose maker's name contains `name`, the first GPU, else the first. May be null.
inline Backend* find_backend(std::string_view name) {
  Backend* first = nullptr;
  for (Backend* backend : all_backends()) {
    if (!backend->info.is_named(name) && !contains_ignoring_case(backend->target.name, name)) continue;
    if (!backend->info.is_software()) return backend;
    if (first == nullptr) first = backend;
  }
  return first;
}

}  // namespace sinter::inline SINTER_ABI::detail::gles

#include <sinter/core/restore_optimization.hpp>
