// What a first call costs. It can be made once in a process, so it is measured in child processes.
#pragma once

#include <functional>
#include <vector>

#include "harness/report.hpp"

namespace bench {

struct FirstCall {
  double microseconds = 0;
  double compilations = 0;
  /// Device memory held at the call's peak, beyond its inputs and output.
  double extra_bytes = 0;
};

struct FirstCalls {
  /// With Sinter's and the driver's disk caches empty.
  std::vector<FirstCall> cold;
  /// With what the cold process left in them.
  std::vector<FirstCall> warm;
};

/// Runs `measure` in two fresh processes. It forks, so it must come before any use of OpenCL or OpenMP.
/// If a process fails, it says why and its list is empty.
FirstCalls measure_first_calls(const std::function<std::vector<FirstCall>()>& measure);

/// Prints a table, and adds the figures to Sinter's results at `size`. `workloads` names the calls, in order.
void report_first_calls(const FirstCalls& calls, const std::vector<std::string>& workloads, const std::string& size,
                        std::vector<Result>& results);

}  // namespace bench
