// The loop that applies a run of a scatter's updates. simd/updates.hpp says what it does.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/ir/operations.hpp>

#define SINTER_TARGET_CODE "sinter/simd/updates.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <Combine How, class To, class From>
inline constexpr auto update_packs = SINTER_BY_TARGET(update_packs<How, To, From>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
