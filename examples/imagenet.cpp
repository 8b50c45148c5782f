// sinter-imagenet [PHOTO]: torchvision's Resize(256), CenterCrop(224) and Normalize, as one expression.
// Writes the decoded photo to imagenet-photo.npy and the result to imagenet-input.npy.
#include "support/imagenet.hpp"

#include <cmath>
#include <iostream>
#include <sinter/sinter.hpp>

#include "support/photo.hpp"
#include "support/timing.hpp"

using namespace sinter;
using namespace examples;

namespace {

auto classifier_input(const Tensor<std::uint8_t>& photo) {
  constexpr Index resized_side = 256;
  constexpr Index side = 224;
  const Index shorter = std::min(photo.shape()[0], photo.shape()[1]);
  const Index height = photo.shape()[0] * resized_side / shorter;
  const Index width = photo.shape()[1] * resized_side / shorter;
  // torchvision rounds half a pixel of margin to even.
  const auto margin = [](Index extent) { return std::lrint((extent - side) / 2.0); };

  // Resizing bytes rounds to bytes, as torchvision does, which is what its networks were trained on.
  const auto resized = resize(photo, Layout::nhwc, {.height = height, .width = width, .antialias = true});
  const CropOptions centre{.top = margin(height), .left = margin(width), .height = side, .width = side};
  return to_network_input(cast<float>(crop(resized, Layout::nhwc, centre)));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw ArgumentError("usage: sinter-imagenet [PHOTO]");
  const Photo photo = argc == 2 ? load_photo(argv[1]) : generated_photo();
  const Device device = default_device();

  const auto expression = classifier_input(photo.to(device));
  Tensor<float> input = expression;
  std::cout << photo.shape() << " to " << input.shape() << " on " << device << ": "
            << median_time(device, [&] { input = expression; }) << " ms\n";

  save_npy("imagenet-photo.npy", photo);
  save_npy("imagenet-input.npy", input);
} catch (const std::exception& error) {
  std::cerr << "sinter-imagenet: " << error.what() << "\n";
  return 1;
}
