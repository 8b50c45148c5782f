// The sizes that follow from a kernel and its schedule: steps, launches and scratch memory.
#pragma once

#include <sinter/codegen/levels.hpp>
#include <sinter/codegen/schedule.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A kernel with its schedule. The kernel must outlive this.
class ScheduledKernel {
 public:
  ScheduledKernel(const ir::Kernel& unscheduled, const Schedule& chosen)
      : kernel(unscheduled),
        schedule(chosen),
        levels_(levels_of(kernel, /*rescales=*/!chosen.is_resident())),
        level_count_(*std::max_element(levels_.begin(), levels_.end())) {}

  /// The axis, not a reduced one, along which a work-item takes a block of steps, or -1; and how many those are.
  [[nodiscard]] int unrolled_axis() const {
    if (kernel.reduced != 0) return schedule.block_axis;
    return schedule.along.axes == 0 ? -1 : std::countr_zero(schedule.along.axes);
  }
  [[nodiscard]] int unrolled_steps() const {
    return (kernel.reduced != 0 ? schedule.across : schedule.along).registers;
  }

  /// The reduced axes that teams walk along, and whether the innermost axis is one of them.
  [[nodiscard]] AxisSet walked_axes() const {
    return kernel.reduced & ~(schedule.pools_columns ? axis_bit(kernel.rank - 1) : 0);
  }
  [[nodiscard]] bool walks_innermost() const { return reduces_innermost(kernel) && !schedule.pools_columns; }

  /// The axis along which the width of a tile lies.
  [[nodiscard]] int tile_width_axis() const {
    return schedule.staging && schedule.vector_axes == 0 ? schedule.staging.column_axis : kernel.rank - 1;
  }
  /// The axis of a tile's channels, if each has work-items of its own and not lanes; or -1.
  [[nodiscard]] int spread_channel_axis() const {
    const int axis = schedule.staging.channel_axis;
    return (schedule.vector_axes & axis_or_none(axis)) != 0 ? -1 : axis;
  }

  /// The steps that work-items take along `axis`. The innermost vector axis stands for them all.
  [[nodiscard]] Index steps_along(int axis) const {
    if (contains(schedule.vector_axes, axis))
      return axis == kernel.rank - 1 ? ceil_div(kernel.count(schedule.vector_axes), schedule.width()) : 1;
    return ceil_div(kernel.extents[axis], axis == unrolled_axis() ? unrolled_steps() : 1);
  }

  /// As `steps_along`, in whole tiles if there are any.
  [[nodiscard]] Index tiles_along(int axis) const {
    if (axis == spread_channel_axis()) return 1;
    if (schedule.tiled && axis == tile_width_axis()) return ceil_div(steps_along(axis), schedule.across.items);
    if (schedule.tiled && axis == unrolled_axis()) return ceil_div(steps_along(axis), schedule.along.items);
    return steps_along(axis);
  }

  [[nodiscard]] Index steps_over(AxisSet axes) const {
    Index steps = 1;
    for (int axis = 0; axis < kernel.rank; ++axis) steps *= contains(axes, axis) ? tiles_along(axis) : 1;
    return steps;
  }
  [[nodiscard]] Index outer_steps() const { return steps_over(first_axes(kernel.rank) & ~walked_axes()); }
  [[nodiscard]] Index row_steps() const { return steps_over(walked_axes()); }
  [[nodiscard]] Index strip_count() const { return ceil_div(row_steps(), schedule.strip_length); }

  /// See `levels_of`.
  [[nodiscard]] int level_of(int value) const { return levels_[value]; }
  [[nodiscard]] int level_count() const { return level_count_; }

  /// Nothing unless the value is an exponential sum that is taken together with its maximum.
  [[nodiscard]] std::optional<ExponentialSum> rescaled_sum(int value) const {
    return schedule.is_resident() ? std::nullopt : exponential_sum(kernel, value, levels_);
  }

  /// The numbers that a partial result of a value consists of. It is 0 for any but a `Reduce`.
  [[nodiscard]] int partial_size(int value) const {
    const auto* const reduce = kernel.values[value].find<ir::Reduce>();
    if (reduce == nullptr) return 0;
    if (rescaled_sum(value)) return 2;
    return ir::visit_rule(reduce->reducer,
                          ir::Cases{[]<Primitive P, ir::Start S>(const ir::FoldRule<P, S>& /*total*/) { return 1; },
                                    []<bool Largest>(ir::SearchRule<Largest> /*best_and_place*/) { return 2; },
                                    [](ir::MomentsRule /*centre_and_two_sums*/) { return 3; }});
  }

  /// A split kernel is launched for each level, then to merge the last, then to write whole rows if it does.
  [[nodiscard]] int launch_count() const {
    if (kernel.has_row_operation()) return static_cast<int>(schedule.rows.launches.size());
    return schedule.is_split() ? level_count_ + (writes_whole_rows(kernel) ? 2 : 1) : 1;
  }

  /// Each launch has a program of its own, but those of a row operation may share one.
  [[nodiscard]] int program_count() const {
    return kernel.has_row_operation() ? static_cast<int>(schedule.rows.passes.size()) : launch_count();
  }
  [[nodiscard]] int program_of(int launch) const {
    return kernel.has_row_operation() ? schedule.rows.launches[launch].pass : launch;
  }

  [[nodiscard]] Index group_count(int launch) const {
    if (kernel.has_row_operation()) return schedule.rows.launches[launch].groups;
    if (kernel.reduced == 0) return schedule.tiled ? outer_steps() : ceil_div(outer_steps(), schedule.group_size);
    const Index for_each_row = launch < level_count_    ? schedule.along.groups
                               : launch == level_count_ ? 1
                                                        : strip_count();
    return ceil_div(outer_steps(), schedule.across.items) * for_each_row;
  }

  /// Room for any one number of a partial result, in every lane.
  [[nodiscard]] int partial_bytes() const {
    int bytes = schedule.wide_indices ? 8 : 4;
    for (const ir::Value& value : kernel.values) {
      if (value.is<ir::Reduce>()) bytes = std::max(bytes, bytes_of(kernel.values[value.inputs[0]].type));
    }
    return bytes * schedule.across.lanes;
  }

  /// One reduction of one row merges at most this many numbers at a time, since moments agree on their centre first.
  static constexpr int most_merged_for_a_row = 2;

  /// The planes of local memory in which a team could merge all of its partial results at once.
  [[nodiscard]] int useful_local_planes() const {
    List<int> by_level(level_count_ + 1);
    for (int value = 0; value < value_count(kernel); ++value)
      by_level[levels_[value]] += std::min(partial_size(value), most_merged_for_a_row);
    return *std::ranges::max_element(by_level) * schedule.across.registers;
  }

  /// Scratch memory is one plane for each number of each reduction of each row in a block. This is the first plane of
  /// `value`.
  [[nodiscard]] int first_plane(int value) const {
    int planes = 0;
    for (int earlier = 0; earlier < value; ++earlier) planes += partial_size(earlier);
    return planes * schedule.across.registers;
  }

  /// A plane has room for every segment of every row, and for the merged result as one segment more.
  [[nodiscard]] Index plane_bytes() const { return outer_steps() * (schedule.along.groups + 1) * partial_bytes(); }

  [[nodiscard]] Index scratch_bytes() const {
    return schedule.is_split() ? plane_bytes() * first_plane(value_count(kernel)) : schedule.rows.scratch_bytes;
  }

  const ir::Kernel& kernel;
  Schedule schedule;

 private:
  List<int> levels_;
  int level_count_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
