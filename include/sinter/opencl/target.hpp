// An OpenCL device in the terms of the code that all drivers share.
#pragma once

#include <sinter/gpu/runtime.hpp>
#include <sinter/opencl/device_info.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline codegen::Family family_of(const DeviceInfo& device) {
  using codegen::Family;
  if (device.is_cpu) return Family::cpu;
  if (device.is_mali) return Family::mali;
  if (device.is_adreno) return Family::adreno;
  return device.unified_memory ? Family::integrated : Family::discrete;
}

inline codegen::DeviceLimits limits_of(const DeviceInfo& device) {
  const codegen::Family family = family_of(device);
  return {.family = family,
          .max_group = std::min(static_cast<Index>(device.max_work_group), codegen::budget_of(family).group),
          .local_bytes = static_cast<Index>(device.local_memory_bytes),
          .compute_units = static_cast<Index>(device.compute_units),
          .has_local_memory = device.has_local_memory};
}

inline codegen::Language language_of(const DeviceInfo& device) {
  codegen::Language language = codegen::opencl_c;
  language.divides_exactly = device.correctly_rounded_divide;
  language.has_fused_multiply_add = device.has_fused_multiply_add;
  // CLBlast leaves it out there too. The driver then reports the group that the kernel's registers allow.
  language.declares_group_size = !device.is_adreno;
  // OpenCL promises 128 arguments for 1024 bytes, and has no query for their number.
  language.most_arguments = std::max<std::size_t>(device.max_argument_bytes / 8, 128);
  return language;
}

inline std::string build_options(const DeviceInfo& device) {
  return device.correctly_rounded_divide ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

inline gpu::Target target_of(const compute::device& device, const DeviceInfo& info, std::string_view name_suffix) {
  return {.name = std::string(info.name).append(name_suffix),
          .identity = info.identity + "\n" + build_options(info),
          .limits = limits_of(info),
          .language = language_of(info),
          .emit = codegen::emit,
          .max_argument_bytes = info.max_argument_bytes,
          .largest_buffer = info.max_buffer_bytes,
          .pool_bytes = info.memory_bytes / 4,
          .maps_in_place = info.unified_memory,
          .builds_in_parallel = has_nvidias_driver(device)};
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
