// A short benchmark, with a row for each kind of schedule. Its tensors fit a board with little memory.
#include "times.hpp"

#include <cmath>
#include <cstdio>
#include <harness/timing.hpp>
#include <support/values.hpp>

namespace sinter::report {
namespace {

using test::make_tensor;

struct Inputs {
  explicit Inputs(Device device)
      : a(make_tensor<float>(test::random_values(1 << 21, /*seed=*/1), {2048, 1024}, device)),
        b(make_tensor<float>(test::random_values(1 << 21, /*seed=*/2), {2048, 1024}, device)),
        row(make_tensor<float>(test::random_values(1024, /*seed=*/3), device)),
        frame(make_tensor<std::uint8_t>(test::random_integers(720 * 1280 * 3, /*seed=*/4, 0, 255), {1, 720, 1280, 3},
                                        device)),
        mean(from_host({0.485f, 0.456f, 0.406f}, device)),
        deviation(from_host({0.229f, 0.224f, 0.225f}, device)) {}

  Tensor<float> a, b, row;
  Tensor<std::uint8_t> frame;
  Tensor<float> mean, deviation;
};

struct Workload {
  const char* name;
  Lazy<float> (*of)(const Inputs&);
};

const std::vector<Workload>& workloads() {
  using Result = Lazy<float>;
  constexpr Layout nhwc = Layout::nhwc;
  static const std::vector<Workload> all = {
      {"copy", [](const Inputs& in) -> Result { return in.a; }},
      {"relu(a + b)", [](const Inputs& in) -> Result { return relu(in.a + in.b); }},
      {"a / b", [](const Inputs& in) -> Result { return in.a / in.b; }},
      {"transpose", [](const Inputs& in) -> Result { return transpose(in.a); }},
      {"layer_norm", [](const Inputs& in) -> Result { return layer_norm(in.a, in.row, in.row); }},
      {"softmax of long rows",
       [](const Inputs& in) -> Result {
         return softmax(reshape(in.a, {64, 32768}));
       }},
      {"sum of columns", [](const Inputs& in) -> Result { return sum(in.a, {0}); }},
      {"top_k",
       [](const Inputs& in) -> Result {
         return top_k(reshape(in.a, {64, 32768}), 40).values;
       }},
      {"720p to 224, normalized",
       [](const Inputs& in) -> Result {
         const auto resized = resize(cast<float>(in.frame), nhwc, {.height = 224, .width = 224});
         return to_nchw((resized / 255 - in.mean) / in.deviation);
       }},
      {"gaussian_blur of 720p",
       [](const Inputs& in) -> Result { return gaussian_blur(cast<float>(in.frame), nhwc, {.size = 5, .sigma = 1}); }}};
  return all;
}

/// Prints the rest of the workload's line.
bool time_workload(const Workload& workload, const Inputs& inputs, const Inputs& on_cpu) {
  const Device device = inputs.a.device();
  const Lazy<float> source = workload.of(inputs);
  const Tensor<float> result = uninitialized<float>(source.shape(), device);
  const bench::Method method{.batches = 5, .synchronize = [&] { device.synchronize(); }};
  const auto call = [&] { result.assign(source); };
  const double first = bench::microseconds_of(call, method);
  const double later = bench::median_microseconds({call}, method)[0];
  const Explanation plan = explain(source);
  std::printf("%12.0f %10.0f %8.1f %8d", first / 1000, later, static_cast<double>(plan.bytes_moved()) / later / 1000,
              plan.kernel_count());

  // The conformance cases are too small to get the schedules that these do.
  const test::Verdict agrees = device.is_cpu()
                                   ? test::Verdict{}
                                   : test::close(test::to_values(result), test::to_values(workload.of(on_cpu)),
                                                 {.relative = 1e-4, .absolute = 1e-4});
  std::printf("%s%s\n", agrees ? "" : "  FAILED beside the CPU: ", agrees.fault.c_str());
  return static_cast<bool>(agrees);
}

}  // namespace

bool print_times(Device device) {
  const Inputs inputs(device);
  const Inputs on_cpu = device.is_cpu() ? inputs : Inputs(Device::cpu());
  std::printf("%-24s %12s %10s %8s %8s\n", "", "first, ms", "later, us", "GB/s", "kernels");
  bool all_right = true;
  for (const Workload& workload : workloads()) {
    // Written at once, so that a crash shows where it was.
    std::printf("%-24s ", workload.name);
    std::fflush(stdout);
    try {
      all_right = time_workload(workload, inputs, on_cpu) && all_right;
    } catch (const Error& error) {
      std::printf("FAILED: %s\n", error.what());
      all_right = false;
    }
  }
  return all_right;
}

}  // namespace sinter::report
