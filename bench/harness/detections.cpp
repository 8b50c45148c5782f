#include "harness/detections.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "harness/problem.hpp"

namespace bench {
namespace {

constexpr int image_side = 640;
constexpr int object_count = 64;
/// An object is seen from a block of this many cells about its centre.
constexpr int block_columns = 4;
constexpr int block_rows = 3;

/// One of the network's three square grids of anchors, which lie one after another.
struct AnchorGrid {
  int stride;
  int first_anchor;
};

AnchorGrid grid_for(double object_side) {
  if (object_side < 64) return {8, 0};
  return object_side < 128 ? AnchorGrid{16, 80 * 80} : AnchorGrid{32, 80 * 80 + 40 * 40};
}

/// The standard fixes this engine's sequence, but not a distribution's, and Python has to draw the same numbers.
class SceneRandom {
 public:
  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_()) / std::minstd_rand::modulus);
  }

 private:
  /// With this seed no two candidates have one score, and no IoU is so near the threshold that rounding decides it.
  std::minstd_rand engine_{2030};
};

void draw_object(SceneRandom& random, float* image, Index classes, Index anchors) {
  const auto any_class = [&] { return static_cast<Index>(random.between(0, static_cast<double>(classes))); };
  const double width = random.between(16, 160);
  const double height = width * random.between(0.6, 1.8);
  const double x = random.between(width / 2, image_side - width / 2);
  const double y = random.between(height / 2, image_side - height / 2);
  // Half are people, so that neighbours of one class overlap too.
  const Index label = random.between(0, 1) < 0.5 ? 0 : any_class();
  const double confidence = random.between(0.35, 0.95);

  const auto [stride, first_anchor] = grid_for(std::max(width, height));
  const int cells = image_side / stride;
  const int left = std::clamp(static_cast<int>(x / stride) - block_columns / 2, 0, cells - block_columns);
  const int top = std::clamp(static_cast<int>(y / stride) - block_rows / 2, 0, cells - block_rows);
  for (int cell = 0; cell < block_rows * block_columns; ++cell) {
    float* anchor = image + first_anchor + (top + cell / block_columns) * cells + left + cell % block_columns;
    const std::array<double, box_fields> box{x + width * random.between(-0.12, 0.12),
                                             y + height * random.between(-0.12, 0.12), width * random.between(0.8, 1.2),
                                             height * random.between(0.8, 1.2)};
    for (Index field = 0; field < box_fields; ++field) anchor[field * anchors] = static_cast<float>(box[field]);
    // Now and then an anchor takes the object for something else, and only its class keeps that box.
    const Index seen = random.between(0, 1) < 0.08 ? any_class() : label;
    anchor[(box_fields + seen) * anchors] = static_cast<float>(confidence * random.between(0.5, 1));
  }
}

}  // namespace

void set_detections(const Array& predictions) {
  const Index fields = predictions.shape()[1];
  const Index anchors = predictions.shape()[2];
  predictions.randomize(1, 0, 0.02F);
  for (Index i = 0; i < predictions.shape()[0]; ++i) {
    float* image = predictions.data<float>() + i * fields * anchors;
    // Anchors that see nothing still give boxes, anywhere in the image.
    std::for_each_n(image, box_fields * anchors, [](float& value) { value *= image_side / 0.02F; });
    SceneRandom random;
    for (int object = 0; object < object_count; ++object) draw_object(random, image, fields - box_fields, anchors);
  }
}

}  // namespace bench
