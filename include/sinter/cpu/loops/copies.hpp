// Chooses the loop of a copy between layouts.
#pragma once

#include <sinter/cpu/loops/copy.hpp>
#include <sinter/cpu/loops/packs.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

inline void copy_rows(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
  const Copy plan = copy;
  const Index bytes = columns * plan.size;
  const bool dense = plan.to.row == bytes;
  if (dense && plan.from.row == 0) {
    copy_bytes(to, from, bytes);
    for (Index done = bytes; done < rows * bytes; done *= 2)
      __builtin_memcpy(to + done, to, std::min(done, rows * bytes - done));
    return;
  }
  // A short row's move may spill into the rows that are still to come.
  for (; dense && bytes < 16 && plan.from.row >= bytes && rows > 16; --rows, to += bytes, from += plan.from.row) {
    if (plan.from.fetched) prefetch(from, fetch_distance);
    __builtin_memcpy(to, from, 16);
  }
  for (; rows > 0; --rows, to += plan.to.row, from += plan.from.row) copy_bytes(to, from, bytes);
}

template <Index Size>
[[gnu::noinline]] void copy_elements(const Copy& copy, std::byte* to, const std::byte* from, Index rows,
                                     Index columns) {
  const Copy plan = copy;
  for (; rows > 0; --rows, to += plan.to.row, from += plan.from.row) {
    for (Index i = 0; i < columns; ++i) __builtin_memcpy(to + i * plan.to.column, from + i * plan.from.column, Size);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/copies.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Copy::Plane choose_copy_loop(const Copy& copy, Index columns, bool whole, Index rows) {
  return SINTER_BY_TARGET(choose_loop_by_size)(copy, columns, rows, whole);
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Copy::Volume choose_volume_loop(const Copy& copy, Index rows) {
  const bool turns_pixels = copy.size == 4 && rows > 1 && rows <= 4 && copy.to.column == copy.size &&
                            copy.from.row == copy.size && distance(copy.from.plane) == rows * copy.size;
  return turns_pixels ? SINTER_BY_TARGET(Copies<std::uint32_t>::turn_pixels<>).chosen() : nullptr;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
