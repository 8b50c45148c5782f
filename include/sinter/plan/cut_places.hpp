// Moves a trip through memory to a nearby node where it costs less.
//
// A blur of bytes is a stencil in `float` and then a map that rounds it. If the stencil cannot stay in a kernel, the
// map should go to memory instead: it has a quarter of the bytes, and is then not computed again for every tap.
#pragma once

#include <sinter/plan/work_below.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A node that is to be kept in memory.
struct Cut {
  int node = -1;
  /// Null if there is no such node.
  const char* reason = nullptr;
};

class CutPlaces {
 public:
  CutPlaces(const AnnotatedGraph& graph, const Capabilities& target, const Fuser& fuser)
      : graph_(graph), target_(target), fuser_(fuser) {}

  /// A node that saves as much as `costly` by a trip through memory, with no more bytes: one that narrows it, the last
  /// that follows from it on the way to a gather, or else what it merely widens.
  [[nodiscard]] int best_place_near(const FusedNode& costly, bool shared) const {
    // The other kernel that needs it may be one of statistics, which a later node would take in.
    const auto has_statistics = [&](int node) {
      return WorkBelow(graph_, target_, node, false, nullptr).bytes_of_statistics > 0;
    };
    List<int> following{costly.node};
    const int finished = narrowest_after(costly);
    int best = bytes_of(finished) < bytes_of(costly.node) ? finished : costly.node;
    for (const FusedNode& next : after(costly)) {
      const ir::Node& node = graph_[next.node];
      const auto follows = [&](const ir::Edge& input) { return std::ranges::count(following, input.node) > 0; };
      if (std::ranges::none_of(node.inputs, follows)) continue;
      if (node.find<ir::Map>() != nullptr || node.find<ir::Reduce>() != nullptr) {
        if (!graph_.is_in_memory(next.node)) following.push_back(next.node);
      } else if (holds_alternative<ir::ReadsGathered>(ir::reading_of(node.operation)) && follows(node.inputs[0]) &&
                 bytes_of(node.inputs[0].node) <= bytes_of(best) && (!shared || has_statistics(node.inputs[0].node))) {
        best = node.inputs[0].node;
      }
    }
    const auto* const map = graph_[best].find<ir::Map>();
    if (map == nullptr || !map->formula.only_converts()) return best;
    const int source = graph_[best].inputs[0].node;
    return !graph_.is_in_memory(source) && !graph_[source].inputs.empty() && bytes_of(source) < bytes_of(best) ? source
                                                                                                               : best;
  }

  /// If filters have been kept out from under a gather, the maps that read only their results, such as a rounding to
  /// bytes, should run before the trip through memory. This gives the narrowest of those maps, the last among equals,
  /// if it has no more bytes than the filters.
  [[nodiscard]] Cut finish_kept_filters() const {
    List<Cut> finishing;
    Cut best;
    Index fewest_bytes = 0;
    for (const FusedNode& fused : fuser_.fused) {
      const ir::Node& map = graph_[fused.node];
      if (map.find<ir::Map>() == nullptr || graph_.is_in_memory(fused.node) ||
          finishing.size() == WorkBelow::most_nodes)
        continue;
      Cut own{fused.node};
      bool follows = true;
      for (const ir::Edge& input : map.inputs) {
        const ir::Node& node = graph_[input.node];
        const auto earlier = std::ranges::find(finishing, input.node, &Cut::node);
        const bool is_filter = graph_.is_kept_for_now(input.node) && node.find<ir::Reduce>() == nullptr;
        if ((is_filter || earlier != finishing.end()) && input == graph_.graph().whole(input.node) &&
            node.shape == map.shape) {
          own.reason = is_filter ? graph_.reason(input.node) : earlier->reason;
          if (best.reason == nullptr && is_filter) fewest_bytes = std::max(fewest_bytes, bytes_of(input.node));
        } else {
          follows = follows && node.inputs.empty() && input.distinct_elements() < element_count(map.shape);
        }
      }
      if (!follows || own.reason == nullptr) continue;
      finishing.push_back(own);
      if (bytes_of(own.node) > fewest_bytes) continue;
      fewest_bytes = bytes_of(own.node);
      best = own;
    }
    return best;
  }

  /// Of a filter and the maps that finish it, such as its rounding to bytes: the last of those with the narrowest type.
  [[nodiscard]] int narrowest_after(const FusedNode& filter) const {
    const Shape& shape = graph_[filter.node].shape;
    int narrowest = filter.node;
    int last = filter.node;
    const auto is_at_hand = [&](const ir::Edge& input) {
      const ir::Node& node = graph_[input.node];
      return input.node == last || graph_.is_in_memory(input.node) || node.inputs.empty() ||
             ir::filtering_of(node.operation);
    };
    for (const FusedNode& next : after(filter)) {
      const ir::Node& node = graph_[next.node];
      const auto reads = std::ranges::count(node.inputs, graph_.graph().whole(last));
      if (reads == 0) continue;
      if (reads < graph_.readers(last) || node.find<ir::Map>() == nullptr || node.shape != shape ||
          graph_.is_in_memory(next.node) || !std::ranges::all_of(node.inputs, is_at_hand))
        break;
      last = next.node;
      if (size_of(node.type) <= size_of(graph_[narrowest].type)) narrowest = last;
    }
    return narrowest;
  }

 private:
  [[nodiscard]] Index bytes_of(int node) const {
    return element_count(graph_[node].shape) * size_of(graph_[node].type);
  }

  /// Some of the nodes that were recorded next, and so may read it.
  [[nodiscard]] std::span<const FusedNode> after(const FusedNode& fused) const {
    const auto later = std::span(&fused + 1, fuser_.fused.data() + fuser_.fused.size());
    return later.first(std::min(later.size(), WorkBelow::most_nodes));
  }

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
  const Fuser& fuser_;
};

}  // namespace sinter::inline SINTER_ABI::detail
