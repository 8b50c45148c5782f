// Plans the kernel of a row operation, such as a sort or a running sum, with as much of its inputs fused as can be.
//
// The kernel's domain is that of the inputs, and its reduced axes are those of a row. Its last values are the operation
// and its second result, and it stores only those that are wanted. For `top_k(x * 2, 5)` of shape [8, 100], the domain
// is [8, 100], the values are a load, a map, the sort and its second result, and both stores are at 5i + r, where r is
// the coordinate along `ir::result_axis`.
#pragma once

#include <optional>
#include <sinter/plan/kernel_planner.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Where the first and the second result go, if they are wanted. Each has the shape of its node.
using RowDestinations = std::array<std::optional<ir::Edge>, 2>;

class RowPlanner {
 public:
  RowPlanner(AnnotatedGraph& graph, const Backend& backend, int node, const RowDestinations& destinations)
      : graph_(graph),
        backend_(backend),
        results_{node, graph.second_result(node)},
        reading_(std::get<ir::ReadsRows>(ir::reading_of(graph[node].operation))),
        destinations_(destinations) {
    // As outputs, to show the cost model that this kernel reads them.
    for (const ir::Edge& input : std::span(graph[node].inputs).subspan(reading_.amends ? 1 : 0))
      inputs_.push_back({input, input});
    start_afresh();
    while (!attempt()) continue;
    stage.attachment = graph[node].attachment;
    stage.amends = reading_.amends;
  }

  Stage stage;

 private:
  [[nodiscard]] const Shape& input_shape() const { return inputs_[0].source.shape; }
  [[nodiscard]] AxisSet batch_axes() const { return first_axes(input_shape().rank()) & ~reading_.axes; }

  [[gnu::noinline]] bool attempt() {
    Coordinates batch;
    if (domain_.spread(domain_.visible(), input_shape(), batch_axes(), batch) != Fit::fits) return false;
    Coordinates position = batch;
    if (domain_.spread(domain_.hidden, input_shape(), reading_.axes, position) != Fit::fits) return false;

    Fuser fuser(graph_, backend_.capabilities(), domain_, results_[0], false, budget_);
    List<int> inputs;
    for (const auto& [input, same] : inputs_) {
      inputs.push_back(fuser.value_of(input, position.in(input, input_shape().rank())));
      if (inputs.back() == Fuser::start_over) return fuser.changed_mind && start_afresh();
    }
    if (keep_costly_node(graph_, backend_, fuser, inputs_)) return start_afresh();

    stage = {};
    add_results(fuser.values, std::move(inputs), batch);
    return finish_stage(stage, fuser, domain_, backend_, budget_) || start_afresh();
  }

  void add_results(List<ir::Value>& values, List<int> inputs, Coordinates position) {
    const Shape& shape = graph_[results_[0]].shape;
    stage.kernel.result_length = shape[reading_.result_axis];
    position.bind(ir::result_axis, reading_.result_axis, 1);
    for (const int result : {0, 1}) {
      const std::optional<ir::Edge>& destination = destinations_[result];
      if (result > 0 && !destination) continue;
      const ir::Node& node = graph_[results_[result]];
      values.push_back({node.operation, node.type, std::move(inputs), {}, node.attachment});
      inputs = {static_cast<int>(values.size()) - 1};
      if (!destination) continue;
      const BufferView& view = stage.writes.emplace_back(graph_.view_of(*destination));
      stage.kernel.stores.push_back(
          {inputs[0], view.buffer, {position.in(*destination, shape.rank()), reach_of(view)}});
    }
  }

  bool start_afresh() {
    domain_ = Domain(without(input_shape(), reading_.axes));
    domain_.add_hidden(input_shape(), reading_.axes);
    domain_.rigid = reading_.is_ordered ? domain_.hidden : 0;
    domain_.has_row_operation = true;
    return false;
  }

  AnnotatedGraph& graph_;
  const Backend& backend_;
  std::array<int, 2> results_;
  ir::ReadsRows reading_;
  const RowDestinations& destinations_;
  List<ir::Output> inputs_;
  Domain domain_{Shape{}};
  int budget_ = most_kernel_operands;
};

}  // namespace sinter::inline SINTER_ABI::detail
