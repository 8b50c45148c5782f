// The one copy of each formula that a program has used.
#pragma once

#include <algorithm>
#include <set>
#include <sinter/core/fork_safe_mutex.hpp>
#include <sinter/ir/formula.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Formula Formula::intern(std::span<const Instruction> instructions, int result) {
  constexpr int unused = -1;
  std::vector<int> places(static_cast<std::size_t>(result) + 1, unused);
  places.back() = 0;
  for (int line = result; line >= 0; --line) {
    for (const int operand : instructions[line].operands) {
      if (places[line] != unused && operand >= 0) places[operand] = 0;
    }
  }

  Body body;
  for (int line = 0; line <= result; ++line) {
    if (places[line] == unused) continue;
    places[line] = static_cast<int>(body.instructions.size());
    Instruction& kept = body.instructions.emplace_back(instructions[line]);
    for (int& operand : kept.operands) operand = operand < 0 ? operand : places[operand];
    body.cost += kept.cost();
    if (kept.kind == Instruction::Kind::constant)
      body.constant_count = std::max(body.constant_count, static_cast<int>(kept.number) + 1);
  }

  struct ByInstructions {
    bool operator()(const Body& a, const Body& b) const { return a.instructions < b.instructions; }
  };
  struct Table {
    ForkSafeMutex mutex;
    std::set<Body, ByInstructions> bodies;
  };
  // Never destroyed, so that formulas may be used while the program exits.
  static Table& table = *new Table;
  const std::lock_guard lock(table.mutex);
  Formula formula;
  formula.address_ = reinterpret_cast<std::uintptr_t>(&*table.bodies.insert(std::move(body)).first);
  return formula;
}

}  // namespace sinter::inline SINTER_ABI::detail::ir

#include <sinter/core/restore_optimization.hpp>
