// The loops of sorting and selecting keys. Every one keeps equal keys in their order. simd/sorting.hpp says what those
// do that are compiled for each target.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/cpu/loops/sort_keys.hpp>

#define SINTER_TARGET_CODE "sinter/simd/sorting.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Key>
inline constexpr auto most_ranked = SINTER_BY_TARGET(most_ranked<Key>);

template <class Key>
inline constexpr auto rank_keys = SINTER_BY_TARGET(rank_keys<Key>);

template <class Key>
inline constexpr auto find_cutoff = SINTER_BY_TARGET(find_cutoff<Key>);

template <class Key>
inline constexpr auto estimate_bound = SINTER_BY_TARGET(estimate_bound<Key>);

template <class Key>
inline constexpr auto skip_larger = SINTER_BY_TARGET(skip_larger<Key>);

/// `most_ranked` of the target with the widest registers.
inline constexpr Index most_ranked_anywhere = 128;

/// All that a sort needs to know of an element type.
template <class Key>
struct KeyCoding {
  Index element_size;
  ForEachTarget<void (*)(Key* keys, const std::byte* elements, Index count, Key flip)> encode;
  void (*decode)(std::byte* to, Index stride, const SortEntry<Key>* entries, Index count, Key flip);
};

template <Element T>
inline constexpr KeyCoding<KeyOf<T>> key_coding{sizeof(T), SINTER_BY_TARGET(make_keys<T>), write_elements<T>};

/// More buckets than this would not stay in the first cache.
inline constexpr int widest_digit = 11;
inline constexpr Index most_buckets = Index{1} << widest_digit;

/// Sorts entries whose tags ascend, a digit at a time from the lowest. Gives whichever of the two arrays has them.
/// `counts` has room for 2 * `most_buckets`.
template <class Key>
[[gnu::noinline]] SortEntry<Key>* sort_entries(SortEntry<Key>* entries, SortEntry<Key>* spare, Index count,
                                               std::uint32_t* counts) {
  if (count < 2) return entries;
  KeyRange<Key> range;
  for (Index i = 0; i < count; ++i) range.include(entries[i].key);
  const int bits = range.bits();
  if (bits == 0) return entries;
  // Going over the buckets should cost less than going over the entries.
  const int widest =
      std::clamp(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1, 6, widest_digit);
  const int digits = (bits + widest - 1) / widest;
  constexpr Index entries_to_repay_a_digit = 6;
  if (count < entries_to_repay_a_digit * digits) {
    std::sort(entries, entries + count, [](const SortEntry<Key>& a, const SortEntry<Key>& b) {
      return a.key != b.key ? a.key < b.key : a.tag < b.tag;
    });
    return entries;
  }

  const int width = (bits + digits - 1) / digits;
  const std::uint32_t buckets = 1U << width;
  std::uint32_t* places = counts;
  std::uint32_t* next_counts = counts + most_buckets;
  std::fill_n(places, buckets, 0);
  for (Index i = 0; i < count; ++i) ++places[range.distance_to(entries[i].key) & (buckets - 1)];
  for (int shift = 0; shift < bits; shift += width) {
    std::uint32_t start = 0;
    for (std::uint32_t bucket = 0; bucket < buckets; ++bucket) start += std::exchange(places[bucket], start);
    const bool is_last = shift + width >= bits;
    if (!is_last) std::fill_n(next_counts, buckets, 0);
    for (Index i = 0; i < count; ++i) {
      const SortEntry<Key> entry = entries[i];
      const auto rest = range.distance_to(entry.key) >> shift;
      spare[places[rest & (buckets - 1)]++] = entry;
      if (!is_last) ++next_counts[(rest >> width) & (buckets - 1)];
    }
    std::swap(entries, spare);
    std::swap(places, next_counts);
  }
  return entries;
}

/// Drops the keys, with their tags, that are past a cutoff. Gives how many are left.
template <class Key>
[[gnu::noinline]] Index keep_least(Key* keys, Tag* tags, Index count, Cutoff<Key> cutoff) {
  auto [last, ties] = cutoff;
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    const Key key = keys[kept] = keys[i];
    tags[kept] = tags[i];
    const Index ties_here = Index{key == last} & Index{ties > 0};
    kept += Index{key < last} + ties_here;
    ties -= ties_here;
  }
  return kept;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
