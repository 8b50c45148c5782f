#include <algorithm>
#include <exception>

#include "harness/reference.hpp"
#include "workloads/workloads.hpp"

namespace bench {
namespace {

/// The kernels that one more call runs.
double kernels_of(const Contender& contender, const Run& run) {
  const std::uint64_t before = contender.launches();
  run.call();
  return static_cast<double>(contender.launches() - before);
}

void compete_on(const Workload& workload, const std::vector<Contender>& contenders, const Method& method,
                Outcome& outcome) {
  Problem problem(workload);
  problem.generate();
  const Reference reference(problem);
  const Suite suite = suite_of(workload);

  std::vector<Result> entries;
  std::vector<std::function<void()>> calls;
  for (const Contender& contender : contenders) {
    try {
      const Forms forms = contender.forms(problem);
      for (const Run& run : forms) {
        if (contender.name != "copy") reference.check(run);
      }
      for (const Run& run : forms) {
        Result entry{workload.name, workload.size, contender.name, 0, problem.bytes()};
        if (suite != Suite::core) entry.suite = name_of(suite);
        if (contender.launches) entry.details["kernels"] = kernels_of(contender, run);
        entries.push_back(entry);
        calls.push_back(run.call);
      }
    } catch (const std::exception& error) {
      show_failure(workload.name + " (" + workload.size + "), " + contender.name, error.what());
      outcome.all_right = false;
    }
  }

  const std::vector<double> times = median_microseconds(calls, method);
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (i > 0 && entries[i].contender == entries[i - 1].contender) {
      outcome.results.back().microseconds = std::min(outcome.results.back().microseconds, times[i]);
    } else {
      entries[i].microseconds = times[i];
      outcome.results.push_back(entries[i]);
    }
  }
}

}  // namespace

std::vector<std::string> names_of(const std::vector<Contender>& contenders) {
  std::vector<std::string> names;
  names.reserve(contenders.size());
  for (const Contender& contender : contenders) names.push_back(contender.name);
  return names;
}

Outcome compete(const std::vector<Workload>& workloads, const std::vector<Contender>& contenders,
                const std::vector<std::string>& chosen, const Method& method) {
  std::vector<Contender> entrants = contenders;
  std::erase_if(entrants, [&](const Contender& contender) { return !contains(chosen, contender.name); });
  Outcome outcome;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    show_progress(i, workloads.size(), workloads[i].name + " (" + workloads[i].size + ")");
    compete_on(workloads[i], entrants, method, outcome);
  }
  return outcome;
}

}  // namespace bench
