// What a Plan holds: a compiled plan with its memory, and what fills its slots.
#pragma once

#include <mutex>
#include <sinter/eval/control.hpp>
#include <sinter/eval/run.hpp>
#include <sinter/eval/view_mover.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A compiled plan that has all the memory that it will need.
struct ReservedPlan final : Counted {
  explicit ReservedPlan(const Statement& statement) : plan(statement), workspace(plan.new_workspace()) {
    plan.reserve();
  }

  CompiledPlan plan;
  Workspace workspace;
  /// Runs from two threads would share the workspace.
  std::mutex running;
};

class BoundPlan final : public Prepared {
 public:
  BoundPlan(const char* op, Backend& backend, std::span<const Assignment> assignments)
      : statement_(op, backend, assignments), reserved_(make_ref<ReservedPlan>(statement_)) {
    hold_slots();
  }

  /// `other` on the windows `moved`. It is planned again only if they overlap or are aligned in another way.
  BoundPlan(const BoundPlan& other, std::span<const Operand> moved)
      : statement_(other.statement_, moved),
        reserved_(std::ranges::equal(statement_.words, other.statement_.words) ? other.reserved_
                                                                               : make_ref<ReservedPlan>(statement_)) {
    hold_slots();
  }

  void run() override {
    const DefaultFloatMode mode;
    const std::lock_guard lock(reserved_->running);
    for (const auto [cell, scalar] : statement_.parameters)
      statement_.scalars[scalar] = cell->value.load(std::memory_order_relaxed);
    reserved_->plan.run("Plan::run", statement_, reserved_->workspace);
  }

  [[nodiscard]] Ref<Prepared> with_storage_replaced(const Window& old, const Window& fresh,
                                                    bool fresh_is_writable) const override {
    const DefaultFloatMode mode;
    constexpr const char* op = ViewMover::op;
    check_has_data(op, *fresh.source);
    ViewMover move(old, fresh);
    List<Operand> moved;
    for (const Window* window : statement_.windows) moved.push_back(move(*window));
    for (const int window : statement_.destinations) {
      if (!fresh_is_writable && moved[window].get() != statement_.windows[window])
        fail<ArgumentError>(op, "the new view is read-only, but the plan writes to the old one's memory");
    }
    if (!move.found()) {
      fail<ArgumentError>(
          op, "the plan does not use the storage of the old tensor, of shape {}; pass one that it holds now",
          old.shape);
    }
    // A copy of this plan may be running, and storing the values of its parameters.
    const std::lock_guard lock(reserved_->running);
    return make_ref<BoundPlan>(*this, moved);
  }

 private:
  void hold_slots() {
    for (const Window* window : statement_.windows) held_.emplace_back(window);
    for (const Statement::ParameterSlot& parameter : statement_.parameters) held_.emplace_back(parameter.cell);
  }

  Statement statement_;
  Ref<ReservedPlan> reserved_;
  /// What the statement points to, apart from the tables, which the compiled plan holds.
  List<Ref<const Counted>> held_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Ref<Prepared> prepare_assignments(std::span<const Assignment> assignments) {
  const DefaultFloatMode mode;
  constexpr const char* op = "prepare";
  for (const Assignment& assignment : assignments) check_has_data(op, *assignment.destination->source);
  Backend& backend = *check_assignments(op, assignments);
  for (const Assignment& assignment : assignments) check_has_data(op, *assignment.source->source);
  return make_ref<BoundPlan>(op, backend, assignments);
}

}  // namespace sinter::inline SINTER_ABI::detail
