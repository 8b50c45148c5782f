// Stands for the OpenCL library of Google's phones, which exports none of OpenCL's functions. These are libhidden.so's.
#include <dlfcn.h>

namespace {
void* hidden_library = nullptr;
}

extern "C" void enableOpenCL() { hidden_library = dlopen("libhidden.so", RTLD_NOW | RTLD_LOCAL); }

extern "C" void* loadOpenCLPointer(const char* name) {
  return hidden_library != nullptr ? dlsym(hidden_library, name) : nullptr;
}
