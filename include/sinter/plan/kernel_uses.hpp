// How often the nodes of a kernel are computed beyond what the fuser counts, on a back end that works in tiles: once
// more for each walk over a row that no tile holds, and again in other kernels.
#pragma once

#include <sinter/plan/fuser.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The elements behind each result of a reduction.
inline Index row_length(const ir::Node& reduction) {
  return reduction.inputs[0].size() / element_count(reduction.shape);
}

class KernelUses {
 public:
  /// For a kernel that writes `outputs`.
  KernelUses(const AnnotatedGraph& graph, const Capabilities& target, const Fuser& fuser,
             std::span<const ir::Output> outputs)
      : graph_(graph), target_(target), fuser_(fuser), uses_(fuser.fused.size()) {
    for (const FusedNode& fused : fuser.fused) has_warp_ |= graph[fused.node].find<ir::Warp>() != nullptr;
    Walks last = 1;
    for (const ir::Output& output : outputs) note_reader(output.source, last, 0);
    // A node is recorded after its inputs.
    for (auto number = std::ssize(fuser.fused) - 1; number >= 0; --number) {
      const FusedNode& fused = fuser.fused[number];
      const ir::Node& node = graph[fused.node];
      Use& use = uses_[number];
      const double read_by_others = graph.elements_read(fused.node) - use.elements_read;
      const double share = std::min(read_by_others / static_cast<double>(element_count(node.shape)), 1.0);
      const bool is_settled = graph.is_fused_already(fused.node) || graph.is_in_memory(fused.node);
      use.share_elsewhere = is_settled ? 0 : std::max(use.share_elsewhere, share);
      if (fused.reduces_rows) {
        use.walks = fits_a_tile(node) ? 1 : last = std::rotl(last, 1);
        longest_row = std::max(longest_row, row_length(node));
      }
      for (const ir::Edge& input : node.inputs) note_reader(input, use.walks, use.share_elsewhere);
    }
  }

  [[nodiscard]] int walks(const FusedNode& fused) const { return std::max(std::popcount(use_of(fused).walks), 1); }
  /// The part of the node that other kernels will compute, unless it is kept in memory.
  [[nodiscard]] double share_elsewhere(const FusedNode& fused) const { return use_of(fused).share_elsewhere; }

  /// Of the kernel's reductions, or 0.
  Index longest_row = 0;

 private:
  /// A bit for each time that the kernel goes over its rows.
  using Walks = std::uint32_t;

  struct Use {
    Walks walks = 0;
    /// By this kernel's edges.
    double elements_read = 0;
    double share_elsewhere = 0;
  };

  /// A tile has room for rows this short along any axis.
  static constexpr Index longest_crosswise_row = 32;

  [[nodiscard]] const Use& use_of(const FusedNode& fused) const { return uses_[&fused - fuser_.fused.data()]; }

  /// Whether a tile holds whole rows of a reduction, so that going over them again computes nothing again. The tiles of
  /// a warp are small blocks of pixels.
  [[nodiscard]] bool fits_a_tile(const ir::Node& reduction) const {
    if (row_length(reduction) <= longest_crosswise_row) return true;
    const Shape& shape = reduction.inputs[0].shape;
    const AxisSet axes = reduction.find<ir::Reduce>()->axes;
    const Index block = element_count(Shape(shape.begin() + std::countr_zero(axes), shape.end()));
    return block <= target_.longest_cached_row && (!has_warp_ || axes == axis_bit(shape.rank() - 1));
  }

  void note_reader(const ir::Edge& edge, Walks walks, double share_elsewhere) {
    const FusedNode* const read = fuser_.find(edge.node);
    if (read == nullptr) return;
    Use& use = uses_[read - fuser_.fused.data()];
    const auto elements = static_cast<double>(edge.distinct_elements());
    use.walks |= walks;
    use.elements_read += elements;
    const double part = std::min(elements / static_cast<double>(element_count(graph_[edge.node].shape)), 1.0);
    use.share_elsewhere = std::max(use.share_elsewhere, share_elsewhere * part);
  }

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
  const Fuser& fuser_;
  bool has_warp_ = false;
  /// By fused node.
  List<Use> uses_;
};

}  // namespace sinter::inline SINTER_ABI::detail
