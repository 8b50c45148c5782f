// The OpenCL library, loaded when it is first needed, so that a program can start on a machine that has none.
#pragma once

#include <dlfcn.h>

#include <array>
#include <sinter/core/error.hpp>
#include <sinter/opencl/buffer.hpp>

// Every function that Sinter calls, by itself or through Boost.Compute.
// clang-format off
#define SINTER_FOR_EACH_OPENCL_FUNCTION(DO) \
  DO(clBuildProgram) DO(clCreateBuffer) DO(clCreateCommandQueue) DO(clCreateContext) DO(clCreateKernel) \
  DO(clCreateProgramWithBinary) DO(clCreateProgramWithSource) DO(clEnqueueFillBuffer) DO(clEnqueueMapBuffer) \
  DO(clEnqueueNDRangeKernel) DO(clEnqueueReadBuffer) DO(clEnqueueUnmapMemObject) DO(clEnqueueWriteBuffer) \
  DO(clFinish) DO(clFlush) DO(clGetCommandQueueInfo) DO(clGetDeviceIDs) DO(clGetDeviceInfo) DO(clGetEventInfo) \
  DO(clGetEventProfilingInfo) DO(clGetKernelInfo) DO(clGetKernelWorkGroupInfo) DO(clGetMemObjectInfo) \
  DO(clGetPlatformIDs) DO(clGetPlatformInfo) DO(clGetProgramBuildInfo) DO(clGetProgramInfo) \
  DO(clReleaseCommandQueue) DO(clReleaseContext) DO(clReleaseDevice) DO(clReleaseEvent) DO(clReleaseKernel) \
  DO(clReleaseMemObject) DO(clReleaseProgram) DO(clRetainCommandQueue) DO(clRetainContext) DO(clRetainDevice) \
  DO(clRetainEvent) DO(clRetainKernel) DO(clRetainMemObject) DO(clRetainProgram) DO(clSetKernelArg) \
  DO(clWaitForEvents)
// clang-format on

// OpenCL 2.0 deprecates one of them, and Apple all.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace sinter::inline SINTER_ABI::detail::opencl {

/// The functions that the program is linked with. Each is null if it is not, and none makes the linker keep a library.
namespace linked {
#ifdef __ELF__
#define SINTER_DECLARE(name) [[gnu::weakref(#name)]] static decltype(::name) name;  // NOLINT(*-macro-parentheses)
#else
#define SINTER_DECLARE(name) constexpr decltype(&::name) name = nullptr;
#endif
SINTER_FOR_EACH_OPENCL_FUNCTION(SINTER_DECLARE)
#undef SINTER_DECLARE
}  // namespace linked

/// In the order that they are tried. The system searches its usual folders for a bare name.
inline constexpr std::array library_names = {
#ifdef __APPLE__
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#endif
    // The loader that lists every installed driver, and what Android's vendors name theirs.
    "libOpenCL.so.1",
    "libOpenCL.so",
    // Drivers that come with no loader.
    "libOpenCL-pixel.so",
    "libOpenCL-car.so",
    "libGLES_mali.so",
    "libmali.so.1",
    "libmali.so",
    "libPVROCL.so",
#if defined(__ANDROID__) && defined(__LP64__)
    "/vendor/lib64/libOpenCL.so",
    "/vendor/lib64/egl/libGLES_mali.so",
    "/system/lib64/libOpenCL.so",
#elif defined(__ANDROID__)
    "/vendor/lib/libOpenCL.so",
    "/vendor/lib/egl/libGLES_mali.so",
    "/system/lib/libOpenCL.so",
#endif
};

/// The first of those files that loads and has OpenCL, if any does. It stays loaded for good.
class LibraryFile {
 public:
  LibraryFile() {
    for (const char* name : library_names) {
      // Global, as a linked library is: a tool that stands in front of some functions looks there for the real ones.
      handle_ = ::dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
      if (handle_ == nullptr) continue;
      // Google's library must be switched on, and hands out its functions by name.
      if (const auto enable = reinterpret_cast<void (*)()>(::dlsym(handle_, "enableOpenCL"))) enable();
      hand_out_ = reinterpret_cast<void* (*)(const char*)>(::dlsym(handle_, "loadOpenCLPointer"));
      if (own_function("clGetPlatformIDs") != nullptr) return;
      ::dlclose(std::exchange(handle_, nullptr));
    }
  }

  /// What a call would reach had the program been linked with this file. It may be null.
  template <class Function>
  Function* find(const char* name, Function* linked_function) const {
    if (linked_function != nullptr) return linked_function;
    void* const in_front = hand_out_ == nullptr ? ::dlsym(RTLD_DEFAULT, name) : nullptr;
    return reinterpret_cast<Function*>(in_front != nullptr ? in_front : own_function(name));
  }

 private:
  [[nodiscard]] void* own_function(const char* name) const {
    if (handle_ == nullptr) return nullptr;
    return hand_out_ != nullptr ? hand_out_(name) : ::dlsym(handle_, name);
  }

  void* handle_ = nullptr;
  void* (*hand_out_)(const char*) = nullptr;
};

struct Library {
  explicit Library(const LibraryFile& file) {
#define SINTER_FIND(name) \
  if (((name) = file.find(#name, linked::name)) == nullptr && missing == nullptr) missing = #name;
    SINTER_FOR_EACH_OPENCL_FUNCTION(SINTER_FIND)
#undef SINTER_FIND
  }

  /// Why it cannot be used, for an error. Empty if it can.
  [[nodiscard]] std::string fault() const {
    if (missing == nullptr) return {};
    if (clGetPlatformIDs == nullptr) return "no OpenCL library could be loaded, such as libOpenCL.so.1";
    return format("the OpenCL library has no {}, but OpenCL 1.2 is needed", {missing});
  }

#define SINTER_DECLARE(name) decltype(&::name) name;  // NOLINT(*-macro-parentheses)
  SINTER_FOR_EACH_OPENCL_FUNCTION(SINTER_DECLARE)
#undef SINTER_DECLARE

  /// The name of a function that was not found. Unless this is null, call none.
  const char* missing = nullptr;
};

inline const Library& library() {
  static const Library loaded{LibraryFile()};
  return loaded;
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#pragma GCC diagnostic pop
