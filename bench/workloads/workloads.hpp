// The fourteen workloads, and the contest in which contenders run them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/options.hpp"
#include "harness/problem.hpp"
#include "harness/report.hpp"
#include "harness/timing.hpp"

namespace bench {

struct Workload : Case {
  std::string size;
};

/// The workloads that the options pick, at `default_sizes` unless they name others.
std::vector<Workload> select_workloads(const Options& options, const std::vector<std::string>& default_sizes);

struct Contender {
  std::string name;
  std::function<Forms(const Problem&)> forms;
};

struct Outcome {
  std::vector<Result> results;
  bool all_right = true;
};

/// Checks, then times, the contenders named in `chosen` on each workload. One that fails is reported and left out.
Outcome compete(const std::vector<Workload>& workloads, const std::vector<Contender>& contenders,
                const std::vector<std::string>& chosen, const Method& method);

std::vector<std::string> names_of(const std::vector<Contender>& contenders);

/// Prints the times, Sinter's ratios to the copy and to the best peer, and their summary.
void print_comparison(const std::vector<Result>& results);

}  // namespace bench
