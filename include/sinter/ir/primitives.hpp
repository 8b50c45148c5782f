// The operations on single elements that every operator is written in, and that each back end implements.
#pragma once

#include <cstdint>
#include <sinter/core/element.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// Operands share one type, which is also the result's, unless said. F: floats; I: integers; B: bool.
enum class Primitive : std::uint8_t {
  add,           ///< F I. Integers wrap, in all arithmetic that is not named `_sat`.
  subtract,      ///< F I
  multiply,      ///< F I
  divide,        ///< F I. Integers truncate; x / 0 is 0 and MIN / -1 is MIN.
  remainder,     ///< F I. C's, with the sign of the dividend; for integers x % 0 and MIN % -1 are 0.
  multiply_add,  ///< F. a * b + c, fused or not.
  negate,        ///< F I
  abs,           ///< F I
  maximum,       ///< F I. NaN if either is.
  minimum,       ///< F I. NaN if either is.
  add_sat,       ///< I
  sub_sat,       ///< I
  mul_sat,       ///< I
  less,          ///< F I, giving B
  less_equal,    ///< F I, giving B
  equal,         ///< F I, giving B
  bit_and,       ///< I B
  bit_or,        ///< I B
  bit_xor,       ///< I B
  bit_not,       ///< I B. On B it is logical.
  shift_left,    ///< I. A count that is negative, or the width or more, gives 0.
  shift_right,   ///< I. Arithmetic if signed. A count out of range gives 0, or -1 for a negative value.
  select,        ///< (B, T, T) for F I B
  // F only, with the C library's treatment of special values.
  sqrt,
  rsqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  floor,
  ceil,
  round,  ///< Ties to even.
  pow,
  atan2,
  copysign,
  // F only, and exact. With these a function can work on a significand and an exponent apart.
  exponent,      ///< floor(log2(|x|)). 0 and denormals give one below the normal range; infinity and NaN, one above.
  power_of_two,  ///< 2 to a whole power whose result is a normal number. Any other power gives an arbitrary value.
};

template <Primitive P>
struct Do {};

/// To lanes of `Compute<T>`, from any other type. Floats truncate and clamp to integers, with NaN giving 0; integers
/// wrap; `bool` is `x != 0`. For a 16-bit float the result is `float` lanes, rounded once to that precision.
template <Element T>
struct Cast {};

/// To lanes of the integer `T`, from any other float or integer: rounds to nearest even and clamps. NaN gives 0.
template <Integer T>
struct SaturateCast {};

/// The layout of a `float` or a `double`.
struct FloatBits {
  /// 2^fraction, at which one unit in the last place is 1. Adding it to a small whole number puts that number in the
  /// low bits of the sum.
  [[nodiscard]] constexpr double counter() const { return static_cast<double>(Index{1} << fraction); }

  int fraction;
  int bias;
};

constexpr FloatBits float_bits(Type type) { return type == Type::f64 ? FloatBits{52, 1023} : FloatBits{23, 127}; }

struct PrimitiveInfo {
  const char* name;
  int operands;
  /// Roughly how many simple instructions it takes.
  int cost;
};

constexpr PrimitiveInfo info_of(Primitive primitive) {
  constexpr int simple = 1;
  constexpr int slow = 4;
  constexpr int transcendental = 24;
  switch (primitive) {
    case Primitive::add: return {"add", 2, simple};
    case Primitive::subtract: return {"subtract", 2, simple};
    case Primitive::multiply: return {"multiply", 2, simple};
    case Primitive::divide: return {"divide", 2, slow};
    case Primitive::remainder: return {"remainder", 2, transcendental};
    case Primitive::multiply_add: return {"multiply_add", 3, simple};
    case Primitive::negate: return {"negate", 1, simple};
    case Primitive::abs: return {"abs", 1, simple};
    case Primitive::maximum: return {"maximum", 2, simple};
    case Primitive::minimum: return {"minimum", 2, simple};
    case Primitive::add_sat: return {"add_sat", 2, simple};
    case Primitive::sub_sat: return {"sub_sat", 2, simple};
    case Primitive::mul_sat: return {"mul_sat", 2, slow};
    case Primitive::less: return {"less", 2, simple};
    case Primitive::less_equal: return {"less_equal", 2, simple};
    case Primitive::equal: return {"equal", 2, simple};
    case Primitive::bit_and: return {"bit_and", 2, simple};
    case Primitive::bit_or: return {"bit_or", 2, simple};
    case Primitive::bit_xor: return {"bit_xor", 2, simple};
    case Primitive::bit_not: return {"bit_not", 1, simple};
    case Primitive::shift_left: return {"shift_left", 2, simple};
    case Primitive::shift_right: return {"shift_right", 2, simple};
    case Primitive::select: return {"select", 3, simple};
    case Primitive::sqrt: return {"sqrt", 1, slow};
    case Primitive::rsqrt: return {"rsqrt", 1, slow};
    case Primitive::exp: return {"exp", 1, transcendental};
    case Primitive::expm1: return {"expm1", 1, transcendental};
    case Primitive::log: return {"log", 1, transcendental};
    case Primitive::log1p: return {"log1p", 1, transcendental};
    case Primitive::sin: return {"sin", 1, transcendental};
    case Primitive::cos: return {"cos", 1, transcendental};
    case Primitive::tanh: return {"tanh", 1, transcendental};
    case Primitive::erf: return {"erf", 1, transcendental};
    case Primitive::floor: return {"floor", 1, simple};
    case Primitive::ceil: return {"ceil", 1, simple};
    case Primitive::round: return {"round", 1, simple};
    case Primitive::pow: return {"pow", 2, transcendental};
    case Primitive::atan2: return {"atan2", 2, transcendental};
    case Primitive::copysign: return {"copysign", 2, simple};
    case Primitive::exponent: return {"exponent", 1, slow};
    case Primitive::power_of_two: return {"power_of_two", 1, simple};
  }
  __builtin_unreachable();
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
