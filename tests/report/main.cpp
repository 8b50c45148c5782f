// The parts of a report that need Sinter: what its devices are, and a short benchmark.
#include <iostream>
#include <support/values.hpp>

#include <sinter/gpu/runtime.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/opencl/backend.hpp>
#endif

#include "times.hpp"

namespace sinter::report {
namespace {

const char* yes_or_no(bool holds) { return holds ? "yes" : "no"; }

void print_facts(const detail::gpu::Runtime& device) {
  const detail::codegen::DeviceLimits& limits = device.target.limits;
  const detail::codegen::Language& language = device.target.language;
  std::string identity = device.target.identity;
  std::ranges::replace(identity, '\n', '|');
  constexpr std::array families = {"discrete", "integrated", "Mali", "Adreno", "CPU"};
  std::cout << "  Driver: " << identity << "\n  Schedules: " << families.at(static_cast<std::size_t>(limits.family))
            << "\n  Compute units: " << limits.compute_units << "; largest group that is used: " << limits.max_group
            << "; bytes of arguments: " << device.target.max_argument_bytes
            << "\n  Largest buffer: " << (device.target.largest_buffer >> 20U)
            << " MiB; local memory: " << limits.local_bytes
            << " bytes; on the chip: " << yes_or_no(limits.has_local_memory)
            << "\n  double: " << yes_or_no(device.supports(detail::Type::f64))
            << "; 64-bit integers: " << yes_or_no(device.supports(detail::Type::i64))
            << "; fused multiply-add: " << yes_or_no(language.has_fused_multiply_add)
            << "; exact division: " << yes_or_no(language.divides_exactly) << '\n';
  if (device.kind() == detail::Backend::Kind::gles)
    std::cout << "  Buffers of a shader: " << limits.most_buffers
              << "; precise: " << yes_or_no(language.keeps_float_order) << '\n';
#ifndef SINTER_NO_OPENCL
  if (device.kind() != detail::Backend::Kind::opencl) return;
  const detail::opencl::DeviceInfo& info = static_cast<const detail::opencl::Backend&>(device).info();
  std::cout << "  Memory: " << (info.memory_bytes >> 20U) << " MiB; unified: " << yes_or_no(info.unified_memory)
            << "; infinities, rounding to nearest and a compiler: " << yes_or_no(info.keeps_the_rules) << '\n';
#endif
}

void print_devices() {
  std::cout << "Sinter " << SINTER_VERSION_MAJOR << '.' << SINTER_VERSION_MINOR << '.' << SINTER_VERSION_PATCH
            << ", built by " << __VERSION__ << "; " << thread_count() << " threads\n";
  for (int number = 0; const Device device : devices()) {
    std::cout << "Device " << number++ << ": " << device << (device == default_device() ? " (the default)" : "")
              << '\n';
    if (!device.is_cpu()) print_facts(static_cast<detail::gpu::Runtime&>(detail::backend_of(device)));
  }
  for (const auto find : {Device::opencl, Device::gles}) {
    try {
      find("");
    } catch (const DeviceError& why_none) {
      std::cout << why_none.what() << '\n';
    }
  }
}

}  // namespace
}  // namespace sinter::report

int main(int argc, char** argv) try {
  using namespace sinter;
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "times" && argc == 3) {
    set_cache_directory("");
    return report::print_times(test::numbered_device(argv[2])) ? 0 : 1;
  }
  if (command == "devices") {
    report::print_devices();
  } else if (command == "has-matmul") {
    std::cout << (HAS_MATMUL ? "yes\n" : "no\n");
  } else {
    std::cerr << "usage: sinter-report devices | has-matmul | times NUMBER\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
