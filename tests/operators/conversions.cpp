// Casts, the 16-bit floating types, and quantization.
#include <algorithm>
#include <cmath>
#include <limits>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// What a conversion needs to know of its target, as plain data.
struct Target {
  double lowest = 0;
  double highest = 0;
  double (*round_to_real)(double) = nullptr;  ///< Null for integers.
};

template <class T>
Target target_of() {
  if constexpr (std::is_same_v<T, float16>) {
    return {.round_to_real = nearest_float16};
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return {.round_to_real = nearest_bfloat16};
  } else if constexpr (std::is_integral_v<T>) {
    return {.lowest = to_double(std::numeric_limits<T>::min()), .highest = to_double(std::numeric_limits<T>::max())};
  } else {
    return {.round_to_real = [](double x) { return to_double(static_cast<T>(x)); }};
  }
}

double converted(double x, const Target& target, bool from_integer, bool saturating) {
  if (target.round_to_real != nullptr) return target.round_to_real(x);
  if (target.highest == 1) return x != 0 ? 1 : 0;
  if (std::isnan(x)) return 0;
  if (saturating) return std::clamp(std::nearbyint(x), target.lowest, target.highest);
  if (!from_integer || (x >= target.lowest && x <= target.highest))
    return std::clamp(std::trunc(x), target.lowest, target.highest);
  const double period = target.highest - target.lowest + 1;
  const double remainder = x - period * std::floor(x / period);
  return remainder > target.highest ? remainder - period : remainder;
}

/// Ties, the limits of every type and their neighbours, and special values.
Values conversion_inputs() {
  Values values{not_a_number};
  for (const double x : {0.0,
                         0.3,
                         0.5,
                         0.7,
                         1.0,
                         1.5,
                         2.5,
                         2049.0,
                         2051.0,
                         257.0,
                         259.0,
                         65504.0,
                         65519.0,
                         65520.0,
                         3e9,
                         0x1p62,
                         0x1p63,
                         0x1p64,
                         1e30,
                         infinity,
                         1 + 0x1p-11 + 0x1p-40,
                         1 + 0x1p-8 + 0x1p-40,
                         0x1p24 + 0x1p16 + 1}) {
    values.insert(values.end(), {x, -x});
  }
  for (const int bits : {7, 8, 15, 16, 24, 31, 32}) {
    for (const double offset : {-1.0, -0.5, 0.0, 0.5, 1.0}) {
      values.insert(values.end(), {std::ldexp(1.0, bits) + offset, offset - std::ldexp(1.0, bits)});
    }
  }
  return values;
}

Array conversion_inputs_of(const Target& source) {
  const auto storable = [&](double x) {
    return converted(source.round_to_real != nullptr ? x : std::clamp(x, -0x1p62, 0x1p62), source, false, true);
  };
  return each(repeated(conversion_inputs(), 3), storable);
}

void check_conversions(const Array& input, const Target& source, const std::vector<Target>& targets, bool saturating,
                       const std::vector<Values>& results) {
  for (std::size_t index = 0; index < targets.size(); ++index) {
    CAPTURE(source.lowest, source.highest, saturating, index);
    const auto expected = [&](double x) {
      return converted(x, targets[index], source.round_to_real == nullptr, saturating);
    };
    CHECK(close(results[index], each(input, expected).values));
  }
}

/// Checks cast from `From` to each of `To`, and saturate_cast to each of `Saturated`, in one pass.
template <class From, class... To, class... Saturated>
void check_casts(const Device& device, std::tuple<Saturated...>) {
  const Array input = conversion_inputs_of(target_of<From>());
  const Tensor<From> x = upload<From>(input, device);
  const auto all = std::apply([](const auto&... result) { return std::vector<Values>{to_values(result)...}; },
                              eval(cast<To>(x)..., saturate_cast<Saturated>(x)...));
  const auto middle = all.begin() + sizeof...(To);
  check_conversions(input, target_of<From>(), {target_of<To>()...}, false, {all.begin(), middle});
  check_conversions(input, target_of<From>(), {target_of<Saturated>()...}, true, {middle, all.end()});
}

using I8 = std::int8_t;
using U8 = std::uint8_t;
using I16 = std::int16_t;
using U16 = std::uint16_t;
using I32 = std::int32_t;
using I64 = std::int64_t;

TEST_CASE("from floats, cast truncates, saturate_cast rounds, and both clamp", "[cast]") {
  const Device device = each_device();
  CAPTURE(device);
  check_casts<float, I8, U8, I16, U16, I32, I64, float16, bfloat16, bool>(device,
                                                                          std::tuple<I8, U8, I16, U16, I32, I64>());
  check_casts<float16, float, bfloat16, I32>(device, std::tuple<U8>());
  check_casts<bfloat16, float, float16>(device, std::tuple<I16>());
}

TEST_CASE("from integers, cast wraps and saturate_cast clamps", "[cast]") {
  const Device device = each_device();
  CAPTURE(device);
  check_casts<I64, U8, I16, I32, float, bool>(device, std::tuple<I8, U16, I32>());
  check_casts<I32, I8, U16, I64, float, float16, bfloat16>(device, std::tuple<I8, U8, I16, U16>());
  check_casts<I16, U8, U16, I32, float>(device, std::tuple<I8, U8, U16>());
  check_casts<U16, I16, I32, float>(device, std::tuple<I8, U8, I16>());
  check_casts<I8, U8, U16, I64, float>(device, std::tuple<U8, U16>());
  check_casts<U8, I8, I32, float, bool>(device, std::tuple<I8>());
  check_casts<bool, float, I32>(device, std::tuple<>());
}

TEST_CASE("casts to and from double round once", "[cast]") {
  const Device device = each_device();
  CAPTURE(device);
  if (!has_double(device)) return;
  check_casts<double, float, float16, bfloat16, I32, I64>(device, std::tuple<U8, I32, I64>());
  check_casts<I64, double>(device, std::tuple<I16>());
  Tensor<double> wide = upload<double>(counting({2}), device);
  wide.assign(from_host({0.1f, 3.f}, device));
  CHECK(matches(wide, vector_of({0.1f, 3})));
}

TEMPLATE_TEST_CASE("16-bit floats compute in float and round once, on the store or at a cast", "[float16]", float16,
                   bfloat16) {
  using T = TestType;
  const Device device = each_device();
  const auto nearest = target_of<T>().round_to_real;
  for (const Index count : {1, 17, 1025}) {
    CAPTURE(device, count);
    // Products of such values are exact in float, so only the final rounding shows.
    const Array a = each(random_array({count}, 1, 100, 900), nearest);
    const Array b = each(random_array({count}, 2, 100, 900), nearest);
    const Tensor<T> x = upload<T>(a, device);
    const Tensor<T> y = upload<T>(b, device);
    const Tensor<float> wide = upload(b, device);
    static_assert(holds<decltype(x * y), T> && holds<decltype(x * 0.5), T> && holds<decltype(x * wide), float>);
    const auto results = eval(x * y * (1.f / 1024), x * wide, cast<float>(cast<T>(x + y)), (x + 0x1p-10) - x);
    CHECK(matches(std::get<0>(results), each(a, b, [&](double p, double q) { return nearest(p * q / 1024); })));
    CHECK(matches(std::get<1>(results), each(a, b, std::multiplies())));
    CHECK(matches(std::get<2>(results), each(a, b, [&](double p, double q) { return nearest(p + q); })));
    CHECK(matches(std::get<3>(results), each(a, [](double) { return 0x1p-10; })));

    Tensor<float> unrounded;
    Tensor<T> narrowed;
    unrounded = x + y;
    narrowed = unrounded;
    CHECK(matches(unrounded, each(a, b, std::plus())));
    CHECK(matches(narrowed, each(a, b, [&](double p, double q) { return nearest(p + q); })));
  }
}

TEST_CASE("a cast to float16 rounds even if only a reduction reads it", "[cast][float16]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({3, 3, 4, 3}, 1, 1, 2);
  const auto halves = cast<float16>(transpose(upload(a, device)));
  const Array rounded = each(permuted(a, {0, 1, 3, 2}), nearest_float16);
  CHECK(matches(sum(cast<float>(halves), {0, 2}), reduced(rounded, {0, 2}, false, sum_of)));
}

TEMPLATE_TEST_CASE("16-bit floats convert on the host as on a device", "[float16]", float16, bfloat16) {
  Array input = conversion_inputs_of(target_of<float>());
  input.values.insert(input.values.end(), {0x1p-24, 0x1p-25, 0x1.8p-24, 0x1.002p-25, 0x1.ffcp-15, 0x1.fffffep127});
  const auto round_trip = [](double x) { return to_double(from_double<TestType>(x)); };
  CHECK(close(each(input, round_trip).values, each(input, target_of<TestType>().round_to_real).values));
}

double quantized_code(double x, double scale, double zero_point, const Target& target) {
  return std::clamp(std::nearbyint(x / scale) + zero_point, target.lowest, target.highest);
}

TEST_CASE("quantize rounds to even before adding the zero point, and saturates", "[quantize]") {
  const Device device = each_device();
  CAPTURE(device);
  Array input = tabulate({1201}, [](const Position& p) { return static_cast<double>(p[0] - 600) * 0.375; });
  input.values.front() = -infinity;
  input.values.back() = 1e30;
  const Tensor<float> x = upload(input, device);
  // Every other value is an exact tie, which a rounded reciprocal of 0.75 could move.
  const auto results = eval(quantize<U8>(x, Quantization{0.75, 127}), quantize<I8>(x, Quantization{0.75, -3}),
                            quantize<I16>(x, Quantization{0x1p-8, 0}));
  const auto expected = [&](double scale, double zero_point, const Target& target) {
    return each(input, [&](double v) { return quantized_code(v, scale, zero_point, target); });
  };
  CHECK(matches(std::get<0>(results), expected(0.75, 127, target_of<U8>())));
  CHECK(matches(std::get<1>(results), expected(0.75, -3, target_of<I8>())));
  CHECK(matches(std::get<2>(results), expected(0x1p-8, 0, target_of<I16>())));
}

TEST_CASE("a quantized expression is one kernel", "[quantize][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_integer_array({5, 67}, 1, 0, 255);
  const Array b = random_integer_array({67}, 2, -128, 127);
  const auto real = dequantize(upload<U8>(a, device), Quantization{0.5, 120}) +
                    dequantize(upload<I8>(b, device), Quantization{0.125, -8});
  static_assert(holds<decltype(real), float>);
  const auto result = quantize<U8>(relu(real), Quantization{0.25, 11});
  CHECK(explain(result).kernel_count() == 1);
  CHECK(matches(result, each(a, b, [](double p, double q) {
                  return quantized_code(std::max((p - 120) * 0.5 + (q + 8) * 0.125, 0.0), 0.25, 11, target_of<U8>());
                })));
}

TEST_CASE("quantization works per channel", "[quantize]") {
  const Device device = each_device();
  const int axis = GENERATE(0, -1);
  CAPTURE(device, axis);
  const Extents along = axis == 0 ? Extents{3, 1, 1} : Extents{3};
  const Array scale{along, {0.5, 0.125, 2}};
  const Array zero{along, {0, -8, 100}};
  const Array codes = random_integer_array({3, 23, 3}, 1, -128, 127);
  const Tensor<float> scales = upload(vector_of(scale.values), device);
  const Tensor<I32> zero_points = upload<I32>(vector_of(zero.values), device);
  const Tensor<I8> q = upload<I8>(codes, device);
  const auto results =
      eval(dequantize(q, scales, zero_points, axis), quantize<I8>(upload(codes, device), scales, zero_points, axis));
  CHECK(matches(std::get<0>(results),
                each(codes, scale, zero, [](double c, double s, double z) { return (c - z) * s; })));
  CHECK(matches(std::get<1>(results), each(codes, scale, zero, [](double x, double s, double z) {
                  return quantized_code(x, s, z, target_of<I8>());
                })));
  CHECK(throws<ShapeError>([&] { static_cast<void>(dequantize(q, scales, zero_points, 1)); },
                           {"dequantize", "[3]", "[3, 23, 3]"}));
}

TEST_CASE("a quantization that cannot work is refused", "[quantize][error]") {
  const Tensor<float> x = upload(counting({2}), each_device());
  for (const double scale : {0.0, -1.0, infinity, not_a_number}) {
    CHECK(throws<ArgumentError>(
        [&] {
          static_cast<void>(quantize<U8>(x, Quantization{scale, 0}));
        },
        {"quantize", "scale"}));
  }
  CHECK(throws<ArgumentError>([&] { static_cast<void>(quantize<U8>(x, Quantization{1, 256})); }, {"quantize", "256"}));
}

}  // namespace
}  // namespace sinter::test
