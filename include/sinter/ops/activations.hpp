// Activations, with PyTorch's formulas. NaN stays NaN, and no finite input overflows.
#pragma once

#include <numbers>
#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/maths.hpp>

namespace sinter::inline SINTER_ABI {

/// maximum(x, 0).
SINTER_DETAIL_OPERATOR(relu, numbers, auto x) { return maximum(x, 0); }

/// clamp(x, 0, 6).
SINTER_DETAIL_OPERATOR(relu6, numbers, auto x) { return clamp(x, 0, 6); }

/// x where it is positive, else x * slope.
SINTER_DETAIL_OPERATOR(prelu, numbers, auto x, auto slope) { return where(x > 0, x, x * slope); }
SINTER_DETAIL_OPERATOR(leaky_relu, floats, auto x, auto slope) { return prelu(x, slope); }

/// x where it is positive, else alpha * (exp(x) - 1).
SINTER_DETAIL_OPERATOR(elu, floats, auto x, auto alpha) { return where(x > 0, x, alpha * expm1(x)); }

/// 1 / (1 + exp(-x)).
SINTER_DETAIL_OPERATOR(sigmoid, floats, auto x) { return 1 / (1 + exp(-x)); }

/// clamp(x + 3, 0, 6) / 6.
SINTER_DETAIL_OPERATOR(hard_sigmoid, floats, auto x) { return relu6(x + 3) * (1.0 / 6); }

/// log(1 + exp(x)).
SINTER_DETAIL_OPERATOR(softplus, floats, auto x) { return relu(x) + log1p(exp(-abs(x))); }

/// x * sigmoid(x).
SINTER_DETAIL_OPERATOR(silu, floats, auto x) { return x / (1 + exp(-x)); }

/// x * sigmoid(beta * x).
SINTER_DETAIL_OPERATOR(swish, floats, auto x, auto beta) { return x / (1 + exp(-beta * x)); }

/// x * hard_sigmoid(x).
SINTER_DETAIL_OPERATOR(hard_swish, floats, auto x) { return x * hard_sigmoid(x); }

/// x * tanh(softplus(x)).
SINTER_DETAIL_OPERATOR(mish, floats, auto x) {
  // With e = exp(x) the factor is n / (n + 2) for n = e * (e + 2), which is 1 in any precision from x = 20 on.
  const auto e = exp(minimum(x, 20));
  const auto n = e * (e + 2);
  return x * (n / (n + 2));
}

/// x * (1 + erf(x / sqrt(2))) / 2.
SINTER_DETAIL_OPERATOR(gelu, floats, auto x) { return x * multiply_add(erf(x * (std::numbers::sqrt2 / 2)), 0.5, 0.5); }

/// x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2.
SINTER_DETAIL_OPERATOR(gelu_tanh, floats, auto x) {
  // (1 + tanh(u)) / 2 is sigmoid(2u), which costs less and does not cancel for negative x.
  constexpr double linear = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / (1 + exp(x * multiply_add(x * x, linear * 0.044715, linear)));
}

}  // namespace sinter::inline SINTER_ABI
