// The instructions of x86 that the compilers' vector operators do not reach, for registers of any width.
//
// Those of AVX-512 are given a mask of all lanes. Without one, g++ 12 warns of an uninitialized value in its own
// header.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

// The body of a function that returns the intrinsic `name` for the floats or doubles of `V`.
#define SINTER_X86_REAL(name, ...)                                                                 \
  constexpr bool is_float = std::same_as<LaneOf<V>, float>;                                        \
  if constexpr (sizeof(V) == 16 && is_float) return _mm_##name##_ps(__VA_ARGS__);                  \
  if constexpr (sizeof(V) == 16 && !is_float) return _mm_##name##_pd(__VA_ARGS__);                 \
  if constexpr (sizeof(V) == 32 && is_float) return _mm256_##name##_ps(__VA_ARGS__);               \
  if constexpr (sizeof(V) == 32 && !is_float) return _mm256_##name##_pd(__VA_ARGS__);              \
  if constexpr (sizeof(V) == 64 && is_float) return _mm512_maskz_##name##_ps(0xFFFF, __VA_ARGS__); \
  if constexpr (sizeof(V) == 64 && !is_float) return _mm512_maskz_##name##_pd(0xFF, __VA_ARGS__)

template <class V>
inline V fused_multiply_add(V a, V b, V c) {
  SINTER_X86_REAL(fmadd, a, b, c);
}

/// These two give `b` if either is NaN.
template <class V>
inline V larger_or_second(V a, V b) {
  SINTER_X86_REAL(max, a, b);
}

template <class V>
inline V smaller_or_second(V a, V b) {
  SINTER_X86_REAL(min, a, b);
}

template <class V>
inline V exact_root(V x) {
  SINTER_X86_REAL(sqrt, x);
}

#undef SINTER_X86_REAL

#if SINTER_SSE4
template <Rounding Direction, class V>
inline V round_to(V x) {
  constexpr int mode = static_cast<int>(Direction) | _MM_FROUND_NO_EXC;
  constexpr bool is_float = std::same_as<LaneOf<V>, float>;
  if constexpr (sizeof(V) == 16 && is_float) return _mm_round_ps(x, mode);
  if constexpr (sizeof(V) == 16 && !is_float) return _mm_round_pd(x, mode);
  if constexpr (sizeof(V) == 32 && is_float) return _mm256_round_ps(x, mode);
  if constexpr (sizeof(V) == 32 && !is_float) return _mm256_round_pd(x, mode);
  if constexpr (sizeof(V) == 64 && is_float) return _mm512_maskz_roundscale_ps(-1, x, mode);
  if constexpr (sizeof(V) == 64 && !is_float) return _mm512_maskz_roundscale_pd(-1, x, mode);
}
#endif

/// The type that intrinsics take integers in.
template <class V>
inline auto raw(V x) {
  return bits_as<long long>(x);
}

/// Each lane of `mask` is all ones or all zeros.
template <class V>
inline bool any_lane_set(V mask) {
  constexpr std::size_t size = sizeof(LaneOf<V>);
  if constexpr (sizeof(V) == 16) return _mm_movemask_epi8(raw(mask)) != 0;
  if constexpr (sizeof(V) == 32) return _mm256_movemask_epi8(raw(mask)) != 0;
  if constexpr (sizeof(V) == 64 && size < 4) return _mm512_movepi8_mask(raw(mask)) != 0;
  if constexpr (sizeof(V) == 64 && size == 4) return _mm512_movepi32_mask(raw(mask)) != 0;
  if constexpr (sizeof(V) == 64 && size == 8) return _mm512_movepi64_mask(raw(mask)) != 0;
}

/// For a pack's part of 8 or 16 bits a lane.
template <bool Subtract, class V>
inline V saturating_narrow_sum(V a, V b) {
  using T = LaneOf<V>;
  const auto x = raw(a);
  const auto y = raw(b);
  if constexpr (std::same_as<T, std::int8_t>) {
    return bits_as<T>(Subtract ? _mm_subs_epi8(x, y) : _mm_adds_epi8(x, y));
  } else if constexpr (std::same_as<T, std::uint8_t>) {
    return bits_as<T>(Subtract ? _mm_subs_epu8(x, y) : _mm_adds_epu8(x, y));
  } else if constexpr (sizeof(V) == 16) {
    if (std::is_signed_v<T>) return bits_as<T>(Subtract ? _mm_subs_epi16(x, y) : _mm_adds_epi16(x, y));
    return bits_as<T>(Subtract ? _mm_subs_epu16(x, y) : _mm_adds_epu16(x, y));
  } else {
    if (std::is_signed_v<T>) return bits_as<T>(Subtract ? _mm256_subs_epi16(x, y) : _mm256_adds_epi16(x, y));
    return bits_as<T>(Subtract ? _mm256_subs_epu16(x, y) : _mm256_adds_epu16(x, y));
  }
}

/// The first lanes of `x`, as integers of `Bytes` each that fill a register of `Width` bytes.
template <std::size_t Width, std::size_t Bytes, class V>
inline auto extended(V x) {
  constexpr std::size_t from = sizeof(LaneOf<V>);
  constexpr bool has_sign = std::is_signed_v<LaneOf<V>>;
  const auto low = raw(x);
  if constexpr (Width == 32) {
    if constexpr (from == 1 && Bytes == 2) return has_sign ? _mm256_cvtepi8_epi16(low) : _mm256_cvtepu8_epi16(low);
    if constexpr (from == 1 && Bytes == 4) return has_sign ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low);
    if constexpr (from == 2) return has_sign ? _mm256_cvtepi16_epi32(low) : _mm256_cvtepu16_epi32(low);
    if constexpr (from == 4) return has_sign ? _mm256_cvtepi32_epi64(low) : _mm256_cvtepu32_epi64(low);
  } else if constexpr (from == 1) {
    return has_sign ? _mm512_maskz_cvtepi8_epi32(0xFFFF, low) : _mm512_maskz_cvtepu8_epi32(0xFFFF, low);
  } else if constexpr (from == 2) {
    return has_sign ? _mm512_maskz_cvtepi16_epi32(0xFFFF, low) : _mm512_maskz_cvtepu16_epi32(0xFFFF, low);
  } else {
    return has_sign ? _mm512_maskz_cvtepi32_epi64(0xFF, low) : _mm512_maskz_cvtepu32_epi64(0xFF, low);
  }
}

/// The first lanes of `x`, which holds `float` or `int32_t`, as doubles that fill a `Wide`.
template <class Wide, class V>
inline Wide as_doubles(V x) {
  if constexpr (std::same_as<LaneOf<V>, float>) {
    if constexpr (sizeof(Wide) == 16) return _mm_cvtps_pd(x);
    if constexpr (sizeof(Wide) == 32) return _mm256_cvtps_pd(x);
    if constexpr (sizeof(Wide) == 64) return _mm512_maskz_cvtps_pd(0xFF, x);
  } else {
    if constexpr (sizeof(Wide) == 16) return _mm_cvtepi32_pd(raw(x));
    if constexpr (sizeof(Wide) == 32) return _mm256_cvtepi32_pd(raw(x));
    if constexpr (sizeof(Wide) == 64) return _mm512_maskz_cvtepi32_pd(0xFF, raw(x));
  }
}

/// All of `x`, or its half number `Piece`, in the wider lanes of `Wide`.
template <class Wide, int Piece, class V>
inline Wide widened(V x) {
  using From = LaneOf<V>;
  using To = LaneOf<Wide>;
  constexpr int lanes = lane_count<V>;
  if constexpr (sizeof(Wide) == 16 && std::integral<To>) {
    const V upper_bits = std::is_signed_v<From> ? reinterpret_cast<V>(x < From{}) : V{};
    return bits_as<To>(zip<Piece, 1, lanes>(x, upper_bits, std::make_index_sequence<lanes>{}));
  } else {
    // The instructions read the first lanes of a register of 16 bytes or more.
    const auto source = [x] {
      if constexpr (lanes == lane_count<Wide>) {
        return x;
      } else if constexpr (sizeof(V) == 16 && sizeof(From) == 1) {
        // In this form, bytes that come from memory are read by the widening itself.
        return bits_as<From>(Vector<long long, 2>{raw(x)[Piece], 0});
      } else if constexpr (sizeof(V) == 16) {
        return Piece == 0 ? x : bits_as<From>(_mm_unpackhi_epi64(raw(x), raw(x)));
      } else {
        return piece<Piece * lanes / 2, lanes / 2>(x);
      }
    }();
    if constexpr (std::integral<To>) {
      return bits_as<To>(extended<sizeof(Wide), sizeof(To)>(source));
    } else {
      return as_doubles<Wide>(source);
    }
  }
}

/// Floats as 32-bit integers, rounded to nearest or towards 0. NaN and all that is out of range give the lowest.
template <bool Round, class V>
inline auto as_integers(V x) {
  if constexpr (sizeof(V) == 16) return Round ? _mm_cvtps_epi32(x) : _mm_cvttps_epi32(x);
  if constexpr (sizeof(V) == 32) return Round ? _mm256_cvtps_epi32(x) : _mm256_cvttps_epi32(x);
  if constexpr (sizeof(V) == 64)
    return Round ? _mm512_maskz_cvtps_epi32(0xFFFF, x) : _mm512_maskz_cvttps_epi32(0xFFFF, x);
}

/// Sixteen 32-bit integers, clamped to the range of a byte, in one register.
template <class To, class V, std::size_t Count>
inline auto saturated_bytes(const V (&x)[Count]) {
  const auto bytes_of = [](auto a, auto b) {
    return std::is_signed_v<To> ? _mm_packs_epi16(a, b) : _mm_packus_epi16(a, b);
  };
  if constexpr (sizeof(V) == 16) {
    return bytes_of(_mm_packs_epi32(raw(x[0]), raw(x[1])), _mm_packs_epi32(raw(x[2]), raw(x[3])));
  } else if constexpr (sizeof(V) == 32) {
    // Each half of a register is packed by itself, which leaves the middle two groups of four swapped.
    const auto words = _mm256_packs_epi32(raw(x[0]), raw(x[1]));
    return _mm_shuffle_epi32(bytes_of(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)),
                             0b11'01'10'00);
  } else if constexpr (std::is_signed_v<To>) {
    return _mm512_maskz_cvtsepi32_epi8(0xFFFF, raw(x[0]));
  } else {
    return _mm512_maskz_cvtusepi32_epi8(0xFFFF, raw(x[0] > 0 ? x[0] : 0));
  }
}

/// Stores to an address that is a multiple of the register's size, without reading its line into the caches first.
template <class V>
inline void store_past_cache(void* to, V x) {
  if constexpr (sizeof(V) == 16) _mm_stream_si128(static_cast<__m128i*>(to), raw(x));
  if constexpr (sizeof(V) == 32) _mm256_stream_si256(static_cast<__m256i*>(to), raw(x));
  if constexpr (sizeof(V) == 64) _mm512_stream_si512(static_cast<__m512i*>(to), raw(x));
}

/// Within each group of 16 bytes, byte n is byte `order[n]` of `x`, or 0 if that has its top bit set.
template <class V>
inline V shuffled_bytes(V x, V order) {
  if constexpr (sizeof(V) == 16) return bits_as<LaneOf<V>>(_mm_shuffle_epi8(raw(x), raw(order)));
  if constexpr (sizeof(V) == 32) return bits_as<LaneOf<V>>(_mm256_shuffle_epi8(raw(x), raw(order)));
  if constexpr (sizeof(V) == 64) return bits_as<LaneOf<V>>(_mm512_shuffle_epi8(raw(x), raw(order)));
}

#if SINTER_AVX2
/// The words of 4 bytes that lie `Scale` times `places` bytes after `base`.
template <int Scale, class V>
inline V gathered_words(const void* base, V places) {
  const auto* const words = static_cast<const int*>(base);
#if SINTER_AVX512
  if constexpr (sizeof(V) == 64)
    return bits_as<std::int32_t>(_mm512_mask_i32gather_epi32(raw(V{}), -1, raw(places), words, Scale));
#endif
  if constexpr (sizeof(V) == 32) return reinterpret_cast<V>(_mm256_i32gather_epi32(words, raw(places), Scale));
}
#endif

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
