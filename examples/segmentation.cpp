// sinter-segmentation [PHOTO [LOGITS.npy]]: paints a segmentation network's classes over a photo, in segmentation.png.
// LOGITS.npy is float [classes, height, width], at any resolution. Without it, a class is the nearest of eight colours.
#include <iostream>
#include <sinter/sinter.hpp>

#include "support/photo.hpp"
#include "support/timing.hpp"

using namespace sinter;
using namespace examples;

namespace {

/// PASCAL VOC's colours, [classes, 3]: a class's bits are dealt to red, green and blue in turn, from the top bit down.
Tensor<float> voc_palette(Index classes) {
  std::vector<float> colours(classes * 3);
  for (Index label = 0; label < classes; ++label) {
    for (int bit = 0; bit < 24; ++bit) colours[label * 3 + bit % 3] += ((label >> bit) & 1) << (7 - bit / 3);
  }
  return from_host(colours, {classes, 3});
}

/// Stands in for a network.
Tensor<float> nearest_colour_logits(View<const std::uint8_t> photo) {
  const auto small =
      resize(cast<float>(photo), Layout::nhwc, {.height = 64, .width = 64, .interpolation = Interpolation::area});
  return -sum(squared_difference(small, reshape(voc_palette(8), {-1, 1, 1, 3}) + 64), -1);
}

/// The upsampled logits, which are far larger than the photo, are never stored.
auto overlay(View<const std::uint8_t> photo, View<const float> logits, View<const float> palette) {
  const auto upsampled = resize(logits, Layout::nchw, {.height = photo.shape()[0], .width = photo.shape()[1]});
  const auto colours = take(palette, argmax(upsampled, 0), 0);
  return saturate_cast<std::uint8_t>(lerp(cast<float>(photo), colours, 0.5));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 3) throw ArgumentError("usage: sinter-segmentation [PHOTO [LOGITS.npy]]");
  const Device device = default_device();
  const Tensor<std::uint8_t> photo = (argc > 1 ? load_photo(argv[1]) : generated_photo()).to(device);
  const Tensor<float> logits = argc > 2 ? load_npy<float>(argv[2]) : nearest_colour_logits(photo);
  if (logits.rank() != 3) throw ShapeError("the logits must have three axes: classes, height and width");

  const auto expression = overlay(photo, logits, voc_palette(logits.shape()[0]));
  Tensor<std::uint8_t> painted = expression;
  const Explanation report = explain(expression);
  std::cout << "Logits " << logits.shape() << " over photo " << photo.shape() << " on " << device << ": "
            << median_time(device, [&] { painted = expression; }) << " ms; kernels: " << report.kernel_count() << "\n";
  for (const std::string& split : report.splits()) std::cout << "Split: " << split << "\n";

  save_png("segmentation.png", painted);
  std::cout << "Wrote segmentation.png\n";
} catch (const std::exception& error) {
  std::cerr << "sinter-segmentation: " << error.what() << "\n";
  return 1;
}
