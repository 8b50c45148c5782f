#include "processing.hpp"

#include <algorithm>
#include <cmath>

#include "../support/imagenet.hpp"

namespace detr {
namespace {

using namespace sinter;

/// The shorter side becomes 800, unless the longer would then pass 1333. The roundings are the processor's.
HeightWidth fitted(const examples::Photo& photo) {
  const Index height = photo.shape()[0];
  const Index width = photo.shape()[1];
  const auto shorter = static_cast<double>(std::min(height, width));
  const auto longer = static_cast<double>(std::max(height, width));
  const double side = longer / shorter * 800 > 1333 ? 1333 * shorter / longer : 800;
  const Index new_shorter = std::max<Index>(std::lrint(side), 1);
  if (new_shorter == std::min(height, width)) return {height, width};
  const auto new_longer = static_cast<Index>(side * longer / shorter);
  return width < height ? HeightWidth{new_longer, new_shorter} : HeightWidth{new_shorter, new_longer};
}

/// The processor resizes the rows and then the columns, and rounds half up to bytes after each. One `resize` is nearer
/// to the exact picture, but a step away from the processor's in many pixels, which moves a doubtful score by 0.1.
auto resized_as_processor(View<const std::uint8_t> photo, HeightWidth size) {
  const auto pass = [](const auto& image, Index height, Index width) {
    const ResizeOptions options{.height = height, .width = width, .antialias = true};
    return cast<std::uint8_t>(resize(cast<float>(image), Layout::nhwc, options) + 0.5);
  };
  return pass(pass(photo, photo.shape()[0], size.width), size.height, size.width);
}

}  // namespace

NetworkInput network_input(std::span<const examples::Photo> photos) {
  Index height = 0;
  Index width = 0;
  for (const examples::Photo& photo : photos) {
    height = std::max(height, fitted(photo).height);
    width = std::max(width, fitted(photo).width);
  }
  const Index count = std::ssize(photos);
  NetworkInput input{zeros<float>({count, 3, height, width}), zeros<std::int64_t>({count, height, width})};
  for (Index number = 0; number < count; ++number) {
    const HeightWidth size = fitted(photos[number]);
    const CropOptions corner{.top = 0, .left = 0, .height = size.height, .width = size.width};
    const auto resized = resized_as_processor(photos[number].to(default_device()), size);
    crop(select(input.pixels, 0, number), Layout::nchw, corner) = examples::to_network_input(cast<float>(resized));
    crop(slice(input.mask, 0, number, number + 1), Layout::nchw, corner) = 1;
  }
  return input;
}

Detections detections(View<const float> logits, View<const float> boxes, const examples::Photo& photo,
                      float threshold) {
  const auto chances = slice(softmax(logits), -1, 0, -1);
  const auto scores = max(chances, -1);

  const auto height = static_cast<float>(photo.shape()[0]);
  const auto width = static_cast<float>(photo.shape()[1]);
  const auto centres = slice(boxes, -1, 0, 2);
  const auto halves = slice(boxes, -1, 2, 4) / 2;
  const auto edges =
      concat(-1, centres - halves, centres + halves) * from_host({width, height, width, height}, boxes.device());

  const auto [queries, count] = nonzero(scores > threshold, logits.shape()[0]);
  const auto [found, kept_edges, labels, kept_scores] =
      eval(count, take(edges, queries, 0), take(argmax(chances, -1), queries, 0), take(scores, queries, 0));
  // This is the only wait for the device.
  const Index end = found.item();
  return {slice(kept_edges, 0, 0, end), slice(labels, 0, 0, end), slice(kept_scores, 0, 0, end)};
}

}  // namespace detr
