// Gives sums and means of squares the reducers that the built-in normalizations use, which need no pass for the
// squares.
//
//   sum(x * x)                                 becomes  sum_squares(x)
//   mean(x * x)                                becomes  mean_square(x)
//   mean(d * d), where d = x - mean(x)         becomes  the variance that came with that mean
#pragma once

#include <sinter/plan/terms.hpp>

namespace sinter::inline SINTER_ABI::detail {

class ReducedSquares {
 public:
  ReducedSquares(GraphBuilder& builder, Terms& terms) : builder_(builder), graph_(builder.graph), terms_(terms) {}

  /// Adds a reduction to the graph. Unless `is_second_component_read`, the result may lack that component.
  int add(ir::Node node, bool is_second_component_read) {
    const ir::Reducer reducer = node.find<ir::Reduce>()->reducer;
    const bool averages = reducer == ir::Reducer::moments && !is_second_component_read;
    const int root = averages || reducer == ir::Reducer::sum ? squared_term(node) : none;
    if (root == none) return builder_.add(std::move(node));

    if (const int moments = averages ? centring_moments(root, node) : none; moments != none) {
      ir::Edge variance = graph_.whole(moments);
      variance.offset = variance.size();
      return builder_.add({ir::Renumber{}, node.type, node.shape, {variance}, node.attachment});
    }
    const ir::Edge* const elements = terms_.edge(root);
    if (elements != nullptr && elements->shape == node.inputs[0].shape &&
        graph_.nodes[elements->node].type == node.type)
      builder_.replace_reducer(node, averages ? ir::Reducer::mean_square : ir::Reducer::sum_squares, *elements);
    return builder_.add(std::move(node));
  }

 private:
  static constexpr int none = -1;

  [[nodiscard]] bool applies(int term, ir::Primitive primitive) const {
    return terms_[term].kind == ir::Instruction::Kind::primitive && terms_[term].primitive == primitive;
  }

  /// The term whose squares a reduction of floating numbers reads.
  int squared_term(const ir::Node& reduction) {
    if (reduction.type != Type::f32 && reduction.type != Type::f64) return none;
    const int product = terms_.of_elements(reduction.inputs[0]);
    const auto [left, right, unused] = terms_[product].operands;
    return applies(product, ir::Primitive::multiply) && left == right ? left : none;
  }

  /// Whether an edge differs from all of its node at most by leading axes of extent 1.
  [[nodiscard]] bool broadcasts_as_whole(const ir::Edge& edge) const {
    const ir::Edge whole = graph_.whole(edge.node);
    bool same = edge.offset == 0;
    for (int back = -max_rank; back < 0; ++back)
      same = same && edge.stride_from_end(back) == whole.stride_from_end(back);
    return same;
  }

  /// If `term` is some numbers less their own mean, taken as `reduction` takes its own: the node of that mean.
  int centring_moments(int term, const ir::Node& reduction) {
    if (!applies(term, ir::Primitive::subtract)) return none;
    const auto [numbers, centre, unused] = terms_[term].operands;
    const ir::Edge* const mean = terms_.edge(centre);
    if (mean == nullptr || !broadcasts_as_whole(*mean)) return none;
    const int found = mean->node;
    const ir::Node& moments = graph_.nodes[found];
    const bool is_alike = moments.operation == reduction.operation && moments.type == reduction.type &&
                          moments.inputs[0].shape == reduction.inputs[0].shape;
    return is_alike && terms_.of_elements(moments.inputs[0]) == numbers ? found : none;
  }

  GraphBuilder& builder_;
  const ir::Graph& graph_;
  Terms& terms_;
};

}  // namespace sinter::inline SINTER_ABI::detail
