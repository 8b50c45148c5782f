// Transcendental functions of a register of floats.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET::maths {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
/// Adding this rounds a small float to a whole number, which is left in the sum's low bits.
inline constexpr float rounder = 0x1.8p23F;
// The first part has so few digits that its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.62e4p-1F;
inline constexpr float ln2_low = 0x1.7f7d1cp-20F;

template <const auto& Coefficients, std::size_t First = 0, class V>
inline V polynomial([[maybe_unused]] V x) {
  constexpr float first = Coefficients[First];
  if constexpr (First + 1 == Coefficients.size()) {
    return filled<V>(first);
  } else {
    return times_plus(polynomial<Coefficients, First + 1>(x), x, filled<V>(first));
  }
}

template <class V>
inline V scaled_plus(V x, float scale, V addend) {
  return times_plus(x, filled<V>(scale), addend);
}

/// x = exponent * ln 2 + rest, where the rest is at most half of ln 2.
template <class V>
struct Octaves {
  explicit Octaves(V x)
      : sum(scaled_plus(x, 0x1.715476p0F, filled<V>(rounder))),
        exponent(sum - rounder),
        rest(scaled_plus(exponent, -ln2_low, scaled_plus(exponent, -ln2_high, x))) {}

  /// What to add to a float's bits to multiply it by 2 to the exponent.
  [[nodiscard]] auto exponent_bits() const { return unsigned_bits(sum) << 23; }

  V sum;
  V exponent;
  V rest;
};

/// Results that would be denormal are 0, since processors take a hundred times as long over those.
template <class V>
inline V exp(V x) {
  constexpr float lowest = -87.33654F;
#if SINTER_AVX512
  const Octaves<V> split(smaller(x, filled<V>(89)));
#else
  const Octaves<V> split(x);
#endif
  const V fraction = polynomial<ir::polynomials::exp>(split.rest);
#if SINTER_AVX512
  return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x, filled<V>(lowest), _CMP_NLT_UQ), fraction, split.exponent);
#else
  const V finite = bits_as<float>((unsigned_bits(fraction) + split.exponent_bits()) & unsigned_bits(x >= lowest));
  return x <= 88.72283F ? finite : x + infinity;
#endif
}

template <class V>
inline V expm1(V x) {
  const Octaves<V> split(clamped(x, -20, 89));
  const V r = split.rest;
  const V small = times_plus(r * r, polynomial<ir::polynomials::expm1>(r), r);
  // Half the power of two, which stays finite at the top of the range.
  const V half = bits_as<float>(split.exponent_bits() + 0x3F000000);
  return magnitude(x) < 0x1p-25F ? x : 2 * times_plus(half, small, half - 0.5F);
}

/// A positive x as 2 to the exponent, times a fraction within a factor of sqrt(2) of 1.
template <class V>
struct Binade {
  explicit Binade(V x) {
    const auto denormal = x < std::numeric_limits<float>::min();
    // A denormal's bits count units of 2 to the -149.
    const auto bits = unsigned_bits(denormal ? __builtin_convertvector(signed_bits(x), V) : x);
    const auto octave = signed_bits(bits - 0x3F3504F3) >> 23;
    fraction = bits_as<float>(bits - (unsigned_bits(octave) << 23));
    exponent = __builtin_convertvector(denormal ? octave - 149 : octave, V);
  }

  V fraction;
  V exponent;
};

/// log(x) + `correction`.
template <class V>
inline V log(V x, V correction = V{}) {
  const Binade<V> split(x);
  const V f = split.fraction - 1;
  const V curve = polynomial<ir::polynomials::log>(f);
  const V small = times_plus(f * f, curve, scaled_plus(split.exponent, ln2_low, correction));
  const V result = scaled_plus(split.exponent, ln2_high, small + f);
  return x > 0 ? (x < infinity ? result : x) : (x == 0 ? filled<V>(-infinity) : filled<V>(not_a_number));
}

template <class V>
inline V log1p(V x) {
  const V sum = 1 + x;
  return magnitude(x) < 0x1p-25F ? x : log(sum, (x - (sum - 1)) / sum);
}

template <class V>
inline V tanh(V x) {
  const V grown = expm1(2 * smaller(magnitude(x), filled<V>(10)));
  return flip_sign(grown / (grown + 2), x);
}

template <class V>
inline V erf(V x) {
  const V size = smaller(magnitude(x), filled<V>(4));
  const V slope = polynomial<ir::polynomials::erf>(size * size);
  const V log_of_tail = polynomial<ir::polynomials::erf_tail>(size - 1);
  return flip_sign(size < 1 ? times_plus(size, slope, size) : 1 - exp(log_of_tail), x);
}

/// Past this, three floats of pi are too few.
inline constexpr float largest_reduced_angle = 0x1p17F;

template <bool Cosine, class V>
[[gnu::noinline, gnu::cold]] V with_huge_angles(V result, V x) {
  for (int lane = 0; lane < lane_count<V>; ++lane) {
    if (!(magnitude(x)[lane] > largest_reduced_angle)) continue;
    result[lane] = static_cast<float>(Cosine ? __builtin_cos(x[lane]) : __builtin_sin(x[lane]));
  }
  return result;
}

template <bool Cosine, class V>
inline V sine(V x) {
  const V size = magnitude(x);
  const V sum = scaled_plus(size, 0x1.45f306p-1F, filled<V>(rounder));
  const V quarters = sum - rounder;
  V r;
  if constexpr (has_fused_multiply_add) {
    r = scaled_plus(quarters, 0x1.ee59dap-50F,
                    scaled_plus(quarters, 0x1.777a5cp-25F, scaled_plus(quarters, -0x1.921fb6p0F, size)));
  } else {
    using Wide = Vector<double, lane_count<V>>;
    const Wide turns = __builtin_convertvector(quarters, Wide);
    r = __builtin_convertvector(
        __builtin_convertvector(size, Wide) - turns * 0x1.921fb544p0 - turns * 0x1.0b4611a626331p-34, V);
  }
  const V square = r * r;
  const V odd = times_plus(r * square, polynomial<ir::polynomials::sin>(square), r);
  const V even = polynomial<ir::polynomials::cos>(square);
  const auto quadrant = unsigned_bits(sum) + (Cosine ? 1 : 0);
  V result = flip_sign((quadrant & 1) != 0 ? even : odd, bits_as<float>(quadrant << 30));
  if (!Cosine) result = flip_sign(result, x);
  return any_lane(size > largest_reduced_angle) ? with_huge_angles<Cosine>(result, x) : result;
}

/// `base` to the power `y`, for a positive finite base. The logarithm needs more digits than a float has.
template <class V>
inline V positive_pow(V base, V y) {
  using Wide = Vector<double, lane_count<V>>;
  constexpr double ln2 = 0x1.62e42fefa39efp-1;
  const Binade<V> split(base);
  const Wide fraction = __builtin_convertvector(split.fraction, Wide);
  const Wide s = (fraction - 1) / (fraction + 1);
  const Wide z = s * s;
  const Wide log = s * (2 + z * (2. / 3 + z * (2. / 5 + z * (2. / 7 + z * (2. / 9 + z * (2. / 11))))));
  const Wide power =
      __builtin_convertvector(y, Wide) * (__builtin_convertvector(split.exponent, Wide) + log * (1 / ln2));
  const V estimate = __builtin_convertvector(power, V);
  const V sum = clamped(estimate, -160, 160) + rounder;
  const Wide r = (power - __builtin_convertvector(sum - rounder, Wide)) * ln2;
  const Wide tail = 1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040 + r * (1. / 40320))));
  const V rest = __builtin_convertvector(1 + r * (1 + r * (0.5 + r * (1. / 6 + r * tail))), V);
  // In two factors, since the power of two may lie outside a float's range.
  const auto exponent = signed_bits(unsigned_bits(sum) << 22) >> 22;
  const auto power_of_two = [](auto n) { return bits_as<float>(unsigned_bits(n + 127) << 23); };
  const V result = rest * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
  return estimate > 160 ? filled<V>(infinity) : estimate < -160 ? V{} : result;
}

template <class V>
inline V pow(V x, V y) {
  const V base = magnitude(x);
  const V at_limit = (base == 0) == (y < 0) ? filled<V>(infinity) : V{};
  V result = ((base == 0) | (base == infinity)) ? at_limit : positive_pow(base, y);
  result = base == 1 ? base : result;
  const auto whole = rounded(y) == y;
  result = (whole & (rounded(y * 0.5F) != y * 0.5F)) ? flip_sign(result, x) : result;
  result = (((x < 0) & (base < infinity) & ~whole) | (x != x) | (y != y)) ? filled<V>(not_a_number) : result;
  return ((y == 0) | (x == 1)) ? filled<V>(1) : result;
}

template <class V>
inline V atan2(V y, V x) {
  const V rise = magnitude(y);
  const V run = magnitude(x);
  const V low = smaller(rise, run);
  const V high = larger(rise, run);
  const V t = high == 0 ? high : low == high ? filled<V>(1) : low / high;
  const V square = t * t;
  const V curve = polynomial<ir::polynomials::atan>(square);
  V angle = times_plus(t * square, curve, t);
  angle = rise > run ? 0x1.921fb6p0F - (angle + 0x1.777a5cp-25F) : angle;
  angle = signed_bits(x) < 0 ? 0x1.921fb6p1F - (angle + 0x1.777a5cp-24F) : angle;
  return flip_sign(angle, y);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET::maths
