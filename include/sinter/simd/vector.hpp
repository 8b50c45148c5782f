// One SIMD register: its type, its loads and stores, and its shuffles.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

inline constexpr int vector_bytes = SINTER_AVX512 ? 64 : SINTER_AVX2 ? 32 : 16;

template <class T, int Count>
struct VectorOf {
  using type [[gnu::vector_size(Count * sizeof(T))]] = T;
};

template <class T, int Count = vector_bytes / sizeof(T)>
using Vector = typename VectorOf<T, Count>::type;

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(LaneOf<V>);

/// In the order of x86's rounding modes.
enum class Rounding : std::uint8_t { nearest, down, up };

/// The same bits, as lanes of `T`.
template <class T, class V>
inline auto bits_as(V x) {
  return reinterpret_cast<Vector<T, sizeof(V) / sizeof(T)>>(x);
}

template <class V>
inline auto signed_bits(V x) {
  return bits_as<Signed<sizeof(LaneOf<V>)>>(x);
}

template <class V>
inline auto unsigned_bits(V x) {
  return bits_as<Unsigned<sizeof(LaneOf<V>)>>(x);
}

template <class V>
inline V filled(LaneOf<V> value) {
  // Adding to zero would turn -0 into 0.
  return value - V{};
}

template <class V>
inline V load_vector(const void* from) {
  return static_cast<const Unaligned<V>*>(from)->value;
}

template <class V>
inline void store_vector(void* to, V x) {
  static_cast<Unaligned<V>*>(to)->value = x;
}

template <class F, class V, class... Rest>
inline V lane_by_lane(F function, V first, Rest... rest) {
  for (int lane = 0; lane < lane_count<V>; ++lane) first[lane] = function(first[lane], rest[lane]...);
  return first;
}

template <int First, class V, std::size_t... Lane>
inline auto lanes_from(V x, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (First + Lane)...);
}

/// `Count` lanes, from lane `First` on.
template <int First, int Count, class V>
inline auto piece(V x) {
  return lanes_from<First>(x, std::make_index_sequence<Count>{});
}

/// Lanes 0, `Step`, 2 `Step`, ... of `low` followed by `high`.
template <int Step, class V, std::size_t... Lane>
inline auto every(V low, V high, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(low, high, (Step * Lane)...);
}

/// Interleaves one half of `a` with that of `b`, in units of `Unit` lanes, within each group of `Group` lanes.
template <int Half, int Unit, int Group, class V, std::size_t... Lane>
inline V zip(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b,
                                 (Lane / Group * Group + Half * Group / 2 + Lane % Group / (2 * Unit) * Unit +
                                  Lane % Unit + Lane / Unit % 2 * sizeof...(Lane))...);
}

/// Swaps each lane with the one whose number differs in the bit `distance`.
template <class V, std::size_t... Lane>
inline V partners(V x, std::index_sequence<Lane...> /*lanes*/, auto distance) {
  return __builtin_shufflevector(x, x, (Lane ^ decltype(distance)::value)...);
}

/// Each group of 2 `Distance` lanes combined in pairs, with the result in all of them.
template <int Distance, class V, class F>
inline V fold_groups(V x, F combine) {
  if constexpr (Distance == 0) {
    return x;
  } else {
    const V partner = partners(x, std::make_index_sequence<lane_count<V>>{}, std::integral_constant<int, Distance>{});
    return fold_groups<Distance / 2>(combine(x, partner), combine);
  }
}

/// All lanes combined in pairs.
template <class V, class F>
inline LaneOf<V> fold_lanes(V x, F combine) {
  return fold_groups<lane_count<V> / 2>(x, combine)[0];
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
