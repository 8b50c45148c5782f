// Arithmetic on registers, where the compilers' vector operators lack it or break Sinter's rules.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// Whether the target has exact vector arithmetic for `V`. That of 32-bit Arm divides and takes roots by estimates.
template <class V>
inline constexpr bool is_native = SINTER_X86 || SINTER_NEON64 || (SINTER_NEON && std::integral<LaneOf<V>>);

inline constexpr bool has_fused_multiply_add = SINTER_AVX2 || SINTER_NEON64;
inline constexpr bool has_rounding = SINTER_SSE4 || SINTER_NEON64;
inline constexpr bool has_byte_shuffle = SINTER_SSE4 || SINTER_NEON;

/// Whether any lane of a comparison's result is set.
template <class V>
inline bool any_lane(V mask) {
  if constexpr (sizeof(V) == 8) {
    return __builtin_bit_cast(std::uint64_t, mask) != 0;
  } else if constexpr (SINTER_X86 || SINTER_NEON64) {
    return any_lane_set(signed_bits(mask));
  } else {
    return fold_lanes(signed_bits(mask), [](auto a, auto b) { return a | b; }) != 0;
  }
}

/// g++ leaves 32-bit Arm's float vectors to the scalar unit unless it is given an intrinsic.
template <class V>
inline constexpr bool needs_intrinsic = SINTER_NEON && !SINTER_NEON64 && std::same_as<LaneOf<V>, float>;

// Integer arithmetic goes by way of unsigned lanes, where overflow is defined.
template <class V>
inline V plus(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return reinterpret_cast<V>(unsigned_bits(a) + unsigned_bits(b));
  } else if constexpr (needs_intrinsic<V>) {
    return vaddq_f32(a, b);
  } else {
    return a + b;
  }
}

template <class V>
inline V minus(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return reinterpret_cast<V>(unsigned_bits(a) - unsigned_bits(b));
  } else if constexpr (needs_intrinsic<V>) {
    return vsubq_f32(a, b);
  } else {
    return a - b;
  }
}

template <class V>
inline V times(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return reinterpret_cast<V>(unsigned_bits(a) * unsigned_bits(b));
  } else if constexpr (needs_intrinsic<V>) {
    return vmulq_f32(a, b);
  } else {
    return a * b;
  }
}

template <class V>
inline V times_plus(V a, V b, V c) {
  if constexpr (has_fused_multiply_add && sizeof(V) <= vector_bytes && std::floating_point<LaneOf<V>>) {
    return fused_multiply_add(a, b, c);
  } else {
    return plus(times(a, b), c);
  }
}

/// NaN if either is. The test of `b` folds away, or leaves the loop, when it is a literal or a constant.
template <class V>
inline V larger(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return a > b ? a : b;
#if SINTER_NEON
  } else if constexpr (std::same_as<LaneOf<V>, float>) {
    return reinterpret_cast<V>(vmaxq_f32(reinterpret_cast<float32x4_t>(a), reinterpret_cast<float32x4_t>(b)));
#endif
  } else if constexpr (SINTER_X86) {
    return b == b ? larger_or_second(b, a) : b;
  } else {
    return ((b > a) | (b != b)) ? b : a;
  }
}

template <class V>
inline V smaller(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return a < b ? a : b;
#if SINTER_NEON
  } else if constexpr (std::same_as<LaneOf<V>, float>) {
    return reinterpret_cast<V>(vminq_f32(reinterpret_cast<float32x4_t>(a), reinterpret_cast<float32x4_t>(b)));
#endif
  } else if constexpr (SINTER_X86) {
    return b == b ? smaller_or_second(b, a) : b;
  } else {
    return ((b < a) | (b != b)) ? b : a;
  }
}

template <class V>
inline V clamped(V x, LaneOf<V> low, LaneOf<V> high) {
  return smaller(larger(x, filled<V>(low)), filled<V>(high));
}

template <class V>
inline auto sign_bit(V x) {
  return signed_bits(x) & std::numeric_limits<Signed<sizeof(LaneOf<V>)>>::min();
}

/// `x`, negated in the lanes where `sign` has its sign bit set.
template <class V>
inline V flip_sign(V x, V sign) {
  return reinterpret_cast<V>(signed_bits(x) ^ sign_bit(sign));
}

template <class V>
inline V magnitude(V x) {
  if constexpr (std::integral<LaneOf<V>>) {
    return x < 0 ? minus(V{}, x) : x;
  } else {
    return reinterpret_cast<V>(signed_bits(x) & std::numeric_limits<Signed<sizeof(LaneOf<V>)>>::max());
  }
}

template <class V>
requires(!std::is_class_v<V>) inline auto is_finite(V x) {
  return magnitude(x) <= std::numeric_limits<LaneOf<V>>::max();
}

template <class V>
inline V square_root(V x) {
  if constexpr (is_native<V>) {
    return exact_root(x);
  } else {
    return lane_by_lane([](auto lane) { return static_cast<decltype(lane)>(__builtin_sqrt(lane)); }, x);
  }
}

/// Ties go to even.
template <class V>
inline V rounded(V x) {
  if constexpr (has_rounding) {
    return round_to<Rounding::nearest>(x);
  } else {
    // From here up every value is whole.
    constexpr LaneOf<V> whole = 1 / std::numeric_limits<LaneOf<V>>::epsilon();
    return magnitude(x) < whole ? flip_sign(magnitude(x) + whole - whole, x) : x;
  }
}

template <class V>
inline V rounded_down(V x) {
  if constexpr (has_rounding) {
    return round_to<Rounding::down>(x);
  } else {
    const V nearest = rounded(x);
    return nearest > x ? nearest - 1 : nearest;
  }
}

template <class V>
inline V rounded_up(V x) {
  if constexpr (has_rounding) {
    return round_to<Rounding::up>(x);
  } else {
    return -rounded_down(-x);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
