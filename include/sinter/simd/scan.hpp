// Folding a block of elements into accumulators.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// `count` elements or packs. `ahead` is from each to memory that should be fetched, or 0.
template <class T>
struct Block {
  const T* first;
  Index count;
  Index ahead;

  /// The same, `bytes` further on.
  [[nodiscard]] Block moved(Index bytes) const { return {advanced(first, bytes), count, ahead}; }
};

/// Combines two registers of any width.
template <Primitive P>
struct CombineParts {
  auto operator()(auto a, auto b) const { return primitive<P>(a, b); }
};

/// Enough accumulators to hide an addition's latency.
template <class T, class Accumulator>
inline constexpr int scan_ways = std::max(4 / Pack<T>::part_count,
                                          SINTER_NEON64 && sizeof(Accumulator) <= sizeof(Pack<float>) ? 2 : 1);

template <class Accumulator, int Ways, class Combine>
inline Accumulator combined(const Accumulator (&totals)[Ways], Combine combine) {
  if constexpr (Ways == 4) return combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
  if constexpr (Ways == 2) return combine(totals[0], totals[1]);
  return totals[0];
}

template <class T, class Accumulator, class Add, class Combine>
inline Accumulator scan_at_once(const Block<T>& packs, Index stride, const Accumulator& empty, Add add,
                                Combine combine) {
  constexpr int ways = scan_ways<T, Accumulator>;
  const auto* next = reinterpret_cast<const std::byte*>(packs.first);
  Index count = packs.count;
  const Index ahead = packs.ahead;
  Accumulator totals[ways];
#pragma GCC unroll 4
  for (Accumulator& total : totals) total = empty;
  for (; count >= ways; count -= ways) {
    if (prefetches && ahead != 0) {
#pragma GCC unroll 4
      for (int way = 0; way < ways; ++way) prefetch(next, way * stride + ahead);
    }
#pragma GCC unroll 4
    for (int way = 0; way < ways; ++way, next += stride) totals[way] = add(totals[way], load_lanes<T>(next));
  }
  for (; count > 0; --count, next += stride) totals[0] = add(totals[0], load_lanes<T>(next));
  return combined(totals, combine);
}

/// Folds packs that are `stride` bytes apart. An accumulator that holds an outlier rounds every later term, so each
/// starts afresh after about 64 terms, whatever the instruction set.
template <class T, class Accumulator, class Add, class Combine>
inline Accumulator scan(const Block<T>& packs, Index stride, const Accumulator& empty, Add add, Combine combine) {
  constexpr Index most_at_once = 64 * scan_ways<T, Accumulator>;
  const auto from = [&](Index first) {
    const Block<T> part{advanced(packs.first, first * stride), std::min(packs.count - first, most_at_once),
                        packs.ahead};
    return scan_at_once(part, stride, empty, add, combine);
  };
  Accumulator total = from(0);
  for (Index first = most_at_once; first < packs.count; first += most_at_once) total = combine(total, from(first));
  return total;
}

/// `x` with `neutral` in all but its last `kept` lanes.
template <class T>
inline Pack<T> only_last(const Pack<T>& x, Index kept, T neutral) {
  static constexpr Signed<sizeof(T)> from_end[pack_size] = {16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1};
  const auto limit = static_cast<Signed<sizeof(T)>>(kept);
  const auto choose = [=](auto place, auto part) { return place <= limit ? part : filled<decltype(part)>(neutral); };
  return each_part<T>(choose, load_pack(from_end), x);
}

/// `scan` of a contiguous row of any length. `neutral` is an element that changes nothing.
template <class T, class Accumulator, class Add, class Combine>
inline Accumulator scan_row(const Block<T>& block, T neutral, const Accumulator& empty, Add add, Combine combine) {
  const T* const row = block.first;
  const Index count = block.count;
  if (count <= 0) __builtin_unreachable();
  Accumulator total = scan(Block<T>{row, count / pack_size, block.ahead}, pack_size * sizeof(T), empty, add, combine);
  if (count % pack_size == 0) return total;
  if (count < pack_size) return add(total, load_first(row, count, neutral));
  return add(total, only_last(load_pack(row + count - pack_size), count % pack_size, neutral));
}

/// Lane n is all the lanes of `registers[n]` combined by `Combine`, for the first `count` of a pack's worth. The other
/// lanes are 0, and the other registers are overwritten.
template <class Combine, class V>
[[gnu::flatten, gnu::noinline]] void fold_rows(LaneOf<V>* results, V* registers, Index count) {
  constexpr int lanes = lane_count<V>;
  for (Index first = 0; first < pack_size; first += lanes) {
    const Index left = count - first;
    if (4 * left <= lanes) {
      store_vector(results + first, V{});
      for (Index row = first; row < count; ++row) results[row] = fold_lanes(registers[row], Combine{});
      continue;
    }
    for (Index row = count; row < first + lanes; ++row) registers[row] = V{};
    store_vector(results + first, fold_each(registers + first, Combine{}));
  }
}

/// The results of up to sixteen rows, one in each lane. `of_row(lane)` gives an array of packs, each of which `Combine`
/// folds to one term of that row's result.
template <class Combine, class OfRow>
inline auto folded_side_by_side(Index lanes, OfRow of_row) {
  using Packs = decltype(of_row(Index{}));
  using Part = typename Packs::value_type::Part;
  constexpr std::size_t terms = std::tuple_size_v<Packs>;
  Part registers[terms][pack_size];
  for (Index lane = 0; lane < lanes; ++lane) {
    const Packs packs = of_row(lane);
#pragma GCC unroll 2
    for (std::size_t term = 0; term < terms; ++term) registers[term][lane] = fold_parts(packs[term], Combine{});
  }
  Packs results;
#pragma GCC unroll 2
  for (std::size_t term = 0; term < terms; ++term) {
    LaneOf<Part> folded[pack_size];
    fold_rows<Combine>(folded, registers[term], lanes);
    results[term] = load_pack(folded);
  }
  return results;
}

/// The partial results of up to sixteen rows, one in each lane. `of_row(lane)` gives the terms of one.
template <class OfRow>
inline auto side_by_side(Index lanes, OfRow of_row) {
  using Row = decltype(of_row(Index{}));
  using Term = typename Row::value_type;
  constexpr std::size_t terms = std::tuple_size_v<Row>;
  Term results[terms][pack_size];
#pragma GCC unroll 4
  for (auto& term : results) store_pack(term, pack_of(Term{}));
  for (Index lane = 0; lane < lanes; ++lane) {
    const Row row = of_row(lane);
#pragma GCC unroll 4
    for (std::size_t term = 0; term < terms; ++term) results[term][lane] = row[term];
  }
  std::array<Pack<Term>, terms> packs;
#pragma GCC unroll 4
  for (std::size_t term = 0; term < terms; ++term) packs[term] = load_pack(results[term]);
  return packs;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
