// Schedules a kernel with reductions. In order of preference, a row is held in the registers of a team, walked by a
// team in a loop, or split among the teams of several work-groups.
#pragma once

#include <sinter/codegen/scheduling/traffic.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ReductionScheduler : SchedulerBase {
 public:
  ReductionScheduler(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : SchedulerBase(kernel, device, tuning), along_rows_(reduces_innermost(kernel)) {}

  Schedule choose() {
    choose_vectors();
    set_group_size(std::min<Index>(tuning_.group, largest_group()));
    schedule_.segment_length = draft_.row_steps();
    // A CPU device runs the work-items of a group one after another, so they gain nothing by sharing a row.
    if (device_.is_cpu || !hold_in_registers()) walk_in_a_loop();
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
  /// Columns alone keep a device busy once they give one in this many of the work-items that are wanted.
  static constexpr Index tolerable_shortfall = 8;
  /// A segment of fewer batches costs more to merge than to reduce.
  static constexpr Index fewest_batches_in_segment = 2;
  /// One team merges all the segments of a row, and each member at most this many. If whole rows are written, every
  /// later launch waits for that, so it is kept shorter.
  static constexpr Index most_segments_per_member = 16;
  static constexpr Index most_segments_per_member_if_written = 2;
  /// A work-item counts its elements in a float, which is exact up to 2^24.
  static constexpr Index most_steps_per_item = Index{1} << 22;

  void choose_vectors() {
    const Index inner = kernel_.extents[innermost_];
    const Index width = best_width(axis_bit(innermost_));
    if (inner % width == 0 && width > 1) return vectorize(axis_bit(innermost_), width);
    if (!along_rows_) {
      if (inner >= fewest_useful_lanes || device_.is_cpu)
        vectorize(axis_bit(innermost_), inner <= narrow_width ? narrow_width : width);
      return;
    }
    // Only the last vector of a row may be short, so vectors run along all reduced axes as one.
    const Index length = kernel_.count(kernel_.reduced);
    if (device_.is_cpu ? length > narrow_width : length >= fewest_useful_lanes && trailing_axes() == kernel_.reduced)
      vectorize(kernel_.reduced, width);
  }

  /// The largest group whose partial results fit local memory.
  [[nodiscard]] Index largest_group() const {
    const Index fitting = device_.local_bytes / (Index{ScheduledKernel::most_local_planes} * draft_.partial_bytes());
    return power_at_most(std::min({Index{tuning_.largest_group}, device_.max_group, fitting}));
  }

  /// How many teams must be neighbours, if an outer axis is reduced and together they are to read `bytes` side by side.
  [[nodiscard]] Index neighbours_for(int bytes) const {
    if (along_rows_) return 1;
    for (const MemoryOperand& operand : traffic_.operands) {
      // An operand that runs along the row is served by larger teams, and so by fewer of them.
      const bool runs_along_row = (unit_axes(*operand.at) & kernel_.reduced) != 0;
      if (operand.is_streamed && runs_along_row && operand.at->strides[innermost_] != 0)
        bytes = std::min(bytes, sector_bytes);
    }
    const Index wanted = power_at_most(bytes / (usual_element_bytes * schedule_.width()));
    return std::min({draft_.steps_along(innermost_), wanted, Index{schedule_.group_size}});
  }

  /// Steps for a work-item to take at a time. Single elements count as half a vector, and taps are work enough.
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
    const bool is_spread = along_rows_ && schedule_.width() > 1 && steps <= most_spread_steps;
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
    // A power of two keeps each team's loads aligned, but is not worth leaving a team's worth of work-items idle.
    const bool rounds = along_rows_ && group / power_at_least(needed) == group / needed;
    set_group_size(group);
    schedule_.row_home = RowHome::registers;
    schedule_.along.registers = static_cast<int>(held);
    form_teams(rounds ? power_at_least(needed) : needed, neighbours);
    return true;
  }

  [[nodiscard]] Index wanted_items() const { return device_.compute_units * tuning_.items_per_unit; }

  void walk_in_a_loop() {
    const Index steps = draft_.row_steps();
    const Index held = in_steps(tuning_.loop_vectors);
    const Index neighbours = neighbours_for(tuning_.loop_column_bytes);
    const bool has_enough_columns = !along_rows_ && draft_.outer_steps() * tolerable_shortfall >= wanted_items();
    schedule_.along.registers = static_cast<int>(held);
    form_teams(device_.is_cpu || has_enough_columns ? 1 : power_at_least(ceil_div(steps, held)), neighbours);

    const Index segments = wanted_segments(neighbours);
    if (segments == 1) return;
    const Index batch = schedule_.along.items * held;
    schedule_.segment_length = ceil_div(ceil_div(steps, segments), batch) * batch;
    schedule_.along.groups = ceil_div(steps, schedule_.segment_length);
    schedule_.strip_length = schedule_.is_alone() ? schedule_.segment_length : batch;
  }

  /// A long row is split if the device would otherwise stand idle.
  [[nodiscard]] Index wanted_segments(Index neighbours) const {
    const Index rows = draft_.outer_steps();
    const Index side_by_side = along_rows_ ? 1 : std::min(neighbours, rows) * schedule_.width();
    const bool is_long = kernel_.count(kernel_.reduced) * side_by_side > tuning_.longest_unsplit;
    const Index items = ceil_div(rows, schedule_.across.items) * schedule_.group_size;
    const Index steps_per_item = ceil_div(draft_.row_steps(), schedule_.along.items);
    const Index per_member =
        writes_whole_rows(kernel_) ? most_segments_per_member_if_written : most_segments_per_member;

    Index segments = is_long ? wanted_items() / items : 1;
    segments = std::min(segments, steps_per_item / (fewest_batches_in_segment * schedule_.along.registers));
    if (!schedule_.is_alone()) segments = std::min(segments, schedule_.along.items * per_member);
    return std::max(segments, ceil_div(steps_per_item, most_steps_per_item));
  }

  const bool along_rows_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
