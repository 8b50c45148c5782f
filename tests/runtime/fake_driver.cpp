#include "fake_driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>

// Never destroyed, since the driver is called at exit.
sinter::test::FakeDriver& sinter::test::fake_driver = *new FakeDriver;
std::atomic<int> sinter::test::live_opencl_objects = 0;
std::atomic<int> sinter::test::threads_awaiting_events = 0;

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

bool is_disguised = false;

struct OpenMap {
  cl_mem root;
  std::size_t first, end;
  bool writes;
  void* real;
  std::vector<char> copy{};

  void* address() { return copy.empty() ? real : copy.data(); }
};
std::mutex maps_mutex;
// Never destroyed, since a global may be unmapped at exit.
std::list<OpenMap>& open_maps = *new std::list<OpenMap>;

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

template <class Number>
Number info_of(cl_mem buffer, cl_mem_info query) {
  Number number{};
  REAL(clGetMemObjectInfo)(buffer, query, sizeof(Number), &number, nullptr);
  return number;
}

/// The size of group that the source of a program declares.
std::size_t declared_group(cl_program program) {
  std::size_t size = 0;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  const std::string attribute = "reqd_work_group_size(";
  const std::size_t place = source.find(attribute);
  return place == std::string::npos ? 0 : std::stoul(source.substr(place + attribute.size()));
}

}  // namespace

sinter::test::Disguise::Disguise() { is_disguised = true; }
sinter::test::Disguise::~Disguise() {
  fake_driver = {};
  is_disguised = false;
}

int sinter::test::open_write_maps(cl_mem buffer) {
  return static_cast<int>(
      std::ranges::count_if(open_maps, [&](const OpenMap& map) { return map.writes && map.root == buffer; }));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void* to, size_t* size) {
  if (const auto found = fake_driver.answers.find(query); found != fake_driver.answers.end())
    return answer(found->second.data(), found->second.size(), room, to, size);
  return REAL(clGetPlatformInfo)(platform, query, room, to, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* to, size_t* size) {
  const char* version = query == CL_DRIVER_VERSION   ? std::getenv("FAKE_DRIVER_VERSION")
                        : query == CL_DEVICE_VERSION ? std::getenv("FAKE_DEVICE_VERSION")
                                                     : nullptr;
  if (version != nullptr) return answer(version, std::strlen(version) + 1, room, to, size);
  const char* floats = std::getenv("FAKE_GPU_FLOATS");
  if (floats != nullptr && (query == CL_DEVICE_TYPE || query == CL_DEVICE_SINGLE_FP_CONFIG)) {
    const cl_bitfield bits = query == CL_DEVICE_TYPE ? CL_DEVICE_TYPE_GPU : std::stoul(floats);
    return answer(&bits, sizeof bits, room, to, size);
  }
  if (const auto found = fake_driver.answers.find(query); found != fake_driver.answers.end())
    return answer(found->second.data(), found->second.size(), room, to, size);
  return REAL(clGetDeviceInfo)(device, query, room, to, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query, size_t room,
                                void* to, size_t* size) {
  if (query == CL_KERNEL_WORK_GROUP_SIZE && fake_driver.reported_group != 0)
    return answer(&fake_driver.reported_group, sizeof(size_t), room, to, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, query, room, to, size);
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
  if (!is_disguised) return create(none, status, real, context, count, texts, lengths);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::string& given = fake_driver.sources.emplace_back(texts[0]);
  const std::string source = fake_driver.rewrite != nullptr ? fake_driver.rewrite(given) : given;
  const char* text = source.c_str();
  return create(none, status, real, context, 1, &text, nullptr);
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
  if (fake_driver.largest_built_group != 0 && declared_group(program) > fake_driver.largest_built_group) {
    ++fake_driver.refusals;
    return CL_BUILD_PROGRAM_FAILURE;
  }
  return call(fake_driver.build, REAL(clBuildProgram), program, count, devices, options, notify, data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return call(fake_driver.set_argument, REAL(clSetKernelArg), kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* after,
                              cl_event* done) {
  if (is_disguised && local != nullptr) {
    fake_driver.group = *local;
    REAL(clGetKernelInfo)(kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &fake_driver.arguments, nullptr);
    if (fake_driver.largest_launched_group != 0 && fake_driver.spared_launches-- <= 0 &&
        *local > fake_driver.largest_launched_group) {
      ++fake_driver.refusals;
      return CL_OUT_OF_RESOURCES;
    }
  }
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

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waits, const cl_event* after, cl_event* done, cl_int* status) {
  auto* const parent = info_of<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  const std::size_t first = info_of<std::size_t>(buffer, CL_MEM_OFFSET) + offset;
  OpenMap map{parent != nullptr ? parent : buffer, first, first + size, (flags & CL_MAP_WRITE) != 0, nullptr};
  const std::lock_guard lock(maps_mutex);
  for (const OpenMap& other : open_maps) {
    if (map.writes && other.writes && other.root == map.root && other.first < map.end && map.first < other.end) {
      *status = CL_INVALID_OPERATION;
      return nullptr;
    }
  }
  map.real = REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, waits, after, done, status);
  if (map.real == nullptr) return nullptr;
  if (fake_driver.maps_are_copies) map.copy.assign(static_cast<char*>(map.real), static_cast<char*>(map.real) + size);
  return open_maps.emplace_back(std::move(map)).address();
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* address, cl_uint waits,
                               const cl_event* after, cl_event* done) {
  const std::lock_guard lock(maps_mutex);
  const auto map =
      std::find_if(open_maps.rbegin(), open_maps.rend(), [&](OpenMap& open) { return open.address() == address; });
  if (map == open_maps.rend()) return CL_INVALID_VALUE;
  void* const real = map->real;
  if (map->writes) std::ranges::copy(map->copy, static_cast<char*>(real));
  open_maps.erase(std::next(map).base());
  return REAL(clEnqueueUnmapMemObject)(queue, buffer, real, waits, after, done);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  ++sinter::test::threads_awaiting_events;
  const cl_int status = REAL(clWaitForEvents)(count, events);
  --sinter::test::threads_awaiting_events;
  return status;
}

cl_int clFinish(cl_command_queue queue) { return call(fake_driver.finish, REAL(clFinish), queue); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
