// Runs random graphs on the default device, which SINTER_DEVICE names, and compares them with the interpreter.
#include <chrono>
#include <iostream>
#include <map>
#include <sinter/core/threads.hpp>
#include <sinter/eval/control.hpp>
#include <sstream>

#include "../support/float_mode.hpp"
#include "graph.hpp"
#include "variation.hpp"

namespace sinter::property {
namespace {

constexpr const char* usage = R"(usage: sinter-property [OPTION NUMBER]...
  --first     the first seed (0)
  --cases     how many seeds to try (1000)
  --seconds   stop after this long (never)
  --elements  the size of the largest tensors (32768)
  --vary      1 draws an OpenCL schedule too: any of the tuner's, short rows split, 64-bit indices (0)
  --cover     runs only the seeds that reach each kind of OpenCL schedule this often, and fails if one is missed (0)
  --verbose   1 prints each seed and its recipe before it runs, and 2 its kernels too (0)
)";

using Options = std::map<std::string, std::uint64_t>;

#if defined(SINTER_NO_OPENCL) && !defined(SINTER_GLES)
constexpr bool has_schedules = false;
#else
constexpr bool has_schedules = true;
#endif

class Session {
 public:
  explicit Session(const Options& options) : options_(options), varies_(option("--vary") != 0 || covers()) {
    if constexpr (has_schedules) {
      if (!covers()) return;
      // A CPU device builds kernels slowly, and has few schedules.
      const std::uint64_t times = Variation::is_like_gpu(device_) ? option("--cover") : 1;
      for (const std::string& kind : Variation::all_kinds(device_))
        missing_[kind] = kind.starts_with("candidate") ? 1 : times;
    } else if (varies_) {
      throw std::invalid_argument("this build has no GPU back end, and so no schedules to vary");
    }
  }

  bool run() {
    const auto start = std::chrono::steady_clock::now();
    const std::chrono::seconds limit(option("--seconds"));
    for (std::uint64_t i = 0; i < option("--cases") && !(covers() && missing_.empty()); ++i) {
      if (limit.count() != 0 && std::chrono::steady_clock::now() - start > limit) break;
      // Seeds of one structure would reach the same kinds.
      try_seed(option("--first") + (covers() ? i * seeds_per_structure : i));
    }
    for (const auto& [kind, times] : missing_)
      std::cout << "FAILED: '" << kind << "' was reached " << times << " times too few\n";
    const Index tight_percent = 100 * tally_.tight / std::max<Index>(tally_.compared, 1);
    std::cout << cases_ << " cases from seed " << option("--first") << " on " << device_ << ": " << failures_
              << " failed; " << device_.stats().launches << " launches, " << device_.stats().compilations
              << " compilations; " << tight_percent << "% of " << tally_.compared
              << " outputs were held to 1% or better\n";
    // Bounds that had grown loose would pass anything.
    return failures_ == 0 && missing_.empty() && (cases_ < 1000 || tight_percent >= 80);
  }

 private:
  [[nodiscard]] std::uint64_t option(const char* name) const { return options_.at(name); }
  [[nodiscard]] bool covers() const { return option("--cover") != 0; }
  [[nodiscard]] Variation variation(std::uint64_t seed) const { return {device_, seed / seeds_per_structure}; }

  [[nodiscard]] bool is_wanted(const Graph& graph, std::uint64_t seed) const {
    if constexpr (has_schedules) {
      if (covers()) {
        const Kinds kinds = variation(seed).kinds(graph.assignments());
        return std::any_of(kinds.begin(), kinds.end(),
                           [&](const std::string& kind) { return missing_.contains(kind); });
      }
    }
    return true;
  }

  void evaluate(const Graph& graph, std::uint64_t seed) {
    if (!varies_) {
      Dice process(seed);
      set_thread_count(process.one_of({1, 2, 3, 8}));
      const test::ForeignFloatMode mode(process.percent(25) ? process.below(test::ForeignFloatMode::count) : -1);
      return detail::run_assignments("assign", graph.assignments());
    }
    if constexpr (has_schedules) {
      for (const std::string& kind : variation(seed).run(graph.assignments())) {
        if (missing_.contains(kind) && --missing_[kind] == 0) missing_.erase(kind);
      }
    }
  }

  [[nodiscard]] std::string explanation(const Graph& graph, std::uint64_t seed) const try {
    if constexpr (has_schedules) {
      if (varies_) return variation(seed).source(graph.assignments());
    }
    std::vector<Operand> sources;
    for (const detail::Assignment& assignment : graph.assignments()) sources.push_back(assignment.source);
    std::ostringstream text;
    text << "With dense destinations: " << detail::explain_sources("explain", sources);
    return text.str();
  } catch (const std::exception& error) {
    return error.what();
  }

  void try_seed(std::uint64_t seed) {
    constexpr int most_explained = 2;
    Graph graph(device_, seed, static_cast<Index>(option("--elements")));
    std::string fault;
    try {
      graph.draw();
      if (!is_wanted(graph, seed)) return;
      if (option("--verbose") > 0) std::cout << "seed " << seed << "\n" << graph.recipe() << std::flush;
      if (option("--verbose") > 1) std::cout << explanation(graph, seed) << std::endl;
      evaluate(graph, seed);
      fault = graph.fault(tally_);
    } catch (const std::exception& error) {
      fault = std::string("  ") + error.what() + "\n";
    }
    ++cases_;
    if (fault.empty()) return;
    std::cout << "FAILED: --first " << seed << " --cases 1 --elements " << option("--elements") << " --vary " << varies_
              << "\n"
              << graph.recipe() << fault << (failures_++ < most_explained ? explanation(graph, seed) : "") << std::endl;
  }

  const Options& options_;
  const bool varies_;
  const Device device_ = default_device();
  /// How many more times each kind of schedule has to run.
  std::map<std::string, std::uint64_t> missing_;
  Tally tally_;
  std::uint64_t cases_ = 0;
  int failures_ = 0;
};

}  // namespace
}  // namespace sinter::property

int main(int argc, char** argv) {
  using namespace sinter::property;
  try {
    Options options{{"--first", 0}, {"--cases", 1000}, {"--seconds", 0}, {"--elements", 32768},
                    {"--vary", 0},  {"--cover", 0},    {"--verbose", 0}};
    for (int i = 1; i < argc; i += 2) {
      if (!options.contains(argv[i]) || i + 1 == argc) throw std::invalid_argument(usage);
      options[argv[i]] = std::stoull(argv[i + 1]);
    }
    return Session(options).run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
