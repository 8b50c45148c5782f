// Conversions have their own code for each instruction set, so each is checked at every value or boundary.
#include <cmath>

#include "operators/reference.hpp"

namespace sinter::test {
namespace {

/// The value of a 16-bit float with this many bits of fraction, as IEEE 754 defines it.
double value_of_bits(unsigned bits, int fraction_bits) {
  const int all_ones = 0x7FFF >> fraction_bits;
  const int exponent = static_cast<int>(bits & 0x7FFFU) >> fraction_bits;
  const double fraction = std::ldexp(bits % (1U << fraction_bits), -fraction_bits);
  const double sign = (bits & 0x8000U) != 0 ? -1 : 1;
  if (exponent == all_ones) return fraction == 0 ? sign * infinity : not_a_number;
  const int bias = all_ones / 2;
  return sign * (exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias));
}

/// Checks the conversions of tensors, and those of single numbers on the host.
template <class T>
void check_every_short_float(int fraction_bits, double (*nearest)(double)) {
  std::vector<T> all;
  Values widened;
  std::vector<float> between;
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    all.push_back(T::from_bits(static_cast<std::uint16_t>(bits)));
    widened.push_back(value_of_bits(bits, fraction_bits));
    const auto tie = static_cast<float>((widened.back() + value_of_bits(bits + 1, fraction_bits)) / 2);
    between.insert(between.end(), {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)});
  }
  Values one_by_one;
  for (const T value : all) one_by_one.push_back(static_cast<float>(value));
  CHECK(close(one_by_one, widened));
  CHECK(close(to_values(cast<float>(from_host(all, Device::cpu()))), widened));

  Values rounded;
  one_by_one.clear();
  for (const float value : between) {
    rounded.push_back(nearest(value));
    one_by_one.push_back(static_cast<float>(T(value)));
  }
  CHECK(close(one_by_one, rounded));
  CHECK(close(to_values(cast<T>(from_host(between, Device::cpu()))), rounded));
}

TEST_CASE("16-bit floats widen exactly, and narrow to the nearest even at every tie", "[cpu]") {
  check_every_short_float<float16>(/*fraction_bits=*/10, nearest_float16);
  check_every_short_float<bfloat16>(/*fraction_bits=*/7, nearest_bfloat16);
}

TEST_CASE("64-bit integers round once on their way to 16 bits", "[cpu]") {
  // Just past a tie of bfloat16, by less than a double can tell.
  constexpr std::int64_t past_tie = (std::int64_t{1} << 60) + (std::int64_t{1} << 52) + 1;
  const auto x = from_host(std::vector<std::int64_t>{past_tie, -past_tie, past_tie - 1, 5}, Device::cpu());
  CHECK(close(to_values(cast<bfloat16>(x)), {0x1.02p60, -0x1.02p60, 0x1p60, 5}));
}

template <class To, class From>
void check_limits() {
  const auto low = static_cast<double>(std::numeric_limits<To>::min());
  const auto high = static_cast<double>(std::numeric_limits<To>::max());
  Values values = {infinity, -infinity, not_a_number};
  for (const double near : {low, 0.0, high, 0x1p31, -0x1p31, 0x1p33}) {
    for (int quarter = -12; quarter <= 12; ++quarter) values.push_back(static_cast<From>(near + quarter / 4.0));
  }
  Values truncated;
  Values rounded;
  for (const double value : values) {
    truncated.push_back(std::isnan(value) ? 0 : std::clamp(std::trunc(value), low, high));
    rounded.push_back(std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, high));
  }
  const Tensor<From> x = make_tensor<From>(values, Device::cpu());
  CHECK(close(to_values(cast<To>(x)), truncated));
  CHECK(close(to_values(saturate_cast<To>(x)), rounded));
}

TEST_CASE("floats become integers rightly at the ends of each range", "[cpu]") {
  check_limits<std::int8_t, float>();
  check_limits<std::uint8_t, float>();
  check_limits<std::uint16_t, float>();
  check_limits<std::int32_t, float>();
  check_limits<std::int64_t, float>();
  check_limits<std::uint8_t, double>();
  check_limits<std::int32_t, double>();
}

template <class T>
void check_every_pair_of_bytes() {
  const int low = std::numeric_limits<T>::min();
  const int high = std::numeric_limits<T>::max();
  Values left, right, quotients, products;
  for (int a = low; a <= high; ++a) {
    for (int b = low; b <= high; ++b) {
      left.push_back(a);
      right.push_back(b);
      quotients.push_back(b == 0 ? 0 : static_cast<T>(a / b));
      products.push_back(std::clamp(a * b, low, high));
    }
  }
  const Tensor<T> a = make_tensor<T>(left, Device::cpu());
  const Tensor<T> b = make_tensor<T>(right, Device::cpu());
  CHECK(close(to_values(a / b), quotients));
  CHECK(close(to_values(mul_sat(a, b)), products));
}

TEST_CASE("bytes divide and multiply exactly by way of wider lanes", "[cpu]") {
  check_every_pair_of_bytes<std::int8_t>();
  check_every_pair_of_bytes<std::uint8_t>();
}

}  // namespace
}  // namespace sinter::test
