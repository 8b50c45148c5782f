// Spares a pass over memory where a statement asks both for the largest elements and for where they are, as for the
// scores and the labels of a classifier:
//
//   max(x, axis), beside argmax(x, axis)    becomes  take_along_axis(x, argmax(x, axis), axis)
#pragma once

#include <sinter/plan/graph_builder.hpp>

namespace sinter::inline SINTER_ABI::detail {

class FoundExtremes {
 public:
  /// `original` is the graph before any rewrite.
  FoundExtremes(GraphBuilder& builder, const ir::Graph& original) : builder_(builder), original_(original) {
    for (int number = 0; number < std::ssize(original.nodes); ++number) {
      const ir::Node& node = original.nodes[number];
      const auto* const reduce = node.find<ir::Reduce>();
      // Reading one element of a row costs a cache line, so a short row may as well be read whole.
      constexpr Index shortest_row = 32;
      if (reduce != nullptr && ir::reports_position(reduce->reducer) &&
          original.nodes[node.inputs[0].node].find<ir::Load>() != nullptr &&
          node.inputs[0].shape[std::countr_zero(reduce->axes)] >= shortest_row)
        searches_.add(key_of(node), number);
    }
  }

  /// The search that finds the result of `reduction`, a node of the original graph; or null.
  [[nodiscard]] const ir::Node* search_for(const ir::Node& reduction) const {
    ir::Reduce wanted = *reduction.find<ir::Reduce>();
    if (wanted.reducer != ir::Reducer::max && wanted.reducer != ir::Reducer::min) return nullptr;
    wanted.reducer = wanted.reducer == ir::Reducer::max ? ir::Reducer::argmax : ir::Reducer::argmin;
    const int found = searches_.find(key_of(reduction), [&](int number) {
      return *original_.nodes[number].find<ir::Reduce>() == wanted &&
             original_.nodes[number].inputs == reduction.inputs;
    });
    return found != HashIndex::absent ? &original_.nodes[found] : nullptr;
  }

  /// Adds `reduction`, whose input is already that of the new graph, as a read at the result of `search`.
  int add(ir::Node reduction, ir::Node search) {
    search.inputs = reduction.inputs;
    reduction.operation = ir::Take{std::countr_zero(search.find<ir::Reduce>()->axes)};
    reduction.inputs.push_back(builder_.graph.whole(builder_.add(std::move(search))));
    return builder_.add(std::move(reduction));
  }

 private:
  static ir::Word key_of(const ir::Node& reduction) {
    return ir::mixed(hash_of(reduction.inputs[0]), reduction.find<ir::Reduce>()->axes);
  }

  GraphBuilder& builder_;
  const ir::Graph& original_;
  HashIndex searches_;
};

}  // namespace sinter::inline SINTER_ABI::detail
