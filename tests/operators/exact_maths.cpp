// What the maths functions promise beyond their error bounds, which tests/accuracy checks.
#include <cmath>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// Whether the device's arithmetic keeps denormals of `T`. If not, this says so in the log.
template <class T>
bool keeps_denormals(const Device& device) {
  const bool keeps = (full<T>({1}, std::numeric_limits<T>::denorm_min(), device) * 2).item() != 0;
  if (!keeps) WARN("denormals are skipped: " << device << " flushes them to zero");
  return keeps;
}

TEMPLATE_TEST_CASE("exp2 and log2 are exact for every power of two", "[maths]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const Device device = each_device();
  CAPTURE(device);
  if (!has_type<TestType>(device)) return;
  Values exponents{-infinity, infinity};
  Values powers{0, infinity};
  const int lowest = Limits::min_exponent - (keeps_denormals<TestType>(device) ? Limits::digits : 1);
  for (int exponent = lowest; exponent < Limits::max_exponent; ++exponent) {
    exponents.push_back(exponent);
    powers.push_back(std::ldexp(1.0, exponent));
  }
  const auto [grown, logarithms] =
      eval(exp2(make_tensor<TestType>(exponents, device)), log2(make_tensor<TestType>(powers, device)));
  CHECK(close(to_values(grown), powers));
  CHECK(close(to_values(logarithms), exponents));
}

TEMPLATE_TEST_CASE("log10 is exact for every power of ten that the type holds", "[maths]", float, double) {
  const Device device = each_device();
  CAPTURE(device);
  if (!has_type<TestType>(device)) return;
  Values powers{1};
  while (std::ssize(powers) <= (std::is_same_v<TestType, float> ? 10 : 22)) powers.push_back(powers.back() * 10);
  CHECK(matches(log10(make_tensor<TestType>(powers, device)), counting({std::ssize(powers)})));
  CHECK(log10(full<TestType>({1}, 999'999, device)).item() < 6);
}

TEMPLATE_TEST_CASE("functions reach both ends of the type's range", "[maths]", float, double) {
  using T = TestType;
  using Limits = std::numeric_limits<T>;
  const Device device = each_device();
  CAPTURE(device);
  if (!has_type<T>(device)) return;
  const Tolerance few_ulps{.relative = 5 * Limits::epsilon()};

  // exp overflows between the first two, and sinh and cosh between the last two.
  const T edge = std::log(Limits::max());
  const Array far = vector_of({edge - T{0.5}, -edge - T{0.5}, edge + T{0.6875}, edge + T{0.75}});
  const auto [sines, cosines] = eval(sinh(upload<T>(far, device)), cosh(upload<T>(far, device)));
  CHECK(matches(sines, each(far, [](double v) { return static_cast<T>(std::sinh(v)); }), few_ulps));
  CHECK(matches(cosines, each(far, [](double v) { return static_cast<T>(std::cosh(v)); }), few_ulps));

  const bool has_denormals = keeps_denormals<T>(device);
  const Array units = vector_of({has_denormals ? Limits::denorm_min() : Limits::min(), Limits::min(), 1,
                                 std::ldexp(1.0, Limits::max_exponent - 3)});
  const auto times = [&](double factor) { return each(units, [&](double v) { return factor * v; }); };
  CHECK(matches(hypot(upload<T>(times(3), device), upload<T>(times(-4), device)), times(5), few_ulps));
  if (!has_denormals) return;
  const Array tiny = vector_of({Limits::denorm_min(), -3 * Limits::denorm_min(), Limits::min() / 2});
  const Tensor<T> x = upload<T>(tiny, device);
  const auto [a, b, c, d, logarithms] = eval(tan(x), asin(x), atan(x), sinh(x), log10(x));
  for (const Tensor<T>& unchanged : {a, b, c, d}) CHECK(matches(unchanged, tiny));
  CHECK(matches(logarithms, each(tiny, [](double v) { return std::log10(v); }), few_ulps));
}

TEMPLATE_TEST_CASE("copysign gives and takes the sign of zeros and NaN", "[maths]", float, double, float16, bfloat16) {
  const Device device = each_device();
  CAPTURE(device);
  if (!has_type<TestType>(device)) return;
  // A device may drop the sign of a NaN on its way to or from 16 bits.
  const double last = sizeof(TestType) == 2 ? infinity : not_a_number;
  const Values special{0.0, -0.0, 2, -2, infinity, -infinity, last, -last};
  const Tensor<TestType> x = make_tensor<TestType>(special, device);
  const auto [signed_values, finite] = eval(copysign(unsqueeze(x, 1), x), is_finite(x));
  const Values actual = to_values(signed_values);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    CHECK(std::signbit(actual[i]) == std::signbit(special[i % 8]));
    CHECK(close({std::abs(actual[i])}, {std::abs(special[i / 8])}));
  }
  CHECK(to_values(finite) == Values{1, 1, 1, 1, 0, 0, 0, 0});
}

TEST_CASE("the maths functions work inside elementwise, and round a 16-bit float once", "[maths]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr auto everything = elementwise([](auto x) {
    const auto angles = tan(x) + asin(x) * acos(x) + atan(x);
    const auto powers = sinh(x) * cosh(x) + exp2(x) + log2(x) * log10(x);
    return where(is_finite(x), hypot(angles, 2) + copysign(powers, -0.0) + trunc(8 * x), -1);
  });
  const auto expected = [](double x) {
    const double angles = std::tan(x) + std::asin(x) * std::acos(x) + std::atan(x);
    const double powers = std::sinh(x) * std::cosh(x) + std::exp2(x) + std::log2(x) * std::log10(x);
    return std::isfinite(x) ? nearest_float16(std::hypot(angles, 2) - powers + std::trunc(8 * x)) : -1;
  };
  const Array a = repeated({0.0625, 0.25, 0.4375, 0.875, 1, infinity, not_a_number}, 5);
  CHECK(matches(everything(upload<float16>(a, device)), each(a, expected)));
}

}  // namespace
}  // namespace sinter::test

TEST_CASE("the C library's functions of the same names still take numbers", "[maths]") {
  using namespace sinter;
  using namespace std;
  CHECK(hypot(3.0, 4) + exp2(3) + trunc(-1.5f) + copysign(1, -0.0) == 11);
}
