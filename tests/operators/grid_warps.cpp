// Boxes, and maps of one row and one column, over an image that is computed from bytes. The CPU computes that only at
// the taps, in the order of its memory.
#include <cmath>

#include "image_reference.hpp"

namespace sinter::test {
namespace {

/// A position below 128 that is computed in float is off by up to 4e-5, and bicubic weights amplify a step of 255.
constexpr Tolerance grid_rounding{.absolute = 2 * 255 * 4e-5};

/// A [C, H, W] image after that many quarter turns anticlockwise.
Array turned_image(Array image, Index turns) {
  for (; turns > 0; --turns) image = permuted(sliced(image, 2, image.shape[2] - 1, image.shape[2], -1), {0, 2, 1});
  return image;
}

TEST_CASE("boxes are cut from a camera's frame that is turned any way", "[warp][yuv]") {
  const Device device = each_device();
  const Array luma = random_pixels<std::uint8_t>({46, 70}, 1);
  const Array chroma = random_pixels<std::uint8_t>({23, 35, 2}, 2);
  const auto frame = nv12_to_rgb(upload<std::uint8_t>(luma, device), upload<std::uint8_t>(chroma, device));
  const Array rgb = permuted(rgb_of(luma, chroma), {2, 0, 1});
  // Inside, tiny, across each edge, reversed, empty, the same again but for its rows, and not a number.
  const Array boxes{{8, 4}, {3.25, 4,  41, 40.5, 10, 11, 13, 12, -9, -7, 30, 21, 20, 30,  90, 80,
                             44,   39, 2,  5,    5,  6,  5,  6,  5,  9,  5,  30, 1,  NAN, 20, 20}};
  const auto check = [&](Index turns, const CropAndResizeOptions& options) {
    CAPTURE(device, turns, options.height, options.width, options.interpolation, options.border);
    const auto crops = crop_and_resize(rot90(frame, Layout::nhwc, turns), Layout::nhwc, upload(boxes, device), options);
    const Array expected = remapped(turned_image(rgb, turns), maps_of_boxes(boxes, options.height, options.width),
                                    {options.interpolation, options.border, options.border_value});
    CHECK(matches(to_nchw(crops), expected, grid_rounding));
    if (device.is_cpu()) CHECK(matches(crops, arranged(expected, Layout::nhwc), grid_rounding));
  };
  // Other devices compile a kernel for each case, and read every tap alike.
  check(1, {.height = 17, .width = 21});
  if (!device.is_cpu()) return;
  for (const Index turns : {0, 1, 2, 3}) {
    for (const Interpolation interpolation : {Interpolation::bilinear, Interpolation::bicubic}) {
      for (const Border border : all_borders)
        check(turns,
              {.height = 17, .width = 21, .interpolation = interpolation, .border = border, .border_value = 114});
    }
    // Several tiles each way, and one row or column.
    for (const auto& [height, width] : {std::pair<Index, Index>{171, 50}, {19, 300}, {1, 33}, {33, 1}})
      check(turns, {.height = height, .width = width});
  }
}

TEST_CASE("a turned image may be narrower than the taps that read it", "[warp]") {
  const Device device = Device::cpu();
  const Index rows = GENERATE(1, 2, 3, 4);
  const Index turns = GENERATE(1, 3);
  CAPTURE(rows, turns);
  const Array pixels = random_pixels<std::uint8_t>({1, rows, 79}, 1);
  const Array boxes{{1, 4}, {0, 3, 3, 70}};
  const auto image = rot90(sqrt(cast<float>(upload<std::uint8_t>(pixels, device))), Layout::nchw, turns);
  const RemapOptions sampling{.interpolation = Interpolation::bicubic, .border = Border::replicate};
  const Array roots = turned_image(each(pixels, [](double v) { return std::sqrt(v); }), turns);
  CHECK(matches(crop_and_resize(image, Layout::nchw, upload(boxes, device),
                                {.height = 12, .width = 9, .interpolation = sampling.interpolation}),
                remapped(roots, maps_of_boxes(boxes, 12, 9), sampling), {.absolute = 1e-3}));
}

TEST_CASE("a plan of boxes sees each new frame of a batch", "[warp][plan]") {
  const Device device = Device::cpu();
  const Tensor<std::uint8_t> frames = uninitialized<std::uint8_t>({2, 1, 20, 30}, device);
  const Array boxes{{2, 4}, {1, 2, 29, 18, 1, 2, 29, 18}};
  const Tensor<float> crops = uninitialized<float>({2, 1, 1, 32}, device);
  const Plan plan = prepare(crops, crop_and_resize(sqrt(cast<float>(frames)), Layout::nchw, upload(boxes, device),
                                                   {.height = 1, .width = 32}));
  for (const std::uint32_t seed : {1, 2}) {
    const Array pixels = random_pixels<std::uint8_t>({2, 1, 20, 30}, seed);
    frames.assign(upload<std::uint8_t>(pixels, device));
    plan.run();
    const Array roots = each(pixels, [](double v) { return std::sqrt(v); });
    CHECK(matches(crops, remapped(roots, maps_of_boxes(boxes, 1, 32), {.border = Border::replicate}),
                  {.absolute = 1e-3}));
  }
}

TEST_CASE("maps of a row and a column may be in any order, and ignore infinities of no weight", "[warp]") {
  const Device device = Device::cpu();
  const Array pixels = random_integer_array({1, 40, 50}, 1, 0, 5);
  const Maps maps{random_integer_array({1, 37}, 2, 0, 49), random_integer_array({35, 1}, 3, 0, 39)};
  const Array expected = tabulate({1, 35, 37}, [&](const Position& p) {
    return static_cast<float>(1 / pixels.at({0, static_cast<Index>(maps.y.at(p)), static_cast<Index>(maps.x.at(p))}));
  });
  const auto image = 1 / cast<float>(upload<std::uint8_t>(pixels, device));
  for (const Interpolation interpolation : {Interpolation::bilinear, Interpolation::bicubic}) {
    CAPTURE(interpolation);
    const auto x = upload(maps.x, device);
    const auto y = upload(maps.y, device);
    CHECK(matches(remap(image, Layout::nchw, x, y, {.interpolation = interpolation}), expected));
    CHECK(matches(remap(transpose(image), Layout::nchw, y, x, {.interpolation = interpolation}), expected));
  }
}

}  // namespace
}  // namespace sinter::test
