// Plans one kernel, for as many of some outputs as fit it.
#pragma once

#include <sinter/plan/arrange.hpp>
#include <sinter/plan/costs.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline constexpr int most_kernel_operands = 256;

/// Keeps in memory a node that the fuser should not have taken in, and says whether there was one.
inline bool keep_costly_node(AnnotatedGraph& graph, const Backend& backend, const Fuser& fuser,
                             std::span<const ir::Output> outputs) {
  const auto [node, reason] = CostModel(graph, backend.capabilities()).judge(fuser, outputs);
  if (reason == nullptr) {
    graph.confirm();
    return false;
  }
  graph.reconsider();
  graph.keep_in_memory(node, reason);
  return true;
}

/// Moves what was fused into a stage that has its stores. If the device cannot run that, this lowers the budget of
/// operands and gives false.
inline bool finish_stage(Stage& stage, Fuser& fuser, const Domain& domain, const Backend& backend, int& budget) {
  ir::Kernel& kernel = stage.kernel;
  kernel.rank = domain.rank;
  std::copy_n(domain.extents.begin(), max_rank, kernel.extents.begin());
  kernel.reduced = domain.reduced;
  kernel.values.swap(fuser.values);
  stage.reads.swap(fuser.reads);
  arrange(kernel, backend.capabilities().resamples_by_rows && !domain.has_row_operation);
  if (budget == 0 || backend.fits(kernel)) return true;
  budget = std::min(budget, fuser.operands) * 2 / 3;
  return false;
}

class KernelPlanner {
 public:
  /// The first of `outputs` sets the domain, so none may be larger. `computes_root` is as for `Fuser`.
  KernelPlanner(AnnotatedGraph& graph, const Backend& backend, List<ir::Output> outputs, bool computes_root)
      : graph_(graph),
        backend_(backend),
        outputs_(std::move(outputs)),
        computes_root_(computes_root),
        main_shape_(outputs_[0].destination.shape),
        domain_(main_shape_) {
    // A failed attempt has cut an axis, kept one more node in memory, lowered the budget or postponed an output. None
    // of those can go on for ever.
    while (!attempt()) continue;
  }

  Stage stage;
  /// The outputs that need another kernel.
  List<ir::Output> postponed;

 private:
  [[gnu::noinline]] bool attempt() {
    Fuser fuser(graph_, backend_.capabilities(), domain_, outputs_[0].source.node, computes_root_, budget_);
    stage = {};
    for (ir::Output& output : outputs_) {
      if (!add_store(fuser, output)) return false;
    }
    if (keep_costly_node(graph_, backend_, fuser, outputs_)) return start_afresh();
    // An earlier attempt chose the reduced axes, for a reduction that is in memory by now.
    const auto reduces = [](const ir::Value& value) { return value.is<ir::Reduce>(); };
    if (domain_.reduced != 0 && std::none_of(fuser.values.begin(), fuser.values.end(), reduces)) return start_afresh();
    if (!finish_stage(stage, fuser, domain_, backend_, budget_)) return start_afresh();
    for (const FusedNode& fused : fuser.fused) graph_.note_fused(fused.node);
    return true;
  }

  /// False if the attempt has failed.
  bool add_store(Fuser& fuser, ir::Output& output) {
    const ir::Edge& destination = output.destination;
    const int rank = destination.shape.rank();
    const AxisSet axes = axes_for(destination);
    const bool has_room = output.source.node == outputs_[0].source.node || fuser.operands < budget_;
    const bool is_one_too_many = std::ssize(stage.writes) == backend_.capabilities().most_stores;
    if (!has_room || is_one_too_many || domain_.count(axes) != destination.size()) return postpone(output);
    Coordinates position;
    const Fit fit = domain_.spread(axes, destination.shape, first_axes(rank), position);
    if (fit != Fit::fits) return fit == Fit::misfit && postpone(output);
    const int value = fuser.value_of(output.source, position.in(output.source, rank));
    if (value == Fuser::start_over) return fuser.changed_mind && start_afresh();
    if (axes != domain_.visible() && axes != (first_axes(domain_.rank) & ~domain_.reduced)) return postpone(output);

    const BufferView& view = stage.writes.emplace_back(graph_.view_of(destination));
    stage.kernel.stores.push_back({value, view.buffer, {position.in(destination, rank), reach_of(view)}});
    ++fuser.operands;
    return true;
  }

  /// The axes along which to write a destination: all, or those that its own reduction is likely to leave.
  [[nodiscard]] AxisSet axes_for(const ir::Edge& destination) const {
    if (destination.size() == element_count(main_shape_)) return domain_.visible();
    if (domain_.reduced != 0) return domain_.visible() & ~domain_.reduced;
    const Shape& shape = destination.shape;
    AxisSet kept = 0;
    for (int axis = 0, own = 0; axis < main_shape_.rank() && own < shape.rank(); ++axis) {
      if (shape[own] == main_shape_[axis]) kept |= axis_bit(axis);
      if (shape[own] == main_shape_[axis] || shape.rank() == main_shape_.rank()) ++own;
    }
    AxisSet axes = 0;
    for (int axis = 0; axis < domain_.rank; ++axis) axes |= contains(kept, domain_.origin[axis]) ? axis_bit(axis) : 0;
    return axes;
  }

  // Both give false, for `attempt` to return.
  [[gnu::cold]] bool postpone(ir::Output& output) {
    postponed.push_back(output);
    output = outputs_.back();
    outputs_.pop_back();
    return start_afresh();
  }

  bool start_afresh() {
    domain_ = Domain(main_shape_);
    return false;
  }

  AnnotatedGraph& graph_;
  const Backend& backend_;
  List<ir::Output> outputs_;
  bool computes_root_;
  Shape main_shape_;
  Domain domain_;
  int budget_ = most_kernel_operands;
};

}  // namespace sinter::inline SINTER_ABI::detail
