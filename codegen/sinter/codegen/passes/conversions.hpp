// Spells out Sinter's casts, and its 16-bit floats, in the conversions that a language has.
//
// Sinter defines a cast for every input: a float that is out of range gives the nearest integer that is in range, NaN
// gives 0, and a 16-bit float is rounded once, to even. Languages leave those cases open, or drivers differ on them.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// 1.5 * 2^23, and its bits. The floats around it are 1 apart, so adding a small number to it rounds that to even and
/// leaves the integer in the low bits. Both ways, this spares a GPU's slow conversion unit.
inline constexpr double rounding_bias = 0x1.8p23;
inline constexpr Index rounding_bias_bits = 0x4B400000;

inline Term number_to_float(LaneType type, Term x) {
  // Unsigned bytes do use the conversion unit: it can pick a byte out of its word, which saves as much as it costs.
  if (type != Type::f32 || bytes_of(x.type) >= 4 || x.type == Type::u8) return convert(type, x);
  const Term bits = native(Primitive::add, convert(Type::i32, x), x.builder->number(Type::i32, rounding_bias_bits));
  return reinterpret(type, bits) - x.builder->real(type, rounding_bias);
}

inline Term float_to_narrow_integer(LaneType type, Term x, bool rounds) {
  // The native maximum takes NaN to the lower limit, which for an unsigned type is the 0 that is wanted.
  const Term number = is_signed(type) ? select(is_nan(x), number_like(x, 0), x) : x;
  const Term at_least = native(Primitive::maximum, number, number_like(x, lowest(type)));
  const Term clamped = native(Primitive::minimum, at_least, number_like(x, highest(type)));
  if (rounds && x.type == Type::f32) return convert(type, reinterpret(u32, clamped + real_like(x, rounding_bias)));
  return convert(type, rounds ? apply(Primitive::round, clamped) : clamped);
}

/// Drivers differ on NaN and on the largest values in their saturating conversions, so the limits are spelled out.
inline Term float_to_integer(LaneType type, Term x, bool rounds) {
  if (bytes_of(type) < 4) return float_to_narrow_integer(type, x, rounds);
  if (rounds) x = apply(Primitive::round, x);
  // The highest integer may not be a float, but the one past it is.
  const Term past = real_like(x, -static_cast<double>(lowest(type)));
  const Term at_least = native(Primitive::maximum, x, number_like(x, lowest(type)));
  const Term converted = convert(type, select(x < past, at_least, number_like(x, 0)));
  return select(x >= past, x.builder->number(type, highest(type)), converted);
}

inline Term legal_cast(LaneType type, Term x, bool saturates) {
  if (type == Type::boolean) return not_equal(x, number_like(x, 0));
  if (x.type == Type::boolean) return select(x, x.builder->number(type, 1), x.builder->number(type, 0));
  if (is_float(type)) return number_to_float(type, x);
  if (is_float(x.type)) return float_to_integer(type, x, saturates);
  return convert(type, x, saturates ? Convert::saturating : Convert::plain);
}

/// `x` as a float whose last bit says whether anything was lost, so that rounding it again rounds only once.
inline Term rounded_to_odd(Term x) {
  if (x.type == Type::f32 || bytes_of(x.type) < 4) return convert(Type::f32, x);
  const Term toward_zero = convert(Type::f32, x, Convert::toward_zero);
  const Term lost = legal_cast(u32, not_equal(convert(x.type, toward_zero), x), false);
  return reinterpret(Type::f32, reinterpret(u32, toward_zero) | lost);
}

/// A bfloat16 is the upper half of a float. Adding just under half of its last place, and one more if that is odd,
/// rounds to even.
inline Term float_to_bfloat(Term x) {
  constexpr Index under_half = 0x7FFF;
  constexpr Index quiet_bit = 0x40;
  const Term bits = reinterpret(u32, x);
  const Term half_word = number_like(bits, 16);
  const Term upper = native(Primitive::shift_right, bits, half_word);
  const Term is_odd = upper & number_like(bits, 1);
  const Term rounded = native(Primitive::shift_right, bits + under_half + is_odd, half_word);
  return convert(Type::u16, select(is_nan(x), upper | number_like(bits, quiet_bit), rounded));
}

/// A half has 13 bits fewer of fraction than a float, and an exponent whose bias is 112 less.
struct HalfBits {
  static constexpr Index dropped = 13;
  static constexpr Index rebias = Index{112} << 23;
  static constexpr Index sign = 0x8000;
  static constexpr Index infinite = 0x7C00;
  static constexpr Index least_normal = 0x400;
};

inline Term float_to_half(Term x) {
  using P = Primitive;
  const Term bits = reinterpret(u32, x);
  const Term size = native(P::bit_and, bits, highest(Type::i32));
  const Term is_odd = native(P::bit_and, native(P::shift_right, size, HalfBits::dropped), 1);
  const Index under_half = (Index{1} << (HalfBits::dropped - 1)) - 1;
  const Term rounded = native(P::shift_right, size - (HalfBits::rebias - under_half) + is_odd, HalfBits::dropped);
  // The floats just above 0.5 are as far apart as denormal halves are, so the sum is rounded as those must be.
  const Term shift = real_like(x, 0.5);
  const Term denormal = reinterpret(u32, reinterpret(Type::f32, size) + shift) - reinterpret(u32, shift);
  const Term number = select(size < HalfBits::rebias + (HalfBits::least_normal << HalfBits::dropped), denormal,
                             native(P::minimum, rounded, HalfBits::infinite));
  const Term sign = native(P::bit_and, native(P::shift_right, bits, 16), HalfBits::sign);
  return convert(Type::u16, select(is_nan(x), number_like(bits, HalfBits::sign - 1), number) | sign);
}

inline Term half_to_float(Term half) {
  using P = Primitive;
  const Term bits = convert(u32, half);
  const Term size = native(P::bit_and, bits, HalfBits::sign - 1);
  const Term rebias =
      select(size < HalfBits::infinite, number_like(bits, HalfBits::rebias), number_like(bits, 2 * HalfBits::rebias));
  const Term units = convert(Type::f32, size);
  const Term wide = select(size < HalfBits::least_normal, reinterpret(u32, units * real_like(units, 0x1p-24)),
                           native(P::shift_left, size, HalfBits::dropped) + rebias);
  return reinterpret(Type::f32, wide | native(P::shift_left, bits - size, 16));
}

inline Term legalize_conversion(const Instruction& instruction, Terms operands, const Language& language) {
  const Term x = operands[0];
  Builder& out = *x.builder;
  if (const auto* cast = instruction.as<CastLanes>()) return legal_cast(instruction.type, x, cast->saturates);
  if (const auto* encode = instruction.as<Encode>()) {
    if (encode->format == Type::bf16) return float_to_bfloat(rounded_to_odd(x));
    if (!language.converts_halves) return float_to_half(rounded_to_odd(x));
    return out.expression(Intrinsic::to_half, Type::u16, x.width, {rounded_to_odd(x)});
  }
  if (const auto* decode = instruction.as<Decode>()) {
    if (decode->format == Type::bf16) return reinterpret(Type::f32, native(Primitive::shift_left, convert(u32, x), 16));
    return language.converts_halves ? out.expression(Intrinsic::from_half, Type::f32, x.width, {x}) : half_to_float(x);
  }
  return {};
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
