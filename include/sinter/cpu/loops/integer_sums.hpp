// The loops of exact sums over windows. simd/integer_sums.hpp says what each does.
#pragma once

#include <sinter/cpu/loops/packs.hpp>

#define SINTER_TARGET_CODE "sinter/simd/integer_sums.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class T>
inline constexpr auto add_rows = SINTER_BY_TARGET(add_rows<T>);

template <class T>
inline constexpr auto replace_row = SINTER_BY_TARGET(replace_row<T>);

template <class T>
inline constexpr auto subtract_rows = SINTER_BY_TARGET(subtract_rows<T>);

template <class T>
inline constexpr auto running_sums = SINTER_BY_TARGET(running_sums<T>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
