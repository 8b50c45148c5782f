// Arithmetic on terms. Each operator appends an instruction, so `offset + i * stride` builds what it says.
//
// Operands have one type, a scalar stands for all the lanes of a vector, and a plain number takes the type of the term
// beside it. `~` negates a condition: `!x` asks whether `x` stands for no term.
#pragma once

#include <cmath>
#include <sinter/codegen/statements/builder.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A scalar of the type of `like`.
inline Term number_like(Term like, Index value) { return like.builder->number(like.type, value); }
inline Term real_like(Term like, double value) { return like.builder->real(like.type, value); }

inline bool is_integer_literal(Term x, Index value) {
  const auto* literal = definition(x).as<Literal>();
  return literal != nullptr && !is_float(x.type) && literal->bits == static_cast<std::uint64_t>(value);
}
inline bool is_finite_literal(Term x) {
  const auto* literal = definition(x).as<Literal>();
  return literal != nullptr && (!is_float(x.type) || std::isfinite(std::bit_cast<double>(literal->bits)));
}

/// Operand `k` of the instruction that makes `x`.
inline Term operand_of(Term x, std::size_t k) {
  const Code& code = x.builder->code;
  const Id id = code.operands_of(definition(x))[k];
  return {x.builder, id, code[id].type, code[id].width};
}

// Vectors.

inline Term broadcast(Term x, int width) {
  return x.width == width ? x : x.builder->expression(Assemble{}, x.type, width, {x});
}
inline bool is_broadcast(Term x) { return definition(x).is<Assemble>() && definition(x).operand_count == 1; }

inline Term assemble(Terms lanes) {
  if (lanes.size() == 1) return lanes[0];
  return lanes[0].builder->append(Computation(Assemble{}), lanes[0].type, static_cast<int>(lanes.size()), lanes);
}

/// One lane of a vector, or a scalar itself.
inline Term lane_of(Term x, int lane) {
  if (x.width == 1) return x;
  if (definition(x).is<Assemble>()) return operand_of(x, is_broadcast(x) ? 0 : static_cast<std::size_t>(lane));
  return x.builder->expression(Extract{lane}, x.type, 1, {x});
}
/// `count` lanes from `first` on. That is a multiple of `count`, which is a power of two.
inline Term lanes_of(Term x, int first, int count) {
  while (x.width > count) {
    const int half = x.width / 2;
    x = x.builder->expression(Extract{first & half}, x.type, half, {x});
  }
  return x;
}
/// The lanes of some vectors, end to end.
inline Term joined(Terms vectors) {
  if (vectors.size() == 1) return vectors[0];
  List<Term> lanes;
  for (const Term& vector : vectors) {
    for (int lane = 0; lane < vector.width; ++lane) lanes.push_back(lane_of(vector, lane));
  }
  return assemble(lanes);
}
inline Term lower_half(Term x) { return x.builder->expression(Extract{0}, x.type, x.width / 2, {x}); }
inline Term upper_half(Term x) { return x.builder->expression(Extract{x.width / 2}, x.type, x.width / 2, {x}); }

// Primitives.

/// Appends `what`, which stands for `op`, with the type that `op` gives for these operands.
inline Term append_primitive(const Computation& what, Primitive op, Term a, Term b, Term c) {
  const std::array operands = {a, b, c};
  const std::size_t count = c ? 3 : b ? 2 : 1;
  const LaneType type = op == Primitive::select ? b.type : a.type;
  for (std::size_t k = 1; k < count; ++k) {
    if (operands[k].type != type) throw std::logic_error("codegen: the operands of a primitive differ in type");
  }
  const bool compares = op == Primitive::less || op == Primitive::less_equal || op == Primitive::equal;
  return a.builder->append(what, compares ? Type::boolean : type, std::max({a.width, b.width, c.width}),
                           {operands.data(), count});
}

/// `op` with Sinter's meaning.
inline Term apply(Primitive op, Term a, Term b = {}, Term c = {}) { return append_primitive(Apply{op}, op, a, b, c); }

/// `op` as the language has it, for operands that are known to avoid the cases in which that differs.
inline Term native(Primitive op, Term a, Term b = {}, Term c = {}) {
  const int width = std::max({a.width, b.width, c.width});
  if (op != Primitive::select) a = broadcast(a, width);
  if (b) b = broadcast(b, width);
  if (c) c = broadcast(c, width);
  return append_primitive(Native{op}, op, a, b, c);
}

/// The same, with a plain number as the second operand.
inline Term native(Primitive op, Term a, Index b) { return native(op, a, number_like(a, b)); }

inline Term intrinsic(Intrinsic what, LaneType type, Term a, Term b) {
  const int width = std::max(a.width, b.width);
  return a.builder->expression(what, type, width, {broadcast(a, width), broadcast(b, width)});
}

// Adding 0 and multiplying by 0 or 1 are left out, so that index arithmetic needs no special case for a first step.
inline Term operator+(Term a, Term b) {
  return is_integer_literal(b, 0) ? a : is_integer_literal(a, 0) ? b : apply(Primitive::add, a, b);
}
inline Term operator-(Term a, Term b) { return is_integer_literal(b, 0) ? a : apply(Primitive::subtract, a, b); }
inline Term operator*(Term a, Term b) {
  if (is_integer_literal(b, 1) || (is_integer_literal(a, 0) && b.width == 1)) return a;
  if (is_integer_literal(a, 1) || (is_integer_literal(b, 0) && a.width == 1)) return b;
  return apply(Primitive::multiply, a, b);
}
inline Term operator/(Term a, Term b) { return apply(Primitive::divide, a, b); }
inline Term operator+(Term a, Index b) { return a + number_like(a, b); }
inline Term operator-(Term a, Index b) { return a - number_like(a, b); }
inline Term operator*(Term a, Index b) { return a * number_like(a, b); }
/// Rounds towards 0. The divisor is positive, and a driver turns the division into a multiplication.
inline Term divided(Term a, Index b) { return b == 1 ? a : native(Primitive::divide, a, number_like(a, b)); }

inline Term operator<(Term a, Term b) { return apply(Primitive::less, a, b); }
inline Term operator>(Term a, Term b) { return b < a; }
inline Term operator>=(Term a, Term b) { return apply(Primitive::less_equal, b, a); }
inline Term operator<(Term a, Index b) { return a < number_like(a, b); }
inline Term operator>(Term a, Index b) { return a > number_like(a, b); }
inline Term operator>=(Term a, Index b) { return a >= number_like(a, b); }
inline Term equal(Term a, Term b) { return apply(Primitive::equal, a, b); }
inline Term equal(Term a, Index b) { return equal(a, number_like(a, b)); }
inline Term not_equal(Term a, Term b) { return intrinsic(Intrinsic::not_equal, Type::boolean, a, b); }

inline Term operator&(Term a, Term b) { return apply(Primitive::bit_and, a, b); }
inline Term operator|(Term a, Term b) { return apply(Primitive::bit_or, a, b); }
inline Term operator~(Term a) { return apply(Primitive::bit_not, a); }

inline Term select(Term condition, Term a, Term b) { return apply(Primitive::select, condition, a, b); }
inline Term minimum(Term a, Term b) { return apply(Primitive::minimum, a, b); }
inline Term maximum(Term a, Term b) { return apply(Primitive::maximum, a, b); }
inline Term multiply_add(Term a, Term b, Term c) { return apply(Primitive::multiply_add, a, b, c); }
inline Term multiply_high(Term a, Term b) { return intrinsic(Intrinsic::multiply_high, a.type, a, b); }
inline Term is_nan(Term x) { return not_equal(x, x); }
inline Term is_finite(Term x) { return apply(Primitive::abs, x) < real_like(x, infinity); }

// What the rules in ir/ ask of their lanes.

template <Primitive P>
Term compute(ir::Do<P> /*primitive*/, Term a, Term b = {}, Term c = {}) {
  return apply(P, a, b, c);
}
inline Term constant_like(Term like, double value) {
  return is_float(like.type) ? real_like(like, value) : number_like(like, static_cast<Index>(value));
}

// Conversions.

/// As the language has it.
inline Term convert(LaneType type, Term x, Convert how = Convert::plain) {
  return x.type == type ? x : x.builder->expression(how, type, x.width, {x});
}
/// The same bytes as lanes of `type`, of which there may be more or fewer.
inline Term reinterpret(LaneType type, Term x) {
  if (x.type == type) return x;
  return x.builder->expression(Convert::same_bits, type, x.width * bytes_of(x.type) / bytes_of(type), {x});
}

/// With Sinter's meaning. A 16-bit float is held as an `f32`, so a cast to one only rounds.
inline Term cast(LaneType type, Term x, bool saturates = false) {
  Builder& out = *x.builder;
  if (computed(type) == type || x.type == Type::boolean)
    return x.type == type ? x : out.expression(CastLanes{saturates}, computed(type), x.width, {x});
  return out.expression(Decode{type}, Type::f32, x.width, {out.expression(Encode{type}, Type::u16, x.width, {x})});
}

/// For the rules in ir/, which cast only floats that are in range.
inline Term compute(ir::Cast<std::int32_t> /*tag*/, Term x) { return convert(Type::i32, x); }

/// The bits that stand for `x` in memory of `type`, and back.
inline Term to_stored(LaneType type, Term x) {
  if (computed(type) == type) return cast(stored(type), x);
  return x.builder->expression(Encode{type}, Type::u16, x.width, {x});
}
inline Term from_stored(LaneType type, Term bits) {
  if (computed(type) == type) return cast(type, bits);
  return bits.builder->expression(Decode{type}, Type::f32, bits.width, {bits});
}

/// Opens `for (i = first; i < limit; i += step)`, and gives `i`.
inline Term begin_range(const char* hint, Term first, Term limit, Term step, bool may_unroll = true) {
  const Term counter = first.builder->begin_loop(hint, first, may_unroll);
  const Term goes_on = cast(limit.type, counter) < limit;
  first.builder->begin_body(goes_on, counter + step);
  return counter;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
