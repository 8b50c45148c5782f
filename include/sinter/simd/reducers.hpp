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
  using RowPartial = std::array<T, 1>;
  using Partial = std::array<Pack<T>, 1>;

  struct State {
    Index count;
    Pack<Wide> total;
  };

  using Rule = ir::RuleOf<R>;
  /// `Rule::merge` for single registers, of any width.
  static constexpr auto combine_parts = [](auto a, auto b) { return primitive<Rule::combines>(a, b); };
  static constexpr auto combine = []<class U>(const Pack<U>& a, const Pack<U>& b) { return Rule::merge(a, b); };
  static constexpr auto add = [](const Pack<T>& total, const Pack<T>& x) { return Rule::step(total, x); };
  static constexpr T start = start_of<T>(Rule::start);

  static RowPartial row(const Block<T>& block) {
    return {fold_pack(scan_row(block, start, pack_of(start), add, combine), combine_parts)};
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

  static auto row(const Block<Input>& block) {
    return std::array{
        fold_pack(scan_row(block, Input{}, pack_of(std::int32_t{}), add, Block32::combine), Block32::combine_parts)};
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

/// Where the first NaN is, or else the first of the largest or smallest.
template <Reducer R, class T>
struct Search {
  using Rule = ir::RuleOf<R>;
  using Input = T;
  using Output = Index;
  /// The place, and the bits of the element.
  static constexpr int components = 2;
  /// The element and its place in the block, which is short enough for any `T` to count.
  using RowPartial = std::array<T, 2>;
  using Partial = std::array<Pack<T>, 2>;

  struct State {
    Index count;
    ir::Found<Pack<T>, Pack<Index>> found;
  };

  /// Finding the element and then its place is faster than keeping both all along the row.
  static RowPartial row(const Block<T>& block) {
    const T* const first = block.first;
    const Index count = block.count;
    const T best = Fold<Rule::extreme, T>::row(block)[0];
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
