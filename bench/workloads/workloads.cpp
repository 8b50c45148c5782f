#include "workloads/workloads.hpp"

#include <stdexcept>

namespace bench {
namespace {

struct Definition {
  std::string name;
  Operation operation;
  Extents gpu;
  Extents large;
  Extents l2;  // all its data fits in 512 KB
  Type type = Type::f32;
  int axis = -1;
};

std::vector<Definition> definitions() {
  using enum Operation;
  using enum Type;
  return {
      {"add_relu", add_relu, {1 << 26}, {1 << 24}, {1 << 15}},
      {"add_relu_f16", add_relu, {1 << 26}, {1 << 24}, {1 << 16}, f16},
      {"gated_gelu", gated_gelu, {1 << 26}, {1 << 24}, {1 << 14}},
      {"batch_norm_relu6", batch_norm_relu6, {64, 64, 128, 128}, {8, 64, 112, 112}, {1, 16, 56, 56}, f32, 1},
      {"instance_norm_nchw", instance_norm_relu, {64, 64, 128, 128}, {16, 64, 128, 128}, {1, 12, 64, 64}, f32, 1},
      {"instance_norm_nhwc", instance_norm_relu, {64, 128, 128, 64}, {16, 128, 128, 64}, {1, 28, 28, 64}},
      {"instance_norm_big", instance_norm_relu, {1, 32, 1080, 1920}, {1, 8, 1080, 1920}, {1, 2, 120, 216}, f32, 1},
      {"l2_rows", l2_normalize, {65536, 768}, {16384, 768}, {64, 768}},
      {"l2_channels", l2_normalize, {32, 512, 64, 64}, {8, 512, 64, 64}, {1, 192, 16, 16}, f32, 1},
      {"residual_layer_norm", residual_layer_norm, {16384, 4096}, {8192, 1024}, {32, 1024}},
      {"softmax", softmax, {65536, 1024}, {8192, 1024}, {48, 1024}},
      {"upsample_add", upsample_add, {16, 64, 128, 128}, {2, 64, 128, 128}, {1, 3, 64, 64}, f32, 1},
      {"preprocess", preprocess, {32, 1080, 1920, 3}, {1, 1080, 1920, 3}, {}, u8},
      {"small", add_relu, {1024}, {64}, {}},
  };
}

Case case_of(const Definition& definition, const Extents& shape) {
  Case result{definition.name, definition.operation, shape, definition.type, definition.axis};
  if (definition.operation == Operation::upsample_add) {
    result.height = 2 * shape[2];
    result.width = 2 * shape[3];
  } else if (definition.operation == Operation::preprocess) {
    result.height = 384;
    result.width = 640;
  }
  return result;
}

}  // namespace

std::vector<Workload> select_workloads(const Options& options, const std::vector<std::string>& default_sizes) {
  std::vector<std::string> names;
  for (const Definition& definition : definitions()) names.push_back(definition.name);
  names = options.filtered(names);

  std::vector<Workload> workloads;
  for (const std::string& size : options.sizes.empty() ? default_sizes : options.sizes) {
    for (const Definition& definition : definitions()) {
      const Extents& shape = size == "gpu" ? definition.gpu : size == "large" ? definition.large : definition.l2;
      if (contains(names, definition.name) && !shape.empty()) workloads.push_back({case_of(definition, shape), size});
    }
  }
  if (workloads.empty()) throw std::invalid_argument("--size: preprocess and small have no l2 size");
  return workloads;
}

}  // namespace bench
