// The linear filters, morphology and pooling.
#include <cmath>

#include "image_reference.hpp"

namespace sinter::test {
namespace {

/// Weights of both signs whose magnitudes sum to about 2, so that errors stay near those of one pixel.
Array random_kernel(const Extents& shape, std::uint32_t seed) {
  const Index taps = shape.size() == 1 ? shape[0] : shape.end()[-2] * shape.back();
  return random_array(shape, seed, -3.0 / static_cast<double>(taps), 4.0 / static_cast<double>(taps));
}

/// The same pixels as `x`, which has a batch axis, read backwards and in steps from among NaNs.
View<const float> scattered(const Array& x, const Device& device) {
  const Tensor<float> storage =
      full<float>({x.shape[0], x.shape[1] + 2, 2 * x.shape[2], x.shape[3] + 1}, not_a_number, device);
  const View<float> view = flip(slice(slice(slice(storage, 1, -2, 0, -1), 2, 1, to_end, 2), 3, 1, to_end), 3);
  view.assign(upload(x, device));
  return view;
}

TEST_CASE("linear filters follow each border, also where the window is wider than the image", "[filter]") {
  const Device device = each_device();
  const Array kernel = random_kernel({4, 7}, 2);
  const Array vertical = random_kernel({7}, 3);
  const Array horizontal = random_kernel({6}, 4);
  for (const Extents& shape : {Extents{2, 3, 11, 37}, Extents{2, 3, 2, 3}, Extents{1, 1, 1}}) {
    const Array a = random_array(shape, 1, 0, 255);
    for (const Border border : all_borders) {
      for (const Layout layout : layouts_for(device, static_cast<int>(border))) {
        CAPTURE(device, layout, shape, border);
        const View<const float> x = upload_image(a, layout, device);
        const FilterOptions options{.border = border, .border_value = 100};
        CHECK(matches(filter2d(x, layout, upload(kernel, device), options),
                      arranged(correlated(a, kernel, options), layout), pixel_rounding));
        CHECK(matches(separable_filter(x, layout, upload(vertical, device), upload(horizontal, device), options),
                      arranged(correlated(a, vertical.values, horizontal.values, options), layout), pixel_rounding));
        CHECK(matches(gaussian_blur(x, layout, {.size = 7, .sigma = 1.5, .border = border, .border_value = 100}),
                      arranged(gaussian_blurred(a, 7, 1.5, options), layout), pixel_rounding));
        CHECK(matches(box_blur(x, layout, {.size = {7, 6}, .border = border, .border_value = 100}),
                      arranged(box_blurred(a, {7, 6}, options), layout), pixel_rounding));
      }
    }
  }
}

TEST_CASE("filter2d correlates, with the anchor at half the size", "[filter]") {
  const Device device = each_device();
  CAPTURE(device);
  const View<const float> x = upload({{1, 1, 4}, {1, 2, 3, 4}}, device);
  CHECK(matches(filter2d(x, Layout::nchw, upload({{1, 3}, {100, 10, 1}}, device)), {{1, 1, 4}, {212, 123, 234, 343}}));
  CHECK(matches(filter2d(x, Layout::nchw, upload({{1, 2}, {10, 1}}, device), {.border = Border::constant}),
                {{1, 1, 4}, {1, 12, 23, 34}}));
}

TEST_CASE("filter2d takes a kernel for each channel", "[filter]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Index channels = GENERATE(3, 20);
  CAPTURE(device, layout, channels);
  const Array a = random_array({2, channels, 6, 19}, 1, 0, 255);
  const Array kernel = random_kernel({channels, 3, 4}, 2);
  CHECK(matches(filter2d(upload_image(a, layout, device), layout, upload(kernel, device)),
                arranged(correlated(a, kernel), layout), pixel_rounding));
}

TEST_CASE("a kernel may be a view or an expression, and may change under a plan", "[filter][plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({2, 9, 21}, 1, 0, 255);
  const View<const float> x = upload(a, device);
  const Tensor<float> weights = zeros<float>({5, 3}, device);
  const Tensor<float> whole = uninitialized<float>(x.shape(), device);
  const Tensor<float> separable = uninitialized<float>(x.shape(), device);
  const Plan plan = prepare(std::tie(whole, separable), filter2d(x, Layout::nchw, transpose(weights)),
                            separable_filter(x, Layout::nchw, select(weights, 1, 0), -select(weights, 0, 1)));
  for (const std::uint32_t seed : {2, 3}) {
    const Array w = random_kernel({5, 3}, seed);
    weights.assign(upload(w, device));
    plan.run();
    CHECK(matches(whole, correlated(a, permuted(w, {1, 0})), pixel_rounding));
    CHECK(matches(separable, correlated(a, sliced(w, 1, 0, 1).values, each(sliced(w, 0, 1, 1), std::negate()).values),
                  pixel_rounding));
  }
}

TEST_CASE("a Gaussian with no size reaches three sigmas", "[filter]") {
  const Device device = each_device();
  const Array a = random_array({1, 15, 33}, 1, 0, 255);
  const View<const float> x = upload(a, device);
  for (const auto& [sigma, size] : {std::pair{1.0, 7}, std::pair{1.1, 9}, std::pair{6.0, 37}, std::pair{1e-30, 3}}) {
    INFO(device << ", sigma " << sigma);
    CHECK(matches(gaussian_blur(x, Layout::nchw, {.sigma = sigma}), gaussian_blurred(a, size, sigma), pixel_rounding));
  }
}

TEST_CASE("dilate and erode ignore what lies outside", "[morphology]") {
  const Device device = each_device();
  // Any value that stood in for the outside would win somewhere, as one channel is negative and one positive.
  const Array a =
      each(random_integer_array({2, 3, 9, 35}, 1, -999, 999), Array{{3, 1, 1}, {-2000, 0, 2000}}, std::plus());
  int number = 0;
  for (const HeightWidth size : {HeightWidth{3}, HeightWidth{1}, HeightWidth{2, 6}, HeightWidth{21, 80}}) {
    for (const Layout layout : layouts_for(device, number++)) {
      CAPTURE(device, layout, size.height, size.width);
      const View<const float> x = upload_image(a, layout, device);
      CHECK(matches(dilate(x, layout, {.size = size}), arranged(over_rectangles(a, size, max_of), layout)));
      CHECK(matches(erode(x, layout, {.size = size}), arranged(over_rectangles(a, size, min_of), layout)));
    }
  }
}

TEST_CASE("pooling has PyTorch's sizes and divisors", "[pool]") {
  const Device device = each_device();
  struct Case {
    PoolOptions options;
    Extents result;
  };
  const Array a = random_array({2, 5, 11, 38}, 1, -255, -1);
  int number = 0;
  for (const Case& test : {
           Case{{.size = {2}}, {5, 19}},
           Case{{.size = {3}, .stride = {2}, .padding = {1}, .ceil_mode = true}, {6, 20}},
           // A seventh row would start in the padding.
           Case{{.size = {2, 5}, .stride = {2, 1}, .padding = {1, 2}, .ceil_mode = true}, {6, 38}},
           Case{{.size = {1, 2}, .stride = {4, 7}}, {3, 6}},
           Case{{.size = {11, 38}}, {1, 1}},
       }) {
    for (const Layout layout : layouts_for(device, number++)) {
      CAPTURE(device, layout, test.result);
      const View<const float> x = upload_image(a, layout, device);
      const Array largest = max_pooled(a, test.options);
      REQUIRE(largest.shape == Extents{2, 5, test.result[0], test.result[1]});
      CHECK(matches(max_pool(x, layout, test.options), arranged(largest, layout)));
      CHECK(matches(avg_pool(x, layout, test.options), arranged(average_pooled(a, test.options), layout),
                    pixel_rounding));
      PoolOptions inside_only = test.options;
      inside_only.count_padding = false;
      CHECK(
          matches(avg_pool(x, layout, inside_only), arranged(average_pooled(a, inside_only), layout), pixel_rounding));
    }
  }
}

TEST_CASE("NaN and infinity reach only the windows that hold them, and NaN wins", "[filter][pool]") {
  const Device device = each_device();
  const Index size = GENERATE(3, 17);
  CAPTURE(device, size);
  Array a = random_array({1, 40, 75}, 1, 0, 255);
  a.values[0] = a.values[20 * 75 + 33] = not_a_number;
  a.values[5 * 75 + 60] = infinity;
  a.values.back() = -infinity;
  const View<const float> x = upload(a, device);
  const PoolOptions pool{.size = {size}, .stride = {2}, .padding = {1}};
  CHECK(matches(max_pool(x, Layout::nchw, pool), max_pooled(a, pool)));
  CHECK(matches(avg_pool(x, Layout::nchw, pool), average_pooled(a, pool), pixel_rounding));
  CHECK(matches(box_blur(x, Layout::nchw, {.size = {size}}), box_blurred(a, {size}), pixel_rounding));
  CHECK(matches(erode(x, Layout::nchw, {.size = {size}}), over_rectangles(a, {size}, min_of)));
}

TEST_CASE("window operators read any strides, and take an empty batch", "[filter][pool]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Index batch = GENERATE(2, 0);
  CAPTURE(device, layout, batch);
  const Array a = random_array({batch, 3, 7, 19}, 1, 0, 255);
  const View<const float> x = scattered(arranged(a, layout), device);
  const Array kernel = random_kernel({3, 3}, 2);
  CHECK(matches(filter2d(x, layout, upload(kernel, device)), arranged(correlated(a, kernel), layout), pixel_rounding));
  CHECK(matches(gaussian_blur(x, layout, {.size = 5, .sigma = 1}), arranged(gaussian_blurred(a, 5, 1), layout),
                pixel_rounding));
  CHECK(matches(max_pool(x, layout, {.size = {2, 3}}), arranged(max_pooled(a, {.size = {2, 3}}), layout)));
}

TEST_CASE("a filter of an image with no rows or no channels is empty", "[filter]") {
  const Device device = each_device();
  for (const Extents& shape : {Extents{3, 0, 5}, Extents{0, 4, 5}}) {
    CAPTURE(device, shape);
    const View<const float> x = upload({shape, {}}, device);
    CHECK(matches(gaussian_blur(x, Layout::nchw, {.sigma = 1}), {shape, {}}));
    CHECK(matches(dilate(x, Layout::nchw, {.size = {3}}), {shape, {}}));
  }
}

TEMPLATE_TEST_CASE("window operators keep the type, round to nearest and saturate", "[filter][integer]", std::uint8_t,
                   std::uint16_t, std::int16_t, std::int32_t, float16, double) {
  using T = TestType;
  const Device device = each_device();
  CAPTURE(device);
  if ((std::is_same_v<T, double> || std::is_same_v<T, std::int32_t>)&&!has_double(device)) return;
  constexpr Layout layout = Layout::nhwc;
  const Array a = random_pixels<T>({3, 7, 23}, 1);
  const View<const T> x = upload_image<T>(a, layout, device);
  const Array sharpen{{3, 3}, {0, -0.3125, 0, -0.25, 2, -0.25, 0, -0.1875, 0}};
  const PoolOptions pool{.size = {3}, .stride = {2}, .padding = {1}, .count_padding = false};
  CHECK(matches_as<T>(filter2d(x, layout, upload(sharpen, device)), arranged(correlated(a, sharpen), layout)));
  CHECK(
      matches_as<T>(gaussian_blur(x, layout, {.size = 5, .sigma = 1.2, .border = Border::constant, .border_value = 9}),
                    arranged(gaussian_blurred(a, 5, 1.2, {.border = Border::constant, .border_value = 9}), layout)));
  CHECK(matches_as<T>(box_blur(x, layout, {.size = {3, 15}}), arranged(box_blurred(a, {3, 15}), layout)));
  CHECK(matches_as<T>(avg_pool(x, layout, pool), arranged(average_pooled(a, pool), layout)));
  CHECK(matches(erode(x, layout, {.size = {2, 3}}), arranged(over_rectangles(a, {2, 3}, min_of), layout)));
}

TEST_CASE("the largest of a window is exact in int64", "[pool][integer]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index low = std::numeric_limits<Index>::min();
  constexpr Index high = std::numeric_limits<Index>::max();
  const Tensor<Index> x = from_host({low, low + 1, high - 2, high - 1}, {1, 1, 4}, device);
  CHECK(dilate(x, Layout::nchw, {.size = {1, 2}}).to_vector() == std::vector{low, low + 1, high - 2, high - 1});
  CHECK(max_pool(x, Layout::nchw, {.size = {1, 2}}).to_vector() == std::vector{low + 1, high - 1});
}

TEST_CASE("narrow and wide windows agree across tiles and threads", "[filter][morphology]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  CAPTURE(device, layout);
  using Byte = std::uint8_t;
  static const Array a = random_pixels<Byte>({3, 90, 1100}, 1);
  static const Array blurred = gaussian_blurred(a, 5, 1.1);
  static const Array boxed = box_blurred(a, {41, 70}, {.border = Border::wrap});
  // Among uniform bytes nearly every wide rectangle would hold a 255.
  static const Array sparse =
      each(random_array(a.shape, 2, 0, 1), [](double v) { return std::floor(255 * std::pow(v, 2000)); });
  static const Array dilated = over_rectangles(sparse, {41, 70}, max_of);
  const View<const Byte> x = upload_image<Byte>(a, layout, device);
  CHECK(matches_as<Byte>(gaussian_blur(x, layout, {.size = 5, .sigma = 1.1}), arranged(blurred, layout)));
  CHECK(matches_as<Byte>(box_blur(x, layout, {.size = {41, 70}, .border = Border::wrap}), arranged(boxed, layout)));
  CHECK(matches(dilate(upload_image<Byte>(sparse, layout, device), layout, {.size = {41, 70}}),
                arranged(dilated, layout)));
}

TEST_CASE("long windows do not drift", "[filter][pool]") {
  const Device device = each_device();
  const HeightWidth size = GENERATE(HeightWidth{300, 1}, HeightWidth{1, 4000}, HeightWidth{150, 150});
  CAPTURE(device, size.height, size.width);
  const Extents shape{1, size.height + 3, size.width + 5};
  const Array white{shape, Values(count_of(shape), 65535)};
  const View<const std::uint16_t> x = upload<std::uint16_t>(white, device);
  CHECK(matches(box_blur(x, Layout::nchw, {.size = size}), white));
  CHECK(matches(avg_pool(x, Layout::nchw, {.size = size, .stride = {3, 5}}), {{1, 2, 2}, Values(4, 65535)}));
}

TEST_CASE("many weights do not drift", "[filter]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array white{{1, 3, 20}, Values(60, 65535)};
  const View<const std::uint16_t> x = upload<std::uint16_t>(white, device);
  CHECK(matches(filter2d(x, Layout::nchw, upload({{64, 64}, Values(4096, 0x1p-12)}, device)), white));
  CHECK(matches(
      separable_filter(x, Layout::nchw, upload(repeated({1}, 1), device), upload(repeated({0x1p-12}, 4096), device)),
      white));
  CHECK(matches(gaussian_blur(x, Layout::nchw, {.size = 501, .sigma = 1e4}), white));
}

TEST_CASE("many weights for each of some interleaved channels do not drift", "[filter]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<std::uint16_t> white = full<std::uint16_t>({1, 7, 3}, 65535, device);
  const Tensor<float> kernel = full<float>({3, 1, 4000}, 1.0 / 4000, device);
  CHECK(matches(filter2d(white, Layout::nhwc, kernel), {{1, 7, 3}, Values(21, 65535)}));
}

TEST_CASE("a large value leaves no trace in the boxes that have passed it", "[filter]") {
  const Device device = each_device();
  CAPTURE(device);
  Array a = random_array({1, 70, 90}, 1, 0, 1);
  a.values[3 * 90 + 4] = 0x1p40;
  CHECK(matches(box_blur(upload_image(a, Layout::nchw, device), Layout::nchw, {.size = {21, 25}}),
                box_blurred(a, {21, 25}), {.relative = 2e-6}));
}

TEST_CASE("a blur fuses with its producer and its consumer", "[filter][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_pixels<std::uint8_t>({3, 21, 45}, 1);
  const auto x = cast<float>(upload_image<std::uint8_t>(a, Layout::nhwc, device)) / 255 - 0.5f;
  const auto detail = to_nchw(abs(
      x - gaussian_blur(x, Layout::nhwc, {.size = 5, .sigma = 1.1, .border = Border::constant, .border_value = 2})));
  CHECK(explain(detail).kernel_count() == 1);
  const Array scaled = each(a, [](double v) { return v / 255 - 0.5; });
  const Array blurred = gaussian_blurred(scaled, 5, 1.1, {.border = Border::constant, .border_value = 2});
  CHECK(matches(detail, each(scaled, blurred, [](double v, double b) { return std::abs(v - b); }), float_rounding));
}

TEST_CASE("window operators nest with each other, resizes and reductions, and may overwrite their source", "[filter]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Layout layout = Layout::nchw;
  const Array a = random_array({3, 13, 29}, 1, 0, 255);
  const Tensor<float> x = upload(a, device);
  const Array blurred = box_blurred(a, {3});
  const auto blur = box_blur(x, layout, {.size = {3}});
  const ResizeOptions size{.height = 7, .width = 40};
  CHECK(matches(dilate(erode(x, layout, {.size = {3}}), layout, {.size = {3}}),
                over_rectangles(over_rectangles(a, {3}, min_of), {3}, max_of)));
  CHECK(matches(resize(blur, layout, size), resized(blurred, size), pixel_rounding));
  CHECK(matches(max_pool(resize(x, layout, size), layout, {.size = {2}}), max_pooled(resized(a, size), {.size = {2}}),
                pixel_rounding));
  CHECK(matches(max(blur, {1, 2}), reduced(blurred, {1, 2}, false, max_of), pixel_rounding));
  CHECK(matches(slice(flip(blur, 1), 2, 3, 29, 5), sliced(sliced(blurred, 1, 12, 13, -1), 2, 3, 6, 5), pixel_rounding));
  x.assign(blur);
  CHECK(matches(x, blurred, pixel_rounding));
}

TEST_CASE("windows agree where rows are too long for one tile", "[filter]") {
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Border border = GENERATE(Border::wrap, Border::symmetric);
  // Only the CPU has tiles.
  const Device device = Device::cpu();
  CAPTURE(layout, border);
  const Array a = random_pixels<std::uint8_t>({2, 20, layout == Layout::nchw ? 70'000 : 35'000}, 1);
  const auto x = upload_image<std::uint8_t>(a, layout, device);
  const Array expected = arranged(box_blurred(a, {9, 4}, {.border = border}), layout);
  CHECK(matches_as<std::uint8_t>(box_blur(x, layout, {.size = {9, 4}, .border = border}), expected));
  CHECK(matches(box_blur(cast<float>(x), layout, {.size = {9, 4}, .border = border}), expected, pixel_rounding));
}

TEST_CASE("a turned image is resized and filtered as an upright one is", "[filter][resize]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Index turns = GENERATE(1, 3);
  CAPTURE(device, layout, turns);
  const Array upright = random_array({3, 70, 90}, 1, 0, 255);
  const Tensor<float> stored = rot90(upload_image(upright, layout, device), layout, -turns);
  const auto x = rot90(stored, layout, turns);
  const ResizeOptions smaller{.height = 31, .width = 52, .sampling = Sampling::top_left};
  CHECK(matches(resize(x, layout, smaller), arranged(resized(upright, smaller), layout), pixel_rounding));
  CHECK(matches(box_blur(x, layout, {.size = {3, 4}}), arranged(box_blurred(upright, {3, 4}), layout), pixel_rounding));
}

TEST_CASE("windows over branches do not make a kernel that takes minutes to compile", "[filter][explain]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto framed = [](const auto& x) { return pad(pad(x, 1, 2, 2, Border::wrap), 2, 2, 2, Border::wrap); };
  const auto boxed = [](const auto& x) { return box_blur(x, Layout::nchw, {.size = {3, 3}}); };
  const std::string source = explain(boxed(framed(boxed(framed(zeros<float>({1, 20, 20}, device)))))).source();
  // A shader has a line for each lane.
  CHECK(std::count(source.begin(), source.end(), '\n') < (is_gles(device) ? 15000 : 3000));
}

TEST_CASE("a chain of filters that each have two readers computes none of them many times", "[filter][explain]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto sharpened = [](const auto& x) { return x * 2 - box_blur(x, Layout::nchw, {.size = {3, 3}}); };
  const Tensor<float> x = uninitialized<float>({3, 2048, 2048}, device);
  // In one kernel the first blur would be computed eight times.
  CHECK(explain(sharpened(sharpened(sharpened(sharpened(x))))).kernel_count() >= 2);
}

TEST_CASE("validate gives the shape of a filtered and pooled image", "[filter][validate]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto stem = [](const View<float>& x, const View<float>& kernel) {
    const auto blurred = gaussian_blur(filter2d(x, Layout::nchw, kernel), Layout::nchw, {.sigma = 2});
    return max_pool(blurred, Layout::nchw, {.size = {3}, .stride = {2}, .padding = {1}});
  };
  const Spec<float> image{{8, 3, 224, 100}, device};
  CHECK(validate(stem, image, Spec<float>{{3, 5, 5}, device}).shape() == Shape{8, 3, 112, 50});
  CHECK_THAT(validate(stem, image, Spec<float>{{4, 5, 5}, device}).message(), contains("filter2d"));
}

TEST_CASE("filters refuse what does not fit", "[filter][error]") {
  const Device device = each_device();
  constexpr Layout layout = Layout::nhwc;
  const Tensor<float> one = upload({{}, {1}}, device);
  const auto of_shape = [&](const Shape& shape) { return View<const float>(broadcast_to(one, shape)); };
  const View<const float> x = of_shape({4, 6, 3});
  const auto with_kernel = [&](const Shape& shape) {
    return [&, shape] { return filter2d(x, layout, of_shape(shape)); };
  };
  CHECK(throws<ShapeError>(with_kernel({3}), {"filter2d", "[3]", "[KH, KW]"}));
  CHECK(throws<ShapeError>(with_kernel({4, 3, 3}), {"filter2d", "[4, 3, 3]", "[4, 6, 3]", "[3, KH, KW]"}));
  CHECK(throws<ShapeError>(with_kernel({0, 3}), {"filter2d", "[0, 3]", "weights"}));
  CHECK(throws<ShapeError>(with_kernel({2000, 2000}), {"filter2d", "[2000, 2000]", "1048576"}));
  CHECK(throws<ShapeError>(with_kernel({1, 8193}), {"filter2d", "[1, 8193]", "8192"}));
  CHECK(throws<ShapeError>(
      [&] {
        return filter2d(of_shape({4, 6}), layout, of_shape({3, 3}));
      },
      {"filter2d", "[4, 6]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return separable_filter(x, layout, of_shape({3, 1}), of_shape({3}));
      },
      {"separable_filter", "vertical", "[3, 1]"}));
  CHECK(throws<ShapeError>([&] { return separable_filter(x, layout, of_shape({3}), of_shape({0})); },
                           {"separable_filter", "horizontal", "[0]"}));

  const auto gaussian = [&](GaussianOptions options) {
    return [&, options] { return gaussian_blur(x, layout, options); };
  };
  for (const double sigma : {0.0, -1.0, infinity, not_a_number}) {
    CHECK(throws<ArgumentError>(gaussian({.size = 3, .sigma = sigma}), {"gaussian_blur", "sigma is", "positive"}));
  }
  for (const Index size : {4, -3, 8193}) {
    CHECK(throws<ArgumentError>(gaussian({.size = size, .sigma = 1}), {"gaussian_blur", "size is", "odd"}));
  }
  CHECK(throws<ArgumentError>(gaussian({.sigma = 1e300}), {"gaussian_blur", "8192", "give a size"}));

  CHECK(throws<ArgumentError>([&] { return box_blur(x, layout, {}); }, {"box_blur", "height 0 and width 0"}));
  CHECK(throws<ArgumentError>([&] { return dilate(x, layout, {.size = {3, -1}}); }, {"dilate", "width -1"}));
  CHECK(throws<ArgumentError>([&] { return erode(x, layout, {.size = {8193, 1}}); }, {"erode", "8193", "8192"}));
  CHECK(throws<ShapeError>(
      [&] {
        return box_blur(of_shape({1, max_resize_extent + 1, 1}), layout, {.size = {3}});
      },
      {"box_blur", "width 67108865"}));
}

TEST_CASE("pooling refuses what does not fit", "[pool][error]") {
  const Tensor<float> x = upload(counting({3, 4, 6}), each_device());
  const auto pooling = [&](PoolOptions options) { return [&, options] { return max_pool(x, Layout::nchw, options); }; };
  CHECK(throws<ArgumentError>(pooling({}), {"max_pool", "height 0"}));
  CHECK(throws<ArgumentError>(pooling({.size = {2}, .stride = {1, 0}}), {"max_pool", "stride's width is 0"}));
  CHECK(
      throws<ArgumentError>(pooling({.size = {3}, .padding = {2, 1}}), {"max_pool", "padding's height is 2", "half"}));
  CHECK(throws<ArgumentError>(pooling({.size = {3}, .padding = {0, -1}}), {"max_pool", "padding's width is -1"}));
  CHECK(throws<ShapeError>(pooling({.size = {7, 2}, .padding = {1}}), {"max_pool", "height 7", "[3, 4, 6]", "only 6"}));
  CHECK(throws<ShapeError>([&] { return avg_pool(slice(x, 1, 0, 0), Layout::nchw, {.size = {2}, .padding = {1}}); },
                           {"avg_pool", "height 0"}));
}

}  // namespace
}  // namespace sinter::test
