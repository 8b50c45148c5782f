// Spares a pass where a statement asks both for the largest elements and for where they are, as for the scores and the
// labels of a classifier. A search has the element in hand anyway, and can give its bits as a second component:
//
//   max(x, axis), beside argmax(x, axis)    becomes  the low bits of that argmax's second component
#pragma once

#include <sinter/plan/graph_builder.hpp>

namespace sinter::inline SINTER_ABI::detail {

class FoundExtremes {
 public:
  /// Equal nodes of `graph` must have been merged.
  explicit FoundExtremes(ir::Graph graph) : graph_(std::move(graph)) {
    for (int number = 0; number < std::ssize(graph_.nodes); ++number) {
      const ir::Node& node = graph_.nodes[number];
      const auto* const reduce = node.find<ir::Reduce>();
      if (reduce != nullptr && ir::reports_position(reduce->reducer)) searches_.add(key_of(node), number);
    }
  }

  ir::Graph rewritten() && {
    List<int> searches;
    for (const ir::Node& node : graph_.nodes) searches.push_back(search_for(node));
    if (std::ranges::count(searches, HashIndex::absent) == std::ssize(searches)) return std::move(graph_);
    for (const int search : searches) {
      if (search != HashIndex::absent) get<ir::Reduce>(graph_.nodes[search].operation).gives_element = true;
    }

    const List<ir::Node> nodes = std::exchange(graph_.nodes, {});
    List<int> successors(nodes.size(), -1);
    const auto copy = [&](int number) {
      ir::Node node = nodes[number];
      for (ir::Edge& input : node.inputs) input.node = successors[input.node];
      return successors[number] >= 0 ? successors[number] : successors[number] = graph_.add(std::move(node));
    };
    for (int number = 0; number < std::ssize(nodes); ++number) {
      if (searches[number] == HashIndex::absent) {
        copy(number);
        continue;
      }
      ir::Edge element = graph_.whole(copy(searches[number]));
      element.offset = element.size();
      const ir::Node& extreme = nodes[number];
      successors[number] = graph_.add({ir::LowBits{}, extreme.type, extreme.shape, {element}, extreme.attachment});
    }
    for (auto& [destination, source] : graph_.outputs) {
      for (ir::Edge* edge : {&destination, &source}) edge->node = successors[edge->node];
    }
    return std::move(graph_);
  }

 private:
  static ir::Word key_of(const ir::Node& reduction) {
    return ir::mixed(hash_of(reduction.inputs[0]), reduction.find<ir::Reduce>()->axes);
  }

  /// The search that finds the result of `node`, if it is a maximum or a minimum and there is one.
  [[nodiscard]] int search_for(const ir::Node& node) const {
    const auto* const reduce = node.find<ir::Reduce>();
    if (reduce == nullptr || (reduce->reducer != ir::Reducer::max && reduce->reducer != ir::Reducer::min))
      return HashIndex::absent;
    ir::Reduce wanted = *reduce;
    wanted.reducer = reduce->reducer == ir::Reducer::max ? ir::Reducer::argmax : ir::Reducer::argmin;
    return searches_.find(key_of(node), [&](int number) {
      return *graph_.nodes[number].find<ir::Reduce>() == wanted && graph_.nodes[number].inputs == node.inputs;
    });
  }

  ir::Graph graph_;
  HashIndex searches_;
};

}  // namespace sinter::inline SINTER_ABI::detail
