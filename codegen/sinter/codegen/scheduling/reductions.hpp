// Schedules a kernel with reductions. In order of preference, a row is held in the registers of a team, walked by a
// team in a loop, or split among the teams of several work-groups. Rows that share an operand are walked in blocks.
#pragma once

#include <sinter/codegen/scheduling/base.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ReductionScheduler : SchedulerBase {
 public:
  ReductionScheduler(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : SchedulerBase(kernel, device, tuning), along_rows_(reduces_innermost(kernel) && !gains_by_pooling()) {
    schedule_.teams_interleave = !along_rows_;
    schedule_.pools_columns = reduces_innermost(kernel) && !along_rows_;
    schedule_.along.axes = draft_.walked_axes();
    schedule_.across.axes = first_axes(kernel.rank) & ~schedule_.along.axes;
  }

  Schedule choose() {
    if (!traffic_.streams_nested_rows) choose_vectors();
    choose_block();
    set_group_size(std::min<Index>(tuning_.group, largest_group()));
    schedule_.segment_length = draft_.row_steps();
    if (schedule_.block_axis >= 0) {
      walk_blocks();
    } else if (device_.is_cpu() || schedule_.pools_columns || !hold_in_registers()) {
      // A CPU device runs the work-items of a group one after another, so they gain nothing by sharing a row.
      is_looped_ = true;
      if (schedule_.width() > width_along(schedule_.vector_axes)) {
        unvectorize();
        choose_vectors();
        schedule_.segment_length = draft_.row_steps();
      }
      walk_in_a_loop();
    }
    const Index room = device_.local_bytes / (Index{schedule_.group_size} * draft_.partial_bytes());
    schedule_.merged_numbers = static_cast<int>(
        std::min({Index{ScheduledKernel(kernel_, schedule_).useful_local_planes()},
                  std::max<Index>(std::min(room, most_merged_numbers), ScheduledKernel::most_merged_for_a_row)}));
    return schedule_;
  }

 private:
  /// The narrowest vector that is worth its code. Fewer than `fewest_useful_lanes` elements leave half of it empty.
  static constexpr Index narrow_width = 4;
  static constexpr Index fewest_useful_lanes = 3;
  /// The least that a GPU reads from memory at a time.
  static constexpr int sector_bytes = 32;
  /// A row of up to this many vectors has one work-item for each, so that together they read whole cache lines.
  static constexpr Index most_spread_steps = 8;
  /// A row of up to this many steps is not worth a barrier, so one work-item holds it.
  static constexpr Index most_unshared_steps = 4;
  /// One work-item for each column keeps a device busy if that gives at least `wanted_items()` over this.
  static constexpr Index tolerable_shortfall = 8;
  /// A segment of fewer batches costs more to merge than to reduce.
  static constexpr Index fewest_batches_in_segment = 2;
  /// One team merges all the segments of a row, and every later launch waits for it. So each member merges only the
  /// usual number, or up to the most if the device would otherwise stand idle.
  static constexpr Index most_segments_per_member = 16;
  static constexpr Index usual_segments_per_member = 2;
  /// A work-item counts its elements in a float, which is exact up to 2^24.
  static constexpr Index most_steps_per_item = Index{1} << 22;

  /// The most that a group holds: half the registers of a compute unit. Narrow elements are widened, so each takes a
  /// whole register.
  static constexpr Index most_resident_elements = 32768;
  /// The longest row that a work-group of the usual size holds in registers without vectors.
  static constexpr Index longest_scalar_row = 2048;
  /// More planes of local memory would leave room for fewer groups.
  static constexpr Index most_merged_numbers = 8;
  /// Work-items that run in lockstep (a warp). They read whole cache lines if they are in one team.
  static constexpr Index items_in_step = 32;
  /// A kernel that stores only the results of its rows is best split into this many times fewer segments, since merging
  /// them is all the work that follows.
  static constexpr Index fewer_if_unwritten = 8;
  /// Pooling costs launches and a slower merge. It pays only if a row has this many times more runs than a run has
  /// elements, and the kernel this many times more elements than `Tuning::longest_unsplit`.
  static constexpr Index pooling_margin = 4;

  /// Whether a row lies in short runs that are far apart, with the runs of other rows between them.
  [[nodiscard]] bool gains_by_pooling() const {
    if (device_.is_cpu() || innermost_ < 2 || contains(kernel_.reduced, innermost_ - 1) || traffic_.resamples())
      return false;
    const AxisSet inner_axes = axis_bit(innermost_) | axis_bit(innermost_ - 1);
    const Index run = kernel_.extents[innermost_];
    const auto has_short_runs = [&](const MemoryOperand& load) {
      return load.is_streamed && !load.is_store && is_contiguous(kernel_, *load.at, inner_axes) &&
             run * load.element_bytes < line_bytes;
    };
    const bool has_enough_runs = kernel_.count(kernel_.reduced) / run >= run * pooling_margin;
    return run > 1 && has_enough_runs && element_total(kernel_) > pooling_margin * tuning_.longest_unsplit &&
           std::ranges::any_of(traffic_.operands, has_short_runs);
  }

  [[nodiscard]] bool streams_along_rows() const {
    return std::ranges::any_of(traffic_.operands, [&](const MemoryOperand& operand) {
      return operand.is_streamed && !operand.is_store && (operand.axes & kernel_.reduced) != 0;
    });
  }

  void choose_block() {
    if (schedule_.pools_columns || traffic_.resamples()) return;
    // Rows that come from memory have a better use for registers than a block: to stay there until they are written, or
    // to hold the accumulators of their moments.
    if (streams_along_rows() && (writes_whole_rows(kernel_) || has_moments()) && traffic_.nested_axes == 0) return;
    const auto is_streamed_along = [&](const MemoryOperand& operand) {
      return operand.is_streamed && (operand.axes & schedule_.vector_axes) != 0;
    };
    const bool needs_vectors = std::ranges::any_of(traffic_.operands, is_streamed_along);
    // With vectors along the row, each lane would read its own row of a nested reduction's operand, far from those of
    // the other lanes.
    const bool may_keep_vectors =
        schedule_.width() == 1 || (!has_moments() && (needs_vectors || traffic_.nested_axes == 0));
    List<Blocking> candidates;
    for (int axis = 0; axis < kernel_.rank; ++axis) {
      if (contains(kernel_.reduced, axis) || (axis == innermost_ && kernel_.extents[axis] > tuning_.block_steps))
        continue;
      if (!contains(schedule_.vector_axes, axis) && may_keep_vectors)
        candidates.push_back({schedule_.vector_axes, schedule_.width(), axis});
      if (!needs_vectors) candidates.push_back({.axis = axis});
    }
    // Moments keep five numbers for each row, and end each batch with a division. So their blocks have fewer rows, no
    // lanes and longer batches.
    const std::optional<Blocking> block = best_block(candidates, device_.compute_units * tuning_.blocks_per_unit,
                                                     has_moments() ? tuning_.block_steps / 2 : tuning_.block_steps);
    if (!block) return;
    if (block->lanes == 1) unvectorize();
    schedule_.block_axis = block->axis;
    schedule_.across.registers = static_cast<int>(block->steps);
  }

  /// Merging costs a team as much for each of its rows, so teams are no larger than it takes to keep the device busy.
  void walk_blocks() {
    const Index vectors = std::max<Index>(2 * tuning_.loop_vectors / schedule_.across.registers, 1);
    const Index held = schedule_.width() == 1 ? std::max<Index>(vectors, tuning_.loop_vectors) *
                                                    (has_moments() && !traffic_.has_nested_loop ? 2 : 1)
                                              : vectors;
    schedule_.along.registers = static_cast<int>(std::min(held, power_at_most(draft_.row_steps())));
    const bool streams = streams_along_rows();
    const bool makes_rectangles = along_rows_ && !streams && traffic_.has_nested_loop && schedule_.width() == 1;
    schedule_.teams_interleave |= makes_rectangles;
    const Index smallest = makes_rectangles || (along_rows_ && streams) ? items_in_step : 1;
    const Index busy =
        power_at_least(ceil_div(device_.compute_units * tuning_.blocks_per_unit * 2, draft_.outer_steps()));
    const Index size =
        std::min(std::max(smallest, busy), power_at_least(ceil_div(draft_.row_steps(), schedule_.along.registers)));
    const Index neighbours = makes_rectangles ? std::min<Index>(rectangle_side, schedule_.group_size)
                                              : neighbours_for(tuning_.loop_column_bytes);
    if (makes_rectangles)
      set_group_size(std::clamp(size * neighbours, std::min<Index>(2 * items_in_step, schedule_.group_size),
                                Index{schedule_.group_size}));
    form_teams(size, neighbours);
    split_rows(neighbours);
  }

  [[nodiscard]] bool has_moments() const {
    return std::ranges::any_of(kernel_.values, [](const ir::Value& value) {
      return value.is<ir::Reduce>() && value.find<ir::Reduce>()->reducer == ir::Reducer::moments;
    });
  }

  /// In a loop, moments keep five numbers for every lane, which leaves a GPU too few registers for wide vectors.
  [[nodiscard]] Index width_along(AxisSet axes) const {
    const Index width = best_width(axes);
    return (!along_rows_ || is_looped_) && !device_.is_cpu() && has_moments() ? std::min(width, narrow_width) : width;
  }

  void choose_vectors() {
    if (schedule_.pools_columns) {
      const AxisSet axes = axis_bit(innermost_) | axis_bit(innermost_ - 1);
      return vectorize(axes, width_along(axes));
    }
    const Index inner = kernel_.extents[innermost_];
    const Index width = width_along(axis_bit(innermost_));
    // A store that is not aligned goes out lane by lane, and each lane would write a part of every sector.
    const auto is_torn = [&](const MemoryOperand& store) {
      // That matters less for wide elements, and a row of thousands needs vectors to fit the registers of a smaller
      // team.
      const Index length = kernel_.count(kernel_.reduced);
      const bool is_better_held = store.element_bytes >= usual_element_bytes && length > longest_scalar_row &&
                                  length <= most_resident_elements / 2;
      return store.is_store && store.is_streamed && !is_better_held &&
             !is_aligned(*store.at, axis_bit(innermost_), width);
    };
    avoids_torn_stores_ =
        along_rows_ && !device_.is_cpu() && inner >= items_in_step && std::ranges::any_of(traffic_.operands, is_torn);
    if (avoids_torn_stores_) return;
    if (inner % width == 0 && width > 1) return vectorize(axis_bit(innermost_), width);
    if (!along_rows_) {
      if (inner >= fewest_useful_lanes || device_.is_cpu())
        vectorize(axis_bit(innermost_), inner <= narrow_width ? narrow_width : width);
      return;
    }
    if (!device_.is_cpu() && inner >= items_in_step * width) return vectorize(axis_bit(innermost_), width);
    // The innermost axis is too short to end in a partial vector each time, so vectors run across all the reduced axes.
    const Index length = kernel_.count(kernel_.reduced);
    if (device_.is_cpu() ? length > narrow_width : length >= fewest_useful_lanes && trailing_axes() == kernel_.reduced)
      vectorize(kernel_.reduced, device_.is_cpu() ? width : std::min(width, power_at_least(length)));
  }

  /// The largest group whose partial results fit local memory.
  [[nodiscard]] Index largest_group() const {
    const Index fitting =
        device_.local_bytes / (Index{ScheduledKernel::most_merged_for_a_row} * draft_.partial_bytes());
    return power_at_most(std::min({Index{tuning_.largest_group}, device_.max_group, fitting}));
  }

  /// If an outer axis is reduced: how many teams must take neighbouring columns for them to read `bytes` of contiguous
  /// memory together. Otherwise 1.
  [[nodiscard]] Index neighbours_for(int bytes) const {
    if (along_rows_) return 1;
    for (const MemoryOperand& operand : traffic_.operands) {
      // An operand that runs along the row is served by larger teams, and so by fewer of them.
      const bool runs_along_row = (unit_axes(*operand.at) & draft_.walked_axes()) != 0;
      if (operand.is_streamed && runs_along_row && operand.at->strides[innermost_] != 0)
        bytes = std::min(bytes, sector_bytes);
    }
    const Index wanted = power_at_most(bytes / (usual_element_bytes * schedule_.width()));
    return std::min({draft_.steps_along(innermost_), wanted, Index{schedule_.group_size}});
  }

  /// A tuning's count of `vectors`, as the steps that a work-item takes at a time. A single element counts as half a
  /// vector, and one step of a filter is already work enough.
  [[nodiscard]] Index in_steps(Index vectors) const {
    return traffic_.resamples() ? 1 : schedule_.width() == 1 ? 2 * vectors : vectors;
  }

  /// Fills a group with teams of up to `wanted_size`, in runs of `neighbours`.
  void form_teams(Index wanted_size, Index neighbours) {
    const Index size = schedule_.along.items = std::clamp<Index>(wanted_size, 1, schedule_.group_size / neighbours);
    const Index teams = schedule_.group_size / size;
    schedule_.across.items = size == 1 ? teams : teams / neighbours * neighbours;
  }

  /// The steps of a row that each work-item holds.
  [[nodiscard]] Index resident_steps(Index steps, Index neighbours) const {
    // Short vectors are read lane by lane, so spreading a few of them gains less than the merge costs.
    const bool is_read_apart = schedule_.short_vectors && steps <= most_unshared_steps && !writes_whole_rows(kernel_);
    const bool is_spread = along_rows_ && schedule_.width() > 1 && steps <= most_spread_steps && !is_read_apart;
    const Index usual = is_spread                      ? 1
                        : steps <= most_unshared_steps ? std::min(most_unshared_steps, in_steps(most_unshared_steps))
                                                       : in_steps(tuning_.resident_vectors);
    if (ceil_div(steps, usual) * neighbours <= schedule_.group_size) return usual;
    // Odd lengths tend to lie just past a power of two, and their vectors take more registers.
    const Index most = in_steps(tuning_.most_resident_vectors);
    return std::max(usual, schedule_.short_vectors && along_rows_ ? most * 3 / 4 : most);
  }

  /// False, with nothing changed, if the row does not fit.
  bool hold_in_registers() {
    const Index steps = draft_.row_steps();
    const Index neighbours = neighbours_for(tuning_.resident_column_bytes);
    const Index held = resident_steps(steps, neighbours);
    const Index needed = ceil_div(steps, held);
    const Index group = std::max<Index>(schedule_.group_size, power_at_least(needed * neighbours));
    if (group > largest_group() || (traffic_.resamples() && needed > 1)) return false;
    if (group * held * schedule_.width() > most_resident_elements) return false;
    // A power of two keeps each team's loads aligned, but is not worth leaving a team's worth of work-items idle.
    const bool rounds = along_rows_ && group / power_at_least(needed) == group / needed;
    set_group_size(group);
    schedule_.row_home = RowHome::registers;
    schedule_.along.registers = static_cast<int>(held);
    form_teams(rounds ? power_at_least(needed) : needed, neighbours);
    return true;
  }

  [[nodiscard]] Index wanted_items() const { return device_.compute_units * tuning_.items_per_unit; }

  /// Whether the kernel is bound by the latency of one streamed operand on a GPU, so that only more loads in flight can
  /// help.
  [[nodiscard]] bool only_waits() const {
    const auto is_light = [](const ir::Value& value) {
      const auto* const reduce = value.find<ir::Reduce>();
      return reduce != nullptr ? reduce->reducer != ir::Reducer::moments && !ir::reports_position(reduce->reducer)
                               : value.source_axes() == nullptr && ir::cost_of(value.operation) <= 2;
    };
    return !device_.is_cpu() && !writes_whole_rows(kernel_) && std::ranges::all_of(kernel_.values, is_light) &&
           std::ranges::count(traffic_.operands, true, &MemoryOperand::is_streamed) == 1;
  }

  void walk_in_a_loop() {
    const Index steps = draft_.row_steps();
    const Index held = in_steps(tuning_.loop_vectors) * (avoids_torn_stores_ || only_waits() ? 2 : 1);
    // Pooled columns have more to merge, and narrower groups leave larger teams for that.
    const Index neighbours = neighbours_for(tuning_.loop_column_bytes / (schedule_.pools_columns ? 2 : 1));
    const bool has_enough_columns = !along_rows_ && draft_.outer_steps() * tolerable_shortfall >= wanted_items() &&
                                    draft_.steps_along(innermost_) >= most_spread_steps;
    schedule_.along.registers = static_cast<int>(held);
    // With larger teams fewer rows are in flight, and more of each is still in the cache when it is walked again.
    if (along_rows_ && (draft_.level_count() > 1 || writes_whole_rows(kernel_)) && !traffic_.resamples() &&
        !has_moments())
      set_group_size(std::min<Index>(
          largest_group(), Index{tuning_.group} * tuning_.revisiting_factor * (writes_whole_rows(kernel_) ? 2 : 1)));
    form_teams(device_.is_cpu() || has_enough_columns ? 1 : power_at_least(ceil_div(steps, held)), neighbours);
    split_rows(neighbours);
  }

  void split_rows(Index neighbours) {
    const Index steps = draft_.row_steps();
    const Index segments = wanted_segments(neighbours);
    if (segments == 1 && !schedule_.pools_columns) return;
    const Index batch = schedule_.along.items * schedule_.along.registers;
    schedule_.segment_length = ceil_div(ceil_div(steps, segments), batch) * batch;
    schedule_.along.groups = ceil_div(steps, schedule_.segment_length);
    // In the launch that only writes, each lane of a strip of columns first finishes its own reductions. One batch of
    // narrow elements is too little work to amortize that.
    const auto is_wide = [](const MemoryOperand& operand) {
      return operand.is_streamed && operand.element_bytes >= usual_element_bytes;
    };
    const Index batches = along_rows_ || std::ranges::any_of(traffic_.operands, is_wide) ? 1 : tuning_.strip_batches;
    schedule_.loops_over_strips = schedule_.is_alone() || batches > 1;
    schedule_.strip_length = schedule_.is_alone() ? schedule_.segment_length : batch * batches;
  }

  /// A long row is split if the device would otherwise stand idle.
  [[nodiscard]] Index wanted_segments(Index neighbours) const {
    const Index rows = draft_.outer_steps();
    const Index side_by_side = along_rows_ ? 1 : std::min(neighbours, rows) * schedule_.width();
    const bool is_long =
        schedule_.pools_columns || kernel_.count(draft_.walked_axes()) * side_by_side > tuning_.longest_unsplit;
    const Index items = ceil_div(rows, schedule_.across.items) * schedule_.group_size;
    const Index steps_per_item = ceil_div(draft_.row_steps(), schedule_.along.items);
    const Index fewest_busy = wanted_items() / fewer_if_unwritten / items;

    Index segments = !is_long                                         ? 1
                     : writes_whole_rows(kernel_) || device_.is_cpu() ? wanted_items() / items
                                                                      : fewest_busy;
    segments = std::min(segments, steps_per_item / (fewest_batches_in_segment * schedule_.along.registers));
    const Index pooled = schedule_.pools_columns ? ceil_div(kernel_.extents[innermost_], tuning_.pooled_per_member) : 1;
    const Index most = std::clamp(fewest_busy, schedule_.along.items * usual_segments_per_member / pooled,
                                  schedule_.along.items * most_segments_per_member / pooled);
    if (!schedule_.is_alone()) segments = std::min(segments, most);
    return std::max(segments, ceil_div(steps_per_item, longest_walk()));
  }

  /// The most steps for one work-item. It may walk them once for each level and once more to write them.
  [[nodiscard]] Index longest_walk() const {
    if (device_.most_turns == 0) return most_steps_per_item;
    const auto turns_in_a_step = static_cast<Index>(std::ranges::max(traffic_.repeats)) * (traffic_.most_taps + 1);
    // Half of the device's limit on loop turns is left for merging.
    return std::max<Index>(device_.most_turns / 2 / (draft_.level_count() + 1) / std::max<Index>(turns_in_a_step, 1),
                           1);
  }

  /// Whether teams walk along the innermost axis. If not, lanes and neighbouring work-items lie across the rows.
  const bool along_rows_;
  /// Whether rows have turned out not to be held in registers.
  bool is_looped_ = false;
  /// Whether rows that could have been read in vectors are taken in single elements, for the sake of their stores.
  bool avoids_torn_stores_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
