#include "values.hpp"

#include <cmath>
#include <random>
#include <sstream>

namespace sinter::test {
namespace {

bool within(double actual, double expected, Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

}  // namespace

// The standard fixes the output of its engines but not of its distributions, so these two do without them.
Device numbered_device(std::string_view number) {
  const std::vector<Device> all = devices();
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (number == std::to_string(place)) return all[place];
  }
  throw std::invalid_argument(detail::format("there is no device '{}'; they are 0 to {}", {number, all.size() - 1}));
}

Values random_values(Index count, std::uint32_t seed, double low, double high) {
  std::mt19937 engine(seed);
  Values values(static_cast<std::size_t>(count));
  for (double& value : values) {
    value = static_cast<float>(low + (high - low) * std::ldexp(static_cast<double>(engine()), -32));
  }
  return values;
}

Values random_integers(Index count, std::uint32_t seed, std::int64_t low, std::int64_t high) {
  std::mt19937_64 engine(seed);
  const auto choices = static_cast<std::uint64_t>(high - low) + 1;
  Values values(static_cast<std::size_t>(count));
  for (double& value : values) value = static_cast<double>(low + static_cast<std::int64_t>(engine() % choices));
  return values;
}

Verdict close(const Values& actual, const Values& expected, Tolerance tolerance) {
  std::ostringstream fault;
  fault.precision(10);
  if (actual.size() != expected.size()) {
    fault << "got " << actual.size() << " elements, expected " << expected.size();
    return {fault.str()};
  }
  constexpr std::size_t most_shown = 4;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (within(actual[i], expected[i], tolerance)) continue;
    if (++wrong <= most_shown) fault << "[" << i << "] is " << actual[i] << ", expected " << expected[i] << "; ";
  }
  if (wrong > 0) fault << wrong << " of " << actual.size() << " elements are wrong";
  return {fault.str()};
}

}  // namespace sinter::test
