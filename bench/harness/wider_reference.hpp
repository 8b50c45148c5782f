// The wider suite's operations in float64, written straight from their definitions.
#pragma once

#include <functional>

#include "harness/problem.hpp"

namespace bench {

/// Fills `result`, a float64 array of the output's shape.
void solve_wider(const Problem& problem, const Array& result);

/// How good an index would be as the output's element at `position`: the highest score wins. One that is out of range
/// scores -infinity.
using Score = std::function<double(Index position, Index candidate)>;

/// Empty unless the output holds the indices of an argmin or argmax.
Score score_of(const Problem& problem);

}  // namespace bench
