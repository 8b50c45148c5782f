// Schedules a kernel without reductions: a vector for each work-item, or a few where that fills cache lines or reuses
// taps or operands.
#pragma once

#include <sinter/codegen/scheduling/base.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class MapScheduler : SchedulerBase {
 public:
  MapScheduler(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : SchedulerBase(kernel, device, tuning) {}

  Schedule choose() {
    if (kernel_.rank > 0) {
      const int transposed = tuning_.transpose_steps > 1 && row_length() >= shortest_long_row ? transposed_axis() : -1;
      if (traffic_.resamples() || transposed >= 0) set_group_size(tuning_.gather_group);
      choose_vectors(transposed >= 0);
      if (const std::optional<Blocking> block = reusing_block(transposed >= 0)) {
        take_block(*block);
      } else if (slides_down()) {
        const Index rows = Index{tuning_.stencil_rows} * (traffic_.shares_tap_rows ? 2 : 1);
        unroll(traffic_.stencil_rows, std::min(rows, power_at_least(kernel_.extents[traffic_.stencil_rows])));
      } else if (transposed >= 0) {
        tile(transposed);
      } else {
        share_taps();
      }
    }
    schedule_.across.items = schedule_.group_size / schedule_.along.items;
    return schedule_;
  }

 private:
  /// A row this long fills a cache line of floats, and a short vector at its end wastes little of it.
  static constexpr Index shortest_long_row = 16;
  /// The taps of a bilinear resize. With more, the taps of one output already fill the registers.
  static constexpr Index few_taps = 4;
  /// An axis this short holds the channels of a pixel, and one work-item takes them all.
  static constexpr Index most_channels = 4;

  [[nodiscard]] Index row_length() const { return kernel_.extents[innermost_]; }

  /// Whether a work-item takes several rows of a stencil's output. They share source rows if their windows overlap, and
  /// the columns of their taps in any case.
  [[nodiscard]] bool slides_down() const {
    return traffic_.stencil_rows >= 0 && traffic_.stencil_rows != innermost_ && tuning_.stencil_rows > 1;
  }

  /// The axis, other than the innermost, along which a large load is densest; or -1 if all follow the output.
  [[nodiscard]] int transposed_axis() const {
    for (const MemoryOperand& load : traffic_.operands) {
      const bool is_gathered = (load.axes & source_axis_set) != 0;
      if (load.is_store || (load.is_taken && traffic_.resamples()) || !(load.is_streamed || is_gathered)) continue;
      const auto& strides = load.at->strides;
      int densest = -1;
      for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
        if (strides[axis] != 0 && (densest < 0 || std::abs(strides[axis]) <= std::abs(strides[densest])))
          densest = axis;
      }
      if (load.is_taken && (densest < 0 || densest >= max_rank || kernel_.extents[densest] <= most_channels)) continue;
      densest = output_axis_behind(densest);
      if (densest >= 0 && densest < innermost_ && (strides[innermost_] != 0 || is_gathered)) return densest;
    }
    return -1;
  }

  /// The axis of the domain that a source axis moves with, or -1 if there is none. Any other axis is itself.
  [[nodiscard]] int output_axis_behind(int axis) const {
    for (const ir::Value& value : kernel_.values) {
      const ir::SourceAxes* const gather = value.source_axes();
      if (gather != nullptr && axis >= gather->first && axis < gather->first + (value.is<ir::Concat>() ? 1 : 2))
        axis = gather->positions[axis - gather->first].axis;
    }
    return axis;
  }

  void choose_vectors(bool transposes) {
    const bool resamples = traffic_.resamples();
    const Index width = best_width(axis_bit(innermost_));
    const bool divides_row = row_length() % width == 0;
    // With many taps, or a transpose into odd rows, neighbouring work-items must touch neighbouring elements.
    if (traffic_.most_taps > few_taps && contains(traffic_.resampled, innermost_)) return;
    if (contains(traffic_.unvectored, innermost_) || traffic_.streams_nested_rows) return;
    if (transposes && !resamples && !divides_row) return;
    if (divides_row || (row_length() >= shortest_long_row && (resamples || device_.is_cpu())))
      return vectorize(axis_bit(innermost_), width);
    // Vectors run on from one row into the next, so that three channels or odd rows still fill them.
    if (!resamples) vectorize(trailing_axes(), best_width(trailing_axes()));
  }

  void unroll(int axis, Index steps) {
    schedule_.along = {.axes = axis_bit(axis), .registers = static_cast<int>(std::min(steps, traffic_.most_copies))};
    schedule_.across.axes &= ~axis_bit(axis);
  }

  /// A block in which operands are reused, if that pays. Taps and transposes have blocks of their own.
  [[nodiscard]] std::optional<Blocking> reusing_block(bool transposes) const {
    if (traffic_.nested_axes == 0 && (transposes || traffic_.resamples())) return std::nullopt;
    // A concat of three or more inputs, such as a padded border, would be written out in full for each step of a block,
    // with nothing shared.
    const auto has_seams = [](const ir::Value& value) { return value.is<ir::Concat>() && value.inputs.size() > 2; };
    if (std::ranges::any_of(kernel_.values, has_seams)) return std::nullopt;
    List<Blocking> candidates;
    for (int axis = 0; axis < innermost_; ++axis) {
      const AxisSet inside = first_axes(kernel_.rank) & ~first_axes(axis + 1);
      if (!contains(schedule_.vector_axes, axis) && (schedule_.vector_axes != 0 || traffic_.streams_nested_rows)) {
        candidates.push_back({schedule_.vector_axes, schedule_.width(), axis});
      } else if (!traffic_.streams_nested_rows) {
        candidates.push_back({inside, best_width(inside), axis});
        if (row_length() >= shortest_long_row)
          candidates.push_back({axis_bit(innermost_), best_width(axis_bit(innermost_)), axis});
      }
      if (row_length() >= shortest_long_row && row_length() % best_width(axis_bit(innermost_)) != 0 &&
          !traffic_.has_nested_loop)
        candidates.push_back({.axis = axis});
    }
    if (schedule_.width() == 1 && row_length() <= tuning_.block_steps) candidates.push_back({.axis = innermost_});
    // A nested loop spends its time on loads, which a longer block shares better. So a block may be twice as long
    // there, and leave a quarter as many work-items.
    const Index growth = traffic_.has_nested_loop && tuning_.block_steps > 1 ? 2 : 1;
    return best_block(candidates, device_.compute_units * tuning_.blocks_per_unit / (growth * growth),
                      tuning_.block_steps * growth);
  }

  void take_block(const Blocking& block) {
    unvectorize();
    vectorize(block.vector_axes, block.lanes);
    unroll(block.axis, block.steps);
    if (!traffic_.has_nested_loop || block.axis == innermost_) return;
    set_group_size(tuning_.gather_group);
    schedule_.tiled = true;
    const Index height =
        std::max<Index>(rectangle_side, schedule_.group_size / power_at_least(draft_.steps_along(innermost_)));
    schedule_.along.items = std::clamp<Index>(power_at_least(draft_.steps_along(block.axis)), 1,
                                              std::clamp<Index>(height, 1, schedule_.group_size));
  }

  /// For a transpose: a work-item takes a small block, which extends along both the axis that is read, `axis`, and the
  /// one that is written.
  void tile(int axis) {
    int widest = 1;
    for (const MemoryOperand& operand : traffic_.operands)
      widest = std::max(widest, operand.is_streamed ? operand.element_bytes : 1);
    // Narrower elements take more steps to read as many bytes.
    const int narrowness = traffic_.resamples() ? 1 : std::max(usual_element_bytes / widest, 1);
    const Index wanted = std::min<Index>(tuning_.transpose_steps * narrowness, most_lanes);
    const Index extent = kernel_.extents[axis];
    // An axis that is not long enough for two whole blocks would leave much of the last one empty.
    unroll(axis, extent <= most_channels ? extent : extent < 2 * wanted ? most_channels : wanted);
    schedule_.tiled = extent > schedule_.along.registers;
    // A work-item that writes less than a full vector needs more neighbours along the row to fill a cache line.
    const int height = schedule_.width() * widest < full_load_bytes ? tuning_.tile_height / 2 : tuning_.tile_height;
    schedule_.along.items =
        std::min({power_at_least(draft_.steps_along(axis)), power_at_most(height), Index{schedule_.group_size}});
  }

  /// Steps along an axis that is not resampled have the same taps, so a work-item looks them up once for several.
  void share_taps() {
    if (!traffic_.resamples() || traffic_.most_taps > few_taps || tuning_.steps_sharing_taps == 1) return;
    int axis = innermost_;
    while (axis >= 0 && contains(traffic_.resampled | schedule_.vector_axes, axis)) --axis;
    if (axis < 0 || (axis == innermost_ && row_length() > most_channels)) return;
    constexpr Index colours = 3;
    unroll(axis, kernel_.extents[axis] == colours ? colours : tuning_.steps_sharing_taps);
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
