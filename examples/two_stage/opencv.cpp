#include "opencv.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <sinter/interop/opencv.hpp>

#include "../support/imagenet.hpp"

namespace two_stage {
namespace {

/// The planes of `tensor`, one below another.
cv::Mat stacked_planes(const Tensor<float>& tensor) {
  return sinter::opencv::mat(reshape(tensor, {-1, tensor.shape()[tensor.rank() - 1]}));
}

cv::Mat plane_of(const cv::Mat& square_planes, int number) {
  return square_planes.rowRange(number * square_planes.cols, (number + 1) * square_planes.cols);
}

}  // namespace

OpenCvPipeline::OpenCvPipeline(const Buffers& buffers)
    : buffers_(buffers),
      frame_(sinter::opencv::mat(buffers.frame)),
      input_(stacked_planes(buffers.detector_input)),
      output_(sinter::opencv::mat(buffers.detector_output)),
      crops_(stacked_planes(buffers.crops)) {
  constexpr int width = detector_side * frame_height / frame_width;
  picture_ = cv::Rect((detector_side - width) / 2, 0, width, detector_side);
  // The padding never changes, so it is written only here.
  input_.setTo(114.0 / 255);
}

void OpenCvPipeline::first_stage() {
  cv::cvtColor(frame_, rgb_, cv::COLOR_YUV2RGB_NV12);
  cv::resize(rgb_, small_, {picture_.height, picture_.width});
  cv::rotate(small_, small_upright_, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::split(small_upright_, planes_.data());
  for (int c = 0; c < 3; ++c) planes_[c].convertTo(plane_of(input_, c)(picture_), CV_32F, 1.0 / 255);
}

void OpenCvPipeline::second_stage() {
  find_candidates();
  suppress();
  const auto boxes = buffers_.boxes.map();
  const auto scores = buffers_.scores.map();
  const auto classes = buffers_.classes.map();
  *buffers_.count.map().data() = std::ssize(kept_);
  for (int number = 0; number < std::ssize(kept_); ++number) {
    const cv::Rect box = in_upright_frame(kept_[number].box);
    std::ranges::copy(std::array{box.x, box.y, box.br().x, box.br().y}, &boxes(number, 0));
    scores(number) = kept_[number].score;
    classes(number) = kept_[number].label;
    crop(box, number);
  }
}

void OpenCvPipeline::find_candidates() {
  const cv::Mat class_scores = output_.rowRange(box_fields, output_.rows);
  class_scores.row(0).copyTo(best_scores_);
  for (int label = 1; label < class_count; ++label) cv::max(best_scores_, class_scores.row(label), best_scores_);

  candidates_.clear();
  for (int anchor = 0; anchor < anchor_count; ++anchor) {
    const float score = best_scores_.at<float>(anchor);
    if (score <= score_threshold) continue;
    int label = 0;
    while (class_scores.at<float>(label, anchor) != score) ++label;
    const cv::Point2f centre(output_.at<float>(0, anchor), output_.at<float>(1, anchor));
    const cv::Point2f size(output_.at<float>(2, anchor), output_.at<float>(3, anchor));
    candidates_.push_back({score, anchor, label, {centre - size / 2, centre + size / 2}});
  }
  std::ranges::sort(candidates_, {}, [](const Candidate& next) { return std::pair(-next.score, next.anchor); });
  if (std::ssize(candidates_) > most_candidates) candidates_.resize(most_candidates);
}

void OpenCvPipeline::suppress() {
  kept_.clear();
  for (const Candidate& next : candidates_) {
    const auto covers_next = [&](const Candidate& other) {
      const float shared = (other.box & next.box).area();
      return other.label == next.label && shared > iou_threshold * (other.box.area() + next.box.area() - shared);
    };
    if (std::ranges::none_of(kept_, covers_next)) kept_.push_back(next);
    if (std::ssize(kept_) == most_boxes) break;
  }
}

cv::Rect OpenCvPipeline::in_upright_frame(const cv::Rect2f& box) const {
  const auto corner = [&](cv::Point2f point) {
    return cv::Point((point - cv::Point2f(picture_.tl())) * (static_cast<float>(frame_width) / detector_side));
  };
  return cv::Rect(corner(box.tl()), corner(box.br())) & cv::Rect(0, 0, frame_height, frame_width);
}

void OpenCvPipeline::crop(const cv::Rect& upright_box, int number) {
  const cv::Rect stored(rgb_.cols - upright_box.br().y, upright_box.x, upright_box.height, upright_box.width);
  cv::resize(rgb_(stored), patch_, {crop_side, crop_side});
  cv::rotate(patch_, upright_patch_, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::split(upright_patch_, patch_planes_.data());
  for (int c = 0; c < 3; ++c) {
    const double deviation = examples::imagenet_deviation[c];
    patch_planes_[c].convertTo(plane_of(crops_, 3 * number + c), CV_32F, 1 / (255 * deviation),
                               -examples::imagenet_mean[c] / deviation);
  }
}

}  // namespace two_stage
