// The sweep's cases: awkward shapes, views and types, each beside the nearest convenient one.
#pragma once

#include <string>
#include <vector>

#include "harness/problem.hpp"

namespace bench {

struct Variant : Case {
  /// The most time per byte that it should take, as a multiple of its baseline's.
  double limit = 1.5;
  /// CPU threads, or 0 for as many as --threads gives.
  int threads = 0;
};

/// The first case is the baseline of the rest. They are timed together.
using Group = std::vector<Variant>;

/// `size` is gpu, large or l2. `on_cpu` adds camera frames, thread scaling and data scaling to the large size.
std::vector<Group> sweep_groups(const std::string& size, bool on_cpu);

}  // namespace bench
