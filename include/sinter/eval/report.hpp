// The contents of an Explanation.
#pragma once

#include <sinter/eval/control.hpp>
#include <sinter/eval/program.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline Axes listed(AxisSet set) {
  Axes axes;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (contains(set, axis)) axes.push_back(axis);
  }
  return axes;
}

/// A step that has no OpenCL C, as a list of its values.
inline std::string outline(const Step& step) {
  if (step.call != nullptr) return format("// {}: a library call that gives {}\n", {step.op, step.call->shape});
  constexpr std::array kinds = {"load", "parameter", "iota", "map", "reduce", "variance", "resample", "concat", "take"};
  const Kernel& kernel = step.kernel;
  std::string text =
      format("// One fused pass over {}", {Shape(kernel.extents.begin(), kernel.extents.begin() + kernel.rank)});
  text += kernel.reduced != 0 ? format(", reducing axes {}\n", {listed(kernel.reduced)}) : "\n";
  int number = 0;
  for (const Value& value : kernel.values) {
    std::string inputs;
    for (const int input : value.inputs) inputs += format(inputs.empty() ? "v{}" : ", v{}", {input});
    text += format("{} v{} = {}({});", {value.type, number++, kinds[static_cast<std::size_t>(value.kind)], inputs});
    // A map is many operators, and its node is named after whatever reads it.
    text += value.node != nullptr && value.kind != Value::Kind::map ? format("  // {}\n", {value.node->op}) : "\n";
  }
  for (const Store& store : kernel.stores) text += format("store(v{});\n", {store.value});
  return text;
}

inline Index bytes_moved_by(const Step& step) {
  Index bytes = 0;
  for (const Operand& output : step.outputs) bytes += output->size * size_of(output->type);
  for (auto read = step.reads.begin(); read != step.reads.end(); ++read) {
    const Window& window = *read->window;
    Index count = 1;
    for (int axis = 0; axis < window.shape.rank(); ++axis) count *= window.strides[axis] != 0 ? window.shape[axis] : 1;
    if (read->value >= 0) {
      if (std::any_of(step.reads.begin(), read, [&](const Read& earlier) { return earlier.value == read->value; }))
        continue;
      const AxisSet axes = step.kernel.values[read->value].axes;
      if (axes >> max_rank == 0) count = std::min(count, step.kernel.count(axes));
    }
    bytes += count * size_of(window.type);
  }
  return bytes;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Explanation explain_sources(const char* op, std::span<const Operand> sources) {
  const DefaultFloatMode mode;
  Backend* backend = nullptr;
  for (const Operand& source : sources) backend = common_backend(op, backend, source->backend());
  if (backend == nullptr) backend = &backend_of(default_device());
  List<Assignment> assignments;
  for (const Operand& source : sources)
    assignments.push_back({placeholder(backend, source->type, source->shape), source});
  PlanTarget target = target_for(*backend);
  target.allocates = false;

  Explanation report;
  report.device_ = backend->name();
  const Planner planner(op, target, assignments);
  bool has_output = false;
  for (const Step& step : planner.steps) {
    std::vector<std::string> launches = sources_of(step);
    if (launches.empty()) launches.push_back(outline(step));
    for (const std::string& launch : launches) report.source_ += "\n" + launch;
    report.kernel_count_ += static_cast<int>(launches.size());
    report.bytes_moved_ += bytes_moved_by(step);
    if (step.reason != nullptr) {
      report.splits_.push_back(
          format("{} of shape {} is kept in memory, because {}", {step.op, step.outputs[0]->shape, step.reason}));
    } else if (std::exchange(has_output, true)) {
      report.splits_.push_back(
          format("the output of shape {} does not fit the same pass as those before it", {step.outputs[0]->shape}));
    }
    if (launches.size() > 1) {
      report.splits_.push_back(
          format("rows of {} elements are too few and long for a work-group each, so partial results come first",
                 {step.kernel.count(step.kernel.reduced)}));
    }
  }
  return report;
}

}  // namespace sinter::inline SINTER_ABI::detail
