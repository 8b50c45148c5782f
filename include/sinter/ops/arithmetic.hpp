// Arithmetic that is spelled with a name.
#pragma once

#include <sinter/ops/logic.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// a * b + c on lanes, in one instruction where the device has one.
template <Lane L>
L multiply_add(const L& a, const LaneOrNumber auto& b, const LaneOrNumber auto& c) {
  return call_as<ValueOf<L>, Primitively<Primitive::multiply_add>>("multiply_add", a, b, c);
}

}  // namespace detail

/// The larger; NaN if either is.
SINTER_DETAIL_OPERATOR(maximum, numbers, auto a, auto b) { return compute(Do<Primitive::maximum>{}, a, b); }

/// The smaller; NaN if either is.
SINTER_DETAIL_OPERATOR(minimum, numbers, auto a, auto b) { return compute(Do<Primitive::minimum>{}, a, b); }

/// minimum(maximum(x, low), high).
SINTER_DETAIL_OPERATOR(clamp, numbers, auto x, auto low, auto high) { return minimum(maximum(x, low), high); }

// Three operands of one type would otherwise go to std::clamp under `using namespace std`.
template <detail::Operands X>
auto clamp(const X& x, const X& low, const X& high) {
  return detail::map<detail::Takes::numbers, detail::clamp_body>("clamp", x, low, high);
}

/// Integer arithmetic that stops at the type's limits instead of wrapping.
SINTER_DETAIL_OPERATOR(add_sat, integers, auto a, auto b) { return compute(Do<Primitive::add_sat>{}, a, b); }
SINTER_DETAIL_OPERATOR(sub_sat, integers, auto a, auto b) { return compute(Do<Primitive::sub_sat>{}, a, b); }
SINTER_DETAIL_OPERATOR(mul_sat, integers, auto a, auto b) { return compute(Do<Primitive::mul_sat>{}, a, b); }

/// The most negative integer stays as it is.
SINTER_DETAIL_OPERATOR(abs, numbers, auto x) { return compute(Do<Primitive::abs>{}, x); }

/// -1, 0 or 1. NaN stays NaN.
SINTER_DETAIL_OPERATOR(sign, numbers, auto x) {
  if constexpr (std::is_unsigned_v<ValueOf<decltype(x)>>) {
    return minimum(x, 1);
  } else {
    return where(x > 0, 1, where(x < 0, -1, x));
  }
}

SINTER_DETAIL_OPERATOR(square, numbers, auto x) { return x * x; }

SINTER_DETAIL_OPERATOR(squared_difference, numbers, auto a, auto b) { return square(a - b); }

/// a + t * (b - a), exactly `a` at 0 and exactly `b` at 1.
SINTER_DETAIL_OPERATOR(lerp, floats, auto a, auto b, auto t) {
  const auto near_a = t < 0.5;
  return multiply_add(b - a, where(near_a, t, t - 1), where(near_a, a, b));
}

}  // namespace sinter::inline SINTER_ABI
