#include "harness/scene.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numbers>

#include "harness/detections.hpp"

namespace bench {
namespace {

void set_floats(const Array& array, std::initializer_list<double> values) {
  std::copy(values.begin(), values.end(), array.data<float>());
}

/// Over a wide window the mean and the maximum of noise hardly vary, so that a misplaced window would pass the check.
/// Half of each byte's range goes to diagonal ridges instead.
void add_ridges(const Array& frames) {
  const Index row_bytes = frames.shape()[2] * frames.shape()[3];
  const Index rows = frames.size() / row_bytes;
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    std::uint8_t* bytes = frames.data<std::uint8_t>() + row * row_bytes;
#pragma omp simd
    for (int i = 0; i < static_cast<int>(row_bytes); ++i) {
      const int phase = (static_cast<int>(row) + i / 4) % 256;
      bytes[i] = static_cast<std::uint8_t>(bytes[i] / 2 + std::abs(phase - 128));
    }
  }
}

/// A slow diagonal ramp under two bits of noise, as in a sky or a wall. Counting it updates the same few bins again and
/// again, so that each update waits for the one before.
void smooth(const Array& frames) {
  const Index size = frames.size();
  const Index width = frames.shape()[2];
  auto* bytes = frames.data<std::uint8_t>();
#pragma omp parallel for
  for (Index i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>((i / width + i % width) / 12 + bytes[i] % 4);
}

/// Into 16 to 235, as limited-range video has it. Libraries disagree about luma that is blacker than black.
void limit_range(const Array& samples) {
  const Index size = samples.size();
  auto* bytes = samples.data<std::uint8_t>();
#pragma omp parallel for simd
  for (Index i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(16 + bytes[i] * 220 / 256);
}

/// Turns by 15 degrees and enlarges by 1.1 about the centre, which leaves the border showing in the corners.
void set_rotation(const Array& matrix, double height, double width) {
  const double cosine = 1.1 * std::cos(std::numbers::pi / 12);
  const double sine = 1.1 * std::sin(std::numbers::pi / 12);
  const double x = (width - 1) / 2;
  const double y = (height - 1) / 2;
  set_floats(matrix, {cosine, sine, x - cosine * x - sine * y, -sine, cosine, y + sine * x - cosine * y});
}

/// Undoes a barrel distortion: Brown's radial model, with a focal length of 0.6 of the width.
void set_lens_maps(const Array& map_x, const Array& map_y) {
  const Index height = map_x.shape()[0];
  const Index width = map_x.shape()[1];
  const double focal_length = 0.6 * static_cast<double>(width);
  const double centre_x = static_cast<double>(width - 1) / 2;
  const double centre_y = static_cast<double>(height - 1) / 2;
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; ++column) {
      const double x = static_cast<double>(column) - centre_x;
      const double y = static_cast<double>(row) - centre_y;
      const double radius_squared = (x * x + y * y) / (focal_length * focal_length);
      const double gain = 1 - 0.2 * radius_squared + 0.05 * radius_squared * radius_squared;
      map_x.data<float>()[row * width + column] = static_cast<float>(centre_x + x * gain);
      map_y.data<float>()[row * width + column] = static_cast<float>(centre_y + y * gain);
    }
  }
}

/// Faces, people and vehicles as a detector finds them in a 1080p frame, scaled to a frame of `width`. The edges are
/// whole pixels there, so that a peer may resize a rectangle and need not warp.
void set_boxes(const Array& boxes, double width) {
  constexpr std::array<std::array<int, 4>, 16> detections{{
      {103, 211, 167, 291},
      {640, 120, 790, 301},
      {1201, 333, 1422, 872},
      {300, 600, 781, 905},
      {1711, 95, 1759, 152},
      {905, 410, 1001, 529},
      {15, 380, 196, 843},
      {1480, 640, 1920, 1080},
      {822, 57, 951, 218},
      {1333, 150, 1406, 238},
      {500, 255, 621, 566},
      {1010, 702, 1297, 893},
      {1600, 260, 1803, 511},
      {240, 40, 352, 175},
      {700, 480, 1013, 1049},
      {1100, 20, 1189, 127},
  }};
  for (Index i = 0; i < boxes.size(); ++i) {
    boxes.data<float>()[i] = static_cast<float>(detections[i / 4 % std::ssize(detections)][i % 4] * width / 1920);
  }
}

/// Turns rows of four numbers from -2 to 3 into the corners of boxes, 8 to 208 pixels on a side, in a picture.
void scatter_boxes(const Array& boxes) {
  for (float* box = boxes.data<float>(); box != boxes.data<float>() + boxes.size(); box += box_fields) {
    for (int axis = 0; axis < 2; ++axis) {
      box[axis] = (box[axis] + 2) * 100;
      box[axis + 2] = box[axis] + 8 + (box[axis + 2] + 2) * 40;
    }
  }
}

}  // namespace

void arrange_scene(const Problem& p) {
  using enum Operation;
  const auto extent = [&](std::size_t axis) { return static_cast<double>(p.shape[axis]); };
  switch (p.operation) {
    case pairwise_iou: scatter_boxes(p.inputs[0]); return scatter_boxes(p.inputs[1]);
    case separable_filter: set_floats(p.inputs[1], {1, 2, 1}); return set_floats(p.inputs[2], {-1, 0, 1});
    case filter2d: return set_floats(p.inputs[1], {-1, 0, 1, -2, 0, 2, -1, 0, 1});
    case box_blur:
    case dilate: return add_ridges(p.inputs[0]);
    case warp_affine: return set_rotation(p.inputs[1], extent(1), extent(2));
    case remap: return set_lens_maps(p.inputs[1], p.inputs[2]);
    case nv12_crops: set_boxes(p.inputs[2], extent(2)); return limit_range(p.inputs[0]);
    case nv12_to_tensor:
    case turned_nv12_to_tensor:
    case nv12_to_bgr_tensor:
    case yuyv_to_tensor: return limit_range(p.inputs[0]);
    case smooth_histogram: return smooth(p.inputs[0]);
    case detector_decode: return set_detections(p.inputs[0]);
    default: return;
  }
}

}  // namespace bench
