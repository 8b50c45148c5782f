// The arithmetic of each reducer. A block of elements gives a `Partial` in their own type, either along one row or down
// sixteen columns. Blocks merge into a `State`, which is wider where sums would otherwise drift.
#pragma once

#include <array>
#include <sinter/cpu/moments.hpp>
#include <sinter/expr/node.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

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
