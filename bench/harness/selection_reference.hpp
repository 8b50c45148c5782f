// The selection rows' operations in float64, written straight from their definitions.
#pragma once

#include <vector>

#include "harness/problem.hpp"

namespace bench {

/// A float64 array for each of the problem's outputs, with the very values that it must hold.
std::vector<Array> solve_selection(const Problem& problem);

}  // namespace bench
