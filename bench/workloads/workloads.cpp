#include "workloads/workloads.hpp"

#include <stdexcept>

#include "harness/vision_reference.hpp"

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

std::vector<Case> core_cases(const std::string& size) {
  std::vector<Case> cases;
  for (const Definition& definition : definitions()) {
    const Extents& shape = size == "gpu" ? definition.gpu : size == "large" ? definition.large : definition.l2;
    if (!shape.empty()) cases.push_back(case_of(definition, shape));
  }
  return cases;
}

std::vector<Case> cases_of(Suite suite, const std::string& size) {
  if (suite == Suite::wider) return wider_cases(size);
  if (suite == Suite::selection) return selection_cases(size);
  return suite == Suite::vision ? vision_cases(size) : core_cases(size);
}

std::vector<Suite> select_suites(const Options& options, std::vector<Suite> suites) {
  std::vector<std::string> names;
  for (const Suite suite : suites) {
    if (!contains(names, name_of(suite))) names.push_back(name_of(suite));
    if (suite == Suite::selection) names.emplace_back("selection");
  }
  names = options.chosen_suites(names);
  std::erase_if(suites, [&](Suite suite) {
    return !contains(names, name_of(suite)) && !(suite == Suite::selection && contains(names, "selection"));
  });
  return suites;
}

}  // namespace

Suite suite_of(const Case& description) {
  if (is_wider(description.operation)) return Suite::wider;
  if (is_selection(description.operation)) return Suite::selection;
  return is_vision(description.operation) ? Suite::vision : Suite::core;
}

std::string name_of(Suite suite) {
  if (suite == Suite::wider) return "wider";
  return suite == Suite::core ? "core" : "vision";
}

std::vector<Workload> select_workloads(const Options& options, const std::vector<Suite>& suites,
                                       const std::vector<std::string>& default_sizes) {
  const std::vector<Suite> selected = select_suites(options, suites);
  std::vector<std::string> names;
  for (const Suite suite : selected) {
    // Every workload has this size.
    for (const Case& description : cases_of(suite, "gpu")) names.push_back(description.name);
  }
  names = options.filtered(names);

  std::vector<Workload> workloads;
  for (const Suite suite : selected) {
    for (const std::string& size : options.sizes.empty() ? default_sizes : options.sizes) {
      for (const Case& description : cases_of(suite, size)) {
        if (contains(names, description.name)) workloads.push_back({description, size});
      }
    }
  }
  if (workloads.empty()) throw std::invalid_argument("--size: these workloads have no such size; all have gpu");
  return workloads;
}

}  // namespace bench
