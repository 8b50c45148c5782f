#include "sweep/cases.hpp"

#include <algorithm>
#include <utility>

namespace bench {
namespace {

using Op = Operation;

Variant variant(std::string name, Operation operation, Extents shape, Type type = Type::f32, int axis = -1) {
  return {{std::move(name), operation, std::move(shape), type, axis}};
}

Variant reading(Window window, Variant base) {
  base.input_window = window;
  return base;
}

Variant writing(Window window, Variant base) {
  base.output_window = window;
  return base;
}

Variant resized_to(Index height, Index width, Variant base) {
  base.height = height;
  base.width = width;
  return base;
}

/// Builds shapes of about the same number of bytes.
struct Budget {
  Index floats;
  Index image_side;

  Extents rows(Index length, Index per_float = 1) const { return {floats * per_float / length, length}; }
  Index images(Index channels, Index per_float = 1) const {
    return std::max<Index>(floats * per_float / (image_side * image_side * channels), 1);
  }
  Extents nhwc(Index channels, Index per_float = 1) const {
    return {images(channels, per_float), image_side, image_side, channels};
  }
  Extents nchw(Index channels, Index trim = 0) const {
    return {images(channels), channels, image_side - trim, image_side - trim};
  }
};

constexpr Window one_along{.before = 1};
constexpr Window inset{.before = 1, .after = 2};
constexpr Window swapped{.order = Order::transposed};

void add_elementwise(std::vector<Group>& groups, Budget budget) {
  const Index n = budget.floats;
  const Index side = budget.image_side * 4;
  groups.push_back({
      variant("add_relu", Op::add_relu, {n}),
      variant("add_relu_odd", Op::add_relu, {n - 3}),
      reading(one_along, variant("add_relu_unaligned", Op::add_relu, {n})),
      writing(one_along, variant("add_relu_unaligned_output", Op::add_relu, {n})),
      reading(inset, variant("add_relu_sliced_1001", Op::add_relu, budget.rows(1001))),
      reading({.after = 1}, variant("add_relu_sliced_3_of_4", Op::add_relu, budget.rows(3))),
      reading({.step = 2}, variant("add_relu_stepped", Op::add_relu, {n})),
      reading(swapped, variant("add_relu_transposed", Op::add_relu, budget.rows(side))),
      variant("add_relu_f16", Op::add_relu, {2 * n}, Type::f16),
      reading(one_along, variant("add_relu_f16_unaligned", Op::add_relu, {2 * n - 3}, Type::f16)),
      variant("add_u8", Op::add, {4 * n}, Type::u8),
      reading(one_along, variant("add_i8_unaligned", Op::add, {4 * n - 3}, Type::i8)),
      variant("add_sat_u8", Op::add_sat, {4 * n}, Type::u8),
      variant("add_sat_i8", Op::add_sat, {4 * n}, Type::i8),
      variant("add_sat_i16", Op::add_sat, {2 * n}, Type::i16),
      variant("quantized_add_u8", Op::quantized_add, {4 * n}, Type::u8),
      variant("quantized_add_i8", Op::quantized_add, {4 * n}, Type::i8),
  });
  groups.push_back({
      variant("assign", Op::identity, {n}),
      reading(swapped, variant("transpose", Op::identity, budget.rows(side))),
      reading(swapped, variant("transpose_odd", Op::identity, budget.rows(side - 3))),
      reading(swapped, variant("transpose_u8", Op::identity, budget.rows(side, 4), Type::u8)),
      reading({.order = Order::to_nchw}, variant("to_nchw_3", Op::identity, budget.nchw(3))),
      reading({.order = Order::to_nhwc}, variant("to_nhwc_3", Op::identity, budget.nhwc(3))),
      reading({.order = Order::to_nchw}, variant("to_nchw_32", Op::identity, budget.nchw(32))),
  });
}

void add_rows(std::vector<Group>& groups, Budget budget) {
  const auto pairs = [&](const std::string& name, Operation operation,
                         const std::vector<std::pair<Index, Index>>& all) {
    for (const auto& [aligned, odd] : all) {
      if (aligned > budget.floats) continue;
      groups.push_back({variant(name + std::to_string(aligned), operation, budget.rows(aligned)),
                        variant(name + std::to_string(odd), operation, budget.rows(odd))});
    }
  };
  pairs("l2_rows_", Op::l2_normalize, {{4, 3}});
  pairs("layer_norm_", Op::residual_layer_norm, {{16, 17}, {128, 100}, {4096, 4099}, {1 << 20, 1000003}});
  pairs("softmax_", Op::softmax, {{8, 10}, {1024, 1001}, {65536, 50257}});
  pairs("sum_rows_", Op::sum, {{4, 3}, {1 << 20, 1000003}});

  groups.push_back({
      variant("layer_norm_1024", Op::residual_layer_norm, budget.rows(1024)),
      variant("layer_norm_1001", Op::residual_layer_norm, budget.rows(1001)),
      reading(inset, variant("layer_norm_sliced", Op::residual_layer_norm, budget.rows(1024))),
      reading(swapped, variant("layer_norm_transposed", Op::residual_layer_norm, budget.rows(1024))),
  });
  groups.push_back({
      variant("sum_rows_1024", Op::sum, budget.rows(1024)),
      variant("sum_columns_1001", Op::sum, budget.rows(1001), Type::f32, 0),
      variant("sum_all", Op::total, {budget.floats}),
      reading(one_along, variant("sum_all_unaligned", Op::total, {budget.floats - 3})),
      variant("sum_all_u8", Op::total, {4 * budget.floats}, Type::u8),
  });
}

void add_images(std::vector<Group>& groups, Budget budget) {
  for (const auto& [name, operation] : {std::pair<std::string, Operation>{"batch_norm", Op::batch_norm_relu6},
                                        std::pair<std::string, Operation>{"instance_norm", Op::instance_norm_relu}}) {
    groups.push_back(
        {variant(name + "_nhwc_4", operation, budget.nhwc(4)), variant(name + "_nhwc_3", operation, budget.nhwc(3))});
    groups.push_back({variant(name + "_nchw", operation, budget.nchw(16), Type::f32, 1),
                      variant(name + "_nchw_odd", operation, budget.nchw(16, 3), Type::f32, 1)});
  }
  const Index side = budget.image_side * 3 / 4;
  groups.push_back({resized_to(side, side, variant("resize_nhwc_4", Op::resize, budget.nhwc(4))),
                    resized_to(side, side, variant("resize_nhwc_3", Op::resize, budget.nhwc(3)))});
  groups.push_back({resized_to(side, side, variant("resize_u8_nhwc_4", Op::resize, budget.nhwc(4, 4), Type::u8)),
                    resized_to(side, side, variant("resize_u8_nhwc_3", Op::resize, budget.nhwc(3, 4), Type::u8))});
}

void add_camera_frames(std::vector<Group>& groups) {
  const auto frame = [](const char* name, Operation operation, Index side) {
    return resized_to(side, side, variant(name, operation, {1, 1080, 1920, 3}, Type::u8));
  };
  groups.push_back({frame("letterbox_rgb", Op::letterbox, 640),
                    reading({.after = 128}, frame("letterbox_nv12", Op::nv12_letterbox, 640))});
  // These have no baseline here. They are compared with Pillow, which pillow_peer.py times.
  groups.push_back({frame("antialias_bilinear", Op::antialias_bilinear, 224)});
  groups.push_back({frame("antialias_bicubic", Op::antialias_bicubic, 224)});
}

void add_scaling(std::vector<Group>& groups) {
  const auto two_threads = [&](const std::string& name, Operation operation, Index count, double limit) {
    const std::string prefix = name + "_" + std::to_string(count);
    groups.push_back({{{prefix + "_1_thread", operation, {count}}, limit, 1},
                      {{prefix + "_2_threads", operation, {count}}, limit, 2}});
  };
  two_threads("gated_gelu", Op::gated_gelu, 1 << 22, 1 / 1.7);
  constexpr double no_slower_but_for_noise = 1.05;
  for (const Index count : {1 << 6, 1 << 12, 1 << 15, 1 << 17, 1 << 19}) {
    two_threads("add_relu", Op::add_relu, count, no_slower_but_for_noise);
  }

  groups.push_back({variant("rows_x1", Op::residual_layer_norm, {4096, 1024}),
                    variant("rows_x10", Op::residual_layer_norm, {40960, 1024})});
  groups.push_back({variant("planes_x1", Op::instance_norm_relu, {1, 4, 1024, 1024}, Type::f32, 1),
                    variant("planes_x10", Op::instance_norm_relu, {1, 4, 10240, 1024}, Type::f32, 1)});
}

}  // namespace

std::vector<Group> sweep_groups(const std::string& size, bool on_cpu) {
  const Budget budget = size == "gpu"  ? Budget{1 << 25, 256}
                        : size == "l2" ? Budget{1 << 15, 32}
                                       : Budget{1 << 22, 128};
  std::vector<Group> groups;
  add_elementwise(groups, budget);
  add_rows(groups, budget);
  add_images(groups, budget);
  if (on_cpu && size == "large") {
    add_camera_frames(groups);
    add_scaling(groups);
  }
  return groups;
}

}  // namespace bench
