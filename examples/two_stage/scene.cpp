#include "scene.hpp"

#include <random>

namespace two_stage {

using namespace sinter;

Tensor<std::uint8_t> camera_frame(const examples::Photo& photo) {
  const examples::Photo on_its_side =
      resize(rot90(photo, Layout::nhwc, -1), Layout::nhwc, {.height = frame_height, .width = frame_width});
  const auto [y, u, v] = rgb_to_yuv(on_its_side);
  return concat(0, y, reshape(concat(-1, unsqueeze(u, -1), unsqueeze(v, -1)), {-1, frame_width}));
}

Tensor<float> detector_output(unsigned number) {
  std::mt19937 engine(number);
  const auto between = [&](float low, float high) { return std::uniform_real_distribution(low, high)(engine); };
  const auto below = [&](Index count) { return std::uniform_int_distribution<Index>(0, count - 1)(engine); };

  // Anchors that see nothing have low scores.
  Tensor<float> output = random_uniform<float>({box_fields + class_count, anchor_count}, number, Device::cpu()) / 50;
  const auto fields = output.map();
  const CropOptions picture =
      letterbox_box(frame_width, frame_height, {.height = detector_side, .width = detector_side});
  for (Index objects = 4 + below(21); objects > 0; --objects) {
    const float x = static_cast<float>(picture.left + below(picture.width));
    const float y = static_cast<float>(picture.top + below(picture.height));
    const float width = between(16, 160);
    const float height = width * between(0.6F, 1.8F);
    const float confidence = between(0.35F, 0.95F);
    const Index label = below(2) == 0 ? 0 : below(class_count);
    for (int sighting = 0; sighting < 12; ++sighting) {
      const Index anchor = below(anchor_count);
      fields(0, anchor) = x + width * between(-0.05F, 0.05F);
      fields(1, anchor) = y + height * between(-0.05F, 0.05F);
      fields(2, anchor) = width * between(0.9F, 1.1F);
      fields(3, anchor) = height * between(0.9F, 1.1F);
      fields(box_fields + label, anchor) = confidence * between(0.5F, 1);
    }
  }
  return output;
}

}  // namespace two_stage
