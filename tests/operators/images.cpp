#include <algorithm>
#include <cmath>

#include "image_reference.hpp"

namespace sinter::test {
namespace {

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

TEST_CASE("resize reads reflected and wrapped borders, also past a tiny image", "[resize]") {
  const Device device = each_device();
  for (const Extents& shape : {Extents{3, 5, 7}, Extents{3, 1, 2}}) {
    const Array a = random_array(shape, 1, 0, 255);
    const Tensor<float> x = upload(arranged(a, Layout::nhwc), device);
    for (const Border border : {Border::reflect, Border::symmetric, Border::wrap}) {
      for (const Interpolation interpolation : {Interpolation::bilinear, Interpolation::bicubic}) {
        CAPTURE(device, shape, border, interpolation);
        const ResizeOptions options{.height = 13, .width = 20, .interpolation = interpolation, .border = border};
        CHECK(matches(resize(x, Layout::nhwc, options), arranged(resized(a, options), Layout::nhwc), pixel_rounding));
      }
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

TEST_CASE("the CPU resizes bytes of any few channels by any scale, also mirrored", "[resize][integer]") {
  const Device device = Device::cpu();
  for (const Index channels : {1, 2, 3, 4, 5}) {
    const Array a = random_pixels<std::uint8_t>({channels, 9, 150}, 1);
    for (const Index width : {1, 7, 26, 41, 50, 97, 333}) {
      for (const ResizeOptions& options : {ResizeOptions{.height = 4, .width = width},
                                           {.height = 11, .width = width, .border = Border::wrap},
                                           {.height = 3, .width = width, .interpolation = Interpolation::nearest}}) {
        CAPTURE(channels, width, options.height);
        const Array exact = resized(a, options);
        for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
          const auto result = resize(upload_image<std::uint8_t>(a, layout, device), layout, options);
          CHECK(matches_as<std::uint8_t>(result, arranged(exact, layout)));
          CHECK(matches_as<std::uint8_t>(flip(result, layout == Layout::nhwc ? 1 : 2),
                                         arranged(sliced(exact, 2, width - 1, width, -1), layout)));
        }
      }
    }
  }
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

TEST_CASE("letterbox follows its options, and letterbox_box says where the picture is", "[letterbox]") {
  const Device device = each_device();
  struct Case {
    LetterboxOptions options;
    CropOptions box;
  };
  const Array a = random_array({3, 9, 32}, 1, 0, 255);
  const Tensor<float> x = upload(arranged(a, Layout::nhwc), device);
  for (const auto& [options, box] : {
           Case{{.height = 21, .width = 20, .interpolation = Interpolation::nearest}, {7, 0, 6, 20}},
           Case{{.height = 21, .width = 20, .interpolation = Interpolation::bicubic}, {7, 0, 6, 20}},
           Case{{.height = 21, .width = 20, .antialias = true}, {7, 0, 6, 20}},
           Case{{.height = 21, .width = 20, .fill = 7, .centered = false}, {0, 0, 6, 20}},
           Case{{.height = 18, .width = 71}, {0, 3, 18, 64}},
           Case{{.height = 18, .width = 71, .enlarge = false}, {4, 19, 9, 32}},
           Case{{.height = 21, .width = 16, .enlarge = false}, {8, 0, 4, 16}},
       }) {
    INFO(device << ", to " << options.height << " by " << options.width << ", from row " << box.top);
    const CropOptions found = letterbox_box(9, 32, options);
    CHECK(Extents{found.top, found.left, found.height, found.width} ==
          Extents{box.top, box.left, box.height, box.width});
    const LetterboxGeometry geometry = letterbox_geometry(9, 32, options);
    CHECK(Extents{geometry.top, geometry.left} == Extents{box.top, box.left});
    CHECK_THAT(geometry.scale, WithinAbs(static_cast<double>(box.width) / 32, 1e-12));

    Array expected = resized(a, {.height = box.height,
                                 .width = box.width,
                                 .interpolation = options.interpolation,
                                 .antialias = options.antialias});
    expected = padded(expected, 1, box.top, options.height - box.top - box.height, Border::constant, options.fill);
    expected = padded(expected, 2, box.left, options.width - box.left - box.width, Border::constant, options.fill);
    CHECK(matches(letterbox(x, Layout::nhwc, options), arranged(expected, Layout::nhwc), pixel_rounding));
  }
  const CropOptions tie = letterbox_box(853, 1280, {.height = 640, .width = 640});
  CHECK(Extents{tie.top, tie.height} == Extents{107, 426});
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
                    rgb_of(sliced(luma, 1, 0, 70), chroma, {.matrix = matrix, .range = range}), pixel_rounding));
    }
  }

  CAPTURE(device);
  const auto boxed = to_nchw(letterbox(nv12_to_rgb(y, uv), Layout::nhwc, {.height = 4, .width = 35, .fill = -1}));
  CHECK(explain(boxed).kernel_count() == 1);
  const Array rgb = rgb_of(sliced(luma, 1, 0, 70), chroma);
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
  CHECK(throws<ArgumentError>(
      [&] {
        return letterbox(x, Layout::nhwc,
                         {.height = 2, .width = 2, .interpolation = Interpolation::area, .antialias = true});
      },
      {"letterbox", "antialias"}));
  CHECK(
      throws<ShapeError>([] { return letterbox_box(0, 6, {.height = 2, .width = 2}); }, {"letterbox_box", "height 0"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(nv12_to_rgb(plane, x)); }, {"nv12_to_rgb", "[4, 6]", "[4, 6, 3]"}));
}

}  // namespace
}  // namespace sinter::test
