// Finds what a kernel should not have fused: a node that costs more to compute again than to keep in memory.
//
// A node is computed again when it is broadcast, read at several positions, read for every tap of a resize, or needed
// by another kernel too. A filter also costs more where it cannot be computed in tiles. Costs are rough counts of
// simple instructions, as in `Capabilities`.
#pragma once

#include <sinter/plan/work_below.hpp>

namespace sinter::inline SINTER_ABI::detail {

class CostModel {
 public:
  struct Verdict {
    int node = -1;
    /// Null if the kernel is best as it is.
    const char* reason = nullptr;
  };

  CostModel(const AnnotatedGraph& graph, const Capabilities& target) : graph_(graph), target_(target) {}

  /// Such a node of a kernel that writes `outputs`: the outermost, or where every tap is paid for the one that saves
  /// the most.
  [[nodiscard]] Verdict judge(const Fuser& fuser, std::span<const ir::Output> outputs) const {
    if (const Verdict finished = finish_kept_filters(fuser); finished.reason != nullptr) return finished;
    List<int> readers_inside(fuser.fused.size());
    const auto count_reader = [&](const ir::Edge& edge) {
      if (const FusedNode* read = fuser.find(edge.node)) ++readers_inside[read - fuser.fused.data()];
    };
    double written_bytes = 0;
    for (const ir::Output& output : outputs) {
      count_reader(output.source);
      written_bytes += static_cast<double>(output.destination.size() * size_of(graph_[output.source.node].type));
    }
    for (const FusedNode& fused : fuser.fused) {
      for (const ir::Edge& input : graph_[fused.node].inputs) count_reader(input);
    }

    // Instructions that run while the output is being written cost nothing; on a GPU, taps take half of that time.
    double most_saved = written_bytes * target_.cost_of_byte / (target_.pays_for_every_tap ? 2 : 1);
    Verdict verdict;
    const Index reductions = std::ranges::count(fuser.fused, true, &FusedNode::reduces_rows);
    const Index walks = reductions + (reductions > 0 && outputs[0].destination.size() == fuser.element_total() ? 1 : 0);
    // A node is recorded after its inputs.
    for (auto number = std::ssize(fuser.fused) - 1; number >= 0; --number) {
      const FusedNode& fused = fuser.fused[number];
      if (graph_.is_in_memory(fused.node) || graph_[fused.node].inputs.empty()) continue;
      const bool shared = readers_inside[number] < graph_.readers(fused.node);
      if (const double saved = saving(fuser, fused, shared ? 2 : 1, walks); saved > most_saved) {
        verdict = {fused.node, shared ? split::shared : split::repeated};
        if (!target_.pays_for_every_tap) return verdict;
        most_saved = saved;
      }
    }
    if (verdict.reason != nullptr)
      verdict.node = best_place_near(fuser, *fuser.find(verdict.node), verdict.reason == split::shared);
    for (auto fused = fuser.fused.rbegin(); fused != fuser.fused.rend() && verdict.reason == nullptr; ++fused) {
      if (const int node = end_of_filter(fuser, *fused); node >= 0) verdict = {node, split::filtered_apart};
    }
    return verdict;
  }

 private:
  /// Stencils and warps may wait for their taps, which hides this many instructions. It is enough for a colour
  /// conversion and a normalization, or for a warp's positions, so those then stay in the kernel.
  static constexpr double work_hidden_by_a_tap = 32;
  /// Taps that lie far apart for neighbouring work-items take this many times longer, shared among those of a run.
  static constexpr double slowdown_if_turned = 4;
  /// A kernel with reductions neither keeps gathered rows in registers nor shares taps among its outputs.
  static constexpr double slowdown_in_rows = 1.5;
  /// A kernel for statistics alone also computes their input again, and what reads them loads them for every tap.
  static constexpr double slowdown_of_statistics = 2;
  /// A gather under a tiled filter has so much source that the tiles must be smaller.
  static constexpr double slowdown_of_tiles = 2;

  [[nodiscard]] Index bytes_of(int node) const {
    return element_count(graph_[node].shape) * size_of(graph_[node].type);
  }

  /// A node that saves as much as `costly` by a trip through memory, with no more bytes: one that narrows it, the last
  /// that follows from it on the way to a gather, or else what it merely widens.
  [[nodiscard]] int best_place_near(const Fuser& fuser, const FusedNode& costly, bool shared) const {
    // The other kernel that needs it may be one of statistics, which a later node would take in.
    const auto has_statistics = [&](int node) {
      return WorkBelow(graph_, target_, node, false, nullptr).bytes_of_statistics > 0;
    };
    List<int> following{costly.node};
    const int finished = narrowest_after(fuser, costly);
    int best = bytes_of(finished) < bytes_of(costly.node) ? finished : costly.node;
    for (const FusedNode& next : after(fuser, costly)) {
      const ir::Node& node = graph_[next.node];
      const auto follows = [&](const ir::Edge& input) { return std::ranges::count(following, input.node) > 0; };
      if (std::ranges::none_of(node.inputs, follows)) continue;
      if (node.find<ir::Map>() != nullptr || node.find<ir::Reduce>() != nullptr) {
        if (!graph_.is_in_memory(next.node)) following.push_back(next.node);
      } else if (std::holds_alternative<ir::ReadsGathered>(ir::reading_of(node.operation)) && follows(node.inputs[0]) &&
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

  /// Some of the nodes that were recorded next, and so may read it.
  static std::span<const FusedNode> after(const Fuser& fuser, const FusedNode& fused) {
    const auto later = std::span(&fused + 1, fuser.fused.data() + fuser.fused.size());
    return later.first(std::min(later.size(), WorkBelow::most_nodes));
  }

  /// Where filters cannot stay under a gather, the maps that follow from them alone had better be done before the trip
  /// through memory: this gives the last of the narrowest of those, if it is no wider than the filters.
  [[nodiscard]] Verdict finish_kept_filters(const Fuser& fuser) const {
    List<Verdict> finishing;
    Verdict best;
    Index fewest_bytes = 0;
    for (const FusedNode& fused : fuser.fused) {
      const ir::Node& map = graph_[fused.node];
      if (map.find<ir::Map>() == nullptr || graph_.is_in_memory(fused.node) ||
          finishing.size() == WorkBelow::most_nodes)
        continue;
      Verdict own{fused.node};
      bool follows = true;
      for (const ir::Edge& input : map.inputs) {
        const ir::Node& node = graph_[input.node];
        const auto earlier = std::ranges::find(finishing, input.node, &Verdict::node);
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

  /// What keeping a node in memory would save, if `kernels` use it as this one does, which walks its rows `walks`
  /// times.
  [[nodiscard]] double saving(const Fuser& fuser, const FusedNode& fused, int kernels, Index walks) const {
    const ir::Node& node = graph_[fused.node];
    const auto size = static_cast<double>(element_count(node.shape));
    const double evaluations = kernels * fused.evaluations;
    const bool by_taps = target_.pays_for_every_tap;
    const ir::Reading reading = ir::reading_of(node.operation);
    const auto* const gather = std::get_if<ir::ReadsGathered>(&reading);
    const bool is_walked = by_taps && walks > 0 && gather != nullptr && gather->taps > 1 &&
                           fused.evaluations >= static_cast<double>(fuser.element_total());
    if (evaluations <= size && fused.gathered_runs == 0 && !(by_taps && fused.is_under_gather) && !is_walked) return 0;
    const Fuser* const only_reader = by_taps && kernels == 1 ? &fuser : nullptr;
    const WorkBelow alone(graph_, target_, fused.node, /*is_scattered=*/false, only_reader);
    if (!by_taps && fuser.has_stencil_or_warp && !alone.has_taps && alone.instructions <= work_hidden_by_a_tap)
      return 0;
    double instructions = alone.instructions;
    if (by_taps && fused.is_scattered)
      instructions = WorkBelow(graph_, target_, fused.node, true, only_reader).instructions;
    if (is_walked) instructions *= slowdown_in_rows * static_cast<double>(walks);
    if (fused.is_under_tiles && alone.gathers) instructions *= slowdown_of_tiles;

    const double streamed = kernels * std::min(fused.evaluations, size);
    const double fused_bytes =
        streamed * alone.bytes + (fused.is_under_gather ? alone.bytes_of_statistics * slowdown_of_statistics : 0);
    const double fused_cost = evaluations * instructions + fused_bytes * target_.cost_of_byte +
                              fused.gathered_runs * alone.nodes * target_.cost_of_gathered_run;
    const double trip = (size + streamed) * static_cast<double>(size_of(node.type)) * target_.cost_of_byte;
    const double loads = evaluations * (by_taps && fused.is_scattered ? WorkBelow::cost_of_scattered_load : 1);
    const double kept_cost =
        size * (alone.instructions + alone.bytes * target_.cost_of_byte) + trip + loads + target_.cost_of_kernel;
    return fused_cost - kept_cost;
  }

  /// If `fused` is a filter that would save more in a kernel of its own than a trip through memory costs: the node that
  /// should make the trip. Otherwise -1.
  [[nodiscard]] int end_of_filter(const Fuser& fuser, const FusedNode& fused) const {
    const ir::Node& node = graph_[fused.node];
    const std::optional<ir::Filtering> filtering = ir::filtering_of(node.operation);
    if (!filtering || !target_.filters_in_tiles || graph_.is_in_memory(fused.node)) return -1;
    const bool is_tiled = tiled_filtering(node, target_).has_value();
    if (fused.turned_run == 0 && !(is_tiled && (fused.is_under_gather || fuser.has_rows()))) return -1;
    const double cost_apart = is_tiled ? filtering->cost_in_tiles() : filtering->cost_by_taps();
    const double cost_fused =
        filtering->cost_by_taps() *
        (fused.turned_run > 0 ? 1 + slowdown_if_turned / static_cast<double>(fused.turned_run) : 1);
    const int end = narrowest_after(fuser, fused);
    const double trip = 2 * static_cast<double>(size_of(graph_[end].type)) * target_.cost_of_byte;
    const double kept_cost =
        static_cast<double>(element_count(node.shape)) * (cost_apart + trip) + target_.cost_of_kernel;
    return fused.evaluations * cost_fused > kept_cost ? end : -1;
  }

  /// Of a filter and the maps that finish it, such as its rounding to bytes: the last of those with the narrowest type.
  [[nodiscard]] int narrowest_after(const Fuser& fuser, const FusedNode& filter) const {
    const Shape& shape = graph_[filter.node].shape;
    int narrowest = filter.node;
    int last = filter.node;
    const auto is_at_hand = [&](const ir::Edge& input) {
      const ir::Node& node = graph_[input.node];
      return input.node == last || graph_.is_in_memory(input.node) || node.inputs.empty() ||
             ir::filtering_of(node.operation);
    };
    for (const FusedNode& next : after(fuser, filter)) {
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

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
};

}  // namespace sinter::inline SINTER_ABI::detail
