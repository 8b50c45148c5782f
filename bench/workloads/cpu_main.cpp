// sinter-bench: the workloads on the CPU, beside the CPU libraries.
#include <cstdio>

#include "harness/device.hpp"
#include "peers/cpu.hpp"
#include "workloads/solvers.hpp"
#include "workloads/workloads.hpp"

namespace bench {
namespace {

bool benchmark_cpu(const Options& options) {
  if (!options.device.empty() && options.device != "cpu")
    throw std::invalid_argument("--device: a GPU needs sinter-bench-opencl");
  omp_set_num_threads(options.threads);
  sinter::set_thread_count(options.threads);
  const sinter::Device device = open_device("cpu");
  const std::vector<Contender> contenders{
      sinter_contender(device),          {"copy", memcpy_forms},     {"eigen_tensor", eigen_tensor_forms},
      {"eigen_rows", eigen_rows_forms},  {"xtensor", xtensor_forms}, {"onednn", onednn_forms},
      {"xnnpack", xnnpack_forms},        {"opencv", opencv_forms},   {"std", standard_library_forms},
      {"by_hand", decode_by_hand_forms},
  };

  const Outcome outcome = compete(select_workloads(options, linked_suites(), {"large", "l2"}), contenders,
                                  options.chosen(names_of(contenders)), method_for(device, options));
  print_comparison(outcome.results);
  std::printf("Device: %s; threads: %d\n", device.name().c_str(), options.threads);
  write_json(options.json, device.name(), outcome.results);
  return outcome.all_right;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::benchmark_cpu); }
