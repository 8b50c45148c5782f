// Usage: scenario [compute | abandon | kill | comma | cache=FOLDER]
// A whole program's life on the default device, for tests of what only a new process can show.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <locale>
#include <sinter/core/trace.hpp>
#include <sinter/sinter.hpp>

namespace {

using namespace sinter;

/// Made before Sinter and the driver start, and so destroyed after all that they destroy.
struct Globals {
  Tensor<float> tensor;
  std::vector<Plan> plans;
} globals;

struct DecimalComma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

void run(std::string_view mode) {
  if (mode == "comma") std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  if (constexpr std::string_view prefix = "cache="; mode.starts_with(prefix)) {
    // It must reach a device that has been found already.
    default_device();
    set_cache_directory(mode.substr(prefix.size()));
  }
  static const Tensor<float> x = from_host({1.f, 2.f, 3.f});
  globals.tensor = uninitialized<float>({3});
  globals.plans.push_back(prepare(globals.tensor, x + 1.f));
  globals.plans.back().run();
  if (mode == "abandon") return;

  const Stats stats = x.device().stats();
  std::cout << (globals.tensor.to_vector() == std::vector{2.f, 3.f, 4.f} ? "right" : "wrong") << " on "
            << (x.device().is_cpu()                  ? "cpu"
                : x.device().name().ends_with("ES)") ? "gles"
                                                     : "opencl")
            << ", compiled " << stats.compilations << ", loaded " << stats.disk_cache_hits << std::endl;
  { const detail::TraceSpan span("test", "a \"quote\", a \\, a\nline, {} and \xff"); }
  if (mode == "kill") std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? argv[1] : "compute");
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    return 3;
  }
  return 0;
}
