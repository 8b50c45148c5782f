// yuv_to_rgb, rgb_to_yuv, rgb_to_gray and demosaic.
#include <cmath>
#include <string_view>

#include "image_reference.hpp"

namespace sinter::test {
namespace {

constexpr std::array all_matrices{ColorMatrix::bt601, ColorMatrix::bt709, ColorMatrix::bt2020};

/// Converts planes, as I420 has them, given `chroma` [..., h, w, 2].
template <class T>
auto convert_planes(const Array& luma, const Array& chroma, const Device& device, const ColorOptions& options = {}) {
  const int last = static_cast<int>(luma.shape.size());
  const auto plane = [&](Index index) {
    return View<const T>(select(upload<T>(sliced(chroma, last, index, 1), device), last, 0));
  };
  return yuv_to_rgb(View<const T>(upload<T>(luma, device)), plane(0), plane(1), options);
}

TEST_CASE("yuv_to_rgb takes full or halved chroma on each axis, odd sizes and batches", "[yuv]") {
  const Device device = each_device();
  struct Case {
    Extents luma;
    Extents chroma;
  };
  for (const Case& test : {Case{{6, 70}, {3, 35, 2}}, Case{{7, 37}, {4, 19, 2}}, Case{{7, 37}, {7, 19, 2}},
                           Case{{7, 37}, {4, 37, 2}}, Case{{7, 37}, {7, 37, 2}}, Case{{1, 1}, {1, 1, 2}},
                           Case{{2, 3, 5}, {2, 2, 3, 2}}, Case{{0, 4, 6}, {0, 2, 3, 2}}}) {
    CAPTURE(device, test.luma, test.chroma);
    const Array luma = random_pixels<std::uint8_t>(test.luma, 1);
    const Array chroma = random_pixels<std::uint8_t>(test.chroma, 2);
    CHECK(matches(convert_planes<std::uint8_t>(luma, chroma, device), rgb_of(luma, chroma), pixel_rounding));
  }
}

TEST_CASE("views give the semi-planar and packed formats", "[yuv]") {
  const Device device = each_device();
  CAPTURE(device);
  using Bytes = View<const std::uint8_t>;
  const auto check = [&](const char* format, const Bytes& y, const Bytes& u, const Bytes& v, const Array& expected) {
    CAPTURE(format);
    CHECK(explain(yuv_to_rgb(y, u, v)).kernel_count() == 1);
    CHECK(matches(yuv_to_rgb(y, u, v), expected, pixel_rounding));
  };
  const Array luma = random_pixels<std::uint8_t>({6, 70}, 1);
  const Array chroma = random_pixels<std::uint8_t>({6, 35, 2}, 2);
  const Bytes y = upload<std::uint8_t>(luma, device);
  const Bytes uv = upload<std::uint8_t>(chroma, device);
  check("NV16", y, select(uv, 2, 0), select(uv, 2, 1), rgb_of(luma, chroma));
  const Bytes vu = slice(uv, 0, 0, 3);
  check("NV21", y, select(vu, 2, 1), select(vu, 2, 0), rgb_of(luma, sliced(sliced(chroma, 0, 0, 3), 2, 1, 2, -1)));

  for (const Index first_luma : {0, 1}) {
    const Array packed = tabulate({6, 140}, [&](const Position& p) {
      return p[1] % 2 == first_luma ? luma.at({p[0], p[1] / 2}) : chroma.at({p[0], p[1] / 4, p[1] / 2 % 2});
    });
    const Bytes bytes = upload<std::uint8_t>(packed, device);
    check(first_luma == 0 ? "YUYV" : "UYVY", slice(bytes, 1, first_luma, 140, 2),
          slice(bytes, 1, 1 - first_luma, 140, 4), slice(bytes, 1, 3 - first_luma, 140, 4), rgb_of(luma, chroma));
  }
}

TEST_CASE("the CPU resizes a frame from only the columns that it reads, and sees each new frame", "[yuv][resize]") {
  using Bytes = View<const std::uint8_t>;
  const Device device = Device::cpu();
  Tensor<std::uint8_t> y = uninitialized<std::uint8_t>({12, 210}, device);
  Tensor<std::uint8_t> uv = uninitialized<std::uint8_t>({6, 105, 2}, device);
  const auto frame = yuv_to_rgb(Bytes(y), Bytes(select(uv, 2, 0)), Bytes(select(uv, 2, 1)));
  for (const Interpolation interpolation : {Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic}) {
    for (const auto& [height, width] : {std::pair<Index, Index>{1, 3}, {4, 70}, {5, 33}, {7, 150}, {15, 300}}) {
      const ResizeOptions options{.height = height, .width = width, .interpolation = interpolation};
      for (const std::uint32_t seed : {1, 2}) {
        CAPTURE(interpolation, width, seed);
        const Array luma = random_pixels<std::uint8_t>({12, 210}, seed);
        const Array chroma = random_pixels<std::uint8_t>({6, 105, 2}, seed + 2);
        y.assign(upload<std::uint8_t>(luma, device));
        uv.assign(upload<std::uint8_t>(chroma, device));
        const Array rgb = permuted(rgb_of(luma, chroma), {2, 0, 1});
        CHECK(matches(to_nchw(resize(frame, Layout::nhwc, options)), resized(rgb, options), pixel_rounding));
        // Mirrored, and with blue first.
        CHECK(matches(resize(flip(flip(frame, 1), 2), Layout::nhwc, options),
                      arranged(resized(sliced(sliced(rgb, 2, 209, 210, -1), 0, 2, 3, -1), options), Layout::nhwc),
                      pixel_rounding));
      }
    }
  }
}

TEST_CASE("yuv_to_rgb follows each matrix and range, in 8, 10 and 16 bits", "[yuv]") {
  const Device device = each_device();
  const auto codes = [](const Extents& shape, std::uint32_t seed, int bits) {
    return random_integer_array(shape, seed, 0, (1 << bits) - 1);
  };
  for (const ColorMatrix matrix : all_matrices) {
    for (const ColorRange range : {ColorRange::limited, ColorRange::full}) {
      for (const int bits : {8, 10, 16}) {
        CAPTURE(device, matrix, range, bits);
        const Array luma = codes({4, 38}, 1, bits);
        const Array chroma = codes({2, 19, 2}, 2, bits);
        const ColorOptions stated{.matrix = matrix, .range = range, .bits = bits};
        const ColorOptions whole_type{.matrix = matrix, .range = range};
        const Array expected = rgb_of(luma, chroma, stated);
        if (bits == 8)
          CHECK(matches(convert_planes<std::uint8_t>(luma, chroma, device, whole_type), expected, pixel_rounding));
        CHECK(matches(convert_planes<std::uint16_t>(luma, chroma, device, bits == 16 ? whole_type : stated), expected,
                      pixel_rounding));
      }
    }
  }
}

TEST_CASE("ten-bit black and white are 64 and 940, in the low bits or as P010", "[yuv]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array black_and_white{{1, 2, 3}, {0, 0, 0, 255, 255, 255}};
  CHECK(matches(convert_planes<std::uint16_t>({{1, 2}, {64, 940}}, {{1, 1, 2}, {512, 512}}, device, {.bits = 10}),
                black_and_white, pixel_rounding));
  CHECK(matches(convert_planes<std::uint16_t>({{1, 2}, {64 << 6, 940 << 6}}, {{1, 1, 2}, {512 << 6, 512 << 6}}, device),
                black_and_white, pixel_rounding));
}

/// Y', Cb or Cr, unrounded, of each pixel of `rgb` [N, H, W, 3].
Array component_of(const Array& rgb, int component, const ColorOptions& options) {
  const LumaWeights k = luma_weights(options.matrix);
  const bool limited = options.range == ColorRange::limited;
  return reduced(rgb, {-1}, false, [&](const Values& pixel) {
    const double y = k.red * pixel[0] + k.green * pixel[1] + k.blue * pixel[2];
    if (component == 0) return limited ? 16 + y * 219 / 255 : y;
    const double difference = component == 1 ? (pixel[2] - y) / (1 - k.blue) : (pixel[0] - y) / (1 - k.red);
    return 128 + difference / 2 * (limited ? 224.0 / 255 : 1);
  });
}

TEST_CASE("rgb_to_yuv gives each chroma sample the mean of its pixels", "[yuv]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{2, 6, 38, 3}, Extents{2, 5, 37, 3}, Extents{1, 1, 1, 3});
  const Array a = random_pixels<std::uint8_t>(shape, 1);
  const Tensor<std::uint8_t> rgb = upload<std::uint8_t>(a, device);
  const PoolOptions blocks{.size = {2}, .ceil_mode = true};
  for (const ColorMatrix matrix : all_matrices) {
    for (const ColorRange range : {ColorRange::limited, ColorRange::full}) {
      CAPTURE(device, shape, matrix, range);
      const ColorOptions options{.matrix = matrix, .range = range};
      const auto [y, u, v] = rgb_to_yuv(rgb, options);
      CHECK(matches_as<std::uint8_t>(y, component_of(a, 0, options)));
      CHECK(matches_as<std::uint8_t>(u, average_pooled(component_of(a, 1, options), blocks)));
      CHECK(matches_as<std::uint8_t>(v, average_pooled(component_of(a, 2, options), blocks)));
    }
  }
}

TEST_CASE("rgb_to_yuv gives the codes of the colour bars", "[yuv]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto planes = rgb_to_yuv(upload({{4, 1, 1, 3}, {255, 255, 255, 255, 0, 0, 0, 255, 0, 0, 0, 255}}, device));
  CHECK(close(to_values(planes.y), {235, 81, 145, 41}));
  CHECK(close(to_values(planes.u), {128, 90, 54, 240}));
  CHECK(close(to_values(planes.v), {128, 240, 34, 110}));
}

TEST_CASE("rgb_to_gray is BT.601 luma on one channel", "[gray]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  CAPTURE(device, layout);
  const Array a = random_pixels<std::uint8_t>({2, 3, 5, 37}, 1);
  const auto luma = [](const Values& pixel) { return 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]; };
  const Array expected = arranged(reduced(a, {1}, true, luma), layout);
  CHECK(matches_as<float>(rgb_to_gray(upload_image(a, layout, device), layout), expected));
  CHECK(matches_as<std::uint8_t>(rgb_to_gray(upload_image<std::uint8_t>(a, layout, device), layout), expected));
}

/// [N, 3, H, W] from `raw` [N, H, W]: a site's own colour, or else the mean of its neighbours that have the colour.
Array demosaiced(const Array& raw, std::string_view pattern) {
  const Array wide = padded(padded(raw, 1, 1, 1, Border::reflect), 2, 1, 1, Border::reflect);
  return tabulate({raw.shape[0], 3, raw.shape[1], raw.shape[2]}, [&](const Position& p) {
    const auto has_colour = [&](Index row, Index column) {
      return pattern[(row & 1) * 2 + (column & 1)] == "rgb"[p[1]];
    };
    if (has_colour(p[2], p[3])) return raw.at({p[0], p[2], p[3]});
    Values neighbours;
    for (Index row = p[2] - 1; row <= p[2] + 1; ++row) {
      for (Index column = p[3] - 1; column <= p[3] + 1; ++column) {
        if (has_colour(row, column)) neighbours.push_back(wide.at({p[0], row + 1, column + 1}));
      }
    }
    return mean_of(neighbours);
  });
}

TEST_CASE("demosaic interpolates each pattern, at even and odd sizes", "[demosaic]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{2, 6, 70}, Extents{2, 7, 37}, Extents{1, 2, 2}, Extents{0, 4, 4});
  const Array a = random_pixels<std::uint16_t>(shape, 1);
  const Tensor<std::uint16_t> raw = upload<std::uint16_t>(a, device);
  for (const auto& [pattern, name] : {std::pair{Bayer::rggb, "rggb"}, std::pair{Bayer::bggr, "bggr"},
                                      std::pair{Bayer::grbg, "grbg"}, std::pair{Bayer::gbrg, "gbrg"}}) {
    INFO(device << ", " << name << ", " << raw.shape());
    static_assert(holds<decltype(demosaic(raw, Bayer::rggb)), float>);
    CHECK(matches(demosaic(raw, pattern), arranged(demosaiced(a, name), Layout::nhwc)));
  }
}

TEST_CASE("a letterbox of a demosaiced crop is one kernel", "[demosaic][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_pixels<std::uint8_t>({1, 41, 300}, 1);
  const auto raw = slice(slice(upload<std::uint8_t>(a, device), 1, 1, 41), 2, 3, 283);
  const auto input = to_nchw(letterbox(demosaic(raw, Bayer::grbg), Layout::nhwc, {.height = 20, .width = 105}));
  CHECK(explain(input).kernel_count() == 1);
  const Array picture =
      resized(demosaiced(sliced(sliced(a, 1, 1, 40), 2, 3, 280), "grbg"), {.height = 15, .width = 105});
  CHECK(matches(input, padded(picture, 2, 2, 3, Border::constant, 114), pixel_rounding));
}

TEST_CASE("colour conversions refuse what does not fit", "[yuv][gray][demosaic][error]") {
  const Tensor<std::uint8_t> one = upload<std::uint8_t>({{}, {1}}, each_device());
  const auto of_shape = [&](const Shape& shape) { return View<const std::uint8_t>(broadcast_to(one, shape)); };
  const auto converting = [&](const Shape& y, const Shape& u, const Shape& v, ColorOptions options = {}) {
    return [=] { return yuv_to_rgb(of_shape(y), of_shape(u), of_shape(v), options); };
  };
  CHECK(throws<ShapeError>(converting({6}, {3}, {3}), {"yuv_to_rgb", "y has shape [6]"}));
  CHECK(throws<ShapeError>(converting({0, 6}, {0, 3}, {0, 3}), {"yuv_to_rgb", "y has shape [0, 6]"}));
  CHECK(throws<ShapeError>(converting({5, 7}, {2, 4}, {3, 4}),
                           {"yuv_to_rgb", "u has shape [2, 4]", "[5, 7]", "rounded up"}));
  CHECK(throws<ShapeError>(converting({2, 4, 6}, {2, 2, 3}, {1, 2, 3}), {"yuv_to_rgb", "v has shape [1, 2, 3]"}));
  CHECK(throws<ArgumentError>(converting({4, 6}, {2, 3}, {2, 3}, {.bits = 10}), {"yuv_to_rgb", "bits is 10"}));
  CHECK(throws<ArgumentError>(converting({4, 6}, {2, 3}, {2, 3}, {.bits = 7}), {"yuv_to_rgb", "bits is 7"}));
  CHECK(throws<ShapeError>([&] { return rgb_to_yuv(of_shape({4, 6, 2})); }, {"rgb_to_yuv", "[4, 6, 2]", "2 channels"}));
  CHECK(throws<ArgumentError>(
      [&] {
        return rgb_to_yuv(of_shape({4, 6, 3}), {.bits = 10});
      },
      {"rgb_to_yuv", "bits is 10"}));
  CHECK(throws<ShapeError>(
      [&] {
        return rgb_to_gray(of_shape({4, 6, 3}), Layout::nchw);
      },
      {"rgb_to_gray", "4 channels", "alpha"}));
  CHECK(throws<ShapeError>([&] { return rgb_to_gray(of_shape({6, 3}), Layout::nhwc); }, {"rgb_to_gray", "[6, 3]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return demosaic(of_shape({1, 6}), Bayer::rggb);
      },
      {"demosaic", "[1, 6]", "at least 2"}));
  CHECK(throws<ShapeError>([&] { return demosaic(of_shape({6}), Bayer::rggb); }, {"demosaic", "[6]"}));
}

}  // namespace
}  // namespace sinter::test
