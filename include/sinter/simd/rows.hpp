// The inner loops that combine whole rows, element by element. The rows may be one row at several offsets.

#include <sinter/simd/windows.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// `address` itself. Left to g++, each load near it would get an index register of its own, and on Arm none would pair.
template <class T>
inline T* address_in_register(T* address) {
  asm("" : "+r"(address));
  return address;
}

/// `load_pack`, for a loop that moves its pointer after each pack.
template <class T>
inline Pack<T> load_next_pack(const T* from) {
#if SINTER_NEON64
  if constexpr (Pack<T>::part_count == 4) {
    const auto parts = load_four<typename Pack<T>::Part>(from);
    return {{}, {parts[0], parts[1], parts[2], parts[3]}};
  }
#endif
  return load_pack(from);
}

/// `store_pack`, of what was computed from `load_next_pack`. Without the `asm`, g++ adds moves between registers.
template <class T>
inline void store_sum(T* to, Pack<T> sum) {
#if SINTER_NEON64
#pragma GCC unroll 8
  for (auto& part : sum.parts) asm("" : "+w"(part));
#endif
  store_pack(to, sum);
}

/// The registers of as many bytes as a cache line has.
template <class T, std::size_t... Part>
inline std::array<Vector<T>, sizeof...(Part)> load_line(const T* from, std::index_sequence<Part...> /*parts*/) {
#if SINTER_NEON64
  return load_four<Vector<T>>(from);
#else
  return {load_vector<Vector<T>>(from + Part * lane_count<Vector<T>>)...};
#endif
}

/// Up to this many taps, a loop has all their rows and weights in registers.
inline constexpr int most_held_taps = 5;
/// The same for `extreme_of_rows`. Each comparison depends on the one before, so with more taps it is faster to
/// interleave several registers.
inline constexpr int most_held_extremes = 4;

/// Calls `loop` with `taps`, from `Taps` to `Most`, as a constant.
template <int Taps, int Most = most_held_taps, class Loop>
inline void with_constant_taps(int taps, Loop loop) {
  if constexpr (Taps < Most) {
    if (taps != Taps) return with_constant_taps<Taps + 1, Most>(taps, loop);
  }
  loop(std::make_index_sequence<Taps>{});
}

/// Calls `write(to, rows...)` for each block of `Size` elements in `count`, which is no less. The last may overlap. The
/// last `Fetched` rows are prefetched `ahead` bytes on, unless that is 0.
template <Index Size, std::size_t Fetched, class Out, class Write, class... In>
inline void for_each_block(Out* out, Index count, Index ahead, Write write, const In*... rows) {
  constexpr Index stride = 2 * Size;
  const auto advance = [&](Index elements) {
    out += elements;
    ((rows += elements), ...);
  };
  const Out* const end = out + (count & -stride);
  while (out != end) {
    if (prefetches && ahead != 0) {
      const std::array all{rows...};
#pragma GCC unroll 8
      for (std::size_t tap = all.size() - Fetched; tap < all.size(); ++tap) {
#pragma GCC unroll 4
        for (Index line = 0; line < stride * Index{sizeof *all[tap]}; line += cache_line)
          prefetch(all[tap], ahead + line);
      }
    }
    write(out, rows...);
    advance(Size);
    if constexpr (SINTER_NEON) ((rows = address_in_register(rows)), ...);
    write(out, rows...);
    advance(Size);
    ((rows = address_in_register(rows)), ...);
  }
  for (Index left = count & (stride - 1); left > 0; left -= Size, advance(Size)) {
    if (left < Size) advance(left - Size);
    write(out, rows...);
  }
}

/// `mix_rows` of a few taps and no base, for at least a pack.
template <class In, class Real, std::size_t... Tap>
inline void mix_held_rows(Real* out, const In* const* rows, const Real* weights, Index count, Index ahead,
                          std::index_sequence<0, Tap...> /*taps*/) {
  const Real held[] = {weights[0], weights[Tap]...};
  const auto mix = [&](Real* to, const In* first, auto... others) {
    Pack<Real> sum = compute(Do<Primitive::multiply>{}, convert<Real>(load_next_pack(first)), pack_of(held[0]));
    ((sum = compute(Do<Primitive::multiply_add>{}, convert<Real>(load_next_pack(others)), pack_of(held[Tap]), sum)),
     ...);
    store_sum(to, sum);
  };
  for_each_block<pack_size, 1 + sizeof...(Tap)>(out, count, ahead, mix, rows[0], rows[Tap]...);
}

/// The weighted sum of `taps` rows, plus `base` unless that is null. Only `base` may be `out` too. The rows are
/// prefetched `ahead` bytes on, unless that is 0.
template <class In, class Real>
[[gnu::flatten, gnu::noinline]] void mix_rows(Real* out, const In* const* rows, const Real* weights, int taps,
                                              Index count, const Real* base, Index ahead) {
  if (taps <= most_held_taps && base == nullptr && count >= pack_size)
    return with_constant_taps<1>(taps, [=](auto each) { mix_held_rows(out, rows, weights, count, ahead, each); });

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
      for (Index line = 0; line < stride * Index{sizeof(In)}; line += cache_line)
        prefetch(rows[tap] + done, ahead + line);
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
  mix_held_rows(out, std::array{a, b}.data(), weights, count, ahead, std::make_index_sequence<2>{});
}

/// `extreme_of_rows` of a few elements, in registers no wider than `V`.
template <Primitive P, class V, class T>
inline void extreme_of_short_rows(T* out, const T* const* rows, int taps, Index count) {
  constexpr Index lanes = lane_count<V>;
  const auto extreme = [&](auto load) {
    V best = load(rows[0]);
    for (int tap = 1; tap < taps; ++tap) best = primitive<P>(best, load(rows[tap]));
    return best;
  };
  if (count >= lanes) {
    for (Index done = 0; done < count; done += lanes) {
      const Index first = std::min(done, count - lanes);
      store_vector(out + first, extreme([first](const T* row) { return load_vector<V>(row + first); }));
    }
  } else if constexpr (sizeof(V) > 16) {
    extreme_of_short_rows<P, Vector<T, lanes / 2>>(out, rows, taps, count);
  } else {
    for (Index i = 0; i < count; ++i) out[i] = extreme([i](const T* row) { return filled<V>(row[i]); })[0];
  }
}

/// The maximum or the minimum of `taps` rows, any of which may be `out` too. At least the last two, which a window that
/// moves down has not read yet, are prefetched `ahead` bytes on, unless that is 0.
template <Primitive P, class T>
[[gnu::flatten, gnu::noinline]] void extreme_of_rows(T* out, const T* const* rows, int taps, Index count, Index ahead) {
  // A pack of bytes would fill only a part of a wide register.
  using V = Vector<T>;
  constexpr Index lanes = lane_count<V>;
  constexpr Index line = cache_line / sizeof(T);
  if (count < line) return extreme_of_short_rows<P, V>(out, rows, taps, count);
  if (taps > 1 && taps <= most_held_extremes) {
    const auto extreme = [](T* to, const T* first, auto... others) {
      constexpr auto parts = std::make_index_sequence<line / lanes>{};
      auto best = load_line(first, parts);
      const auto take_in = [&](const auto& next) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < best.size(); ++part) best[part] = primitive<P>(best[part], next[part]);
      };
      (take_in(load_line(others, parts)), ...);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < best.size(); ++part) store_vector(to + part * lanes, best[part]);
    };
    return with_constant_taps<2, most_held_extremes>(
        taps, [=]<std::size_t... Tap>(std::index_sequence<Tap...> /*taps*/) {
          for_each_block<line, 2>(out, count, ahead, extreme, rows[Tap]...);
        });
  }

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
