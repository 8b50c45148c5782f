// Whether a reduction should be nested: computed by one work-item in a loop, like any other value of a kernel.
//
// A kernel has one set of reduced axes, along which work-items share each row. A nested reduction takes none of them,
// so it may lie under another reduction or under a gather. In `min(sum(abs(a - b), 2), 1)` of [n, m, 3], the minimum
// is the kernel's own and the sum is nested, and the n * m distances never reach memory.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/plan/annotated_graph.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Nesting {
 public:
  Nesting(const AnnotatedGraph& graph, const ir::Node& reduction, AxisSet reduced, const Capabilities& target) {
    const ir::Edge& input = reduction.inputs[0];
    for (int candidate = 0; candidate < input.shape.rank(); ++candidate) {
      if (contains(reduced, candidate) && input.shape[candidate] > 1) axis = candidate;
    }
    const Index results = element_count(reduction.shape);
    if (target.fewest_nested_results == 0 || axis < 0 || input.shape[axis] > ir::NestedReduce::longest_row) return;
    if (input.shape[axis] * results != input.size()) return;

    const Sources sources = sources_under(graph, input);
    const bool is_short = sources.bytes / static_cast<double>(results) <= longest_streamed_row &&
                          input.shape[axis] <= longest_streamed_row;
    const bool reuses =
        sources.elements * (input.shape[axis] > longest_lightly_reused ? least_reuse_if_long : least_reuse) <=
        static_cast<double>(input.size());
    const bool has_enough_results = results >= target.fewest_nested_results;
    is_allowed = is_short || (reuses && has_enough_results);
    const auto kept_axes = std::ranges::count_if(reduction.shape, [](Index extent) { return extent > 1; });
    const bool is_pixel = input.shape[axis] <= most_channels && std::abs(input.strides[axis]) == 1;
    is_preferred = has_enough_results && (is_pixel || (reuses && kept_axes > 1 && !sources.reduces));
    is_allowed |= is_preferred;
  }

  /// The one axis of its input that is reduced.
  int axis = -1;
  /// Whether that is better than a trip through memory.
  bool is_allowed = false;
  /// Whether it is even better than sharing each row: its operands are reused, as in a product of matrices, and a
  /// work-item that computes a block of results loads each once for all of them. Or a row is so short that a work-item
  /// should take several.
  bool is_preferred = false;

 private:
  /// Neighbouring work-items read rows of more bytes than this too far apart to use whole cache lines.
  static constexpr Index longest_streamed_row = 64;
  static constexpr Index most_channels = 4;
  /// How often an element must be used. A work-item that streams a long row by itself reads memory poorly, which takes
  /// more arithmetic to hide.
  static constexpr double least_reuse = 3;
  static constexpr double least_reuse_if_long = 12;
  static constexpr Index longest_lightly_reused = 32;
  /// Looking no further keeps planning linear.
  static constexpr std::size_t most_nodes_seen = 32;

  /// The memory that the elements come from.
  struct Sources {
    double elements = 0;
    double bytes = 0;
    /// Whether each is itself the result of a reduction.
    bool reduces = false;
  };

  static Sources sources_under(const AnnotatedGraph& graph, const ir::Edge& top) {
    List<const ir::Edge*> found{&top};
    Sources sources;
    for (std::size_t next = 0; next < found.size(); ++next) {
      const ir::Edge& edge = *found[next];
      const ir::Node& node = graph[edge.node];
      if (graph.is_in_memory(edge.node) || found.size() + node.inputs.size() > most_nodes_seen) {
        const auto elements = static_cast<double>(edge.distinct_elements());
        sources.elements += elements;
        sources.bytes += elements * static_cast<double>(size_of(node.type));
        continue;
      }
      sources.reduces |= node.find<ir::Reduce>() != nullptr && element_count(node.shape) >= top.size();
      for (const ir::Edge& input : node.inputs) {
        if (std::ranges::none_of(found, [&](const ir::Edge* other) { return *other == input; }))
          found.push_back(&input);
      }
    }
    return sources;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail
