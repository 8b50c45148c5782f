// Finds the image that a kernel should not have fused, on a back end that resamples by rows.
//
// There an image costs more inside a kernel than in one of its own if it is computed in small pieces (pieces.hpp), more
// than once (kernel_uses.hpp), or in an order that does not suit its filters. Keeping it in memory may also spare the
// stages of the nodes just below it, which could not stay where they were. Each node is weighed against its own trip
// through memory, so the cut falls where the bytes are fewest. Costs are as in `Capabilities`.
#pragma once

#include <sinter/plan/cut_places.hpp>
#include <sinter/plan/image_parts.hpp>
#include <sinter/plan/kernel_uses.hpp>

namespace sinter::inline SINTER_ABI::detail {

class PieceCosts {
 public:
  /// For a kernel that writes `outputs`.
  PieceCosts(const AnnotatedGraph& graph, const Capabilities& target, const Fuser& fuser,
             std::span<const ir::Output> outputs)
      : graph_(graph),
        target_(target),
        fuser_(fuser),
        uses_(graph, target, fuser, outputs),
        writes_whole_rows_(outputs[0].destination.size() == fuser.element_total()) {}

  /// The node that saves the most, if any does.
  [[nodiscard]] Cut best_cut() const {
    Cut best;
    const auto gathers = [](const ir::Value& value) { return value.source_axes() != nullptr; };
    const bool has_images = graph_.keeps_any_for_now() || std::ranges::any_of(fuser_.values, gathers);
    double most_saved = least_saving;
    // Of two that save the same, the outer leaves less to compute in pieces.
    for (auto number = std::ssize(fuser_.fused) - 1; number >= 0; --number) {
      const FusedNode& fused = fuser_.fused[number];
      if (graph_.is_in_memory(fused.node) || graph_[fused.node].inputs.empty()) continue;
      const bool is_walked_again = uses_.walks(fused) > 1;
      if (!fused.is_turned && (fused.reduces_rows || !(has_images || is_walked_again))) continue;
      const Level level = level_of(fused);
      // Any other node is left to costs.hpp.
      const bool is_judged = fused.is_under_gather || level.filters > 0 || level.spared > 0 || level.lost > 0 ||
                             (is_walked_again && !level.reduces);
      if (!is_judged) continue;
      const double saved = saving(fused, level);
      if (saved <= most_saved) continue;
      most_saved = saved;
      best = {fused.node, reason_for(fused, level)};
    }
    return best;
  }

 private:
  /// A node and what is computed in the same pieces as it: all that lies below it, as far as the images of filters.
  struct Level {
    /// How many steps each piece starts.
    double steps = 0;
    /// What they lose by their place in this kernel.
    double lost = 0;
    /// What nodes that are kept for now would save as part of a kernel of the level's own; and why one of them is kept.
    double spared = 0;
    const char* reason = nullptr;
    int filters = 0;
    /// Whether it needs one of the kernel's reductions.
    bool reduces = false;
  };

  /// A microsecond or two. The estimates are too rough to spend a temporary and a kernel on less.
  static constexpr double least_saving = 1 << 17;
  /// A temporary of this size is written to the last cache and read from there, at half the cost.
  static constexpr double most_cached_bytes = 16 << 20;
  /// A filter takes longer to start on a piece than a map does, since it must find its place and its source rows.
  static constexpr double steps_of_filter = 2;
  /// One that only picks pixels costs less than a map, since it would start on each row in a kernel of its own too.
  static constexpr double steps_of_picking = 0.25;
  /// Of handing a computed row to a filter, which reads a row in memory where it lies.
  static constexpr double cost_of_row = 768;
  /// Of finding the patch around the taps of some outputs, for each element of the patch.
  static constexpr double cost_of_bounds = 10;
  /// A warp that is asked for a few rows at a time cuts across the cache lines of its image, and finds its positions
  /// again for each plane. If the image is computed, slanted rows also need tall patches of it.
  static constexpr double slowdown_of_warp = 2;
  static constexpr double slowdown_of_warped_patches = 4;
  /// Any other filter starts afresh on each patch, with short rows and a margin all round.
  static constexpr double slowdown_in_patches = 3;
  /// One that is read at several places, as by a mirrored border or a channel at a time, has narrow strips or strided
  /// sources. The cost is for each element.
  static constexpr double slowdown_if_read_again = 1.5;
  static constexpr double cost_if_read_again = 12;
  /// Of an element of a resample or a stencil that is read backwards. Its source or its sums must then be reversed, and
  /// those have more bytes than the finished pixels.
  static constexpr double cost_of_mirroring = 8;
  /// Of an element of a planar filter whose planes are reduced and then written. A tile of them all outgrows the first
  /// cache, and is written in many short runs.
  static constexpr double cost_of_deep_tiles = 16;
  /// Of an element of a colour conversion in a kernel that reduces over pixels. It cannot have a pixel in each lane, so
  /// it repeats each value of a pixel for every channel.
  static constexpr double cost_of_spreading = 12;
  /// Of turning one more channel of a pixel, where several make one element.
  static constexpr double cost_of_turning = 12;
  /// What the rings and borders of a filter add to each element, beyond its taps.
  static constexpr double cost_of_filtering = 12;

  [[nodiscard]] double cost_of_bytes(double bytes) const {
    return bytes * target_.cost_of_byte / (bytes <= most_cached_bytes ? 2 : 1);
  }
  [[nodiscard]] double elements_of(int node) const { return static_cast<double>(element_count(graph_[node].shape)); }
  [[nodiscard]] double cost_of_one_way(int node) const {
    return cost_of_bytes(elements_of(node) * static_cast<double>(size_of(graph_[node].type)));
  }
  [[nodiscard]] WorkBelow work_below(int node) const { return {graph_, target_, node, false, nullptr}; }

  [[nodiscard]] const char* reason_for(const FusedNode& fused, const Level& level) const {
    if (level.spared > level.lost) return level.reason;
    if (fused.is_turned && level.lost > 0) return split::turned_smaller;
    if (uses_.share_elsewhere(fused) > 0) return split::shared;
    return uses_.walks(fused) > 1 ? split::repeated : split::in_pieces;
  }

  [[nodiscard]] Level level_of(const FusedNode& top) const {
    struct Member {
      int node;
      /// The part of it that the top reads, or 0 if a kernel of the top could not take it in.
      double share;
      /// Whether the top reads it backwards along some axis.
      bool is_flipped = false;
    };
    Level level;
    double lost_to_reductions = 0;
    // If `top` is read transposed: the first node in memory that it reads in storage order, and how many elements of
    // that go into each of its own.
    int pixels = -1;
    double channels = 0;
    List<Member> members{{top.node, 1}};
    for (std::size_t next = 0; next < std::min(members.size(), WorkBelow::most_nodes); ++next) {
      const auto [number, share, is_flipped] = members[next];
      if (graph_.is_kept_for_now(number) && share > 0) {
        level.spared += cost_of_stage(number, share, top.node);
        level.reason = graph_.reason(number);
      }
      const ir::Node& node = graph_[number];
      if (graph_.is_in_memory(number) || node.inputs.empty()) continue;
      const FusedNode& fused = *fuser_.find(number);
      level.reduces |= fused.reduces_rows;
      if (fused.reduces_rows && number != top.node) continue;

      const ir::Reading reading = ir::reading_of(node.operation);
      const std::optional<ir::ReadsGathered> filter = as_filter(reading);
      level.filters += filter ? 1 : 0;
      if (node.find<ir::Renumber>() == nullptr && fused.evaluations > least_share_of_a_piece * top.evaluations)
        level.steps += !filter ? 1 : filter->taps > 1 ? steps_of_filter : steps_of_picking;
      if (filter) level.lost += fused.evaluations * loss_in_pieces(fused, filter->taps, top.visits > 1);
      if (filter && filter->taps > 1 && fused.is_mirrored && !is_flipped) {
        const double sources = std::min(static_cast<double>(node.inputs[0].size()) / elements_of(number), 1.0);
        level.lost += fused.evaluations * sources * cost_of_mirroring;
      }
      lost_to_reductions += fused.evaluations * loss_to_reductions(fused, filter);

      for (const ir::Edge& input : std::span(node.inputs).subspan(filter ? 1 : 0)) {
        const bool keeps_order = !holds_alternative<ir::ReadsGathered>(reading) && is_upright(input);
        if (top.is_turned && share > 0 && keeps_order && graph_.is_in_memory(input.node) &&
            (pixels < 0 || pixels == input.node)) {
          pixels = input.node;
          channels += share * static_cast<double>(input.distinct_elements()) / elements_of(top.node);
        }
        if (std::ranges::count(members, input.node, &Member::node) > 0) continue;
        const double part = std::min(static_cast<double>(input.distinct_elements()) / elements_of(input.node), 1.0);
        const bool flips = std::ranges::any_of(input.strides, [](Index stride) { return stride < 0; });
        members.push_back({input.node, keeps_order ? share * part : 0, is_flipped || flips});
      }
    }
    // Otherwise the reductions would come along into the level's own kernel.
    if (!level.reduces) level.lost += lost_to_reductions;
    if (channels > 1 && channels <= most_planes_in_a_row)
      level.lost += top.evaluations * (channels - 1) * cost_of_turning;
    return level;
  }

  /// For each element of a filter.
  [[nodiscard]] double loss_in_pieces(const FusedNode& filter, Index taps, bool is_read_again) const {
    const ir::Node& node = graph_[filter.node];
    const auto slowed = [&](double slowdown) { return (slowdown - 1) * work_below(filter.node).instructions; };
    if (filter.piece != Piece::tile && node.find<ir::Warp>() != nullptr)
      return slowed(work_below(node.inputs[0].node).instructions > 1 ? slowdown_of_warped_patches : slowdown_of_warp);
    if (taps == 1) return 0;
    if (filter.piece > Piece::row) return slowed(slowdown_in_patches);
    return is_read_again ? slowed(slowdown_if_read_again) + cost_if_read_again : 0;
  }

  /// For each element of a node, in the tiles that the kernel's reductions need.
  [[nodiscard]] double loss_to_reductions(const FusedNode& fused,
                                          const std::optional<ir::ReadsGathered>& filter) const {
    if (fused.piece != Piece::tile || uses_.longest_row <= most_planes_in_a_row) return 0;
    const ir::Node& node = graph_[fused.node];
    if (filter) {
      const int rows = filter->first_axis;
      const bool reduces_planes = rows > 0 && node.shape[rows - 1] == uses_.longest_row;
      return reduces_planes && writes_whole_rows_ && channels_of(node.shape, rows) == 1 ? cost_of_deep_tiles : 0;
    }
    const auto is_spread = [](const ir::Edge& input) {
      return input.stride_from_end(-1) == 0 && input.stride_from_end(-2) != 0;
    };
    const bool spreads = node.find<ir::Map>() != nullptr && std::ranges::count_if(node.inputs, is_spread) > 1 &&
                         node.shape[-1] > 1 && node.shape[-1] <= most_planes_in_a_row;
    return spreads ? cost_of_spreading : 0;
  }

  /// What the stage of a node costs beyond computing `share` of it in the kernel of `reader`.
  [[nodiscard]] double cost_of_stage(int kept, double share, int reader) const {
    const ir::Node& node = graph_[kept];
    const double stage = 2 * cost_of_one_way(kept) + target_.cost_of_kernel;
    const WorkBelow source = work_below(node.inputs[0].node);
    const bool reduces = node.find<ir::Reduce>() != nullptr;
    const double elements = reduces ? static_cast<double>(node.inputs[0].size()) : elements_of(kept);
    if (!reduces || share < 1)
      return stage + (1 - share) * elements * (static_cast<double>(ir::cost_of(node.operation)) + source.instructions);
    // A reduction shares its pass with a reader of all its input, if the cache holds a row from one to the other.
    if (row_length(node) > target_.longest_cached_row || elements != elements_of(reader)) return 0;
    return stage + elements * source.instructions + cost_of_bytes(elements * source.bytes);
  }

  [[nodiscard]] double saving(const FusedNode& fused, const Level& level) const {
    const double size = elements_of(fused.node);
    // How many times over it is computed, and how many times its memory would be read.
    const double once = fused.reduces_rows ? 1 : fused.evaluations / size;
    const double computed = uses_.walks(fused) * once + uses_.share_elsewhere(fused);
    const double read = uses_.walks(fused) * std::min(once, 1.0) + uses_.share_elsewhere(fused);
    double overhead = fused.pieces * level.steps * target_.cost_of_gathered_run;
    if (level.steps > 0 && fused.is_gathered_input)
      overhead += fused.rows * cost_of_row + (fused.piece == Piece::patch ? fused.evaluations * cost_of_bounds : 0);

    const WorkBelow work = work_below(fused.node);
    const double repeated = (computed - 1) * size * (work.instructions + level.filters * cost_of_filtering) +
                            (read - 1) * cost_of_bytes(size * work.bytes);
    const double trip = (1 + read) * cost_of_one_way(fused.node) + target_.cost_of_kernel;
    return repeated + overhead + level.lost + level.spared - trip;
  }

  const AnnotatedGraph& graph_;
  const Capabilities& target_;
  const Fuser& fuser_;
  KernelUses uses_;
  /// Whether the kernel writes an element for each that it reduces.
  bool writes_whole_rows_;
};

}  // namespace sinter::inline SINTER_ABI::detail
