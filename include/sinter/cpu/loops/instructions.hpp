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

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/instructions.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

inline constexpr auto function_for = SINTER_BY_TARGET(Instructions::function_for);
inline constexpr auto widening = SINTER_BY_TARGET(Instructions::widening);
inline constexpr auto narrowing = SINTER_BY_TARGET(Instructions::narrowing);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
