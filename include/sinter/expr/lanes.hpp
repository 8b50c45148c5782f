// The vocabulary in which operators are written, and which each back end implements.
#pragma once

#include <cstdint>
#include <sinter/core/element.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI {

/// The base of what an `elementwise` function receives: some number of values of `T`, all treated alike.
template <class T>
struct Lanes {
  using value_type = T;
};

namespace detail {

/// A lane type derives from `Lanes<T>`, where `T` is a compute type, and supplies
///  - `x.splat(u)`: lanes of the type of `u`, any compute type, that all hold `u`;
///  - `compute(tag, lanes...)`, found by argument-dependent lookup, for the tags below.
/// A back end may have several lane types for `bool`, if they mix freely.
template <class L>
concept Lane = std::is_base_of_v<Lanes<typename std::remove_cvref_t<L>::value_type>, std::remove_cvref_t<L>>;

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

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
