// The AArch64 program whose instructions neon_count.py counts.
//   PROGRAM                 lists each row: name, elements, Arm Compute Library's figure, Sinter's target
//   PROGRAM NAME check      checks the row against the float64 reference
//   PROGRAM NAME CALLS      sets the row up and calls it that many times
#include <algorithm>
#include <cstdio>
#include <exception>

#include "harness/expressions.hpp"
#include "harness/reference.hpp"
#include "harness/vision_reference.hpp"
#include "vision/expressions.hpp"

namespace bench {
namespace {

using std::uint8_t;

struct CountedRow : Case {
  /// Instructions per output element, or 0 if there is no figure. Arm Compute Library's are of its release 24.11,
  /// counted the same way.
  double arm_compute_library = 0;
  double target = 0;
};

std::vector<CountedRow> counted_rows() {
  using enum Operation;
  using enum Type;
  const auto filtering = [](const char* name, Operation operation, Index window) {
    return Case{.name = name, .operation = operation, .shape = {1, 120, 320, 3}, .type = u8, .window = window};
  };
  return {
      {{"add_relu", add_relu, {1, 28, 28, 64}}, 3.83, 1.4},
      {{"batch_norm_relu", batch_norm_relu, {1, 28, 28, 64}}, 8.28, 2.4},
      {{"instance_norm", instance_norm, {1, 16, 64, 64}, f32, 1}, 4.77, 2.7},
      {{"l2_normalize", l2_normalize, {64, 768}}, 3.95, 1.7},
      {{"resize_u8", resize, {1, 90, 120, 3}, u8, -1, 64, 64}, 30.05, 12},
      {{"resize_f32", resize, {1, 28, 28, 32}, f32, -1, 40, 40}, 5.27, 3.0},
      // Scalar code would show in these as several instructions for each element that is read.
      {{"add_relu_f16", add_relu, {1, 28, 28, 64}, f16}},
      {{"add_sat_u8", add_sat, {1, 28, 28, 64}, u8}},
      {{"quantized_add_u8", quantized_add, {1, 28, 28, 64}, u8}},
      {{"batch_norm_3_channels", batch_norm_relu, {1, 128, 128, 3}}},
      {{"transpose", identity, {192, 256}, f32, -1, 0, 0, {.order = Order::transposed}}},
      {{"to_nchw_3_channels", identity, {1, 3, 128, 128}, f32, -1, 0, 0, {.order = Order::to_nchw}}},
      {{"preprocess", preprocess, {1, 90, 120, 3}, u8, -1, 64, 64}},
      {{"letterbox_nv12", nv12_letterbox, {1, 90, 120, 3}, u8, -1, 64, 64}},
      {{"antialias_bilinear", antialias_bilinear, {1, 90, 120, 3}, u8, -1, 64, 64}},
      {filtering("gaussian_5", gaussian_blur, 5)},
      {filtering("dilate_3", dilate, 3)},
      {filtering("box_15", box_blur, 15)},
      {{.name = "max_pool_nchw", .operation = max_pool, .shape = {1, 8, 112, 112}, .axis = 1, .window = 3}},
      {{.name = "max_pool_nhwc", .operation = max_pool, .shape = {1, 40, 40, 64}, .window = 3}},
      {{"warp_affine", warp_affine, {1, 90, 160, 3}, u8, -1, 90, 160}},
      {{"crops_nv12", nv12_crops, {1, 540, 960, 3}, u8, -1, 56, 56, {}, {}, 0, 4}},
      {{"letterbox_bayer", bayer_to_tensor, {1, 90, 120, 3}, u8, -1, 64, 64}},
      {{"letterbox_yuyv", yuyv_to_tensor, {1, 180, 240, 3}, u8, -1, 64, 64}},
      {filtering("sobel_3", separable_filter, 3)},
      {filtering("sobel_3_filter2d", filter2d, 3)},
      {{"remap", remap, {1, 90, 160, 3}, u8, -1, 90, 160}},
      {{"lookup_table", lookup, {1, 120, 320, 3}, u8}},
      {{"integral", integral, {1, 120, 320}, u8}},
      {{"sort_rows", sort, {8, 1024}}},
      {{"histogram", histogram, {1, 120, 320}, u8}},
      {{.name = "top_40_of_50257", .operation = top_k, .shape = {1, 50257}, .kept = 40}},
      {{.name = "detector_decode", .operation = detector_decode, .shape = {1, 84, 8400}, .kept = 300}},
  };
}

using CountedRepertoire =
    Repertoire<Entry<Operation::add_relu>, Entry<Operation::batch_norm_relu>, Entry<Operation::instance_norm>,
               Entry<Operation::l2_normalize>, Entry<Operation::resize, uint8_t>, Entry<Operation::resize>,
               Entry<Operation::add_relu, sinter::float16>, Entry<Operation::add_sat, uint8_t>,
               Entry<Operation::quantized_add, uint8_t>, Entry<Operation::identity>,
               Entry<Operation::preprocess, uint8_t>, Entry<Operation::nv12_letterbox, uint8_t>,
               Entry<Operation::antialias_bilinear, uint8_t>>;

void list_rows() {
  for (const CountedRow& row : counted_rows()) {
    // A selection reads far more than it gives, so its count is for each element that it reads.
    const Problem problem(row);
    const Index elements = is_selection(row.operation) ? problem.inputs[0].size() : problem.output.size();
    std::printf("%s %s %g %g\n", row.name.c_str(), std::to_string(elements).c_str(), row.arm_compute_library,
                row.target);
  }
}

void run_row(const std::string& name, const std::string& action) {
  const std::vector<CountedRow> rows = counted_rows();
  const auto row = std::find_if(rows.begin(), rows.end(), [&](const CountedRow& other) { return other.name == name; });
  if (row == rows.end()) throw std::invalid_argument("there is no such row; run with no arguments to list them");
  Problem problem(*row);
  problem.generate();
  const sinter::Device cpu = sinter::Device::cpu();
  const Run run = is_selection(problem.operation) ? selection_run(problem, cpu)
                  : is_vision(problem.operation)  ? vision_run(problem, cpu)
                                                  : CountedRepertoire::run(problem, cpu);
  if (action == "check") return Reference(problem).check(run);
  for (int calls = std::stoi(action); calls > 0; --calls) run.call();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc != 3) {
    bench::list_rows();
    return 0;
  }
  try {
    bench::run_row(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "FAILED %s: %s\n", argv[1], error.what());
    return 1;
  }
}
