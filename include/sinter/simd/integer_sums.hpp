// The inner loops of exact sums over windows. All sums are of 32 bits, and wrap.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// Stores `count` sums, which `sums_of(load)` gives a pack at a time from what `load(row)` gives of each of its rows.
/// One of those rows may be `out`.
template <class SumsOf>
inline void store_sums(std::int32_t* out, Index count, SumsOf sums_of) {
  const auto from = [](Index first) {
    return [first](const auto* row) { return convert<std::int32_t>(load_pack(row + first)); };
  };
  if (count < pack_size) {
    const auto few = [count](const auto* row) { return convert<std::int32_t>(load_first(row, count)); };
    return store_first(out, sums_of(few), count);
  }
  const Pack<std::int32_t> last = sums_of(from(count - pack_size));
#pragma GCC unroll 2
  for (Index done = 0; done < count - pack_size; done += pack_size) store_pack(out + done, sums_of(from(done)));
  store_pack(out + count - pack_size, last);
}

template <class In>
[[gnu::flatten, gnu::noinline]] void add_rows(std::int32_t* out, const In* const* rows, Index taps, Index count) {
  store_sums(out, count, [=](auto load) {
    Pack<std::int32_t> sum = load(rows[0]);
    for (Index tap = 1; tap < taps; ++tap) sum = compute(Do<Primitive::add>{}, sum, load(rows[tap]));
    return sum;
  });
}

/// Adds one row to `totals`, and takes another away.
template <class In>
[[gnu::flatten, gnu::noinline]] void replace_row(std::int32_t* totals, const In* entering, const In* leaving,
                                                 Index count) {
  store_sums(totals, count, [=](auto load) {
    return compute(Do<Primitive::add>{}, load(totals),
                   compute(Do<Primitive::subtract>{}, load(entering), load(leaving)));
  });
}

template <class In>
[[gnu::flatten, gnu::noinline]] void subtract_rows(std::int32_t* out, const In* a, const In* b, Index count) {
  store_sums(out, count, [=](auto load) { return compute(Do<Primitive::subtract>{}, load(a), load(b)); });
}

/// Lane n is lane `order[n]` of `x`, whose lanes have 32 bits.
template <class V>
inline V lanes_in_order(V x, V order) {
#if SINTER_AVX512
  return bits_as<LaneOf<V>>(_mm512_maskz_permutexvar_epi32(0xFFFF, raw(order), raw(x)));
#elif SINTER_AVX2
  return bits_as<LaneOf<V>>(_mm256_permutevar8x32_epi32(raw(x), raw(order)));
#else
  return shuffled_bytes(x, order * 0x04040404 + 0x03020100);
#endif
}

/// Running sums of each channel along a row: `sums[i + channels]` is `sums[i] + row[i]`, and the first `channels` are
/// 0. Both have room for whole registers.
template <std::same_as<std::int32_t> T>
[[gnu::flatten, gnu::noinline]] void running_sums(T* sums, const T* row, Index channels, Index count) {
  using V = Vector<T>;
  constexpr int lanes = lane_count<V>;
  std::fill_n(sums, channels, 0);
  if (channels >= lanes) {
    for (Index i = 0; i < count; i += lanes)
      store_vector(sums + channels + i, plus(load_vector<V>(sums + i), load_vector<V>(row + i)));
  } else if constexpr (has_byte_shuffle) {
    // Within a register, each lane takes in the lane 1, 2, 4, ... pixels before it. Then it takes in the last sum of
    // its channel from the register before.
    const auto order_of = [](auto source_of) {
      V order{};
      for (int lane = 0; lane < lanes; ++lane) order[lane] = static_cast<T>(source_of(lane));
      return order;
    };
    const V last_of_channel = order_of([&](int lane) { return lanes - channels + lane % channels; });
    constexpr int most_rounds = std::countr_zero(unsigned{lanes});
    V earlier[most_rounds];
    V has_earlier[most_rounds];
    for (int round = 0; round < most_rounds; ++round) {
      earlier[round] = order_of([&](int lane) { return std::max<Index>(lane - (channels << round), 0); });
      for (int lane = 0; lane < lanes; ++lane) has_earlier[round][lane] = lane >= channels << round ? -1 : 0;
    }
    const auto sums_within = [&](const auto* first) {
      V x = load_vector<V>(first);
#pragma GCC unroll 4
      for (int round = 0; round < most_rounds; ++round) {
        if (channels << round < lanes) x = plus(x, lanes_in_order(x, earlier[round]) & has_earlier[round]);
      }
      return x;
    };
    // Two registers at a time, so that only half of the slow shuffles must wait for one another.
    const V last_but_one = lanes_in_order(last_of_channel, last_of_channel);
    V before{};
    for (Index i = 0; i < count; i += 2 * Index{lanes}) {
      const V first = sums_within(row + i);
      store_vector(sums + channels + i, plus(first, lanes_in_order(before, last_of_channel)));
      if (i + lanes >= count) break;
      const V second = plus(sums_within(row + i + lanes), lanes_in_order(first, last_of_channel));
      before = plus(second, lanes_in_order(before, last_but_one));
      store_vector(sums + channels + i + lanes, before);
    }
  } else {
    for (Index i = 0; i < count; ++i) sums[i + channels] = static_cast<T>(Index{sums[i]} + row[i]);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
