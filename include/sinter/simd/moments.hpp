// How the CPU chooses the centre, here called the shift, for the rule of moments in ir/reducers.hpp.
//
// One pass sums the differences from a shift, and their squares. Where the mean is large beside the deviation, as in
// [40000, 40001, 40002], the shift must be near it or the variance cancels. Elsewhere it must be 0: in [1e17, 1, 1,
// ...] every difference from the mean would round, and the result be worse than a plain sum's. So the shift is guessed
// from the first few elements, the sums show whether it served, and a block that it did not serve is read again.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class T>
struct Moments {
  using Input = T;
  using Output = T;
  static constexpr int components = 2;
  /// The shift, the sum of differences, and the sum of their squares.
  using RowPartial = std::array<T, 3>;
  using Partial = std::array<Pack<T>, 3>;
  static constexpr Index state_packs = 3;
  static constexpr Index state_lane_size = sizeof(double);

  using Rule = ir::MomentsRule;
  using Sums = ir::CentredSums<Pack<T>>;

  /// Its centre is the weighted mean of its blocks' shifts, which serves as well as each of those did.
  struct State {
    Index count;
    Pack<double> centre;
    ir::CentredSums<Pack<double>> sums;
  };

  /// Between these, a sum of squares has all its digits, and can be multiplied by any block's count.
  static constexpr T least_squares = std::numeric_limits<T>::min() * 16;
  static constexpr T most_squares = std::numeric_limits<T>::max() / 16384;

  static Sums no_sums() { return {pack_of(T{}), pack_of(T{})}; }

  static constexpr auto add_unshifted = [](const Sums& sums, const Pack<T>& x) { return Rule::step(sums, x); };

  static auto add_around(const Pack<T>& shift) {
    return [shift](const Sums& sums, const Pack<T>& x) {
      return add_unshifted(sums, compute(Do<Primitive::subtract>{}, x, shift));
    };
  }

  static constexpr auto combine = [](const Sums& a, const Sums& b) { return Rule::merge(a, b); };

  static RowPartial folded(T shift, const Sums& sums) {
    const auto [differences, squares] = sum_both(sums.distances, sums.squares);
    return {shift, differences, squares};
  }

  // These three take single numbers or registers.

  /// From the sums about any shift: the mean if it is larger than the deviation, and otherwise 0.
  template <class V>
  static V suitable_shift(V shift, V differences, V squares, T count) {
    const V offset = differences * (1 / count);
    const V mean = shift + offset;
    const V weight = mean * mean * count;
    return ((weight > squares - differences * offset) & (weight > least_squares)) ? mean : V{};
  }

  /// Whether the variance loses at most two bits, and the differences are no more than twice the size of the mean.
  /// Both hold for some way on either side of where `suitable_shift` changes its choice.
  template <class V>
  static auto is_sound(V shift, V differences, V squares, T count) {
    const V total = shift * count + differences;
    const auto keeps_variance = differences * differences <= T{0.75} * count * squares;
    const auto keeps_mean = (shift == 0) | (count * squares <= 4 * total * total);
    return keeps_variance & keeps_mean & is_in_range(shift, differences, squares);
  }

  /// False where squares overflowed or vanished, and so cannot judge the shift, and for infinity and NaN.
  template <class V>
  static auto is_in_range(V shift, V differences, V squares) {
    return (squares <= most_squares) & ((squares >= least_squares) | (shift != 0) | (differences == 0));
  }

  static bool is_sound(const RowPartial& partial, Index count) {
    return is_sound(partial[0], partial[1], partial[2], static_cast<T>(count));
  }

  template <class F>
  static bool in_any_lane(F test, const Partial& partial) {
    const auto mask = compare(test, partial[0], partial[1], partial[2]);
    auto any = mask.bits.parts[0];
    for (const auto part : mask.bits.parts) any |= part;
    return any_lane(any);
  }

  /// Without any, a scan saves a subtraction for each register.
  static bool has_shifts(const Partial& partial) {
    return in_any_lane([](auto shift, auto... /*sums*/) { return shift != 0; }, partial);
  }

  static bool is_sound(const Partial& partial, Index count) {
    return !in_any_lane([count](auto... terms) { return ~is_sound(terms..., static_cast<T>(count)); }, partial);
  }

  /// Replaces each lane of `partial` by `change(lane, its terms)`.
  template <class Change>
  [[gnu::noinline]] static void change_lanes(Partial& partial, const Change& change) {
    T terms[3][pack_size];
    for (int term = 0; term < 3; ++term) store_pack(terms[term], partial[term]);
    partial = side_by_side(pack_size, [&](Index lane) {
      return change(lane, {terms[0][lane], terms[1][lane], terms[2][lane]});
    });
  }

  /// The sums about 0 of the first elements of a row, from which its shift is guessed.
  static Sums sums_of(const Pack<T>& x) { return {x, compute(Do<Primitive::multiply>{}, x, x)}; }

  static Pack<T> guessed_shifts(const Pack<T>& sums, const Pack<T>& squares, Index count) {
    const auto guess = [count](auto sum, auto... rest) {
      return suitable_shift(decltype(sum){}, sum, rest..., static_cast<T>(count));
    };
    return each_part<T>(guess, sums, squares);
  }

  /// Two plain passes in a wider type, an element at a time.
  [[gnu::cold, gnu::noinline]] static RowPartial in_wide_range(const T* first, Index count, Index stride) {
    using Wide = std::conditional_t<std::same_as<T, float>, double, long double>;
    const auto element = [&](Index i) -> Wide { return *advanced(first, i * stride); };
    const Wide weight = 1 / static_cast<Wide>(count);
    Wide mean = 0;
    Wide lowest = *first;
    Wide highest = *first;
    for (Index i = 0; i < count; ++i) {
      mean += element(i) * weight;
      lowest = std::min(lowest, element(i));
      highest = std::max(highest, element(i));
    }
    // This makes a constant row exact, and keeps rounding from carrying a mean past the type's largest number.
    mean = std::clamp(mean, lowest, highest);
    const auto shift = static_cast<T>(mean);
    Wide squares = 0;
    for (Index i = 0; i < count; ++i) squares += (element(i) - shift) * (element(i) - shift);
    const bool finite = squares <= std::numeric_limits<T>::max();
    return {shift, finite ? static_cast<T>((mean - shift) * static_cast<Wide>(count)) : 0, static_cast<T>(squares)};
  }

  /// `partial` as it is if its sums are in range, and otherwise what the rule needs: the mean as the shift.
  static RowPartial in_range_or_centred(const RowPartial& partial, const T* first, Index count, Index stride) {
    if (is_in_range(partial[0], partial[1], partial[2])) return partial;
    const bool has_nan = partial[2] != partial[2];
    return has_nan ? RowPartial{partial[2], partial[2], partial[2]} : in_wide_range(first, count, stride);
  }

  static Sums sums_around(T shift, const Block<T>& block) {
    return scan_row(block, shift, no_sums(), add_around(pack_of(shift)), combine);
  }

  /// What to use in place of a `partial` that is not sound.
  [[gnu::flatten, gnu::noinline]] static RowPartial read_again(RowPartial partial, const T* first, Index count) {
    if (is_in_range(partial[0], partial[1], partial[2])) {
      const T shift = suitable_shift(partial[0], partial[1], partial[2], static_cast<T>(count));
      partial = folded(shift, sums_around(shift, {first, count, 0}));
    }
    return in_range_or_centred(partial, first, count, sizeof(T));
  }

  /// Up to sixteen rows, `pitch` bytes apart. Their shifts are guessed all at once, so that no row waits for its own.
  static Partial rows(const Block<T>& block, Index lanes, Index pitch) {
    const auto start = [&](Index lane) { return advanced(block.first, lane * pitch); };
    const auto about = [lanes](const Pack<T>& shifts, auto sums_of_row) {
      const auto [differences, squares] = folded_side_by_side<CombineParts<Primitive::add>>(lanes, [&](Index lane) {
        const Sums sums = sums_of_row(lane);
        return std::array{sums.distances, sums.squares};
      });
      return Partial{shifts, differences, squares};
    };
    Partial partial{pack_of(T{}), pack_of(T{}), pack_of(T{})};
    if (block.count >= pack_size) {
      partial = about(partial[0], [&](Index lane) { return sums_of(load_pack(start(lane))); });
      partial[0] = guessed_shifts(partial[1], partial[2], pack_size);
    }
    if (has_shifts(partial)) {
      T shifts[pack_size];
      store_pack(shifts, partial[0]);
      partial = about(partial[0], [&](Index lane) { return sums_around(shifts[lane], block.moved(lane * pitch)); });
    } else {
      partial = about(partial[0], [&](Index lane) {
        return scan_row(block.moved(lane * pitch), T{}, no_sums(), add_unshifted, combine);
      });
    }
    if (is_sound(partial, block.count)) return partial;
    change_lanes(partial, [&](Index lane, const RowPartial& row) {
      return is_sound(row, block.count) ? row : read_again(row, start(lane), block.count);
    });
    return partial;
  }

  static Partial columns_around(const Pack<T>& shift, const Block<T>& block, Index stride) {
    const Sums sums = scan(block, stride, no_sums(), add_around(shift), combine);
    return {shift, sums.distances, sums.squares};
  }

  /// As `read_again`, for sixteen columns.
  [[gnu::flatten, gnu::noinline]] static void read_columns_again(Partial& partial, const Block<T>& block,
                                                                 Index stride) {
    const auto count = static_cast<T>(block.count);
    const auto next_shift = [count](auto shift, auto... sums) {
      return (~is_sound(shift, sums..., count) & is_in_range(shift, sums...)) ? suitable_shift(shift, sums..., count)
                                                                              : shift;
    };
    partial = columns_around(each_part<T>(next_shift, partial[0], partial[1], partial[2]), block, stride);
    if (!in_any_lane([](auto... terms) { return ~is_in_range(terms...); }, partial)) return;
    change_lanes(partial, [&](Index lane, const RowPartial& column) {
      return in_range_or_centred(column, block.first + lane, block.count, stride);
    });
  }

  static Partial columns(const Block<T>& block, Index stride) {
    const Index sampled = std::min(block.count, pack_size);
    const Sums head = scan(Block<T>{block.first, sampled, block.ahead}, stride, no_sums(), add_unshifted, combine);
    Partial partial{guessed_shifts(head.distances, head.squares, sampled), head.distances, head.squares};
    if (has_shifts(partial)) {
      partial = columns_around(partial[0], {block.first, block.count, block.count > sampled ? block.ahead : 0}, stride);
    } else if (block.count > sampled) {
      const Block<T> rest{advanced(block.first, sampled * stride), block.count - sampled, block.ahead};
      const Sums sums = combine(head, scan(rest, stride, no_sums(), add_unshifted, combine));
      partial = {partial[0], sums.distances, sums.squares};
    }
    if (!is_sound(partial, block.count)) read_columns_again(partial, block, stride);
    return partial;
  }

  static State state_of(const Partial& partial, Index count, Index /*first*/) {
    return {count, convert<double>(partial[0]), {convert<double>(partial[1]), convert<double>(partial[2])}};
  }

  static void merge(State& state, const State& later) {
    const double share = static_cast<double>(later.count) / static_cast<double>(state.count + later.count);
    // Stepping along the gap keeps a constant row exact. Where the gap is infinite, weighting keeps an infinity's sign.
    const auto weighted_mean = [share](auto a, auto b) {
      return is_finite(b - a) ? a + (b - a) * share : a * (1 - share) + b * share;
    };
    const Pack<double> centre = each_part<double>(weighted_mean, state.centre, later.centre);
    const auto recentred = [&](const State& part) {
      return Rule::recentre(part.sums, pack_of(static_cast<double>(part.count)), part.centre, centre);
    };
    state.sums = Rule::merge(recentred(state), recentred(later));
    state.centre = centre;
  }

  template <class U>
  static void store(const ir::CentredSums<Pack<U>>& sums, Index count, const Pack<U>& centre, T* out, Index second) {
    const auto [mean, variance] = Rule::finish(sums, pack_of(static_cast<U>(count)), centre);
    store_pack(out, convert<T>(mean));
    store_pack(out + second, convert<T>(variance));
  }

  static void finish(const State& state, T* out, Index second) {
    store(state.sums, state.count, state.centre, out, second);
  }

  static void finish(const Partial& partial, Index count, T* out, Index second) {
    store(Sums{partial[1], partial[2]}, count, partial[0], out, second);
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
