// How the loops of `cumsum` are called.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/cpu/tile.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The type in which terms of `T` are summed. Integers wrap.
template <class T>
using SumOf = std::conditional_t<std::floating_point<T>, double, std::uint64_t>;

/// The state of several rows' sums. A floating result is its `base` plus the total so far.
template <class T>
struct RowSums {
  [[nodiscard]] RowSums from(Index row) const { return {total + row, error + row, base + row}; }

  SumOf<T>* total;
  /// For `double`, what the additions have lost.
  SumOf<T>* error;
  SumOf<T>* base;
};

/// Along dim 2 of a tile, from one run along it to the next, or the first and then the second.
enum class SumDirection : std::uint8_t { along, across, both };

template <class T>
struct SummedTile {
  /// Contiguous along dim 2.
  Tile terms;
  /// It has no data if the results are not wanted.
  Tile results;
  PerDim counts;
  /// Strides that number the rows, whose state is in `sums`.
  PerDim row_numbers;
  RowSums<T> sums;
  SumDirection direction;
};

/// The longest line of bytes whose sum fits 32 bits.
inline constexpr Index longest_line_of_bytes = Index{1} << 24;

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/running_sums.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class T>
inline constexpr auto sum_tile = SINTER_BY_TARGET(sum_tile<T>);

template <class T>
inline constexpr auto sum_bytes_both_ways = SINTER_BY_TARGET(sum_bytes_both_ways<T>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
