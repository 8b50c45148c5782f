// Sixteen elements, in as many registers as they need: the lanes that operators run on.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class U>
auto pack_of(U value);

template <class T>
struct Pack : PackBase<T> {
  static constexpr int part_size = std::min<int>(pack_size, vector_bytes / sizeof(T));
  static constexpr int part_count = pack_size / part_size;
  using Part = Vector<T, part_size>;

  template <class U>
  [[nodiscard]] auto splat(U value) const {
    return pack_of(value);
  }

  Part parts[part_count];
};

/// Lanes of `bool`, each all ones or all zeros, as wide as the values that were compared.
template <std::size_t Bytes>
struct Mask : Lanes<bool> {
  template <class U>
  [[nodiscard]] auto splat(U value) const {
    return pack_of(value);
  }

  Pack<Signed<Bytes>> bits;
};

/// `function` of each register in turn. All the packs have lanes as wide as `Result`.
template <class Result, class F, class... Ts>
inline Pack<Result> each_part(F function, const Pack<Ts>&... packs) {
  Pack<Result> result;
#pragma GCC unroll 8
  for (int part = 0; part < Pack<Result>::part_count; ++part) {
    result.parts[part] = reinterpret_cast<typename Pack<Result>::Part>(function(packs.parts[part]...));
  }
  return result;
}

template <class U>
inline auto pack_of(U value) {
  if constexpr (std::same_as<U, bool>) {
    return Mask<1>{{}, each_part<std::int8_t>([value] { return filled<Vector<std::int8_t, 16>>(value ? -1 : 0); })};
  } else {
    return each_part<U>([value] { return filled<typename Pack<U>::Part>(value); });
  }
}

template <class T>
inline Pack<T> constant_like(const Pack<T>& /*like*/, double value) {
  return pack_of(static_cast<T>(value));
}

template <class T>
inline Pack<T> load_pack(const T* from) {
#if SINTER_NEON64
  // One instruction, where the compiler would take two to four.
  if constexpr (std::same_as<T, float>) {
    const float32x4x4_t parts = vld1q_f32_x4(from);
    return {{}, {parts.val[0], parts.val[1], parts.val[2], parts.val[3]}};
  }
#endif
  Pack<T> result;
#pragma GCC unroll 8
  for (int part = 0; part < Pack<T>::part_count; ++part) {
    result.parts[part] = load_vector<typename Pack<T>::Part>(from + part * Pack<T>::part_size);
  }
  return result;
}

template <class T>
inline void store_pack(T* to, const Pack<T>& x) {
#pragma GCC unroll 8
  for (int part = 0; part < Pack<T>::part_count; ++part) store_vector(to + part * Pack<T>::part_size, x.parts[part]);
}

/// Reads only `count` elements, at most a pack's worth, and fills the other lanes with `fill`.
template <class T>
inline Pack<T> load_first(const T* from, Index count, T fill = {}) {
  T lanes[pack_size];
  store_pack(lanes, pack_of(fill));
  for (Index lane = 0; lane < std::min(count, pack_size); ++lane) lanes[lane] = from[lane];
  return load_pack(lanes);
}

/// Writes only the first `count` elements, which are fewer than a pack's worth.
template <class T>
inline void store_first(T* to, const Pack<T>& x, Index count) {
  T lanes[pack_size];
  store_pack(lanes, x);
#pragma GCC unroll 4
  for (Index part = pack_size / 2, done = 0; part > 0; done += count & part, part /= 2) {
    if ((count & part) != 0) __builtin_memcpy(to + done, lanes + done, part * sizeof(T));
  }
}

/// All registers combined in pairs.
template <class T, class F>
inline auto fold_parts(Pack<T> x, F combine) {
  constexpr int parts = Pack<T>::part_count;
#pragma GCC unroll 8
  for (int part = parts - 1; part > 0; --part) {
    const int partner = part - static_cast<int>(std::bit_floor(static_cast<unsigned>(part)));
    x.parts[partner] = combine(x.parts[partner], x.parts[part]);
  }
  return x.parts[0];
}

/// All lanes combined in pairs, by a function of two registers.
template <class T, class F>
inline T fold_pack(const Pack<T>& x, F combine) {
  return fold_lanes(fold_parts(x, combine), combine);
}

/// Lane n is all the lanes of register n combined, for as many registers as one has lanes. Each round halves their
/// number, so this takes about three instructions for each, where folding them one by one takes eight.
template <class V, class F, int Count = lane_count<V>>
inline V fold_each(const V* registers, F combine) {
  if constexpr (Count == 1) {
    return registers[0];
  } else {
    // Shuffles within 16 bytes are the cheapest, so they go first.
    constexpr int unit = Count / 2;
    constexpr int group = unit * sizeof(LaneOf<V>) < 16 ? 16 / sizeof(LaneOf<V>) : lane_count<V>;
    constexpr auto lanes = std::make_index_sequence<lane_count<V>>{};
    const V a = fold_each<V, F, unit>(registers, combine);
    const V b = fold_each<V, F, unit>(registers + unit, combine);
    return combine(zip<0, unit, group>(a, b, lanes), zip<1, unit, group>(a, b, lanes));
  }
}

/// The sums of the lanes of two packs. They are folded in the two halves of one register, which saves shuffles.
template <class T>
inline std::array<T, 2> sum_both(const Pack<T>& a, const Pack<T>& b) {
  constexpr int lanes = Pack<T>::part_size;
  const auto add = [](auto x, auto y) { return plus(x, y); };
  const auto low = fold_parts(a, add);
  const auto high = fold_parts(b, add);
  const auto pairs = [&]<std::size_t... Lane>(std::index_sequence<Lane...> /*lanes*/) {
    return plus(__builtin_shufflevector(low, high, (2 * Lane)...),
                __builtin_shufflevector(low, high, (2 * Lane + 1)...));
  }
  (std::make_index_sequence<lanes>{});
  const auto sums = fold_groups<lanes / 4>(pairs, add);
  return {sums[0], sums[lanes / 2]};
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
