// Choosing between values, and tests for special ones.
#pragma once

#include <limits>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// The element type for two scalars that have no tensor to take one from.
template <class A, class B, class Both = std::common_type_t<Compute<ValueOf<A>>, Compute<ValueOf<B>>>>
using ScalarsMeet = std::conditional_t<Element<Both>, Both, std::conditional_t<Floating<Both>, double, Index>>;

}  // namespace detail

/// `a` where `condition` holds and `b` elsewhere. Both are computed, and a NaN in the one not chosen does no harm.
template <class Condition, class A, class B>
requires detail::Operands<Condition, A, B> &&
    (!detail::Number<Condition>)auto where(Condition&& condition, A&& a, B&& b) {
  using namespace detail;
  using T = Either<Common<A, B>, ScalarsMeet<A, B>>;
  if constexpr (check_operands<Takes::booleans, ValueOf<Condition>>() && check_operands<Takes::anything, T, A, B>()) {
    using Select = Primitively<Primitive::select>;
    if constexpr (Lane<Condition>) {
      return call_as<T, Select>("where", condition, a, b);
    } else {
      return combine<T, Select>("where", as_expression(std::forward<Condition>(condition)),
                                to_expression<T>("where", std::forward<A>(a)),
                                to_expression<T>("where", std::forward<B>(b)));
    }
  } else {
    return after_error(a, b, condition);
  }
}

SINTER_DETAIL_OPERATOR(is_nan, floats, auto x) { return NotEqual{}(x, x); }

SINTER_DETAIL_OPERATOR(is_inf, floats, auto x) {
  return compute(Do<Primitive::abs>{}, x) == std::numeric_limits<float>::infinity();
}

SINTER_DETAIL_OPERATOR(is_finite, floats, auto x) {
  return compute(Do<Primitive::abs>{}, x) < std::numeric_limits<float>::infinity();
}

}  // namespace sinter::inline SINTER_ABI
