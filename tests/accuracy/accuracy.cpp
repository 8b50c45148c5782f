// The worst error of each maths function and activation, in units in the last place, against wider arithmetic.
// `test-accuracy '[table]'` measures on more inputs and prints the table of docs/operators.md.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>

#include "support/support.hpp"

namespace sinter::test {
namespace {

/// The type in which the references for `T` are computed.
template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class T>
struct Function {
  const char* name;
  Tensor<T> result;
  Wider<T> (*exact)(Wider<T> x, Wider<T> y);
  double bound;
  /// The C library's functions also fix the sign of a zero result.
  bool signs_zero = false;
  /// The error of a smaller result is counted in units of this value's last place.
  double floor = 0;
  /// A smaller result may be flushed to zero, as a denormal may.
  double flushed_below = 0;
};

template <class W>
W exact_sigmoid(W x) {
  return 1 / (1 + std::exp(-x));
}

template <class W>
W exact_softplus(W x) {
  return std::max<W>(x, 0) + std::log1p(std::exp(-std::abs(x)));
}

template <class W>
W exact_hard_sigmoid(W x) {
  return std::clamp<W>(x + 3, 0, 6) / 6;
}

template <class W>
W exact_logsumexp(W x, W y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  const W larger = std::max(x, y);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(x - y)));
}

// Written so that nothing cancels for negative x.
template <class W>
W exact_gelu(W x) {
  return x * (std::erfc(-x / std::numbers::sqrt2_v<W>) / 2);
}

template <class W>
W exact_gelu_tanh(W x) {
  return x * exact_sigmoid(2 * std::sqrt(2 / std::numbers::pi_v<W>) * (x + W(0.044715L) * x * x * x));
}

template <class T>
std::vector<Function<T>> maths_functions(const Tensor<T>& a, const Tensor<T>& b) {
  using W = Wider<T>;
  const auto r = eval(abs(a), sign(a), square(a), sqrt(a), rsqrt(a), exp(a), expm1(a), log(a), log1p(a), sin(a), cos(a),
                      tanh(a), erf(a), floor(a), ceil(a), round(a), pow(a, b), atan2(a, b));
  using std::get;
  return {{"abs", get<0>(r), [](W x, W) { return std::abs(x); }, 0, true},
          {"sign", get<1>(r), [](W x, W) { return x > 0   ? 1
                                                  : x < 0 ? -1
                                                          : x; }, 0},
          {"square", get<2>(r), [](W x, W) { return x * x; }, 0.501, true},
          {"sqrt", get<3>(r), [](W x, W) { return std::sqrt(x); }, 3, true},
          {"rsqrt", get<4>(r), [](W x, W) { return 1 / std::sqrt(x); }, 3, true},
          {"exp", get<5>(r), [](W x, W) { return std::exp(x); }, 3, true},
          {"expm1", get<6>(r), [](W x, W) { return std::expm1(x); }, 3, true},
          {"log", get<7>(r), [](W x, W) { return std::log(x); }, 3, true},
          {"log1p", get<8>(r), [](W x, W) { return std::log1p(x); }, 3, true},
          {"sin", get<9>(r), [](W x, W) { return std::sin(x); }, 4, true},
          {"cos", get<10>(r), [](W x, W) { return std::cos(x); }, 4, true},
          {"tanh", get<11>(r), [](W x, W) { return std::tanh(x); }, 5, true},
          {"erf", get<12>(r), [](W x, W) { return std::erf(x); }, 16, true},
          {"floor", get<13>(r), [](W x, W) { return std::floor(x); }, 0, true},
          {"ceil", get<14>(r), [](W x, W) { return std::ceil(x); }, 0, true},
          {"round", get<15>(r), [](W x, W) { return std::nearbyint(x); }, 0, true},
          {"pow", get<16>(r), [](W x, W y) { return std::pow(x, y); }, 16, true},
          {"atan2", get<17>(r), [](W x, W y) { return std::atan2(x, y); }, 6, true}};
}

template <class T>
std::vector<Function<T>> composed_functions(const Tensor<T>& a, const Tensor<T>& b) {
  using W = Wider<T>;
  const auto r = eval(tan(a), asin(a), acos(a), atan(a), sinh(a), cosh(a), log2(a), log10(a), exp2(a), trunc(a),
                      hypot(a, b), copysign(a, b), logsumexp(concat(0, unsqueeze(a, 0), unsqueeze(b, 0)), 0));
  using std::get;
  return {{"tan", get<0>(r), [](W x, W) { return std::tan(x); }, 8, true},
          {"asin", get<1>(r), [](W x, W) { return std::asin(x); }, 6, true},
          {"acos", get<2>(r), [](W x, W) { return std::acos(x); }, 6, true},
          {"atan", get<3>(r), [](W x, W) { return std::atan(x); }, 6, true},
          {"sinh", get<4>(r), [](W x, W) { return std::sinh(x); }, 5, true},
          {"cosh", get<5>(r), [](W x, W) { return std::cosh(x); }, 5, true},
          {"log2", get<6>(r), [](W x, W) { return std::log2(x); }, 4, true},
          {"log10", get<7>(r), [](W x, W) { return std::log10(x); }, 4, true},
          {"exp2", get<8>(r), [](W x, W) { return std::exp2(x); }, 4, true},
          {"trunc", get<9>(r), [](W x, W) { return std::trunc(x); }, 0, true},
          {"hypot", get<10>(r), [](W x, W y) { return std::hypot(x, y); }, 4, true},
          {"copysign", get<11>(r), [](W x, W y) { return std::copysign(x, y); }, 0, true},
          {"logsumexp", get<12>(r), exact_logsumexp<W>, 4, false, 1}};
}

template <class T>
std::vector<Function<T>> activations(const Tensor<T>& a) {
  using W = Wider<T>;
  const auto r = eval(relu(a), relu6(a), leaky_relu(a, 0.375), elu(a, 1.5), sigmoid(a), hard_sigmoid(a), softplus(a),
                      silu(a), swish(a, 2), hard_swish(a), mish(a), gelu(a), gelu_tanh(a));
  // Further out, the factor that multiplies x underflows before the product does.
  constexpr double tail = std::numeric_limits<T>::min() * 0x1p10;
  using std::get;
  return {{"relu", get<0>(r), [](W x, W) { return x < 0 ? 0 : x; }, 0},
          {"relu6", get<1>(r), [](W x, W) { return std::clamp<W>(x, 0, 6); }, 0},
          {"leaky_relu", get<2>(r), [](W x, W) { return x > 0 ? x : x * W(0.375); }, 0.501},
          {"elu", get<3>(r), [](W x, W) { return x > 0 ? x : W(1.5) * std::expm1(x); }, 6},
          {"sigmoid", get<4>(r), [](W x, W) { return exact_sigmoid(x); }, 8},
          {"hard_sigmoid", get<5>(r), [](W x, W) { return exact_hard_sigmoid(x); }, 4},
          {"softplus", get<6>(r), [](W x, W) { return exact_softplus(x); }, 8},
          {"silu", get<7>(r), [](W x, W) { return x * exact_sigmoid(x); }, 8, false, 0, tail},
          {"swish", get<8>(r), [](W x, W) { return x * exact_sigmoid(2 * x); }, 8, false, 0, tail},
          {"hard_swish", get<9>(r), [](W x, W) { return x * exact_hard_sigmoid(x); }, 4},
          {"mish", get<10>(r), [](W x, W) { return x * std::tanh(exact_softplus(x)); }, 16, false, 0, tail},
          {"gelu", get<11>(r), [](W x, W) { return exact_gelu(x); }, 16, false, 1},
          {"gelu_tanh", get<12>(r), [](W x, W) { return exact_gelu_tanh(x); }, 16, false, 1}};
}

struct Inputs {
  Values x;
  Values y;
};

/// Every pair of special values, then `count` random pairs. Denormals are left out, as a device may flush them.
template <class T>
Inputs inputs_for(Index count) {
  using Limits = std::numeric_limits<T>;
  Values special{not_a_number};
  for (const double x : Values{0, Limits::min(), 0.5, 1, 1 - Limits::epsilon() / 2, 1.5, 2, 2.5, 3, 88.5, 89, 709.5,
                               710, 1 / Limits::epsilon() + 1, 2 / Limits::epsilon(), Limits::max(), infinity}) {
    special.insert(special.end(), {x, -x});
  }
  Inputs inputs;
  for (const double y : special) {
    inputs.x.insert(inputs.x.end(), special.begin(), special.end());
    inputs.y.insert(inputs.y.end(), special.size(), y);
  }

  std::mt19937_64 engine(1);
  const auto uniform = [&](double limit) { return (std::ldexp(static_cast<double>(engine() >> 11), -52) - 1) * limit; };
  const auto draw = [&]() -> double {
    switch (engine() % 8) {
      case 0:
      case 1: return std::copysign(std::exp2(uniform(Limits::max_exponent - 2)), uniform(1));
      case 2: return std::copysign(std::exp2(uniform(24)), uniform(1));
      case 3: return uniform(Limits::max_exponent);
      case 4: return uniform(16);
      case 5: return uniform(2);
      case 6: return std::round(uniform(2)) + uniform(0.01);
      default: return engine() % 2 == 0 ? std::round(uniform(40)) : std::round(uniform(1000)) * std::numbers::pi / 2;
    }
  };
  for (Index i = 0; i < count; ++i) {
    inputs.x.push_back(static_cast<T>(draw()));
    inputs.y.push_back(static_cast<T>(draw()));
  }
  return inputs;
}

template <class T>
double error_in_ulps(Wider<T> actual, Wider<T> exact, const Function<T>& function) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(actual)) return std::isnan(exact) && std::isnan(actual) ? 0 : infinity;
  if (function.signs_zero && exact == 0 && (actual != 0 || std::signbit(actual) != std::signbit(exact)))
    return infinity;
  if (std::isinf(exact)) return actual == exact ? 0 : infinity;
  if (std::isinf(actual)) return actual == static_cast<T>(exact) ? 0 : infinity;
  const Wider<T> flushed = std::max<Wider<T>>(Limits::min(), function.flushed_below);
  if (std::abs(exact) < flushed && std::abs(actual) <= flushed) return 0;
  const int exponent = std::ilogb(std::max<Wider<T>>({std::abs(exact), Limits::min(), function.floor}));
  return static_cast<double>(std::abs(actual - exact) / std::ldexp(Wider<T>(Limits::epsilon()), exponent));
}

struct Measurement {
  const char* name;
  double bound;
  double ulps = 0;
  double x = 0;
  double y = 0;
  double result = 0;
};

template <class T>
std::vector<Measurement> measure(const Device& device, Index count) {
  const Inputs inputs = inputs_for<T>(count);
  const Tensor<T> x = make_tensor<T>(inputs.x, device);
  const Tensor<T> y = make_tensor<T>(inputs.y, device);
  std::vector<Function<T>> functions = maths_functions(x, y);
  for (const Function<T>& function : composed_functions(x, y)) functions.push_back(function);
  for (const Function<T>& function : activations(x)) functions.push_back(function);

  std::vector<Measurement> measurements;
  for (const Function<T>& function : functions) {
    const std::vector<T> actual = function.result.to_vector();
    Measurement worst{function.name, function.bound};
    for (std::size_t i = 0; i < inputs.x.size(); ++i) {
      const double ulps = error_in_ulps(actual.at(i), function.exact(inputs.x[i], inputs.y[i]), function);
      if (ulps > worst.ulps) worst = {function.name, function.bound, ulps, inputs.x[i], inputs.y[i], actual[i]};
    }
    measurements.push_back(worst);
  }
  return measurements;
}

void check_bounds(const std::vector<Measurement>& measurements) {
  for (const Measurement& worst : measurements) {
    INFO(worst.name << " of " << worst.x << " (and " << worst.y << ") is " << worst.result);
    CHECK(worst.ulps <= worst.bound);
  }
}

TEST_CASE("float functions stay within their bounds", "[accuracy]") {
  const Device device = each_device();
  CAPTURE(device);
  check_bounds(measure<float>(device, 100'000));
}

TEST_CASE("double functions stay within their bounds", "[accuracy]") {
  const Device device = each_device();
  CAPTURE(device);
  if (!device.supports<double>() || sizeof(long double) == sizeof(double)) {
    WARN("skipped: this needs double on the device, and a wider long double on the host");
    return;
  }
  check_bounds(measure<double>(device, 4'000));
}

TEST_CASE("print the table of worst errors", "[.][table]") {
  std::vector<std::vector<Measurement>> columns;
  std::printf("| Function | Bound |");
  for (const Device& device : test_devices()) {
    std::printf(" %s |", device.name().c_str());
    columns.push_back(measure<float>(device, 4'000'000));
  }
  std::printf("\n|---|---|");
  for (std::size_t column = 0; column < columns.size(); ++column) std::printf("---|");
  for (std::size_t row = 0; row < columns.front().size(); ++row) {
    std::printf("\n| `%s` | %.2g |", columns.front()[row].name, columns.front()[row].bound);
    for (const auto& column : columns) std::printf(" %.1f |", column[row].ulps);
  }
  std::printf("\n");
  for (const auto& column : columns) check_bounds(column);
}

}  // namespace
}  // namespace sinter::test
