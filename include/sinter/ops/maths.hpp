// Maths functions. They treat NaN, infinities, zeros and negative arguments as the C library does.
#pragma once

#include <numbers>
#include <sinter/ops/arithmetic.hpp>

namespace sinter::inline SINTER_ABI {

SINTER_DETAIL_OPERATOR(sqrt, floats, auto x) { return compute(Do<Primitive::sqrt>{}, x); }
SINTER_DETAIL_OPERATOR(rsqrt, floats, auto x) { return compute(Do<Primitive::rsqrt>{}, x); }
SINTER_DETAIL_OPERATOR(exp, floats, auto x) { return compute(Do<Primitive::exp>{}, x); }
SINTER_DETAIL_OPERATOR(expm1, floats, auto x) { return compute(Do<Primitive::expm1>{}, x); }
SINTER_DETAIL_OPERATOR(log, floats, auto x) { return compute(Do<Primitive::log>{}, x); }
SINTER_DETAIL_OPERATOR(log1p, floats, auto x) { return compute(Do<Primitive::log1p>{}, x); }
SINTER_DETAIL_OPERATOR(sin, floats, auto x) { return compute(Do<Primitive::sin>{}, x); }
SINTER_DETAIL_OPERATOR(cos, floats, auto x) { return compute(Do<Primitive::cos>{}, x); }
SINTER_DETAIL_OPERATOR(tanh, floats, auto x) { return compute(Do<Primitive::tanh>{}, x); }
SINTER_DETAIL_OPERATOR(erf, floats, auto x) { return compute(Do<Primitive::erf>{}, x); }
SINTER_DETAIL_OPERATOR(floor, floats, auto x) { return compute(Do<Primitive::floor>{}, x); }
SINTER_DETAIL_OPERATOR(ceil, floats, auto x) { return compute(Do<Primitive::ceil>{}, x); }

/// To the nearest integer, ties to even.
SINTER_DETAIL_OPERATOR(round, floats, auto x) { return compute(Do<Primitive::round>{}, x); }

SINTER_DETAIL_OPERATOR(pow, floats, auto base, auto exponent) { return compute(Do<Primitive::pow>{}, base, exponent); }
SINTER_DETAIL_OPERATOR(atan2, floats, auto y, auto x) { return compute(Do<Primitive::atan2>{}, y, x); }

/// `size` with the sign bit of `sign`, even where either is a zero or NaN.
SINTER_DETAIL_OPERATOR(copysign, floats, auto size, auto sign) {
  return compute(Do<Primitive::copysign>{}, size, sign);
}

/// To the next integer towards zero.
SINTER_DETAIL_OPERATOR(trunc, floats, auto x) { return copysign(floor(abs(x)), x); }

SINTER_DETAIL_OPERATOR(tan, floats, auto x) { return sin(x) / cos(x); }
SINTER_DETAIL_OPERATOR(atan, floats, auto x) { return atan2(x, 1); }

// Near 1, where 1 - x * x would lose most of its digits, 1 - x is exact.
SINTER_DETAIL_OPERATOR(asin, floats, auto x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
SINTER_DETAIL_OPERATOR(acos, floats, auto x) { return atan2(sqrt((1 - x) * (1 + x)), x); }

namespace detail {

/// From here on, sinh and cosh are exp(x) / 2 in any precision. That is taken as exp(x - 2) * e² / 2, since exp(x)
/// overflows before they do. The subtraction is exact.
inline constexpr double far_from_zero = 64;
inline constexpr double half_e_squared = 3.6945280494653251136;

/// A positive x as significand * 2^exponent, exactly, with the significand within a factor of √2 of 1. For any other x,
/// the exponent is finite and the significand has the same logarithm as x.
template <Lane L>
struct Octave {
  L exponent;
  L significand;
};

template <Lane L>
Octave<L> octave_of(const L& x) {
  const auto is_tiny = x < 0x1p-64;
  const L normal = where(is_tiny, x * 0x1p64, x);
  // The lower bound keeps the power of two below in range when x is 0.
  const L exponent = maximum(compute(Do<Primitive::exponent>{}, normal * std::numbers::sqrt2),
                             std::numeric_limits<ValueOf<L>>::min_exponent);
  // For the largest numbers, 2^-exponent would be denormal.
  const L significand = normal * compute(Do<Primitive::power_of_two>{}, 2 - exponent) * 0.25;
  return {where(is_tiny, exponent - 64, exponent), significand};
}

}  // namespace detail

SINTER_DETAIL_OPERATOR(sinh, floats, auto x) {
  const auto size = abs(x);
  const auto is_far = size > far_from_zero;
  // exp(x) - exp(-x) would cancel near 0.
  const auto grown = expm1(where(is_far, size - 2, size));
  return copysign(where(is_far, grown * half_e_squared, (grown + grown / (grown + 1)) * 0.5), x);
}

SINTER_DETAIL_OPERATOR(cosh, floats, auto x) {
  const auto size = abs(x);
  const auto is_far = size > far_from_zero;
  const auto grown = exp(where(is_far, size - 2, size));
  return where(is_far, grown * half_e_squared, multiply_add(grown, 0.5, 0.5 / grown));
}

// Devices have these three, but do not promise the exact results that programs rely on.

/// Exact for powers of two.
SINTER_DETAIL_OPERATOR(log2, floats, auto x) {
  const auto split = octave_of(x);
  return multiply_add(log(split.significand), std::numbers::log2e, split.exponent);
}

/// Exact for the powers of ten that the type holds.
SINTER_DETAIL_OPERATOR(log10, floats, auto x) {
  // log10(2) in two parts. The first has so few digits that its product with an exponent is exact, so every rounding
  // but the last is of a number below 0.16, and too small to move a whole result.
  constexpr double high = 0x1.34p-2;
  constexpr double low = 2.4874566398119521374e-4;
  const auto split = octave_of(x);
  const auto small = multiply_add(log(split.significand), std::numbers::log10e, split.exponent * low);
  return multiply_add(split.exponent, high, small);
}

/// Exact for whole numbers.
SINTER_DETAIL_OPERATOR(exp2, floats, auto x) {
  // Far enough to overflow and to vanish. The power of two is applied in two factors, which are both normal.
  constexpr int limit = std::numeric_limits<ValueOf<decltype(x)>>::max_exponent * 3 / 2;
  const auto bounded = clamp(x, -limit, limit);
  const auto whole = round(bounded);
  const auto half = round(whole * 0.5);
  return exp((bounded - whole) * std::numbers::ln2) * compute(Do<Primitive::power_of_two>{}, half) *
         compute(Do<Primitive::power_of_two>{}, whole - half);
}

/// √(a² + b²), which overflows or vanishes only where the result does. An infinity wins over NaN.
SINTER_DETAIL_OPERATOR(hypot, floats, auto a, auto b) {
  using Limits = std::numeric_limits<ValueOf<decltype(a)>>;
  const auto larger = maximum(abs(a), abs(b));
  const auto smaller = minimum(abs(a), abs(b));
  // A power of two brings the larger near 1. It and its inverse are both normal.
  constexpr int limit = Limits::max_exponent - 2;
  const auto octave = clamp(compute(Do<Primitive::exponent>{}, larger), -limit, limit);
  const auto scale = compute(Do<Primitive::power_of_two>{}, -octave);
  const auto high = larger * scale;
  const auto low = smaller * scale;
  const auto length = sqrt(multiply_add(high, high, low * low)) * compute(Do<Primitive::power_of_two>{}, octave);
  return where(is_inf(a) || is_inf(b), Limits::infinity(), where(smaller == 0, larger, length));
}

}  // namespace sinter::inline SINTER_ABI
