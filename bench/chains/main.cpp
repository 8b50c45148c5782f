// sinter-chains: random chains of image operators, each as one statement and with an `eval` between two of its steps.
// A ratio above 1 means that a user would gain by writing that `eval`.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <future>
#include <iostream>

#include "chains/chain.hpp"
#include "harness/device.hpp"
#include "harness/report.hpp"

namespace bench {
namespace {

using sinter::Lazy;
using sinter::Tensor;

/// The most that a fused chain is meant to take, over its best cut.
constexpr double tolerated_ratio = 1.2;
constexpr std::size_t worst_listed = 8;

Images evaluated(const Images& images) {
  return std::visit([](const auto& x) -> Images { return Lazy(eval(x)); }, images);
}

/// With an `eval` after the first `cut` steps, unless that is 0.
Images result_of(const Chain& chain, std::size_t cut) {
  const std::span<const Step> steps = chain.steps;
  if (cut == 0) return apply_steps(steps, chain.source);
  return apply_steps(steps.subspan(cut), evaluated(apply_steps(steps.first(cut), chain.source)));
}

/// One way to evaluate a chain.
struct Form {
  sinter::Plan plan;
  Images output;
  double kernels = 0;
};

Form prepare_form(const Chain& chain, std::size_t cut) {
  const auto prepare_as = [&]<class T>(const Lazy<T>& fused) {
    // Each form starts from another value, so that two do not agree on an element that neither wrote.
    const Tensor<T> output = sinter::full<T>(fused.shape(), static_cast<T>(77 + 20 * cut), fused.device());
    return Form{sinter::prepare([&] { output.assign(std::get<Lazy<T>>(result_of(chain, cut))); }), Lazy<T>(output)};
  };
  return std::visit(prepare_as, result_of(chain, 0));
}

/// The fused form, and then each cut. They are prepared side by side, since most of that time is the driver's compiler.
std::vector<Form> prepare_forms(const Chain& chain) {
  std::vector<std::future<Form>> pending;
  for (std::size_t cut = 0; cut < chain.steps.size(); ++cut)
    pending.push_back(std::async(std::launch::async, prepare_form, std::cref(chain), cut));
  std::vector<Form> forms;
  for (std::future<Form>& form : pending) forms.push_back(form.get());
  return forms;
}

Lazy<float> flat_floats(const Images& images) {
  return std::visit([](const auto& x) { return Lazy<float>(sinter::cast<float>(reshape(x, {-1}))); }, images);
}

/// Floats may differ by 1e-3 of their magnitude plus the root mean square, and bytes by 1. Where a near tie can go
/// either way, as in an argmax or a sensitive chain, 2% of the elements may differ by more.
void check_agreement(const Chain& chain, const Form& fused, const Form& cut) {
  const Lazy<float> expected = flat_floats(cut.output);
  const bool of_floats = std::holds_alternative<Lazy<float>>(cut.output);
  const bool of_indices = std::holds_alternative<Lazy<Index>>(cut.output);
  const float relative = !of_floats ? 0.0F : chain.is_sensitive ? 2e-2F : 1e-3F;
  const float absolute = of_floats ? relative * std::sqrt(mean(square(expected)).item()) : of_indices ? 0.0F : 1.0F;
  const Index close = sum(abs(flat_floats(fused.output) - expected) <= absolute + relative * abs(expected)).item();
  const Index apart = expected.size() - close;
  if (apart > (chain.is_sensitive || of_indices ? expected.size() / 50 : 0)) {
    throw std::runtime_error(std::to_string(apart) + " of " + std::to_string(expected.size()) +
                             " elements differ between the fused form and a cut");
  }
}

/// The steps, with a bar at `cut` unless that is 0.
std::string describe_chain(const Chain& chain, std::size_t cut) {
  std::string text = (chain.layout == sinter::Layout::nchw ? "NCHW " : "NHWC ") + describe(chain.source);
  for (std::size_t i = 0; i < chain.steps.size(); ++i)
    text += (i > 0 && i == cut ? " | " : " > ") + chain.steps[i].name;
  return text + " = " + describe(result_of(chain, 0));
}

void print_explanations(const Chain& chain, std::size_t cut) {
  const auto print = [](const char* title, const Images& images) {
    std::visit([&](const auto& x) { std::cout << "\n==== " << title << ": " << explain(x) << "\n"; }, images);
  };
  print("Fused", result_of(chain, 0));
  print("Before the best cut", apply_steps(std::span(chain.steps).first(cut), chain.source));
  print("After the best cut", result_of(chain, cut));
}

struct Measurement {
  double ratio;
  std::string line;
  Result result;
};

Measurement measure(const Chain& chain, int number, sinter::Device device, const Options& options) {
  std::vector<Form> forms = prepare_forms(chain);
  std::vector<std::function<void()>> calls;
  for (Form& form : forms) {
    const std::uint64_t before = device.stats().launches;
    form.plan.run();
    form.kernels = static_cast<double>(device.stats().launches - before);
    if (!calls.empty()) check_agreement(chain, forms[0], form);
    calls.emplace_back([plan = form.plan] { plan.run(); });
  }
  // Times differ a thousandfold from chain to chain, so a batch has a fixed duration and not a fixed number of calls.
  Method method = method_for(device, options);
  method.calls_per_batch = std::nullopt;
  const std::vector<double> times = median_microseconds(calls, method);
  const std::size_t best = std::min_element(times.begin() + 1, times.end()) - times.begin();
  if (options.explained) print_explanations(chain, best);

  const double ratio = times[0] / times[best];
  std::array<char, 80> figures{};
  std::snprintf(figures.data(), figures.size(), "%4d %6.2f %9s %2.0f %9s %2.0f  ", number, ratio,
                figure(times[0]).c_str(), forms[0].kernels, figure(times[best]).c_str(), forms[best].kernels);
  const std::string description = describe_chain(chain, best);
  return {ratio,
          figures.data() + description,
          {description,
           is_gpu(device) ? "gpu" : "large",
           "sinter",
           times[0],
           bytes_of(chain.source) + bytes_of(forms[0].output),
           {{"case", number}, {"kernels", forms[0].kernels}, {"best_cut_microseconds", times[best]}}}};
}

void print_worst(std::vector<Measurement> all) {
  if (all.size() < 2) return;
  std::ranges::sort(all, std::greater{}, &Measurement::ratio);
  std::puts("\nThe worst:");
  for (std::size_t i = 0; i < std::min(all.size(), worst_listed); ++i) std::puts(all[i].line.c_str());
  double logs = 0;
  for (const Measurement& measurement : all) logs += std::log(measurement.ratio);
  const auto over = std::ranges::count_if(all, [](const Measurement& one) { return one.ratio > tolerated_ratio; });
  std::printf("\nFused / best cut over %zu chains: geometric mean %.2f, worst %.2f, %td above %.1f\n", all.size(),
              std::exp(logs / static_cast<double>(all.size())), all[0].ratio, over, tolerated_ratio);
}

bool benchmark_chains(const Options& options) {
  const sinter::Device device = open_device(options.device);
  sinter::set_thread_count(options.threads);
  std::printf("%s, seed %d. Times are microseconds, k counts kernels, and | marks the best cut.\n\n",
              device.name().c_str(), options.seed);
  std::puts("case  ratio     fused  k       cut  k  chain");
  std::vector<Measurement> measurements;
  std::vector<Result> results;
  const int first = options.explained.value_or(options.first_case);
  const int count = options.explained ? 1 : options.cases;
  for (int number = first; number - first < count; ++number) {
    Dice dice(options.seed, number);
    const Chain chain = draw_chain(dice, device, is_gpu(device));
    try {
      measurements.push_back(measure(chain, number, device, options));
      results.push_back(measurements.back().result);
      std::puts(measurements.back().line.c_str());
    } catch (const std::exception& error) {
      show_failure("case " + std::to_string(number) + ", " + describe_chain(chain, 0), error.what());
    }
    std::fflush(stdout);
  }
  print_worst(measurements);
  write_json(options.json, device.name(), results);
  return std::ssize(results) == count;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::benchmark_chains); }
