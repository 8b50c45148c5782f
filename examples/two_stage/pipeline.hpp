// All the work around two networks: a detector, and a second one that looks at each thing that the detector finds.
#pragma once

#include <cstdint>
#include <sinter/sinter.hpp>

namespace two_stage {

using sinter::Index;
using sinter::Tensor;

// The camera lies on its side: a frame is upright after a quarter turn anticlockwise.
inline constexpr Index frame_height = 1080;
inline constexpr Index frame_width = 1920;

// The detector's output has a column for each anchor: the centre and size of a box, then a score for each class.
inline constexpr Index detector_side = 640;
inline constexpr Index box_fields = 4;
inline constexpr Index class_count = 80;
inline constexpr Index anchor_count = 8400;

inline constexpr Index most_candidates = 300;
inline constexpr float score_threshold = 0.25F;
inline constexpr float iou_threshold = 0.45F;
inline constexpr Index most_boxes = 16;
inline constexpr Index crop_side = 112;

/// The memory that the plans share with the camera and the networks.
struct Buffers {
  explicit Buffers(sinter::Device device);

  /// NV12: the rows of luma, then half as many of interleaved chroma.
  Tensor<std::uint8_t> frame;
  Tensor<float> detector_input;
  Tensor<float> detector_output;

  /// How many of the entries below are real. They come best first.
  Tensor<Index> count;
  /// Left, top, right and bottom, in whole pixels of the upright frame.
  Tensor<float> boxes;
  Tensor<float> scores;
  Tensor<Index> classes;
  /// The second network's input.
  Tensor<float> crops;
};

/// From `frame` to `detector_input`.
sinter::Plan prepare_first_stage(const Buffers& buffers);

/// From `frame` and `detector_output` to the boxes and their crops.
sinter::Plan prepare_second_stage(const Buffers& buffers);

}  // namespace two_stage
