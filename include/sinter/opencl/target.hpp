// An OpenCL device in the terms of the code generator and the planner.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/opencl/device_info.hpp>
#include <sinter/opencl/generator.hpp>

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

inline Capabilities capabilities_of(const DeviceInfo& device) {
  // A launch takes some microseconds, in which a GPU's compute unit could run a million simple instructions.
  const double launch_cost_per_unit = device.is_cpu ? 1 << 16 : 1 << 20;
  return {.cost_of_byte = device.is_cpu ? 3.0 : 10.0,
          .cost_of_kernel = launch_cost_per_unit * static_cast<double>(device.compute_units),
          .cost_of_gathered_run = 0,
          .resamples_by_rows = false,
          .rows_sharing_taps = codegen::default_tuning(limits_of(device)).stencil_rows,
          .filters_in_tiles = device.has_local_memory,
          .pays_for_every_tap = !device.is_cpu,
          .outputs_sharing_a_value = 4,
          .fewest_nested_results = 1024 * static_cast<Index>(device.compute_units),
          .most_concat_inputs = 8,
          .binding_granule = codegen::most_lanes};
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
