// The contents of an Explanation.
#pragma once

#include <sinter/eval/compiled_plan.hpp>
#include <sinter/eval/control.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail {

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Explanation explain_sources(const char* op, std::span<const Operand> sources) {
  const DefaultFloatMode mode;
  Backend* backend = nullptr;
  for (const Operand& source : sources) backend = common_backend(op, backend, source->backend());
  if (backend == nullptr) backend = &backend_of(default_device());
  List<Assignment> assignments;
  for (const Operand& source : sources)
    assignments.push_back({placeholder(backend, source->type, source->shape), source});
  StatementReader read{Statement(op, *backend, assignments)};

  Explanation report;
  report.device_ = backend->name();
  bool has_output = false;
  for (const Stage& stage : plan_stages(read.graph, read.attachments, *backend).list) {
    const TraceLabel label = label_of(stage, read.attachments);
    const Shape& shape = stage.writes[0].shape;
    const std::vector<std::string> launches =
        stage.is_call() ? std::vector{format("// {}: a library call that gives {}\n", {label.name, shape})}
                        : backend->sources(op, stage.kernel, read.attachments);
    for (const std::string& launch : launches) report.source_ += "\n" + launch;
    report.kernel_count_ += static_cast<int>(launches.size());
    report.bytes_moved_ += label.bytes;
    if (stage.is_amended) continue;
    if (stage.reason != nullptr) {
      std::string_view name = read.attachments.name_of(stage.attachment);
      if (name.empty()) name = label.name;
      report.splits_.push_back(format("{} of shape {} is kept in memory, because {}", {name, shape, stage.reason}));
    } else if (std::exchange(has_output, true)) {
      report.splits_.push_back(format("the output of shape {} does not fit the same pass as those before it", {shape}));
    }
    if (launches.size() > 1 && !stage.kernel.has_row_operation()) {
      report.splits_.push_back(
          format("rows of {} elements are too few and long for a work-group each, so partial results come first",
                 {stage.kernel.count(stage.kernel.reduced)}));
    }
  }
  return report;
}

}  // namespace sinter::inline SINTER_ABI::detail

#include <sinter/core/restore_optimization.hpp>
