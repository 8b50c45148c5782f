// The arithmetic of each reducer. A block of elements gives a `Partial` in their own type, either along one row or down
// sixteen columns. Blocks merge into a `State`, which is wider where sums would otherwise drift.
#pragma once

#include <array>
#include <sinter/cpu/loop.hpp>
#include <sinter/expr/node.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `count` elements or packs. `ahead` is from each to memory that should be fetched, or 0.
template <class T>
struct Block {
  const T* first;
  Index count;
  Index ahead;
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

/// Folds packs that are `stride` bytes apart.
template <class T, class Accumulator, class Add, class Combine>
inline Accumulator scan(const Block<T>& packs, Index stride, const Accumulator& empty, Add add, Combine combine) {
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

/// `scan` of a contiguous row of any length. `neutral` is an element that changes nothing.
template <class T, class Accumulator, class Add, class Combine>
inline Accumulator scan_row(const Block<T>& block, T neutral, const Accumulator& empty, Add add, Combine combine) {
  const T* const row = block.first;
  const Index count = block.count;
  if (count <= 0) __builtin_unreachable();
  const Accumulator total =
      scan(Block<T>{row, count / pack_size, block.ahead}, pack_size * sizeof(T), empty, add, combine);
  if (count % pack_size == 0) return total;
  if (count < pack_size) return add(total, load_first(row, count, neutral));
  static constexpr Signed<sizeof(T)> lanes[pack_size] = {16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1};
  const auto left = static_cast<Signed<sizeof(T)>>(count % pack_size);
  const auto unseen = [=](auto from_end, auto x) { return from_end <= left ? x : filled<decltype(x)>(neutral); };
  return add(total, each_part<T>(unseen, load_pack(lanes), load_pack(row + count - pack_size)));
}

template <class T>
inline const T* advanced(const T* pointer, Index bytes) {
  return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(pointer) + bytes);
}

/// Sums, products and extremes.
template <Reducer R, class T>
struct Fold {
  using Input = T;
  using Output = T;
  static constexpr int components = 1;
  static constexpr bool extreme = R == Reducer::max || R == Reducer::min;
  using Wide = std::conditional_t<std::same_as<T, float> && !extreme, double, T>;
  using RowPartial = std::array<T, 1>;
  using Partial = std::array<Pack<T>, 1>;

  struct State {
    Index count;
    Pack<Wide> total;
  };

  static constexpr auto combine_parts = [](auto a, auto b) {
    if constexpr (R == Reducer::max) return larger(a, b);
    if constexpr (R == Reducer::min) return smaller(a, b);
    return R == Reducer::prod ? times(a, b) : plus(a, b);
  };
  static constexpr auto combine = []<class U>(const Pack<U>& a, const Pack<U>& b) {
    return each_part<U>(combine_parts, a, b);
  };
  static constexpr auto add = [](const Pack<T>& total, const Pack<T>& x) {
    if constexpr (R == Reducer::sum_squares) return compute(Do<Primitive::multiply_add>{}, x, x, total);
    return combine(total, x);
  };
  static constexpr T identity = R == Reducer::prod ? 1 : 0;

  static RowPartial row(const Block<T>& block) {
    const T neutral = extreme ? *block.first : identity;
    return {fold_pack(scan_row(block, neutral, pack_of(neutral), add, combine), combine_parts)};
  }

  static Partial columns(const Block<T>& block, Index stride) {
    return {scan(block, stride, extreme ? load_pack(block.first) : pack_of(identity), add, combine)};
  }

  static State state_of(const Partial& partial, Index count, Index /*start*/) {
    return {count, convert<Wide>(partial[0])};
  }
  static void merge(State& state, const State& later) { state.total = combine(state.total, later.total); }
  static void finish(const State& state, T* out, Index /*second*/) { store_pack(out, convert<T>(state.total)); }
  static void finish(const Partial& partial, Index /*count*/, T* out, Index /*second*/) { store_pack(out, partial[0]); }
};

/// The sum of bytes, as a 64-bit `Total`. No block is long enough to overflow 32 bits.
template <class Total>
struct ByteSum : Fold<Reducer::sum, Total> {
  using Input = std::uint8_t;
  using Block32 = Fold<Reducer::sum, Resized<Total, 4>>;
  using Partial = typename Block32::Partial;
  using State = typename Fold<Reducer::sum, Total>::State;

  static constexpr auto add = [](const auto& total, const auto& x) {
    return Block32::combine(total, convert<std::int32_t>(x));
  };

  static auto row(const Block<Input>& block) {
    return std::array{
        fold_pack(scan_row(block, Input{}, pack_of(std::int32_t{}), add, Block32::combine), Block32::combine_parts)};
  }

  static Partial columns(const Block<Input>& block, Index stride) {
    return {scan(block, stride, pack_of(std::int32_t{}), add, Block32::combine)};
  }
  static State state_of(const Partial& partial, Index count, Index /*start*/) {
    return {count, convert<Index>(partial[0])};
  }
  static void finish(const State& state, Index* out, Index /*second*/) { store_pack(out, state.total); }
  static void finish(const Partial& partial, Index /*count*/, Index* out, Index /*second*/) {
    store_pack(out, convert<Index>(partial[0]));
  }
};

/// The mean and variance, from sums of differences from a shift near the mean.
template <class T>
struct Moments {
  using Input = T;
  using Output = T;
  static constexpr int components = 2;
  /// The shift, the sum of differences, and the sum of their squares.
  using RowPartial = std::array<T, 3>;
  using Partial = std::array<Pack<T>, 3>;

  struct State {
    Index count;
    Pack<double> mean;
    /// The sum of squared distances from the mean.
    Pack<double> spread;
  };

  struct Sums {
    Pack<T> first;
    Pack<T> second;
  };

  static auto add_around(const Pack<T>& shift) {
    return [shift](const Sums& sums, const Pack<T>& x) {
      const Pack<T> difference = compute(Do<Primitive::subtract>{}, x, shift);
      return Sums{compute(Do<Primitive::add>{}, sums.first, difference),
                  compute(Do<Primitive::multiply_add>{}, difference, difference, sums.second)};
    };
  }

  static constexpr auto combine = [](const Sums& a, const Sums& b) {
    return Sums{compute(Do<Primitive::add>{}, a.first, b.first), compute(Do<Primitive::add>{}, a.second, b.second)};
  };

  /// Exact if all four are equal. An infinite shift would turn the mean of [inf, 1] into NaN.
  static constexpr auto shift_of = [](auto a, auto b, auto c, auto d) {
    const auto mean = ((a + b) + (c + d)) * T{0.25};
    const auto plain = a - a == 0 ? a : 0;
    return mean - mean == 0 ? mean : plain;
  };

  /// Whether the shift was so far from the mean that the variance would lose more than two bits.
  static auto cancels(auto first, auto second, T count) { return first * first > second * (T{0.75} * count); }

  static T sampled_shift(const T* row, Index count) {
    const Index gap = std::min(count - 1, pack_size) / 3;
    return shift_of(row[0], row[gap], row[2 * gap], row[3 * gap]);
  }

  static RowPartial folded(T shift, const Sums& sums) {
    const auto sum = [](auto a, auto b) { return plus(a, b); };
    return {shift, fold_pack(sums.first, sum), fold_pack(sums.second, sum)};
  }

  static bool needs_better_shift(const RowPartial& partial, Index count) {
    return cancels(partial[1], partial[2], static_cast<T>(count)) && partial[1] - partial[1] == 0;
  }

  static RowPartial row(const Block<T>& block) {
    T shift = sampled_shift(block.first, block.count);
    for (bool again = false;; again = true) {
      const Sums sums = scan_row(block, shift, Sums{pack_of(T{}), pack_of(T{})}, add_around(pack_of(shift)), combine);
      const RowPartial partial = folded(shift, sums);
      if (again || !needs_better_shift(partial, block.count)) return partial;
      shift += partial[1] / static_cast<T>(block.count);
    }
  }

  static Partial columns(const Block<T>& block, Index stride) {
    const T* const first = block.first;
    const Index count = block.count;
    const auto sample = [&](Index row) { return load_pack(advanced(first, std::min(row, count - 1) * stride)); };
    const auto n = static_cast<T>(count);
    Pack<T> shift = each_part<T>(shift_of, sample(0), sample(1), sample(2), sample(3));
    for (bool again = false;; again = true) {
      const Sums sums = scan(block, stride, Sums{pack_of(T{}), pack_of(T{})}, add_around(shift), combine);
      const auto lost =
          compare([n](auto a, auto b) { return cancels(a, b, n) & is_finite(a); }, sums.first, sums.second);
      auto any = lost.bits.parts[0];
      for (const auto part : lost.bits.parts) any |= part;
      if (again || !any_lane(any)) return {shift, sums.first, sums.second};
      shift = each_part<T>([n](auto redo, auto old, auto sum) { return redo ? old + sum / n : old; }, lost.bits, shift,
                           sums.first);
    }
  }

  /// The mean and the sum of squared distances from it.
  template <class U>
  static std::array<Pack<U>, 2> centred(const Partial& partial, Index count) {
    const Pack<U> sum = convert<U>(partial[1]);
    const Pack<U> offset = each_part<U>([count](auto x) { return x / static_cast<U>(count); }, sum);
    const auto spread = [](auto squares, auto total, auto mean) {
      return larger(squares - total * mean, decltype(mean){});
    };
    return {compute(Do<Primitive::add>{}, convert<U>(partial[0]), offset),
            each_part<U>(spread, convert<U>(partial[2]), sum, offset)};
  }

  static State state_of(const Partial& partial, Index count, Index /*start*/) {
    const auto [mean, spread] = centred<double>(partial, count);
    return {count, mean, spread};
  }

  /// Chan's rule. Infinite means are added instead, which keeps their sign.
  static void merge(State& state, const State& later) {
    const double share = static_cast<double>(later.count) / static_cast<double>(state.count + later.count);
    const double weight = share * static_cast<double>(state.count);
    const Pack<double> gap = compute(Do<Primitive::subtract>{}, later.mean, state.mean);
    state.mean = each_part<double>([share](auto a, auto b, auto d) { return is_finite(d) ? a + d * share : a + b; },
                                   state.mean, later.mean, gap);
    state.spread = each_part<double>([weight](auto a, auto b, auto d) { return a + b + d * d * weight; }, state.spread,
                                     later.spread, gap);
  }

  template <class U>
  static void store(const Pack<U>& mean, const Pack<U>& spread, Index count, T* out, Index second) {
    store_pack(out, convert<T>(mean));
    store_pack(out + second, convert<T>(each_part<U>([count](auto x) { return x / static_cast<U>(count); }, spread)));
  }

  static void finish(const State& state, T* out, Index second) {
    store(state.mean, state.spread, state.count, out, second);
  }

  static void finish(const Partial& partial, Index count, T* out, Index second) {
    const auto [mean, spread] = centred<T>(partial, count);
    store(mean, spread, count, out, second);
  }
};

/// Where the first NaN is, or else the first of the largest or smallest.
template <bool Largest, class T>
struct Search {
  using Input = T;
  using Output = Index;
  static constexpr int components = 1;
  /// The element and its place in the block, which is short enough for any `T` to count.
  using RowPartial = std::array<T, 2>;
  using Partial = std::array<Pack<T>, 2>;

  struct State {
    Index count;
    Pack<T> best;
    Pack<Index> place;
  };

  static auto beats(const Pack<T>& x, const Pack<T>& best) {
    return compare([](auto a, auto b) { return ~(Largest ? a <= b : a >= b) & (b == b); }, x, best);
  }

  static RowPartial row(const Block<T>& block) {
    const T* const first = block.first;
    const Index count = block.count;
    const T best = Fold < Largest ? Reducer::max : Reducer::min, T > ::row(block)[0];
    const auto matches = [best](auto x) { return (x == best) | (x != x); };
    Index place = 0;
    while (place + Pack<T>::part_size <= count &&
           !any_lane(matches(load_vector<typename Pack<T>::Part>(first + place)))) {
      place += Pack<T>::part_size;
    }
    while (place < count - 1 && !matches(first[place])) ++place;
    return {best, static_cast<T>(place)};
  }

  static Partial columns(const Block<T>& block, Index stride) {
    const T* const first = block.first;
    const Index count = block.count;
    constexpr Do<Primitive::select> select;
    Partial partial = {load_pack(first), pack_of(T{})};
    for (Index row = 1; row < count; ++row) {
      const Pack<T> x = load_pack(advanced(first, row * stride));
      const auto better = beats(x, partial[0]);
      partial = {compute(select, better, x, partial[0]),
                 compute(select, better, pack_of(static_cast<T>(row)), partial[1])};
    }
    return partial;
  }

  static State state_of(const Partial& partial, Index count, Index start) {
    return {count, partial[0],
            compute(Do<Primitive::add>{}, convert<Index>(convert<std::int32_t>(partial[1])), pack_of(start))};
  }

  static void merge(State& state, const State& later) {
    const auto better = beats(later.best, state.best);
    state.best = compute(Do<Primitive::select>{}, better, later.best, state.best);
    state.place = compute(Do<Primitive::select>{}, better, later.place, state.place);
  }

  static void finish(const State& state, Index* out, Index /*second*/) { store_pack(out, state.place); }
  static void finish(const Partial& partial, Index count, Index* out, Index second) {
    finish(state_of(partial, count, 0), out, second);
  }
};

template <Reducer R, class T>
using ReducerOf = std::conditional_t<
    R == Reducer::moments, Moments<T>,
    std::conditional_t<R == Reducer::argmax || R == Reducer::argmin, Search<R == Reducer::argmax, T>, Fold<R, T>>>;

}  // namespace sinter::inline SINTER_ABI::detail::cpu
