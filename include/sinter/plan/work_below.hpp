// What one element of a node takes, with all below it that is not in memory. Costs are as in `Capabilities`.
#pragma once

#include <limits>
#include <sinter/plan/fuser.hpp>

namespace sinter::inline SINTER_ABI::detail {

class WorkBelow {
 public:
  /// Work that goes on past this many nodes is taken to be dear, which keeps planning linear.
  static constexpr std::size_t most_nodes = 64;

  /// Where a back end pays for every tap, a load under a gather fetches one element and not a vector.
  static constexpr double cost_of_scattered_load = 8;

  /// `is_scattered` says that the node is read tap by tap. The rows that `kernel` reduces, if it is given, are free.
  WorkBelow(const AnnotatedGraph& graph, const Capabilities& target, int top, bool is_scattered, const Fuser* kernel)
      : graph_(graph), by_taps_(target.pays_for_every_tap), found_{{top, 1, 1, is_scattered}} {
    for (std::size_t next = 0; next < found_.size(); ++next) {
      if (next == most_nodes) {
        instructions = std::numeric_limits<float>::max();
        return;
      }
      const Below below = found_[next];
      if (graph.is_in_memory(below.node)) {
        add_load(below);
      } else if (kernel == nullptr || !kernel->find(below.node)->reduces_rows) {
        add_computed(below);
      }
    }
  }

  double instructions = 0;
  double bytes = 0;
  /// What other kernels read for reductions that a kernel of the node's own would take in: in all, not for each
  /// element.
  double bytes_of_statistics = 0;
  /// Whether any of it is a gather, and one that reads several taps.
  bool gathers = false;
  bool has_taps = false;

 private:
  struct Below {
    int node;
    /// For each element of the top: how many of its elements there are, and how many are computed.
    double weight;
    double computed;
    bool is_scattered;
  };

  /// With `pays_for_every_tap`, a gather also computes its addresses for each element. Its work is mostly integer
  /// instructions, which a GPU runs at half speed.
  static constexpr double cost_of_place = 8;
  static constexpr double integer_slowdown = 2;
  /// Of turning the accumulator of a nested reduction into its result.
  static constexpr double cost_of_finishing = 24;
  /// A row of this many elements stays in registers from a reduction to what uses it.
  static constexpr Index longest_held_row = 4096;

  /// What a GPU takes to round quotients and roots exactly.
  static double cost_of_exactness(const ir::Node& node) {
    constexpr double for_each = 8;
    const auto* const map = node.find<ir::Map>();
    const auto is_exact = [](const ir::Instruction& line) {
      return line.kind == ir::Instruction::Kind::primitive &&
             (line.primitive == ir::Primitive::divide || line.primitive == ir::Primitive::sqrt);
    };
    return map == nullptr
               ? 0
               : for_each * static_cast<double>(std::ranges::count_if(map->formula.instructions(), is_exact));
  }

  void add_load(const Below& below) {
    const ir::Node& node = graph_[below.node];
    const auto element_bytes = static_cast<double>(size_of(node.type));
    instructions += below.computed * (below.is_scattered ? cost_of_scattered_load : 1);
    bytes += below.weight * element_bytes;
    if (!graph_.is_kept_for_now(below.node) || node.find<ir::Reduce>() == nullptr) return;
    const Index elements = node.inputs[0].size();
    if (elements <= longest_held_row * element_count(node.shape))
      bytes_of_statistics += static_cast<double>(elements) * element_bytes;
  }

  void add_computed(const Below& below) {
    const ir::Node& node = graph_[below.node];
    const auto size = static_cast<double>(element_count(node.shape));
    const ir::Reading reading = ir::reading_of(node.operation);
    const auto* const gather = get_if<ir::ReadsGathered>(&reading);
    has_taps |= gather != nullptr && gather->taps > 1;
    const bool reduces = holds_alternative<ir::ReadsAlongAxes>(reading);
    // Where taps are paid for, a reduction is nested. It gathers its row, and ends with a division if it is a mean.
    const bool nests = by_taps_ && reduces;
    gathers |= gather != nullptr || nests;
    if (nests) instructions += below.computed * cost_of_finishing;
    const double steps = reduces ? below.computed * static_cast<double>(node.inputs[0].size()) / size : below.computed;
    const double cost = static_cast<double>(ir::cost_of(node.operation)) + (by_taps_ ? cost_of_exactness(node) : 0);
    instructions += steps * (by_taps_ && gather != nullptr ? (cost + cost_of_place) * integer_slowdown : cost);

    for (const ir::Edge& input : node.inputs) {
      if (std::ranges::count(found_, input.node, &Below::node) > 0) continue;
      const double share = static_cast<double>(input.distinct_elements()) / size;
      const bool joins = gather != nullptr && gather->how == ir::Gathering::joined;
      const bool is_tapped = by_taps_ && gather != nullptr && !joins && &input == node.inputs.data();
      // Scattered lanes share nothing that is broadcast to them.
      double reads = below.is_scattered && !input.shape.empty() && !joins ? std::max(share, 1.0) : share;
      if (is_tapped) reads = static_cast<double>(gather->taps);
      if (by_taps_ && joins && copies_computed(node, input) > 1)
        reads = static_cast<double>(copies_computed(node, input));
      found_.push_back({input.node, below.weight * share, below.computed * reads, below.is_scattered || is_tapped});
    }
  }

  const AnnotatedGraph& graph_;
  bool by_taps_;
  List<Below> found_;
};

}  // namespace sinter::inline SINTER_ABI::detail
