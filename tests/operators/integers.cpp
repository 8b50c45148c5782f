// Integer operators in every width. The references work in int64, where double would lose bits.
#include <algorithm>
#include <limits>
#include <random>

#include "reference.hpp"

namespace sinter::test {
namespace {

using Integers = std::vector<std::int64_t>;

/// An integer type as plain data, so that the references are compiled once.
struct IntegerType {
  int bits;
  std::int64_t lowest;
  std::int64_t highest;

  std::int64_t wrapped(std::uint64_t value) const {
    const int unused = 64 - bits;
    if (lowest == 0) return static_cast<std::int64_t>(value << unused >> unused);
    return static_cast<std::int64_t>(value << unused) >> unused;
  }

  std::int64_t saturated(std::int64_t value, bool overflowed, bool upwards) const {
    if (overflowed) return upwards ? highest : lowest;
    return std::clamp(value, lowest, highest);
  }
};

template <class T>
constexpr IntegerType integer_type{8 * sizeof(T), std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

struct IntegerInputs {
  Integers a;
  Integers b;
};

/// Every pair of the values at which something changes, then random pairs of every magnitude.
IntegerInputs integer_inputs(const IntegerType& type) {
  Integers edges{type.lowest, type.lowest + 1, type.highest, type.highest - 1, type.highest / 2 + 1};
  const std::int64_t root = std::int64_t{1} << (type.bits / 2);
  for (const std::int64_t small : Integers{0, 1, 2, 3, 7, type.bits - 1, type.bits, type.bits + 1, root - 1, root}) {
    edges.push_back(small);
    edges.push_back(type.wrapped(-small));
  }
  IntegerInputs inputs;
  for (const std::int64_t a : edges) {
    inputs.a.insert(inputs.a.end(), edges.size(), a);
    inputs.b.insert(inputs.b.end(), edges.begin(), edges.end());
  }
  std::mt19937_64 engine(1);
  const auto draw = [&] {
    const std::int64_t full = type.wrapped(engine());
    return full >> (engine() % type.bits);
  };
  for (int i = 0; i < 1000; ++i) {
    inputs.a.push_back(draw());
    inputs.b.push_back(draw());
  }
  return inputs;
}

std::int64_t expected_integer(const std::string& op, const IntegerType& type, std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const bool shift_fits = b >= 0 && b < type.bits;
  if (op == "+") return type.wrapped(x + y);
  if (op == "-") return type.wrapped(x - y);
  if (op == "*") return type.wrapped(x * y);
  if (op == "/") return b == 0 ? 0 : b == -1 ? type.wrapped(-x) : a / b;
  if (op == "%") return b == 0 || b == -1 ? 0 : a % b;
  if (op == "negate") return type.wrapped(-x);
  if (op == "maximum") return std::max(a, b);
  if (op == "minimum") return std::min(a, b);
  if (op == "squared_difference") return type.wrapped((x - y) * (x - y));
  if (op == "clamp") return std::min(std::max(a, b), std::int64_t{100});
  if (op == "abs") return type.wrapped(a < 0 ? -x : x);
  if (op == "sign") return a > 0 ? 1 : a < 0 ? -1 : 0;
  if (op == "square") return type.wrapped(x * x);
  if (op == "relu") return std::max(a, std::int64_t{0});
  if (op == "prelu") return a > 0 ? a : type.wrapped(x * y);
  if (op == "bits") return type.wrapped(((x & y) | 5) ^ ~y);
  if (op == "<<") return shift_fits ? type.wrapped(x << b) : 0;
  if (op == ">>") return shift_fits ? a >> b : a >> 63;
  if (op == "comparisons")
    return (a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a > b ? 4 : 0) + (a >= b ? 8 : 0) + (a == b ? 16 : 0) +
           (a != b ? 32 : 0);

  std::int64_t exact = 0;
  if (op == "add_sat") {
    const bool overflowed = __builtin_add_overflow(a, b, &exact);
    return type.saturated(exact, overflowed, a > 0);
  }
  if (op == "sub_sat") {
    const bool overflowed = __builtin_sub_overflow(a, b, &exact);
    return type.saturated(exact, overflowed, b < 0);
  }
  if (op != "mul_sat") throw std::logic_error("no reference for " + op);
  const bool overflowed = __builtin_mul_overflow(a, b, &exact);
  return type.saturated(exact, overflowed, (a < 0) == (b < 0));
}

Verdict follows(const std::string& op, const IntegerType& type, const IntegerInputs& inputs, const Integers& actual) {
  if (actual.size() != inputs.a.size()) return {op + " gave the wrong number of elements"};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const std::int64_t expected = expected_integer(op, type, inputs.a[i], inputs.b[i]);
    if (actual[i] == expected) continue;
    return {op + " of " + std::to_string(inputs.a[i]) + " and " + std::to_string(inputs.b[i]) + " is " +
            std::to_string(actual[i]) + ", expected " + std::to_string(expected)};
  }
  return {};
}

template <class T>
Integers to_integers(const Tensor<T>& tensor) {
  const std::vector<T> elements = tensor.to_vector();
  return {elements.begin(), elements.end()};
}

TEMPLATE_TEST_CASE("integer operators wrap, saturate and never trap", "[integer]", std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::int64_t) {
  using T = TestType;
  const Device device = each_device();
  CAPTURE(device);
  const IntegerInputs inputs = integer_inputs(integer_type<T>);
  const Tensor<T> a = from_host(std::vector<T>(inputs.a.begin(), inputs.a.end()), device);
  const Tensor<T> b = from_host(std::vector<T>(inputs.b.begin(), inputs.b.end()), device);
  const auto comparisons = elementwise([](auto x, auto y) {
    return cast<T>(x < y) + cast<T>(x <= y) * 2 + cast<T>(x > y) * 4 + cast<T>(x >= y) * 8 + cast<T>(x == y) * 16 +
           cast<T>(x != y) * 32;
  });
  const auto results =
      eval(a + b, a - b, a * b, a / b, a % b, -a, maximum(a, b), minimum(a, b), squared_difference(a, b),
           clamp(a, b, 100), abs(a), sign(a), square(a), relu(a), prelu(a, b), ((a & b) | 5) ^ ~b, a << b, a >> b,
           comparisons(a, b), add_sat(a, b), sub_sat(a, b), mul_sat(a, b));
  const std::vector<std::string> ops{
      "+",           "-",       "*",       "/",      "%",    "negate", "maximum", "minimum", "squared_difference",
      "clamp",       "abs",     "sign",    "square", "relu", "prelu",  "bits",    "<<",      ">>",
      "comparisons", "add_sat", "sub_sat", "mul_sat"};
  const auto tensors = std::apply([](const auto&... result) { return std::vector<Tensor<T>>{result...}; }, results);
  REQUIRE(tensors.size() == ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i) CHECK(follows(ops[i], integer_type<T>, inputs, to_integers(tensors[i])));
}

TEST_CASE("narrow integers wrap after each step, not only when stored", "[integer]") {
  const Device device = each_device();
  const Tensor<std::uint8_t> x = upload<std::uint8_t>(repeated({200, 100, 3}, 23), device);
  const auto results = eval((x + x) / 2, x + 100 > x, cast<float>(x * 2));
  CHECK(matches(std::get<0>(results), repeated({72, 100, 3}, 23)));
  CHECK(matches(std::get<1>(results), repeated({0, 1, 1}, 23)));
  CHECK(matches(std::get<2>(results), repeated({144, 200, 6}, 23)));
}

TEST_CASE("an integer scalar is exact, and one that does not fit is refused", "[integer][scalar]") {
  const Device device = each_device();
  const std::int64_t large = (std::int64_t{1} << 62) + 1;
  CHECK((from_host(Integers{1}, device) + large).item() == large + 1);

  Tensor<std::uint8_t> bytes = upload<std::uint8_t>(vector_of({1, 2}), device);
  const Tensor<std::int32_t> words = upload<std::int32_t>(vector_of({1, 2}), device);
  CHECK(throws<ArgumentError>([&] { bytes += 256; }, {"256", "uint8"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(maximum(bytes, -1)); }, {"maximum", "-1", "uint8"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(bytes < 300); }, {"300"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(words + large); }, {"int32"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(words + 0x80000000U); }, {"2147483648"}));
  CHECK(throws<ArgumentError>([&] { bytes.assign(-1); }, {"-1"}));
  CHECK(throws<ArgumentError>([&] { full<std::uint8_t>({2}, 256, device); }, {"256"}));
  CHECK(matches(bytes, vector_of({1, 2})));
}

}  // namespace
}  // namespace sinter::test
