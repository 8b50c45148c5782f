// What users spell out, in the forms that the planner rewrites and in near misses that it must leave alone.
#include <cmath>

#include "reference.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

constexpr Tolerance after_a_reduction{.relative = 1e-5, .absolute = 1e-5};

Array squared(const Array& x) {
  return each(x, [](double value) { return value * value; });
}

Array difference(const Array& a, const Array& b) { return each(a, b, std::minus<>()); }

int occurrences(const std::string& text, const std::string& word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("sums and means of squares are right along any axis", "[rewrites]") {
  const Device device = each_device();
  const Index length = GENERATE(2, 17, 100, 9001);
  const int axis = GENERATE(0, 1);
  CAPTURE(device, length, axis);
  const Array x = random_array(axis == 0 ? Extents{length, 5} : Extents{5, length}, 1, 2, 4);
  const Tensor<float> t = upload(x, device);

  CHECK(matches(sum(t * t, {axis}), reduced(squared(x), {axis}, false, sum_of), after_a_reduction));
  CHECK(matches(mean(square(t), {axis}), reduced(squared(x), {axis}, false, mean_of), after_a_reduction));
  const auto centred = t - mean(t, {axis}, keep_dims);
  CHECK(matches(mean(centred * centred, {axis}), reduced(x, {axis}, false, variance_of), after_a_reduction));
}

TEST_CASE("what only resembles a variance or a mean square keeps its meaning", "[rewrites]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array x = random_array({6, 6}, 1, 1, 3);
  const Array y = random_array({6, 6}, 2, 4, 9);
  const Tensor<float> a = upload(x, device);
  const Tensor<float> b = upload(y, device);
  const Array row_means = reduced(x, {1}, true, mean_of);
  const auto is_mean_square = [](const auto& root, const Array& expected) {
    return matches(mean(square(root), {1}), reduced(squared(expected), {1}, false, mean_of), after_a_reduction);
  };

  CHECK(is_mean_square(b - mean(a, {1}, keep_dims), difference(y, row_means)));
  CHECK(is_mean_square(a - mean(a, {0}, keep_dims), difference(x, reduced(x, {0}, true, mean_of))));
  // Without keep_dims, the means of the rows are broadcast along the columns.
  CHECK(is_mean_square(a - mean(a, {1}), difference(x, reduced(x, {1}, false, mean_of))));
  CHECK(is_mean_square(a - flip(mean(a, {1}, keep_dims), 0), difference(x, sliced(row_means, 0, 5, 6, -1))));
  CHECK(is_mean_square(a - variance(a, {1}, keep_dims), difference(x, reduced(x, {1}, true, variance_of))));
  CHECK(is_mean_square(transpose(a) - mean(a, {1}, keep_dims), difference(permuted(x, {1, 0}), row_means)));

  // The same statement runs with equal and with unequal scalars.
  for (const double factor : {2.0, 3.0}) {
    const Array expected = each(x, row_means, [&](double value, double centre) { return value * factor - centre * 2; });
    CHECK(is_mean_square(a * factor - mean(a * 2, {1}, keep_dims), expected));
  }

  const Array products = each(x, permuted(x, {1, 0}), std::multiplies<>());
  CHECK(matches(sum(a * transpose(a), {1}), reduced(products, {1}, false, sum_of), after_a_reduction));
  CHECK(matches(variance(a * a, {1}), reduced(squared(x), {1}, false, variance_of), after_a_reduction));
}

TEST_CASE("spelled-out normalizations take the passes of the built-in ones", "[rewrites]") {
  const Array x = random_array({7, 37}, 1);
  const Tensor<float> t = upload(x, Device::cpu());
  const auto reductions = [](const auto& expression) { return occurrences(explain(expression).source(), "reduce("); };

  const auto centred = (t + t) - mean(t + t, {-1}, keep_dims);
  CHECK(reductions(centred * rsqrt(mean(centred * centred, {-1}, keep_dims))) == 1);
  CHECK(occurrences(explain(sum(t * t, {-1})).source(), "map(") == 0);

  const auto weights = exp(t - max(t, {-1}, keep_dims));
  const auto spelled = weights / sum(weights, {-1}, keep_dims);
  CHECK(occurrences(explain(spelled).source(), "map(v0") == 1);
}

TEST_CASE("a formula that the planner shortens is right for rows of any length", "[rewrites]") {
  const Device device = each_device();
  const Index length = GENERATE(1, 3, 16, 48, 100, 513, 5000);
  CAPTURE(device, length);
  const Array x = random_array({19, length}, 1);
  const Array powers = each(x, [](double value) { return std::exp(value); });
  const Array shares = each(powers, reduced(powers, {1}, true, sum_of), std::divides<>());
  const Tensor<float> t = upload(x, device);
  const auto weights = exp(t);
  const auto total = sum(weights, {-1}, keep_dims);

  CHECK(matches(weights / total, shares, {.relative = 1e-5}));
  const Array clipped = each(x, shares, [](double value, double share) { return value > 0 ? share + 1 : -share; });
  CHECK(matches(where(t > 0, weights / total + 1, -weights / total), clipped, {.relative = 1e-5}));
  const Tensor<float16> narrow = zeros<float16>(t.shape(), device);
  narrow.assign(weights / total);
  CHECK(matches(narrow, shares, {.relative = 1e-3, .absolute = 1e-7}));
  t.assign(weights / total);
  CHECK(matches(t, shares, {.relative = 1e-5}));
}

TEST_CASE("scaling bytes before a resize gives what it says", "[rewrites]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array pixels = random_integer_array({1, 8, 12, 3}, 1, 0, 255);
  const Array offsets = random_array({3}, 2);
  const Array by_column = random_array({12, 1}, 3);
  const auto image = cast<float>(upload<std::uint8_t>(pixels, device));
  // Halving bilinearly takes the mean of each 2x2 block.
  const auto halves_to = [](const auto& source, const Array& values) {
    const Array expected = tabulate({1, 4, 6, 3}, [&](const Position& p) {
      const auto at = [&](Index y, Index x) { return values.at({0, 2 * p[1] + y, 2 * p[2] + x, p[3]}); };
      return (at(0, 0) + at(0, 1) + at(1, 0) + at(1, 1)) / 4;
    });
    return matches(resize(source, Layout::nhwc, {.height = 4, .width = 6}), expected, after_a_reduction);
  };

  const auto shifted = [](double pixel, double offset) { return pixel / 255 - offset; };
  CHECK(halves_to(image / 255 - upload(offsets, device), each(pixels, offsets, shifted)));
  CHECK(halves_to(image / 255 - upload(by_column, device), each(pixels, by_column, shifted)));
  CHECK(halves_to(image * image, squared(pixels)));
  CHECK(halves_to(1 / (image + 1), each(pixels, [](double pixel) { return 1 / (pixel + 1); })));
  CHECK(halves_to(relu(image - 128), each(pixels, [](double pixel) { return std::max(pixel - 128, 0.0); })));
}

TEST_CASE("take computes only the rows that it takes", "[rewrites]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array table = random_integer_array({5000, 64}, 1, -128, 127);
  const auto rows = take(cast<float>(upload<std::int8_t>(table, device)) * 0.5F, from_host({4999, -5000}, device), 0);
  CHECK(matches(rows, each(sliced(table, 0, 4999, 2, -4999), [](double code) { return code / 2; })));
  CHECK(explain(rows).kernel_count() == 1);
  CHECK(explain(rows).bytes_moved() < 1000);
}
