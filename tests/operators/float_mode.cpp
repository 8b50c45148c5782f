// The caller's rounding direction, flush-to-zero setting and traps change no result, and are left as they were.
#include "support/float_mode.hpp"

#include <cmath>
#include <sstream>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// What `compute` gives in that mode. It is compared afterwards, in the default one.
template <class Compute>
auto computed_in_mode(int number, const Compute& compute) {
  bool kept = false;
  auto result = [&] {
    const ForeignFloatMode mode(number);
    auto value = compute();
    kept = mode.still_holds();
    return value;
  }();
  CHECK(kept);
  return result;
}

TEST_CASE("maths and rounding ignore the caller's mode", "[float mode]") {
  const Device device = each_device();
  const int mode = GENERATE(range(0, ForeignFloatMode::count));
  // One count runs straight from the expression, and the other is planned and shared among threads.
  const Index count = GENERATE(23, 300'001);
  CAPTURE(device, mode, count);
  const Tensor<float> small = upload(repeated({1e-6F}, count), device);
  const Tensor<float> fractions = upload(repeated({0.25, 0.75, 2.5, -infinity}, count), device);

  CHECK(
      matches(computed_in_mode(mode, [&] { return eval(sin(small)); }), repeated({1e-6F}, count), {.relative = 2e-7}));
  CHECK(matches(computed_in_mode(mode, [&] { return eval(saturate_cast<std::uint8_t>(fractions)); }),
                repeated({0, 1, 2, 0}, count)));
  CHECK(matches(computed_in_mode(mode, [&] { return eval(small / 0); }), repeated({infinity}, count)));

  const Tensor<float> result = uninitialized<float>({count}, device);
  const Plan plan = computed_in_mode(mode, [&] { return prepare(result, sin(small)); });
  const auto run = [&] {
    plan.run();
    return Tensor<float>(result);
  };
  CHECK(matches(computed_in_mode(mode, run), repeated({1e-6F}, count), {.relative = 2e-7}));
}

TEST_CASE("scalars, options, tables and digits ignore the caller's mode", "[float mode]") {
  const Device device = each_device();
  const int mode = GENERATE(range(0, ForeignFloatMode::count));
  CAPTURE(device, mode);
  const Tensor<float> one = ones<float>({1}, device);
  // The nearest float is above the first and below the second. Then come ties, and the ends of the range.
  for (const double scalar : {0.1, 0.7, 1 + 0x1p-24, -1 - 0x3p-24, 2 - 0x1p-25, 3.3e38, 1.2e-38})
    CHECK(matches(computed_in_mode(mode, [&] { return eval(one * scalar); }), vector_of({static_cast<float>(scalar)})));

  // A table is kept, so each mode gets a size of its own. Each result is one weight.
  const Index width = 1009 + mode;
  const Tensor<float> step = upload({{1, 1, 2}, {0, 1}}, device);
  const ResizeOptions size{.height = 1, .width = width, .sampling = Sampling::align_corners};
  CHECK(matches(computed_in_mode(mode, [&] { return eval(resize(step, Layout::nchw, size)); }),
                tabulate({1, 1, width}, [&](Position at) {
                  return static_cast<float>(static_cast<double>(at[2]) / static_cast<double>(width - 1));
                })));

  CHECK(computed_in_mode(mode, [] { return letterbox_geometry(853, 1280, {.height = 640, .width = 640}); }).top == 107);
  const Tensor<float> tenths = upload(vector_of({0.1, 0.7}), device);
  CHECK(computed_in_mode(mode, [&] { return (std::ostringstream() << tenths).str(); }) == "[0.1 0.7]");
}

// 32-bit NEON flushes denormals whatever the mode.
#ifndef __arm__
TEST_CASE("flush-to-zero that is set after first use reaches no thread", "[float mode]") {
  constexpr Index count = 1 << 21;
  const Tensor<float> x = full<float>({count}, 0x1p-120, Device::cpu());
  const auto denormals = [&] { return eval(x * 0x1p-10F); };
  CHECK(matches(denormals(), repeated({0x1p-130}, count)));
  CHECK(matches(computed_in_mode(3, denormals), repeated({0x1p-130}, count)));
}
#endif

}  // namespace
}  // namespace sinter::test
