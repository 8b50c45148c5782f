// Conversions between packs of any two element types.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class T, std::size_t Bytes>
using Resized = std::conditional_t<std::is_signed_v<T>, Signed<Bytes>, Unsigned<Bytes>>;

/// The same number of lanes, or one half of them, as a register of a wider type.
template <class Wide, int Piece, class V>
inline Wide promoted(V x) {
  using From = LaneOf<V>;
  using To = LaneOf<Wide>;
  if constexpr (sizeof(To) > sizeof(From) && (std::integral<From> || std::floating_point<To>)&&is_native<V> &&
                is_native<Wide>) {
    return widened<Wide, Piece>(x);
  } else {
    return __builtin_convertvector(piece<Piece * lane_count<Wide>, lane_count<Wide>>(x), Wide);
  }
}

template <class To, class From, std::size_t... Part>
inline Pack<To> widen(const Pack<From>& x, std::index_sequence<Part...> /*parts*/) {
  constexpr int pieces = Pack<To>::part_count / Pack<From>::part_count;
  return {{}, {promoted<typename Pack<To>::Part, Part % pieces>(x.parts[Part / pieces])...}};
}

/// To a type of half the width.
template <class To, class From>
inline Pack<To> narrow(const Pack<From>& x) {
  constexpr auto lanes = std::make_index_sequence<Pack<To>::part_size>{};
  using Half = Vector<To, Pack<From>::part_size>;
  Pack<To> result;
#pragma GCC unroll 8
  for (int part = 0; part < Pack<To>::part_count; ++part) {
    if constexpr (Pack<To>::part_count == Pack<From>::part_count) {
      result.parts[part] = __builtin_convertvector(x.parts[part], Half);
    } else if constexpr (std::integral<To> && std::integral<From>) {
      result.parts[part] = every<2>(bits_as<To>(x.parts[2 * part]), bits_as<To>(x.parts[2 * part + 1]), lanes);
    } else {
      result.parts[part] = every<1>(__builtin_convertvector(x.parts[2 * part], Half),
                                    __builtin_convertvector(x.parts[2 * part + 1], Half), lanes);
    }
  }
  return result;
}

/// `static_cast` of each lane. Compilers do well only with steps that keep, double or halve the width.
template <class To, class From>
inline Pack<To> convert(const Pack<From>& x) {
  constexpr bool integers = std::integral<To> && std::integral<From>;
  if constexpr (std::same_as<To, From>) {
    return x;
#if SINTER_AVX512
  } else if constexpr (integers && sizeof(From) == 4 && sizeof(To) == 1) {
    return {{}, {bits_as<To>(_mm512_maskz_cvtepi32_epi8(0xFFFF, reinterpret_cast<__m512i>(x.parts[0])))}};
#elif SINTER_X86
  } else if constexpr (integers && sizeof(From) == 4 && sizeof(To) == 1) {
    const auto low_bytes = each_part<From>([](auto part) { return part & 0xFF; }, x);
    return {{}, {bits_as<To>(saturated_bytes<std::uint8_t>(low_bytes.parts))}};
#endif
  } else if constexpr (!integers && (sizeof(From) < 4 || sizeof(To) < 4)) {
    return convert<To>(convert<std::int32_t>(x));
  } else if constexpr (sizeof(To) > 2 * sizeof(From) && !(SINTER_AVX2 && sizeof(To) == 4)) {
    return convert<To>(convert<Resized<From, sizeof(To) / 2>>(x));
  } else if constexpr (sizeof(From) > 2 * sizeof(To)) {
    return convert<To>(convert<Signed<sizeof(From) / 2>>(x));
  } else if constexpr (sizeof(To) >= sizeof(From)) {
    return widen<To>(x, std::make_index_sequence<Pack<To>::part_count>{});
  } else {
    return narrow<To>(x);
  }
}

template <std::size_t To, std::size_t From>
inline Pack<Signed<To>> mask_bits(const Mask<From>& mask) {
  return convert<Signed<To>>(mask.bits);
}

template <class F, class T, class... Rest>
inline Mask<sizeof(T)> compare(F function, const Pack<T>& first, const Rest&... rest) {
  return {{}, each_part<Signed<sizeof(T)>>(function, first, rest...)};
}

template <class T>
inline Pack<T> clamped_pack(const Pack<T>& x, T low, T high) {
  return each_part<T>([low, high](auto part) { return clamped(part, low, high); }, x);
}

/// Clamps an integer to the range of `To`.
template <class To, class From>
inline Pack<To> saturate(const Pack<From>& x) {
#if SINTER_NEON64
  if constexpr (std::same_as<From, std::int32_t> && sizeof(To) == 1) {
    return saturate<To>(saturate<std::int16_t>(x));
  } else if constexpr (std::same_as<From, std::int32_t> && std::same_as<To, std::int16_t>) {
    return {{},
            {vqmovn_high_s32(vqmovn_s32(x.parts[0]), x.parts[1]), vqmovn_high_s32(vqmovn_s32(x.parts[2]), x.parts[3])}};
  } else if constexpr (std::same_as<From, std::int16_t> && std::same_as<To, std::int8_t>) {
    return {{}, {vqmovn_high_s16(vqmovn_s16(x.parts[0]), x.parts[1])}};
  } else if constexpr (std::same_as<From, std::int16_t> && std::same_as<To, std::uint8_t>) {
    return {{}, {vqmovun_high_s16(vqmovun_s16(x.parts[0]), x.parts[1])}};
  }
#elif SINTER_X86
  if constexpr (std::same_as<From, std::int32_t> && sizeof(To) == 1)
    return {{}, {bits_as<To>(saturated_bytes<To>(x.parts))}};
#endif
  constexpr auto low = std::max<std::int64_t>(std::numeric_limits<To>::min(), std::numeric_limits<From>::min());
  constexpr auto high = std::min<std::int64_t>(std::numeric_limits<To>::max(), std::numeric_limits<From>::max());
  return convert<To>(clamped_pack<From>(x, low, high));
}

/// Rounds or truncates, clamps, and turns NaN into 0.
template <class To, bool Round, class From>
inline Pack<To> float_to_integer(const Pack<From>& x) {
  using Limits = std::numeric_limits<To>;
#if SINTER_NEON64
  if constexpr (std::same_as<From, float> && sizeof(To) <= 4) {
    return saturate<To>(
        each_part<std::int32_t>([](auto part) { return Round ? vcvtnq_s32_f32(part) : vcvtq_s32_f32(part); }, x));
  }
#elif SINTER_X86
  if constexpr (std::same_as<From, float> && sizeof(To) == 1) {
    // NaN ends as the lowest value, which is right only for an unsigned type.
    const auto whole = [](auto part, auto limit) {
      return as_integers<Round>(smaller_or_second(limit, Limits::is_signed ? (part == part ? part : 0) : part));
    };
    return saturate<To>(each_part<std::int32_t>(whole, x, pack_of(From{Limits::max()})));
  }
#endif
  constexpr bool exact = Limits::digits <= std::numeric_limits<From>::digits;
  // Where `From` cannot hold the largest integer, this is the power of two just past it.
  constexpr auto top = static_cast<From>(Limits::max());
  constexpr From highest = exact ? top : top * (1 - std::numeric_limits<From>::epsilon() / 2);
  const auto numbers =
      each_part<From>([](auto part) { return (Limits::is_signed ? part == part : part > 0) ? part : 0; }, x);
  const auto capped =
      each_part<From>([](auto part, auto limit) { return smaller(part, limit); }, numbers, pack_of(highest));
  const auto inside = Limits::is_signed ? clamped_pack(numbers, static_cast<From>(Limits::min()), highest) : capped;
  if constexpr (Round && sizeof(To) < 4 && std::same_as<From, float>) {
    // The sum's low bits are the rounded value.
    return convert<To>(each_part<std::int32_t>([](auto part) { return part + 0x1.8p23F; }, inside));
  } else {
    auto whole = convert<To>(each_part<From>([](auto part) { return Round ? rounded(part) : part; }, inside));
    if constexpr (exact) return whole;
    const auto past =
        mask_bits<sizeof(To)>(compare([](auto part, auto limit) { return part >= limit; }, x, pack_of(top)));
    return each_part<To>([](auto over, auto part) { return over ? Limits::max() : part; }, past, whole);
  }
}

/// Rounds to odd, so that a second rounding to fewer digits gives what a single one would.
template <class From>
inline Pack<float> to_float_for_rounding(const Pack<From>& x) {
  if constexpr (std::same_as<From, float> || sizeof(From) < 4) {
    return convert<float>(x);
  } else if constexpr (std::same_as<From, std::int64_t>) {
    return to_float_for_rounding(
        convert<double>(each_part<From>([](auto part) { return lane_by_lane(within_double<From>, part); }, x)));
  } else {
    constexpr std::int64_t dropped = (1 << 29) - 1;
    const auto sticky = [](auto part) {
      const auto bits = unsigned_bits(part);
      return (bits | ((bits & dropped) + dropped)) & ~std::uint64_t{dropped};
    };
    return convert<float>(each_part<double>(sticky, convert<double>(x)));
  }
}

template <ShortFloating T>
inline Pack<float> decode(const Pack<std::uint16_t>& x) {
  if constexpr (std::same_as<T, bfloat16>) {
    return each_part<float>([](auto part) { return part << 16; }, convert<std::uint32_t>(x));
  } else {
#if SINTER_AVX512
    return {{}, {_mm512_maskz_cvtph_ps(0xFFFF, reinterpret_cast<__m256i>(x.parts[0]))}};
#elif SINTER_AVX2
    const auto halves = reinterpret_cast<__m256i>(x.parts[0]);
    return {{},
            {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)), _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))}};
#elif SINTER_NEON64
    const float16x8_t low = vreinterpretq_f16_u16(x.parts[0]);
    const float16x8_t high = vreinterpretq_f16_u16(x.parts[1]);
    return {{},
            {vcvt_f32_f16(vget_low_f16(low)), vcvt_high_f32_f16(low), vcvt_f32_f16(vget_low_f16(high)),
             vcvt_high_f32_f16(high)}};
#else
    const auto widened = [](auto half) {
      const auto shifted = (half & 0x7FFF) << 13;
      const auto denormal = unsigned_bits(bits_as<float>(shifted + 0x38800000) - 0x1p-14F);
      const auto finite = shifted < 0x00800000 ? denormal : shifted + 0x38000000;
      return (shifted >= 0x0F800000 ? shifted | 0x7F800000 : finite) | (half & 0x8000) << 16;
    };
    return each_part<float>(widened, convert<std::uint32_t>(x));
#endif
  }
}

/// Rounds to nearest even.
template <ShortFloating T>
inline Pack<std::uint16_t> encode(const Pack<float>& x) {
  if constexpr (std::same_as<T, bfloat16>) {
    const auto upper_half = [](auto part) {
      const auto bits = unsigned_bits(part);
      return (part == part ? bits + 0x7FFF + (bits >> 16 & 1) : bits | 0x00400000) >> 16;
    };
    return convert<std::uint16_t>(each_part<std::uint32_t>(upper_half, x));
  } else {
#if SINTER_AVX512
    return {{}, {bits_as<std::uint16_t>(_mm512_maskz_cvtps_ph(0xFFFF, x.parts[0], 0))}};
#elif SINTER_AVX2
    return {{},
            {bits_as<std::uint16_t>(_mm256_set_m128i(_mm256_cvtps_ph(x.parts[1], 0), _mm256_cvtps_ph(x.parts[0], 0)))}};
#elif SINTER_NEON64
    return {{},
            {vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.parts[0]), x.parts[1])),
             vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.parts[2]), x.parts[3]))}};
#else
    const auto narrowed = [](auto part) {
      const auto bits = unsigned_bits(magnitude(part));
      const auto denormal = unsigned_bits(magnitude(part) + 0.5F) - 0x3F000000;
      const auto normal = (bits - 0x38000000 + 0xFFF + (bits >> 13 & 1)) >> 13;
      const auto number = bits >= 0x47800000 ? 0x7C00 : bits < 0x38800000 ? denormal : normal;
      return (bits > 0x7F800000 ? 0x7E00 : number) | (unsigned_bits(part) >> 16 & 0x8000);
    };
    return convert<std::uint16_t>(each_part<std::uint32_t>(narrowed, x));
#endif
  }
}

/// Sixteen stored elements, as lanes of their compute type.
template <Element T>
inline auto load_lanes(const void* from) {
  if constexpr (std::same_as<T, bool>) {
    return compare([](auto part) { return part != 0; }, load_pack(static_cast<const std::int8_t*>(from)));
#if SINTER_AVX2 && !SINTER_AVX512
  } else if constexpr (std::same_as<T, float16>) {
    // Two loads cost less than splitting one.
    const auto* const halves = static_cast<const __m128i*>(from);
    return Pack<float>{{}, {_mm256_cvtph_ps(_mm_loadu_si128(halves)), _mm256_cvtph_ps(_mm_loadu_si128(halves + 1))}};
#endif
  } else if constexpr (ShortFloating<T>) {
    return decode<T>(load_pack(static_cast<const std::uint16_t*>(from)));
  } else {
    return load_pack(static_cast<const T*>(from));
  }
}

/// One stored element, in all lanes.
template <Element T>
inline auto repeated_lanes(const void* from) {
  if constexpr (ShortFloating<T>) {
    return decode<T>(pack_of(load_scalar<std::uint16_t>(from)));
  } else {
    return pack_of(load_scalar<T>(from));
  }
}

/// The lanes that elements of `T` are stored from.
template <Element T>
using StoredLane =
    std::conditional_t<std::same_as<T, bool>, std::int8_t, std::conditional_t<ShortFloating<T>, std::uint16_t, T>>;

template <Element T, class L>
inline Pack<StoredLane<T>> stored_form(const L& x) {
  if constexpr (std::same_as<T, bool>) {
    return each_part<std::int8_t>([](auto part) { return part & 1; }, mask_bits<1>(x));
  } else if constexpr (ShortFloating<T>) {
    return encode<T>(x);
  } else {
    return x;
  }
}

template <Element T, class L>
inline void store_lanes(void* to, const L& x) {
  store_pack(static_cast<StoredLane<T>*>(to), stored_form<T>(x));
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
