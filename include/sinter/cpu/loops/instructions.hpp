// How the interpreter finds and calls the loop of one instruction.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/ir/formula.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Part of a long row, or several short ones. The steps are in bytes.
struct Strip {
  [[nodiscard]] std::byte* at(Index pack, Index row) const { return data + pack * step + row * row_step; }

  std::byte* data = nullptr;
  Index step = 0;
  Index row_step = 0;
};

struct PacksAndRows {
  Index packs;
  Index rows;
};

struct StripOperands {
  std::array<const Strip*, 3> operands{};
  Strip result{};
};

using StripFunction = void (*)(const StripOperands& line, PacksAndRows size);

struct InstructionLoops {
  /// Null for an instruction that has none. `all` are those of its formula.
  StripFunction (*function_for)(const ir::Instruction& instruction, std::span<const ir::Instruction> all);
  /// From a stored type to `float`, which is null for `float` itself; and back.
  StripFunction (*widening)(Type type);
  StripFunction (*narrowing)(Type type);
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/instructions.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY const InstructionLoops& instruction_loops() {
  static constexpr auto loops = SINTER_BY_TARGET(strip_loops);
  return loops.chosen();
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
