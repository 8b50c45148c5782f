// sinter-bench-opencl: the workloads on an OpenCL or OpenGL ES device. It links no CPU peer, so it runs on a bare GPU
// machine.
#include <cstdio>

#include "harness/device.hpp"
#include "peers/opencl.hpp"
#include "workloads/first_call.hpp"
#include "workloads/solvers.hpp"
#include "workloads/workloads.hpp"

namespace bench {
namespace {

sinter::Device open_opencl(const Options& options) {
  const sinter::Device device = open_device(options.device.empty() ? "opencl" : options.device);
  if (device.is_cpu()) throw std::invalid_argument("--device: the CPU needs sinter-bench");
  return device;
}

std::vector<Workload> workloads_for(sinter::Device device, const Options& options) {
  if (is_gpu(device)) return select_workloads(options, linked_suites(), {"gpu"});
  return select_workloads(options, linked_suites(), {"large", "l2"});
}

/// Other sizes mostly reuse the kernels of the first, so their calls would not be first calls.
std::vector<Workload> at_first_size(std::vector<Workload> workloads) {
  std::erase_if(workloads, [first = workloads.front().size](const Workload& other) { return other.size != first; });
  return workloads;
}

FirstCall first_call(const Workload& workload, sinter::Device device, const Method& method) {
  const Run run = sinter_contender(device).forms(Problem(workload)).front();
  // The peak never falls. With memory in use raised to meet it, whatever the call takes sets a new one.
  const auto below_peak = static_cast<Index>(device.stats().peak_bytes_in_use - device.stats().bytes_in_use);
  const auto ballast = sinter::uninitialized<std::uint8_t>({below_peak}, device);

  const sinter::Stats before = device.stats();
  const double microseconds = microseconds_of(run.call, method);
  const sinter::Stats after = device.stats();
  return {microseconds, static_cast<double>(after.compilations - before.compilations),
          static_cast<double>(after.peak_bytes_in_use - before.bytes_in_use)};
}

std::vector<FirstCall> first_calls_in_this_process(const Options& options) {
  const sinter::Device device = open_opencl(options);
  const std::vector<Workload> workloads = at_first_size(workloads_for(device, options));
  std::vector<FirstCall> calls;
  show_progress(0, workloads.size(), "first calls");
  calls.reserve(workloads.size());
  for (const Workload& workload : workloads) calls.push_back(first_call(workload, device, method_for(device, options)));
  return calls;
}

bool benchmark_opencl(const Options& options) {
  const auto chosen = options.chosen({"sinter", "copy", "sinter_unfused", "compute_clblast", "first_call"});
  const bool with_first_calls = contains(chosen, "first_call");
  const FirstCalls first_calls =
      with_first_calls ? measure_first_calls([&] { return first_calls_in_this_process(options); }) : FirstCalls{};

  const sinter::Device device = open_opencl(options);
  std::vector<Contender> contenders{
      sinter_contender(device),
      {"sinter_unfused", [&](const Problem& p) { return forms_from(unfused_solvers(), p, device); }},
  };
  if (!is_gles(device)) {
    const auto queue = sinter::opencl::queue(device);
    contenders.insert(contenders.begin() + 1, {"copy", [=](const Problem& p) { return device_copy_forms(p, queue); }});
    contenders.push_back({"compute_clblast", [=](const Problem& p) { return compute_clblast_forms(p, queue); }});
  }

  const std::vector<Workload> workloads = workloads_for(device, options);
  Outcome outcome = compete(workloads, contenders, chosen, method_for(device, options));
  if (with_first_calls) {
    std::vector<std::string> names;
    for (const Workload& workload : at_first_size(workloads)) names.push_back(workload.name);
    report_first_calls(first_calls, names, workloads.front().size, outcome.results);
  }
  print_comparison(outcome.results);
  std::printf("Device: %s\n", device.name().c_str());
  write_json(options.json, device.name(), outcome.results);
  return outcome.all_right && !(with_first_calls && first_calls.warm.empty());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::benchmark_opencl); }
