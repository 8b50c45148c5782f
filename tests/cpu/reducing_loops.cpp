// Normalizations of computed rows, whose statistics are taken by the loop that computes them wherever it can.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace sinter::test {
namespace {

double total(const Values& row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double squares(const Values& row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }

Values divided(Values row, double divisor) {
  for (double& value : row) value /= divisor;
  return row;
}

Values standardized(Values row) {
  const auto count = static_cast<double>(row.size());
  const double mean = total(row) / count;
  for (double& value : row) value -= mean;
  return divided(row, std::sqrt(squares(row) / count + 1e-5));
}

Values unit_length(const Values& row) { return divided(row, std::sqrt(squares(row))); }

Values probabilities(Values row) {
  const double largest = *std::max_element(row.begin(), row.end());
  for (double& value : row) value = std::exp(value - largest);
  return divided(row, total(row));
}

/// `a + b` must be `sums`, to the bit.
void check_rows(const View<float>& a, const View<float>& b, const Values& sums, Index length) {
  const auto each_row = [&](auto function) {
    Values results;
    for (auto row = sums.begin(); row != sums.end(); row += length) {
      const Values result = function(Values(row, row + length));
      results.insert(results.end(), result.begin(), result.end());
    }
    return results;
  };
  CHECK(close(to_values(layer_norm(a + b)), each_row(standardized), {.relative = 1e-5, .absolute = 1e-5}));
  CHECK(close(to_values(l2_normalize(a + b)), each_row(unit_length), {.relative = 1e-5}));
  CHECK(close(to_values(softmax(a + b)), each_row(probabilities), {.relative = 1e-5, .absolute = 1e-30}));
}

/// Multiples of 1/64, whose sums are exact.
Values steps(Index count, std::uint32_t seed) { return divided(random_integers(count, seed, -640, 0), 64); }

Tensor<float> on_host(const Values& values, const Shape& shape) {
  return make_tensor<float>(values, shape, Device::cpu());
}

TEST_CASE("computed rows of every length and layout are normalized", "[cpu]") {
  const Index length = GENERATE(16, 32, 48, 64, 80, 100, 112, 1024, 4096, 4112);
  const Index rows = GENERATE(1, 3, 70);
  INFO(rows << " rows of " << length);
  const Values first = steps(rows * length, 1);
  const Values second = steps(rows * length, 2);
  const Tensor<float> a = on_host(first, {rows, length});
  const Tensor<float> b = on_host(second, {rows, length});
  const auto sums_with = [&](auto place) {
    Values sums = first;
    for (Index i = 0; i < rows * length; ++i) sums[i] += second[place(i / length, i % length)];
    return sums;
  };
  const Values sums = sums_with([&](Index row, Index column) { return row * length + column; });

  check_rows(a, b, sums, length);
  check_rows(a, select(b, 0, 0), sums_with([](Index, Index column) { return column; }), length);
  check_rows(a, slice(b, 1, 0, 1), sums_with([&](Index row, Index) { return row * length; }), length);
  check_rows(a, flip(b, 0), sums_with([&](Index row, Index column) { return (rows - 1 - row) * length + column; }),
             length);
  check_rows(a, transpose(eval(transpose(b))), sums, length);

  const Values expected = probabilities(Values(sums.end() - length, sums.end()));
  a.assign(softmax(a + b));
  CHECK(close(to_values(select(a, 0, -1)), expected, {.relative = 1e-5}));
}

TEST_CASE("a hard computed row changes no other", "[cpu]") {
  constexpr Index length = 1024;
  Values values = steps(5 * length, 3);
  // The first row starts with the elements that a mean is guessed from, and they are far from it.
  std::fill_n(values.begin(), 16, 4096);
  values[2 * length - 1] = not_a_number;
  std::fill_n(values.begin() + 2 * length, length, -7);
  values[3 * length + 500] = -infinity;
  check_rows(on_host(values, {5, length}), on_host({0}, {1}), values, length);
}

}  // namespace
}  // namespace sinter::test
