// Checks assignments, and runs them through the plan cache or adds them to a Plan.
#pragma once

#include <sinter/cpu/dense.hpp>
#include <sinter/eval/assigner.hpp>
#include <sinter/eval/plan_cache.hpp>
#include <sinter/eval/prepared.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Checks their shapes and devices, and gives their device, if any.
inline Backend* check_assignments(const char* op, std::span<const Assignment> assignments) {
  Backend* backend = nullptr;
  for (const auto& [destination, source] : assignments) {
    check_assignable(op, *destination, *source);
    backend = common_backend(op, backend, destination->backend());
  }
  return backend;
}

/// Whether making a node of `parts` and assigning it would pass every check, and have something to write.
inline bool is_plain_assignment(const Window& destination, const MapParts& parts) {
  const auto is_plain = [&](const Operand& input) {
    const Source& source = *input->source;
    return source.has_data && source.depth < max_expression_depth &&
           (source.backend == nullptr || source.backend == destination.backend());
  };
  return destination.source->has_data && std::all_of(parts.inputs.begin(), parts.inputs.end(), is_plain) &&
         broadcasts_to(parts.shape, destination.shape);
}

inline void run_or_record(const char* op, Statement&& statement) {
  if (BoundPlan* const plan = BoundPlan::being_recorded()) return plan->append(statement);
  statement.read_parameters(op);
  PlanCache::run(op, statement);
}

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY void run_assignments(const char* op, std::span<const Assignment> assignments) {
  const DefaultFloatMode mode;
  Backend* backend = check_assignments(op, assignments);
  // Inside validate() there is nothing to write, and the checks are all that is wanted.
  const auto lacks_memory = [](const Assignment& assignment) { return !assignment.destination->source->has_data; };
  if (std::any_of(assignments.begin(), assignments.end(), lacks_memory)) {
    for (const auto& [destination, source] : assignments) check_distinct(op, destination->shape, destination->strides);
    return;
  }
  for (const Assignment& assignment : assignments) check_not_placeholder(op, *assignment.source->source);
  run_or_record(op, Statement(op, *backend, assignments));
}

SINTER_ENTRY Ref<Prepared> prepare_assignments(std::span<const Assignment> assignments) {
  const DefaultFloatMode mode;
  constexpr const char* op = "prepare";
  for (const Assignment& assignment : assignments) check_not_placeholder(op, *assignment.destination->source);
  Backend& backend = *check_assignments(op, assignments);
  for (const Assignment& assignment : assignments) check_not_placeholder(op, *assignment.source->source);
  const auto plan = make_ref<BoundPlan>();
  plan->append(Statement(op, backend, assignments));
  return plan;
}

SINTER_ENTRY void run_map(const char* op, const Operand& destination, const MapParts& parts) {
  const DefaultFloatMode mode;
  if (!is_recording() && cpu::run_dense(*destination, parts)) return;
  if (is_plain_assignment(*destination, parts))
    return run_or_record(op, Statement(op, *destination->backend(), *destination, parts));
  const Assignment assignment{destination, map_node(op, parts)};
  run_assignments(op, {&assignment, 1});
}

SINTER_ENTRY Operand new_result(const char* op, Type type, const Shape& shape, Backend* backend,
                                std::span<const Operand> inputs) {
  for (const Operand& input : inputs) {
    if (!input->source->has_data) return placeholder(backend, type, shape);
  }
  Operand result = allocate(op, backend != nullptr ? *backend : backend_of(default_device()), type, shape);
  if (BoundPlan* const plan = BoundPlan::being_recorded()) plan->new_tensors.push_back(result);
  return result;
}

SINTER_ENTRY void note_unloading() { PlanCache::forget_code(); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
