// The inner loops of sorting and selecting keys. Every one keeps equal keys in their order.
#pragma once

#include <algorithm>
#include <sinter/simd/sort_keys.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The least and the greatest of some keys. A key's distance from the least has `bits()` bits, so small integers and
/// clustered floats need few digits.
template <class Key>
struct KeyRange {
  using Distance = std::make_unsigned_t<Key>;

  void include(Key key) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  [[nodiscard]] Distance distance_to(Key key) const {
    return static_cast<Distance>(key) - static_cast<Distance>(least);
  }
  [[nodiscard]] int bits() const { return static_cast<int>(std::bit_width(distance_to(greatest))); }

  Key least = std::numeric_limits<Key>::max();
  Key greatest = std::numeric_limits<Key>::min();
};

/// Up to this many keys, comparing all pairs in registers beats sorting them.
template <class Key>
inline constexpr Index most_ranked = 8 * lane_count<Vector<Key>>;

/// Sets `ranks[i]` to the place of key i in order. Both arrays have room for whole registers.
template <class Key>
inline void rank_keys(Key* ranks, const Key* keys, Index count) {
  using V = Vector<Key>;
  constexpr int lanes = lane_count<V>;
  V lane_numbers{};
  for (int lane = 0; lane < lanes; ++lane) lane_numbers[lane] = lane;
  for (Index first = 0; first < count; first += lanes) {
    const V own = load_vector<V>(keys + first);
    V rank{};
    Index other = 0;
    for (; other < first; ++other) rank = keys[other] <= own ? rank + 1 : rank;
    for (const Index end = std::min(first + lanes, count); other < end; ++other) {
      const V less = keys[other] < own ? rank + 1 : rank;
      const V less_or_equal = keys[other] <= own ? rank + 1 : rank;
      rank = static_cast<Key>(other - first) < lane_numbers ? less_or_equal : less;
    }
    for (; other < count; ++other) rank = keys[other] < own ? rank + 1 : rank;
    store_vector(ranks + first, rank);
  }
}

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

/// How many of `count` keys are at most `bound`.
template <class Key>
inline Index count_at_most(const Key* keys, Index count, Key bound) {
  using V = Vector<Key>;
  V tally{};
  Index i = 0;
  for (; i + lane_count<V> <= count; i += lane_count<V>) tally = load_vector<V>(keys + i) <= bound ? tally + 1 : tally;
  Index total = fold_lanes(tally, [](V a, V b) { return a + b; });
  for (; i < count; ++i) total += keys[i] <= bound ? 1 : 0;
  return total;
}

template <class Key>
struct Cutoff {
  /// At least k keys are at most this.
  Key bound;
  /// How many keys that equal it may stay.
  Index ties;
};

/// A cutoff that leaves `k` to `most` of `count` keys. It is found by bisection, which unlike partitioning has no
/// branch on single keys.
template <class Key>
[[gnu::noinline]] Cutoff<Key> find_cutoff(const Key* keys, Index count, Index k, Index most) {
  KeyRange<Key> range;
  for (Index i = 0; i < count; ++i) range.include(keys[i]);
  // Fewer than k are below the least of the range, and at least k are at most its greatest.
  Index below = 0;
  Index within = count;
  while (within > most && range.least < range.greatest) {
    const Key middle = range.least + static_cast<Key>(range.distance_to(range.greatest) / 2);
    const Index found = count_at_most(keys, count, middle);
    const bool is_enough = found >= k;
    within = is_enough ? found : within;
    below = is_enough ? below : found;
    range = {is_enough ? range.least : middle + 1, is_enough ? middle : range.greatest};
  }
  return {range.greatest, within > most ? k - below : count};
}

/// A bound that at least `k` of `count` keys, which are 4k or more, do not exceed, and as a rule not many more. It is
/// the cutoff of the least keys of 2k groups. `spare` has room for that many, in whole packs.
template <class Key>
inline Key estimate_bound(const Key* keys, Index count, Index k, Key* spare) {
  const Index groups = whole_packs(2 * k);
  for (Index first = 0; first < groups; first += pack_size) {
    Pack<Key> least = load_pack(keys + first);
    for (Index i = first + groups; i + pack_size <= count; i += groups)
      least = each_part<Key>([](auto a, auto b) { return smaller(a, b); }, least, load_pack(keys + i));
    store_pack(spare + first, least);
  }
  return find_cutoff(spare, groups, k, k + k / 4).bound;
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
