#pragma once

#include <sinter/sinter.hpp>

#include "harness/problem.hpp"

namespace bench {

/// Sinter's way to solve a problem of the vision suite.
Run vision_run(const Problem& problem, sinter::Device device);

/// The same for its selection rows.
Run selection_run(const Problem& problem, sinter::Device device);

}  // namespace bench
