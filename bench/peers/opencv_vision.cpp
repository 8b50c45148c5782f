// OpenCV on the vision suite, a frame at a time, with every temporary kept between calls.
#include <algorithm>
#include <array>
#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "peers/cpu.hpp"

namespace bench {
namespace {

// What OpenCV's fixed-point arithmetic may add to the error, in 8-bit steps.
/// GaussianBlur rounds its weights to 1/256.
constexpr double weight_steps = 1;
/// Colour conversion has three-digit gains and rounds to bytes; so does resize, after cutting its products short.
constexpr double camera_steps = 1.75;
/// Warps round each coordinate to 1/32 of a pixel, and neighbours may differ by 255.
constexpr double position_steps = 2 * 255.0 / 64;

/// Frame `index` of a byte array that is shaped N, H, W or N, H, W, C, sharing its memory.
cv::Mat frame_of(const Array& array, Index index) {
  const Extents& shape = array.shape();
  const int channels = shape.size() == 4 ? static_cast<int>(shape[3]) : 1;
  return {static_cast<int>(shape[1]), static_cast<int>(shape[2]), CV_8UC(channels),
          array.data<std::uint8_t>() + index * (array.size() / shape[0])};
}

/// A float array of one or two axes, sharing its memory.
cv::Mat matrix_of(const Array& array) {
  const auto rows = static_cast<int>(array.shape()[0]);
  return {rows, static_cast<int>(array.size()) / rows, CV_32F, array.data<float>()};
}

cv::Size square(Index side) { return {static_cast<int>(side), static_cast<int>(side)}; }

/// Calls `filter(source, result)` on each frame.
template <class Filter>
Run by_frame(const Problem& p, Filter filter, double slack = 0) {
  const auto call = [&p, filter] {
    for (Index i = 0; i < p.shape[0]; ++i) filter(frame_of(p.inputs[0], i), frame_of(p.output, i));
  };
  return {.call = call, .slack = slack};
}

Forms gaussian_forms(const Problem& p) {
  const cv::Size size = square(p.window);
  return {by_frame(
      p, [=](const cv::Mat& x, cv::Mat y) { cv::GaussianBlur(x, y, size, gaussian_sigma); }, weight_steps)};
}

Forms sobel_forms(const Problem& p) {
  const cv::Matx33f kernel(-1, 0, 1, -2, 0, 2, -1, 0, 1);
  return {by_frame(p, [](const cv::Mat& x, cv::Mat y) { cv::Sobel(x, y, CV_8U, 1, 0); }),
          by_frame(p, [=](const cv::Mat& x, cv::Mat y) { cv::filter2D(x, y, CV_8U, kernel); })};
}

Forms box_forms(const Problem& p) {
  return {by_frame(p, [size = square(p.window)](const cv::Mat& x, cv::Mat y) { cv::blur(x, y, size); })};
}

Forms dilate_forms(const Problem& p) {
  const cv::Mat rectangle = cv::getStructuringElement(cv::MORPH_RECT, square(p.window));
  return {by_frame(p, [=](const cv::Mat& x, cv::Mat y) { cv::dilate(x, y, rectangle); })};
}

Forms warp_affine_forms(const Problem& p) {
  const cv::Mat matrix = matrix_of(p.inputs[1]);
  return {by_frame(
      p, [=](const cv::Mat& x, cv::Mat y) { cv::warpAffine(x, y, matrix, y.size()); }, position_steps)};
}

/// A lens does not change, so its maps may be converted to fixed point beforehand.
Forms remap_forms(const Problem& p) {
  const auto with_maps = [&](const cv::Mat& first, const cv::Mat& second) {
    return by_frame(
        p, [=](const cv::Mat& x, cv::Mat y) { cv::remap(x, y, first, second, cv::INTER_LINEAR); }, position_steps);
  };
  cv::Mat whole;
  cv::Mat fraction;
  cv::convertMaps(matrix_of(p.inputs[1]), matrix_of(p.inputs[2]), whole, fraction, CV_16SC2);
  return {with_maps(matrix_of(p.inputs[1]), matrix_of(p.inputs[2])), with_maps(whole, fraction)};
}

Forms lookup_forms(const Problem& p) {
  const cv::Mat table(1, 256, CV_8U, p.inputs[1].data<std::uint8_t>());
  return {by_frame(p, [=](const cv::Mat& x, cv::Mat y) { cv::LUT(x, table, y); })};
}

/// OpenCV counts in int32 and writes float, which is exact below 2^24.
Forms histogram_forms(const Problem& p) {
  const cv::Mat pixels(static_cast<int>(p.shape[0] * p.shape[1]), static_cast<int>(p.shape[2]), CV_8U,
                       p.inputs[0].data<std::uint8_t>());
  const auto counts = std::make_shared<cv::Mat>();
  const auto call = [=] {
    const std::array<float, 2> range{0, byte_values};
    const float* ranges = range.data();
    const int channel = 0;
    cv::calcHist(&pixels, 1, &channel, cv::noArray(), *counts, 1, &byte_values, &ranges);
  };
  return {{.call = call, .fetch = [&p, counts] { std::copy_n(counts->ptr<float>(), byte_values, p.out<Index>()); }}};
}

/// OpenCV writes int32 whatever the row's type, which holds a 1080p frame's sum, after a row and a column of zeros.
Forms integral_forms(const Problem& p) {
  const auto sums = std::make_shared<std::vector<cv::Mat>>(p.shape[0]);
  const auto call = [&p, sums] {
    for (Index i = 0; i < p.shape[0]; ++i) cv::integral(frame_of(p.inputs[0], i), (*sums)[i], CV_32S);
  };
  const auto fetch = [&p, sums] {
    const Index height = p.shape[1];
    const Index width = p.shape[2];
    for (Index row = 0; row < p.shape[0] * height; ++row) {
      const int* first = (*sums)[row / height].ptr<int>(static_cast<int>(row % height) + 1) + 1;
      if (p.output.type() == Type::i32) {
        std::copy_n(first, width, p.out<std::int32_t>() + row * width);
      } else {
        std::copy_n(first, width, p.out<std::int64_t>() + row * width);
      }
    }
  };
  return {{.call = call, .fetch = fetch}};
}

/// Writes small RGB pictures to the output. It splits the bytes first, and converts each plane with its own scale.
class Normalizer {
 public:
  explicit Normalizer(const Problem& problem) : p_(problem) {}

  /// The output's error for one of `steps` in the bytes.
  double slack(double steps) const {
    return steps / (255 * std::min({p_.deviation()[0], p_.deviation()[1], p_.deviation()[2]}));
  }

  cv::Size size() const { return {static_cast<int>(p_.width), static_cast<int>(p_.height)}; }

  /// Centres `picture` in image `index` of the output, and fills only what is left around it.
  void write(const cv::Mat& picture, Index index) {
    const cv::Size spare = size() - picture.size();
    const cv::Rect box({spare.width / 2, spare.height / 2}, picture.size());
    const std::array<cv::Rect, 4> margins{{{0, 0, size().width, box.y},
                                           {0, box.br().y, size().width, spare.height - box.y},
                                           {0, box.y, box.x, box.height},
                                           {box.br().x, box.y, spare.width - box.x, box.height}}};
    cv::split(picture, channels_.data());
    for (Index c = 0; c < 3; ++c) {
      const cv::Mat target(size(), CV_32F, p_.out() + (index * 3 + c) * p_.height * p_.width);
      const double scale = 1 / (255 * p_.deviation()[c]);
      const double shift = -p_.mean()[c] / p_.deviation()[c];
      channels_[c].convertTo(target(box), CV_32F, scale, shift);
      for (const cv::Rect& margin : margins) {
        if (!margin.empty()) target(margin).setTo(letterbox_fill * scale + shift);
      }
    }
  }

 private:
  const Problem& p_;
  std::array<cv::Mat, 3> channels_;
};

void convert_camera(const Problem& p, Index index, cv::Mat& rgb) {
  const cv::Mat first = frame_of(p.inputs[0], index);
  if (p.operation == Operation::yuyv_to_tensor) return cv::cvtColor(first, rgb, cv::COLOR_YUV2RGB_YUYV);
  // OpenCV names a pattern from its second row and column.
  if (p.operation == Operation::bayer_to_tensor) return cv::cvtColor(first, rgb, cv::COLOR_BayerBG2RGB);
  const int code = p.operation == Operation::nv12_to_bgr_tensor ? cv::COLOR_YUV2BGR_NV12 : cv::COLOR_YUV2RGB_NV12;
  cv::cvtColorTwoPlane(first, frame_of(p.inputs[1], index), rgb, code);
}

/// The quarter turn comes after the resize, where there are fewest pixels to move.
Forms camera_forms(const Problem& p) {
  const double scale = static_cast<double>(p.width) / static_cast<double>(std::max(p.shape[1], p.shape[2]));
  const auto fit = [=](Index extent) { return static_cast<int>(std::lrint(static_cast<double>(extent) * scale)); };
  const cv::Size fitted(fit(p.shape[2]), fit(p.shape[1]));
  Normalizer normalizer(p);
  auto call = [&p, fitted, normalizer, rgb = cv::Mat(), resized = cv::Mat(), turned = cv::Mat()]() mutable {
    const bool turns = p.operation == Operation::turned_nv12_to_tensor;
    for (Index i = 0; i < p.shape[0]; ++i) {
      convert_camera(p, i, rgb);
      cv::resize(rgb, resized, fitted, 0, 0, cv::INTER_LINEAR);
      if (turns) cv::rotate(resized, turned, cv::ROTATE_90_COUNTERCLOCKWISE);
      normalizer.write(turns ? turned : resized, i);
    }
  };
  return {{.call = call, .slack = normalizer.slack(camera_steps)}};
}

/// `resize` is faster than `warpAffine`, but when it enlarges it does not read the pixels just outside the box.
void resize_box(const cv::Mat& rgb, const cv::Rect& box, cv::Size size, cv::Mat& resized) {
  if (box.width >= size.width && box.height >= size.height) {
    return cv::resize(rgb(box), resized, size, 0, 0, cv::INTER_LINEAR);
  }
  const double x_step = static_cast<double>(box.width) / size.width;
  const double y_step = static_cast<double>(box.height) / size.height;
  const cv::Matx23d matrix(x_step, 0, box.x + (x_step - 1) / 2, 0, y_step, box.y + (y_step - 1) / 2);
  cv::warpAffine(rgb, resized, matrix, size, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
}

/// Converts the box and the pixels next to it, widened to whole chroma samples, into the same place in `rgb`.
void convert_box(const cv::Mat& luma, const cv::Mat& chroma, const cv::Rect& box, cv::Mat& rgb) {
  const cv::Rect pairs = cv::Rect(cv::Point((box.x - 1) / 2, (box.y - 1) / 2), box.br() / 2 + cv::Point(1, 1)) &
                         cv::Rect({}, chroma.size());
  const cv::Rect pixels(pairs.tl() * 2, pairs.size() * 2);
  rgb.create(luma.size(), CV_8UC3);
  cv::cvtColorTwoPlane(luma(pixels), chroma(pairs), rgb(pixels), cv::COLOR_YUV2RGB_NV12);
}

Run crops(const Problem& p, bool whole_frame) {
  Normalizer normalizer(p);
  auto call = [&p, whole_frame, normalizer, rgb = cv::Mat(), resized = cv::Mat()]() mutable {
    for (Index i = 0; i < p.shape[0]; ++i) {
      if (whole_frame) convert_camera(p, i, rgb);
      for (Index crop = i * p.boxes; crop < (i + 1) * p.boxes; ++crop) {
        const float* edges = p.in(2) + 4 * crop;
        const cv::Rect box = cv::Rect2f(cv::Point2f(edges[0], edges[1]), cv::Point2f(edges[2], edges[3]));
        if (!whole_frame) convert_box(frame_of(p.inputs[0], i), frame_of(p.inputs[1], i), box, rgb);
        resize_box(rgb, box, normalizer.size(), resized);
        normalizer.write(resized, crop);
      }
    }
  };
  return {.call = call, .slack = normalizer.slack(camera_steps + position_steps)};
}

}  // namespace

Forms opencv_vision_forms(const Problem& p) {
  cv::setNumThreads(omp_get_max_threads());
  switch (p.operation) {
    case Operation::gaussian_blur: return gaussian_forms(p);
    case Operation::separable_filter:
    case Operation::filter2d: return sobel_forms(p);
    case Operation::box_blur: return box_forms(p);
    case Operation::dilate: return dilate_forms(p);
    case Operation::warp_affine: return warp_affine_forms(p);
    case Operation::remap: return remap_forms(p);
    case Operation::lookup: return lookup_forms(p);
    case Operation::nv12_crops: return {crops(p, true), crops(p, false)};
    case Operation::nv12_to_tensor:
    case Operation::turned_nv12_to_tensor:
    case Operation::nv12_to_bgr_tensor:
    case Operation::yuyv_to_tensor:
    case Operation::bayer_to_tensor: return camera_forms(p);
    case Operation::histogram:
    case Operation::smooth_histogram: return histogram_forms(p);
    case Operation::integral:
    case Operation::narrow_integral: return integral_forms(p);
    default: return {};
  }
}

}  // namespace bench
