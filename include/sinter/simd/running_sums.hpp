// The inner loops of `cumsum`. Floats are summed in `double`, and doubles with Kahan's compensation, so neither drifts.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

inline constexpr int sum_lanes = vector_bytes / 8;

/// Where results go: `stride` bytes apart, or nowhere if `first` is null.
template <class T>
struct SumResults {
  /// `sums` is a scalar or a register.
  template <class Sums>
  void write(Index position, Sums base, Sums sums) const {
    if (first == nullptr) return;
    std::byte* const to = first + position * stride;
    if constexpr (std::floating_point<T>) sums += base;
    if constexpr (std::is_arithmetic_v<Sums>) {
      store_vector(to, static_cast<T>(sums));
    } else if (const auto rounded = __builtin_convertvector(sums, Vector<T, sum_lanes>); stride == sizeof(T)) {
      prefetch(to, fetch_distance);
      store_vector(to, rounded);
    } else {
      for (int lane = 0; lane < sum_lanes; ++lane) store_vector(to + lane * stride, T{rounded[lane]});
    }
  }

  std::byte* first;
  Index stride;
};

/// They are all scalars or all registers.
template <class T, class Sums>
inline void add_term(Sums& total, Sums& error, Sums term) {
  if constexpr (std::same_as<T, double>) {
    const Sums corrected = term - error;
    const Sums after = total + corrected;
    const Sums lost = (after - total) - corrected;
    // Once the total is infinite, what was lost is NaN or infinite, and would spoil it.
    error = lost * 0 == 0 ? lost : Sums{};
    total = after;
  } else {
    total += term;
  }
}

/// Calls `visit(position, terms)` for each register of a run, and then for each term that is left.
template <class T, class Visit>
inline void for_each_term(const T* terms, Index count, const Visit& visit) {
  Index i = 0;
  for (; i + sum_lanes <= count; i += sum_lanes) {
    prefetch(terms + i, fetch_distance);
    visit(i, __builtin_convertvector(load_vector<Vector<T, sum_lanes>>(terms + i), Vector<SumOf<T>>));
  }
  for (; i < count; ++i) visit(i, static_cast<SumOf<T>>(terms[i]));
}

/// The running sums of a register's lanes.
template <int Distance = 1, class V, std::size_t... Lane>
inline V summed_lanes(V x, std::index_sequence<Lane...> lanes) {
  if constexpr (Distance >= lane_count<V>) {
    return x;
  } else {
    const V earlier = __builtin_shufflevector(V{}, x, (lane_count<V> + Lane - Distance)...);
    return summed_lanes<2 * Distance>(x + earlier, lanes);
  }
}

/// As `for_each_term`, but gives the running sums along the run, which start from `total` and leave it.
template <class T, class Visit>
inline void for_each_sum(const T* terms, Index count, SumOf<T>& total, SumOf<T>& error, const Visit& visit) {
  using V = Vector<SumOf<T>>;
  V totals = filled<V>(total);
  V errors = filled<V>(error);
  for_each_term(terms, count, [&]<class Terms>(Index position, Terms next) {
    if constexpr (std::same_as<Terms, V>) {
      const V running = summed_lanes(next, std::make_index_sequence<sum_lanes>{});
      visit(position, totals + running);
      add_term<T>(totals, errors, filled<V>(running[sum_lanes - 1]));
    } else {
      add_term<T>(totals, errors, filled<V>(next));
      visit(position, SumOf<T>{totals[0]});
    }
  });
  total = totals[0];
  if (std::same_as<T, double>) error = errors[0];
}

/// Adds `count` terms to the first of `sums`.
template <class T>
inline void sum_along(SumResults<T> results, const T* terms, Index count, RowSums<T> sums) {
  const SumOf<T> base = *sums.base;
  for_each_sum(terms, count, *sums.total, *sums.error,
               [=]<class Sums>(Index position, Sums totals) { results.write(position, base - Sums{}, totals); });
}

/// Adds one term to each of `count` rows' sums; or if `Twice`, the running sum of the terms up to that row's.
template <bool Twice, class T>
inline void sum_across(SumResults<T> results, const T* terms, Index count, RowSums<T> sums) {
  const auto add = [=]<class Sums>(Index row, Sums term) {
    auto total = load_vector<Sums>(sums.total + row);
    auto error = load_vector<Sums>(sums.error + row);
    add_term<T>(total, error, term);
    store_vector(sums.total + row, total);
    if (std::same_as<T, double>) store_vector(sums.error + row, error);
    results.write(row, load_vector<Sums>(sums.base + row), total);
  };
  if constexpr (Twice) {
    SumOf<T> total = 0;
    SumOf<T> error = 0;
    for_each_sum(terms, count, total, error, add);
  } else {
    for_each_term(terms, count, add);
  }
}

template <class T>
[[gnu::flatten, gnu::noinline]] void sum_tile(const SummedTile<T>& tile) {
  const auto for_each_line = [tile](auto sum) {
    const auto [terms, to, count, row_numbers, sums, direction] = tile;
    for (PerDim place{}; place[0] < count[0]; ++place[0]) {
      for (place[1] = 0; place[1] < count[1]; ++place[1]) {
        sum(SumResults<T>{to.data == nullptr ? nullptr : to.data + offset_of(to.strides, place), to.strides[2]},
            reinterpret_cast<const T*>(terms.data + offset_of(terms.strides, place)), count[2],
            sums.from(offset_of(row_numbers, place)));
      }
    }
  };
  switch (tile.direction) {
    case SumDirection::along: return for_each_line([](auto... line) { sum_along(line...); });
    case SumDirection::across: return for_each_line([](auto... line) { sum_across<false>(line...); });
    case SumDirection::both: return for_each_line([](auto... line) { sum_across<true>(line...); });
  }
}

/// `sum_tile` in both directions, as for an integral image, of terms that are unsigned bytes. Results are wanted, and
/// contiguous along dim 2. A line is summed in 32 bits, which has twice the lanes.
template <std::same_as<std::int64_t> T>
[[gnu::flatten, gnu::noinline]] void sum_bytes_both_ways(const SummedTile<T>& tile) {
  using Narrow = Pack<std::uint32_t>;
  constexpr int lanes = Narrow::part_size;
  const Index count = tile.counts[2];
  for (PerDim place{}; place[0] < tile.counts[0]; ++place[0]) {
    for (place[1] = 0; place[1] < tile.counts[1]; ++place[1]) {
      const auto* const terms =
          reinterpret_cast<const std::uint8_t*>(tile.terms.data + offset_of(tile.terms.strides, place));
      auto* const results = reinterpret_cast<SumOf<T>*>(tile.results.data + offset_of(tile.results.strides, place));
      SumOf<T>* const totals = tile.sums.total + offset_of(tile.row_numbers, place);
      typename Narrow::Part before{};
      Index done = 0;
      for (; done + pack_size <= count; done += pack_size) {
        Narrow along = convert<std::uint32_t>(load_pack(terms + done));
#pragma GCC unroll 4
        for (auto& part : along.parts) {
          const auto own = summed_lanes(part, std::make_index_sequence<lanes>{});
          part = own + before;
          before += filled<typename Narrow::Part>(own[lanes - 1]);
        }
        const auto sums = each_part<SumOf<T>>([](auto a, auto b) { return a + b; }, convert<SumOf<T>>(along),
                                              load_pack(totals + done));
        store_pack(totals + done, sums);
        if (prefetches) {
          prefetch(results + done, fetch_distance);
          prefetch(results + done, fetch_distance + cache_line);
        }
        store_pack(results + done, sums);
      }
      for (SumOf<T> along = before[0]; done < count; ++done) {
        along += terms[done];
        store_vector(results + done, totals[done] += along);
      }
    }
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
