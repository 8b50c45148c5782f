// Where the CPU cuts a chain of image operators, and the ways in which it computes an image under a gather.
#include "image_reference.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

using FloatImage = Lazy<float>;
using ByteImage = Lazy<std::uint8_t>;

/// For plans alone.
template <class T>
Lazy<T> blank(const Shape& shape) {
  return uninitialized<T>(shape, Device::cpu());
}

/// Whether `expression` keeps just one value in memory, and that has `shape`.
template <class T>
bool has_one_trip(const Lazy<T>& expression, const std::string& shape) {
  const Explanation plan = explain(expression);
  UNSCOPED_INFO(plan);
  return plan.kernel_count() == 2 && plan.splits()[0].find("of shape " + shape) != std::string::npos;
}

}  // namespace

TEST_CASE("the CPU keeps warps and windows apart, unless little of the image is read", "[cuts]") {
  constexpr Layout nchw = Layout::nchw;
  const FloatImage image = blank<float>({3, 240, 320});
  const Tensor<float> matrix = zeros<float>({2, 3}, Device::cpu());
  const auto warped = [&](const FloatImage& x, Index side) -> FloatImage {
    return warp_affine(x, nchw, matrix, {.height = side, .width = side});
  };
  const auto dilated = [](const FloatImage& x) -> FloatImage { return dilate(x, nchw, {.size = {3}}); };

  CHECK(has_one_trip(dilated(warped(image, 200)), "[3, 200, 200]"));
  CHECK(has_one_trip(warped(dilated(image), 200), "[3, 240, 320]"));
  CHECK(has_one_trip(warped(warped(image, 200), 190), "[3, 200, 200]"));
  CHECK(explain(warped(dilated(image), 16)).kernel_count() == 1);
  CHECK(explain(dilated(dilated(image))).kernel_count() == 1);
}

TEST_CASE("a camera's frame becomes a network's input in one kernel on the CPU", "[cuts]") {
  const ByteImage plane = blank<std::uint8_t>({1080, 1920});
  const FloatImage rgb = nv12_to_rgb(plane, blank<std::uint8_t>({540, 960, 2}));
  const Tensor<float> boxes = zeros<float>({16, 4}, Device::cpu());
  CHECK(explain(crop_and_resize(rgb, Layout::nhwc, boxes, {.height = 112, .width = 112})).kernel_count() == 1);
  for (const FloatImage& frame : {rgb, FloatImage(flip(rgb, -1)), FloatImage(demosaic(plane, Bayer::rggb))})
    CHECK(explain(resize(frame, Layout::nhwc, {.height = 360, .width = 640})).kernel_count() == 1);
}

TEST_CASE("the CPU cuts where the least goes through memory", "[cuts]") {
  constexpr Layout nhwc = Layout::nhwc;
  const ByteImage frame = blank<std::uint8_t>({1080, 1920, 3});
  const auto shrunk = [](const auto& x, Index height, Index width) {
    return Lazy(resize(x, nhwc, {.height = height, .width = width}));
  };
  constexpr Index small = Index{360} * 640 * 3;

  // The rounded bytes make the trip, and not the floats before them.
  for (const ByteImage& result :
       {ByteImage(rot90(shrunk(frame, 360, 640), nhwc)), ByteImage(flip(shrunk(frame, 360, 640), -1))}) {
    CHECK(explain(result).bytes_moved() == frame.size() + 3 * small);
  }
  // A turn is seen through a conversion, and the smaller image is turned.
  CHECK(has_one_trip(shrunk(FloatImage(cast<float>(rot90(frame, nhwc))), 640, 360), "[360, 640, 3]"));
  // Only the part that is read.
  const FloatImage part = slice(shrunk(blank<float>({200, 300, 3}), 400, 600), 0, 100, 140);
  CHECK(has_one_trip(shrunk(part, 30, 450), "[40, 600, 3]"));
  const FloatImage strided = slice(shrunk(blank<float>({200, 300, 3}), 400, 600), 1, 0, to_end, 3);
  CHECK(has_one_trip(FloatImage(rot90(strided, nhwc)), "[400, 200, 3]"));
  // One channel is turned, and not three.
  CHECK(has_one_trip(ByteImage(rot90(rgb_to_gray(frame, nhwc), nhwc)), "[1080, 1920, 1]"));
  // All of a softmax, and not each of its statistics.
  const FloatImage scores = softmax(blank<float>({21, 56, 56}), 0);
  CHECK(has_one_trip(FloatImage(dilate(scores, Layout::nchw, {.size = {3}})), "[21, 56, 56]"));
}

TEST_CASE("of a reduction under a resize, only what is read goes through memory", "[cuts]") {
  const Array pixels = random_integer_array({200, 300, 4}, 1, 0, 255);
  const FloatImage gray = mean(upload(pixels, Device::cpu()), {2}, keep_dims);
  const auto same_size = [](const FloatImage& x) -> FloatImage {
    return resize(x, Layout::nhwc, {.height = x.shape()[0], .width = x.shape()[1]});
  };
  // No variance is stored beside the mean.
  CHECK(explain(same_size(gray)).bytes_moved() == 4 * (4 + 3) * gray.size());
  const FloatImage part = same_size(slice(gray, 0, 1, to_end, 4));
  CHECK(has_one_trip(part, "[50, 300, 1]"));
  const Array means = reduced(pixels, {2}, true, sum_of);
  CHECK(matches(part, tabulate({50, 300, 1}, [&](const Position& at) {
                  return means.at({1 + 4 * at[0], at[1], 0}) / 4;
                })));
}

TEST_CASE("the CPU does not compute costly work twice, nor short rows one by one", "[cuts]") {
  const FloatImage dilated = dilate(blank<float>({1, 540, 960}), Layout::nchw, {.size = {31}});
  CHECK(has_one_trip(FloatImage(dilated - mean(dilated, {1, 2}, keep_dims)), "[1, 540, 960]"));
  const FloatImage costly = gelu(blank<float>({1, 540, 960}));
  CHECK(has_one_trip(FloatImage(costly - mean(costly, {1, 2}, keep_dims)), "[1, 540, 960]"));
  const FloatImage strided = slice(blank<float>({1, 540, 960}), 2, 0, to_end, 2);
  const Tensor<float> matrix = zeros<float>({2, 3}, Device::cpu());
  CHECK(has_one_trip(FloatImage(warp_affine(strided, Layout::nchw, matrix, {.height = 540, .width = 480})),
                     "[1, 540, 480]"));

  const FloatImage table = cast<float>(blank<std::uint8_t>({1, 2000, 8}));
  const auto rows = [&](Index count) { return FloatImage(take(table, zeros<Index>({count}, Device::cpu()), 1)); };
  CHECK(has_one_trip(rows(10000), "[1, 2000, 8]"));
  CHECK(explain(rows(2)).kernel_count() == 1);
}

TEST_CASE("a filter of a computed image is right across bands of rows, in any order and layout", "[cuts]") {
  const Layout from = GENERATE(Layout::nchw, Layout::nhwc);
  const Layout to = GENERATE(Layout::nchw, Layout::nhwc);
  const Border border = GENERATE(from_range(all_borders));
  CAPTURE(from, to, border);
  const Array pixels = random_pixels<float>({2, 3, 70, 90}, 1);
  const Array doubled = each(pixels, [](double pixel) { return 2 * pixel; });
  const FloatImage image = upload_image(pixels, from, Device::cpu()) * 2;
  const int rows = to == Layout::nchw ? 2 : 1;
  const auto is_right = [&](FloatImage result, const Array& expected) {
    if (from != to) result = to == Layout::nchw ? FloatImage(to_nchw(result)) : FloatImage(to_nhwc(result));
    const Index height = expected.shape[2];
    CHECK(matches(result, arranged(expected, to), pixel_rounding));
    CHECK(matches(flip(result, rows), arranged(sliced(expected, 2, height - 1, height, -1), to), pixel_rounding));
    CHECK(matches(slice(result, rows + 1, 9, to_end), arranged(sliced(expected, 3, 9, expected.shape[3] - 9), to),
                  pixel_rounding));
    const auto part = slice(transpose(result, rows, rows + 1), rows, 0, to_end, 2);
    const Index columns = (expected.shape[3] + 1) / 2;
    CHECK(matches(part * 1, arranged(permuted(sliced(expected, 3, 0, columns, 2), {0, 1, 3, 2}), to), pixel_rounding));
  };

  is_right(box_blur(image, from, {.size = {19, 3}, .border = border}),
           box_blurred(doubled, {19, 3}, {.border = border}));
  if (border != Border::constant) return;
  for (const ResizeOptions& size : {ResizeOptions{.height = 150, .width = 130}, {.height = 47, .width = 61}})
    is_right(resize(image, from, size), resized(doubled, size));
}

TEST_CASE("pixels are copied right when they are mirrored, strided or turned, or have their channels reversed",
          "[cuts]") {
  const Index channels = GENERATE(1, 2, 3, 4, 5);
  const Index column_step = GENERATE(1, -1, 3, -2);
  const Index channel_step = GENERATE(1, -1);
  CAPTURE(channels, column_step, channel_step);
  const Array pixels = random_integer_array({37, 300, channels}, 1, 0, 255);
  const Index columns = 300 / std::abs(column_step);
  const Array picked = sliced(sliced(pixels, 1, column_step < 0 ? 299 : 0, columns, column_step), 2,
                              channel_step < 0 ? channels - 1 : 0, channels, channel_step);
  const auto check_copies = [&](const auto& tensor) {
    const auto view = slice(slice(tensor, 1, column_step < 0 ? -1 : 0, to_end, column_step), 2,
                            channel_step < 0 ? -1 : 0, to_end, channel_step);
    for (const std::vector<int>& order : {std::vector{0, 1, 2}, {2, 0, 1}, {1, 0, 2}, {2, 1, 0}}) {
      CAPTURE(order);
      CHECK(matches(eval(permute(view, to_axes(order))), permuted(picked, order)));
    }
  };
  check_copies(upload<std::uint8_t>(pixels, Device::cpu()));
  check_copies(upload<std::int16_t>(pixels, Device::cpu()));
  check_copies(upload<float>(pixels, Device::cpu()));
}

TEST_CASE("mirrored planes are interleaved right", "[cuts]") {
  const Index channels = GENERATE(2, 3, 4, 5);
  const Index width = GENERATE(5, 40, 600);
  CAPTURE(channels, width);
  const Array planes = random_integer_array({channels, 3, width}, 1, 0, 255);
  const Array expected = permuted(sliced(planes, 2, width - 1, width, -1), {1, 2, 0});
  CHECK(matches(eval(permute(flip(upload<std::uint8_t>(planes, Device::cpu()), 2), {1, 2, 0})), expected));
  CHECK(matches(eval(permute(flip(upload<float>(planes, Device::cpu()), 2), {1, 2, 0})), expected));
}

TEST_CASE("the planes of a crop are reduced right", "[cuts]") {
  const Index width = GENERATE(33, 206, 1100);
  const Array planes = random_integer_array({3, 57, width + 5}, 1, -9, 9);
  const auto crop = slice(upload(planes, Device::cpu()), 2, 2, 2 + width);
  CHECK(matches(sum(crop, {1, 2}), reduced(sliced(planes, 2, 2, width, 1), {1, 2}, false, sum_of)));
}

TEST_CASE("a reduction on the CPU goes along the rows of a resize, however its source lies", "[cuts]") {
  const FloatImage turned = rot90(blank<float>({36, 64, 3}), Layout::nhwc);
  const FloatImage large = resize(turned, Layout::nhwc, {.height = 256, .width = 144});
  CHECK(explain(sum(large, {0, 1})).source().find("over [256, 144, 3]") != std::string::npos);
}

TEST_CASE("a reduction of a flipped tensor is right, and an argmax still counts from its start", "[cuts]") {
  const Array x = counting({5, 40});
  const auto flipped = flip(upload(x, Device::cpu()), 1);
  const Array weighted = each(sliced(x, 1, 39, 40, -1), counting({40}), std::multiplies<>());
  CHECK(matches(sum(flipped, {1}), reduced(x, {1}, false, sum_of)));
  CHECK(matches(sum(flipped * upload(counting({40}), Device::cpu()), {1}), reduced(weighted, {1}, false, sum_of)));
  CHECK(matches(argmax(flipped, 1), vector_of({0, 0, 0, 0, 0})));
}
