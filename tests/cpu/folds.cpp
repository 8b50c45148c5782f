// Reductions that compute the map that they reduce, short rows that are folded side by side, and pooled columns.
#include <cmath>

#include "operators/reference.hpp"

namespace sinter::test {
namespace {

struct Contraction {
  Extents a;
  Extents b;
  std::vector<int> axes;
};

/// Small whole numbers, so that every sum is exact in any order.
Array small_integers(const Extents& shape, std::uint32_t seed) { return random_integer_array(shape, seed, -5, 5); }

void check_contraction(const Contraction& shapes) {
  const Array a = small_integers(shapes.a, 1);
  const Array b = small_integers(shapes.b, 2);
  const Tensor<float> x = upload(a, Device::cpu());
  const Tensor<float> y = upload(b, Device::cpu());
  INFO(to_string(x.shape()) << " and " << to_string(y.shape()) << " over " << to_string(to_axes(shapes.axes)));
  const Array differences = each(a, b, [](double u, double v) { return 2 * u - v; });
  CHECK(matches(sum(2 * x - y, to_axes(shapes.axes)), reduced(differences, shapes.axes, false, sum_of)));
  // All are negative, so a spare lane of 0 would win.
  const Array lowered = each(differences, [](double u) { return u - 20; });
  CHECK(matches(max(2 * x - y - 20, to_axes(shapes.axes)), reduced(lowered, shapes.axes, false, max_of)));
}

TEST_CASE("a map is folded along rows of every length", "[cpu]") {
  const Index length = GENERATE(3, 16, 17, 32, 47, 48, 64, 65, 127, 200, 4096, 4100, 4112, 40003);
  const Index rows = length > 200 ? 3 : 37;
  check_contraction({{rows, length}, {rows, length}, {1}});
  check_contraction({{rows, length}, {length}, {1}});
  check_contraction({{rows, 1}, {rows, length}, {1}});
  check_contraction({{rows, length}, {length}, {0, 1}});
}

TEST_CASE("a map is folded down columns of every width", "[cpu]") {
  const Index width = GENERATE(5, 16, 31, 48, 64, 100, 1100);
  const Index rows = GENERATE(2, 130, 300);
  check_contraction({{rows, width}, {rows, width}, {0}});
  check_contraction({{rows, width}, {rows, 1}, {0}});
  check_contraction({{3, rows, 1}, {rows, width}, {1}});
}

TEST_CASE("each row of one operand is folded with each of another", "[cpu]") {
  const auto [others, length] =
      GENERATE(table<Index, Index>({{1500, 3}, {70, 16}, {150, 64}, {75, 100}, {30, 300}, {2, 9000}}));
  check_contraction({{19, 1, length}, {others, length}, {2}});
  check_contraction({{others, length}, {19, 1, length}, {2}});
}

TEST_CASE("many small planes are reduced side by side", "[cpu]") {
  const auto [rows, columns] = GENERATE(table<Index, Index>({{3, 3}, {4, 2}, {2, 15}, {17, 5}, {63, 8}}));
  const Index planes = GENERATE(32, 45, 700);
  for (const std::vector<int>& axes : {std::vector{1}, std::vector{2}, std::vector{1, 2}}) {
    check_contraction({{planes, 1, columns}, {rows, columns}, axes});
    check_contraction({{planes, rows, columns}, {planes, rows, 1}, axes});
  }
}

TEST_CASE("weights with a scale for each block are multiplied by a vector", "[cpu]") {
  const Index block = GENERATE(16, 32, 64, 96, 20);
  const Index blocks = GENERATE(3, 300);
  CAPTURE(block, blocks);
  const Array codes = random_integer_array({5, blocks, block}, 1, -128, 127);
  const Array scales = small_integers({5, blocks, 1}, 2);
  const Array vector = small_integers({blocks, block}, 3);
  const Device cpu = Device::cpu();
  const auto weights = cast<float>(upload<std::int8_t>(codes, cpu)) * upload<float16>(scales, cpu);
  const Array terms = each(codes, scales, vector, [](double code, double scale, double x) { return code * scale * x; });
  CHECK(matches(sum(weights * upload(vector, cpu), {1, 2}), reduced(terms, {1, 2}, false, sum_of)));
}

TEST_CASE("the first of equal extremes is found, or the first NaN, in rows of every length", "[cpu]") {
  const Index length = GENERATE(32, 40, 256, 260, 700, 4097);
  const Index rows = GENERATE(2, 21);
  CAPTURE(length, rows);
  // The later a row, the later its largest elements start. One row in three has NaN after them.
  const auto first_largest = [&](Index row) { return (length - 3) * row / (rows - 1); };
  const Array x = tabulate({rows, length}, [&](const Position& at) {
    if (at[0] % 3 == 2 && at[1] >= first_largest(at[0]) + 1) return not_a_number;
    return at[1] >= first_largest(at[0]) ? 1.0 : -1.0;
  });
  const Array places = tabulate(
      {rows}, [&](const Position& at) { return static_cast<double>(first_largest(at[0]) + (at[0] % 3 == 2 ? 1 : 0)); });
  CHECK(matches(argmax(upload(x, Device::cpu()), 1), places));
}

TEST_CASE("a mean of few elements is exact if they are equal, and finite if they are", "[cpu]") {
  const Index count = GENERATE(3, 7, 49, 127);
  const double value = GENERATE(static_cast<double>(0.1F), 0x1.fffffep127, 0x1p-149, -infinity);
  CAPTURE(count, value);
  const Tensor<float> x = full<float>({count, 40, count}, value, Device::cpu());
  CHECK(close(to_values(mean(x, 0)), Values(40 * count, value)));
  CHECK(close(to_values(mean(x, 2)), Values(40 * count, value)));
}

TEST_CASE("blocks of pixels are averaged", "[cpu]") {
  const Index side = GENERATE(2, 3, 8);
  const Array x = small_integers({9, side, 70, side}, 1);
  CHECK(matches(mean(upload(x, Device::cpu()), {1, 3}), reduced(x, {1, 3}, false, mean_of), float_rounding));
}

TEST_CASE("neighbouring columns are reduced together over many rows", "[cpu]") {
  const auto [groups, columns] = GENERATE(table<Index, Index>({{2, 3}, {32, 10}, {37, 4}, {300, 31}}));
  const Index rows = GENERATE(64, 300);
  CAPTURE(rows, groups, columns);
  // The columns of a group have means far apart.
  const Array x = each(small_integers({2, rows, groups, columns}, 1), counting({columns}),
                       [](double value, double column) { return 1000 + 10 * column + value; });
  const Tensor<float> input = upload(x, Device::cpu());
  CHECK(matches(sum(input, {1, 3}), reduced(x, {1, 3}, false, sum_of), {.relative = 1e-7}));
  CHECK(matches(max(input, {1, 3}), reduced(x, {1, 3}, false, max_of)));
  CHECK(matches(variance(input, {1, 3}), reduced(x, {1, 3}, false, variance_of), {.relative = 1e-5}));
}

}  // namespace
}  // namespace sinter::test
