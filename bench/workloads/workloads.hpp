// The suites of workloads, and the contest in which contenders run them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/options.hpp"
#include "harness/problem.hpp"
#include "harness/report.hpp"
#include "harness/timing.hpp"

namespace bench {

/// `core` is the first fourteen workloads, from which the headline figures come. `selection` is the last rows of the
/// vision suite, which can also be built and run alone. `wider` is a sample of ordinary expressions, most of which
/// read an operand many times.
enum class Suite { core, wider, vision, selection };

Suite suite_of(const Case& description);
/// The suite's name in results, where `selection` counts as "vision".
std::string name_of(Suite suite);

/// A suite at one size, which may have no rows.
std::vector<Case> wider_cases(const std::string& size);
std::vector<Case> vision_cases(const std::string& size);
std::vector<Case> selection_cases(const std::string& size);

struct Workload : Case {
  std::string size;
};

/// The workloads of `suites` that the options pick, at `default_sizes` unless they name others.
std::vector<Workload> select_workloads(const Options& options, const std::vector<Suite>& suites,
                                       const std::vector<std::string>& default_sizes);

struct Contender {
  std::string name;
  std::function<Forms(const Problem&)> forms;
  /// The kernels that it has run so far, if it counts them.
  std::function<std::uint64_t()> launches{};
};

struct Outcome {
  std::vector<Result> results;
  bool all_right = true;
};

/// Checks, then times, the contenders named in `chosen` on each workload. One that fails is reported and left out.
Outcome compete(const std::vector<Workload>& workloads, const std::vector<Contender>& contenders,
                const std::vector<std::string>& chosen, const Method& method);

std::vector<std::string> names_of(const std::vector<Contender>& contenders);

/// Prints for each suite the times and Sinter's ratios to the copy and to the best peer, and for `core` a summary.
void print_comparison(const std::vector<Result>& results);

}  // namespace bench
