#include "harness/problem.hpp"

#include "harness/scene.hpp"

namespace bench {
namespace {

std::size_t axis_of(const Case& c) { return c.axis < 0 ? c.shape.size() + c.axis : c.axis; }

Extents resized(const Case& c) {
  if (c.axis == 1) return {c.shape[0], c.shape[1], c.height, c.width};
  return {c.shape[0], c.height, c.width, c.shape[3]};
}

Extents pooled(Case c) {
  const auto outputs = [&](Index inputs) { return (inputs + 2 * pool_padding - c.window) / pool_stride + 1; };
  const std::size_t row_axis = c.axis == 1 ? 2 : 1;
  c.height = outputs(c.shape[row_axis]);
  c.width = outputs(c.shape[row_axis + 1]);
  return resized(c);
}

Array luma_of(const Case& c) { return {Type::u8, {c.shape[0], c.shape[1], c.shape[2]}}; }
Array chroma_of(const Case& c) { return {Type::u8, {c.shape[0], c.shape[1] / 2, c.shape[2] / 2, 2}}; }
Array floats(const Extents& shape) { return {Type::f32, shape}; }

std::vector<Array> inputs_of(const Case& c) {
  using enum Operation;
  const Array first(c.type, c.shape, c.input_window);
  const Array same(c.type, c.shape);
  const Array per_channel(Type::f32, {c.shape[axis_of(c)]});
  switch (c.operation) {
    case add_relu:
    case add:
    case add_sat:
    case quantized_add: return {first, same};
    case gated_gelu: return {first, same, same, same};
    case batch_norm_relu:
    case batch_norm_relu6: return {first, per_channel, per_channel, per_channel, per_channel};
    case residual_layer_norm: return {first, same, per_channel, per_channel};
    case upsample_add: return {first, Array(c.type, resized(c))};
    case preprocess: return {first, per_channel, per_channel};
    case nv12_letterbox:
      return {Array(Type::u8, {c.shape[1], c.shape[2]}, c.input_window),
              Array(Type::u8, {c.shape[1] / 2, c.shape[2] / 2, 2})};
    case pairwise_iou:
    case nearest_centroid:
    case chamfer: return {first, floats({c.others, c.shape[1]})};
    case int8_matvec: return {first, per_channel};
    case group_norm_silu: return {first, Array(c.type, {c.shape[3]}), Array(c.type, {c.shape[3]})};
    case rope: {
      const Array per_position(c.type, {c.shape[1], 1, c.shape[3]});
      return {first, per_position, per_position};
    }
    case separable_filter: return {first, floats({c.window}), floats({c.window})};
    case filter2d: return {first, floats({c.window, c.window})};
    case warp_affine: return {first, floats({2, 3})};
    case remap: return {first, floats({c.height, c.width}), floats({c.height, c.width})};
    case lookup: return {first, Array(c.type, {256})};
    case nv12_crops: return {luma_of(c), chroma_of(c), floats({c.shape[0], c.boxes, 4}), per_channel, per_channel};
    case nv12_to_tensor:
    case turned_nv12_to_tensor:
    case nv12_to_bgr_tensor: return {luma_of(c), chroma_of(c), per_channel, per_channel};
    case yuyv_to_tensor: return {Array(Type::u8, {c.shape[0], c.shape[1], c.shape[2], 2}), per_channel, per_channel};
    case bayer_to_tensor: return {luma_of(c), per_channel, per_channel};
    default: return {first};
  }
}

Array output_of(const Case& c) {
  using enum Operation;
  const Type sum_type = c.type == Type::f32 || c.type == Type::f16 ? c.type : Type::i64;
  switch (c.operation) {
    case sum: {
      Extents kept = c.shape;
      kept.erase(kept.begin() + static_cast<Index>(axis_of(c)));
      return {sum_type, kept};
    }
    case total: return {sum_type, {}};
    case pairwise_iou: return floats({c.shape[0], c.others});
    case nearest_centroid: return {Type::i64, {c.shape[0]}};
    case chamfer:
    case int8_matvec:
    case entropy: return floats({c.shape[0]});
    case upsample_argmax: return {Type::i64, {c.shape[0], c.height, c.width}};
    case laplacian: return floats({c.shape[0], c.shape[1] - 2, c.shape[2] - 2});
    case column_sum: return floats({c.shape[1]});
    case resize:
    case bicubic_resize:
    case antialias_bilinear:
    case antialias_bicubic:
    case upsample_add:
    case warp_affine:
    case remap: return {c.type, resized(c)};
    case max_pool: return {c.type, pooled(c)};
    case nv12_crops: return floats({c.shape[0], c.boxes, c.shape[3], c.height, c.width});
    case preprocess:
    case antialias_to_tensor:
    case letterbox:
    case nv12_letterbox:
    case nv12_to_tensor:
    case turned_nv12_to_tensor:
    case nv12_to_bgr_tensor:
    case yuyv_to_tensor:
    case bayer_to_tensor: return floats({c.shape[0], c.shape[3], c.height, c.width});
    case histogram:
    case smooth_histogram: return {Type::i64, {byte_values}};
    case integral: return {Type::i64, c.shape};
    case narrow_integral: return {Type::i32, c.shape};
    case top_k: return {c.type, {c.shape[0], c.kept}};
    case detector_decode: return floats({c.shape[0], c.kept, box_fields});
    default: return {c.type, c.shape, c.output_window};
  }
}

std::vector<Array> further_outputs_of(const Case& c) {
  using enum Operation;
  const Extents kept{c.shape[0], c.kept};
  switch (c.operation) {
    case top_k: return {Array(Type::i64, kept)};
    case sort_with_indices: return {Array(Type::i64, c.shape)};
    case detector_decode: return {floats(kept), Array(Type::i64, kept), Array(Type::i64, {c.shape[0]})};
    default: return {};
  }
}

}  // namespace

Problem::Problem(const Case& description)
    : Case(description),
      inputs(inputs_of(description)),
      output(output_of(description)),
      further_outputs(further_outputs_of(description)) {}

void Problem::generate() {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Per-channel inputs include variances and divisors, so they are positive. The rest have a mean that is not zero.
    const bool per_channel = inputs[i].shape().size() < shape.size();
    const auto seed = static_cast<std::uint32_t>(std::hash<std::string>{}(name + std::to_string(i)));
    inputs[i].allocate();
    inputs[i].randomize(seed, per_channel ? 0.2F : -2.0F, per_channel ? 1.5F : 3.0F);
  }
  arrange_scene(*this);
  output.allocate();
  for (Array& further : further_outputs) further.allocate();
}

std::vector<Array> Problem::outputs() const {
  std::vector<Array> all{output};
  all.insert(all.end(), further_outputs.begin(), further_outputs.end());
  return all;
}

Index Problem::bytes() const {
  Index total = 0;
  for (const Array& result : outputs()) total += result.moved_bytes();
  for (const Array& input : inputs) total += input.moved_bytes();
  return total;
}

Rows Problem::rows() const {
  if (operation == Operation::total) return {1, product(shape), 1};
  if (operation == Operation::instance_norm || operation == Operation::instance_norm_relu) {
    if (channels_first()) return {shape[0] * shape[1], shape[2] * shape[3], 1};
    return {shape[0], shape[1] * shape[2], shape[3]};
  }
  const auto at = shape.begin() + static_cast<Index>(axis_of(*this));
  return {product(Extents(shape.begin(), at)), *at, product(Extents(at + 1, shape.end()))};
}

}  // namespace bench
