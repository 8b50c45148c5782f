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

struct RowDestinations {
  [[nodiscard]] int count() const { return (first ? 1 : 0) + (second ? 1 : 0); }

  /// Where each result goes, if it is wanted. Each has the shape of its node.
  std::optional<ir::Edge> first{}, second{};
  /// A map that the first result goes through on its way there, or -1.
  int finisher = -1;
};

class RowPlanner {
 public:
  RowPlanner(AnnotatedGraph& graph, const Backend& backend, int node, const RowDestinations& destinations)
      : graph_(graph),
        backend_(backend),
        node_(node),
        reading_(get<ir::ReadsRows>(ir::reading_of(graph[node].operation))),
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

    Fuser fuser(graph_, backend_.capabilities(), domain_, node_, false, budget_);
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
    const Shape& shape = graph_[node_].shape;
    const auto add = [&](int number, List<int> read) {
      const ir::Node& node = graph_[number];
      values.push_back({node.operation, node.type, std::move(read), {}, node.attachment});
      return static_cast<int>(values.size()) - 1;
    };
    const auto store = [&](int value, const ir::Edge& destination) {
      const BufferView& view = stage.writes.emplace_back(graph_.view_of(destination));
      stage.kernel.stores.push_back({value, view.buffer, {position.in(destination, shape.rank()), reach_of(view)}});
    };
    const int operation = add(node_, std::move(inputs));
    if (reading_.inner_axis >= 0) {
      ir::SourceAxes inner{.first = ir::result_axis};
      Coordinates(position).extract(reading_.inner_axis, inner.positions[0]);
      values.back().placement = std::move(inner);
    }
    stage.kernel.result_length = shape[reading_.result_axis];
    position.bind(ir::result_axis, reading_.result_axis, 1);
    const auto& [first, second, finisher] = destinations_;
    if (first) store(finisher >= 0 ? add(finisher, {operation}) : operation, *first);
    if (second) store(add(graph_.second_result(node_), {operation}), *second);
  }

  bool start_afresh() {
    domain_ = Domain(without(input_shape(), reading_.axes));
    domain_.add_hidden(input_shape(), reading_.axes);
    domain_.rigid = reading_.is_ordered ? domain_.hidden : 0;
    for (int axis = 0; axis < domain_.rank; ++axis) {
      // The axes of the domain come from a shape that lacks the row's axis, which is before the inner one.
      if (!contains(domain_.hidden, axis) && domain_.origin[axis] == reading_.inner_axis - 1)
        domain_.rigid |= axis_bit(axis);
    }
    domain_.has_row_operation = true;
    return false;
  }

  AnnotatedGraph& graph_;
  const Backend& backend_;
  int node_;
  ir::ReadsRows reading_;
  const RowDestinations& destinations_;
  List<ir::Output> inputs_;
  Domain domain_{Shape{}};
  int budget_ = most_kernel_operands;
};

}  // namespace sinter::inline SINTER_ABI::detail
