// What is to be computed, described without any contender's types.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "harness/array.hpp"

namespace bench {

/// Each comment lists the inputs in order. `axis` is Case::axis; images are NCHW when it is 1, else NHWC.
enum class Operation {
  identity,             // x
  add_relu,             // relu(a + b)
  add,                  // a + b, wrapping
  add_sat,              // add_sat(a, b)
  quantized_add,        // quantize(dequantize(a) + dequantize(b))
  gated_gelu,           // gelu_tanh(a * b + c) * sigmoid(d)
  batch_norm_relu,      // relu(batch_norm(x, mean, variance, gamma, beta)), with channels on `axis`
  batch_norm_relu6,     // the same with relu6
  instance_norm,        // instance_norm(x), with channels on `axis`
  instance_norm_relu,   // the same with relu
  l2_normalize,         // l2_normalize(x) along `axis`
  residual_layer_norm,  // layer_norm(x + residual, gamma, beta)
  softmax,              // softmax(x * softmax_scale)
  sum,                  // sum(x) along `axis`
  total,                // sum(x)
  resize,               // bilinear resize(x)
  antialias_bilinear,   // resize(x) with antialiasing
  antialias_bicubic,    // the same, bicubic
  upsample_add,         // bilinear resize(x) + y
  preprocess,           // to_nchw((resize(cast<float>(frames)) / 255 - mean) / deviation)
  letterbox,            // to_nchw(letterbox(cast<float>(frames)) / 255)
  nv12_letterbox,       // the same from nv12_to_rgb(luma, chroma)
  // The wider suite. `b` has Case::others rows, and a[:, None] is unsqueeze(a, 1).
  pairwise_iou,         // the intersection over union of each box of a with each of b
  nearest_centroid,     // argmin(sum(square(a[:, None] - b), -1), 1)
  chamfer,              // min(sum(abs(a[:, None] - b), -1), 1)
  int8_matvec,          // sum(cast<float>(w) * x, -1)
  antialias_to_tensor,  // to_nchw(resize(cast<float>(frames)) / 255), bilinear with antialiasing
  bicubic_resize,       // bicubic resize(x)
  upsample_argmax,      // argmax(resize(x), 1), bilinear
  laplacian,            // the four neighbours of each inner element, less four times itself
  group_norm_silu,      // silu(group_norm(x, norm_groups, gamma, beta)), NHWC
  entropy,              // -sum(exp(l) * l, -1), where l = log_softmax(x)
  column_sum,           // sum(x, 0)
  rope,                 // x * cosines + concat(3, -high, low) * sines, where low and high are the halves of x's rows
  // The vision suite. Windows are Case::window square. "Normalized" is to_nchw((rgb / 255 - mean) / deviation).
  gaussian_blur,          // gaussian_blur(x), with gaussian_sigma
  separable_filter,       // separable_filter(x, vertical, horizontal), with Sobel's horizontal derivative
  filter2d,               // filter2d(x, kernel), with the same
  box_blur,               // box_blur(x)
  dilate,                 // dilate(x)
  max_pool,               // max_pool(x), with pool_stride and pool_padding
  warp_affine,            // warp_affine(x, matrix)
  remap,                  // remap(x, map_x, map_y)
  lookup,                 // take(table, x), from the inputs x, table
  nv12_crops,             // crop_and_resize(nv12_to_rgb(luma, chroma), boxes), normalized by mean, deviation
  nv12_to_tensor,         // letterbox(nv12_to_rgb(luma, chroma)), normalized by mean, deviation
  turned_nv12_to_tensor,  // the same with rot90 before the letterbox
  nv12_to_bgr_tensor,     // the same with the channels reversed
  yuyv_to_tensor,         // the same from yuv_to_rgb of one packed input
  bayer_to_tensor,        // the same from demosaic(raw, Bayer::rggb)
  // The vision suite's selection rows. Each has one input; braces list several outputs.
  histogram,          // histogram(frames, byte_values, 0, byte_values), of noise
  smooth_histogram,   // the same, of a picture whose neighbouring pixels fall into the same few bins
  integral,           // cumsum(cumsum(frames, -1), -2), as int64
  narrow_integral,    // the same, cast to int32
  top_k,              // {values, indices} of top_k(x, Case::kept)
  sort,               // sort(x)
  sort_with_indices,  // {sort(x), argsort(x)}
  detector_decode,    // {boxes, scores, classes, count} of at most Case::kept objects, with zeros after the last
};

inline bool is_wider(Operation operation) {
  return operation >= Operation::pairwise_iou && operation <= Operation::rope;
}
inline bool is_selection(Operation operation) { return operation >= Operation::histogram; }

inline constexpr float norm_epsilon = 1e-5F;
inline constexpr Index norm_groups = 32;
inline constexpr float l2_epsilon = 1e-12F;
inline constexpr float softmax_scale = 0.125F;
inline constexpr float letterbox_fill = 114;
/// What OpenCV chooses for a window of 5.
inline constexpr double gaussian_sigma = 1.1;
inline constexpr Index pool_stride = 2;
inline constexpr Index pool_padding = 1;
inline constexpr int byte_values = 256;
/// A detector's output is [N, box_fields + classes, anchors]: centre x and y, width, height, then each class's score.
inline constexpr Index box_fields = 4;
/// Ultralytics' defaults for an exported model.
inline constexpr float score_threshold = 0.25F;
inline constexpr float iou_threshold = 0.45F;

struct Quantized {
  float scale;
  int zero_point;
};
/// Of quantized_add's two inputs and its output.
inline constexpr std::array<Quantized, 3> quantizations{{{0.02F, 100}, {0.03F, 90}, {0.047F, 95}}};

struct Case {
  std::string name;
  Operation operation = Operation::identity;
  Extents shape;  // of the first input; for a camera format, of the RGB frames
  Type type = Type::f32;
  int axis = -1;
  Index height = 0;  // of a resized image
  Index width = 0;
  Window input_window{};  // of the first input
  Window output_window{};
  Index window = 0;  // the side of a filter's or a pool's
  Index boxes = 0;   // crops from each frame
  Index kept = 0;    // the most that a selection keeps of each row
  Index others = 0;  // the rows that each row of the first input is paired with
};

/// A shape seen as [outer, length, inner] around one axis, or around a run of axes.
struct Rows {
  Index outer;
  Index length;
  Index inner;
};

struct Problem : Case {
  /// Works out the inputs and the output, but gives them no storage.
  explicit Problem(const Case& description);

  /// Allocates every array and fills the inputs with random data, or for geometry with realistic values.
  void generate();
  /// `output`, then `further_outputs`.
  std::vector<Array> outputs() const;
  /// Each input once and each output once.
  Index bytes() const;
  /// The rows that are reduced; for batch normalization, `length` counts channels.
  Rows rows() const;
  bool channels_first() const { return axis == 1; }
  /// For a normalized result, the last two inputs.
  const Array& mean() const { return inputs[inputs.size() - 2]; }
  const Array& deviation() const { return inputs.back(); }

  template <class T = float>
  const T* in(std::size_t index) const {
    return inputs[index].data<T>();
  }
  template <class T = float>
  T* out() const {
    return output.data<T>();
  }

  std::vector<Array> inputs;
  Array output;
  std::vector<Array> further_outputs;
};

/// One way to solve a problem, set up and ready to be called many times.
struct Run {
  std::function<void()> call;
  /// Brings the result into the problem's outputs, if `call` leaves it elsewhere.
  std::function<void()> fetch{};
  /// Absolute error allowed beyond the usual, for a peer that rounds on the way by design.
  double slack = 0;
};

/// A contender's ways to solve a problem, of which the fastest is reported. Empty if it cannot do the job.
using Forms = std::vector<Run>;

}  // namespace bench
