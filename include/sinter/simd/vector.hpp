// One SIMD register, and the few operations on it that the compilers' vector operators lack.
#pragma once

// First, since it chooses Highway's target.
#include <sinter/core/config.hpp>

#include <hwy/highway.h>

#include <cstdint>
#include <limits>
#include <sinter/core/element.hpp>
#include <type_traits>
#include <utility>

#if HWY_ARCH_X86 && !SINTER_X86
#pragma message("Sinter is being built without SIMD and will be slow: add -march=native or -march=x86-64-v3")
#elif HWY_ARCH_ARM && !SINTER_NEON
#pragma message("Sinter is being built without SIMD and will be slow: add -mfpu=neon-vfpv4 -mfp16-format=ieee")
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

namespace hn = hwy::HWY_NAMESPACE;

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

template <std::size_t Bytes>
using Signed = hwy::SignedFromSize<Bytes>;
template <std::size_t Bytes>
using Unsigned = hwy::UnsignedFromSize<Bytes>;

/// Whether Highway has exact vector arithmetic for `V`. That of 32-bit Arm divides and takes roots by estimates.
template <class V>
inline constexpr bool is_native = SINTER_X86 || SINTER_NEON64 || (SINTER_NEON && std::integral<LaneOf<V>>);

template <class V>
inline constexpr bool has_fused_multiply_add = SINTER_AVX2 || SINTER_NEON64;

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
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  V value;
};

template <class V>
inline V load_vector(const void* from) {
  return static_cast<const Unaligned<V>*>(from)->value;
}

template <class V>
inline void store_vector(void* to, V x) {
  static_cast<Unaligned<V>*>(to)->value = x;
}

template <class V>
inline auto to_highway(V x) {
  using Wrapped = hn::Vec<hn::CappedTag<LaneOf<V>, lane_count<V>>>;
  return Wrapped{reinterpret_cast<decltype(Wrapped::raw)>(x)};
}

template <class V, class Wrapped>
inline V from_highway(Wrapped x) {
  return reinterpret_cast<V>(x.raw);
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

template <class V, std::size_t... Lane>
inline V rotated(V x, std::index_sequence<Lane...> /*lanes*/, auto distance) {
  return __builtin_shufflevector(x, x, (Lane ^ decltype(distance)::value)...);
}

/// Each group of 2 `Distance` lanes combined in pairs, with the result in all of them.
template <int Distance, class V, class F>
inline V fold_groups(V x, F combine) {
  if constexpr (Distance == 0) {
    return x;
  } else {
    const V partner = rotated(x, std::make_index_sequence<lane_count<V>>{}, std::integral_constant<int, Distance>{});
    return fold_groups<Distance / 2>(combine(x, partner), combine);
  }
}

/// All lanes combined in pairs.
template <class V, class F>
inline LaneOf<V> fold_lanes(V x, F combine) {
  return fold_groups<lane_count<V> / 2>(x, combine)[0];
}

/// Whether any lane of a comparison's result is set.
template <class V>
inline bool any_lane(V mask) {
  const auto lanes = signed_bits(mask);
  if constexpr (is_native<decltype(lanes)>) {
    const auto wrapped = to_highway(lanes);
    return !hn::AllFalse(hn::DFromV<decltype(wrapped)>{}, hn::MaskFromVec(wrapped));
  } else {
    return fold_lanes(lanes, [](auto a, auto b) { return a | b; }) != 0;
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
    return from_highway<V>(hn::Add(to_highway(a), to_highway(b)));
  } else {
    return a + b;
  }
}

template <class V>
inline V minus(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return reinterpret_cast<V>(unsigned_bits(a) - unsigned_bits(b));
  } else if constexpr (needs_intrinsic<V>) {
    return from_highway<V>(hn::Sub(to_highway(a), to_highway(b)));
  } else {
    return a - b;
  }
}

template <class V>
inline V times(V a, V b) {
  if constexpr (std::integral<LaneOf<V>>) {
    return reinterpret_cast<V>(unsigned_bits(a) * unsigned_bits(b));
  } else if constexpr (needs_intrinsic<V>) {
    return from_highway<V>(hn::Mul(to_highway(a), to_highway(b)));
  } else {
    return a * b;
  }
}

template <class V>
inline V times_plus(V a, V b, V c) {
  if constexpr (has_fused_multiply_add<V> && sizeof(V) <= vector_bytes && std::floating_point<LaneOf<V>>) {
    return from_highway<V>(hn::MulAdd(to_highway(a), to_highway(b), to_highway(c)));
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
  } else if constexpr (SINTER_X86 && is_native<V>) {
    // The instruction gives its second operand if either is NaN.
    return b == b ? from_highway<V>(hn::Max(to_highway(b), to_highway(a))) : b;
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
  } else if constexpr (SINTER_X86 && is_native<V>) {
    return b == b ? from_highway<V>(hn::Min(to_highway(b), to_highway(a))) : b;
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
    return from_highway<V>(hn::Sqrt(to_highway(x)));
  } else {
    return lane_by_lane([](auto lane) { return static_cast<decltype(lane)>(__builtin_sqrt(lane)); }, x);
  }
}

template <class V>
inline constexpr bool has_rounding = SINTER_AVX2 || SINTER_NEON64;

/// Ties go to even.
template <class V>
inline V rounded(V x) {
  if constexpr (has_rounding<V>) {
    return from_highway<V>(hn::Round(to_highway(x)));
  } else {
    // From here up every value is whole.
    constexpr LaneOf<V> whole = 1 / std::numeric_limits<LaneOf<V>>::epsilon();
    return magnitude(x) < whole ? flip_sign(magnitude(x) + whole - whole, x) : x;
  }
}

template <class V>
inline V rounded_down(V x) {
  if constexpr (has_rounding<V>) {
    return from_highway<V>(hn::Floor(to_highway(x)));
  } else {
    const V nearest = rounded(x);
    return nearest > x ? nearest - 1 : nearest;
  }
}

template <class V>
inline V rounded_up(V x) {
  if constexpr (has_rounding<V>) {
    return from_highway<V>(hn::Ceil(to_highway(x)));
  } else {
    return -rounded_down(-x);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
