// Expressions that read an operand many times over, and the kernels that a GPU is given for them.
#include <algorithm>
#include <cmath>

#include "reference.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

double log_of_summed_exponentials(const Values& row) {
  const double largest = max_of(row);
  double total = 0;
  for (const double x : row) total += std::exp(x - largest);
  return std::log(total) + largest;
}

/// Whether `device` is scheduled as a GPU with local memory. If not, the caller skips, and this says so in the log.
bool has_tiles(const Device& device) {
  const bool tiles = detail::backend_of(device).capabilities().filters_in_tiles;
  if (!tiles) WARN("skipped on " << device.name() << ", which has no local memory; oclgrind runs it");
  return tiles;
}

bool is_one_tiled_kernel(const Explanation& plan) {
  return plan.kernel_count() == 1 && plan.source().find("two passes over each tile") != std::string::npos;
}

}  // namespace

TEST_CASE("a softmax over a long row survives a maximum that keeps moving, and extreme values", "[reuse]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index length = 33001;
  const Values noise = random_values(length, 1, -3, 3);
  const Array x = tabulate({8, length}, [&](const Position& at) {
    const auto place = static_cast<double>(at[1]);
    const double value = noise[static_cast<std::size_t>(at[1])];
    switch (at[0]) {
      case 0: return place * 0x1p-13;
      case 1: return place * 0x1p-4;
      case 2: return at[1] < length - 2 ? -infinity : value;
      case 3: return at[1] % 2 == 0 ? 0x1p127 : -0x1p127;
      case 4: return -infinity;
      case 5: return at[1] == 20000 ? infinity : value;
      case 6: return at[1] == 77 ? not_a_number : value;
      default: return value;
    }
  });
  const Array largest = reduced(x, {1}, true, max_of);
  const Array shifted = each(x, largest, std::minus<>());
  const Array expected = each(shifted, reduced(shifted, {1}, true, log_of_summed_exponentials), std::minus<>());
  // The difference of the two extremes is past the range of a float.
  const Array in_range = each(expected, [](double value) { return value <= -0x1p128 ? -infinity : value; });
  CHECK(matches(log_softmax(upload(x, device)), in_range, {.relative = 1e-6, .absolute = 1e-6}));
}

TEST_CASE("a reduction inside another gives the right values, and on OpenCL is one kernel", "[reuse]") {
  const Device device = each_device();
  const Index length = GENERATE(3, 72);
  CAPTURE(device, length);
  // Whole numbers make every distance exact, and many of them equal.
  const Array a = random_integer_array({61, 1, length}, 1, 0, 2);
  const Array b = random_integer_array({45, length}, 2, 0, 2);
  const Array distances = reduced(each(a, b, [](double p, double q) { return (p - q) * (p - q); }), {2}, false, sum_of);
  const auto first_smallest = [](const Values& row) {
    return static_cast<double>(std::ranges::min_element(row) - row.begin());
  };

  const auto nearest = argmin(sum(square(upload(a, device) - upload(b, device)), -1), 1);
  CHECK(matches(nearest, reduced(distances, {1}, false, first_smallest)));
  if (!device.is_cpu() && length == 3) CHECK(explain(nearest).kernel_count() == 1);
}

TEST_CASE("a quotient of fields is exact where its dividend was clamped to 0", "[reuse]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values divisors{2, -2, 0, -0.0, infinity, -infinity, not_a_number, 0x1p127, 0x1p-126};
  const Array pairs = tabulate({18, 2}, [&](const Position& at) {
    return at[1] == 1 ? divisors[static_cast<std::size_t>(at[0] / 2)] : at[0] % 2 == 0 ? -1.0 : 2.0;
  });
  const Tensor<float> fields = upload(pairs, device);
  const Values quotients = to_values(relu(select(fields, 1, 0)) / select(fields, 1, 1));
  for (Index row = 0; row < 18; ++row) {
    const double expected = std::max(pairs.at({row, 0}), 0.0) / pairs.at({row, 1});
    const double actual = quotients[static_cast<std::size_t>(row)];
    CAPTURE(row, expected, actual);
    CHECK((std::isnan(expected) ? std::isnan(actual)
                                : actual == expected && std::signbit(actual) == std::signbit(expected)));
  }
}

TEST_CASE("a GPU filters in tiles, and cuts a chain where a filter could not have them", "[reuse]") {
  const Device device = each_device();
  if (!has_tiles(device)) return;
  constexpr Layout nhwc = Layout::nhwc;
  const auto frames = uninitialized<std::uint8_t>({8, 1080, 1920, 3}, device);
  const auto blurred = gaussian_blur(frames, nhwc, {.size = 7, .sigma = 2});
  const ResizeOptions half{.height = 540, .width = 960};

  CHECK(is_one_tiled_kernel(explain(blurred)));
  CHECK(is_one_tiled_kernel(explain(box_blur(frames, nhwc, {.size = {61}}))));
  CHECK(is_one_tiled_kernel(explain(to_nchw(resize(frames, nhwc, {.height = 224, .width = 224, .antialias = true})))));
  const auto scores = uninitialized<float>({8, 21, 256, 256}, device);
  CHECK(is_one_tiled_kernel(explain(argmax(resize(scores, Layout::nchw, {.height = 1024, .width = 1024}), 1))));

  // What goes through memory is the blur's bytes, and not its floats.
  const Explanation chain = explain(resize(blurred, nhwc, half));
  CHECK(chain.kernel_count() == 2);
  CHECK(chain.bytes_moved() < 4 * frames.size());
  // A softmax is one kernel for its statistics and its result, and not one for each of those.
  CHECK(explain(dilate(softmax(scores, 1), Layout::nchw, {.size = {3}})).kernel_count() == 2);
}
