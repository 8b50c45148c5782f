// Runs random graphs on the default device, which SINTER_DEVICE names, and compares them with the interpreter.
#include <chrono>

#include <iostream>
#include <map>
#include <sinter/eval/control.hpp>
#include <sstream>

#include "graph.hpp"

namespace sinter::property {
namespace {

constexpr const char* usage = R"(usage: sinter-property [OPTION NUMBER]...
  --first     the first seed (0)
  --cases     how many seeds to run (1000)
  --seconds   stop after this long (never)
  --elements  the size of the largest tensors (32768)
  --verbose   1 prints each seed and its recipe before it runs, and 2 its kernels too (0)
)";

using Options = std::map<std::string, std::uint64_t>;

std::string explanation(const Graph& graph) {
  std::vector<Operand> sources;
  for (const detail::Assignment& assignment : graph.assignments()) sources.push_back(assignment.source);
  std::ostringstream text;
  try {
    text << "With dense destinations: " << detail::explain_sources("explain", sources);
  } catch (const Error& error) {
    text << error.what();
  }
  return text.str();
}

bool passes(Device device, std::uint64_t seed, const Options& options, bool explains, Tally& tally) {
  Graph graph(device, seed, static_cast<Index>(options.at("--elements")));
  std::string fault;
  try {
    graph.draw();
    if (options.at("--verbose") > 0) std::cout << "seed " << seed << "\n" << graph.recipe() << std::flush;
    if (options.at("--verbose") > 1) std::cout << explanation(graph) << std::endl;
    detail::run_assignments("assign", graph.assignments());
    fault = graph.fault(tally);
  } catch (const std::exception& error) {
    fault = std::string("  ") + error.what() + "\n";
  }
  if (fault.empty()) return true;
  std::cout << "FAILED: --first " << seed << " --cases 1 --elements " << options.at("--elements") << "\n"
            << graph.recipe() << fault << (explains ? explanation(graph) : "") << std::endl;
  return false;
}

int run(const Options& options) {
  constexpr int most_explained = 2;
  const Device device = default_device();
  const auto start = std::chrono::steady_clock::now();
  const auto in_time = [&] {
    const auto seconds = static_cast<std::int64_t>(options.at("--seconds"));
    return seconds == 0 || std::chrono::steady_clock::now() - start < std::chrono::seconds(seconds);
  };
  Tally tally;
  std::uint64_t cases = 0;
  int failures = 0;
  for (; cases < options.at("--cases") && in_time(); ++cases) {
    failures += passes(device, options.at("--first") + cases, options, failures < most_explained, tally) ? 0 : 1;
  }
  const Index tight_percent = 100 * tally.tight / std::max<Index>(tally.compared, 1);
  std::cout << cases << " cases from seed " << options.at("--first") << " on " << device << ": " << failures
            << " failed; " << device.stats().launches << " launches, " << device.stats().compilations
            << " compilations; " << tight_percent << "% of " << tally.compared
            << " outputs were held to 1% or better\n";
  // Bounds that had grown loose would pass anything.
  return failures == 0 && (cases < 1000 || tight_percent >= 80) ? 0 : 1;
}

}  // namespace
}  // namespace sinter::property

int main(int argc, char** argv) {
  sinter::property::Options options{
      {"--first", 0}, {"--cases", 1000}, {"--seconds", 0}, {"--elements", 32768}, {"--verbose", 0}};
  try {
    for (int i = 1; i < argc; i += 2) {
      if (!options.contains(argv[i]) || i + 1 == argc) throw std::invalid_argument(sinter::property::usage);
      options[argv[i]] = std::stoull(argv[i + 1]);
    }
    return sinter::property::run(options);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
