// What each primitive of ir/primitives.hpp does to packs.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// The C library's function. A call for each lane serves `double`, and what has no vector form.
template <Primitive P>
[[gnu::noinline]] double library_function(double x, double y = 0) {
  switch (P) {
    case Primitive::remainder: return __builtin_fmod(x, y);
    case Primitive::exp: return __builtin_exp(x);
    case Primitive::expm1: return __builtin_expm1(x);
    case Primitive::log: return __builtin_log(x);
    case Primitive::log1p: return __builtin_log1p(x);
    case Primitive::sin: return __builtin_sin(x);
    case Primitive::cos: return __builtin_cos(x);
    case Primitive::tanh: return __builtin_tanh(x);
    case Primitive::erf: return __builtin_erf(x);
    case Primitive::pow: return __builtin_pow(x, y);
    default: return __builtin_atan2(x, y);
  }
}

template <bool Subtract, class V>
inline V saturating_sum(V a, V b) {
  if constexpr (sizeof(LaneOf<V>) <= 2 && is_native<V>) {
    return saturating_narrow_sum<Subtract>(a, b);
  } else if constexpr (std::is_unsigned_v<LaneOf<V>>) {
    return Subtract ? a - smaller(a, b) : a + smaller(~a, b);
  } else {
    using Limits = std::numeric_limits<LaneOf<V>>;
    const V wrapped = Subtract ? minus(a, b) : plus(a, b);
    const V overflow = (Subtract ? a ^ b : ~(a ^ b)) & (a ^ wrapped);
    return overflow < 0 ? (a < 0 ? filled<V>(Limits::min()) : filled<V>(Limits::max())) : wrapped;
  }
}

template <bool Left, class V>
inline V shifted(V x, V count) {
  constexpr LaneOf<V> last = 8 * sizeof(LaneOf<V>) - 1;
  const auto distance = unsigned_bits(count);
  if constexpr (!Left && std::is_signed_v<LaneOf<V>>) {
    return x >> reinterpret_cast<V>(distance > last ? last : distance);
  } else {
    const auto bits = unsigned_bits(x);
    return reinterpret_cast<V>(distance > last ? 0 : (Left ? bits << (distance & last) : bits >> (distance & last)));
  }
}

template <class V>
inline V exponent_of(V x) {
  constexpr ir::FloatBits bits = ir::float_bits(type_of<LaneOf<V>>);
  constexpr auto counter = static_cast<LaneOf<V>>(bits.counter());
  const auto field = unsigned_bits(magnitude(x)) >> bits.fraction;
  return reinterpret_cast<V>(field | unsigned_bits(filled<V>(counter))) - (counter + bits.bias);
}

template <class V>
inline V two_to_the(V power) {
  constexpr ir::FloatBits bits = ir::float_bits(type_of<LaneOf<V>>);
  constexpr auto counter = static_cast<LaneOf<V>>(bits.counter());
  return reinterpret_cast<V>(unsigned_bits(power + (counter + bits.bias)) << bits.fraction);
}

/// The primitives that keep the type and work register by register.
template <Primitive P, class V>
inline V primitive(V a, [[maybe_unused]] V b = V{}, [[maybe_unused]] V c = V{}) {
  using T = LaneOf<V>;
  // clang-format off
  if constexpr (P == Primitive::add) return plus(a, b);
  else if constexpr (P == Primitive::subtract) return minus(a, b);
  else if constexpr (P == Primitive::multiply) return times(a, b);
  else if constexpr (P == Primitive::divide) return a / b;
  else if constexpr (P == Primitive::multiply_add) return times_plus(a, b, c);
  else if constexpr (P == Primitive::negate) return std::integral<T> ? minus(V{}, a) : -a;
  else if constexpr (P == Primitive::abs) return magnitude(a);
  else if constexpr (P == Primitive::maximum) return larger(a, b);
  else if constexpr (P == Primitive::minimum) return smaller(a, b);
  else if constexpr (P == Primitive::add_sat) return saturating_sum<false>(a, b);
  else if constexpr (P == Primitive::sub_sat) return saturating_sum<true>(a, b);
  else if constexpr (P == Primitive::bit_and) return a & b;
  else if constexpr (P == Primitive::bit_or) return a | b;
  else if constexpr (P == Primitive::bit_xor) return a ^ b;
  else if constexpr (P == Primitive::bit_not) return ~a;
  else if constexpr (P == Primitive::shift_left) return shifted<true>(a, b);
  else if constexpr (P == Primitive::shift_right) return shifted<false>(a, b);
  else if constexpr (P == Primitive::sqrt) return square_root(a);
  else if constexpr (P == Primitive::rsqrt) return 1 / square_root(a);
  else if constexpr (P == Primitive::floor) return rounded_down(a);
  else if constexpr (P == Primitive::ceil) return rounded_up(a);
  else if constexpr (P == Primitive::round) return rounded(a);
  else if constexpr (P == Primitive::copysign) return flip_sign(magnitude(a), b);
  else if constexpr (P == Primitive::exponent) return exponent_of(a);
  else if constexpr (P == Primitive::power_of_two) return two_to_the(a);
  else if constexpr (P == Primitive::remainder || std::same_as<T, double>) return lane_by_lane(library_function<P>, a, b);
  else if constexpr (P == Primitive::exp) return maths::exp(a);
  else if constexpr (P == Primitive::expm1) return maths::expm1(a);
  else if constexpr (P == Primitive::log) return maths::log(a);
  else if constexpr (P == Primitive::log1p) return maths::log1p(a);
  else if constexpr (P == Primitive::sin) return maths::sine<false>(a);
  else if constexpr (P == Primitive::cos) return maths::sine<true>(a);
  else if constexpr (P == Primitive::tanh) return maths::tanh(a);
  else if constexpr (P == Primitive::erf) return maths::erf(a);
  else if constexpr (P == Primitive::pow) return maths::pow(a, b);
  else return maths::atan2(a, b);
  // clang-format on
}

template <Integer T>
inline Pack<T> integer_quotient(const Pack<T>& a, const Pack<T>& b) {
  if constexpr (sizeof(T) == 8) {
    const auto divide = [](T x, T y) { return y == 0 ? 0 : y == -1 ? static_cast<T>(0 - Unsigned<8>(x)) : x / y; };
    return each_part<T>([divide](auto x, auto y) { return lane_by_lane(divide, x, y); }, a, b);
  } else {
    // A float with digits to spare cannot round a quotient up to the next whole number.
    using Real = std::conditional_t<sizeof(T) == 4, double, float>;
    const auto divide = [](auto x, auto y) {
      const auto quotient = x / y;
      return y == 0 ? 0 : quotient == Real{0x1p31} ? x : quotient;
    };
    return convert<T>(each_part<Real>(divide, convert<Real>(a), convert<Real>(b)));
  }
}

template <Integer T>
inline Pack<T> saturating_product(const Pack<T>& a, const Pack<T>& b) {
  if constexpr (sizeof(T) == 8) {
    const auto multiply = [](T x, T y) {
      T product = 0;
      if (!__builtin_mul_overflow(x, y, &product)) return product;
      return (x < 0) != (y < 0) ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
    };
    return each_part<T>([multiply](auto x, auto y) { return lane_by_lane(multiply, x, y); }, a, b);
  } else {
    using Wide = Resized<T, 2 * sizeof(T)>;
    return saturate<T>(each_part<Wide>([](auto x, auto y) { return x * y; }, convert<Wide>(a), convert<Wide>(b)));
  }
}

template <Primitive P, class T, std::same_as<Pack<T>>... Rest>
inline auto compute(Do<P> tag, const Pack<T>& first, const Rest&... rest) {
  constexpr bool shifts = P == Primitive::shift_left || P == Primitive::shift_right;
  if constexpr (P == Primitive::less) {
    return compare([](auto a, auto b) { return a < b; }, first, rest...);
  } else if constexpr (P == Primitive::less_equal) {
    return compare([](auto a, auto b) { return a <= b; }, first, rest...);
  } else if constexpr (P == Primitive::equal) {
    return compare([](auto a, auto b) { return a == b; }, first, rest...);
  } else if constexpr (P == Primitive::divide && std::integral<T>) {
    return integer_quotient(first, rest...);
  } else if constexpr (P == Primitive::remainder && std::integral<T>) {
    const auto left_over = [](auto quotient, auto a, auto b) { return b == 0 ? b : minus(a, times(quotient, b)); };
    return each_part<T>(left_over, integer_quotient(first, rest...), first, rest...);
  } else if constexpr (P == Primitive::mul_sat) {
    return saturating_product(first, rest...);
  } else if constexpr (shifts && SINTER_X86 && sizeof(T) < 4) {
    // x86 shifts narrow lanes only by one count for all.
    return convert<T>(compute(tag, convert<std::int32_t>(first), convert<std::int32_t>(rest)...));
  } else {
    return each_part<T>([](auto... parts) { return primitive<P>(parts...); }, first, rest...);
  }
}

template <std::size_t Bytes, class T>
inline Pack<T> compute(Do<Primitive::select> /*tag*/, const Mask<Bytes>& mask, const Pack<T>& a, const Pack<T>& b) {
  return each_part<T>([](auto set, auto x, auto y) { return set ? x : y; }, mask_bits<sizeof(T)>(mask), a, b);
}

template <Primitive P, std::size_t Bytes, std::size_t... Rest>
inline Mask<Bytes> compute(Do<P> tag, const Mask<Bytes>& first, const Mask<Rest>&... rest) {
  if constexpr (P == Primitive::select) {
    return {{}, compute(tag, first, mask_bits<Bytes>(rest)...)};
  } else {
    return {{}, compute(tag, first.bits, mask_bits<Bytes>(rest)...)};
  }
}

template <class To, class From>
inline auto compute(Cast<To> /*tag*/, const Pack<From>& x) {
  if constexpr (std::same_as<To, bool>) {
    return compare([](auto part) { return part != 0; }, x);
  } else if constexpr (ShortFloating<To>) {
    return decode<To>(encode<To>(to_float_for_rounding(x)));
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    return float_to_integer<To, false>(x);
  } else {
    return convert<To>(x);
  }
}

template <class To, std::size_t Bytes>
inline auto compute(Cast<To> /*tag*/, const Mask<Bytes>& mask) {
  if constexpr (std::same_as<To, bool>) {
    return mask;
  } else {
    return compute(Do<Primitive::select>{}, mask, pack_of(Compute<To>{1}), pack_of(Compute<To>{0}));
  }
}

template <class To, class From>
inline Pack<To> compute(SaturateCast<To> /*tag*/, const Pack<From>& x) {
  if constexpr (std::floating_point<From>) {
    return float_to_integer<To, true>(x);
  } else {
    return saturate<To>(x);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
