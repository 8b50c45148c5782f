// The instructions of NEON that the compilers' vector operators do not reach.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

#if SINTER_NEON64
inline Vector<float> fused_multiply_add(Vector<float> a, Vector<float> b, Vector<float> c) {
  return vfmaq_f32(c, a, b);
}
inline Vector<double> fused_multiply_add(Vector<double> a, Vector<double> b, Vector<double> c) {
  return vfmaq_f64(c, a, b);
}

inline Vector<float> exact_root(Vector<float> x) { return vsqrtq_f32(x); }
inline Vector<double> exact_root(Vector<double> x) { return vsqrtq_f64(x); }

template <Rounding Direction, class V>
inline V round_to(V x) {
  if constexpr (std::same_as<LaneOf<V>, float>) {
    return Direction == Rounding::nearest ? vrndnq_f32(x) : Direction == Rounding::down ? vrndmq_f32(x) : vrndpq_f32(x);
  } else {
    return Direction == Rounding::nearest ? vrndnq_f64(x) : Direction == Rounding::down ? vrndmq_f64(x) : vrndpq_f64(x);
  }
}

/// Four registers in one instruction, which can also move the pointer on.
template <class V>
inline std::array<V, 4> load_four(const void* from) {
  const uint8x16x4_t all = vld1q_u8_x4(static_cast<const std::uint8_t*>(from));
  return {reinterpret_cast<V>(all.val[0]), reinterpret_cast<V>(all.val[1]), reinterpret_cast<V>(all.val[2]),
          reinterpret_cast<V>(all.val[3])};
}

/// Each lane of `mask` is all ones or all zeros.
template <class V>
inline bool any_lane_set(V mask) {
  return vmaxvq_u32(bits_as<std::uint32_t>(mask)) != 0;
}
#endif

/// For lanes of 8 or 16 bits.
template <bool Subtract, class V>
inline V saturating_narrow_sum(V a, V b) {
  using T = LaneOf<V>;
  if constexpr (std::same_as<T, std::int8_t>) return Subtract ? vqsubq_s8(a, b) : vqaddq_s8(a, b);
  if constexpr (std::same_as<T, std::uint8_t>) return Subtract ? vqsubq_u8(a, b) : vqaddq_u8(a, b);
  if constexpr (std::same_as<T, std::int16_t>) return Subtract ? vqsubq_s16(a, b) : vqaddq_s16(a, b);
  if constexpr (std::same_as<T, std::uint16_t>) return Subtract ? vqsubq_u16(a, b) : vqaddq_u16(a, b);
}

/// Half number `Piece` of `x`, in the lanes of `Wide`, which are twice as wide.
template <class Wide, int Piece, class V>
inline Wide widened(V x) {
  using From = LaneOf<V>;
  using To = LaneOf<Wide>;
  const auto as_wide = [](auto wide) { return reinterpret_cast<Wide>(wide); };
  constexpr bool is_low = Piece == 0;
  if constexpr (std::same_as<From, float>) {
    return vcvt_f64_f32(is_low ? vget_low_f32(x) : vget_high_f32(x));
  } else if constexpr (std::same_as<To, double>) {
    return __builtin_convertvector(widened<Vector<std::int64_t>, Piece>(x), Wide);
  } else if constexpr (std::same_as<From, std::int8_t>) {
    return as_wide(vmovl_s8(is_low ? vget_low_s8(x) : vget_high_s8(x)));
  } else if constexpr (std::same_as<From, std::uint8_t>) {
    return as_wide(vmovl_u8(is_low ? vget_low_u8(x) : vget_high_u8(x)));
  } else if constexpr (std::same_as<From, std::int16_t>) {
    return as_wide(vmovl_s16(is_low ? vget_low_s16(x) : vget_high_s16(x)));
  } else if constexpr (std::same_as<From, std::uint16_t>) {
    return as_wide(vmovl_u16(is_low ? vget_low_u16(x) : vget_high_u16(x)));
  } else if constexpr (std::same_as<From, std::int32_t>) {
    return as_wide(vmovl_s32(is_low ? vget_low_s32(x) : vget_high_s32(x)));
  } else {
    return as_wide(vmovl_u32(is_low ? vget_low_u32(x) : vget_high_u32(x)));
  }
}

/// Byte n is byte `order[n]` of `x`.
template <class V>
inline V shuffled_bytes(V x, V order) {
  const uint8x16_t table = bits_as<std::uint8_t>(x);
  const uint8x16_t places = bits_as<std::uint8_t>(order);
#if SINTER_NEON64
  return reinterpret_cast<V>(vqtbl1q_u8(table, places));
#else
  const uint8x8x2_t halves{{vget_low_u8(table), vget_high_u8(table)}};
  return reinterpret_cast<V>(
      vcombine_u8(vtbl2_u8(halves, vget_low_u8(places)), vtbl2_u8(halves, vget_high_u8(places))));
#endif
}

// Loads and stores of `Count` registers whose lanes take turns in memory, as the channels of pixels do.
#define SINTER_NEON_INTERLEAVED(bits, lanes)                                                            \
  template <int Count>                                                                                  \
  inline auto load_interleaved(const std::uint##bits##_t* from) {                                       \
    if constexpr (Count == 2) return vld2q_u##bits(from);                                               \
    if constexpr (Count == 3) return vld3q_u##bits(from);                                               \
    if constexpr (Count == 4) return vld4q_u##bits(from);                                               \
  }                                                                                                     \
  template <class... Planes>                                                                            \
  inline void store_interleaved(std::uint##bits##_t* to, Planes... planes) {                            \
    if constexpr (sizeof...(Planes) == 2) vst2q_u##bits(to, (uint##bits##x##lanes##x2_t{{planes...}})); \
    if constexpr (sizeof...(Planes) == 3) vst3q_u##bits(to, (uint##bits##x##lanes##x3_t{{planes...}})); \
    if constexpr (sizeof...(Planes) == 4) vst4q_u##bits(to, (uint##bits##x##lanes##x4_t{{planes...}})); \
  }

SINTER_NEON_INTERLEAVED(8, 16)
SINTER_NEON_INTERLEAVED(16, 8)
SINTER_NEON_INTERLEAVED(32, 4)

#undef SINTER_NEON_INTERLEAVED

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
