// Devices that have no more than OpenCL asks of them.
#include <bit>
#include <cmath>
#include <random>
#include <regex>

#include "fake_driver.hpp"
#include "own_cache.hpp"
#include "own_queue.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// Moves every quotient of floats that is well inside the normal numbers by up to two units in its last place.
std::string with_loose_division(const std::string& source) {
  static const std::regex division(R"((const float(\d*) \w+ = )(.* / .*);)");
  return "#define OFF(n, q) as_float##n(as_uint##n(q) + (((as_uint##n(q) + (uint)get_global_id(0)) * 2654435761u >> 16)"
         " % 5u - 2u))\n#define LOOSE(n, q) select(q, OFF(n, q), fabs(q) > 1e-37f && fabs(q) < 3e38f)\n" +
         std::regex_replace(source, division, "$1LOOSE($2, ($3));");
}

/// It divides loosely. With `floats` as they are, it says so.
Device fresh_loose_device(cl_device_fp_config floats) {
  fake_driver.answer(CL_DEVICE_SINGLE_FP_CONFIG, floats | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
  fake_driver.rewrite = with_loose_division;
  return fresh_device();
}

/// A `double` has more than twice the digits, so rounding its quotient again gives the correctly rounded one.
double float_quotient(double a, double b) { return static_cast<float>(a / b); }

struct Divisions {
  void add(double dividend, double divisor) {
    dividends.push_back(static_cast<float>(dividend));
    divisors.push_back(static_cast<float>(divisor));
    quotients.push_back(float_quotient(dividends.back(), divisors.back()));
  }

  Values dividends, divisors, quotients;
};

Divisions hard_divisions() {
  constexpr std::uint32_t one = 1U << 23U;
  std::mt19937 random(1);
  const auto significand = [&] { return one + random() % one; };
  Divisions all;
  const auto add_at_any_size = [&](double a, double b) {
    const int of_b = static_cast<int>(random() % 253) - 126;
    const int of_a = std::clamp(of_b + static_cast<int>(random() % 197) - 98, -126, 127);
    all.add(std::ldexp(random() % 2 == 0 ? a : -a, of_a - 23), std::ldexp(random() % 2 == 0 ? b : -b, of_b - 23));
  };
  for (int k = 0; k < 50000; ++k) {
    const auto b = static_cast<std::uint32_t>(k < 500 ? 2 * one - 1 - k % 5 * 2 : significand() | 1U);
    add_at_any_size(k % 2 == 0 ? significand() : one, b);
    add_at_any_size(b, b);
    // The nearest that a quotient comes to the midpoint m of two floats: m * b is within a few of a * 2^24 or a * 2^25.
    std::uint32_t inverse = b;
    for (int step = 0; step < 4; ++step) inverse *= 2 - b * inverse;
    const std::uint32_t miss = 2 * (random() % 4) - 3;
    const std::uint64_t midpoint = (miss * inverse) % (2 * one) + 2 * one;
    const double a = std::round(static_cast<double>(midpoint * b) / (2 * one));
    add_at_any_size(a < 2 * one ? a : std::round(a / 2), b);
  }
  for (const double a : {0.0, -0.0, 3.0, -infinity, not_a_number}) {
    for (const double b : {0.0, -0.0, infinity, not_a_number}) {
      all.add(a, b);
      all.add(b, a);
    }
  }
  all.add(3e38, 1e-30);
  all.add(1e-37, -1e37);
  return all;
}

}  // namespace

TEST_CASE("quotients are correctly rounded on a device whose own are not", "[weak]") {
  const OwnCache cache;
  const Disguise disguise;
  const cl_device_fp_config floats = GENERATE(cl_device_fp_config{0}, cl_device_fp_config{CL_FP_FMA});
  CAPTURE(floats);
  const Device device = fresh_loose_device(floats);
  const Divisions all = hard_divisions();
  const Values actual = to_values(make_tensor<float>(all.dividends, device) / make_tensor<float>(all.divisors, device));
  CHECK(close(actual, all.quotients));
  const auto have_one_sign = [](double a, double b) { return std::isnan(a) || std::signbit(a) == std::signbit(b); };
  CHECK(std::ranges::equal(actual, all.quotients, have_one_sign));

  for (const double scale : {3.0, 0.1, 1 / 255.0, 0.007874016, 1e-30}) {
    Values ties;
    Values codes;
    for (int code = -128; code < 127; ++code) {
      const auto tie = static_cast<float>((code + 0.5) * static_cast<float>(scale));
      for (const float x : {std::nextafter(tie, 0.f), tie, std::nextafter(tie, 2 * tie)}) {
        ties.push_back(x);
        codes.push_back(std::nearbyint(float_quotient(x, static_cast<float>(scale))));
      }
    }
    CAPTURE(scale);
    CHECK(close(to_values(quantize<std::int8_t>(make_tensor<float>(ties, device), {.scale = scale})), codes));
  }
}

TEST_CASE("the loose division of these tests does spoil x / x, if the device denies it", "[weak]") {
  const OwnCache cache;
  const Disguise disguise;
  const bool denies = GENERATE(false, true);
  const Device device = fresh_loose_device(denies ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0);
  const Tensor<float> x = make_tensor<float>(random_values(1000, /*seed=*/1, 1, 1000), device);
  CHECK((to_values(cast<std::int32_t>(x / x)) == Values(1000, 1)) == !denies);
}

TEST_CASE("a device with no fused multiply-add is not asked for one", "[weak]") {
  const Disguise disguise;
  const bool fuses = GENERATE(false, true);
  const Device device = fresh_loose_device(fuses ? CL_FP_FMA : 0);
  const std::string source = explain(layer_norm(uninitialized<float>({8, 1000}, device))).source();
  CHECK((source.find("fma(") != std::string::npos) == fuses);
  CHECK((source.find("mad(") != std::string::npos) == !fuses);
}

TEST_CASE("a device with no 64-bit integers says so, and runs what needs none", "[weak]") {
  const OwnCache cache;
  const Disguise disguise;
  fake_driver.answer(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE");
  fake_driver.answer(CL_DEVICE_EXTENSIONS, "cles_khr_int64");
  CHECK(fresh_device().supports<std::int64_t>());

  fake_driver.answer(CL_DEVICE_EXTENSIONS, "");
  const Device device = fresh_device();
  CHECK_FALSE(device.supports<std::int64_t>());
  const Tensor<float> x = from_host({1.f, 5.f, 3.f}, device);
  const Tensor<std::int32_t> places = from_host({2, 0}, device);
  const auto is_refused = [](const std::function<void()>& action) {
    return throws<DeviceError>(action, {"has no 64-bit integers", "Device::cpu()"});
  };
  CHECK(is_refused([&] { eval(argmax(x, 0)); }));
  CHECK(is_refused([&] { eval(cast<float>(argmax(x, 0))); }));
  CHECK(is_refused([&] { eval(cast<std::int32_t>(sum(places))); }));
  CHECK(is_refused([&] { from_host({Index{1}}, device); }));
  CHECK(close(to_values(take(x, places, 0)), {3, 1}));
  CHECK(close(to_values(x - max(x)), {-4, 0, -2}));
  REQUIRE_FALSE(fake_driver.sources.empty());
  for (const std::string& source : fake_driver.sources) CHECK_FALSE(std::regex_search(source, std::regex("\\bu?long")));
}
