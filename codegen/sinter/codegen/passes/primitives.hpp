// Turns each primitive, as Sinter defines it, into a language's own operations.
//
// Sinter gives every input a result: integers wrap, x / 0 is 0, a shift may be by any count, and a maximum passes NaN
// on. A language leaves most of that undefined, so the edge cases are selected around its operation.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class PrimitiveLegalizer {
 public:
  explicit PrimitiveLegalizer(const Language& language) : language_(language) {}

  [[nodiscard]] Term legal(Primitive op, Term a, Term b, Term c) const {
    const bool is_real = is_float(a.type);
    switch (op) {
      case Primitive::add:
      case Primitive::subtract:
      case Primitive::multiply: return wrapping(op, a, b);
      case Primitive::divide: return is_real ? divide_reals(a, b) : divide_integers(a, b);
      case Primitive::remainder: return native(op, a, is_real ? b : safe_divisor(b));
      case Primitive::negate: return is_real ? native(op, a) : negated(a);
      case Primitive::abs: return is_real ? native(op, a) : choose(is_negative(a), negated(a), a);
      case Primitive::maximum:
      case Primitive::minimum: return is_real ? extreme_or_nan(op, a, b) : native(op, a, b);
      case Primitive::mul_sat: return multiply_saturating(a, b);
      case Primitive::shift_left: return shift_left(a, b);
      case Primitive::shift_right: return shift_right(a, b);
      case Primitive::select: return choose(a, b, c);
      case Primitive::exponent: return exponent_of(a);
      case Primitive::power_of_two: return two_to_the(a);
      case Primitive::multiply_add: return multiply_then_add(a, b, c);
      // These mean the same everywhere, but for the accuracy of the functions.
      case Primitive::add_sat:
      case Primitive::sub_sat:
      case Primitive::less:
      case Primitive::less_equal:
      case Primitive::equal:
      case Primitive::bit_and:
      case Primitive::bit_or:
      case Primitive::bit_xor:
      case Primitive::bit_not:
      case Primitive::sqrt:
      case Primitive::rsqrt:
      case Primitive::exp:
      case Primitive::expm1:
      case Primitive::log:
      case Primitive::log1p:
      case Primitive::sin:
      case Primitive::cos:
      case Primitive::tanh:
      case Primitive::erf:
      case Primitive::floor:
      case Primitive::ceil:
      case Primitive::round:
      case Primitive::copysign:
      case Primitive::pow:
      case Primitive::atan2: return native(op, a, b, c);
    }
    throw std::logic_error("codegen: no such primitive");
  }

 private:
  static Term is_negative(Term x) { return native(Primitive::less, x, number_like(x, 0)); }
  static Index bits_of(Term x) { return Index{8} * bytes_of(x.type); }

  static Term choose(Term condition, Term a, Term b) {
    if (a.type != Type::boolean) return native(Primitive::select, condition, a, b);
    const Term first = native(Primitive::bit_and, condition, a);
    return native(Primitive::bit_or, first, native(Primitive::bit_and, native(Primitive::bit_not, condition), b));
  }

  /// In C, signed overflow is undefined, and narrow scalars are promoted to `int`. So integers compute as unsigned.
  [[nodiscard]] Term wrapping(Primitive op, Term a, Term b) const {
    if (is_float(a.type) || language_.integers_wrap) return native(op, a, b);
    if (a.width == 1 && b.width == 1 && bytes_of(a.type) < 4)
      return convert(a.type, native(op, convert(u32, a), convert(u32, b)));
    const LaneType bits = unsigned_of(bytes_of(a.type));
    const int width = std::max(a.width, b.width);
    const Term first = reinterpret(bits, broadcast(a, width));
    return reinterpret(a.type, native(op, first, reinterpret(bits, broadcast(b, width))));
  }

  [[nodiscard]] Term negated(Term x) const { return wrapping(Primitive::subtract, number_like(x, 0), x); }

  [[nodiscard]] Term multiply_then_add(Term a, Term b, Term c) const {
    if (language_.has_fused_multiply_add || a.type == Type::f64) return native(Primitive::multiply_add, a, b, c);
    const int width = std::max({a.width, b.width, c.width});
    return a.builder->expression(Intrinsic::quick_multiply_add, a.type, width,
                                 {broadcast(a, width), broadcast(b, width), broadcast(c, width)});
  }

  /// A language's own maximum and minimum drop NaN. Here a NaN in `a` fails the comparison, and so stays.
  static Term extreme_or_nan(Primitive op, Term a, Term b) {
    const Term b_wins = op == Primitive::maximum ? native(Primitive::less, a, b) : native(Primitive::less, b, a);
    return choose(is_finite_literal(b) ? b_wins : native(Primitive::bit_or, b_wins, is_nan(b)), b, a);
  }

  /// Whether `x` was chosen from alternatives, as by a ReLU, or is a product of something that was.
  static bool is_often_zero(Term x, int products = 2) {
    const auto* const call = definition(x).as<Native>();
    if (call == nullptr || call->op != Primitive::multiply) return call != nullptr && call->op == Primitive::select;
    return products > 0 &&
           (is_often_zero(operand_of(x, 0), products - 1) || is_often_zero(operand_of(x, 1), products - 1));
  }

  /// A GPU's exact division takes a slow path for a dividend of 0, and the work-items that run in step wait for it.
  /// So 0 is multiplied by a quotient that has the same sign, and is infinite or NaN just where 0 / b is NaN.
  [[nodiscard]] Term divide_reals(Term a, Term b) const {
    if (!language_.for_gpu || !language_.divides_exactly || !is_often_zero(a)) return native(Primitive::divide, a, b);
    const Term zero = number_like(a, 0);
    const Term is_zero = native(Primitive::equal, a, zero);
    const Term quotient =
        native(Primitive::divide, choose(is_zero, real_like(a, a.type == Type::f64 ? 0x1p-53 : 0x1p-24), a), b);
    return choose(is_zero, native(Primitive::multiply, a, quotient), quotient);
  }

  /// 1 in place of 0 and -1, which may trap.
  static Term safe_divisor(Term b) {
    Term unsafe = native(Primitive::equal, b, number_like(b, 0));
    if (is_signed(b.type)) unsafe = native(Primitive::bit_or, unsafe, native(Primitive::equal, b, number_like(b, -1)));
    return choose(unsafe, number_like(b, 1), b);
  }

  [[nodiscard]] Term divide_integers(Term a, Term b) const {
    const Term divisor = safe_divisor(b);
    // For 0 and -1, the product is the quotient that is wanted.
    const Term product = wrapping(Primitive::multiply, a, b);
    const Term quotient = native(Primitive::divide, a, divisor);
    return choose(native(Primitive::equal, divisor, b), quotient, product);
  }

  [[nodiscard]] Term multiply_saturating(Term a, Term b) const {
    if (bytes_of(a.type) < 8) {
      const LaneType twice = a.type == Type::i32 ? Type::i64 : is_signed(a.type) ? Type::i32 : u32;
      return convert(a.type, native(Primitive::multiply, convert(twice, a), convert(twice, b)), Convert::saturating);
    }
    // The product fits if its upper half only repeats the sign of the lower.
    const Term high = multiply_high(a, b);
    const Term low = wrapping(Primitive::multiply, a, b);
    const Term limit = choose(is_negative(high), number_like(a, lowest(a.type)), number_like(a, highest(a.type)));
    return choose(native(Primitive::equal, high, native(Primitive::shift_right, low, number_like(a, 63))), low, limit);
  }

  static Term is_valid_shift(Term count) {
    const Term at_least_zero = native(Primitive::less_equal, number_like(count, 0), count);
    return native(Primitive::bit_and, at_least_zero,
                  native(Primitive::less, count, number_like(count, bits_of(count))));
  }

  [[nodiscard]] Term shift_left(Term a, Term count) const {
    const Term shifted = wrapping(Primitive::shift_left, a, count);
    return choose(is_valid_shift(count), shifted, number_like(a, 0));
  }

  /// Any other count shifts everything out, which leaves the sign.
  static Term shift_right(Term a, Term count) {
    const Term is_valid = is_valid_shift(count);
    const Term shifted = native(Primitive::shift_right, a, choose(is_valid, count, number_like(a, bits_of(a) - 1)));
    return is_signed(a.type) ? shifted : choose(is_valid, shifted, number_like(a, 0));
  }

  static ir::FloatBits layout_of(Term x) { return ir::float_bits(x.type == Type::f64 ? Type::f64 : Type::f32); }
  static Term as_bits(Term x) { return reinterpret(unsigned_of(bytes_of(x.type)), x); }

  static Term exponent_of(Term x) {
    const ir::FloatBits layout = layout_of(x);
    const Term bits = as_bits(native(Primitive::abs, x));
    const Term field = native(Primitive::shift_right, bits, number_like(bits, layout.fraction));
    const Term counted = native(Primitive::bit_or, field, as_bits(real_like(x, layout.counter())));
    return native(Primitive::subtract, reinterpret(x.type, counted), real_like(x, layout.counter() + layout.bias));
  }

  static Term two_to_the(Term power) {
    const ir::FloatBits layout = layout_of(power);
    const Term bits = as_bits(native(Primitive::add, power, real_like(power, layout.counter() + layout.bias)));
    return reinterpret(power.type, native(Primitive::shift_left, bits, number_like(bits, layout.fraction)));
  }

  const Language& language_;
};

inline Term legalize_primitive(const Instruction& instruction, Terms operands, const Language& language) {
  const auto* applied = instruction.as<Apply>();
  if (applied == nullptr) return {};
  const auto operand = [&](std::size_t k) { return k < operands.size() ? operands[k] : Term{}; };
  return PrimitiveLegalizer(language).legal(applied->op, operand(0), operand(1), operand(2));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
