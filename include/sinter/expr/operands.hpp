// Which operands may meet in one operator, and in which type they meet.
#pragma once

#include <sinter/expr/combine.hpp>

namespace sinter::inline SINTER_ABI::detail {

template <class X>
concept ArrayOrNumber = Array<X> || Number<X>;

template <class X>
concept LaneOrNumber = Lane<X> || Number<X>;

/// Arrays and scalars, or lanes and scalars; but not scalars alone.
template <class... Xs>
concept Operands = !(Number<Xs> && ...) && ((ArrayOrNumber<Xs> && ...) || (LaneOrNumber<Xs> && ...));

template <class X>
inline constexpr bool is_parameter = false;
template <class T>
inline constexpr bool is_parameter<Parameter<T>> = true;

template <class X>
struct ValueOfImpl {
  using type = X;
};
template <class X>
requires(!Number<X>) struct ValueOfImpl<X> {
  using type = typename X::value_type;
};

/// The type of a scalar, or of the elements of an array or of lanes.
template <class X>
using ValueOf = typename ValueOfImpl<std::remove_cvref_t<X>>::type;

/// Scalars and parameters take the type of the other operands.
template <class X>
concept Adaptable = Number<X> || is_parameter<std::remove_cvref_t<X>>;

struct NoType {};
struct MixedTypes {};

template <class T>
struct Meeting {
  using type = T;
};

template <class A, class B>
constexpr auto operator|(Meeting<A> a, Meeting<B> b) {
  if constexpr (OneOf<B, A, NoType> || (std::same_as<A, float> && ShortFloating<B>)) {
    return a;
  } else if constexpr (std::same_as<A, NoType> || (std::same_as<B, float> && ShortFloating<A>)) {
    return b;
  } else {
    return Meeting<MixedTypes>{};
  }
}

template <class... Ts>
using Meet = typename decltype((Meeting<NoType>{} | ... | Meeting<Ts>{}))::type;

template <class Preferred, class Otherwise>
using Either = std::conditional_t<std::same_as<Preferred, NoType>, Otherwise, Preferred>;

/// The element type in which `Xs` meet: `MixedTypes` if they cannot, and `NoType` if all are scalars.
template <class... Xs>
using Common = Either<Meet<std::conditional_t<Adaptable<Xs>, NoType, ValueOf<Xs>>...>,
                      Meet<std::conditional_t<Number<Xs>, NoType, ValueOf<Xs>>...>>;

/// The element types that an operator takes.
enum class Takes : std::uint8_t { floats, numbers, integers, bits, booleans, anything };

/// Whether an operator that takes `takes` may compute in `T` from `Xs`. If not, stops the build with one message.
template <Takes Taken, class T, class... Xs>
constexpr bool check_operands() {
  constexpr bool boolean = std::same_as<T, bool>;
  constexpr bool mixed = std::same_as<T, MixedTypes>;
  constexpr bool needs_floats = !mixed && Taken == Takes::floats && !Floating<T>;
  constexpr bool needs_numbers = Taken == Takes::numbers && boolean;
  constexpr bool needs_integers =
      !mixed && (Taken == Takes::integers || (Taken == Takes::bits && !boolean)) && !Integer<T>;
  constexpr bool needs_booleans = !mixed && Taken == Takes::booleans && !boolean;
  constexpr bool typed = !(mixed || needs_floats || needs_numbers || needs_integers || needs_booleans);
  constexpr bool fraction = typed && !Floating<T> && (Floating<ValueOf<Xs>> || ...);
  constexpr bool narrowed = typed && !fraction && !Floating<T> && !((Number<Xs> || std::same_as<ValueOf<Xs>, T>)&&...);

  static_assert(!mixed && !narrowed,
                "sinter: these operands have different element types; convert one with cast<T>(x)");
  static_assert(!needs_floats, "sinter: this operator needs floating-point elements; write cast<float>(x)");
  static_assert(!needs_numbers, "sinter: bool has no arithmetic or order; write cast<T>(mask) or where(mask, a, b)");
  static_assert(!needs_integers, "sinter: this operator needs integer elements; convert with cast<T>(x)");
  static_assert(!needs_booleans, "sinter: this operator needs bool elements; write a comparison such as x != 0");
  static_assert(!fraction,
                "sinter: a floating scalar cannot meet an integer tensor; write cast<float>(x), or an integer scalar");
  return typed && !fraction && !narrowed;
}

template <class First, class... Rest>
const auto& first_lanes(const First& first, const Rest&... rest) {
  if constexpr (Lane<First>) {
    return first;
  } else {
    return first_lanes(rest...);
  }
}

template <class... Ts>
struct FirstType {
  using type = NoType;
};
template <class First, class... Rest>
struct FirstType<First, Rest...> {
  using type = Either<First, typename FirstType<Rest...>::type>;
};

/// Stands for the result of a call that failed a check, so that the first error is the only one.
template <bool NeedsFloats = false, class... Xs>
auto after_error(const Xs&... operands) {
  if constexpr ((Lane<Xs> || ...)) {
    return first_lanes(operands...);
  } else {
    using First = typename FirstType<std::conditional_t<Number<Xs>, NoType, ValueOf<Xs>>...>::type;
    return constant<std::conditional_t<NeedsFloats && !Floating<First>, float, First>>(0);
  }
}

/// `x` as lanes; a scalar becomes lanes of `T`.
template <class T, class Like, LaneOrNumber X>
decltype(auto) to_lanes(const char* op, const Like& like, const X& x) {
  if constexpr (Lane<X>) {
    return (x);
  } else if constexpr (std::same_as<Like, Recorded<ValueOf<Like>>>) {
    // Recording happens before any evaluation, so the loops themselves never have to throw.
    return like.splat(checked_scalar<T>(op, x));
  } else {
    return like.splat(static_cast<T>(x));
  }
}

/// `x` as an expression; a scalar or parameter takes the element type `T`.
template <class T, ArrayOrNumber X>
[[gnu::always_inline]] inline auto to_expression(const char* op, X&& x) {
  if constexpr (Number<X>) {
    return constant<T>(checked_scalar<Compute<T>>(op, x));
  } else if constexpr (Adaptable<X>) {
    return convert<Compute<T>>(op, x);
  } else {
    return as_expression(std::forward<X>(x));
  }
}

/// Calls `Function` on lanes, or makes an expression of it from arrays. Scalars take the type `T`.
template <class T, class Function, class... Xs>
auto call_as(const char* op, Xs&&... operands) {
  if constexpr ((Lane<Xs> || ...)) {
    return Function{}(to_lanes<T>(op, first_lanes(operands...), operands)...);
  } else {
    return combine<T, Function>(op, to_expression<T>(op, std::forward<Xs>(operands))...);
  }
}

/// An elementwise operator whose operands all have one type.
template <Takes Taken, class Function, class... Xs>
auto map(const char* op, Xs&&... operands) {
  using T = Common<Xs...>;
  if constexpr (check_operands<Taken, T, Xs...>()) {
    return call_as<T, Function>(op, std::forward<Xs>(operands)...);
  } else {
    return after_error<Taken == Takes::floats>(operands...);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail

/// Starts the one definition of an elementwise operator, as in `SINTER_DETAIL_OPERATOR(square, numbers, auto x) {...}`.
/// The body runs on lanes. The operator is a function, not an object, so that it overloads with `std::exp` and the
/// like.
#define SINTER_DETAIL_OPERATOR(op, takes, ...)                                                       \
  namespace detail {                                                                                 \
  struct op##_body {                                                                                 \
    static constexpr const char* name = #op;                                                         \
    static void signature(__VA_ARGS__);                                                              \
    auto operator()(__VA_ARGS__) const;                                                              \
  };                                                                                                 \
  }                                                                                                  \
  template <class... Xs>                                                                             \
  requires detail::Operands<Xs...> && requires { detail::op##_body::signature(sizeof(Xs)...); }      \
  auto op(Xs&&... operands) {                                                                        \
    return detail::map<detail::Takes::takes, detail::op##_body>(#op, std::forward<Xs>(operands)...); \
  }                                                                                                  \
  auto detail::op##_body::operator()(__VA_ARGS__) const
