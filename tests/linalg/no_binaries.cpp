// Makes the driver seem to have no program binaries. CLBlast asks for one after each build, for use in other contexts,
// and PoCL then compiles every kernel in the program: nearly a minute, for kernels that these tests never run.
#include <dlfcn.h>

#include <cstring>
#include <sinter/opencl/buffer.hpp>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t room, void* to, size_t* size) {
  if (query != CL_PROGRAM_BINARY_SIZES && query != CL_PROGRAM_BINARIES) {
    return reinterpret_cast<decltype(&clGetProgramInfo)>(dlsym(RTLD_NEXT, __func__))(program, query, room, to, size);
  }
  if (size != nullptr) *size = sizeof(size_t);
  if (query == CL_PROGRAM_BINARY_SIZES && to != nullptr) std::memset(to, 0, room);
  return CL_SUCCESS;
}
