// What an OpenCL device says about itself.
#pragma once

#include <algorithm>
#include <sinter/core/text.hpp>
#include <sinter/opencl/driver.hpp>
#include <string>
#include <vector>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

struct DeviceInfo {
  std::string name;
  std::string platform_name;
  /// Changes whenever a saved binary may have become stale.
  std::string identity;

  bool is_cpu = false;
  bool is_gpu = false;
  bool is_mali = false;
  bool is_adreno = false;
  bool unified_memory = false;
  /// Whether local memory is on the chip. Mali's, for one, is ordinary memory by another name.
  bool has_local_memory = false;
  bool has_double = false;
  /// A device of the embedded profile may lack 64-bit integers.
  bool has_long = false;
  bool has_fused_multiply_add = false;
  bool correctly_rounded_divide = false;
  /// Whether it has infinities, NaN, rounding to nearest and a compiler. One of the embedded profile may not.
  bool keeps_the_rules = false;
  /// For a one-dimensional launch.
  std::size_t max_work_group = 0;
  std::size_t local_memory_bytes = 0;
  std::size_t max_argument_bytes = 0;
  std::size_t compute_units = 0;
  Index memory_bytes = 0;
  Index max_buffer_bytes = 0;
};

/// Mesa and PoCL drive NVIDIA's hardware too, and have none of the habits of its own driver.
inline bool has_nvidias_driver(const compute::device& device) {
  return device.platform().vendor().starts_with("NVIDIA");
}

inline DeviceInfo describe(const compute::device& device) {
  const compute::platform platform = device.platform();
  const auto bytes = [&](cl_device_info query) {
    return static_cast<Index>(std::min<cl_ulong>(device.get_info<cl_ulong>(query), PTRDIFF_MAX));
  };

  DeviceInfo info;
  info.name = device.name();
  info.platform_name = platform.name();
  // Mali's driver version is a constant, and the real build is in the device version.
  info.identity =
      format("{}\n{}\n{}\n{}\n{}\n{} bits", {info.platform_name, platform.version(), info.name, device.version(),
                                             device.driver_version(), device.address_bits()});
  // A simulator may claim every type.
  info.is_gpu = (device.type() & CL_DEVICE_TYPE_GPU) != 0;
  info.is_cpu = (device.type() & CL_DEVICE_TYPE_CPU) != 0 && !info.is_gpu;
  // The names hold under Mesa's drivers too, but for Adrenos that it knows only by a number, as in "FD618".
  const std::string maker = device.vendor();
  info.is_mali = info.is_gpu && (maker == "ARM" || contains_ignoring_case(info.name, "Mali"));
  info.is_adreno =
      info.is_gpu && (contains_ignoring_case(maker, "Qualcomm") || contains_ignoring_case(info.name, "Adreno"));
  info.unified_memory = device.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  info.has_local_memory =
      !info.is_cpu && !info.is_mali && device.get_info<cl_device_local_mem_type>(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL;
  const auto extensions = device.get_info<std::string>(CL_DEVICE_EXTENSIONS);
  info.has_double = extensions.find("cl_khr_fp64") != std::string::npos;
  info.has_long = device.profile() != "EMBEDDED_PROFILE" || extensions.find("cles_khr_int64") != std::string::npos;
  const auto floats = device.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  info.has_fused_multiply_add = (floats & CL_FP_FMA) != 0;
  info.correctly_rounded_divide = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  info.keeps_the_rules = (floats & CL_FP_INF_NAN) != 0 && (floats & CL_FP_ROUND_TO_NEAREST) != 0 &&
                         device.get_info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != 0;
  info.max_work_group = std::min(device.max_work_group_size(),
                                 device.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES).front());
  info.local_memory_bytes = static_cast<std::size_t>(bytes(CL_DEVICE_LOCAL_MEM_SIZE));
  info.max_argument_bytes = device.get_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
  info.compute_units = device.compute_units();
  info.memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_buffer_bytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return info;
}

/// Whether the device is available and has OpenCL 1.2.
inline bool is_usable(const compute::device& device) {
  const std::string version = device.version();
  return device.get_info<cl_bool>(CL_DEVICE_AVAILABLE) != 0 && !version.starts_with("OpenCL 1.0") &&
         !version.starts_with("OpenCL 1.1");
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl

#include <sinter/core/restore_optimization.hpp>
