// The inner loops of `cumsum`. Floats are summed in `double`, and doubles with Kahan's compensation, so neither drifts.
#pragma once

#include <sinter/simd/vector.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The type in which terms of `T` are summed. Integers wrap.
template <class T>
using SumOf = std::conditional_t<std::floating_point<T>, double, std::uint64_t>;

inline constexpr int sum_lanes = vector_bytes / 8;

/// Adds `term` to `total`, which are scalars or registers. For `double`, `error` is what the additions have lost.
template <class T, class Sums>
inline void add_term(Sums& total, Sums& error, Sums term) {
  if constexpr (std::same_as<T, double>) {
    const Sums corrected = term - error;
    const Sums after = total + corrected;
    const Sums lost = (after - total) - corrected;
    // Once the total is infinite, what was lost is NaN or infinite, and would spoil it.
    error = lost - lost == 0 ? lost : Sums{};
    total = after;
  } else {
    total += term;
  }
}

template <class T>
inline auto load_terms(const T* terms) {
  return __builtin_convertvector(load_vector<Vector<T, sum_lanes>>(terms), Vector<SumOf<T>>);
}

template <class T>
inline void store_results(std::byte* to, Index stride, Vector<SumOf<T>> sums) {
  const auto rounded = __builtin_convertvector(sums, Vector<T, sum_lanes>);
  if (stride == sizeof(T)) return store_vector(to, rounded);
  for (int lane = 0; lane < sum_lanes; ++lane) store_vector(to + lane * stride, T{rounded[lane]});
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

/// The state of several rows' sums. A result is `base` plus the total so far.
template <class T>
struct RowSums {
  [[nodiscard]] RowSums from(Index row) const { return {total + row, error + row, base + row}; }

  SumOf<T>* total;
  SumOf<T>* error;
  SumOf<T>* base;
};

/// Adds `count` terms to the first of `sums`, and writes each result `stride` bytes after the last, unless `to` is
/// null.
template <class T>
inline void sum_along(std::byte* to, Index stride, const T* terms, Index count, const RowSums<T>& sums) {
  using V = Vector<SumOf<T>>;
  const SumOf<T> base = *sums.base;
  V totals = filled<V>(*sums.total);
  V errors = filled<V>(*sums.error);
  Index i = 0;
  for (; i + sum_lanes <= count; i += sum_lanes) {
    const V running = summed_lanes(load_terms(terms + i), std::make_index_sequence<sum_lanes>{});
    if (to != nullptr) store_results<T>(to + i * stride, stride, base + (totals + running));
    add_term<T>(totals, errors, filled<V>(running[sum_lanes - 1]));
  }
  SumOf<T> total = totals[0];
  SumOf<T> error = errors[0];
  for (; i < count; ++i) {
    add_term<T>(total, error, static_cast<SumOf<T>>(terms[i]));
    if (to != nullptr) store_vector(to + i * stride, static_cast<T>(base + total));
  }
  *sums.total = total;
  *sums.error = error;
}

/// The same for one term of each of `count` rows.
template <class T>
inline void sum_across(std::byte* to, Index stride, const T* terms, Index count, const RowSums<T> sums) {
  using V = Vector<SumOf<T>>;
  Index i = 0;
  for (; i + sum_lanes <= count; i += sum_lanes) {
    V totals = load_vector<V>(sums.total + i);
    V errors = load_vector<V>(sums.error + i);
    add_term<T>(totals, errors, load_terms(terms + i));
    store_vector(sums.total + i, totals);
    if (std::same_as<T, double>) store_vector(sums.error + i, errors);
    if (to != nullptr) store_results<T>(to + i * stride, stride, load_vector<V>(sums.base + i) + totals);
  }
  for (; i < count; ++i) {
    add_term<T>(sums.total[i], sums.error[i], static_cast<SumOf<T>>(terms[i]));
    if (to != nullptr) store_vector(to + i * stride, static_cast<T>(sums.base[i] + sums.total[i]));
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
