// histogram.
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

struct Binning {
  Index bins;
  double low;
  double high;
};

template <class T>
Verdict counts_right(const Tensor<T>& x, const Binning& binning) {
  const auto counts = histogram(x, binning.bins, binning.low, binning.high);
  static_assert(holds<decltype(counts), Index>);
  constexpr bool float_edges = !std::integral<T> && !std::same_as<T, double>;
  return matches(counts, bin_counts(vector_of(to_values(x)), binning.bins, binning.low, binning.high, float_edges));
}

TEST_CASE("an edge belongs to the bin above it, and the last edge to the last bin", "[histogram][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(close(to_values(histogram(upload(counting({49}), device), 49, 0, 49)), Values(49, 1)));
  const Tensor<float> x = make_tensor<float>({-1, -0.0, 0, 1, 2, 3, 3.5, not_a_number, infinity, -infinity}, device);
  CHECK(close(to_values(histogram(x, 3, 0, 3)), {2, 1, 2}));
}

TEMPLATE_TEST_CASE("histogram tells apart the values on either side of each edge", "[histogram]", float, double) {
  const Device device = each_device();
  if (!has_type<TestType>(device)) return;
  const Binning binning = GENERATE(values<Binning>({{10, 0, 1},
                                                    {1, -0.1, 0.1},
                                                    {777, -3.3, 12.9},
                                                    {255, 1e6, 1e6 + 7},  // More edges than floats.
                                                    {7, -3e38, 3e38},     // A width that float cannot hold.
                                                    {9, 1e-30, 2e-30},
                                                    {70001, -1, 1}}));
  if (samples_only(device) && std::same_as<TestType, double>) return;
  CAPTURE(device, binning.bins, binning.low, binning.high);
  Values x;
  for (const double edge : bin_edges(binning.bins, binning.low, binning.high)) {
    const auto nearest = static_cast<TestType>(edge);
    // A device may flush the neighbours of zero.
    if (nearest != 0) x.push_back(std::nextafter(nearest, -std::numeric_limits<TestType>::infinity()));
    if (nearest != 0) x.push_back(std::nextafter(nearest, std::numeric_limits<TestType>::infinity()));
    x.push_back(nearest);
  }
  CHECK(counts_right(make_tensor<TestType>(x, device), binning));
}

TEST_CASE("histogram counts any number of elements, in any shape", "[histogram]") {
  const Device device = each_device();
  const Extents shape =
      GENERATE(Extents{}, Extents{0}, Extents{3, 0}, Extents{33}, Extents{5, 4, 257}, Extents{300007});
  const Index bins = GENERATE(1, 64, 20000);
  if (samples_only(device) && (shape.size() != 1 || bins == 1)) return;
  CAPTURE(device, shape, bins);
  CHECK(counts_right(upload(random_array(shape, 1, -2.5, 2.5), device), {bins, -2, 2}));
}

TEST_CASE("histogram loses no count when every element falls in one bin", "[histogram]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index count = 1'100'003;
  Values expected(256, 0);
  expected[200] = count;
  CHECK(close(to_values(histogram(full<std::uint8_t>({count}, 200, device), 256, 0, 256)), expected));
  CHECK(close(to_values(histogram(full<float>({count}, 200, device), 256, 0, 256)), expected));
}

TEMPLATE_TEST_CASE("histogram takes the extremes of each type, and ranges beyond them", "[histogram]", bool,
                   std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, float16, bfloat16, float) {
  const Device device = each_device();
  // These ranges are wider than an int32_t, which is then compared as a double.
  if (std::same_as<TestType, std::int32_t> && !has_double(device)) return;
  const double largest = largest_finite<TestType>();
  const Binning binning = GENERATE_COPY(values<Binning>({{7, -largest - 1, largest},
                                                         {5, -1.5, 2.25},
                                                         {40, 0, 3},
                                                         {4, -1e300, 1e300},
                                                         {3, largest, 2 * largest},
                                                         {3, 2 * largest, 3 * largest},
                                                         {2, 0.25, 0.75}}));
  if (samples_only(device) && !std::same_as<TestType, std::int16_t>) return;
  CAPTURE(device, binning.bins, binning.low, binning.high);
  const Ladder<TestType> ladder;
  CHECK(counts_right(ladder.tensor_at(ladder.random_rungs({1000}, 2), device), binning));
}

TEST_CASE("histogram compares integers that no float holds", "[histogram]") {
  const Device device = each_device();
  if (!has_double(device)) return;
  if (samples_only(device)) return;
  CAPTURE(device);
  const Tensor<Index> steps = upload<Index>(counting({11}), device);
  // From one below the range to one above it.
  CHECK(close(to_values(histogram(eval(steps + ((Index{1} << 50) - 1)), 4, 0x1p50, 0x1p50 + 8)), {2, 2, 2, 3}));
  const Tensor<std::int32_t> narrow = cast<std::int32_t>(steps + ((1 << 30) - 1));
  CHECK(close(to_values(histogram(narrow, 4, 0x1p30, 0x1p30 + 8)), {2, 2, 2, 3}));

  using Limits = std::numeric_limits<Index>;
  const Tensor<Index> ends = from_host(std::vector<Index>{Limits::min(), -1, 0, Limits::max(), Limits::max()}, device);
  CHECK(close(to_values(histogram(ends, 2, -0x1p63, 0x1p63)), {2, 3}));
  CHECK(close(to_values(histogram(ends, 2, -0x1p62, 0x1p62)), {1, 1}));
}

}  // namespace
}  // namespace sinter::test
