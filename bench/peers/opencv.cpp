// OpenCV, a plane or a frame at a time, with every temporary kept between calls.
#include <array>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "harness/vision_reference.hpp"
#include "peers/cpu.hpp"

namespace bench {
namespace {

/// One float plane of an NCHW array, sharing its memory.
cv::Mat plane(const Array& array, Index index) {
  const Index height = array.shape()[2];
  const Index width = array.shape()[3];
  return {static_cast<int>(height), static_cast<int>(width), CV_32F, array.data<float>() + index * height * width};
}

Run instance_norm_planes(const Problem& p) {
  return {[&p, planes = p.rows().outer] {
    parallel_for(planes, [&](Index i) {
      const cv::Mat x = plane(p.inputs[0], i);
      cv::Mat y = plane(p.output, i);
      cv::Scalar mean;
      cv::Scalar deviation;
      cv::meanStdDev(x, mean, deviation);
      const double scale = 1 / std::sqrt(deviation[0] * deviation[0] + norm_epsilon);
      x.convertTo(y, CV_32F, scale, -mean[0] * scale);
      cv::threshold(y, y, 0, 0, cv::THRESH_TOZERO);
    });
  }};
}

Run upsample_add(const Problem& p) {
  return {[&p] {
    parallel_for(p.shape[0] * p.shape[1], [&](Index i) {
      cv::Mat y = plane(p.output, i);
      cv::resize(plane(p.inputs[0], i), y, y.size(), 0, 0, cv::INTER_LINEAR);
      cv::add(y, plane(p.inputs[1], i), y);
    });
  }};
}

/// Splitting the bytes first, then converting each plane with its own scale, is twice as fast as the usual order.
Run preprocess(const Problem& p) {
  auto call = [&p, resized = cv::Mat(), channels = std::array<cv::Mat, 3>()]() mutable {
    const Index height = p.shape[1];
    const Index width = p.shape[2];
    for (Index image = 0; image < p.shape[0]; ++image) {
      const cv::Mat frame(static_cast<int>(height), static_cast<int>(width), CV_8UC3,
                          p.inputs[0].data<std::uint8_t>() + image * height * width * 3);
      cv::resize(frame, resized, plane(p.output, 0).size(), 0, 0, cv::INTER_LINEAR);
      cv::split(resized, channels.data());
      for (Index c = 0; c < 3; ++c) {
        cv::Mat y = plane(p.output, image * 3 + c);
        channels[c].convertTo(y, CV_32F, 1 / (255.0 * p.in(2)[c]), -p.in(1)[c] / p.in(2)[c]);
      }
    }
  };
  // It rounds the resized image to bytes.
  const double one_step = 1 / (255.0 * *std::min_element(p.in(2), p.in(2) + 3));
  return {.call = call, .slack = one_step};
}

}  // namespace

Forms opencv_forms(const Problem& p) {
  if (is_vision(p.operation) || is_selection(p.operation)) return opencv_vision_forms(p);
  // Planes are shared out by parallel_for; one frame is left to OpenCV's own threads.
  cv::setNumThreads(p.operation == Operation::preprocess ? omp_get_max_threads() : 1);
  switch (p.operation) {
    case Operation::instance_norm_relu: return p.channels_first() ? Forms{instance_norm_planes(p)} : Forms{};
    case Operation::upsample_add: return {upsample_add(p)};
    case Operation::preprocess: return {preprocess(p)};
    default: return {};
  }
}

}  // namespace bench
