// The float64 answer to a problem, against which every contender is checked before it is timed.
#pragma once

#include "harness/problem.hpp"
#include "harness/wider_reference.hpp"

namespace bench {

class Reference {
 public:
  explicit Reference(const Problem& problem);

  /// Calls `run` once and throws std::runtime_error, naming the first wrong element, unless its result is right.
  /// Floats may be off by 1e-4 (float16: 1e-3) of their magnitude plus the output's root mean square.
  /// Of the vision suite's batches of video frames, only the first and the last are checked.
  /// The selection rows are checked in full, and must be exact.
  /// An argmin or argmax may pick any candidate whose score is within 1e-5 of the best.
  void check(const Run& run) const;

 private:
  [[nodiscard]] bool is_near_tie(Index position, double chosen, double best) const;
  void compare(std::size_t index, double slack) const;

  std::vector<Array> outputs_;
  std::vector<Array> expected_;
  Score score_;
  double relative_tolerance_ = 0;
  double absolute_tolerance_ = 0;
};

}  // namespace bench
