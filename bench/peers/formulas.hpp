// Constants that the peers need to spell out what Sinter has an operator for.
#pragma once

#include <cmath>
#include <vector>

#include "harness/problem.hpp"

namespace bench {

/// gelu_tanh(x) is x / 2 * (1 + tanh(gelu_linear * x + gelu_cubic * x^3)).
inline constexpr float gelu_linear = 0.7978845608F;
inline constexpr float gelu_cubic = gelu_linear * 0.044715F;

/// A peer that adds a row into one running float sum loses too many digits on a longer row, so it skips those.
inline constexpr Index longest_float_sum = 1 << 16;

/// Batch normalization folded to x * scale + shift, as an inference engine does when it loads a model.
struct FoldedBatchNorm {
  explicit FoldedBatchNorm(const Problem& p) {
    for (Index c = 0; c < p.rows().length; ++c) {
      scale.push_back(p.in(3)[c] / std::sqrt(p.in(2)[c] + norm_epsilon));
      shift.push_back(p.in(4)[c] - p.in(1)[c] * scale.back());
    }
  }

  std::vector<float> scale;
  std::vector<float> shift;
};

}  // namespace bench
