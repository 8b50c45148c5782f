// The loop that looks bytes up in a table.
#pragma once

#include <sinter/cpu/loops/packs.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The entries of a table that has one for each value of a byte.
inline constexpr Index byte_values = 256;

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/lookups.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class T>
inline constexpr auto look_up = SINTER_BY_TARGET(look_up<T>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
