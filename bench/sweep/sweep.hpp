// Looks for cliffs: cases that take much longer per byte than their nearest convenient neighbour.
#pragma once

#include <functional>
#include <string>

#include "harness/options.hpp"
#include "harness/problem.hpp"
#include "harness/timing.hpp"

namespace bench {

struct SweepTarget {
  std::string name;
  bool is_cpu;
  bool is_gpu;
  Method method;
  std::function<Run(const Problem&)> run;
  void (*set_thread_count)(int);
};

/// Checks and times the cases that the options pick, with their baselines, and reports. True if all were right.
bool sweep(const SweepTarget& target, const Options& options);

}  // namespace bench
