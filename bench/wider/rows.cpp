// The rows of the wider suite. torch_wider.py has the same for PyTorch.
#include "workloads/workloads.hpp"

namespace bench {

std::vector<Case> wider_cases(const std::string& size) {
  using enum Operation;
  if (size == "l2") return {};
  const auto paired = [](const char* name, Operation operation, const Extents& shape, Index others) {
    return Case{.name = name, .operation = operation, .shape = shape, .others = others};
  };
  std::vector<Case> cases{
      paired("iou", pairwise_iou, {8400, box_fields}, 8400),
      paired("nearest_centroid", nearest_centroid, {16384, 64}, 256),
      paired("chamfer", chamfer, {8192, 3}, 8192),
      {"int8_matvec", int8_matvec, {49152, 4096}, Type::i8},
      {"antialias_4k", antialias_to_tensor, {8, 2160, 3840, 3}, Type::u8, -1, 224, 224},
      {"bicubic_up", bicubic_resize, {8, 3, 540, 960}, Type::f32, 1, 1080, 1920},
      {"upsample_argmax", upsample_argmax, {8, 21, 256, 256}, Type::f32, 1, 1024, 1024},
      {"laplacian", laplacian, {24, 1080, 1920}},
      {"group_norm_nhwc", group_norm_silu, {8, 128, 128, 320}, Type::f16},
      {"entropy", entropy, {1024, 50257}},
      {"column_sum", column_sum, {65536, 1000}},
      {"rope", rope, {8, 2048, 32, 128}, Type::f16},
  };
  if (size != "gpu") {
    for (Case& description : cases) description.shape[0] /= 8;
  }
  return cases;
}

}  // namespace bench
