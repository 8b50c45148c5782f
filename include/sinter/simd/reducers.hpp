// The order in which the CPU applies the rules of ir/reducers.hpp. A policy turns a block of elements into a `Partial`
// in their own type, either along one row or down sixteen columns. Blocks merge into a `State`, which is wider where
// sums would otherwise drift.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class T>
constexpr T start_of(ir::Start start) {
  using Limits = std::numeric_limits<T>;
  switch (start) {
    case ir::Start::zero: return 0;
    case ir::Start::one: return 1;
    case ir::Start::lowest: return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    case ir::Start::highest: return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  __builtin_unreachable();
}

/// Sums, products and extremes.
template <Reducer R, class T>
struct Fold {
  using Input = T;
  using Output = T;
  static constexpr int components = 1;
  static constexpr bool extreme = R == Reducer::max || R == Reducer::min;
  using Wide = std::conditional_t<std::same_as<T, float> && !extreme, double, T>;
  using Partial = std::array<Pack<T>, 1>;
  /// What `State` holds after its count.
  static constexpr Index state_packs = 1;
  static constexpr Index state_lane_size = sizeof(Wide);

  struct State {
    Index count;
    Pack<Wide> total;
  };

  using Rule = ir::RuleOf<R>;
  /// `Rule::merge` for single registers, of any width.
  using Merge = CombineParts<Rule::combines>;
  static constexpr auto combine = []<class U>(const Pack<U>& a, const Pack<U>& b) { return Rule::merge(a, b); };
  static constexpr auto add = [](const Pack<T>& total, const Pack<T>& x) { return Rule::step(total, x); };
  static constexpr T start = start_of<T>(Rule::start);

  static Partial rows(const Block<T>& block, Index lanes, Index pitch) {
    return folded_side_by_side<Merge>(lanes, [&](Index lane) {
      return Partial{scan_row(block.moved(lane * pitch), start, pack_of(start), add, combine)};
    });
  }

  static Partial columns(const Block<T>& block, Index stride) {
    return {scan(block, stride, pack_of(start), add, combine)};
  }

  static State state_of(const Partial& partial, Index count, Index /*first*/) {
    return {count, convert<Wide>(partial[0])};
  }
  static void merge(State& state, const State& later) { state.total = combine(state.total, later.total); }
  static void finish(const State& state, T* out, Index /*second*/) {
    store_pack(out, convert<T>(Rule::finish(state.total, pack_of(static_cast<Wide>(state.count)))));
  }
  static void finish(const Partial& partial, Index count, T* out, Index /*second*/) {
    store_pack(out, Rule::finish(partial[0], pack_of(static_cast<T>(count))));
  }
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

  static Partial rows(const Block<Input>& block, Index lanes, Index pitch) {
    return folded_side_by_side<typename Block32::Merge>(lanes, [&](Index lane) {
      return Partial{scan_row(block.moved(lane * pitch), Input{}, pack_of(std::int32_t{}), add, Block32::combine)};
    });
  }

  static Partial columns(const Block<Input>& block, Index stride) {
    return {scan(block, stride, pack_of(std::int32_t{}), add, Block32::combine)};
  }
  static State state_of(const Partial& partial, Index count, Index /*first*/) {
    return {count, convert<Index>(partial[0])};
  }
  static void finish(const State& state, Index* out, Index /*second*/) { store_pack(out, state.total); }
  static void finish(const Partial& partial, Index /*count*/, Index* out, Index /*second*/) {
    store_pack(out, convert<Index>(partial[0]));
  }
};

/// The mean of a few floats, by way of their sum in `double`. That cannot overflow, and is exact if they are equal, so
/// it needs none of the care of `Moments`; but it takes twice the arithmetic for each element.
template <class Real>
struct ShortMean : Fold<Reducer::sum, decltype(Real{} + 0.0)> {
  using Sum = Fold<Reducer::sum, decltype(Real{} + 0.0)>;
  using typename Sum::Partial;
  using typename Sum::State;
  using Input = Real;
  using Output = Real;

  static constexpr auto add = [](const auto& total, const auto& x) { return Sum::combine(total, convert<double>(x)); };

  static Partial rows(const Block<Real>& block, Index lanes, Index pitch) {
    return folded_side_by_side<typename Sum::Merge>(lanes, [&](Index lane) {
      return Partial{scan_row(block.moved(lane * pitch), Real{}, pack_of(0.0), add, Sum::combine)};
    });
  }

  static Partial columns(const Block<Real>& block, Index stride) {
    return {scan(block, stride, pack_of(0.0), add, Sum::combine)};
  }

  /// The reciprocal is so much more exact than the result that it rounds as the quotient would, but for near ties.
  static void finish(const State& state, Real* out, Index /*second*/) {
    const Pack<double> share = pack_of(1 / static_cast<double>(state.count));
    store_pack(out, convert<Real>(compute(Do<Primitive::multiply>{}, state.total, share)));
  }
  static void finish(const Partial& partial, Index count, Real* out, Index second) {
    finish(Sum::state_of(partial, count, 0), out, second);
  }
};

/// Where the first NaN is, or else the first of the largest or smallest.
template <Reducer R, class T>
struct Search {
  using Rule = ir::RuleOf<R>;
  using Input = T;
  using Output = Index;
  /// The place, and the bits of the element.
  static constexpr int components = 2;
  /// The element and its place in the block, which is short enough for any `T` to count.
  using Partial = std::array<Pack<T>, 2>;
  static constexpr Index state_packs = 2;
  static constexpr Index state_lane_size = 0;

  struct State {
    Index count;
    ir::Found<Pack<T>, Pack<Index>> found;
  };

  /// Finding each row's element and then its place is faster than keeping both all along the row.
  static Partial rows(const Block<T>& block, Index lanes, Index pitch) {
    const Pack<T> best = Fold<Rule::extreme, T>::rows(block, lanes, pitch)[0];
    T elements[pack_size];
    store_pack(elements, best);
    const auto places = folded_side_by_side<CombineParts<Primitive::minimum>>(lanes, [&](Index lane) {
      return std::array{first_places(advanced(block.first, lane * pitch), block.count, elements[lane])};
    });
    return {best, places[0]};
  }

  /// Places whose least is that of the first element of a row that is `best` or NaN. One branch serves many packs,
  /// since a branch that ends at the element itself is mispredicted in every row.
  static Pack<T> first_places(const T* row, Index count, T best) {
    static constexpr T numbers[pack_size] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    constexpr Index unbranched = 16 * pack_size;
    constexpr T none = 2 * longest_row_block;
    Pack<T> places = pack_of(none);
    const auto look_at = [&](const Pack<T>& x, Index first) {
      const auto earlier = [best, first](auto element, auto number, auto known) {
        return ((element == best) | (element != element)) ? number + static_cast<T>(first) : known;
      };
      places = each_part<T>(earlier, x, load_pack(numbers), places);
    };
    if (count < pack_size) look_at(load_first(row, count, row[0]), 0);
    for (Index start = 0; count >= pack_size && start < count; start += unbranched) {
      for (Index end = std::min(start + unbranched, count); end > start; end -= pack_size) {
        const Index first = std::max<Index>(end - pack_size, 0);
        look_at(load_pack(row + first), first);
      }
      if (any_lane(fold_parts(places, CombineParts<Primitive::minimum>{}) < none)) break;
    }
    return places;
  }

  static Partial columns(const Block<T>& block, Index stride) {
    const T* const first = block.first;
    const Index count = block.count;
    ir::Found<Pack<T>, Pack<T>> found{load_pack(first), pack_of(T{})};
    for (Index row = 1; row < count; ++row)
      found = Rule::step(found, {load_pack(advanced(first, row * stride)), pack_of(static_cast<T>(row))});
    return {found.best, found.place};
  }

  /// The block starts at coordinate `first`.
  static State state_of(const Partial& partial, Index count, Index first) {
    const Pack<Index> place = convert<Index>(convert<std::int32_t>(partial[1]));
    return {count, {partial[0], compute(Do<Primitive::add>{}, place, pack_of(first))}};
  }

  static void merge(State& state, const State& later) { state.found = Rule::step(state.found, later.found); }

  static void finish(const State& state, Index* out, Index second) {
    store_pack(out, state.found.place);
    store_pack(out + second,
               convert<Index>(each_part<Signed<sizeof(T)>>([](auto bits) { return bits; }, state.found.best)));
  }
  static void finish(const Partial& partial, Index count, Index* out, Index second) {
    finish(state_of(partial, count, 0), out, second);
  }
};

template <Reducer R, class T>
using PolicyOf = std::conditional_t<R == Reducer::moments, Moments<T>,
                                    std::conditional_t<ir::reports_position(R), Search<R, T>, Fold<R, T>>>;

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
