// Makes the division of floats correctly rounded, where a language's own may be a few units off in the last place.
//
// Those units matter wherever a quotient is rounded again: x / x would be cast to 0, and `quantize` would break its
// ties the wrong way. Quotients from 2^-100 to 2^100 are corrected. Any other, such as 0, infinity or NaN, is left as
// the language gives it. What depends on the divisor alone is computed once if all lanes share it.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ExactDivision {
 public:
  ExactDivision(Term dividend, Term divisor)
      : a_(dividend),
        b_(is_broadcast(divisor) ? lane_of(divisor, 0) : divisor),
        estimate_(named("estimate", native(P::divide, dividend, divisor))) {}

  /// With y the correctly rounded reciprocal of b and q = a * y, one step of q + (a - q * b) * y rounds correctly
  /// (Brisebarre, Muller and Raina, "Accelerating correctly rounded floating-point division", 2004).
  [[nodiscard]] Term by_fused_steps() const {
    // Both are scaled by the power of two that brings the divisor near 2^24, so that no remainder is a denormal.
    const Term exponent = native(P::bit_and, bits(b_), Index{0xFF} << fraction_bits);
    const Term opposite = native(P::subtract, number_like(exponent, Index{2 * bias + 24} << fraction_bits), exponent);
    const Term scale = reinterpret(Type::f32, native(P::minimum, opposite, Index{2 * bias} << fraction_bits));
    const Term a = native(P::multiply, a_, scale);
    const Term b = native(P::multiply, b_, scale);
    const auto improved = [&](Term quotient, Term dividend, Term reciprocal) {
      const Term remainder = native(P::multiply_add, quotient, native(P::negate, b), dividend);
      return native(P::multiply_add, remainder, reciprocal, quotient);
    };

    const Term one = number_like(b, 1);
    Term y = native(P::divide, one, b);
    for (int step = 0; step < 2; ++step) y = improved(y, one, y);
    // Newton's steps stop one short just where every bit of the divisor's fraction is set. Adding 1 carries only then.
    const Term carry = native(P::shift_right, native(P::add, fraction_of(b), 1), fraction_bits);
    y = named("reciprocal", reinterpret(Type::f32, native(P::bit_or, bits(y), carry)));

    const Term quotient = improved(native(P::multiply, a, y), a, y);
    return native(P::select, is_in_range(quotient), quotient, estimate_);
  }

  /// Divides the significands as integers, whose remainder is exact without a fused multiply-add.
  [[nodiscard]] Term by_integers() const {
    const Term b = significand_of(b_);
    const Term y = named("reciprocal", native(P::divide, number_like(b_, 1), as_real(b)));
    // Doubled if that makes the quotient at least 1, so that it too has 24 bits.
    Term a = significand_of(a_);
    a = native(P::select, native(P::less, a, b), native(P::shift_left, a, 1), a);
    // The products wrap, but their difference is small.
    const auto remainder_of = [&](Term quotient) {
      return native(P::subtract, native(P::shift_left, a, fraction_bits), native(P::multiply, quotient, b));
    };

    Term q = truncated(native(P::multiply, as_real(a), native(P::multiply, y, Index{1} << fraction_bits)));
    // That is a few units off. This step rounds down from a quarter above the quotient, by way of a positive number,
    // which leaves the nearest integer or the one below it.
    constexpr Index most_units = 32;
    const Term units = native(P::multiply, as_real(remainder_of(q)), y);
    q = native(P::add, native(P::subtract, q, most_units),
               truncated(native(P::add, units, real_like(units, most_units + 0.25))));
    const Term twice_remainder = native(P::shift_left, remainder_of(q), 1);
    q = native(P::select, native(P::less, as_signed(b), as_signed(twice_remainder)), native(P::add, q, 1), q);

    // Neighbouring floats have neighbouring bits, so the estimate moves by the short way from its fraction to this one.
    constexpr Index other_bits = 32 - fraction_bits;
    const Term apart = as_signed(native(P::shift_left, native(P::subtract, q, bits(estimate_)), other_bits));
    const Term moved = native(P::add, bits(estimate_), bits(native(P::shift_right, apart, other_bits)));
    const Term least = native(P::minimum, native(P::abs, a_), native(P::abs, b_));
    const Term are_normal = native(P::less_equal, real_like(least, std::numeric_limits<float>::min()), least);
    return native(P::select, native(P::bit_and, is_in_range(estimate_), are_normal), reinterpret(Type::f32, moved),
                  estimate_);
  }

 private:
  using P = Primitive;

  static constexpr int fraction_bits = ir::float_bits(Type::f32).fraction;
  static constexpr int bias = ir::float_bits(Type::f32).bias;
  static constexpr int widest_exponent = 100;

  static Term bits(Term x) { return reinterpret(u32, x); }
  static Term as_signed(Term x) { return reinterpret(Type::i32, x); }
  static Term as_real(Term integer) { return convert(Type::f32, as_signed(integer)); }
  static Term truncated(Term real) { return bits(convert(Type::i32, real)); }
  static Term fraction_of(Term x) { return native(P::bit_and, bits(x), (Index{1} << fraction_bits) - 1); }
  static Term significand_of(Term x) { return native(P::bit_or, fraction_of(x), Index{1} << fraction_bits); }

  /// One comparison serves for both ends, since what lies below the lower one wraps.
  static Term is_in_range(Term x) {
    const Term above = native(P::subtract, bits(native(P::abs, x)), Index{bias - widest_exponent} << fraction_bits);
    return native(P::less, above, Index{2 * widest_exponent} << fraction_bits);
  }

  Term a_, b_, estimate_;
};

inline Term correct_division(const Instruction& instruction, Terms operands, const Language& language) {
  const auto* const call = instruction.as<Native>();
  if (call == nullptr || call->op != Primitive::divide || instruction.type != Type::f32) return {};
  const ExactDivision division(operands[0], operands[1]);
  return language.has_fused_multiply_add ? division.by_fused_steps() : division.by_integers();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
