// Users' own operators.
#pragma once

#include <sinter/expr/operands.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// The operands of a user's function may differ in type. Its scalars take that of the floating ones, else the first
/// integer one's.
template <class... Xs>
struct CustomType {
  using Floats = Common<std::conditional_t<Floating<ValueOf<Xs>>, Xs, int>...>;
  using Integers =
      typename FirstType<std::conditional_t<!Number<Xs> && Integer<ValueOf<Xs>>, ValueOf<Xs>, NoType>...>::type;
  using Scalars = std::conditional_t<(Floating<ValueOf<Xs>> || ...), float, std::int32_t>;
  using type = Either<std::conditional_t<std::same_as<Floats, MixedTypes>, float, Floats>, Either<Integers, Scalars>>;
};

template <class Function>
struct CustomOperator {
  template <class... Xs>
  requires Operands<Xs...>
  auto operator()(Xs&&... operands) const {
    using T = typename CustomType<Xs...>::type;
    if constexpr (!check_operands<Takes::anything, T, std::conditional_t<Adaptable<Xs>, Xs, T>...>()) {
      return after_error(operands...);
    } else {
      auto result = call_as<T, Function>("elementwise", std::forward<Xs>(operands)...);
      // Recording checks the integer literals in the function, so that all back ends refuse the same ones.
      if constexpr (Array<decltype(result)>) recorded_tree<TreeOf<decltype(result)>>();
      return result;
    }
  }
};

struct RefusedOperator {
  auto operator()(const auto&... operands) const { return after_error(operands...); }
};

}  // namespace detail

/// Makes an operator for every back end from a generic lambda that captures nothing. The lambda may use every
/// elementwise operator, and chooses with `where`, never `if`. Numbers written in it are compiled in; pass those that
/// change as operands.
template <class Function>
constexpr auto elementwise(Function /*function*/) {
  constexpr bool stateless = std::is_empty_v<Function> && std::is_default_constructible_v<Function>;
  static_assert(stateless,
                "sinter: elementwise needs a lambda that captures nothing; pass the values as extra operands");
  return std::conditional_t<stateless, detail::CustomOperator<Function>, detail::RefusedOperator>{};
}

/// Gives `body(x)`, where `x` stands for `value` but is held once and computed once per element, however often `body`
/// uses it.
template <detail::Array X, class Body>
auto let(const X& value, Body&& body) {
  return std::forward<Body>(body)(detail::leaf_like<X>(detail::hold("let", value)));
}

}  // namespace sinter::inline SINTER_ABI
