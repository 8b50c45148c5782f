// remap, warp_affine, warp_perspective and crop_and_resize.
#include <cmath>

#include "image_reference.hpp"

namespace sinter::test {
namespace {

constexpr std::array warp_interpolations{Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic};

/// A position below 64 that is computed in float is off by up to 2e-5, and neighbouring pixels differ by up to 255.
constexpr Tolerance position_rounding{.absolute = 255 * 2e-5};

Maps random_maps(const Extents& shape, double low, double high) {
  return {random_array(shape, 2, low, high), random_array(shape, 3, low, high)};
}

template <class X>
auto remap_by(const X& x, Layout layout, const Maps& maps, const Device& device, const RemapOptions& options = {}) {
  return remap(x, layout, upload(maps.x, device), upload(maps.y, device), options);
}

/// The positions that matrices [..., 2, 3] or [..., 3, 3] give.
Maps maps_of_matrices(const Array& matrices, const WarpOptions& options) {
  const Index rows = matrices.shape.end()[-2];
  Extents shape = matrices.shape;
  shape.end()[-2] = options.height;
  shape.back() = options.width;
  const auto map = [&](Index coordinate) {
    return tabulate(shape, [&](Position p) {
      const std::array pixel{static_cast<double>(p.back()), static_cast<double>(p.end()[-2]), 1.0};
      const auto entry = [&](Index row, Index column) {
        p.end()[-2] = row % 3;
        p.back() = column % 3;
        return row % 3 < rows ? matrices.at(p) : column % 3 == 2 ? 1 : 0;
      };
      // The adjugate is the inverse times a factor, which the division cancels.
      const auto adjugate = [&](Index i, Index j) {
        return entry(j + 1, i + 1) * entry(j + 2, i + 2) - entry(j + 1, i + 2) * entry(j + 2, i + 1);
      };
      const auto product = [&](Index row) {
        double total = 0;
        for (Index k = 0; k < 3; ++k) total += (options.inverse ? entry(row, k) : adjugate(row, k)) * pixel[k];
        return total;
      };
      return product(coordinate) / product(2);
    });
  };
  return {map(0), map(1)};
}

Array as_floats(const Array& x) {
  return each(x, [](double v) { return static_cast<float>(v); });
}

TEST_CASE("remap follows each interpolation and border, and NaN reads the border value", "[warp]") {
  const Device device = each_device();
  const Array a = random_array({2, 3, 9, 13}, 1, 0, 255);
  // The first rows stay inside the image, and the others reach several copies of it away.
  Maps maps = random_maps({6, 37}, -40, 50);
  const Maps inside = random_maps({2, 37}, 1, 7);
  std::ranges::copy(inside.x.values, maps.x.values.begin());
  std::ranges::copy(inside.y.values, maps.y.values.begin());
  const Maps edges = random_maps({2, 37}, -3, 15);
  std::ranges::copy(edges.x.values, maps.x.values.begin() + 74);
  std::ranges::copy(edges.y.values, maps.y.values.begin() + 74);
  maps.x.values[40] = maps.y.values[73] = maps.x.values[200] = maps.y.values[200] = not_a_number;
  int number = 0;
  for (const Interpolation interpolation : warp_interpolations) {
    for (const Border border : all_borders) {
      for (const Layout layout : layouts_for(device, number++)) {
        CAPTURE(device, layout, interpolation, border);
        const View<const float> x = upload_image(a, layout, device);
        const RemapOptions options{.interpolation = interpolation, .border = border, .border_value = 100};
        CHECK(matches(remap_by(x, layout, maps, device, options), arranged(remapped(a, maps, options), layout),
                      pixel_rounding));
      }
    }
  }
}

TEST_CASE("remap reads an image of one pixel", "[warp]") {
  const Device device = each_device();
  const Array a{{1, 1, 1}, {200}};
  const Maps maps = random_maps({2, 19}, -3, 3);
  for (const Border border : all_borders) {
    CAPTURE(device, border);
    const RemapOptions options{.border = border, .border_value = 100};
    CHECK(matches(remap_by(upload_image(a, Layout::nchw, device), Layout::nchw, maps, device, options),
                  remapped(a, maps, options), pixel_rounding));
  }
}

TEST_CASE("matrices map the source to the result, or the other way if inverse", "[warp]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const Array a = random_array({3, 14, 19}, 1, 0, 255);
  const View<const float> x = upload_image(a, layout, device);
  const Array affine = as_floats({{2, 2, 3}, {1.1, -0.4, 3.3, 0.3, 0.9, -2.6, -0.8, 0.1, 20.5, 0.2, 1.4, 0.7}});
  const Array perspective = as_floats({{3, 3}, {2.2, 0.3, -3.1, -0.4, 1.8, 2.9, 0.011, -0.017, 2}});
  for (const WarpOptions& options : {WarpOptions{.height = 11, .width = 35}, WarpOptions{.height = 11,
                                                                             .width = 35,
                                                                             .interpolation = Interpolation::bicubic,
                                                                             .border = Border::reflect,
                                                                             .inverse = true}}) {
    CAPTURE(device, layout, options.inverse);
    const auto expected = [&](const Array& matrices) {
      return arranged(remapped(a, maps_of_matrices(matrices, options),
                               {.interpolation = options.interpolation,
                                .border = options.inverse ? Border::reflect : Border::constant}),
                      layout);
    };
    CHECK(matches(warp_affine(x, layout, upload(affine, device), options), expected(affine), position_rounding));
    CHECK(matches(warp_perspective(x, layout, upload(perspective, device), options), expected(perspective),
                  position_rounding));
  }
}

TEST_CASE("a perspective matrix may have any scale", "[warp]") {
  const Device device = each_device();
  const Array a = random_array({1, 14, 19}, 1, 0, 255);
  const Array matrix = as_floats({{3, 3}, {1.1, 0.2, -1.6, -0.2, 0.9, 1.4, 0.005, -0.008, 1}});
  const WarpOptions options{.height = 11, .width = 35};
  const Array expected = remapped(a, maps_of_matrices(matrix, options), {.border = Border::constant});
  for (const double scale : {-1.0, 0x1p-30, 0x1p30}) {
    CAPTURE(device, scale);
    const Tensor<float> scaled = upload(each(matrix, [&](double v) { return v * scale; }), device);
    CHECK(matches(warp_perspective(upload_image(a, Layout::nchw, device), Layout::nchw, scaled, options), expected,
                  position_rounding));
  }
}

TEST_CASE("boxes may leave the image, be empty or be reversed", "[warp]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  CAPTURE(device, layout);
  const Array a = random_array({3, 14, 19}, 1, 0, 255);
  const View<const float> x = upload_image(a, layout, device);
  const Array boxes{{6, 4},
                    {0, 0, 19, 14, 2.25, 3.5, 9.75, 7, -6, -5, 30, 21, 40, 40, 50, 50, 5, 6, 5, 6, 15, 11, 3, 2}};
  const Maps maps = maps_of_boxes(boxes, 5, 21);
  CHECK(matches(crop_and_resize(x, layout, upload(boxes, device), {.height = 5, .width = 21}),
                arranged(remapped(a, maps, {.border = Border::replicate}), layout), position_rounding));
  const RemapOptions sampling{.interpolation = Interpolation::bicubic, .border = Border::constant, .border_value = 114};
  CHECK(matches(crop_and_resize(x, layout, upload(boxes, device),
                                {.height = 5,
                                 .width = 21,
                                 .interpolation = sampling.interpolation,
                                 .border = sampling.border,
                                 .border_value = 114}),
                arranged(remapped(a, maps, sampling), layout), position_rounding));
}

TEST_CASE("geometry broadcasts against the batch axes", "[warp]") {
  const Device device = each_device();
  struct Case {
    Extents image;
    Extents boxes;
  };
  for (const Case& test : {Case{{4, 2, 7, 9}, {4}}, Case{{4, 2, 7, 9}, {4, 4}}, Case{{2, 1, 2, 7, 9}, {3, 4}},
                           Case{{3, 2, 7, 9}, {2, 1, 4}}, Case{{2, 7, 9}, {0, 4}}, Case{{0, 2, 7, 9}, {1, 4}}}) {
    CAPTURE(device, test.image, test.boxes);
    const Array a = random_array(test.image, 1, 0, 255);
    const Array boxes = random_array(test.boxes, 2, -1, 10);
    CHECK(matches(crop_and_resize(upload_image(a, Layout::nhwc, device), Layout::nhwc, upload(boxes, device),
                                  {.height = 3, .width = 5}),
                  arranged(remapped(a, maps_of_boxes(boxes, 3, 5), {.border = Border::replicate}), Layout::nhwc),
                  position_rounding));
  }
}

TEST_CASE("the image and the maps may be views and expressions", "[warp]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_array({2, 9, 26}, 1, 0, 255);
  const View<const float> x = slice(flip(upload(a, device), 1), 2, 1, 26, 2);
  const Array grid = random_array({3, 5, 19, 2}, 2, -2, 14);
  const Tensor<float> pairs = upload(grid, device);
  const Maps maps{{{3, 5, 19}, sliced(grid, 3, 0, 1).values},
                  {{3, 5, 19}, each(sliced(grid, 3, 1, 1), [](double v) { return v / 2; }).values}};
  const auto result = remap(x, Layout::nchw, select(pairs, 3, 0), select(pairs, 3, 1) * 0.5f);
  CHECK(explain(result).kernel_count() == 1);
  CHECK(matches(result, remapped(sliced(sliced(a, 1, 8, 9, -1), 2, 1, 13, 2), maps, {.border = Border::constant}),
                pixel_rounding));
}

TEMPLATE_TEST_CASE("warps keep the type, round to nearest and saturate", "[warp][integer]", std::uint8_t, std::uint16_t,
                   std::int16_t, std::int32_t, float16, double) {
  using T = TestType;
  const Device device = each_device();
  if ((std::is_same_v<T, double> || std::is_same_v<T, std::int32_t>)&&!has_double(device)) return;
  const Array a = random_pixels<T>({3, 9, 13}, 1);
  const View<const T> x = upload_image<T>(a, Layout::nhwc, device);
  const Maps maps = random_maps({5, 37}, -2, 14);
  for (const Interpolation interpolation : warp_interpolations) {
    CAPTURE(device, interpolation);
    const RemapOptions options{.interpolation = interpolation, .border_value = 9};
    CHECK(matches_as<T>(remap_by(x, Layout::nhwc, maps, device, options),
                        arranged(remapped(a, maps, options), Layout::nhwc)));
  }
}

TEST_CASE("nearest rounds half up, and copies exactly", "[warp][integer]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index n = (Index{1} << 60) + 1;
  const Tensor<Index> x = from_host({n, n + 1, n + 2}, {1, 1, 3}, device);
  // Adding a half in float would carry the position just below 0.5 up to 1.
  const Maps maps{{{1, 7}, {-0.75, -0.5, 0.5 - 0x1p-25, 0.5, 1.5, 2.25, 2.5}}, {{1, 7}, Values(7, -0.5)}};
  CHECK(remap_by(x, Layout::nchw, maps, device, {.interpolation = Interpolation::nearest, .border_value = -1})
            .to_vector() == std::vector<Index>{-1, n, n, n + 1, n + 2, n + 2, -1});
}

TEST_CASE("a tap of weight zero does not spread NaN or infinity", "[warp]") {
  const Device device = each_device();
  Array a = random_array({2, 5, 19}, 1, 0, 255);
  a.values[0] = a.values[45] = not_a_number;
  a.values[50] = infinity;
  a.values[120] = -infinity;
  const View<const float> x = upload(a, device);
  const Tensor<float> identity = upload({{2, 3}, {1, 0, 0, 0, 1, 0}}, device);
  for (const Interpolation interpolation : warp_interpolations) {
    CAPTURE(device, interpolation);
    CHECK(matches(warp_affine(x, Layout::nchw, identity,
                              {.height = 5, .width = 19, .interpolation = interpolation, .border_value = not_a_number}),
                  a));
  }
}

/// An image of sevens, as a view with NaN on every side of it in memory.
View<const float> sevens_among_nans(const Device& device) {
  const Tensor<float> storage = full<float>({4, 13, 15}, not_a_number, device);
  const View<float> image = crop(slice(storage, 0, 1, 3), Layout::nchw, {.top = 4, .left = 4, .height = 5, .width = 7});
  image.assign(7);
  return image;
}

const Values wild_numbers{infinity, -infinity, 1e30, -1e30, 3e9, -3e9, 0x1p31, -0x1p31, 0x1p63, 0x1p24, 3.4e38};

TEST_CASE("no position reads outside the image", "[warp]") {
  const Device device = each_device();
  const View<const float> x = sevens_among_nans(device);
  const Index count = std::ssize(wild_numbers);
  // Wild columns, then wild rows, then both.
  const auto map = [&](Index tame_row) {
    return tabulate({3, count}, [&](const Position& p) { return p[0] == tame_row ? 2.5 : wild_numbers[p[1]]; });
  };
  for (const Interpolation interpolation : warp_interpolations) {
    for (const Border border : all_borders) {
      CAPTURE(device, interpolation, border);
      CHECK(matches(remap_by(x, Layout::nchw, {map(1), map(0)}, device,
                             {.interpolation = interpolation, .border = border, .border_value = 3}),
                    {{2, 3, count}, Values(6 * count, border == Border::constant ? 3 : 7)}, float_rounding));
    }
  }
}

TEST_CASE("a far position replicates the edge on its own side", "[warp]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array wild{{1, std::ssize(wild_numbers)}, wild_numbers};
  CHECK(matches(remap_by(upload_image(counting({1, 3, 4}), Layout::nchw, device), Layout::nchw,
                         {wild, each(wild, std::negate())}, device, {.border = Border::replicate}),
                {{1, 1, wild.shape[1]}, each(wild, [](double v) { return v > 0 ? 3 : 8; }).values}));
}

TEST_CASE("singular and wild matrices and boxes read only the image or the border", "[warp]") {
  const Device device = each_device();
  const Border border = GENERATE(Border::constant, Border::wrap);
  CAPTURE(device, border);
  const View<const float> x = sevens_among_nans(device);
  Values choices{0, 0, 0, 0, 1, 1, 1, -1, 2, 1e-30, 1e-42, not_a_number};
  choices.insert(choices.end(), wild_numbers.begin(), wild_numbers.end());
  constexpr Index count = 200;
  // The first half draws only small whole numbers, so that many of its matrices are singular.
  const auto geometry = [&](const Extents& shape) {
    Array picks = random_integer_array(shape, 1, 0, std::ssize(choices) - 1);
    std::ranges::copy(random_integers(count_of(shape) / 2, 2, 0, 8), picks.values.begin());
    return upload(each(picks, [&](double pick) { return choices[static_cast<std::size_t>(pick)]; }), device);
  };
  const Array sevens{{count, 2, 3, 9}, Values(count * 54, 7)};
  const WarpOptions options{.height = 3, .width = 9, .border = border, .border_value = 7};
  CHECK(matches(warp_affine(x, Layout::nchw, geometry({count, 2, 3}), options), sevens, float_rounding));
  CHECK(matches(warp_perspective(x, Layout::nchw, geometry({count, 3, 3}), options), sevens, float_rounding));
  CHECK(matches(crop_and_resize(x, Layout::nchw, geometry({count, 4}),
                                {.height = 3, .width = 9, .border = border, .border_value = 7}),
                sevens, float_rounding));
}

TEST_CASE("a computed source is read wherever the maps point", "[warp][fusion]") {
  const Device device = each_device();
  const Border border = GENERATE(Border::constant, Border::wrap);
  CAPTURE(device, border);
  const Array luma = random_pixels<std::uint8_t>({120, 400}, 1);
  const Array chroma = random_pixels<std::uint8_t>({60, 200, 2}, 2);
  const Tensor<std::uint8_t> y = upload<std::uint8_t>(luma, device);
  const Maps maps{random_array({9, 70}, 3, -100, 500), random_array({9, 70}, 4, -40, 160)};
  const RemapOptions options{.border = border, .border_value = 50};

  const auto scaled = remap_by(cast<float>(unsqueeze(y, 0)) * 0.5f + 1, Layout::nchw, maps, device, options);
  CHECK(explain(scaled).kernel_count() == 1);
  CHECK(matches(scaled,
                remapped(each(Array{{1, 120, 400}, luma.values}, [](double v) { return v / 2 + 1; }), maps, options),
                pixel_rounding));

  const auto converted =
      remap_by(nv12_to_rgb(y, upload<std::uint8_t>(chroma, device)), Layout::nhwc, maps, device, options);
  CHECK(explain(converted).kernel_count() == 1);
  CHECK(matches(converted, arranged(remapped(permuted(rgb_of(luma, chroma), {2, 0, 1}), maps, options), Layout::nhwc),
                pixel_rounding));
}

TEST_CASE("a warp agrees across tiles and threads", "[warp]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_pixels<std::uint8_t>({3, 150, 400}, 1);
  // Sixty-fourths keep every position exact in float.
  const Array matrix{{2, 3}, {0.703125, -0.328125, 30.5, 0.203125, 0.921875, -40.25}};
  const WarpOptions options{.height = 130, .width = 610, .border_value = 114, .inverse = true};
  static const Array expected =
      arranged(remapped(a, maps_of_matrices(matrix, options), {.border_value = 114}), Layout::nhwc);
  CHECK(matches_as<std::uint8_t>(
      warp_affine(upload_image<std::uint8_t>(a, Layout::nhwc, device), Layout::nhwc, upload(matrix, device), options),
      expected));
}

TEST_CASE("warps nest with filters, reductions and each other, and may overwrite their source", "[warp]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Layout layout = Layout::nchw;
  const Array a = random_array({2, 11, 17}, 1, 0, 255);
  const Tensor<float> x = upload(a, device);
  const Maps maps = random_maps({11, 17}, -2, 16);
  const auto warp = [&](const auto& image) { return remap_by(image, layout, maps, device); };
  const auto warped = [&](const Array& image) { return remapped(image, maps, {.border = Border::constant}); };
  CHECK(matches(warp(warp(x)), warped(warped(a)), pixel_rounding));
  CHECK(matches(warp(box_blur(x, layout, {.size = {3}})), warped(box_blurred(a, {3})), pixel_rounding));
  CHECK(matches(box_blur(warp(x), layout, {.size = {3}}), box_blurred(warped(a), {3}), pixel_rounding));
  CHECK(matches(max(warp(x), 2), reduced(warped(a), {2}, false, max_of), pixel_rounding));
  x.assign(warp(x));
  CHECK(matches(x, warped(a), pixel_rounding));
}

TEST_CASE("a frame and changing boxes become a quantized batch in one kernel of one plan", "[warp][fusion][plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array luma = random_pixels<std::uint8_t>({36, 50}, 1);
  const Array chroma = random_pixels<std::uint8_t>({18, 25, 2}, 2);
  const Array centre{{3, 1, 1}, {0.485, 0.456, 0.406}};
  const Array spread{{3, 1, 1}, {0.229, 0.224, 0.225}};
  const Tensor<float> boxes = zeros<float>({5, 4}, device);
  const auto frame = nv12_to_rgb(upload<std::uint8_t>(luma, device), upload<std::uint8_t>(chroma, device));
  const auto crops = to_nchw(crop_and_resize(frame, Layout::nhwc, boxes, {.height = 12, .width = 19}));
  const auto input = quantize<std::int8_t>((crops / 255 - upload(centre, device)) / upload(spread, device),
                                           {.scale = 0.025, .zero_point = -3});
  CHECK(explain(input).kernel_count() == 1);

  const Tensor<std::int8_t> batch = uninitialized<std::int8_t>({5, 3, 12, 19}, device);
  const Plan plan = prepare(batch, input);
  const Array rgb = permuted(rgb_of(luma, chroma), {2, 0, 1});
  for (const std::uint32_t seed : {3, 4, 5}) {
    CAPTURE(seed);
    const Array corners = random_array({5, 4}, seed, -10, 60);
    boxes.assign(upload(corners, device));
    const Stats before = device.stats();
    plan.run();
    const Stats after = device.stats();
    CHECK(after.launches == before.launches + 1);
    CHECK(after.compilations + after.disk_cache_hits == before.compilations + before.disk_cache_hits);
    CHECK(after.allocations == before.allocations);
    const Array exact = each(remapped(rgb, maps_of_boxes(corners, 12, 19), {.border = Border::replicate}), centre,
                             spread, [](double v, double c, double s) { return (v / 255 - c) / s / 0.025 - 3; });
    CHECK(matches(batch, exact, {.absolute = 0.5 + position_rounding.absolute}));
  }
}

TEST_CASE("validate gives the shape of a batch of crops", "[warp][validate]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto crops = [](const View<float>& x, const View<float>& boxes) {
    return crop_and_resize(x, Layout::nhwc, boxes, {.height = 224, .width = 112});
  };
  const Spec<float> frame{{1080, 1920, 3}, device};
  CHECK(validate(crops, frame, Spec<float>{{16, 4}, device}).shape() == Shape{16, 224, 112, 3});
  CHECK_THAT(validate(crops, frame, Spec<float>{{16, 5}, device}).message(), contains("crop_and_resize"));
}

TEST_CASE("warps refuse what does not fit", "[warp][error]") {
  const Device device = each_device();
  constexpr Layout layout = Layout::nhwc;
  const Tensor<float> one = upload({{}, {1}}, device);
  const auto of_shape = [&](const Shape& shape) { return View<const float>(broadcast_to(one, shape)); };
  const View<const float> x = of_shape({2, 4, 6, 3});
  const auto affine = [&](const Shape& image, const Shape& matrix, WarpOptions options = {.height = 2, .width = 2}) {
    return [=] { return warp_affine(of_shape(image), layout, of_shape(matrix), options); };
  };
  CHECK(throws<ShapeError>(affine({4, 6}, {2, 3}), {"warp_affine", "[4, 6]", "H, W, C"}));
  CHECK(throws<ShapeError>(affine({0, 6, 3}, {2, 3}), {"warp_affine", "height 0"}));
  CHECK(throws<ShapeError>(affine({4, 6, 3}, {3, 3}), {"warp_affine", "matrix has shape [3, 3]", "[2, 3]"}));
  CHECK(throws<ShapeError>(affine({2, 4, 6, 3}, {5, 2, 3}), {"warp_affine", "[5, 2, 3]", "broadcast", "[2, 4, 6, 3]"}));
  CHECK(throws<ShapeError>(affine({4, 6, 3}, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3}), {"warp_affine", "12 axes"}));
  CHECK(throws<ArgumentError>(affine({4, 6, 3}, {2, 3}, {.height = 2}), {"warp_affine", "width 0"}));
  CHECK(throws<ShapeError>(affine({4, 6, 3}, {2, 3}, {.height = 1 << 26, .width = 1 << 26}), {"warp_affine", "limit"}));
  CHECK(
      throws<ArgumentError>(affine({4, 6, 3}, {2, 3}, {.height = 2, .width = 2, .interpolation = Interpolation::area}),
                            {"warp_affine", "area", "bilinear"}));
  CHECK(throws<ShapeError>([&] { return warp_perspective(x, layout, of_shape({9}), {.height = 2, .width = 2}); },
                           {"warp_perspective", "[9]", "[3, 3]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return remap(x, layout, of_shape({5}), of_shape({2, 5}));
      },
      {"remap", "map_x", "[5]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return remap(x, layout, of_shape({2, 5}), of_shape({3, 2, 5}));
      },
      {"remap", "map_y", "[3, 2, 5]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return remap(x, layout, of_shape({2, 5}), of_shape({5, 2}));
      },
      {"remap", "[2, 5]", "[5, 2]"}));
  CHECK(throws<ShapeError>(
      [&] {
        return crop_and_resize(x, layout, of_shape({2, 5}), {.height = 2, .width = 2});
      },
      {"crop_and_resize", "boxes has shape [2, 5]", "[4]"}));
  CHECK(throws<ArgumentError>([&] { return crop_and_resize(x, layout, of_shape({4}), {.height = -1, .width = 2}); },
                              {"crop_and_resize", "height -1"}));
}

}  // namespace
}  // namespace sinter::test
