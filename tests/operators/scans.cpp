// cumsum and nonzero.
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

TEST_CASE("cumsum is exact on whole numbers, in rows of every length", "[cumsum]") {
  const Device device = each_device();
  const Extents shape = each_shape_of_rows(device);
  CAPTURE(device, shape);
  const Array x = random_integer_array(shape, 1, -9, 11);
  CHECK(matches(cumsum(upload(x, device), -1), running_sums(x, -1)));
  if (!samples_only(device)) CHECK(matches(cumsum(upload<std::int32_t>(x, device), -1), running_sums(x, -1)));
}

TEST_CASE("cumsum works along any axis", "[cumsum]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{19, 4, 37}, Extents{2, 30001, 3}, Extents{3, 70, 1100}, Extents{1, 6, 1});
  const int axis = GENERATE(0, -2);
  if (samples_only(device)) return;
  CAPTURE(device, shape, axis);
  const Array x = random_integer_array(shape, 2, -9, 11);
  CHECK(matches(cumsum(upload(x, device), axis), running_sums(x, axis)));
}

TEST_CASE("a cumsum of a cumsum is an integral image, over any two axes", "[cumsum][fusion]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{37, 70, 3}, Extents{2, 300, 1100});
  const std::vector<int> axes = GENERATE(values<std::vector<int>>({{0, 1}, {1, 0}, {2, 1}, {1, 2}, {0, 2}, {1, 1}}));
  if (samples_only(device)) return;
  CAPTURE(device, shape, axes);
  const Array x = random_integer_array(shape, 8, 0, 255);
  const auto integral = cumsum(cumsum(upload<std::uint8_t>(x, device), axes[0]), axes[1]);
  if (device.is_cpu() && axes[0] != axes[1]) CHECK(explain(integral).kernel_count() == 1);
  CHECK(matches(integral, running_sums(running_sums(x, axes[0]), axes[1])));
}

TEST_CASE("an integral image does not drift, and a NaN or an infinity reaches only below and right of itself",
          "[cumsum]") {
  const Device device = each_device();
  if (samples_only(device)) return;
  CAPTURE(device);
  Array x{{3000, 300}, Values(900'000, 0.1f)};
  x.values[2990 * 300 + 100] = infinity;
  x.values[2995 * 300 + 50] = -infinity;
  x.values[10 * 300 + 290] = not_a_number;
  CHECK(matches(cumsum(cumsum(upload(x, device), 1), 0), running_sums(running_sums(x, 1), 0), {.relative = 2e-6}));
}

TEST_CASE("a map of nothing but a cumsum is the end of its kernel", "[cumsum][fusion]") {
  const Device device = each_device();
  const Index length = GENERATE(37, 70001);
  if (samples_only(device) && length != 37) return;
  CAPTURE(device, length);
  const Array x = random_integer_array({2, length}, 9, -9, 11);
  const Array expected = running_sums(x, 1);
  const auto sums = cumsum(upload<std::int32_t>(x, device), 1);
  const auto halves = cast<float>(sums) * 0.5f;
  const Array expected_halves = each(expected, [](double sum) { return sum / 2; });
  CHECK(explain(halves).kernel_count() == explain(sums).kernel_count());
  CHECK(matches(halves, expected_halves));

  const auto [plain, mapped] = eval(sums, halves);
  CHECK(matches(plain, expected));
  CHECK(matches(mapped, expected_halves));
}

TEST_CASE("cumsum does not drift", "[cumsum][hard]") {
  const Device device = each_device();
  // One long row, and long columns. A plain sum of either in float ends several percent off.
  const Extents shape = GENERATE(Extents{3'000'000}, Extents{600'000, 5});
  if (samples_only(device) && shape.size() > 1) return;
  CAPTURE(device, shape);
  const Array tenths{shape, Values(count_of(shape), 0.1f)};
  CHECK(matches(cumsum(upload(tenths, device), 0), running_sums(tenths, 0), {.relative = 2e-6}));
}

TEMPLATE_TEST_CASE("cumsum of 16-bit floats does not stall", "[cumsum][hard]", float16, bfloat16) {
  const Device device = each_device();
  if (samples_only(device) && std::same_as<TestType, bfloat16>) return;
  CAPTURE(device);
  const Array x{{5000}, Values(5000, 1)};
  const auto sums = cumsum(upload<TestType>(x, device), 0);
  static_assert(holds<decltype(sums), TestType>);
  CHECK(matches(sums, each(running_sums(x, 0), std::same_as<TestType, float16> ? nearest_float16 : nearest_bfloat16)));
}

TEMPLATE_TEST_CASE("in cumsum, a huge value, an infinity or a NaN reaches what follows it and nothing else", "[cumsum]",
                   float, double) {
  const Device device = each_device();
  if (!has_type<TestType>(device)) return;
  const Index length = GENERATE(9, 300, 70001);
  const int axis = GENERATE(0, 1);
  if (samples_only(device) && (axis == 0 || std::same_as<TestType, double>)) return;
  CAPTURE(device, length, axis);
  const double largest = std::numeric_limits<TestType>::max();
  // Each pair is put among ones.
  const std::vector<Values> pairs{{infinity, 1},     {infinity, -infinity}, {-infinity, -infinity}, {not_a_number, 1},
                                  {1, not_a_number}, {0x1p100, 1},          {largest, largest}};
  Array x = tabulate({std::ssize(pairs), length}, [&](const Position& p) {
    return p[1] == length / 3 ? pairs[p[0]][0] : p[1] == 2 * length / 3 ? pairs[p[0]][1] : 1;
  });
  if (axis == 0) x = permuted(x, {1, 0});
  const Array expected = each(running_sums(x, axis), [&](double sum) { return sum > largest ? infinity : sum; });
  CHECK(matches(cumsum(upload<TestType>(x, device), axis), expected));
}

TEST_CASE("cumsum of doubles keeps their precision", "[cumsum]") {
  const Device device = each_device();
  if (!has_double(device) || samples_only(device)) return;
  CAPTURE(device);
  const Array x = each(random_integer_array({70001}, 3, 0, 99), [](double v) { return 1 + std::ldexp(v, -33); });
  CHECK(matches(cumsum(upload<double>(x, device), 0), running_sums(x, 0)));
}

TEMPLATE_TEST_CASE("cumsum of integers is int64_t, and wraps only there", "[cumsum]", bool, std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::int64_t) {
  const Device device = each_device();
  if (samples_only(device) && !std::same_as<TestType, std::int64_t>) return;
  CAPTURE(device);
  const Ladder<TestType> ladder;
  const Tensor<TestType> x = ladder.tensor_at(ladder.random_rungs({9001}, 4), device);
  std::vector<Index> expected;
  std::uint64_t total = 0;
  for (const TestType value : x.to_vector()) {
    total += static_cast<std::uint64_t>(value);
    expected.push_back(static_cast<Index>(total));
  }
  static_assert(holds<decltype(cumsum(x, 0)), Index>);
  CHECK((cumsum(x, 0).to_vector() == expected));
}

TEST_CASE("cumsum works in place, also from a view of its destination", "[cumsum]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{33, 5}, Extents{70001});
  if (samples_only(device) && shape.size() > 1) return;
  CAPTURE(device, shape);
  const Array a = random_integer_array(shape, 5, -9, 11);
  const Tensor<float> x = upload(a, device);
  x.assign(cumsum(x, 0));
  CHECK(matches(x, running_sums(a, 0)));

  if (samples_only(device)) return;
  const Tensor<float> reversed = upload(a, device);
  reversed.assign(cumsum(flip(reversed, 0), 0));
  CHECK(matches(reversed, running_sums(sliced(a, 0, shape[0] - 1, shape[0], -1), 0)));

  const Tensor<float> exclusive = upload(a, device);
  exclusive.assign(cumsum(exclusive, 0) - exclusive);
  CHECK(matches(exclusive, each(running_sums(a, 0), a, std::minus())));
}

TEST_CASE("nonzero counts NaN, and neither zero", "[nonzero][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = make_tensor<float>({0, not_a_number, -0.0, 2}, device);
  CHECK(selects(nonzero(x, 2), {vector_of({1, 3}), {{}, {2}}}));
  CHECK(selects(nonzero(x, 1), {vector_of({1}), {{}, {1}}}));
  CHECK(selects(nonzero(x, 0), {vector_of({}), {{}, {0}}}));
  CHECK(selects(nonzero(x, 6), {vector_of({1, 3, 4, 4, 4, 4}), {{}, {2}}}));
}

TEST_CASE("nonzero finds the first in rows of every length, however many there are", "[nonzero]") {
  const Device device = each_device();
  const Extents shape = each_shape_of_rows(device);
  const double share = GENERATE(0.0, 0.002, 0.5, 1.0);
  CAPTURE(device, shape, share);
  Array x = each(random_array(shape, 6, 0, 0.999), [&](double draw) { return draw < share ? 1 : 0; });
  if (share > 0) x.values.back() = 1;
  const Tensor<bool> mask = upload<bool>(x, device);
  for (const Index capacity : {Index{1}, shape.back() / 3 + 1, shape.back() + 3}) {
    if (samples_only(device) && capacity == 1) continue;
    CAPTURE(capacity);
    CHECK(selects(nonzero(mask, capacity), first_nonzero(x, capacity)));
  }
}

TEMPLATE_TEST_CASE("nonzero looks at every bit of a value but the sign of a zero", "[nonzero]", std::int8_t,
                   std::uint16_t, std::int64_t, float16, bfloat16, double) {
  const Device device = each_device();
  if (!has_type<TestType>(device)) return;
  if (samples_only(device) && !std::same_as<TestType, float16>) return;
  CAPTURE(device);
  const Ladder<TestType> ladder;
  const Tensor<TestType> x = ladder.tensor_at(ladder.random_rungs({2, 3, 70}, 7), device);
  const auto [indices, count] = nonzero(x, 66);
  static_assert(holds<decltype(indices), Index> && holds<decltype(count), Index>);
  const ExpectedSelection expected = first_nonzero({{2, 3, 70}, to_values(x)}, 66);
  CHECK(matches(indices, expected.indices));
  CHECK(matches(count, expected.count));
}

TEST_CASE("take reads the spare indices of nonzero as zero, and scatter drops them", "[nonzero]") {
  const Device device = each_device();
  if (samples_only(device)) return;
  CAPTURE(device);
  const Tensor<float> x = make_tensor<float>({5, -1, 7, -3, 9}, device);
  const auto negative = nonzero(x < 0, 4).indices;
  CHECK(close(to_values(take(x, negative, 0)), {-1, -3, 0, 0}));
  CHECK(close(to_values(scatter(x, negative, 100, 0)), {5, 100, 7, 100, 9}));
}

}  // namespace
}  // namespace sinter::test
