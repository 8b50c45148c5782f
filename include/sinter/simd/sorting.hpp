// The inner loops of sorting and selecting keys. Every one keeps equal keys in their order.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// The keys of `count` elements, each XORed with `flip`. `keys` has room for whole packs.
template <Element T>
[[gnu::flatten, gnu::noinline]] void make_keys(KeyOf<T>* keys, const std::byte* elements, Index count, KeyOf<T> flip) {
  using Key = KeyOf<T>;
  using Bits = std::conditional_t<Floating<T>, Signed<sizeof(T)>, std::conditional_t<Integer<T>, T, std::uint8_t>>;
  const auto key_of = [flip](auto bits) {
    if constexpr (Floating<T>) {
      const auto size = bits & magnitude_mask<T>;
      return (size > infinity_key<T> ? filled<decltype(bits)>(nan_key<T>) : bits < 0 ? -size : size) ^ flip;
    } else {
      return bits ^ flip;
    }
  };
  const auto* const from = reinterpret_cast<const Bits*>(elements);
  const auto store = [&](Index first, const Pack<Bits>& bits) {
    store_pack(keys + first, each_part<Key>(key_of, convert<Key>(bits)));
  };
  if (count < pack_size) return store(0, load_first(from, count));
  for (Index first = 0; first < count - pack_size; first += pack_size) store(first, load_pack(from + first));
  store(count - pack_size, load_pack(from + count - pack_size));
}

/// Up to this many keys, comparing all pairs in registers beats sorting them.
template <class Key>
inline constexpr Index most_ranked = 8 * lane_count<Vector<Key>>;

/// Sets `ranks[i]` to the place of key i in order. Both arrays have room for whole registers.
template <class Key>
[[gnu::flatten]] void rank_keys(Key* ranks, const Key* keys, Index count) {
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

/// How many of `count` keys are at most `bound`.
template <class Key>
inline Index count_at_most(const Key* keys, Index count, Key bound) {
  using V = Vector<Key>;
  V tally{};
  Index i = 0;
  for (; i + lane_count<V> <= count; i += lane_count<V>) tally = load_vector<V>(keys + i) <= bound ? tally + 1 : tally;
  Index total = fold_lanes(tally, [](auto a, auto b) { return a + b; });
  for (; i < count; ++i) total += keys[i] <= bound ? 1 : 0;
  return total;
}

/// A cutoff that leaves `k` to `most` of `count` keys. It is found by bisection, which unlike partitioning has no
/// branch on single keys.
template <class Key>
[[gnu::flatten, gnu::noinline]] Cutoff<Key> find_cutoff(const Key* keys, Index count, Index k, Index most) {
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
[[gnu::flatten]] Key estimate_bound(const Key* keys, Index count, Index k, Key* spare) {
  const Index groups = whole_packs(2 * k);
  for (Index first = 0; first < groups; first += pack_size) {
    Pack<Key> least = load_pack(keys + first);
    for (Index i = first + groups; i + pack_size <= count; i += groups)
      least = each_part<Key>([](auto a, auto b) { return smaller(a, b); }, least, load_pack(keys + i));
    store_pack(spare + first, least);
  }
  return find_cutoff(spare, groups, k, k + k / 4).bound;
}

/// The start of the first pack, from `first` on, that is not whole or has a key of at most `bound`; or `count`.
template <class Key>
[[gnu::flatten]] Index skip_larger(const Key* keys, Index first, Index count, Key bound) {
  const auto least = [](auto a, auto b) { return smaller(a, b); };
  while (first + pack_size <= count && !any_lane(fold_parts(load_pack(keys + first), least) <= bound))
    first += pack_size;
  return first;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
