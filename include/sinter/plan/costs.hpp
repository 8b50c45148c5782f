// Finds what a kernel should not have fused: a node that costs more to compute again than to keep in memory.
//
// A node is computed again when it is broadcast, read at several positions, read for every tap of a resize, or needed
// by another kernel too. A filter also costs more where it cannot be computed in tiles. Costs are rough counts of simple instructions, as in `Capabilities`.
#pragma once

#include <limits>
#include <sinter/plan/fuser.hpp>

namespace sinter::inline SINTER_ABI::detail {

class CostModel {
 public:
  struct Verdict {
    int node = -1;
    /// Null if the kernel is best as it is.
    const char* reason = nullptr;
  };

  CostModel(const AnnotatedGraph& graph, const Capabilities& target) : graph_(graph), target_(target) {}

  /// The outermost such node of a kernel that writes `outputs`.
  [[nodiscard]] Verdict judge(const Fuser& fuser, std::span<const ir::Output> outputs) const {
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

    // A node is recorded after its inputs.
    for (auto number = std::ssize(fuser.fused) - 1; number >= 0; --number) {
      const FusedNode& fused = fuser.fused[number];
      if (graph_.is_in_memory(fused.node) || graph_[fused.node].inputs.empty()) continue;
      const bool shared = readers_inside[number] < graph_.readers(fused.node);
      // Instructions that run while the output is being written cost nothing.
      if (saving(fuser, fused, shared ? 2 : 1) > written_bytes * target_.cost_of_byte)
        return {fused.node, shared ? split::shared : split::repeated};
      if (const int node = end_of_filter(fuser, fused); node >= 0) return {node, split::filtered_apart};
    }
    return {};
  }

 private:
  /// What one element of a node takes, with all below it that is not in memory.
  struct Work {
    double instructions = 0;
    double bytes = 0;
    /// How many nodes are computed.
    int nodes = 0;
    /// Whether any of it reads several taps.
    bool has_taps = false;
  };

  /// Stencils and warps may wait for their taps, which hides this many instructions. It is enough for a colour
  /// conversion and a normalization, or for a warp's positions, so those then stay in the kernel.
  static constexpr double work_hidden_by_a_tap = 32;

  /// Where a back end pays for every tap, a gather finds its place anew for each element, and a load under it fetches
  /// one element and not a vector. That is slower again if those elements lie far apart.
  static constexpr double cost_of_place = 8;
  static constexpr double cost_of_gathered_load = 4;
  static constexpr double slowdown_if_turned = 5;

  /// Work that goes on past this many nodes is taken to be dear, which keeps planning linear.
  static constexpr std::size_t most_nodes_weighed = 64;

  /// What keeping a node in memory would save, if `kernels` use it as this one does.
  [[nodiscard]] double saving(const Fuser& fuser, const FusedNode& fused, int kernels) const {
    const ir::Node& node = graph_[fused.node];
    const auto size = static_cast<double>(element_count(node.shape));
    const double evaluations = kernels * fused.evaluations;
    if (evaluations <= size && fused.gathered_runs == 0) return 0;
    const double streamed = kernels * std::min(fused.evaluations, size);
    const Work work = work_under(fused.node, kernels == 1 ? &fuser : nullptr);
    const bool waits_for_taps = fuser.has_stencil_or_warp && !target_.pays_for_every_tap;
    if (waits_for_taps && !work.has_taps && work.instructions <= work_hidden_by_a_tap) return 0;
    const double fused_cost = evaluations * work.instructions + streamed * work.bytes * target_.cost_of_byte +
                              fused.gathered_runs * work.nodes * target_.cost_of_gathered_run;
    const double trip = (size + streamed) * static_cast<double>(size_of(node.type)) * target_.cost_of_byte;
    const double kept_cost =
        size * (work.instructions + work.bytes * target_.cost_of_byte) + trip + evaluations + target_.cost_of_kernel;
    return fused_cost - kept_cost;
  }

  /// If `fused` is a filter that would save more in a kernel of its own than a trip through memory costs: the node that
  /// should make the trip. That is the narrowest of the filter and the maps that follow it, such as its rounding to bytes.
  [[nodiscard]] int end_of_filter(const Fuser& fuser, const FusedNode& fused) const {
    const std::optional<ir::Filtering> filtering = ir::filtering_of(graph_[fused.node].operation);
    if (!filtering || !target_.filters_in_tiles) return -1;
    const bool is_tiled = tiled_filtering(graph_[fused.node], target_).has_value();
    if (!fused.is_turned && !(is_tiled && (fused.is_under_gather || fuser.has_rows()))) return -1;
    const double cost_apart = is_tiled ? filtering->cost_in_tiles() : filtering->cost_by_taps();
    const double cost_fused = filtering->cost_by_taps() * (fused.is_turned ? slowdown_if_turned : 1);
    const Index size = element_count(graph_[fused.node].shape);
    int narrowest = fused.node;
    int last = fused.node;
    const auto later = std::span(&fused + 1, fuser.fused.data() + fuser.fused.size());
    for (const FusedNode& next : later.first(std::min(later.size(), most_nodes_weighed))) {
      const ir::Node& node = graph_[next.node];
      if (graph_.readers(last) > 1 || std::ranges::count(node.inputs, last, &ir::Edge::node) == 0) continue;
      if (node.find<ir::Map>() == nullptr || element_count(node.shape) != size || graph_.is_in_memory(next.node)) break;
      last = next.node;
      if (size_of(node.type) < size_of(graph_[narrowest].type)) narrowest = last;
    }
    const double trip = 2 * static_cast<double>(size_of(graph_[narrowest].type)) * target_.cost_of_byte;
    const double kept_cost = static_cast<double>(size) * (cost_apart + trip) + target_.cost_of_kernel;
    return fused.evaluations * cost_fused > kept_cost ? narrowest : -1;
  }

  /// If `reader` is given, its kernel is the only one that reads the node.
  [[nodiscard]] Work work_under(int top, const Fuser* reader) const {
    struct Below {
      int node;
      /// For each element of the top: how many of its elements there are, and how many are computed.
      double weight;
      double computed;
      bool is_gathered;
    };
    const bool by_taps = target_.pays_for_every_tap;
    List<Below> found{{top, 1, 1, false}};
    Work work;
    for (std::size_t next = 0; next < found.size(); ++next) {
      if (next == most_nodes_weighed) return {std::numeric_limits<float>::max(), work.bytes};
      const auto [number, weight, computed, is_gathered] = found[next];
      const ir::Node& node = graph_[number];
      if (graph_.is_in_memory(number)) {
        work.instructions += computed * (is_gathered ? cost_of_gathered_load : 1);
        work.bytes += weight * static_cast<double>(size_of(node.type));
        continue;
      }
      if (by_taps && reader != nullptr && reader->find(number)->reduces_rows) continue;
      ++work.nodes;
      const auto size = static_cast<double>(element_count(node.shape));
      const ir::Reading reading = ir::reading_of(node.operation);
      const auto* const gather = std::get_if<ir::ReadsGathered>(&reading);
      work.has_taps |= gather != nullptr && gather->taps > 1;
      const bool reduces = std::holds_alternative<ir::ReadsAlongAxes>(reading);
      const double steps = reduces ? computed * static_cast<double>(node.inputs[0].size()) / size : computed;
      const bool gathers_by_taps = by_taps && gather != nullptr;
      work.instructions += steps * (static_cast<double>(ir::cost_of(node.operation)) + (gathers_by_taps ? cost_of_place : 0));
      for (const ir::Edge& input : node.inputs) {
        if (std::ranges::count(found, input.node, &Below::node) > 0) continue;
        const double share = static_cast<double>(input.distinct_elements()) / size;
        const bool is_tapped = gathers_by_taps && gather->how != ir::Gathering::joined && &input == node.inputs.data();
        const double reads = is_tapped ? static_cast<double>(gather->taps) : share;
        found.push_back({input.node, weight * share, computed * reads, is_gathered || is_tapped});
      }
    }
    return work;
  }

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
};

}  // namespace sinter::inline SINTER_ABI::detail
