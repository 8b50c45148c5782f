#include <cmath>

#include "reference.hpp"

namespace sinter::test {
namespace {

constexpr Tolerance normalized_rounding{.relative = 1e-5, .absolute = 1e-5};

Array standardized(const Array& x, const std::vector<int>& axes, double epsilon) {
  return each(x, reduced(x, axes, true, mean_of), reduced(x, axes, true, variance_of),
              [&](double v, double centre, double spread) { return (v - centre) / std::sqrt(spread + epsilon); });
}

Array affine(const Array& x, const Array& gamma, const Array& beta) {
  return each(x, gamma, beta, [](double v, double g, double b) { return v * g + b; });
}

Array scalar_array(double value) { return {{}, {value}}; }

/// A batch of images at any rank, with one parameter of each kind per channel.
struct Channels {
  Extents shape;
  Layout layout;

  int axis() const { return layout == Layout::nchw ? 1 : static_cast<int>(shape.size()) - 1; }

  std::vector<int> spatial_axes() const {
    std::vector<int> axes;
    for (int other = 1; other < static_cast<int>(shape.size()); ++other) {
      if (other != axis()) axes.push_back(other);
    }
    return axes;
  }

  Array parameter(std::uint32_t seed) const {
    Extents extents(shape.size(), 1);
    extents[axis()] = shape[axis()];
    return random_array(extents, seed, 0.5, 2);
  }
};

Tensor<float> upload_flat(const Array& array, const Device& device) { return upload(vector_of(array.values), device); }

TEST_CASE("batch_norm finds the channels in both layouts, at any rank", "[normalization]") {
  const Device device = each_device();
  for (const Channels& channels : std::vector<Channels>{{{2, 5, 5, 5}, Layout::nchw},
                                                        {{2, 5, 5, 5}, Layout::nhwc},
                                                        {{37, 3}, Layout::nchw},
                                                        {{2, 3, 2, 3, 19}, Layout::nchw},
                                                        {{0, 4, 3}, Layout::nhwc}}) {
    CAPTURE(device, channels.shape, channels.layout);
    const Array a = random_array(channels.shape, 1, -3, 3);
    const Tensor<float> x = upload(a, device);
    const auto on_device = [&](std::uint32_t seed) { return upload_flat(channels.parameter(seed), device); };
    const auto expected = [&](double epsilon) {
      return each(a, channels.parameter(2), channels.parameter(3),
                  [&](double v, double m, double s) { return (v - m) / std::sqrt(s + epsilon); });
    };
    const auto results = eval(batch_norm(x, on_device(2), on_device(3), {.layout = channels.layout}),
                              batch_norm(x, on_device(2), on_device(3), on_device(4), on_device(5),
                                         {.layout = channels.layout, .epsilon = 0.5}),
                              batch_norm(x, on_device(2), on_device(3), 1, on_device(5), {.layout = channels.layout}));
    CHECK(matches(std::get<0>(results), expected(1e-5), float_rounding));
    CHECK(matches(std::get<1>(results), affine(expected(0.5), channels.parameter(4), channels.parameter(5)),
                  normalized_rounding));
    CHECK(matches(std::get<2>(results), affine(expected(1e-5), scalar_array(1), channels.parameter(5)),
                  normalized_rounding));
  }
}

TEST_CASE("instance_norm normalizes each plane, from tiny to huge", "[normalization]") {
  const Device device = each_device();
  for (const Channels& channels : std::vector<Channels>{{{2, 5, 7, 9}, Layout::nchw},
                                                        {{2, 3, 1025}, Layout::nchw},
                                                        {{1, 2, 301, 299}, Layout::nchw},
                                                        {{2, 3, 1, 1}, Layout::nchw},
                                                        {{2, 7, 9, 35}, Layout::nhwc},
                                                        {{2, 151, 149, 3}, Layout::nhwc},
                                                        {{2, 3, 0, 4}, Layout::nchw}}) {
    CAPTURE(device, channels.shape, channels.layout);
    const Array a = random_array(channels.shape, 1, 2, 8);
    const Array gamma = channels.parameter(2);
    const Array beta = channels.parameter(3);
    CHECK(matches(instance_norm(upload(a, device), upload_flat(gamma, device), upload_flat(beta, device),
                                {.layout = channels.layout, .epsilon = 0.25}),
                  affine(standardized(a, channels.spatial_axes(), 0.25), gamma, beta), normalized_rounding));
  }
}

TEST_CASE("group_norm normalizes runs of neighbouring channels", "[normalization]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Array a = random_array({2, 6, 5, 7}, 1, 2, 8);
  const Channels channels{a.shape, Layout::nchw};
  const auto in_layout = [&](const Array& array) {
    return layout == Layout::nchw ? array : permuted(array, {0, 2, 3, 1});
  };
  const Tensor<float> x = upload(in_layout(a), device);
  for (const Index groups : {1, 2, 6}) {
    CAPTURE(device, layout, groups);
    const Array plain{a.shape, standardized({{2, groups, 210 / groups}, a.values}, {2}, 1e-5).values};
    CHECK(matches(group_norm(x, groups, upload_flat(channels.parameter(2), device),
                             upload_flat(channels.parameter(3), device), {.layout = layout}),
                  in_layout(affine(plain, channels.parameter(2), channels.parameter(3))), normalized_rounding));
    if (groups == 2) CHECK(matches(group_norm(x, groups, {.layout = layout}), in_layout(plain), normalized_rounding));
  }
}

double mean_square_of(const Values& values) {
  return mean_of(each(vector_of(values), [](double v) { return v * v; }).values);
}

TEST_CASE("layer_norm and rms_norm normalize the axes that they are given", "[normalization]") {
  const Device device = each_device();
  struct Case {
    Extents shape;
    std::vector<int> axes;
    Extents parameter_shape;
    Extents parameter_broadcast;
  };
  for (const Case& test : std::vector<Case>{{{67, 3}, {-1}, {3}, {3}},
                                            {{2, 3, 769}, {-1}, {769}, {769}},
                                            {{3, 5, 7}, {1, 2}, {5, 7}, {5, 7}},
                                            {{2, 5, 5}, {1}, {5}, {5, 1}}}) {
    CAPTURE(device, test.shape, test.axes);
    const Array a = random_array(test.shape, 1, -2, 8);
    const Array gamma = random_array(test.parameter_broadcast, 2);
    const Array beta = random_array(test.parameter_broadcast, 3);
    const Tensor<float> x = upload(a, device);
    const Tensor<float> g = upload({test.parameter_shape, gamma.values}, device);
    const Tensor<float> b = upload({test.parameter_shape, beta.values}, device);
    const auto results = eval(layer_norm(x, g, b, {.axes = to_axes(test.axes), .epsilon = 0.25}),
                              rms_norm(x, g, {.axes = to_axes(test.axes), .epsilon = 0.25}));
    CHECK(matches(std::get<0>(results), affine(standardized(a, test.axes, 0.25), gamma, beta), normalized_rounding));
    CHECK(matches(std::get<1>(results),
                  each(a, reduced(a, test.axes, true, mean_square_of), gamma,
                       [](double v, double s, double w) { return v / std::sqrt(s + 0.25) * w; }),
                  normalized_rounding));
  }
}

TEST_CASE("the default options are the documented ones", "[normalization]") {
  const Device device = each_device();
  CAPTURE(device);
  // So small that a wrong epsilon shows.
  const Array a = random_array({2, 3, 19}, 1, -3e-3, 3e-3);
  const Array tiny = each(a, [](double v) { return static_cast<float>(v * 1e-5); });
  const Tensor<float> x = upload(a, device);
  const auto results =
      eval(layer_norm(x), instance_norm(x), rms_norm(x), l2_normalize(upload(tiny, device)), layer_norm(x, 2, 0.5));
  const Array plain = standardized(a, {2}, 1e-5);
  CHECK(matches(std::get<0>(results), plain, normalized_rounding));
  CHECK(matches(std::get<1>(results), plain, normalized_rounding));
  CHECK(matches(
      std::get<2>(results),
      each(a, reduced(a, {2}, true, mean_square_of), [](double v, double s) { return v / std::sqrt(s + 1e-5); }),
      normalized_rounding));
  CHECK(matches(std::get<3>(results), each(tiny, [](double v) { return v / 1e-6; }), {.relative = 1e-5}));
  CHECK(matches(std::get<4>(results), affine(plain, scalar_array(2), scalar_array(0.5)), normalized_rounding));
}

TEST_CASE("l2_normalize, softmax and log_softmax work along any axis", "[normalization]") {
  const Device device = each_device();
  for (const auto& test : std::vector<std::pair<Extents, int>>{
           {{67, 3}, -1}, {{5, 1025}, 1}, {{2, 70001}, 1}, {{2, 21, 35}, 1}, {{4, 0}, 1}}) {
    CAPTURE(device, test.first, test.second);
    const int axis = test.second;
    // exp overflows on these unless the maximum is subtracted first.
    const Array a = random_array(test.first, 1, 990, 1010);
    const Tensor<float> x = upload(a, device);
    const auto results = eval(l2_normalize(x, {.axis = axis}), softmax(x, axis), log_softmax(x, axis));
    const Array norms = reduced(each(a, [](double v) { return v * v; }), {axis}, true, sum_of);
    const Array totals = reduced(each(a, [](double v) { return std::exp(v - 1000); }), {axis}, true, sum_of);
    CHECK(matches(std::get<0>(results), each(a, norms, [](double v, double s) { return v / std::sqrt(s); }),
                  {.relative = 3e-6}));
    CHECK(matches(std::get<1>(results), each(a, totals, [](double v, double s) { return std::exp(v - 1000) / s; }),
                  {.relative = 1e-5}));
    CHECK(matches(std::get<2>(results), each(a, totals, [](double v, double s) { return v - 1000 - std::log(s); }),
                  {.relative = 1e-6, .absolute = 3e-6}));
  }
}

TEST_CASE("16-bit floats are normalized with float statistics", "[normalization][float16]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = each(random_array({3, 769}, 1, 200, 900), nearest_bfloat16);
  const Array gamma = each(random_array({769}, 2), nearest_bfloat16);
  const Tensor<bfloat16> x = upload<bfloat16>(a, device);
  const auto result = layer_norm(x, upload<bfloat16>(gamma, device), 0);
  static_assert(holds<decltype(result), bfloat16> && holds<decltype(softmax(x)), bfloat16>);
  CHECK(matches(result, affine(standardized(a, {1}, 1e-5), gamma, scalar_array(0)),
                {.relative = 0x1.01p-8, .absolute = 1e-6}));
}

TEST_CASE("a normalization refuses parameters and options that do not fit", "[normalization][error]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 6, 5, 4}), device);
  const Tensor<float> six = upload(counting({6}), device);
  const Tensor<float> four = upload(counting({4}), device);
  const char* const shape = "[2, 6, 5, 4]";
  CHECK(throws<ShapeError>([&] { static_cast<void>(batch_norm(x, four, six)); }, {"batch_norm", "mean", "[4]", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(batch_norm(x, six, six, {.layout = Layout::nhwc})); },
                           {"batch_norm", "[6]", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(batch_norm(x, six, six, six, four)); },
                           {"batch_norm", "beta", "[4]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(batch_norm(six, six, six)); }, {"batch_norm", "[6]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(instance_norm(x, four, six)); },
                           {"instance_norm", "gamma", "[4]", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(instance_norm(six)); }, {"instance_norm", "[6]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(group_norm(x, 4)); }, {"group_norm", "4 groups", shape}));
  CHECK(throws<Error>([&] { static_cast<void>(group_norm(x, 0)); }, {"group_norm", "0"}));
  CHECK(
      throws<ShapeError>([&] { static_cast<void>(layer_norm(x, six, four)); }, {"layer_norm", "gamma", "[6]", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(layer_norm(x, {.axes = {4}})); }, {"layer_norm", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(rms_norm(x, six)); }, {"rms_norm", "[6]", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(l2_normalize(x, {.axis = 4})); }, {"l2_normalize", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(softmax(x, -5)); }, {"softmax", "-5", shape}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(log_softmax(x, 4)); }, {"log_softmax", shape}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(layer_norm(x, {.epsilon = -1})); },
                              {"layer_norm", "epsilon", "-1"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(l2_normalize(x, {.epsilon = not_a_number})); },
                              {"l2_normalize", "epsilon"}));
}

}  // namespace
}  // namespace sinter::test
