// One built kernel and its arguments.
#pragma once

#include <algorithm>
#include <cstdint>
#include <sinter/core/list.hpp>
#include <sinter/opencl/device_info.hpp>
#include <span>
#include <string>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// A program whose one kernel is named `sinter_kernel`, built for the device of one queue.
class Program final : public gpu::Program {
 public:
  /// Throws a `DeviceError` with the build log.
  static Owned<gpu::Program> from_source(const compute::command_queue& queue, const std::string& source,
                                         const std::string& options) {
    return checked("building a kernel", [&] {
      return Owned<gpu::Program>(
          new Program(compute::program::create_with_source(source, queue.get_context()), queue.get_device(), options));
    });
  }

  static Owned<gpu::Program> from_binary(const compute::command_queue& queue, const std::string& binary,
                                         const std::string& options) {
    return checked("loading a kernel", [&] {
      // Boost.Compute's own function would load it for the context's first device, which may not be this one.
      const compute::device device = queue.get_device();
      cl_device_id id = device.id();
      const std::size_t size = binary.size();
      const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
      cl_int status = CL_SUCCESS;
      const compute::program program(
          library().clCreateProgramWithBinary(queue.get_context(), 1, &id, &size, &bytes, nullptr, &status),
          /*retain=*/false);
      check(status, "loading a kernel");
      return Owned<gpu::Program>(new Program(program, device, options));
    });
  }

  [[nodiscard]] Index largest_group() const override { return largest_group_; }

  [[nodiscard]] std::string binary() const override {
    try {
      const auto devices = program_.get_info<std::vector<cl_device_id>>(CL_PROGRAM_DEVICES);
      const auto sizes = program_.get_info<std::vector<std::size_t>>(CL_PROGRAM_BINARY_SIZES);
      std::vector<std::string> binaries(sizes.size());
      std::vector<char*> targets;
      for (std::size_t i = 0; i < sizes.size(); ++i) targets.push_back(binaries[i].assign(sizes[i], '\0').data());
      const cl_int status = library().clGetProgramInfo(program_, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*),
                                                       targets.data(), nullptr);
      const auto ours = static_cast<std::size_t>(std::find(devices.begin(), devices.end(), device_) - devices.begin());
      return status == CL_SUCCESS && ours < binaries.size() ? binaries[ours] : std::string();
    } catch (const compute::opencl_error&) {
      return {};
    }
  }

  /// Sets the arguments that differ from the last launch's, and enqueues.
  /// Arguments live in the kernel object, so calls must take turns. A released buffer's handle may come back as
  /// another buffer's, so `generation` must change with each release.
  cl_int enqueue(cl_command_queue queue, std::span<const gpu::ArgumentBits> arguments, std::uint64_t generation,
                 std::size_t global, std::size_t local, cl_event* done) {
    if (arguments.size() != arguments_.size()) return CL_INVALID_KERNEL_ARGS;
    if (std::exchange(generation_, generation) != generation) std::fill(arguments_.begin(), arguments_.end(), unset);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      if (arguments[i] == arguments_[i]) continue;
      const cl_int status = library().clSetKernelArg(kernel_, i, arguments[i].size, &arguments[i].bits);
      arguments_[i] = status == CL_SUCCESS ? arguments[i] : unset;
      if (status != CL_SUCCESS) return status;
    }
    return library().clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &global, &local, 0, nullptr, done);
  }

 private:
  static constexpr gpu::ArgumentBits unset{0, false, 0};

  Program(compute::program program, const compute::device& device, const std::string& options)
      : program_(std::move(program)), device_(device.id()) {
    cl_int status = library().clBuildProgram(program_, 1, &device_, options.c_str(), nullptr, nullptr);
    const auto action = [&] { return format("building a kernel for '{}'", {device.name()}); };
    if (status != CL_SUCCESS) fail_for_kernel(status, action(), ". The build log:\n" + build_log(device));
    // Mali compiles here, so a binary taken earlier would save little.
    kernel_ = compute::kernel(library().clCreateKernel(program_, "sinter_kernel", &status), /*retain=*/false);
    if (status != CL_SUCCESS) fail_for_kernel(status, action());
    // NVIDIA's driver reports 256 for every kernel, but compiles each to fit the group size that it declares.
    if (!has_nvidias_driver(device))
      largest_group_ = static_cast<Index>(kernel_.get_work_group_info<std::size_t>(device, CL_KERNEL_WORK_GROUP_SIZE));
    arguments_.assign(kernel_.arity(), unset);
  }

  [[nodiscard]] std::string build_log(const compute::device& device) const {
    try {
      return program_.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device);
    } catch (const compute::opencl_error&) {
      return "(the driver has none)";
    }
  }

  compute::program program_;
  cl_device_id device_;
  compute::kernel kernel_;
  Index largest_group_ = std::numeric_limits<Index>::max();
  List<gpu::ArgumentBits> arguments_;
  std::uint64_t generation_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
