#include "fake_driver.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

sinter::test::FakeDriver sinter::test::fake_driver;
std::atomic<int> sinter::test::live_opencl_objects = 0;

// The function of this name in the OpenCL library.
#define REAL(function)                                                                             \
  [] {                                                                                             \
    static const auto real = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return real;                                                                                   \
  }()

namespace {

using sinter::test::fake_driver;
using sinter::test::FakeDriver;
using sinter::test::live_opencl_objects;

/// As in Intel's runtime, a context is of no more use once its last handle is released, even while a queue of it lives.
std::atomic<cl_context> newest_context = nullptr;
std::atomic<int> newest_context_handles = 0;

bool strikes(FakeDriver::Fault& fault) { return fault.times > 0 && fault.times-- > 0; }

template <class Real, class... Arguments>
cl_int call(FakeDriver::Fault& fault, Real real, Arguments... arguments) {
  return strikes(fault) ? fault.status : real(arguments...);
}

template <class Real, class... Arguments>
auto create(FakeDriver::Fault& fault, cl_int* status, Real real, Arguments... arguments) {
  decltype(real(arguments..., status)) object = nullptr;
  if (!strikes(fault)) {
    object = real(arguments..., status);
  } else if (status != nullptr) {
    *status = fault.status;
  }
  if (object != nullptr) ++live_opencl_objects;
  return object;
}

cl_int counted(int change, cl_int status) {
  live_opencl_objects += change;
  return status;
}

cl_int answer(const void* value, size_t size, size_t room, void* to, size_t* size_needed) {
  if (size_needed != nullptr) *size_needed = size;
  if (to != nullptr && room < size) return CL_INVALID_VALUE;
  if (to != nullptr) std::memcpy(to, value, size);
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* to, size_t* size) {
  const char* version = query == CL_DRIVER_VERSION   ? std::getenv("FAKE_DRIVER_VERSION")
                        : query == CL_DEVICE_VERSION ? std::getenv("FAKE_DEVICE_VERSION")
                                                     : nullptr;
  if (version != nullptr) return answer(version, std::strlen(version) + 1, room, to, size);
  if (query == CL_DEVICE_HOST_UNIFIED_MEMORY && fake_driver.has_own_memory) {
    const cl_bool no = CL_FALSE;
    return answer(&no, sizeof no, room, to, size);
  }
  if (query == CL_DEVICE_GLOBAL_MEM_SIZE && fake_driver.memory_bytes != 0) {
    return answer(&fake_driver.memory_bytes, sizeof(cl_ulong), room, to, size);
  }
  return REAL(clGetDeviceInfo)(device, query, room, to, size);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  cl_context context = REAL(clCreateContext)(properties, count, devices, notify, data, status);
  newest_context = context;
  newest_context_handles = 1;
  return context;
}

cl_int clRetainContext(cl_context context) {
  if (context == newest_context && newest_context_handles > 0) ++newest_context_handles;
  return REAL(clRetainContext)(context);
}

cl_int clReleaseContext(cl_context context) {
  if (context == newest_context) --newest_context_handles;
  return REAL(clReleaseContext)(context);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (context == newest_context && newest_context_handles <= 0) {
    FakeDriver::Fault dead_context{CL_INVALID_CONTEXT, 1};
    return create(dead_context, status, REAL(clCreateBuffer), context, flags, size, host);
  }
  return create(fake_driver.create_buffer, status, REAL(clCreateBuffer), context, flags, size, host);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* status) {
  FakeDriver::Fault none;
  const auto real = REAL(clCreateProgramWithSource);
  if (fake_driver.source != nullptr) return create(none, status, real, context, 1, &fake_driver.source, nullptr);
  return create(none, status, real, context, count, texts, lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* status) {
  return create(fake_driver.load_binary, status, REAL(clCreateProgramWithBinary), context, count, devices, lengths,
                binaries, statuses);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  return create(fake_driver.create_kernel, status, REAL(clCreateKernel), program, name);
}

cl_int clRetainMemObject(cl_mem object) { return counted(1, REAL(clRetainMemObject)(object)); }
cl_int clRetainProgram(cl_program object) { return counted(1, REAL(clRetainProgram)(object)); }
cl_int clRetainKernel(cl_kernel object) { return counted(1, REAL(clRetainKernel)(object)); }
cl_int clReleaseMemObject(cl_mem object) { return counted(-1, REAL(clReleaseMemObject)(object)); }
cl_int clReleaseProgram(cl_program object) { return counted(-1, REAL(clReleaseProgram)(object)); }
cl_int clReleaseKernel(cl_kernel object) { return counted(-1, REAL(clReleaseKernel)(object)); }

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  return call(fake_driver.build, REAL(clBuildProgram), program, count, devices, options, notify, data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return call(fake_driver.set_argument, REAL(clSetKernelArg), kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* after,
                              cl_event* done) {
  return call(fake_driver.launch, REAL(clEnqueueNDRangeKernel), queue, kernel, rank, offset, global, local, waits,
              after, done);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint waits, const cl_event* after, cl_event* done) {
  return call(fake_driver.first_use, REAL(clEnqueueFillBuffer), queue, buffer, pattern, pattern_size, offset, size,
              waits, after, done);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                           cl_uint waits, const cl_event* after, cl_event* done) {
  return call(fake_driver.read, REAL(clEnqueueReadBuffer), queue, buffer, blocks, offset, size, to, waits, after, done);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* from, cl_uint waits, const cl_event* after, cl_event* done) {
  return call(fake_driver.write, REAL(clEnqueueWriteBuffer), queue, buffer, blocks, offset, size, from, waits, after,
              done);
}

cl_int clFinish(cl_command_queue queue) { return call(fake_driver.finish, REAL(clFinish), queue); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
