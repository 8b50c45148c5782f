// The order in which the reductions of a kernel must finish.
#pragma once

#include <optional>
#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A sum of `exp(x - m)`, where `m` is a maximum of the row. It need not wait for `m`: it can be taken about another
/// number `r`, and multiplied by `exp(r - m)` at the end.
struct ExponentialSum {
  /// The instruction that is `x`, in the formula of the sum's input.
  int exponent = 0;
  /// The value that is `m`.
  int maximum = 0;
};

/// Nothing unless value `number` is one. `levels` are those of the values before it.
inline std::optional<ExponentialSum> exponential_sum(const ir::Kernel& kernel, int number,
                                                     std::span<const int> levels) {
  using Kind = ir::Instruction::Kind;
  const auto reduces_by = [&](int value, ir::Reducer reducer) {
    const auto* const reduce = kernel.values[value].find<ir::Reduce>();
    return reduce != nullptr && reduce->reducer == reducer;
  };
  if (!reduces_by(number, ir::Reducer::sum)) return std::nullopt;
  const ir::Value& terms = kernel.values[kernel.values[number].inputs[0]];
  if (!terms.is<ir::Map>()) return std::nullopt;
  const std::span<const ir::Instruction> lines = terms.find<ir::Map>()->formula.instructions();
  const auto applies = [](const ir::Instruction& line, Primitive op) {
    return line.kind == Kind::primitive && line.primitive == op;
  };
  if (!applies(lines.back(), Primitive::exp)) return std::nullopt;
  const ir::Instruction& difference = lines[lines.back().operands[0]];
  if (!applies(difference, Primitive::subtract) || lines[difference.operands[1]].kind != Kind::input)
    return std::nullopt;
  const int maximum = terms.inputs[lines[difference.operands[1]].number];
  if (!reduces_by(maximum, ir::Reducer::max)) return std::nullopt;

  // Nothing else in the formula may wait as long as the maximum does.
  const auto is_late = [&](int line) {
    return line >= 0 && lines[line].kind == Kind::input && levels[terms.inputs[lines[line].number]] >= levels[maximum];
  };
  Index late_uses = 0;
  for (const ir::Instruction& line : lines) late_uses += std::ranges::count_if(line.operands, is_late);
  return late_uses == 1 ? std::optional(ExponentialSum{difference.operands[0], maximum}) : std::nullopt;
}

/// For each value, how many reductions must finish, one after another, to have it. With `rescales`, an exponential sum
/// is taken together with its maximum.
inline List<int> levels_of(const ir::Kernel& kernel, bool rescales) {
  List<int> levels;
  for (const ir::Value& value : kernel.values) {
    int level = 0;
    for (const int input : value.inputs) level = std::max(level, levels[input]);
    const bool waits =
        value.is<ir::Reduce>() && !(rescales && exponential_sum(kernel, static_cast<int>(levels.size()), levels));
    levels.push_back(waits ? level + 1 : level);
  }
  return levels;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
