// The vision suite's operations in float64, written straight from their definitions.
#pragma once

#include <span>

#include "harness/problem.hpp"

namespace bench {

/// The selection rows are apart: see selection_reference.hpp.
inline bool is_vision(Operation operation) { return operation >= Operation::gaussian_blur && !is_selection(operation); }

/// Fills `result` with the output at index `frame` of its first axis. Integer results are left unrounded.
void solve_frame(const Problem& problem, Index frame, std::span<double> result);

/// The error that a float result may have from computing its source positions in float32, or 0.
double position_tolerance(const Problem& problem);

}  // namespace bench
