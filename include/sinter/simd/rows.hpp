// The inner loops that combine whole rows, element by element. The rows may be one row at several offsets.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// `address` itself. Left to g++, each load near it would get an index register of its own, and on Arm none would pair.
template <class T>
inline T* address_in_register(T* address) {
  asm("" : "+r"(address));
  return address;
}

/// The weighted sum of `taps` rows, plus `base` unless that is null. Only `base` may be `out` too. The rows are
/// prefetched `ahead` bytes on, unless that is 0.
template <class In, class Real>
[[gnu::flatten, gnu::noinline]] void mix_rows(Real* out, const In* const* rows, const Real* weights, int taps,
                                              Index count, const Real* base, Index ahead) {
  // Each tap's pointer and weight are loaded once for several packs.
  const auto mixed = [&]<std::size_t... Part>(Index first, auto load, std::index_sequence<Part...> /*parts*/) {
    const In* row = address_in_register(rows[0] + first);
    const auto sample = [&](Index part) { return convert<Real>(load(row + part * pack_size)); };
    std::array sums{compute(Do<Primitive::multiply>{}, sample(Part), pack_of(weights[0]))...};
    for (int tap = 1; tap < taps; ++tap) {
      const Pack<Real> weight = pack_of(weights[tap]);
      row = address_in_register(rows[tap] + first);
      ((sums[Part] = compute(Do<Primitive::multiply_add>{}, sample(Part), weight, sums[Part])), ...);
    }
    if (base != nullptr)
      ((sums[Part] = compute(Do<Primitive::add>{}, load(base + first + Part * pack_size), sums[Part])), ...);
    return sums;
  };
  const auto whole = [](const auto* from) { return load_pack(from); };
  constexpr std::index_sequence<0> one_pack;
  if (count < pack_size)
    return store_first(out,
                       mixed(
                           0, [count](const auto* row) { return load_first(row, count); }, one_pack)[0],
                       count);

  // A last pack that overlaps is computed first, since it may read `out`.
  const bool is_ragged = count % pack_size != 0;
  const Pack<Real> last = is_ragged ? mixed(count - pack_size, whole, one_pack)[0] : Pack<Real>{};
  constexpr Index stride = stride_packs * pack_size;
  Index done = 0;
  for (; done + stride <= count; done += stride) {
    for (int tap = 0; prefetches && ahead != 0 && tap < taps; ++tap) {
      for (Index line = 0; line < stride * Index{sizeof(In)}; line += 64) prefetch(rows[tap] + done, ahead + line);
    }
    const auto sums = mixed(done, whole, std::make_index_sequence<stride_packs>{});
#pragma GCC unroll 4
    for (Index part = 0; part < stride_packs; ++part) store_pack(out + done + part * pack_size, sums[part]);
  }
  for (; done + pack_size <= count; done += pack_size) store_pack(out + done, mixed(done, whole, one_pack)[0]);
  if (is_ragged) store_pack(out + count - pack_size, last);
}

/// `mix_rows` of two.
template <class In, class Real>
[[gnu::flatten, gnu::noinline]] void mix_two(Real* out, const In* a, const In* b, const Real* weights, Index count,
                                             Index ahead) {
  if (count < pack_size) return mix_rows<In, Real>(out, std::array{a, b}.data(), weights, 2, count, nullptr, 0);
  const Pack<Real> u = pack_of(weights[0]);
  const Pack<Real> v = pack_of(weights[1]);
  const auto mix = [&] {
    const Pack<Real> first = compute(Do<Primitive::multiply>{}, convert<Real>(load_pack(a)), u);
    store_pack(out, compute(Do<Primitive::multiply_add>{}, convert<Real>(load_pack(b)), v, first));
    out += pack_size;
    a += pack_size;
    b += pack_size;
  };
  const Index left = count & (pack_size - 1);
  const Real* const end = out + (count - left);
  constexpr Index line_packs = std::max<Index>(64 / (pack_size * sizeof(In)), 1);
  while (prefetches && ahead != 0 && end - out >= line_packs * pack_size) {
    prefetch(a, ahead);
    prefetch(b, ahead);
#pragma GCC unroll 4
    for (Index pack = 0; pack < line_packs; ++pack) mix();
  }
  while (out != end) mix();
  if (left == 0) return;
  out -= pack_size - left;
  a -= pack_size - left;
  b -= pack_size - left;
  mix();
}

/// The maximum or the minimum of `taps` rows, any of which may be `out` too. All but the first are prefetched `ahead`
/// bytes on, unless that is 0.
template <Primitive P, class T>
[[gnu::flatten, gnu::noinline]] void extreme_of_rows(T* out, const T* const* rows, int taps, Index count, Index ahead) {
  // A pack of bytes would fill only a part of a wide register.
  using V = Vector<T>;
  constexpr Index lanes = lane_count<V>;
  const auto extremes = [&]<std::size_t... Part>(Index first, std::index_sequence<Part...> /*parts*/) {
    for (int tap = 1; prefetches && ahead != 0 && tap < taps; ++tap)
      (prefetch(rows[tap] + first + Part * lanes, ahead), ...);
    const T* row = address_in_register(rows[0] + first);
    V best[] = {load_vector<V>(row + Part * lanes)...};
    for (int tap = 1; tap < taps; ++tap) {
      row = address_in_register(rows[tap] + first);
      ((best[Part] = primitive<P>(best[Part], load_vector<V>(row + Part * lanes))), ...);
    }
    (store_vector(out + first + Part * lanes, best[Part]), ...);
  };
  if (count < lanes) {
    V best{};
    for (int tap = 0; tap < taps; ++tap) {
      V next{};
      for (Index lane = 0; lane < count; ++lane) next[lane] = rows[tap][lane];
      best = tap == 0 ? next : primitive<P>(best, next);
    }
    for (Index lane = 0; lane < count; ++lane) out[lane] = best[lane];
    return;
  }
  constexpr Index parts = 4;
  Index done = 0;
  for (; done + parts * lanes <= count; done += parts * lanes) extremes(done, std::make_index_sequence<parts>{});
  for (; done < count; done += lanes) extremes(std::min(done, count - lanes), std::index_sequence<0>{});
}

/// Kahan's sum, whose error does not grow with the number of terms.
template <class V>
struct CompensatedSum {
  void add(V term) {
    const V corrected = term - error;
    const V next = total + corrected;
    const V lost = (next - total) - corrected;
    // An infinite total would otherwise turn into NaN.
    error = is_finite(lost) ? lost : V{};
    total = next;
  }

  V total{};
  V error{};
};

/// Adds a row of terms to a row of compensated sums. All three have room for whole registers.
template <class Real>
[[gnu::noinline]] void add_compensated(Real* totals, Real* errors, const Real* terms, Index count) {
  using V = Vector<Real>;
  for (Index i = 0; i < count; i += lane_count<V>) {
    CompensatedSum<V> sum{load_vector<V>(totals + i), load_vector<V>(errors + i)};
    sum.add(load_vector<V>(terms + i));
    store_vector(totals + i, sum.total);
    store_vector(errors + i, sum.error);
  }
}

/// As `mix_rows`, with a weight for each element, and with no drift over many taps. The weights of a tap are a row too,
/// and lie `weight_pitch` after the last tap's. All rows but `out` have room for whole registers.
template <class Real>
[[gnu::flatten, gnu::noinline]] void mix_rows_by_element(Real* out, const Real* const* rows, Index first,
                                                         const Real* weights, Index weight_pitch, int taps,
                                                         Index count) {
  constexpr int group = 32;
  for (Index done = 0; done < count; done += pack_size) {
    const auto sum_of_group = [&](int tap) {
      const auto weight = [&] { return load_pack(weights + tap * weight_pitch + done); };
      const int end = std::min(tap + group, taps);
      Pack<Real> sum = compute(Do<Primitive::multiply>{}, load_pack(rows[tap] + first + done), weight());
      while (++tap < end)
        sum = compute(Do<Primitive::multiply_add>{}, load_pack(rows[tap] + first + done), weight(), sum);
      return sum;
    };
    Pack<Real> sum = sum_of_group(0);
    Pack<Real> errors = pack_of(Real{});
    for (int tap = group; tap < taps; tap += group) {
      const Pack<Real> more = sum_of_group(tap);
#pragma GCC unroll 8
      for (int part = 0; part < Pack<Real>::part_count; ++part) {
        CompensatedSum<typename Pack<Real>::Part> running{sum.parts[part], errors.parts[part]};
        running.add(more.parts[part]);
        sum.parts[part] = running.total;
        errors.parts[part] = running.error;
      }
    }
    if (count - done < pack_size) return store_first(out + done, sum, count - done);
    store_pack(out + done, sum);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
