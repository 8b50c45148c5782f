// All that happens before and after the network of facebook/detr-resnet-50, as its own image processor does it.
#pragma once

#include <span>
#include <vector>

#include "../support/photo.hpp"

namespace detr {

struct NetworkInput {
  /// [photos, 3, height, width]. Each photo lies at the top left, on zeros.
  sinter::Tensor<float> pixels;
  /// [photos, height, width]: 1 on a photo, and 0 on its padding.
  sinter::Tensor<std::int64_t> mask;
};

/// The photos as one batch on the default device.
NetworkInput network_input(std::span<const examples::Photo> photos);

struct Detections {
  /// [count, 4]: left, top, right and bottom, in the photo's pixels.
  sinter::Tensor<float> boxes;
  sinter::Tensor<sinter::Index> labels;
  sinter::Tensor<float> scores;
};

/// What the network has found in `photo`. `logits` is [queries, classes + 1], and ends with "no object". `boxes` is
/// [queries, 4]: the centre and the size, as fractions of the photo.
Detections detections(sinter::View<const float> logits, sinter::View<const float> boxes, const examples::Photo& photo,
                      float threshold);

}  // namespace detr
