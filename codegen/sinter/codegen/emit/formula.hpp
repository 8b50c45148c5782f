// Lowers the formula of a map.
#pragma once

#include <sinter/codegen/emit/values.hpp>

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

/// Emits instruction `wanted` of the formula of value `number`, and only the inputs that it needs.
inline Term lower_instruction(Values& values, int number, int wanted, Point& point) {
  using Kind = ir::Instruction::Kind;
  const std::span<const ir::Instruction> lines = values.kernel.values[number].find<ir::Map>()->formula.instructions();
  List<int> uses(lines.size());
  uses[wanted] = 1;
  for (int line = wanted; line >= 0; --line) {
    for (const int operand : lines[line].operands) {
      if (operand >= 0 && uses[line] > 0) ++uses[operand];
    }
  }

  List<Term> results;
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
  for (int line = 0; line <= wanted; ++line) results.push_back(uses[line] > 0 ? lower(lines[line]) : Term{});
  return results.back();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
