// Stands between the program and EGL. With FAKE_RENDERER in the environment, a device reports that as its name.
#include <EGL/egl.h>
#include <GLES3/gl31.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

namespace {

auto address_in_egl(const char* name) {
  return reinterpret_cast<decltype(&eglGetProcAddress)>(dlsym(RTLD_NEXT, "eglGetProcAddress"))(name);
}

const GLubyte* renamed_string(GLenum query) {
  const char* fake = query == GL_RENDERER ? std::getenv("FAKE_RENDERER") : nullptr;
  if (fake != nullptr) return reinterpret_cast<const GLubyte*>(fake);
  return reinterpret_cast<decltype(&glGetString)>(address_in_egl("glGetString"))(query);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char* name) {
  if (dlsym(RTLD_NEXT, "eglGetProcAddress") == nullptr) return nullptr;
  return std::string_view(name) == "glGetString" ? reinterpret_cast<void (*)()>(renamed_string) : address_in_egl(name);
}
