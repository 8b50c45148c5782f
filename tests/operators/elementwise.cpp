// Floating arithmetic, logic, scalars and users' own operators. tests/accuracy covers the maths functions' values.
#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// Every pair of some special and some ordinary values, as two arrays.
std::pair<Array, Array> special_pairs() {
  const Values values{not_a_number, infinity, -infinity, 0, -0.0, 1, -1, 0.5, -2.5, 3, -7, 2, 0x1p40};
  const auto count = static_cast<Index>(values.size());
  return {tabulate({count, count}, [&](const Position& p) { return values[p[0]]; }),
          tabulate({count, count}, [&](const Position& p) { return values[p[1]]; })};
}

double larger(double a, double b) { return max_of({a, b}); }
double smaller(double a, double b) { return min_of({a, b}); }

template <class T>
void check_arithmetic(const Device& device, Tolerance tolerance) {
  std::vector<std::pair<Array, Array>> inputs{special_pairs()};
  for (const Index count : awkward_counts)
    inputs.emplace_back(random_array({count}, 1, -9, 9), random_array({count}, 2, -9, 9));
  for (const auto& input : inputs) {
    const Array& a = input.first;
    const Array& b = input.second;
    CAPTURE(device, a.shape);
    const Tensor<T> x = upload<T>(a, device);
    const Tensor<T> y = upload<T>(b, device);
    const auto results = eval(x - y, x * y, x / y, x % y, -x, maximum(x, y), minimum(x, y), squared_difference(x, y),
                              prelu(x, y), clamp(x, y, 2));
    CHECK(matches(std::get<0>(results), each(a, b, std::minus()), tolerance));
    CHECK(matches(std::get<1>(results), each(a, b, std::multiplies()), tolerance));
    CHECK(matches(std::get<2>(results), each(a, b, std::divides()), tolerance));
    CHECK(matches(std::get<3>(results), each(a, b, [](double p, double q) { return std::fmod(p, q); })));
    CHECK(matches(std::get<4>(results), each(a, std::negate())));
    CHECK(matches(std::get<5>(results), each(a, b, larger)));
    CHECK(matches(std::get<6>(results), each(a, b, smaller)));
    CHECK(matches(std::get<7>(results), each(a, b, [](double p, double q) { return (p - q) * (p - q); }), tolerance));
    CHECK(matches(std::get<8>(results), each(a, b, [](double p, double q) { return p > 0 ? p : p * q; }), tolerance));
    CHECK(matches(std::get<9>(results), each(a, b, [](double p, double q) { return smaller(larger(p, q), 2); })));
  }
}

TEST_CASE("float arithmetic follows IEEE 754 in the body and the tail", "[arithmetic]") {
  check_arithmetic<float>(each_device(), {.relative = 4e-7});
}

TEST_CASE("double arithmetic keeps double's precision", "[arithmetic]") {
  const Device device = each_device();
  if (!has_double(device)) return;
  check_arithmetic<double>(device, {.relative = 1e-15});
  const Tensor<double> x = from_host({1.0, 3.0}, device);
  CHECK(matches(x * 0.1, vector_of({0.1, 3 * 0.1})));
}

TEST_CASE("comparisons and logic treat NaN as C does", "[logic]") {
  const Device device = each_device();
  const Array a = special_pairs().first;
  const Array b = special_pairs().second;
  const Tensor<float> x = upload(a, device);
  const Tensor<float> y = upload(b, device);
  CAPTURE(device);
  static_assert(holds<decltype(x < y), bool>);
  const auto results = eval(x<y, x <= y, x> y, x >= y, x == y, x != y, is_nan(x), is_inf(x), where(x < y, x, y));
  CHECK(matches(std::get<0>(results), each(a, b, std::less())));
  CHECK(matches(std::get<1>(results), each(a, b, std::less_equal())));
  CHECK(matches(std::get<2>(results), each(a, b, std::greater())));
  CHECK(matches(std::get<3>(results), each(a, b, std::greater_equal())));
  CHECK(matches(std::get<4>(results), each(a, b, std::equal_to())));
  CHECK(matches(std::get<5>(results), each(a, b, std::not_equal_to())));
  CHECK(matches(std::get<6>(results), each(a, [](double v) { return std::isnan(v); })));
  CHECK(matches(std::get<7>(results), each(a, [](double v) { return std::isinf(v); })));
  CHECK(matches(std::get<8>(results), each(a, b, [](double p, double q) { return p < q ? p : q; })));
}

TEST_CASE("bool tensors combine and choose", "[logic]") {
  const Device device = each_device();
  const Array a = random_integer_array({131}, 1, 0, 1);
  const Array b = random_integer_array({131}, 2, 0, 1);
  const Tensor<bool> p = upload<bool>(a, device);
  const Tensor<bool> q = upload<bool>(b, device);
  CAPTURE(device);
  const auto results = eval(p && q, p || q, !p, p & q, p | q, p ^ q, ~p, p == q, where(p, 0.f, -1e9f));
  CHECK(matches(std::get<0>(results), each(a, b, smaller)));
  CHECK(matches(std::get<1>(results), each(a, b, larger)));
  CHECK(matches(std::get<2>(results), each(a, [](double v) { return 1 - v; })));
  CHECK(matches(std::get<3>(results), each(a, b, smaller)));
  CHECK(matches(std::get<4>(results), each(a, b, larger)));
  CHECK(matches(std::get<5>(results), each(a, b, std::not_equal_to())));
  CHECK(matches(std::get<6>(results), each(a, [](double v) { return 1 - v; })));
  CHECK(matches(std::get<7>(results), each(a, b, std::equal_to())));
  CHECK(matches(std::get<8>(results), each(a, [](double v) { return v != 0 ? 0 : -1e9; })));
}

TEST_CASE("where, clamp and lerp broadcast all three operands", "[arithmetic][broadcast]") {
  const Device device = each_device();
  const Array a = random_array({4, 1, 19}, 1);
  const Array b = random_array({5, 1}, 2, -1, 0);
  const Array c = random_array({19}, 3, 0, 1);
  const Tensor<float> x = upload(a, device);
  const Tensor<float> y = upload(b, device);
  const Tensor<float> z = upload(c, device);
  CAPTURE(device);
  const auto results = eval(where(x > 0, y, z), clamp(x, y, z), lerp(x, y, z));
  CHECK(matches(std::get<0>(results), each(a, b, c, [](double p, double q, double r) { return p > 0 ? q : r; })));
  CHECK(matches(std::get<1>(results), each(a, b, c, [](double p, double q, double r) { return std::clamp(p, q, r); })));
  CHECK(matches(std::get<2>(results), each(a, b, c, [](double p, double q, double t) { return p + t * (q - p); }),
                float_rounding));
  CHECK(
      throws<ShapeError>([&] { static_cast<void>(where(x > 0, z, transpose(y))); }, {"where", "[4, 1, 19]", "[1, 5]"}));
}

TEST_CASE("a scalar takes the tensor's type, on either side, and a new value never recompiles", "[scalar]") {
  const Device device = each_device();
  const Array a = random_array({37}, 1, 1, 2);
  const Tensor<float> x = upload(a, device);
  static_assert(holds<decltype(x * 0.5), float> && holds<decltype(2 / x), float>);
  auto compilations = device.stats().compilations;
  for (const double s : {3.0, 0.0, 1.0, -0.1, infinity, not_a_number}) {
    CAPTURE(device, s);
    const auto results = eval(s - x, x / s, s / x, x * s, maximum(s, x), s < x, leaky_relu(-x, s));
    CHECK(matches(std::get<0>(results), each(a, [&](double v) { return s - v; }), float_rounding));
    CHECK(matches(std::get<1>(results), each(a, [&](double v) { return v / s; }), float_rounding));
    CHECK(matches(std::get<2>(results), each(a, [&](double v) { return s / v; }), float_rounding));
    CHECK(matches(std::get<3>(results), each(a, [&](double v) { return v * s; }), float_rounding));
    CHECK(matches(std::get<4>(results), each(a, [&](double v) { return larger(s, v); })));
    CHECK(matches(std::get<5>(results), each(a, [&](double v) { return s < v; })));
    CHECK(matches(std::get<6>(results), each(a, [&](double v) { return -v * s; }), float_rounding));
    if (s == 3) compilations = device.stats().compilations;
    CHECK(device.stats().compilations == compilations);
  }
}

TEST_CASE("a lambda becomes an operator", "[custom]") {
  const Device device = each_device();
  constexpr auto huber = elementwise([](auto x, auto y) {
    const auto distance = abs(x - y);
    return where(distance < 1 && !is_nan(x), 0.5f * distance * distance, distance - 0.5);
  });
  constexpr auto swap_nibbles = elementwise([](auto x) { return (x << 4) | (x >> 4); });
  constexpr auto is_bright = elementwise([](auto x) { return sigmoid(cast<float>(x) - 100) > 0.6f; });
  const auto expected = [](double x, double y) {
    return std::abs(x - y) < 1 ? (x - y) * (x - y) / 2 : std::abs(x - y) - 0.5;
  };
  const Array a = random_array({3, 67}, 1, -2, 2);
  const Array b = random_array({67}, 2);
  const Array c = counting({3, 67});
  const Tensor<float> x = upload(a, device);
  const Tensor<std::uint8_t> bytes = upload<std::uint8_t>(c, device);
  CAPTURE(device);
  const auto results = eval(huber(x, upload(b, device)), huber(x * 2, 1), swap_nibbles(bytes), is_bright(bytes));
  CHECK(matches(std::get<0>(results), each(a, b, expected), float_rounding));
  CHECK(matches(std::get<1>(results), each(a, [&](double v) { return expected(2 * v, 1); }), float_rounding));
  CHECK(matches(std::get<2>(results), each(c, [](double v) { return std::fmod(v, 16) * 16 + std::floor(v / 16); })));
  CHECK(matches(std::get<3>(results), each(c, [](double v) { return v > 100; })));
  CHECK(throws<ShapeError>([&] { static_cast<void>(huber(x, transpose(x))); }, {"[3, 67]", "[67, 3]"}));
}

template <int depth, class Operand>
auto centred_repeatedly(const Operand& x) {
  if constexpr (depth == 0) {
    return x;
  } else {
    return centred_repeatedly<depth - 1>(let(x + 1, [](auto v) { return v - mean(v, {-1}, keep_dims); }));
  }
}

TEST_CASE("let names a value without duplicating it", "[custom]") {
  const Device device = each_device();
  const Array a = random_array({3, 67}, 1);
  const Tensor<float> x = upload(a, device);
  CAPTURE(device);
  const auto nested = let(x + 1, [](auto u) { return let(u * u, [u](auto v) { return v * u - v; }); });
  CHECK(explain(nested).kernel_count() == 1);
  CHECK(matches(nested, each(a, [](double v) { return (v + 1) * (v + 1) * v; }), {.relative = 1e-6, .absolute = 1e-5}));

  const auto deep = centred_repeatedly<4>(x);
  static_assert(sizeof(deep) <= 3 * sizeof(centred_repeatedly<2>(x)));
  CHECK(matches(deep, each(a, reduced(a, {1}, true, mean_of), std::minus()), float_rounding));
}

}  // namespace
}  // namespace sinter::test

// Outside namespace sinter, where users' code is: here both namespaces' names are equally visible.
namespace beside_std {
using namespace std;
using namespace sinter;

TEST_CASE("every name works beside using namespace std", "[names]") {
  const Device device = test::each_device();
  const Tensor<float> x = from_host({0.25f, 4.f}, device);
  const Tensor<float> low = from_host({1.f, 1.f}, device);
  Tensor<float> high = from_host({2.f, 2.f}, device);
  CHECK(clamp(x, low, high).to_vector() == vector<float>{1, 2});
  CHECK(clamp(x, 1.f, 2.f).shape() == x.shape());
  CHECK(clamp(x + 1, low + 1, high + 1).shape() == x.shape());
  CHECK(lerp(x, low, high).shape() == x.shape());
  CHECK((abs(x) + sqrt(x) + exp(x) + expm1(x) + log(x) + log1p(x) + sin(x) + cos(x)).shape() == x.shape());
  CHECK((tanh(x) + erf(x) + floor(x) + ceil(x) + round(x) + pow(x, 2) + pow(2, x) + atan2(x, x)).shape() == x.shape());
  CHECK((max(x) + min(x) + max(x, {0}) + min(x, 0) + max(x, {0}, keep_dims) + min(x, 0, keep_dims)).size() == 1);
  CHECK((sinter::any(x > 0) && all(x > 0)).rank() == 0);
  CHECK(select(x, 0, 1).item() == 4);
  CHECK(sinter::slice(x, 0, 1, to_end).item() == 4);

  // The standard's functions of plain numbers stay within reach too.
  CHECK(clamp(5, 1, 2) + max(1, 2) + min(1, 2) + abs(-1) == 6);
  CHECK(sqrt(4.0) + pow(2.0, 2) + lerp(0.0, 2.0, 0.5) + floor(1.5f) == 8);
}

}  // namespace beside_std
