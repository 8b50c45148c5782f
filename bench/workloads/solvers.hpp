// Sinter's side of each suite. It is a source file of its own, and a program has the suites whose files it links.
#pragma once

#include <map>
#include <sinter/sinter.hpp>
#include <vector>

#include "workloads/workloads.hpp"

namespace bench {

using Solver = Run (*)(const Problem&, sinter::Device);
using Solvers = std::map<Suite, Solver>;

inline Solvers& fused_solvers() {
  static Solvers solvers;
  return solvers;
}

/// Those that evaluate one operator at a time. A suite may have none.
inline Solvers& unfused_solvers() {
  static Solvers solvers;
  return solvers;
}

/// One of these at namespace scope adds a solver to the program.
struct Enrolment {
  Enrolment(Solvers& solvers, Suite suite, Solver solver) { solvers.emplace(suite, solver); }
};

inline std::vector<Suite> linked_suites() {
  std::vector<Suite> suites;
  for (const auto& [suite, solver] : fused_solvers()) suites.push_back(suite);
  return suites;
}

inline Forms forms_from(const Solvers& solvers, const Problem& problem, sinter::Device device) {
  const auto found = solvers.find(suite_of(problem));
  return found == solvers.end() ? Forms{} : Forms{found->second(problem, device)};
}

inline Contender sinter_contender(sinter::Device device) {
  return {.name = "sinter",
          .forms = [=](const Problem& problem) { return forms_from(fused_solvers(), problem, device); },
          .launches = [=] { return device.stats().launches; }};
}

}  // namespace bench
