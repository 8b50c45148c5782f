#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace sinter::test {
namespace {

struct Tap {
  Index source;
  double weight;
};

/// Where output `o` of `m` reads among `n` sources, as an exact fraction.
std::pair<Index, Index> source_position(Index o, Index n, Index m, Sampling sampling) {
  if (sampling == Sampling::center) return {(2 * o + 1) * n - m, 2 * m};
  if (sampling == Sampling::top_left) return {o * n, m};
  return {o * (n - 1), std::max<Index>(m - 1, 1)};
}

double filter_weight(double distance, const ResizeOptions& options) {
  const double d = std::abs(distance);
  if (options.interpolation == Interpolation::bilinear) return std::max(1 - d, 0.0);
  const double a = options.antialias ? -0.5 : -0.75;
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

std::vector<Tap> taps_of(Index o, Index n, Index m, const ResizeOptions& options) {
  const auto [numerator, denominator] = source_position(o, n, m, options.sampling);
  if (options.interpolation == Interpolation::nearest) {
    return {{options.sampling == Sampling::top_left ? numerator / denominator
                                                    : (2 * numerator + denominator) / (2 * denominator),
             1}};
  }
  const double position = static_cast<double>(numerator) / static_cast<double>(denominator);
  const double widening = options.antialias ? std::max(static_cast<double>(n) / static_cast<double>(m), 1.0) : 1;
  const Index margin = options.antialias ? 0 : 3;
  std::vector<Tap> taps;
  double total = 0;
  for (Index i = -margin; i < n + margin; ++i) {
    const auto coverage = static_cast<double>(std::min((i + 1) * m, (o + 1) * n) - std::max(i * m, o * n));
    const double weight = options.interpolation == Interpolation::area
                              ? std::max(coverage, 0.0)
                              : filter_weight((static_cast<double>(i) - position) / widening, options);
    if (weight != 0) taps.push_back({i, weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

/// Resizes the last two axes.
Array resized(const Array& x, ResizeOptions options) {
  const std::size_t h = x.shape.size() - 2;
  const std::size_t w = h + 1;
  if (options.interpolation == Interpolation::area && options.height >= x.shape[h] && options.width >= x.shape[w]) {
    options.interpolation = Interpolation::nearest;
  }
  Extents shape = x.shape;
  shape[h] = options.height;
  shape[w] = options.width;
  return tabulate(shape, [&](Position p) {
    const std::vector<Tap> rows = taps_of(p[h], x.shape[h], options.height, options);
    const std::vector<Tap> columns = taps_of(p[w], x.shape[w], options.width, options);
    double total = 0;
    for (const Tap& row : rows) {
      for (const Tap& column : columns) {
        p[h] = std::clamp<Index>(row.source, 0, x.shape[h] - 1);
        p[w] = std::clamp<Index>(column.source, 0, x.shape[w] - 1);
        const bool outside = p[h] != row.source || p[w] != column.source;
        total += row.weight * column.weight *
                 (outside && options.border == Border::constant ? options.border_value : x.at(p));
      }
    }
    return total;
  });
}

/// From [N, C, H, W].
Array arranged(const Array& x, Layout layout) { return layout == Layout::nchw ? x : permuted(x, {0, 2, 3, 1}); }

constexpr Tolerance pixel_rounding{.relative = 1e-6, .absolute = 2e-4};

TEST_CASE("resize follows its definition in every mode", "[resize]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Array a = random_array({2, 3, 11, 14}, 1, 0, 255);
  const Tensor<float> x = upload(arranged(a, layout), device);
  std::vector<ResizeOptions> modes{{.interpolation = Interpolation::area}};
  for (const Interpolation interpolation : {Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic}) {
    for (const Sampling sampling : {Sampling::center, Sampling::top_left, Sampling::align_corners}) {
      modes.push_back({.interpolation = interpolation, .sampling = sampling});
    }
    modes.push_back({.interpolation = interpolation, .border = Border::constant, .border_value = 100});
    if (interpolation != Interpolation::nearest) modes.push_back({.interpolation = interpolation, .antialias = true});
  }
  for (ResizeOptions options : modes) {
    for (const Extents& size : {Extents{5, 3}, Extents{23, 37}, Extents{3, 33}, Extents{11, 14}, Extents{1, 1}}) {
      options.height = size[0];
      options.width = size[1];
      CAPTURE(device, layout, size, options.interpolation, options.sampling, options.border, options.antialias);
      CHECK(matches(resize(x, layout, options), arranged(resized(a, options), layout), pixel_rounding));
    }
  }
}

TEST_CASE("resize keeps exact positions in wide images, and takes any batch", "[resize]") {
  const Device device = each_device();
  for (const Extents& shape : {Extents{1, 1, 1}, Extents{2, 2, 1, 2, 3}, Extents{0, 2, 3, 3}, Extents{1, 2, 4001}}) {
    CAPTURE(device, shape);
    const Array a = random_array(shape, 1, 0, 255);
    const ResizeOptions options{.height = 2, .width = 301};
    CHECK(matches(resize(upload(a, device), Layout::nchw, options), resized(a, options), pixel_rounding));
  }
  CAPTURE(device);
  const Array wide = counting({1, 1, 70001});
  const ResizeOptions options{.height = 1, .width = 60000, .interpolation = Interpolation::nearest};
  CHECK(matches(resize(upload(wide, device), Layout::nchw, options), resized(wide, options)));
}

TEST_CASE("an integer resize rounds to nearest and saturates", "[resize][integer]") {
  const Device device = each_device();
  const Array a = each(random_integer_array({1, 3, 9, 13}, 1, 0, 2), [](double v) { return std::floor(v * 127.5); });
  const Tensor<std::uint8_t> x = upload<std::uint8_t>(arranged(a, Layout::nhwc), device);
  for (const Interpolation interpolation : {Interpolation::bilinear, Interpolation::bicubic}) {
    CAPTURE(device, interpolation);
    const ResizeOptions options{.height = 20, .width = 31, .interpolation = interpolation};
    const auto result = resize(x, Layout::nhwc, options);
    static_assert(holds<decltype(result), std::uint8_t>);
    const Array exact = each(resized(a, options), [](double v) { return std::clamp(v, 0.0, 255.0); });
    CHECK(matches(result, arranged(exact, Layout::nhwc), {.absolute = 0.501}));
  }

  // float cannot hold these, so going through it would change them.
  const Tensor<std::int32_t> large = upload<std::int32_t>({{1, 1, 2}, {2147483647, 16777217}}, device);
  CHECK(matches(resize(large, Layout::nchw, {.height = 1, .width = 4, .interpolation = Interpolation::nearest}),
                {{1, 1, 4}, {2147483647, 2147483647, 16777217, 16777217}}));
}

TEST_CASE("a frame becomes a network's input in one kernel", "[resize][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_integer_array({1, 3, 40, 70}, 1, 0, 255);
  const Array centre{{3, 1, 1}, {0.485, 0.456, 0.406}};
  const Array spread{{3, 1, 1}, {0.229, 0.224, 0.225}};
  const auto frame = crop(upload<std::uint8_t>(arranged(a, Layout::nhwc), device), Layout::nhwc,
                          {.top = 3, .left = 5, .height = 31, .width = 61});
  const auto small = resize(cast<float>(frame), Layout::nhwc, {.height = 17, .width = 35});
  const auto input =
      to_nchw((small / 255 - upload(vector_of(centre.values), device)) / upload(vector_of(spread.values), device));
  CHECK(explain(input).kernel_count() == 1);
  const Array expected = resized(sliced(sliced(a, 2, 3, 31), 3, 5, 61), {.height = 17, .width = 35});
  CHECK(matches(input, each(expected, centre, spread, [](double v, double c, double s) { return (v / 255 - c) / s; }),
                {.absolute = 1e-5}));
}

TEST_CASE("resizes nest with reductions and with each other", "[resize]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({1, 3, 9, 13}, 1, 0, 255);
  const Tensor<float> x = upload(a, device);
  const ResizeOptions up{.height = 19, .width = 21};
  const ResizeOptions down{.height = 4, .width = 7};
  CHECK(
      matches(resize(resize(x, Layout::nchw, up), Layout::nchw, down), resized(resized(a, up), down), pixel_rounding));
  CHECK(matches(max(resize(x, Layout::nchw, up), 1), reduced(resized(a, up), {1}, false, max_of), pixel_rounding));
  CHECK(matches(resize(max(x, 1, keep_dims), Layout::nchw, up), resized(reduced(a, {1}, true, max_of), up),
                pixel_rounding));
}

TEST_CASE("crop is a view of a rectangle", "[crop]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({1, 2, 3}), device);
  crop(x, Layout::nchw, {.top = 1, .left = 1, .height = 1, .width = 2}) = 7;
  CHECK(matches(x, {{1, 2, 3}, {0, 1, 2, 3, 7, 7}}));
  CHECK(matches(crop(x, Layout::nhwc, {.top = 0, .left = 1, .height = 1, .width = 1}), {{1, 1, 3}, {3, 7, 7}}));
}

TEST_CASE("letterbox centres the largest size that fits", "[letterbox]") {
  const Device device = each_device();
  struct Case {
    Extents source;
    Layout layout;
    double scale;
    Index top, left, height, width;
  };
  for (const Case& test :
       {Case{{1, 3, 9, 32}, Layout::nhwc, 0.625, 7, 0, 6, 20}, Case{{1, 3, 7, 3}, Layout::nchw, 3, 0, 5, 21, 9},
        Case{{1, 3, 1, 200}, Layout::nhwc, 0.1, 10, 0, 1, 20}}) {
    CAPTURE(device, test.source);
    const auto geometry = letterbox_geometry(test.source[2], test.source[3], {.height = 21, .width = 20});
    CHECK_THAT(geometry.scale, WithinAbs(test.scale, 1e-12));
    CHECK(geometry.top == test.top);
    CHECK(geometry.left == test.left);

    const Array a = random_integer_array(test.source, 1, 0, 255);
    const Array inner = resized(a, {.height = test.height, .width = test.width});
    const Array expected = tabulate({1, 3, 21, 20}, [&](const Position& p) {
      const Index row = p[2] - test.top;
      const Index column = p[3] - test.left;
      return row >= 0 && row < test.height && column >= 0 && column < test.width ? inner.at({0, p[1], row, column})
                                                                                 : 114;
    });
    const auto result =
        letterbox(upload<std::uint8_t>(arranged(a, test.layout), device), test.layout, {.height = 21, .width = 20});
    static_assert(holds<decltype(result), std::uint8_t>);
    CHECK(matches(result, arranged(expected, test.layout), {.absolute = 0.501}));
  }
}

/// From the definition of Y'CbCr, given the matrix's weights of red and blue.
Array rgb_of(const Array& luma, const Array& chroma, ColorMatrix matrix, ColorRange range) {
  const double kr = matrix == ColorMatrix::bt601 ? 0.299 : 0.2126;
  const double kb = matrix == ColorMatrix::bt601 ? 0.114 : 0.0722;
  const bool limited = range == ColorRange::limited;
  return tabulate({luma.shape[0], luma.shape[1], 3}, [&](const Position& p) {
    const double y = limited ? (luma.at({p[0], p[1]}) - 16) * 255 / 219 : luma.at({p[0], p[1]});
    const auto difference = [&](Index plane) {
      return (chroma.at({p[0] / 2, p[1] / 2, plane}) - 128) * (limited ? 255.0 / 224 : 1);
    };
    const double red = y + 2 * (1 - kr) * difference(1);
    const double blue = y + 2 * (1 - kb) * difference(0);
    const double green = (y - kr * red - kb * blue) / (1 - kr - kb);
    return std::clamp(p[2] == 0 ? red : p[2] == 1 ? green : blue, 0.0, 255.0);
  });
}

TEST_CASE("nv12_to_rgb converts pitched planes, alone or into a letterbox", "[nv12]") {
  const Device device = each_device();
  const Array luma = random_integer_array({6, 80}, 1, 0, 255);
  const Array chroma = random_integer_array({3, 40, 2}, 2, 0, 255);
  const View<const std::uint8_t> y = slice(upload<std::uint8_t>(luma, device), 1, 0, 70);
  const View<const std::uint8_t> uv = slice(upload<std::uint8_t>(chroma, device), 1, 0, 35);
  for (const ColorMatrix matrix : {ColorMatrix::bt601, ColorMatrix::bt709}) {
    for (const ColorRange range : {ColorRange::limited, ColorRange::full}) {
      CAPTURE(device, matrix, range);
      CHECK(matches(nv12_to_rgb(y, uv, {.matrix = matrix, .range = range}),
                    rgb_of(sliced(luma, 1, 0, 70), chroma, matrix, range), pixel_rounding));
    }
  }

  CAPTURE(device);
  const auto boxed = to_nchw(letterbox(nv12_to_rgb(y, uv), Layout::nhwc, {.height = 4, .width = 35, .fill = -1}));
  CHECK(explain(boxed).kernel_count() == 1);
  const Array rgb = rgb_of(sliced(luma, 1, 0, 70), chroma, ColorMatrix::bt601, ColorRange::limited);
  const Array inner = resized(permuted(rgb, {2, 0, 1}), {.height = 3, .width = 35});
  CHECK(matches(boxed, tabulate({3, 4, 35}, [&](const Position& p) { return p[1] < 3 ? inner.at(p) : -1; }),
                pixel_rounding));
}

TEST_CASE("image functions refuse what does not fit", "[resize][error]") {
  const Device device = each_device();
  const Tensor<std::uint8_t> x = upload<std::uint8_t>(counting({4, 6, 3}), device);
  const View<std::uint8_t> plane = select(x, 2, 0);
  const auto resizing = [](View<const std::uint8_t> image, ResizeOptions options) {
    return [=] { static_cast<void>(resize(image, Layout::nhwc, options)); };
  };
  CHECK(throws<ShapeError>(resizing(plane, {.height = 2, .width = 2}), {"resize", "[4, 6]"}));
  CHECK(throws<ShapeError>(resizing(slice(x, 0, 0, 0), {.height = 2, .width = 2}), {"resize", "height 0"}));
  CHECK(throws<ArgumentError>(resizing(x, {.height = 2}), {"resize", "width"}));
  CHECK(throws<ArgumentError>(resizing(x, {.height = -2, .width = 2}), {"resize", "-2"}));
  CHECK(throws<Error>(resizing(x, {.height = Index{1} << 40, .width = Index{1} << 40}), {"resize"}));
  CHECK(throws<ArgumentError>(
      resizing(x, {.height = 2, .width = 2, .interpolation = Interpolation::nearest, .antialias = true}),
      {"resize", "antialias"}));
  CHECK(throws<ArgumentError>(resizing(x, {.height = 2, .width = 2, .sampling = Sampling::top_left, .antialias = true}),
                              {"resize", "antialias"}));
  CHECK(throws<Error>([&] { static_cast<void>(crop(x, Layout::nhwc, {.top = 3, .left = 0, .height = 2, .width = 2})); },
                      {"crop", "[4, 6, 3]"}));
  CHECK(
      throws<Error>([&] { static_cast<void>(crop(x, Layout::nhwc, {.top = 0, .left = -1, .height = 2, .width = 2})); },
                    {"crop", "-1"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(letterbox(x, Layout::nhwc, {.height = 0, .width = 2})); },
                              {"letterbox"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(nv12_to_rgb(plane, x)); }, {"nv12_to_rgb", "[4, 6]", "[4, 6, 3]"}));
}

}  // namespace
}  // namespace sinter::test
