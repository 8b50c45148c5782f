// What a Plan holds: compiled statements with their memory, and what fills their slots.
#pragma once

#include <mutex>
#include <sinter/eval/compiled_plan.hpp>
#include <sinter/eval/control.hpp>
#include <sinter/eval/view_mover.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A compiled plan that has all the memory that it will need.
struct ReservedPlan final : Counted {
  explicit ReservedPlan(const Statement& statement) : plan(statement), workspace(plan.new_workspace()) {
    plan.reserve();
  }

  CompiledPlan plan;
  Workspace workspace;
};

/// A statement that owns what it points to, apart from the tables, which its compiled plan holds.
struct BoundStatement final : Counted {
  /// `original` on `windows`. It is planned, unless it has the words that `known` was planned for.
  BoundStatement(const Statement& original, List<Operand> moved, const BoundStatement* known = nullptr)
      : windows(std::move(moved)),
        statement(original, windows),
        reserved(known != nullptr && std::ranges::equal(statement.words, known->statement.words)
                     ? known->reserved
                     : make_ref<ReservedPlan>(statement)) {
    for (const Statement::ParameterSlot& parameter : statement.parameters) parameters.emplace_back(parameter.cell);
  }

  List<Operand> windows;
  List<Ref<const ParameterCell>> parameters;
  Statement statement;
  Ref<ReservedPlan> reserved;
};

class BoundPlan final : public Prepared {
 public:
  /// Plans a statement, to run after those that it has. It shares no window with the caller's tensors.
  void append(const Statement& statement) {
    List<Operand> windows;
    for (const Window* window : statement.windows)
      windows.push_back(rewindowed(*window, 0, window->shape, window->strides));
    auto step = make_ref<BoundStatement>(statement, std::move(windows));
    share_temporaries_with_earlier(step->reserved->workspace);
    steps_.push_back(std::move(step));
  }

  void run() override {
    constexpr const char* op = "Plan::run";
    const DefaultFloatMode mode;
    const std::lock_guard lock(turns_->running);
    if (BoundPlan* const outer = being_recorded()) return append_to(*outer);
    // No step runs until all are known to be able to. The first checks its own mappings.
    for (const Ref<BoundStatement>& step : steps_) {
      step->statement.read_parameters(op);
      if (&step != steps_.data()) step->reserved->plan.check_mappings(op, step->statement);
    }
    for (const Ref<BoundStatement>& step : steps_)
      step->reserved->plan.run(op, step->statement, step->reserved->workspace);
  }

  /// A statement is planned again only if its windows now overlap or are aligned in another way.
  [[nodiscard]] Ref<Prepared> with_storage_replaced(const Window& old, const Window& fresh,
                                                    bool fresh_is_writable) const override {
    const DefaultFloatMode mode;
    constexpr const char* op = ViewMover::op;
    check_not_placeholder(op, *fresh.source);
    ViewMover move(old, fresh);
    const auto result = make_ref<BoundPlan>();
    result->turns_ = turns_;
    // A copy of this plan may be running, and storing the values of its parameters.
    const std::lock_guard lock(turns_->running);
    for (const Ref<BoundStatement>& step : steps_) {
      List<Operand> moved;
      for (const Operand& window : step->windows) moved.push_back(move(*window));
      for (const int window : step->statement.destinations) {
        if (!fresh_is_writable && moved[window].get() != step->windows[window].get())
          fail<ArgumentError>(op, "the new view is read-only, but the plan writes to the old one's memory");
      }
      result->steps_.push_back(make_ref<BoundStatement>(step->statement, std::move(moved), step.get()));
    }
    if (!move.found()) {
      fail<ArgumentError>(
          op, "the plan does not use the storage of the old tensor, of shape {}; pass one that it holds now",
          old.shape);
    }
    return result;
  }

  /// The plan that takes this thread's assignments in place of running them, or null.
  static BoundPlan*& being_recorded() {
    thread_local BoundPlan* plan = nullptr;
    return plan;
  }

  /// The tensors that have been made while it is recorded.
  List<Operand> new_tensors;

 private:
  /// Runs from two threads would share the workspaces, also those of a plan and of one that `replace` made from it.
  struct Turns final : Counted {
    std::mutex running;
  };

  [[gnu::cold, gnu::noinline]] void append_to(BoundPlan& outer) const {
    for (const Ref<BoundStatement>& step : steps_) outer.append(step->statement);
  }

  /// Nothing in a temporary outlasts its statement, so those of one may serve the next.
  void share_temporaries_with_earlier(Workspace& workspace) {
    List<Ref<Storage>> unused = temporaries_;
    const auto share = [&](Ref<Storage>& wanted) {
      const auto found = std::find_if(unused.begin(), unused.end(), [&](const Ref<Storage>& other) {
        return other->backend == wanted->backend && other->bytes >= wanted->bytes;
      });
      if (found == unused.end()) return temporaries_.push_back(wanted);
      wanted = *found;
      unused.erase(found);
    };
    std::for_each(workspace.temporaries.begin(), workspace.temporaries.end(), share);
    if (workspace.scratch) share(workspace.scratch);
  }

  List<Ref<BoundStatement>> steps_;
  List<Ref<Storage>> temporaries_;
  Ref<Turns> turns_ = make_ref<Turns>();
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Ref<Prepared> record_assignments(void (*call)(void*), void* function) {
  struct Scope {
    ~Scope() { BoundPlan::being_recorded() = outer; }
    BoundPlan* outer;
  };
  const auto plan = make_ref<BoundPlan>();
  const Scope scope{std::exchange(BoundPlan::being_recorded(), plan.get())};
  call(function);
  // After `state = f(state)`, every run would read the old storage and write the new, and so start from the same state.
  for (const Operand& tensor : std::exchange(plan->new_tensors, {})) {
    if (tensor->has_one_owner()) continue;
    fail<ArgumentError>("prepare",
                        "a tensor of shape {} was made inside the function and outlives it, as after `y = x * 2`; "
                        "make it beforehand, and write y.assign(x * 2)",
                        tensor->shape);
  }
  return plan;
}

SINTER_ENTRY bool is_recording() { return BoundPlan::being_recorded() != nullptr; }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
