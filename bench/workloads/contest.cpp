#include <algorithm>
#include <exception>

#include "harness/reference.hpp"
#include "workloads/workloads.hpp"

namespace bench {
namespace {

void compete_on(const Workload& workload, const std::vector<Contender>& contenders, const Method& method,
                Outcome& outcome) {
  Problem problem(workload);
  problem.generate();
  const Reference reference(problem);

  std::vector<std::string> owners;
  std::vector<std::function<void()>> calls;
  for (const Contender& contender : contenders) {
    try {
      const Forms forms = contender.forms(problem);
      for (const Run& run : forms) {
        if (contender.name != "copy") reference.check(run);
      }
      for (const Run& run : forms) calls.push_back(run.call);
      owners.resize(calls.size(), contender.name);
    } catch (const std::exception& error) {
      show_failure(workload.name + " (" + workload.size + "), " + contender.name, error.what());
      outcome.all_right = false;
    }
  }

  const std::vector<double> times = median_microseconds(calls, method);
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (i > 0 && owners[i] == owners[i - 1]) {
      outcome.results.back().microseconds = std::min(outcome.results.back().microseconds, times[i]);
    } else {
      outcome.results.push_back({workload.name, workload.size, owners[i], times[i], problem.bytes()});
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
