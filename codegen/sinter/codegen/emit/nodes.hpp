// The lowering of each kind of node: the code that computes it at a point.
#pragma once

#include <sinter/codegen/emit/concat.hpp>
#include <sinter/codegen/emit/load.hpp>
#include <sinter/codegen/emit/resample.hpp>
#include <sinter/codegen/emit/stencil.hpp>
#include <sinter/codegen/emit/warp.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Scalar `index` of value `owner`.
inline Term scalar_argument(Builder& out, Type type, int owner, int index) {
  return from_stored(type,
                     out.argument({.what = Argument::What::scalar, .type = type, .owner = owner, .index = index}));
}

inline Term literal_from_bytes(Builder& out, Type type, std::uint64_t bytes) {
  if (type == Type::f64) return out.real(type, std::bit_cast<double>(bytes));
  if (type == Type::f32) return out.real(type, std::bit_cast<float>(static_cast<std::uint32_t>(bytes)));
  const int unused = is_signed(type) ? 64 - 8 * bytes_of(type) : 0;
  return out.number(type, static_cast<Index>(bytes << unused) >> unused);
}

inline Term lower_map(Values& values, int number, ir::Formula formula, Point& point) {
  using Kind = ir::Instruction::Kind;
  std::vector<Term> results;
  const auto lower = [&](const ir::Instruction& line) {
    const auto operand = [&](int k) { return line.operands[k] < 0 ? Term{} : results[line.operands[k]]; };
    switch (line.kind) {
      case Kind::input: return values.input(number, static_cast<int>(line.number), point);
      case Kind::constant: return scalar_argument(values.out, line.type, number, static_cast<int>(line.number));
      case Kind::literal: return literal_from_bytes(values.out, line.type, line.number);
      case Kind::primitive: return apply(line.primitive, operand(0), operand(1), operand(2));
      case Kind::cast: return cast(line.type, operand(0));
      case Kind::saturate_cast: return cast(line.type, operand(0), /*saturates=*/true);
    }
    __builtin_unreachable();
  };
  for (const ir::Instruction& line : formula.instructions()) results.push_back(lower(line));
  return results.back();
}

/// An index that is outside reads nothing there: it reads at 0, which needs no branch, and the result is discarded.
inline Term lower_take(Values& values, int number, Point& point) {
  const ir::Value& take = values.kernel.values[number];
  const Term zero = values.out.number(computed(take.type), 0);
  if (take.source_axes()->input_extents[0] == 0) return zero;
  const Term given = values.input(number, 1, point);
  const Term extent = cast(Type::i64, values.index.of_value(Argument::What::input_end, number));
  const Term wanted = select(given < 0, given + extent, given);
  const Term inside = named("inside", (wanted >= 0) & (wanted < extent));
  const Term coordinate = named("i", cast(values.index.type, select(inside, wanted, number_like(wanted, 0))));
  return select(inside, values.gathered_input(number, 0, point, {coordinate}), zero);
}

/// Has a case for each kind of node. A new kind does not compile until it has one here.
struct NodeLowering {
  Term operator()(ir::Load /*load*/) const { return lower_load(values, number, point); }
  Term operator()(ir::LoadScalar /*load*/) const {
    return scalar_argument(values.out, values.kernel.values[number].type, number, 0);
  }
  Term operator()(const ir::LoadTable& /*load*/) const { return lower_table(values, number, point); }
  Term operator()(ir::Iota /*iota*/) const {
    return cast(Type::i64, values.index.address(number, "iota", point).lanes);
  }
  Term operator()(ir::Map map) const { return lower_map(values, number, map.formula, point); }
  Term operator()(const ir::Resample& /*resample*/) const { return AxisFilter(values, number, 0, point).emit(); }
  Term operator()(const ir::Stencil& stencil) const { return StencilWindow(values, number, stencil, point).emit(); }
  Term operator()(const ir::Warp& warp) const { return lower_warp(values, number, warp, point); }
  Term operator()(ir::Concat /*concat*/) const { return ConcatReader(values, number, point).emit(); }
  Term operator()(ir::Take /*take*/) const { return lower_take(values, number, point); }
  Term operator()(ir::LowBits /*bits*/) const {
    const Type type = values.kernel.values[number].type;
    return reinterpret(type, cast(signed_of(bytes_of(type)), values.input(number, 0, point)));
  }
  /// `ReductionKernel` makes these known before anything asks for them.
  Term operator()(OneOf<ir::Reduce, ir::SecondComponent> auto /*result*/) const {
    throw std::logic_error("codegen: a reduction is used before it is finished");
  }
  Term operator()(OneOf<ir::Renumber, ir::Call> auto /*kind*/) const {
    throw std::logic_error("codegen: no kernel has such a value");
  }

  Term operator()(const ir::RowOperation auto& /*kind*/) const {
    throw std::logic_error("codegen: nothing in a kernel reads a row operation");
  }

  Values& values;
  int number;
  Point& point;
};

inline Term lower_value(Values& values, int number, Point& point) {
  return std::visit(NodeLowering{values, number, point}, values.kernel.values[number].operation);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
