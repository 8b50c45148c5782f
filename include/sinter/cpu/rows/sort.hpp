// Chooses how to put rows in order, from their length and from how much of each is wanted.
#pragma once

#include <sinter/cpu/rows/radix_sort.hpp>
#include <sinter/cpu/rows/ranking.hpp>
#include <sinter/cpu/rows/top_k.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Key>
RowWork& make_sort_work(RowReader& rows, const KeyCoding<Key>& coding, const RowWork* first) {
  Scratch& scratch = rows.frame.scratch;
  if (rows.length <= most_ranked<Key>.chosen()) return scratch.make<RankingWork<Key>>(rows, coding);
  if (4 * rows.result_length <= rows.length) return scratch.make<TopKWork<Key>>(rows, coding, first);
  return scratch.make<RadixSortWork<Key>>(rows, coding, first);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
