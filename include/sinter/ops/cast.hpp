// Changes of element type.
#pragma once

#include <sinter/expr/operands.hpp>

namespace sinter::inline SINTER_ABI {

/// Float to integer truncates and clamps, with NaN giving 0. Integer to integer wraps. To `bool` is `x != 0`. To a
/// floating type rounds to nearest even.
template <Element T, detail::Operands X>
auto cast(X&& x) {
  return detail::convert<T>("cast", std::forward<X>(x));
}

/// To an integer type, rounds to nearest even and clamps, with NaN giving 0. To any other type it is `cast`.
template <Element T, detail::Operands X>
auto saturate_cast(X&& x) {
  using namespace detail;
  if constexpr (Integer<T> && !OneOf<ValueOf<X>, T, bool>) {
    return call_as<ValueOf<X>, Computes<SaturateCast<T>>>("saturate_cast", std::forward<X>(x));
  } else {
    return convert<T>("saturate_cast", std::forward<X>(x));
  }
}

}  // namespace sinter::inline SINTER_ABI
