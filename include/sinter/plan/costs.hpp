// Finds what a kernel should not have fused: a node that costs more to compute again than to keep in memory.
//
// A node is computed again when it is broadcast, read at several positions, read for every tap of a resize, or needed
// by another kernel too. A filter also costs more where it cannot be computed in tiles. Costs are rough counts of
// simple instructions, as in `Capabilities`. A back end that resamples by rows has its images judged first, and all
// that lies under a gather only, by piece_costs.hpp.
#pragma once

#include <sinter/plan/piece_costs.hpp>

namespace sinter::inline SINTER_ABI::detail {

class CostModel {
 public:
  CostModel(const AnnotatedGraph& graph, const Capabilities& target) : graph_(graph), target_(target) {}

  /// The node that a kernel which writes `outputs` should leave in memory, if any: the outermost that would gain, or
  /// with `pays_for_every_tap` the one that gains the most.
  [[nodiscard]] Cut judge(const Fuser& fuser, std::span<const ir::Output> outputs) const {
    const CutPlaces places(graph_, target_, fuser);
    const bool by_rows = target_.resamples_by_rows;
    const Cut image = by_rows ? PieceCosts(graph_, target_, fuser, outputs).best_cut() : places.finish_kept_filters();
    if (image.reason != nullptr) return image;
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
    Cut cut;
    const Index reductions = std::ranges::count(fuser.fused, true, &FusedNode::reduces_rows);
    const Index walks = reductions + (reductions > 0 && outputs[0].destination.size() == fuser.element_total() ? 1 : 0);
    // A node is recorded after its inputs.
    for (auto number = std::ssize(fuser.fused) - 1; number >= 0; --number) {
      const FusedNode& fused = fuser.fused[number];
      if (graph_.is_in_memory(fused.node) || graph_[fused.node].inputs.empty()) continue;
      if (by_rows && fused.is_under_gather) continue;
      const bool shared = readers_inside[number] < graph_.readers(fused.node);
      // A tile computes the statistics of its rows once, however often they are read.
      if (by_rows && fused.reduces_rows && !shared) continue;
      if (const double saved = saving(fuser, fused, shared ? 2 : 1, walks); saved > most_saved) {
        cut = {fused.node, shared ? split::shared : split::repeated};
        if (!target_.pays_for_every_tap) return cut;
        most_saved = saved;
      }
    }
    if (cut.reason != nullptr) cut.node = places.best_place_near(*fuser.find(cut.node), cut.reason == split::shared);
    for (auto fused = fuser.fused.rbegin(); fused != fuser.fused.rend() && cut.reason == nullptr; ++fused) {
      if (const int node = end_of_filter(fuser, *fused); node >= 0) cut = {node, split::filtered_apart};
    }
    return cut;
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

  /// What keeping a node in memory would save, if `kernels` use it as this one does, which walks its rows `walks`
  /// times.
  [[nodiscard]] double saving(const Fuser& fuser, const FusedNode& fused, int kernels, Index walks) const {
    const ir::Node& node = graph_[fused.node];
    const auto size = static_cast<double>(element_count(node.shape));
    const double evaluations = kernels * fused.evaluations;
    const bool by_taps = target_.pays_for_every_tap;
    const ir::Reading reading = ir::reading_of(node.operation);
    const auto* const gather = get_if<ir::ReadsGathered>(&reading);
    const bool is_walked = by_taps && walks > 0 && gather != nullptr && gather->taps > 1 &&
                           fused.evaluations >= static_cast<double>(fuser.element_total());
    if (evaluations <= size && !(by_taps && fused.is_under_gather) && !is_walked) return 0;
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
    const double fused_cost = evaluations * instructions + fused_bytes * target_.cost_of_byte;
    const double trip = (size + streamed) * static_cast<double>(size_of(node.type)) * target_.cost_of_byte;
    const double loads = evaluations * (by_taps && fused.is_scattered ? WorkBelow::cost_of_scattered_load : 1);
    const std::optional<ir::Filtering> tiled = tiled_filtering(node, target_);
    const double instructions_apart = alone.instructions * (is_walked && tiled ? tiled->share_in_tiles() : 1);
    const double kept_cost =
        size * (instructions_apart + alone.bytes * target_.cost_of_byte) + trip + loads + target_.cost_of_kernel;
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
    const int end = CutPlaces(graph_, target_, fuser).narrowest_after(fused);
    const double trip = 2 * static_cast<double>(size_of(graph_[end].type)) * target_.cost_of_byte;
    const double kept_cost =
        static_cast<double>(element_count(node.shape)) * (cost_apart + trip) + target_.cost_of_kernel;
    return fused.evaluations * cost_fused > kept_cost ? end : -1;
  }

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
};

}  // namespace sinter::inline SINTER_ABI::detail
