// Arithmetic on 64-bit integers that are held as two 32-bit words.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// As `reinterpret`, but it undoes an earlier one where it can.
inline Term retyped(LaneType type, Term word) {
  const auto* const how = definition(word).as<Convert>();
  const bool undoes = how != nullptr && *how == Convert::same_bits && operand_of(word, 0).type == type;
  return undoes ? operand_of(word, 0) : reinterpret(type, word);
}

/// Both are `u32`. In code, a pair is a vector of two whose type has the sign, if there is one.
struct Pair {
  static Pair of(Term x) { return {retyped(u32, lane_of(x, 0)), retyped(u32, lane_of(x, 1))}; }
  static Pair extending(Term word) {
    const Term high = is_signed(word.type) ? native(Primitive::shift_right, word, 31) : number_like(word, 0);
    return {retyped(u32, word), retyped(u32, high)};
  }

  [[nodiscard]] Term as(LaneType word_type) const {
    return assemble(std::array{retyped(word_type, low), retyped(word_type, high)});
  }

  Term low, high;
};

inline Term constant_in_words(Builder& out, LaneType type, Index value) {
  const auto word = [&](Index bits) {
    return is_signed(type) ? out.number(Type::i32, static_cast<std::int32_t>(bits))
                           : out.number(u32, static_cast<std::uint32_t>(bits));
  };
  return bytes_of(type) == 8 ? assemble(std::array{word(value), word(value >> 32)}) : word(value);
}

inline Term constant_like_words(Term like, Index value) {
  return constant_in_words(*like.builder, like.width == 2 ? LaneType(Type::i64, !is_signed(like.type)) : like.type,
                           value);
}

/// 1 if `a` is less than `b`, as a carry or a borrow is found.
inline Term one_if_less(Term a, Term b) {
  return native(Primitive::select, native(Primitive::less, a, b), number_like(a, 1), number_like(a, 0));
}

inline Pair pair_sum(Pair a, Pair b) {
  const Term low = native(Primitive::add, a.low, b.low);
  return {low, native(Primitive::add, native(Primitive::add, a.high, b.high), one_if_less(low, a.low))};
}

inline Pair pair_difference(Pair a, Pair b) {
  const Term high = native(Primitive::subtract, a.high, b.high);
  return {native(Primitive::subtract, a.low, b.low), native(Primitive::subtract, high, one_if_less(a.low, b.low))};
}

inline Pair whole_product(Term a, Term b) { return {native(Primitive::multiply, a, b), multiply_high(a, b)}; }

/// The upper 64 bits of the product, without signs.
inline Pair upper_product(Pair a, Pair b) {
  const Pair first = pair_sum(whole_product(a.high, b.low), Pair::extending(multiply_high(a.low, b.low)));
  const Pair second = pair_sum(whole_product(a.low, b.high), Pair::extending(first.low));
  return pair_sum(pair_sum(whole_product(a.high, b.high), Pair::extending(first.high)), Pair::extending(second.high));
}

/// By a `u32` from 0 to 63.
inline Pair pair_shifted(Primitive op, Pair x, Term count, bool keeps_sign) {
  using P = Primitive;
  const bool goes_left = op == P::shift_left;
  // Bits leave `giver`, and enter `taker`.
  const Term giver = goes_left ? x.low : x.high;
  const Term taker = goes_left ? x.high : x.low;
  const bool is_arithmetic = keeps_sign && !goes_left;
  const Term within = native(P::bit_and, count, 31);
  const Term given = is_arithmetic ? retyped(u32, native(op, retyped(Type::i32, giver), retyped(Type::i32, within)))
                                   : native(op, giver, within);
  // In two steps, since a shift by all 32 bits is undefined.
  const P back = goes_left ? P::shift_right : P::shift_left;
  const Term carried = native(back, native(back, giver, 1), native(P::bit_xor, within, 31));
  const Term filling = is_arithmetic ? Pair::extending(retyped(Type::i32, giver)).high : number_like(giver, 0);
  const Term is_short = native(P::less, count, 32);
  const Term new_giver = native(P::select, is_short, given, filling);
  const Term new_taker = native(P::select, is_short, native(P::bit_or, native(op, taker, within), carried), given);
  return goes_left ? Pair{new_giver, new_taker} : Pair{new_taker, new_giver};
}

/// A language's own `op` on words or on pairs. Those of a division must have no sign.
inline Term in_words(Primitive op, Term a, Term b = {}, Term c = {}) {
  using P = Primitive;
  if (op == P::select && b.width == 2)
    return assemble(
        std::array{native(op, a, lane_of(b, 0), lane_of(c, 0)), native(op, a, lane_of(b, 1), lane_of(c, 1))});
  if (a.width == 1) return native(op, a, b, c);

  const Pair x = Pair::of(a);
  const Pair y = b ? Pair::of(b) : Pair{};
  if (op == P::add) return pair_sum(x, y).as(a.type);
  if (op == P::subtract) return pair_difference(x, y).as(a.type);
  if (op == P::multiply) {
    const Term crossed = native(P::add, native(op, x.low, y.high), native(op, x.high, y.low));
    return Pair{native(op, x.low, y.low), native(P::add, multiply_high(x.low, y.low), crossed)}.as(a.type);
  }
  if (op == P::divide || op == P::remainder) {
    const Term both = a.builder->expression(Intrinsic::divide_pairs, u32, 4, {x.low, x.high, y.low, y.high});
    const int first = op == P::divide ? 0 : 2;
    return Pair{lane_of(both, first), lane_of(both, first + 1)}.as(u32);
  }
  if (op == P::shift_left || op == P::shift_right) return pair_shifted(op, x, y.low, is_signed(a.type)).as(a.type);
  if (op == P::maximum) return in_words(P::select, in_words(P::less, a, b), b, a);
  if (op == P::minimum) return in_words(P::select, in_words(P::less, b, a), b, a);
  if (op == P::equal || op == P::less || op == P::less_equal) {
    const Term by_low = native(P::bit_and, native(P::equal, lane_of(a, 1), lane_of(b, 1)), native(op, x.low, y.low));
    return op == P::equal ? by_low : native(P::bit_or, native(P::less, lane_of(a, 1), lane_of(b, 1)), by_low);
  }
  if (op == P::bit_and || op == P::bit_or || op == P::bit_xor || op == P::bit_not)
    return Pair{native(op, x.low, y.low), native(op, x.high, y.high)}.as(a.type);
  throw std::logic_error("codegen: no such operation on 64-bit integers");
}

inline Pair pair_negated_if(Term condition, Pair x) {
  const Pair zero = Pair::extending(number_like(x.low, 0));
  return Pair::of(in_words(Primitive::select, condition, pair_difference(zero, x).as(u32), x.as(u32)));
}

/// Rounded once, to nearest or toward zero.
inline Term pair_to_float(Term x, bool toward_zero) {
  using P = Primitive;
  constexpr ir::FloatBits layout = ir::float_bits(Type::f32);
  const Term is_negative = is_signed(x.type) ? native(P::less, lane_of(x, 1), 0) : x.builder->number(Type::boolean, 0);
  const Pair size = pair_negated_if(is_negative, Pair::of(x));
  // The exponent of the high word says how far to shift the whole into one word. If it has been rounded up, that word
  // still has more digits than a float. Its last one then says whether anything was lost.
  const Term exponent = native(P::shift_right, reinterpret(u32, convert(Type::f32, size.high)), layout.fraction);
  const Term count =
      native(P::minimum, native(P::subtract, native(P::maximum, exponent, layout.bias - 1), layout.bias - 1), 32);
  const Pair kept = pair_shifted(P::shift_right, size, count, false);
  const Term lost = native(P::bit_xor, pair_shifted(P::shift_left, kept, count, false).low, size.low);
  const Term word = native(P::bit_or, kept.low, native(P::minimum, lost, 1));

  Term bits = reinterpret(u32, convert(Type::f32, word));
  if (toward_zero) {
    bits = native(P::minimum, bits, std::bit_cast<std::uint32_t>(0x1.fffffep31F));
    bits = native(P::subtract, bits, one_if_less(word, convert(u32, reinterpret(Type::f32, bits))));
  }
  const Term result = reinterpret(Type::f32, native(P::add, bits, native(P::shift_left, count, layout.fraction)));
  return native(P::select, is_negative, native(P::negate, result), result);
}

/// Truncates a float that is in range.
inline Pair float_to_pair(Term x) {
  using P = Primitive;
  const Term size = native(P::abs, x);
  const Term high = convert(u32, native(P::multiply, size, real_like(x, 0x1p-32)));
  const Term rest = native(P::subtract, size, native(P::multiply, convert(Type::f32, high), real_like(x, 0x1p32)));
  return pair_negated_if(native(P::less, x, 0), {convert(u32, rest), high});
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
