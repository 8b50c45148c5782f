// The parts of a report that need Sinter: what its devices are, and a short benchmark.
#include <iostream>
#include <support/values.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/opencl/backend.hpp>
#endif

#include "times.hpp"

namespace sinter::report {
namespace {

#ifndef SINTER_NO_OPENCL
void print_facts(const detail::opencl::DeviceInfo& info) {
  std::string identity = info.identity;
  std::ranges::replace(identity, '\n', '|');
  const auto yes = [](bool holds) { return holds ? "yes" : "no"; };
  constexpr std::array families = {"discrete", "integrated", "Mali", "Adreno", "CPU"};
  std::cout << "  Driver: " << identity
            << "\n  Schedules: " << families.at(static_cast<std::size_t>(detail::opencl::family_of(info)))
            << "\n  Compute units: " << info.compute_units << "; largest group: " << info.max_work_group
            << "; bytes of arguments: " << info.max_argument_bytes << "\n  Memory: " << (info.memory_bytes >> 20U)
            << " MiB; largest buffer: " << (info.max_buffer_bytes >> 20U)
            << " MiB; unified: " << yes(info.unified_memory) << "\n  Local memory: " << info.local_memory_bytes
            << " bytes; on the chip: " << yes(info.has_local_memory) << "\n  double: " << yes(info.has_double)
            << "; 64-bit integers: " << yes(info.has_long)
            << "; fused multiply-add: " << yes(info.has_fused_multiply_add)
            << "; exact division: " << yes(info.correctly_rounded_divide)
            << "\n  Infinities, rounding to nearest and a compiler: " << yes(info.keeps_the_rules) << '\n';
}
#endif

void print_devices() {
  std::cout << "Sinter " << SINTER_VERSION_MAJOR << '.' << SINTER_VERSION_MINOR << '.' << SINTER_VERSION_PATCH
            << ", built by " << __VERSION__ << "; " << thread_count() << " threads\n";
  for (int number = 0; const Device device : devices()) {
    std::cout << "Device " << number++ << ": " << device << (device == default_device() ? " (the default)" : "")
              << '\n';
#ifndef SINTER_NO_OPENCL
    if (!device.is_cpu()) print_facts(static_cast<detail::opencl::Backend&>(detail::backend_of(device)).info());
#endif
  }
  try {
    Device::opencl();
  } catch (const DeviceError& why_none) {
    std::cout << why_none.what() << '\n';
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
