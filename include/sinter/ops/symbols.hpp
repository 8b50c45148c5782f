// The operators that C++ spells with symbols.
#pragma once

#include <sinter/expr/operands.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

template <Primitive P>
struct Swapped {
  static constexpr const char* name = P == Primitive::less ? "greater" : "greater_equal";
  auto operator()(const auto& a, const auto& b) const { return compute(Do<P>{}, b, a); }
};

struct NotEqual {
  static constexpr const char* name = "not_equal";

  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (std::same_as<ValueOf<A>, bool>) {
      return compute(Do<Primitive::bit_xor>{}, a, b);
    } else {
      return compute(Do<Primitive::bit_not>{}, compute(Do<Primitive::equal>{}, a, b));
    }
  }
};

struct Equal {
  static constexpr const char* name = "equal";

  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (std::same_as<ValueOf<A>, bool>) {
      return compute(Do<Primitive::bit_not>{}, NotEqual{}(a, b));
    } else {
      return compute(Do<Primitive::equal>{}, a, b);
    }
  }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are symbols and types.
#define SINTER_BINARY_SYMBOL(symbol, takes, Function)                                               \
  template <class A, class B>                                                                       \
  requires detail::Operands<A, B>                                                                   \
  auto operator symbol(A&& a, B&& b) {                                                              \
    using namespace detail;                                                                         \
    return map<Takes::takes, Function>("operator" #symbol, std::forward<A>(a), std::forward<B>(b)); \
  }

#define SINTER_UNARY_SYMBOL(symbol, takes, Function)                            \
  template <detail::Operands X>                                                 \
  auto operator symbol(X&& x) {                                                 \
    using namespace detail;                                                     \
    return map<Takes::takes, Function>("operator" #symbol, std::forward<X>(x)); \
  }

// On a tensor or view, `x += y` writes through and broadcasts `y`. Inside `elementwise` it updates a variable.
#define SINTER_COMPOUND_SYMBOL(compound, symbol)                                                              \
  template <class A, class B>                                                                                 \
  requires(detail::Array<A> || detail::Lane<A>) && detail::Operands<A, B> A operator compound(A&& a, B&& b) { \
    if constexpr (detail::Lane<A>) {                                                                          \
      a = a symbol b;                                                                                         \
    } else {                                                                                                  \
      a.assign(a symbol std::forward<B>(b));                                                                  \
    }                                                                                                         \
    return std::forward<A>(a);                                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Integers wrap. Division truncates, x / 0 and x % 0 are 0, and % has the sign of its left operand.
SINTER_BINARY_SYMBOL(+, numbers, Primitively<Primitive::add>)
SINTER_BINARY_SYMBOL(-, numbers, Primitively<Primitive::subtract>)
SINTER_BINARY_SYMBOL(*, numbers, Primitively<Primitive::multiply>)
SINTER_BINARY_SYMBOL(/, numbers, Primitively<Primitive::divide>)
SINTER_BINARY_SYMBOL(%, numbers, Primitively<Primitive::remainder>)
SINTER_UNARY_SYMBOL(-, numbers, Primitively<Primitive::negate>)

SINTER_BINARY_SYMBOL(<, numbers, Primitively<Primitive::less>)
SINTER_BINARY_SYMBOL(<=, numbers, Primitively<Primitive::less_equal>)
SINTER_BINARY_SYMBOL(>, numbers, Swapped<Primitive::less>)
SINTER_BINARY_SYMBOL(>=, numbers, Swapped<Primitive::less_equal>)
SINTER_BINARY_SYMBOL(==, anything, Equal)
SINTER_BINARY_SYMBOL(!=, anything, NotEqual)

// Both sides are always computed.
SINTER_BINARY_SYMBOL(&&, booleans, Primitively<Primitive::bit_and>)
SINTER_BINARY_SYMBOL(||, booleans, Primitively<Primitive::bit_or>)
SINTER_UNARY_SYMBOL(!, booleans, Primitively<Primitive::bit_not>)

// A shift by a negative count, or by the width or more, shifts every bit out.
SINTER_BINARY_SYMBOL(&, bits, Primitively<Primitive::bit_and>)
SINTER_BINARY_SYMBOL(|, bits, Primitively<Primitive::bit_or>)
SINTER_BINARY_SYMBOL(^, bits, Primitively<Primitive::bit_xor>)
SINTER_UNARY_SYMBOL(~, bits, Primitively<Primitive::bit_not>)
SINTER_BINARY_SYMBOL(<<, integers, Primitively<Primitive::shift_left>)
SINTER_BINARY_SYMBOL(>>, integers, Primitively<Primitive::shift_right>)

SINTER_COMPOUND_SYMBOL(+=, +)
SINTER_COMPOUND_SYMBOL(-=, -)
SINTER_COMPOUND_SYMBOL(*=, *)
SINTER_COMPOUND_SYMBOL(/=, /)

#undef SINTER_BINARY_SYMBOL
#undef SINTER_UNARY_SYMBOL
#undef SINTER_COMPOUND_SYMBOL

}  // namespace sinter::inline SINTER_ABI
