// Maths functions. They treat NaN, infinities, zeros and negative arguments as the C library does.
#pragma once

#include <sinter/expr/operands.hpp>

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

}  // namespace sinter::inline SINTER_ABI
