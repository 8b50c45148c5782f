// The rows of the vision suite. torch_vision.py and torch_selection.py have the same for PyTorch.
#include "workloads/workloads.hpp"

namespace bench {

std::vector<Case> vision_cases(const std::string& size) {
  using enum Operation;
  if (size == "l2") return {};
  const Extents frames{size == "gpu" ? 16 : 1, 1080, 1920, 3};
  const auto windowed = [&](const char* name, Operation operation, Index window) {
    return Case{.name = name, .operation = operation, .shape = frames, .type = Type::u8, .window = window};
  };
  const auto resampled = [&](const char* name, Operation operation, Index height, Index width, Index boxes = 0) {
    return Case{name, operation, frames, Type::u8, -1, height, width, {}, {}, 0, boxes};
  };
  const auto pooled = [](const char* name, const Extents& shape, int channel_axis) {
    return Case{.name = name, .operation = max_pool, .shape = shape, .axis = channel_axis, .window = 3};
  };

  std::vector<Case> cases{
      windowed("gaussian_5", gaussian_blur, 5),
      windowed("sobel_3", separable_filter, 3),
      windowed("sobel_3_filter2d", filter2d, 3),
      windowed("dilate_3", dilate, 3),
      windowed("box_15", box_blur, 15),
      windowed("dilate_15", dilate, 15),
      windowed("box_61", box_blur, 61),
      windowed("dilate_61", dilate, 61),
      pooled("max_pool_nchw", {8, 64, 112, 112}, 1),
      pooled("max_pool_nhwc", {8, 112, 112, 64}, -1),
      resampled("warp_affine", warp_affine, 1080, 1920),
      resampled("remap", remap, 1080, 1920),
      resampled("crops_nv12", nv12_crops, 112, 112, 16),
      resampled("letterbox_nv12", nv12_to_tensor, 640, 640),
      resampled("letterbox_yuyv", yuyv_to_tensor, 640, 640),
      resampled("letterbox_bayer", bayer_to_tensor, 640, 640),
      resampled("letterbox_nv12_rot90", turned_nv12_to_tensor, 640, 640),
      resampled("letterbox_nv12_bgr", nv12_to_bgr_tensor, 640, 640),
      {"lookup_table", lookup, frames, Type::u8},
  };
  if (size == "gpu") {
    // A batch of 8 fits a large GPU's cache, and takes little longer than a launch.
    cases.push_back(pooled("max_pool_nchw_128", {128, 64, 112, 112}, 1));
    cases.push_back(pooled("max_pool_nhwc_128", {128, 112, 112, 64}, -1));
  }
  return cases;
}

std::vector<Case> selection_cases(const std::string& size) {
  using enum Operation;
  if (size == "l2") return {};
  const Extents gray_frames{size == "gpu" ? 16 : 1, 1080, 1920};
  const auto keeping = [](const char* name, Operation operation, const Extents& shape, Index kept) {
    return Case{.name = name, .operation = operation, .shape = shape, .kept = kept};
  };
  return {
      {"histogram", histogram, gray_frames, Type::u8},
      {"histogram_smooth", smooth_histogram, gray_frames, Type::u8},
      {"integral", integral, gray_frames, Type::u8},
      {"integral_i32", narrow_integral, gray_frames, Type::u8},
      keeping("top_300_of_8400", top_k, {1, 8400}, 300),
      keeping("top_40_of_50257", top_k, {1, 50257}, 40),
      // A processor learns the branches that one row takes, call after call. It cannot learn those of 64.
      keeping("top_300_of_8400_x64", top_k, {64, 8400}, 300),
      keeping("top_40_of_50257_x64", top_k, {64, 50257}, 40),
      {"sort_rows", sort, {4096, 1024}},
      {"sort_rows_indices", sort_with_indices, {4096, 1024}},
      {"sort_long", sort, {1, 1 << 22}},
      {"sort_long_indices", sort_with_indices, {1, 1 << 22}},
      keeping("detector_decode", detector_decode, {1, 84, 8400}, 300),
  };
}

}  // namespace bench
