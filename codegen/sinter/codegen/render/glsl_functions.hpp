// The functions that GLSL ES lacks, or whose own are too loose, or leave NaN and infinity undefined.
//
// They tell special values by their bits. A compiler may reorder float arithmetic, so whatever relies on the rounding
// of one step passes it through `exact`, which the compiler cannot see through. `mad` is a multiply-add that the
// renderer defines, and none needs it to be fused.
#pragma once

#include <sinter/codegen/render/listing.hpp>
#include <sinter/ir/polynomials.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct GlslFunction {
  std::string_view name;
  /// It may call those before it.
  std::string text;
};

/// A function that evaluates a polynomial.
inline GlslFunction polynomial_function(std::string_view name, std::span<const float> coefficients) {
  std::string sum = digits_of(Type::f32, coefficients.back());
  for (std::size_t k = coefficients.size() - 1; k-- > 0;)
    sum = join({"mad(", sum, ", x, ", digits_of(Type::f32, coefficients[k]), ")"});
  return {name, join({"float ", name, "(float x) { return ", sum, "; }"})};
}

inline List<GlslFunction> basic_glsl_functions() {
  return {{"exact", R"(// `opaque_zero` is 0, but only when the shader runs.
float exact(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ opaque_zero); })"},
          {"exact_test", R"(bool exact_test(bool holds) { return uint(holds) != opaque_zero; })"},
          {"size_bits", R"(uint size_bits(float x) { return floatBitsToUint(x) & 0x7FFFFFFFu; })"},
          {"sign_bit", R"(uint sign_bit(float x) { return floatBitsToUint(x) & 0x80000000u; })"},
          {"flip_sign", R"(float flip_sign(float x, uint bit) { return uintBitsToFloat(floatBitsToUint(x) ^ bit); })"},
          {"is_nan", R"(bool is_nan(float x) { return size_bits(x) > 0x7F800000u; })"},
          {"infinity", R"(float infinity() { return uintBitsToFloat(0x7F800000u); })"},
          {"not_a_number", R"(float not_a_number() { return uintBitsToFloat(0x7FC00000u); })"},
          {"copysign_f32",
           R"(float copysign_f32(float x, float y) { return uintBitsToFloat(size_bits(x) | sign_bit(y)); })"},
          {"max_f32", R"(float max_f32(float a, float b) { return mix(b, a, is_nan(b) || b < a); })"},
          {"min_f32", R"(float min_f32(float a, float b) { return mix(b, a, is_nan(b) || a < b); })"},
          {"mul_hi", R"(uint mul_hi(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
})"},
          {"divide_pairs", R"(uvec4 divide_pairs(uint a_low, uint a_high, uint b_low, uint b_high) {
  if ((a_high | b_high) == 0u) return uvec4(a_low / b_low, 0u, a_low % b_low, 0u);
  uvec2 quotient = uvec2(0u), rest = uvec2(a_low, a_high);
  int top_of_a = a_high != 0u ? 32 + findMSB(a_high) : findMSB(a_low);
  int top_of_b = b_high != 0u ? 32 + findMSB(b_high) : findMSB(b_low);
  for (int shift = top_of_a - top_of_b; shift >= 0; --shift) {
    uvec2 part = shift >= 32 ? uvec2(0u, b_low << (shift & 31))
                             : uvec2(b_low << shift, b_high << shift | b_low >> 1 >> (31 - shift));
    bool fits = part.y < rest.y || (part.y == rest.y && part.x <= rest.x);
    if (fits) rest = uvec2(rest.x - part.x, rest.y - part.y - uint(rest.x < part.x));
    quotient = uvec2(quotient.x << 1 | uint(fits), quotient.y << 1 | quotient.x >> 31);
  }
  return uvec4(quotient, rest);
})"},
          {"divide_f32", R"(// The reciprocal of the largest divisors would be flushed to 0.
float divide_f32(float a, float b) {
  float scale = mix(1.0, 2.3283064e-10, size_bits(b) > 0x71800000u);
  return exact(exact(a * scale) / exact(b * scale));
})"},
          {"times_two_to", R"(// In two steps, since the power of two may lie outside a float's range.
float times_two_to(float x, int power) {
  int first = power >> 1;
  return exact(exact(x * intBitsToFloat((first + 127) << 23)) * intBitsToFloat((power - first + 127) << 23));
})"},
          {"fmod_f32", R"(float fmod_f32(float a, float b) {
  uint x = size_bits(a), y = size_bits(b);
  if (x >= 0x7F800000u || y > 0x7F800000u || y == 0u) return not_a_number();
  if (x < y) return a;
  uint x_exponent = max(x >> 23, 1u), y_exponent = max(y >> 23, 1u);
  uint divisor = y - ((y_exponent - 1u) << 23);
  uint rest = (x - ((x_exponent - 1u) << 23)) % divisor;
  for (int left = int(x_exponent - y_exponent); left > 0; left -= 8) rest = (rest << min(left, 8)) % divisor;
  return flip_sign(times_two_to(float(rest), int(y_exponent) - 150), sign_bit(a));
})"},
          {"split_fours", R"(// A positive x is 4 to the power, times the result, which is from 1 to 4.
float split_fours(float x, out int power) {
  bool is_denormal = floatBitsToUint(x) < 0x00800000u;
  int bits = floatBitsToInt(is_denormal ? float(2 * floatBitsToInt(x)) : x);
  int fours = (bits - 0x3F800000) >> 24;
  power = is_denormal ? fours - 75 : fours;
  return intBitsToFloat(bits - (fours << 24));
})"},
          {"rsqrt_f32", R"(float rsqrt_f32(float x) {
  int power;
  float inverse = inversesqrt(split_fours(x, power));
  uint bits = floatBitsToUint(x);
  if (size_bits(x) == 0u) return flip_sign(infinity(), bits);
  if (bits >= 0x7F800000u) return bits == 0x7F800000u ? 0.0 : not_a_number();
  return intBitsToFloat(floatBitsToInt(inverse) - (power << 23));
})"},
          {"sqrt_f32", R"(// One of Newton's steps makes the root of a square exact.
float sqrt_f32(float x) {
  int power;
  float reduced = split_fours(x, power);
  float inverse = exact(inversesqrt(reduced));
  float root = exact(reduced * inverse);
  root += exact(reduced - root * root) * (0.5 * inverse);
  uint bits = floatBitsToUint(x);
  if (size_bits(x) == 0u || bits == 0x7F800000u) return x;
  return bits > 0x7F800000u ? not_a_number() : intBitsToFloat(floatBitsToInt(root) + (power << 23));
})"}};
}

inline List<GlslFunction> exponential_glsl_functions() {
  namespace polynomials = ir::polynomials;
  return {polynomial_function("exp_curve", polynomials::exp),
          polynomial_function("expm1_curve", polynomials::expm1),
          polynomial_function("log_curve", polynomials::log),
          polynomial_function("erf_curve", polynomials::erf),
          polynomial_function("erf_tail_curve", polynomials::erf_tail),
          {"split_octaves",
           R"(// x = octaves * ln 2 + the result. The first part of ln 2 has so few digits that its product is exact.
float split_octaves(float x, out int octaves) {
  float sum = exact(mad(x, 1.442695, 12582912.0));
  float whole = exact(sum - 12582912.0);
  octaves = floatBitsToInt(sum) - 0x4B400000;
  return mad(whole, -1.4286068e-6, exact(mad(whole, -0.69314575, x)));
})"},
          {"exp_f32", R"(// Below -87.34 the result would be denormal, and is 0. Above 88.72 it is infinite.
float exp_f32(float x) {
  int octaves;
  float fraction = exp_curve(split_octaves(x, octaves));
  uint bits = floatBitsToUint(x);
  float finite = mix(intBitsToFloat(floatBitsToInt(fraction) + (octaves << 23)), 0.0, bits > 0xC2AEAC4Fu);
  return mix(finite, uintBitsToFloat(max(size_bits(x), 0x7F800000u)), int(bits) > 0x42B17217 || bits > 0xFF800000u);
})"},
          {"expm1_f32", R"(float expm1_f32(float x) {
  int octaves;
  float rest = exact(split_octaves(clamp(x, -20.0, 89.0), octaves));
  float small = exact(rest + rest * rest * expm1_curve(rest));
  // Half the power of two, which stays finite at the top of the range.
  float power = intBitsToFloat((octaves + 126) << 23);
  return mix(2.0 * exact(power * small + exact(power - 0.5)), x, is_nan(x) || size_bits(x) < 0x33000000u);
})"},
          {"split_binade",
           R"(// A positive x is 2 to the exponent, times the result, which is within a factor of sqrt(2) of 1.
float split_binade(float x, out float exponent) {
  bool is_denormal = floatBitsToUint(x) < 0x00800000u;
  int bits = floatBitsToInt(is_denormal ? float(floatBitsToInt(x)) : x);
  int octave = (bits - 0x3F3504F3) >> 23;
  exponent = float(is_denormal ? octave - 149 : octave);
  return intBitsToFloat(bits - (octave << 23));
})"},
          {"log_plus", R"(float log_plus(float x, float correction) {
  float exponent;
  float f = exact(split_binade(x, exponent) - 1.0);
  float small = exact(f * f * log_curve(f) + (exponent * 1.4286068e-6 + correction));
  float result = exact(exponent * 0.69314575 + exact(small + f));
  uint bits = floatBitsToUint(x);
  if (size_bits(x) == 0u) return -infinity();
  return bits < 0x7F800000u ? result : bits == 0x7F800000u ? x : not_a_number();
})"},
          {"log_f32", R"(float log_f32(float x) { return log_plus(x, 0.0); })"},
          {"log1p_f32", R"(float log1p_f32(float x) {
  float sum = exact(1.0 + x);
  return size_bits(x) < 0x33000000u ? x : log_plus(sum, exact(x - exact(sum - 1.0)) / sum);
})"},
          {"tanh_f32", R"(float tanh_f32(float x) {
  float grown = expm1_f32(2.0 * min(abs(x), 10.0));
  // From 9.01 on, 1 is the nearest float, which a loose division could miss.
  float size = size_bits(x) > 0x41102CB3u ? 1.0 : min(grown / exact(grown + 2.0), 1.0);
  return is_nan(x) || size_bits(x) < 0x39800000u ? x : flip_sign(size, sign_bit(x));
})"},
          {"erf_f32", R"(float erf_f32(float x) {
  float size = min(abs(x), 4.0);
  float result = size < 1.0 ? size + exact(size * erf_curve(size * size)) : 1.0 - exp_f32(erf_tail_curve(size - 1.0));
  // Near the least floats, the second term of that sum would be flushed to 0.
  return is_nan(x) || size_bits(x) < 0x30000000u ? exact(x * 1.1283792) : flip_sign(result, sign_bit(x));
})"},
          {"first_digits", R"(// The first 12. The product of two such numbers is exact.
float first_digits(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u); })"},
          {"positive_pow",
           R"(// The logarithm needs more digits than a float has, so it is carried as a high and a low part.
float positive_pow(float base, float y) {
  float exponent;
  float m = split_binade(base, exponent);
  // ln m = 2 atanh(s), with s = (m - 1) / (m + 1).
  float above = exact(m - 1.0), below = exact(m + 1.0);
  float s_high = first_digits(above / below);
  float below_high = first_digits(below);
  float below_low = exact(m - exact(below_high - 1.0));
  float s_low = exact(exact(exact(above - s_high * below_high) - s_high * below_low) / below);
  float s = exact(s_high + s_low), z = s * s;
  float ln_low = exact(2.0 * s_low + s * z * (0.6666667 + z * (0.4 + z * (0.2857143 + z * (0.22222222 + z * 0.18181819)))));
  // 2 / ln 2 is 2.884765625 + 6.244568e-4.
  float part_high = exact(s_high * 2.884765625), part_low = exact(s_high * 6.244568e-4 + ln_low * 1.442695);
  float log_high = first_digits(exponent + exact(part_high + part_low));
  float log_low = exact(part_low - exact(exact(log_high - exponent) - part_high));

  float estimate = y * (log_high + log_low);
  if (abs(estimate) > 160.0) return estimate > 0.0 ? infinity() : 0.0;
  float y_high = first_digits(y);
  float octaves = roundEven(estimate);
  float rest = exact(y_high * log_high - octaves) + exact(exact(y - y_high) * log_high + y * log_low);
  return times_two_to(exp_curve(exact(rest) * 0.6931472), int(octaves));
})"},
          {"pow_f32", R"(float pow_f32(float x, float y) {
  uint size = size_bits(x);
  if (size_bits(y) == 0u || floatBitsToUint(x) == 0x3F800000u) return 1.0;
  if (is_nan(x) || is_nan(y)) return not_a_number();
  bool is_whole = size_bits(y) >= 0x4B000000u || floor(y) == y;
  bool is_odd = is_whole && size_bits(y) < 0x4B800000u && (int(y) & 1) != 0;
  bool is_at_limit = size == 0u || size == 0x7F800000u;
  if (sign_bit(x) != 0u && !is_at_limit && !is_whole) return not_a_number();
  float result = size == 0x3F800000u ? 1.0
                 : is_at_limit       ? ((size == 0u) == (sign_bit(y) != 0u) ? infinity() : 0.0)
                                     : positive_pow(uintBitsToFloat(size), y);
  return flip_sign(result, is_odd ? sign_bit(x) : 0u);
})"}};
}

inline List<GlslFunction> circular_glsl_functions() {
  namespace polynomials = ir::polynomials;
  return {
      polynomial_function("sin_curve", polynomials::sin),
      polynomial_function("cos_curve", polynomials::cos),
      polynomial_function("atan_curve", polynomials::atan),
      {"split_quarters",
       R"(// An angle of 0.5 or more is quarters * pi / 2 + the result. Its significand is multiplied, as an integer, by just those
// 96 bits of 2 / pi that decide the last two bits of the whole part, and the fraction (Payne and Hanek's method).
float split_quarters(uint bits, out uint quarters) {
  const uint two_over_pi[8] =
      uint[](0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu);
  uint start = max(bits >> 23, 126u) - 120u, first = start >> 5, shift = start & 31u;
  uvec3 window = uvec3(two_over_pi[first], two_over_pi[first + 1u], two_over_pi[first + 2u]) << shift |
                 uvec3(two_over_pi[first + 1u], two_over_pi[first + 2u], two_over_pi[first + 3u]) >> 1 >> (31u - shift);
  uint significand = bits & 0x7FFFFFu | 0x800000u;
  uint middle = significand * window.y, low = middle + mul_hi(significand, window.z);
  uint high = significand * window.x + mul_hi(significand, window.y) + uint(low < middle);
  quarters = (high + 0x20000000u) >> 30;
  uint is_below = uint(int(high << 2) >> 31);
  uvec2 fraction = uvec2(low << 2, high << 2 | low >> 30) ^ is_below;
  int zeros = 31 - findMSB(fraction.y | 1u);
  uint digits = fraction.y << zeros | fraction.x >> 1 >> (31 - zeros);
  // 0xC90FDAA2 is pi / 4.
  return flip_sign(float(mul_hi(digits, 0xC90FDAA2u)) * intBitsToFloat((96 - zeros) << 23), is_below << 31);
})"},
      {"turned_sine", R"(// sin(|x| + turns * pi / 2)
float turned_sine(float x, uint turns) {
  uint quarters;
  float rest = split_quarters(size_bits(x), quarters);
  bool is_small = size_bits(x) < 0x3F000000u;
  rest = exact(is_small ? abs(x) : rest);
  turns += is_small ? 0u : quarters;
  float square = rest * rest;
  float result = (turns & 1u) != 0u ? cos_curve(square) : rest + exact(rest * square * sin_curve(square));
  return size_bits(x) >= 0x7F800000u ? not_a_number() : flip_sign(result, turns >> 1 << 31);
})"},
      {"sin_f32", R"(float sin_f32(float x) { return flip_sign(turned_sine(x, 0u), sign_bit(x)); })"},
      {"cos_f32", R"(float cos_f32(float x) { return turned_sine(x, 1u); })"},
      {"atan2_f32", R"(float atan2_f32(float y, float x) {
  uint rise = size_bits(y), run = size_bits(x), low = min(rise, run), high = max(rise, run);
  // The bits of two denormals have the ratio that their values have, on a device that flushes them too.
  vec2 sides = high < 0x00800000u ? vec2(low, high) : uintBitsToFloat(uvec2(low, high));
  float t = high == 0u ? 0.0 : low == high ? 1.0 : divide_f32(sides.x, sides.y);
  float angle = exact(t + exact(t * (t * t) * atan_curve(t * t)));
  // Each constant is a little more than pi / 2 or pi, by what is added to the angle.
  if (rise > run) angle = exact(1.5707964 - exact(angle + 4.371139e-8));
  if (sign_bit(x) != 0u) angle = exact(3.1415927 - exact(angle + 8.742278e-8));
  return high > 0x7F800000u ? not_a_number() : flip_sign(angle, sign_bit(y));
})"}};
}

/// The definitions of all those functions that `text` calls, or that they call.
inline std::string glsl_functions_for(const std::string& text) {
  static const auto* const all = [] {
    auto* const functions = new List<GlslFunction>;
    for (const auto& family : {basic_glsl_functions(), exponential_glsl_functions(), circular_glsl_functions()})
      functions->append(family.begin(), family.end());
    return functions;
  }();
  std::string definitions;
  for (std::size_t k = all->size(); k-- > 0;) {
    const std::string call = join({(*all)[k].name, "("});
    if (text.find(call) != std::string::npos || definitions.find(call) != std::string::npos)
      definitions.insert(0, (*all)[k].text + "\n\n");
  }
  return definitions;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
