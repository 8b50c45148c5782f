// Computes every integer in 32-bit words, for a language that has no others.
//
// A narrow integer is held in a word, extended with its sign or with zeros, and is cut back after whatever could leave
// its range. A 64-bit one is a vector of two words, the low one first. What such a language lacks besides is spelled
// out here too: arithmetic that saturates, and the division of negative numbers. Vectors must have been split before.
#pragma once

#include <sinter/codegen/passes/word_pairs.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class WordIntegers {
 public:
  WordIntegers(Builder& out, int group_size) : out_(out), group_size_(group_size) {}

  /// As a `Replacer`.
  [[nodiscard]] Term replace(const Instruction& instruction, Terms operands) const {
    const LaneType type = instruction.type;
    if (const auto* part = instruction.as<Extract>()) return lane_of(operands[0], part->first);
    if (const auto* how = instruction.as<Convert>()) return converted(type, operands[0], *how);
    if (instruction.is<Variable>() || instruction.is<Loop>())
      return out_.append(instruction.action, operands[0].type, operands[0].width, operands, instruction.hint);
    if (instruction.is<Read>()) return out_.read(operands[0]);
    if (const auto* what = instruction.as<Intrinsic>()) return intrinsic_of(*what, type, operands);
    if (const auto* call = instruction.as<Native>(); call != nullptr && is_integer(operands.back().type)) {
      const auto operand = [&](std::size_t k) { return k < operands.size() ? operands[k] : Term{}; };
      return primitive(call->op, type, operand(0), operand(1), operand(2));
    }
    if (!is_integer(type)) return {};

    if (const auto* literal = instruction.as<Literal>())
      return constant_in_words(out_, type, static_cast<Index>(literal->bits));
    if (const auto* which = instruction.as<GridIndex>()) return grid_index(*which, type);
    if (const auto* argument = instruction.as<Argument>(); argument != nullptr && !argument->is_buffer())
      return cut_to(type, out_.append(instruction.action, word_type(type), words_in(type), {}, instruction.hint));
    return {};
  }

 private:
  using P = Primitive;

  static bool is_integer(LaneType type) { return type != Type::boolean && !is_float(type); }
  static LaneType word_type(LaneType type) { return is_signed(type) ? LaneType(Type::i32) : u32; }
  static int words_in(LaneType type) { return bytes_of(type) == 8 ? 2 : 1; }

  /// The low bits of a word, as an integer of `type` is held.
  static Term cut_to(LaneType type, Term word) {
    if (bytes_of(type) >= 4) return word;
    if (!is_signed(type)) return native(P::bit_and, retyped(u32, word), highest(type));
    const Index spare = 32 - 8 * bytes_of(type);
    return native(P::shift_right, retyped(Type::i32, native(P::shift_left, retyped(u32, word), spare)), spare);
  }

  /// `x` is held as its own type is; this has the same value, or the low bits of that, as `type` is held.
  static Term resized(LaneType type, Term x) {
    if (words_in(type) == 2) return (x.width == 2 ? Pair::of(x) : Pair::extending(x)).as(word_type(type));
    return bytes_of(type) < 4 ? cut_to(type, lane_of(x, 0)) : retyped(word_type(type), lane_of(x, 0));
  }

  [[nodiscard]] Term grid_index(GridIndex which, LaneType type) const {
    const auto of = [&](GridIndex part) { return resized(type, out_.expression(part, u32, 1)); };
    if (which != GridIndex::item_in_launch) return of(which);
    const Term first = in_words(P::multiply, of(GridIndex::group), constant_in_words(out_, type, group_size_));
    return in_words(P::add, first, of(GridIndex::item_in_group));
  }

  static Term clamped_to(LaneType type, Term x) {
    const LaneType held = x.width == 2 ? (is_signed(x.type) ? LaneType(Type::i64) : u64) : x.type;
    if (lowest(type) > lowest(held)) x = in_words(P::maximum, x, constant_like_words(x, lowest(type)));
    if (highest(type) < highest(held)) x = in_words(P::minimum, x, constant_like_words(x, highest(type)));
    return resized(type, x);
  }

  static Term converted(LaneType type, Term x, Convert how) {
    if (is_float(type)) {
      if (how == Convert::same_bits) return reinterpret(type, x);
      if (x.width == 1 && how == Convert::plain) return convert(type, x);
      return pair_to_float(resized(is_signed(x.type) ? LaneType(Type::i64) : u64, x), how == Convert::toward_zero);
    }
    if (how == Convert::same_bits) return x.width == 2 ? Pair::of(x).as(word_type(type)) : resized(type, x);
    if (is_float(x.type))
      return words_in(type) == 2 ? float_to_pair(x).as(word_type(type)) : convert(word_type(type), x);
    return how == Convert::saturating ? clamped_to(type, x) : resized(type, x);
  }

  static Term is_negative(Term x) { return native(P::less, lane_of(x, x.width - 1), 0); }
  static Term without_sign(Term x) { return x.width == 2 ? Pair::of(x).as(u32) : retyped(u32, x); }
  static Term like(Term model, Term bits) {
    return bits.width == 2 ? Pair::of(bits).as(model.type) : retyped(model.type, bits);
  }
  static Term negated_if(Term condition, Term bits) {
    return in_words(P::select, condition, in_words(P::subtract, constant_like_words(bits, 0), bits), bits);
  }

  /// The quotient has the sign of both, and the remainder that of the dividend.
  static Term divided(Primitive op, Term a, Term b) {
    if (!is_signed(a.type)) return in_words(op, a, b);
    const Term size =
        in_words(op, negated_if(is_negative(a), without_sign(a)), negated_if(is_negative(b), without_sign(b)));
    return like(
        a, negated_if(op == P::divide ? native(P::bit_xor, is_negative(a), is_negative(b)) : is_negative(a), size));
  }

  static Term saturating(Primitive op, LaneType type, Term a, Term b) {
    const Primitive wrapping = op == P::add_sat ? P::add : P::subtract;
    if (bytes_of(type) < 4) return clamped_to(type, native(wrapping, retyped(Type::i32, a), retyped(Type::i32, b)));
    // It has wrapped if it has moved away from `a` in the wrong direction.
    const Term result = like(a, in_words(wrapping, without_sign(a), without_sign(b)));
    const Term has_fallen = op == P::add_sat ? in_words(P::less, result, a) : in_words(P::less, a, result);
    const Term limit = in_words(P::select, is_negative(a), constant_like_words(a, lowest(type)),
                                constant_like_words(a, highest(type)));
    return in_words(P::select, native(P::bit_xor, has_fallen, is_negative(b)), limit, result);
  }

  static Term primitive(Primitive op, LaneType type, Term a, Term b, Term c) {
    if (op == P::add_sat || op == P::sub_sat) return saturating(op, type, a, b);
    if (op == P::divide || op == P::remainder) return divided(op, a, b);
    const bool may_leave_range =
        op == P::add || op == P::subtract || op == P::multiply || op == P::shift_left || op == P::bit_not;
    return may_leave_range ? cut_to(type, in_words(op, a, b)) : in_words(op, a, b, c);
  }

  [[nodiscard]] Term intrinsic_of(Intrinsic what, LaneType type, Terms operands) const {
    const Term a = operands[0];
    if (what == Intrinsic::to_half) return out_.append(Computation(what), u32, 1, operands);
    if (a.width == 1) return {};
    if (what == Intrinsic::not_equal) return native(P::bit_not, in_words(P::equal, a, operands[1]));
    const Term high = upper_product(Pair::of(a), Pair::of(operands[1])).as(u32);
    if (!is_signed(type)) return high;
    // A negative factor has been taken for 2^64 more than it is.
    const auto excess = [](Term x, Term y) {
      return in_words(P::select, is_negative(x), without_sign(y), constant_like_words(without_sign(y), 0));
    };
    return like(a, in_words(P::subtract, high, in_words(P::add, excess(a, operands[1]), excess(operands[1], a))));
  }

  Builder& out_;
  int group_size_;
};

inline Code use_word_integers(const Code& code, int group_size) {
  return rewrite(code, [&](Builder& out, const Instruction& instruction, Terms operands) {
    return WordIntegers(out, group_size).replace(instruction, operands);
  });
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
