#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference.hpp"

namespace sinter::test {
namespace {

struct Reduction {
  Extents shape;
  std::vector<int> axes;
};

/// Short, long and huge rows; outer, middle and scattered axes; narrow and wide inner extents.
const std::vector<Reduction> reduction_shapes{
    {{67, 1}, {1}},         {{67, 3}, {-1}},        {{5, 17}, {1}},      {{3, 257}, {1}},   {{2, 4099}, {1}},
    {{2, 70001}, {1}},      {{257, 67}, {0}},       {{2, 1025, 3}, {1}}, {{20011, 5}, {0}}, {{3, 5, 7, 9}, {0, 2}},
    {{3, 5, 7, 9}, {3, 1}}, {{3, 5, 7}, {0, 1, 2}}, {{3, 5}, {}},        {{}, {}},          {{0, 17}, {1}}};

double product_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 1.0, std::multiplies());
}

/// The first NaN, else the first largest.
double argmax_of(const Values& values) {
  const double best = max_of(values);
  const auto is_best = [&](double x) { return std::isnan(x) || x == best; };
  return static_cast<double>(std::ranges::find_if(values, is_best) - values.begin());
}

double argmin_of(const Values& values) { return argmax_of(each(vector_of(values), std::negate()).values); }

void check_statistics(View<const float> x, const Array& a, const std::vector<int>& axes, bool keep) {
  const Axes along = to_axes(axes);
  const auto results = eval(sum(x, along, keep), mean(x, along, keep), variance(x, along, keep), max(x, along, keep),
                            min(x, along, keep));
  constexpr Tolerance tolerance{.relative = 3e-6, .absolute = 1e-7};
  CHECK(matches(std::get<0>(results), reduced(a, axes, keep, sum_of), tolerance));
  CHECK(matches(std::get<1>(results), reduced(a, axes, keep, mean_of), tolerance));
  CHECK(matches(std::get<2>(results), reduced(a, axes, keep, variance_of), tolerance));
  CHECK(matches(std::get<3>(results), reduced(a, axes, keep, max_of)));
  CHECK(matches(std::get<4>(results), reduced(a, axes, keep, min_of)));
}

TEST_CASE("statistics reduce any axes of any shape", "[reduction]") {
  const Device device = each_device();
  bool keep = false;
  for (const Reduction& reduction : reduction_shapes) {
    keep = !keep;
    CAPTURE(device, reduction.shape, reduction.axes, keep);
    // All positive, so that a lane padded with zero spoils the minimum.
    const Array a = random_array(reduction.shape, 1, 1, 5);
    check_statistics(upload(a, device), a, reduction.axes, keep);
  }
}

TEST_CASE("statistics read strided and broadcast views", "[reduction]") {
  const Device device = each_device();
  CAPTURE(device);
  // All negative, so that a lane padded with zero spoils the maximum.
  const Array a = random_array({19, 67}, 1, -5, -1);
  const Tensor<float> x = upload(a, device);
  check_statistics(transpose(x), permuted(a, {1, 0}), {1}, false);
  check_statistics(slice(x, 1, 65, 0, -2), sliced(a, 1, 65, 33, -2), {1}, false);
  check_statistics(broadcast_to(select(x, 0, 0), {4, 67}), sliced(a, 0, 0, 4, 0), {0, 1}, false);
}

TEST_CASE("a NaN or an infinity reaches the result from any position", "[reduction]") {
  const Device device = each_device();
  const double special = GENERATE(not_a_number, infinity);
  const int axis = GENERATE(0, 1);
  CAPTURE(device, special, axis);
  const Array a = tabulate({67, 67}, [&](const Position& p) { return p[0] == p[1] ? special : 1; });
  check_statistics(upload(a, device), a, {axis}, false);
}

TEST_CASE("axes may be left out, or given as one integer", "[reduction]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 3}), device);
  CHECK(matches(sum(x), {{}, {15}}));
  CHECK(matches(sum(x, 1), vector_of({3, 12})));
  CHECK(sum(x, 0).shape() == Shape{3});
  CHECK(sum(x, {0}).shape() == Shape{3});
  CHECK(sum(x, {}).shape() == Shape{2, 3});
  CHECK(sum(x, std::size_t{1}, keep_dims).shape() == Shape{2, 1});
  CHECK(mean(x, {0, -1}, keep_dims).shape() == Shape{1, 1});
  CHECK(argmax(x, -1, keep_dims).shape() == Shape{2, 1});
  CHECK((prod(x) + mean(x) + variance(x) + max(x) + min(x)).shape() == Shape{});
}

TEST_CASE("variance takes a correction, and moments gives mean and variance together", "[reduction]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 6.f}, {1, 4}, device);
  CHECK(matches(variance(x, Correction{1}), {{}, {14.0 / 3}}, float_rounding));
  CHECK(matches(variance(x, {1}, Correction{1}), {{1}, {14.0 / 3}}, float_rounding));
  CHECK(matches(variance(x, 1, keep_dims, Correction{1}), {{1, 1}, {14.0 / 3}}, float_rounding));
  CHECK(matches(variance(slice(x, 1, 0, 1), {1}, Correction{1}), {{1}, {not_a_number}}));

  const Array a = each(random_array({3, 257}, 1, 1000, 1100), nearest_float16);
  const auto [centre, spread] = moments(upload<float16>(a, device), {1}, keep_dims);
  static_assert(std::is_same_v<std::remove_cvref_t<decltype(centre)>, Tensor<float>>);
  const Tensor<float> means = centre;
  const Tensor<float> variances = spread;
  CHECK(matches(means, reduced(a, {1}, true, mean_of), float_rounding));
  CHECK(matches(variances, reduced(a, {1}, true, variance_of), {.relative = 1e-5}));
}

TEST_CASE("sums do not drift with length, and variance survives a large mean", "[reduction]") {
  const Device device = each_device();
  const Index count = 3'000'017;
  for (const Reduction& reduction : {Reduction{{1, count}, {1}}, Reduction{{count / 5, 5}, {0}}}) {
    CAPTURE(device, reduction.shape);
    const Array tenths{reduction.shape, Values(count_of(reduction.shape), 0.1f)};
    check_statistics(upload(tenths, device), tenths, reduction.axes, false);
  }
  const Array offset = random_array({3, 4099}, 1, 9999, 10001);
  CHECK(matches(variance(upload(offset, device), 1), reduced(offset, {1}, false, variance_of), {.relative = 1e-4}));
}

TEST_CASE("argmax and argmin take the first of equals, and NaN wins", "[reduction]") {
  const Device device = each_device();
  for (const Reduction& reduction : std::vector<Reduction>{
           {{67, 3}, {1}}, {{9, 257}, {-1}}, {{4, 70001}, {1}}, {{257, 67}, {0}}, {{3, 1025, 3}, {1}}}) {
    CAPTURE(device, reduction.shape, reduction.axes);
    const int axis = reduction.axes[0];
    const Index length = reduction.shape[axis < 0 ? 1 : axis];
    Array a = random_integer_array(reduction.shape, 1, -length / 8 - 2, -1);
    std::fill_n(a.values.begin(), length, -infinity);
    const auto size = static_cast<Index>(a.values.size());
    for (const Index i : {size - 1, size - 2, size - 1 - length / 2}) a.values[i] = not_a_number;
    const Tensor<float> x = upload(a, device);
    static_assert(holds<decltype(argmax(x, 0)), Index>);
    const auto results = eval(argmax(x, axis), argmin(x, axis));
    CHECK(matches(std::get<0>(results), reduced(a, {axis}, false, argmax_of)));
    CHECK(matches(std::get<1>(results), reduced(a, {axis}, false, argmin_of)));
  }
}

TEMPLATE_TEST_CASE("integers reduce without overflow", "[reduction][integer]", std::uint8_t, std::int32_t) {
  const Device device = each_device();
  const int axis = GENERATE(0, 1);
  CAPTURE(device, axis);
  const Array a =
      random_integer_array({37, 1025}, 1, std::numeric_limits<TestType>::min(), std::numeric_limits<TestType>::max());
  const Tensor<TestType> x = upload<TestType>(a, device);
  static_assert(holds<decltype(sum(x)), std::int64_t> && holds<decltype(max(x)), TestType>);
  const auto results = eval(sum(x, axis), max(x, axis), min(x, axis), argmax(x, axis));
  CHECK(matches(std::get<0>(results), reduced(a, {axis}, false, sum_of)));
  CHECK(matches(std::get<1>(results), reduced(a, {axis}, false, max_of)));
  CHECK(matches(std::get<2>(results), reduced(a, {axis}, false, min_of)));
  CHECK(matches(std::get<3>(results), reduced(a, {axis}, false, argmax_of)));
}

TEST_CASE("prod multiplies, any and all test, and a sum of bool counts", "[reduction]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{40, 19}, Extents{3, 0});
  CAPTURE(device, shape);
  const Array a = random_array(shape, 1, 0.5, 2);
  const Array b = random_integer_array(shape, 2, 1, 6);
  const Array c = tabulate(shape, [](const Position& p) { return p[0] < 20 ? p[0] == p[1] : p[0] - 20 != p[1]; });
  const Tensor<bool> flags = upload<bool>(c, device);
  const auto results = eval(prod(upload(a, device), 1), prod(upload<std::int8_t>(b, device), 1), any(flags, 1),
                            all(flags, 1), sum(flags, 1));
  static_assert(holds<decltype(std::get<1>(results)), std::int64_t> && holds<decltype(sum(flags)), std::int64_t>);
  CHECK(matches(std::get<0>(results), reduced(a, {1}, false, product_of), {.relative = 3e-6}));
  CHECK(matches(std::get<1>(results), reduced(b, {1}, false, product_of)));
  CHECK(matches(std::get<2>(results), reduced(c, {1}, false, [](const Values& v) { return sum_of(v) > 0; })));
  CHECK(matches(std::get<3>(results), reduced(c, {1}, false, product_of)));
  CHECK(matches(std::get<4>(results), reduced(c, {1}, false, sum_of)));
}

TEST_CASE("double reduces in double", "[reduction]") {
  const Device device = each_device();
  if (!has_double(device)) return;
  CAPTURE(device);
  const Array a = each(random_array({3, 1025}, 1), [](double v) { return 1e6 + v / 3; });
  const Tensor<double> x = upload<double>(a, device);
  const auto results = eval(sum(x, 1), variance(x, 1), max(x, 1));
  CHECK(matches(std::get<0>(results), reduced(a, {1}, false, sum_of), {.relative = 1e-14}));
  CHECK(matches(std::get<1>(results), reduced(a, {1}, false, variance_of), {.relative = 1e-9}));
  CHECK(matches(std::get<2>(results), reduced(a, {1}, false, max_of)));
}

TEST_CASE("reductions nest, over the same axes or others", "[reduction][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({19, 67}, 1, 1, 2);
  const Tensor<float> x = upload(a, device);
  const Array rows = reduced(a, {1}, true, mean_of);
  const Array centred = each(a, rows, std::minus());
  for (const int axis : {0, 1}) {
    CHECK(matches(max(x - mean(x, 1, keep_dims), axis), reduced(centred, {axis}, false, max_of), float_rounding));
  }
  CHECK(matches(x - mean(x, 1, keep_dims) - mean(x, 0, keep_dims),
                each(centred, reduced(a, {0}, true, mean_of), std::minus()), float_rounding));
  CHECK(matches(max(mean(x, 1)), {{}, {max_of(rows.values)}}, float_rounding));
}

TEST_CASE("an empty axis has a sum but no maximum, and a wrong axis is refused", "[reduction][error]") {
  const Device device = each_device();
  const Tensor<float> empty = upload(counting({2, 0}), device);
  CHECK(matches(sum(empty, 1), vector_of({0, 0})));
  CHECK(matches(mean(empty, 1), vector_of({not_a_number, not_a_number})));
  CHECK(matches(variance(empty, 1), vector_of({not_a_number, not_a_number})));
  CHECK(throws<ShapeError>([&] { static_cast<void>(max(empty, 1)); }, {"max", "[2, 0]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(min(empty)); }, {"min", "[2, 0]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(argmax(empty, 1)); }, {"argmax", "[2, 0]"}));

  const Tensor<float> x = upload(counting({2, 3}), device);
  CHECK(throws<ShapeError>([&] { static_cast<void>(sum(x, 2)); }, {"sum", "axis 2", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(mean(x, {0, -3})); }, {"mean", "-3", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(variance(x, {1, -1})); }, {"variance", "[1, -1]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(argmin(x, 2)); }, {"argmin", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(sum(x, Index{1} << 32)); }, {"sum", "4294967296"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(moments(x, 2)); }, {"moments", "[2, 3]"}));
}

TEST_CASE("argmax and argmin over everything count in row-major order", "[reduction]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload({{2, 3}, {1, -4, 9, 9, -4, 0}}, device);
  CHECK(argmax(x).shape() == Shape{});
  CHECK(argmax(x).item() == 2);
  CHECK(argmin(x).item() == 1);
  CHECK(argmax(transpose(x)).item() == 1);
  CHECK(argmin(upload({{2, 2}, {1, -infinity, not_a_number, not_a_number}}, device)).item() == 2);
  CHECK(argmax(upload({{}, {5}}, device)).item() == 0);
  CHECK(throws<ShapeError>([&] { argmin(slice(x, 1, 0, 0)); }, {"argmin", "[2, 0]", "empty"}));
}

TEST_CASE("logsumexp follows its formula over any axes", "[reduction]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({3, 5, 37}, 1, -20, 20);
  const Tensor<float> x = upload(a, device);
  const auto formula = [](const Values& values) {
    double total = 0;
    for (const double value : values) total += std::exp(value);
    return std::log(total);
  };
  CHECK(matches(logsumexp(x, {0, -1}), reduced(a, {0, 2}, false, formula), float_rounding));
  CHECK(matches(logsumexp(x, 1, keep_dims), reduced(a, {1}, true, formula), float_rounding));
  CHECK(matches(logsumexp(x), reduced(a, {0, 1, 2}, false, formula), float_rounding));
  CHECK(matches(logsumexp(x, {}), a));
  CHECK(explain(x - logsumexp(x * 2, -1, keep_dims)).kernel_count() == 1);
  static_assert(holds<decltype(logsumexp(Tensor<float16>(), 0)), float16>);
  CHECK(throws<ShapeError>([&] { logsumexp(x, 3); }, {"logsumexp", "axis 3"}));
}

TEST_CASE("logsumexp survives huge values, infinities and empty axes", "[reduction]") {
  const Device device = each_device();
  CAPTURE(device);
  const double most = std::numeric_limits<float>::max();
  const Values pairs{1000,      1000, -1000,    -1000, most,     -most,     -infinity, -infinity,
                     -infinity, 3,    infinity, 1000,  infinity, -infinity, infinity,  not_a_number};
  const Values expected{1000 + std::log(2), -1000 + std::log(2), most, -infinity, 3, infinity, infinity, not_a_number};
  const Tensor<float> x = upload({{8, 2}, pairs}, device);
  CHECK(matches(logsumexp(x, 1), vector_of(expected), {.relative = 1e-7}));
  CHECK(matches(logsumexp(slice(x, 1, 0, 0), 1), vector_of(Values(8, -infinity))));
  // The sum is past the range of a float16.
  CHECK(matches(logsumexp(zeros<float16>({100'000}, device)), {{}, {nearest_float16(std::log(100'000))}}));
}

}  // namespace
}  // namespace sinter::test
