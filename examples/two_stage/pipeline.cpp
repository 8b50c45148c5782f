#include "pipeline.hpp"

#include "../support/imagenet.hpp"

namespace two_stage {
namespace {

using namespace sinter;

constexpr LetterboxOptions detector_box{.height = detector_side, .width = detector_side};
constexpr Index upright_height = frame_width;
constexpr Index upright_width = frame_height;

/// This picture is never stored. Each stage converts only the pixels that it reads.
auto upright_rgb(const Tensor<std::uint8_t>& frame) {
  const auto luma = slice(frame, 0, 0, frame_height);
  const auto chroma = slice(reshape(frame, {-1, frame_width / 2, 2}), 0, frame_height, to_end);
  return rot90(nv12_to_rgb(luma, chroma), Layout::nhwc);
}

}  // namespace

Buffers::Buffers(Device device)
    : frame(zeros<std::uint8_t>({frame_height * 3 / 2, frame_width}, device)),
      detector_input(zeros<float>({3, detector_side, detector_side}, device)),
      detector_output(zeros<float>({box_fields + class_count, anchor_count}, device)),
      count(zeros<Index>({}, device)),
      boxes(zeros<float>({most_boxes, box_fields}, device)),
      scores(zeros<float>({most_boxes}, device)),
      classes(zeros<Index>({most_boxes}, device)),
      crops(zeros<float>({most_boxes, 3, crop_side, crop_side}, device)) {}

Plan prepare_first_stage(const Buffers& buffers) {
  return prepare(buffers.detector_input,
                 to_nchw(letterbox(upright_rgb(buffers.frame), Layout::nhwc, detector_box) / 255));
}

Plan prepare_second_stage(const Buffers& buffers) {
  const auto class_scores = slice(buffers.detector_output, 0, box_fields, to_end);
  const auto [scores, anchors] = top_k(max(class_scores, 0), most_candidates);
  const auto classes = take(argmax(class_scores, 0), anchors, 0);
  const auto centres = take(slice(buffers.detector_output, 0, 0, 2), anchors, 1);
  const auto halves = take(slice(buffers.detector_output, 0, 2, 4), anchors, 1) / 2;
  const auto boxes = transpose(concat(0, centres - halves, centres + halves));
  const auto [kept, count] =
      nms(boxes, scores, classes,
          {.iou_threshold = iou_threshold, .score_threshold = score_threshold, .max_output = most_boxes});

  // Undoes the letterbox.
  const auto edges = [&](Index x, Index y) {
    return eval(cast<float>(from_host({x, y, x, y}, buffers.frame.device())));
  };
  const CropOptions picture = letterbox_box(upright_height, upright_width, detector_box);
  const Tensor<float> limits = edges(upright_width, upright_height);
  const Tensor<float> scales = limits / edges(picture.width, picture.height);
  const auto in_frame = clamp(round((take(boxes, kept, 0) - edges(picture.left, picture.top)) * scales), 0, limits);

  const auto crops =
      crop_and_resize(upright_rgb(buffers.frame), Layout::nhwc, in_frame, {.height = crop_side, .width = crop_side});
  return prepare(std::tie(buffers.count, buffers.boxes, buffers.scores, buffers.classes, buffers.crops), count,
                 in_frame, take(scores, kept, 0), take(classes, kept, 0), examples::to_network_input(crops));
}

}  // namespace two_stage
