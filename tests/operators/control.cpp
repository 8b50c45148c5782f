// explain, validate and plans.
#include <cmath>
#include <sstream>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// Passes when explain promises `kernels` kernels and evaluating launches that many.
template <class Expression>
Verdict takes_kernels(const Expression& expression, std::uint64_t kernels) {
  const Device device = expression.device();
  const auto promised = static_cast<std::uint64_t>(explain(expression).kernel_count());
  const std::uint64_t before = device.stats().launches;
  eval(expression);
  const std::uint64_t launched = device.stats().launches - before;
  if (promised == kernels && launched == kernels) return {};
  return {"explain promised " + std::to_string(promised) + " kernels and " + std::to_string(launched) + " ran"};
}

TEST_CASE("producers and consumers fuse through a normalization or a resize", "[fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({2, 8, 9, 64}, 1);
  const Tensor<float> x = upload(a, device);
  const Tensor<float> channel = upload(random_array({8}, 2, 1, 2), device);
  const auto spelled_out = (x - mean(x, {-1}, keep_dims)) * rsqrt(variance(x, {-1}, keep_dims) + 1e-5);
  CHECK(takes_kernels(spelled_out, 1));
  CHECK(takes_kernels(relu(instance_norm(x * 2)) + 1, 1));
  CHECK(takes_kernels(relu6(batch_norm(x, channel, channel, channel, channel) + x), 1));
  CHECK(takes_kernels(softmax(where(x > 0, x * 0.125, -1e9f)), 1));
  CHECK(takes_kernels(relu(resize(x * 2, Layout::nchw, {.height = 9, .width = 64}) + x), 1));
  CHECK(matches(spelled_out,
                each(a, reduced(a, {3}, true, mean_of), reduced(a, {3}, true, variance_of),
                     [](double v, double m, double s) { return (v - m) / std::sqrt(s + 1e-5); }),
                {.absolute = 1e-5}));
}

TEST_CASE("explain reports kernels, source and splits without running anything", "[explain]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(random_array({19, 67}, 1), device);
  const auto two_ways = x - mean(x, 1, keep_dims) - mean(x, 0, keep_dims);
  const auto before = device.stats();
  const auto report = explain(two_ways);
  CHECK(device.stats().launches == before.launches);
  CHECK(report.kernel_count() == 2);
  if (device != Device::cpu()) CHECK_THAT(report.source(), contains(is_gles(device) ? "void main" : "kernel"));
  std::ostringstream text;
  text << report;
  CHECK_THAT(text.str(), contains("2 kernels") && contains("bytes") && contains("axes"));
  CHECK(takes_kernels(two_ways, 2));
}

TEST_CASE("validate checks without data, compiling or throwing", "[validate]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto before = device.stats();
  const Index huge = Index{1} << 18;
  const Status good =
      validate([](auto x) { return sum(l2_normalize(x), 1); }, Spec<float>{.shape = {huge, 3, huge}, .device = device});
  CHECK(good.ok());
  CHECK(good.message().empty());
  CHECK(good.shape() == Shape{huge, huge});
  CHECK(good.fits(Spec<float>{.shape = {huge, huge}, .device = device}));
  CHECK(good.fits(Spec<float16>{.shape = {2, huge, huge}, .device = device}));
  CHECK(!good.fits(Spec<float>{.shape = {huge}, .device = device}));
  CHECK(!good.fits(Spec<std::int32_t>{.shape = {huge, huge}, .device = device}));

  const auto add = [](auto a, auto b) { return a + cast<float>(transpose(b)); };
  CHECK(validate(add, Spec<float>{.shape = {2, 3}}, Spec<std::uint8_t>{.shape = {3, 2}}).ok());
  const Status bad = validate(add, Spec<float>{.shape = {2, 3}}, Spec<std::uint8_t>{.shape = {4, 2}});
  CHECK(!bad.ok());
  CHECK_THAT(bad.message(), contains("[2, 3]") && contains("[2, 4]"));
  CHECK(!bad.fits(Spec<float>{.shape = {2, 3}}));
  CHECK(!validate([](auto x) { return x + 1; }, Spec<float>{.shape = {-2}}).ok());
  CHECK(!validate([](auto x) { return x + 300; }, Spec<std::uint8_t>{.shape = {2}}).ok());
  CHECK(validate([](auto x) { return eval(x + 1); }, Spec<float>{.shape = {huge}, .device = device}).ok());
  CHECK(!validate([](auto x) { return x + x.item(); }, Spec<float>{.shape = {1}, .device = device}).ok());
  const Status mixed = validate(add, Spec<float>{.shape = {1, 1}, .device = device},
                                Spec<std::uint8_t>{.shape = {1, 1}, .device = Device::cpu()});
  CHECK(mixed.ok() == (device == Device::cpu()));

  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(device.stats().launches == before.launches);
}

TEST_CASE("a plan holds storage, and running it neither compiles nor allocates", "[plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({19, 67}, 1);
  Tensor<float> x = upload(counting(a.shape), device);
  Tensor<float> out = upload(a, device);
  Plan plan = prepare(out, x - mean(x, 1, keep_dims) - mean(x, 0, keep_dims));
  CHECK(matches(out, a));

  x.assign(out);
  x = upload(counting({1}), device);
  const auto before = device.stats();
  for (int i = 0; i < 3; ++i) plan.run();
  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(matches(out,
                each(a, reduced(a, {0}, true, mean_of), reduced(a, {1}, true, mean_of),
                     [](double v, double p, double q) { return v - p - q; }),
                float_rounding));

  const auto window = out.map();
  CHECK(throws<ArgumentError>([&] { plan.run(); }, {"map"}));
}

TEST_CASE("a parameter's new value reaches the next run, and only that", "[plan]") {
  const Device device = each_device();
  CAPTURE(device);
  Parameter<float> gain(2);
  Tensor<float> total = from_host({0.f, 0.f}, device);
  Tensor<float> previous = from_host({9.f, 9.f}, device);
  const Tensor<float> x = from_host({1.f, 2.f}, device);
  Plan plan = prepare(std::tie(total, previous), total + x * gain, total);
  plan.run();
  gain.set(10);
  plan.run();
  gain.set(100);
  CHECK(matches(total, vector_of({12, 24})));
  CHECK(matches(previous, vector_of({2, 4})));
  CHECK(matches(x * gain, vector_of({100, 200})));
}

TEST_CASE("replace moves every view of a storage, input or output", "[plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> first = upload(counting({2, 2}), device);
  const Tensor<float> second = upload({{2, 2}, {10, 20, 30, 40}}, device);
  Tensor<float> out = upload(counting({2, 2}), device);
  const Tensor<float> other_out = upload(counting({2, 2}), device);
  Plan plan = prepare(out, transpose(first) + select(first, 0, 1));
  plan.run();
  plan.replace(first, second);
  plan.replace(out, other_out);
  plan.run();
  CHECK(matches(out, {{2, 2}, {2, 5, 3, 6}}));
  CHECK(matches(other_out, {{2, 2}, {40, 70, 50, 80}}));

  const Tensor<float> flat = upload(counting({4}), device);
  CHECK(throws<Error>([&] { plan.replace(second, flat); }, {"replace", "[2, 2]", "[4]"}));
  CHECK(throws<Error>([&] { plan.replace(second, transpose(first)); }, {"replace", "strides"}));
  CHECK(throws<ArgumentError>([&] { plan.replace(first, out); }, {"replace"}));
  if (device != Device::cpu()) {
    CHECK(throws<DeviceError>([&] { plan.replace(second, second.to(Device::cpu())); }, {"replace"}));
  }

  // The output now overlaps the input, which it did not when the plan was made.
  plan.replace(other_out, second);
  plan.run();
  CHECK(matches(second, {{2, 2}, {40, 70, 50, 80}}));
}

TEST_CASE("replace moves a plan between wrapped frames", "[plan]") {
  std::vector<float> frames{1, 2, 3, 10, 20, 30};
  std::vector<float> result(3);
  const View<float> first = wrap(frames.data(), {3});
  Plan plan = prepare(wrap(result.data(), {3}), first + flip(first, 0));
  plan.replace(first, wrap(frames.data() + 3, {3}));
  plan.run();
  CHECK(result == std::vector<float>{40, 40, 40});
}

TEST_CASE("replace moves another wrap's view only if it lies in what was named", "[plan]") {
  const Values left_then_right{1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0};
  std::vector<float> image(left_then_right.begin(), left_then_right.end());
  std::vector<float> other{10, 20, 0, 0, 30, 40, 0, 0, 50, 60, 0, 0};
  const auto columns = [](std::vector<float>& pixels, Index first, Index last) {
    return slice(wrap(pixels.data(), {3, 4}), 1, first, last);
  };
  const auto corner = wrap(image.data() + 9, {1});
  Plan plan = prepare(columns(image, 2, 4), flip(columns(image, 0, 2), 0) + corner);

  plan.replace(columns(image, 0, 2), columns(other, 0, 2));
  plan.run();
  CHECK(image == std::vector<float>{1, 2, 110, 120, 3, 4, 90, 100, 5, 6, 70, 80});
  CHECK(other == std::vector<float>{10, 20, 0, 0, 30, 40, 0, 0, 50, 60, 0, 0});
  CHECK(
      throws<ArgumentError>([&] { plan.replace(columns(image, 1, 3), columns(other, 1, 3)); }, {"replace", "partly"}));
}

TEST_CASE("replace never makes a plan write to a read-only view", "[plan][error]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(counting({3}), device);
  const Tensor<float> y = upload(counting({3}), device);
  const View<const float> constant = upload(vector_of({5, 6, 7}), device);
  Plan plan = prepare(x, x * y);
  CHECK(throws<ArgumentError>([&] { plan.replace(View<const float>(x), constant); }, {"replace", "read-only"}));
  plan.replace(View<const float>(y), constant);
  plan.run();
  CHECK(matches(x, vector_of({0, 6, 14})));
  CHECK(matches(constant, vector_of({5, 6, 7})));
}

TEST_CASE("prepare refuses a destination that does not fit", "[plan][error]") {
  const Device device = each_device();
  Tensor<float> out = upload(counting({3}), device);
  const Tensor<float> x = upload(counting({4}), device);
  CHECK(throws<ShapeError>([&] { static_cast<void>(prepare(out, x + x)); }, {"[3]", "[4]"}));
}

}  // namespace
}  // namespace sinter::test
