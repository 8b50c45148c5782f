// Chooses the launches of a row operation. With groups of 256 work-items that hold 9 elements each, a tile has 2304:
//
//   a sort of [4096, 1024]    one launch, in which a team of 114 sorts a row and a group has two teams
//   a sort of [2^22]          one that sorts 1821 tiles, and 11 that merge pairs of runs
//   the top 40 of [50257]     one that leaves the best 40 of each of 22 tiles, and one that sorts those 880
//   a cumsum of [2^24]        one that totals segments, and one that scans each from the sum of those before it
//
// Suppression and scatters start with such a sort, of the scores and of the indices.
#pragma once

#include <sinter/codegen/row_survey.hpp>
#include <sinter/codegen/schedule.hpp>
#include <sinter/codegen/text_size.hpp>
#include <sinter/codegen/tuning.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class RowScheduler {
 public:
  RowScheduler(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning, bool wide_indices)
      : kernel_(kernel),
        device_(device),
        survey_(kernel, wide_indices),
        rows_(kernel.count(kept_axes(kernel))),
        length_(kernel.count(kernel.reduced)),
        group_(power_at_most(std::min<Index>(tuning.group, device.max_group))) {
    schedule_.wide_indices = wide_indices;
    schedule_.most_buffers = device.most_buffers;
    schedule_.rows.registers = tuning.tile_registers;
    while (group_ > 1 && local_bytes() > device.local_bytes) group_ /= 2;
    schedule_.group_size = static_cast<int>(group_);
    next_[RowNumber::result_length] = kernel.result_length;
  }

  Schedule choose() && {
    const ir::Value& operation = survey_.operation;
    if (operation.is<ir::Histogram>()) {
      add_histogram();
    } else if (operation.is<ir::Scan>() || operation.is<ir::Nonzero>()) {
      add_scan();
    } else {
      add_sort(operation.is<ir::Sort>() ? kernel_.result_length : length_);
      if (operation.is<ir::Suppress>()) add_suppression();
      if (operation.is<ir::Scatter>()) add_updates();
    }
    return std::move(schedule_);
  }

 private:
  using N = RowNumber;

  /// Where neighbours in memory are in neighbouring rows, a group takes this many rows, so as to read whole cache
  /// lines.
  static constexpr Index crosswise_teams = 32;
  /// The smallest team whose loads along its own row fill most of a cache line.
  static constexpr Index smallest_moving_team = 16;
  /// Groups for each compute unit. With fewer than `enough_groups`, rows are split so as to give `wanted_groups`.
  static constexpr Index enough_groups = 2;
  static constexpr Index wanted_groups = 8;
  /// A scan of fewer tiles than this takes less time than another launch.
  static constexpr Index fewest_split_tiles = 4;
  /// Each work-item of a team adds up at most this many totals of earlier segments.
  static constexpr Index most_totals_each = 16;

  /// A segment of boxes has at least `batches_in_segment` for each work-item, and a row at most `most_box_segments`.
  static constexpr Index batches_in_segment = 4;
  static constexpr Index most_box_segments = 64;

  [[nodiscard]] Index tile_size() const { return group_ * schedule_.rows.registers; }

  /// A bound on what any of the passes declares.
  [[nodiscard]] Index local_bytes() const {
    const Index registers = schedule_.rows.registers;
    const Index item_bytes = bytes_of(survey_.item_type());
    const Index alignment = 1024;
    const Index of_tiles = (group_ + 1) * (registers + 1) * (item_bytes + 4) + 2 * group_ * item_bytes;
    const Index of_boxes = group_ * (4 * item_bytes + 24 + 4 * ceil_div(group_, 32));
    return alignment + std::max(of_tiles, survey_.operation.is<ir::Suppress>() ? of_boxes : 0);
  }

  /// Where a new array starts in scratch memory.
  Index allot(Index count, Index element_bytes) {
    constexpr Index alignment = 128;
    Index& used = schedule_.rows.scratch_bytes;
    return std::exchange(used, used + ceil_div(count * element_bytes, alignment) * alignment);
  }

  /// Adds a launch with the numbers of `next_`.
  void launch(RowPass pass, Index groups) {
    const bool has_teams =
        pass.task == RowTask::sort_tiles || pass.task == RowTask::total_segments || pass.task == RowTask::scan_segments;
    pass.has_small_teams = has_teams && next_[N::team_size] < smallest_moving_team;
    List<RowPass>& passes = schedule_.rows.passes;
    next_.pass = static_cast<int>(std::find(passes.begin(), passes.end(), pass) - passes.begin());
    if (next_.pass == std::ssize(passes)) passes.push_back(pass);
    next_.groups = groups;
    schedule_.rows.launches.push_back(next_);
  }

  /// Shares a group among rows of `length`, and gives how many groups that takes for each segment.
  Index form_teams(Index rows, Index length, Index least_teams) {
    const Index registers = schedule_.rows.registers;
    next_[N::rows] = rows;
    next_[N::length] = length;
    next_[N::team_size] = std::min(std::max<Index>(group_ / least_teams, 1), ceil_div(length, registers));
    next_[N::teams] = std::min(group_ / next_[N::team_size], rows);
    next_[N::span] = next_[N::segment_length] = next_[N::team_size] * registers;
    // With an odd pitch, the same element of neighbouring rows falls in different banks of local memory.
    next_[N::row_pitch] = next_[N::span] | (survey_.is_crosswise() ? 1 : 0);
    next_[N::segments] = ceil_div(length, next_[N::span]);
    return ceil_div(rows, next_[N::teams]);
  }

  /// Leaves the first `wanted` of each row in the results, or for another operation at `keys` and `positions`.
  void add_sort(Index wanted) {
    const bool is_result = survey_.operation.is<ir::Sort>();
    const Index rows = kernel_.count(survey_.sorted_axes());
    // If few are wanted, each tile keeps only those, and what is left is sorted again in place of a merge.
    const bool drops_early = 4 * wanted <= tile_size();
    int arrays = 0;
    const auto pass_on = [&](RowPass pass, bool is_last, Index groups) {
      pass.writes_results = is_last && is_result;
      // Only two sets of arrays are allotted. Later launches alternate between them.
      if (!pass.writes_results && arrays++ < 2) {
        next_[N::next_keys] = allot(rows * next_[N::next_length], bytes_of(survey_.item_type()));
        next_[N::next_positions] = allot(survey_.carries_positions() ? rows * next_[N::next_length] : 0, 4);
      }
      launch(pass, groups);
      std::swap(next_[N::keys], next_[N::next_keys]);
      std::swap(next_[N::positions], next_[N::next_positions]);
    };

    Index tiles = 0;
    for (Index length = length_; tiles == 0 || (tiles > 1 && drops_early); length = next_[N::next_length]) {
      const Index blocks = form_teams(rows, length, 1);
      const bool is_first = std::exchange(tiles, next_[N::segments]) == 0;
      next_[N::kept] = std::min(wanted, next_[N::span]);
      next_[N::spacing] = drops_early ? wanted : next_[N::span];
      next_[N::next_length] =
          drops_early ? (tiles - 1) * wanted + std::min(wanted, length - (tiles - 1) * next_[N::span]) : length;
      pass_on({RowTask::sort_tiles, is_first}, tiles == 1, blocks * tiles);
    }
    next_[N::kept] = wanted;
    for (Index step = 1; step < tiles; step *= 2) {
      next_[N::step] = step;
      pass_on({RowTask::merge_runs}, 2 * step >= tiles, rows * tiles);
    }
  }

  void add_suppression() {
    const Index most_kept = next_[N::kept] = std::min(length_, kernel_.result_length);
    next_[N::partials] = allot(rows_ * most_kept, Index{4} * bytes_of(survey_.item_type()));
    next_[N::labels] = allot(rows_ * most_kept, 8);
    next_[N::step] = 0;
    next_[N::segment_length] = length_;
    // One group would take too long to test each box against more kept ones than a segment has.
    const Index segment = group_ * std::max(batches_in_segment, ceil_div(length_, most_box_segments * group_));
    if (most_kept <= segment) return launch({RowTask::suppress, true, true}, rows_);
    next_[N::segment_length] = segment;
    next_[N::counts] = allot(2 * rows_, 4);
    next_[N::survivors] = allot(rows_ * length_, 4);
    for (Index& start = next_[N::step]; start < length_; start += segment) {
      launch({RowTask::suppress, true, true, true}, rows_);
      next_[N::segments] = ceil_div(length_ - start - segment, group_);
      if (start + segment < length_) launch({RowTask::strike_boxes, true, false, true}, rows_ * next_[N::segments]);
    }
  }

  void add_updates() {
    next_[N::rows] = rows_;
    // The last of the updates at one index is found without looking at the others.
    const bool combines = survey_.operation.find<ir::Scatter>()->combine != Combine::assign;
    const Index reach = combines ? length_ : 1;
    if (reach > updates_at_once)
      next_[N::partials] = allot(rows_ * length_, bytes_of(survey_.held_type(ir::Scatter::updates)));
    for (Index step = 1; step == 1 || step < reach; step *= updates_at_once) {
      next_[N::step] = step;
      launch({RowTask::combine_updates, step == 1, step * updates_at_once >= reach}, ceil_div(rows_ * length_, group_));
    }
  }

  void add_scan() {
    const Index blocks = form_teams(rows_, length_, survey_.is_crosswise() ? std::min(rows_, crosswise_teams) : 1);
    const Index tiles = next_[N::segments];
    Index segments = 1;
    if (tiles >= fewest_split_tiles && blocks < enough_groups * device_.compute_units)
      segments = std::min(
          {tiles, ceil_div(wanted_groups * device_.compute_units, blocks), most_totals_each * next_[N::team_size]});
    next_[N::segment_length] = ceil_div(tiles, segments) * next_[N::span];
    segments = next_[N::segments] = ceil_div(length_, next_[N::segment_length]);
    if (segments > 1) {
      next_[N::partials] = allot(rows_ * segments, bytes_of(survey_.item_type()));
      launch({RowTask::total_segments, true, false, true}, blocks * segments);
    }
    launch({RowTask::scan_segments, true, true, segments > 1}, blocks * segments);
  }

  void add_histogram() {
    constexpr Index most_loads = 8;
    constexpr Index few_counters = 1024;
    // Counters have 32 bits, so a tally takes no more than twice this.
    constexpr Index elements_per_tally = Index{1} << 30;
    const Index bins = kernel_.result_length;
    schedule_.rows.registers = static_cast<int>(std::min(most_loads, TextSizes(kernel_).most_copies()));
    for (const Index counters : {4 * few_counters, few_counters}) {
      if (bins <= counters && 4 * counters <= device_.local_bytes)
        schedule_.rows.local_counters = static_cast<int>(counters);
    }
    // A group should count more elements than it has counters to pass on.
    const Index shortest = schedule_.rows.local_counters > 0 ? 2 * bins : 1;
    const Index each =
        std::clamp(ceil_div(length_, wanted_groups * device_.compute_units), shortest, elements_per_tally / 2);
    next_[N::length] = length_;
    next_[N::segment_length] = ceil_div(each, tile_size()) * tile_size();
    next_[N::tallies] = ceil_div(length_, elements_per_tally);
    next_[N::partials] = allot(next_[N::tallies] * bins, 4);
    launch({RowTask::clear_counts}, ceil_div(next_[N::tallies] * bins, group_));
    launch({RowTask::count, true}, ceil_div(length_, next_[N::segment_length]));
    launch({RowTask::write_counts, false, true}, ceil_div(bins, group_));
  }

  const ir::Kernel& kernel_;
  const DeviceLimits& device_;
  const RowSurvey survey_;
  const Index rows_;
  const Index length_;
  Index group_;
  RowLaunch next_;
  Schedule schedule_;
};

inline Schedule schedule_rows(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning) {
  const bool is_large = needs_wide_indices(kernel);
  Schedule schedule = RowScheduler(kernel, device, tuning, is_large).choose();
  if (is_large || schedule.rows.scratch_bytes <= highest(u32)) return schedule;
  return RowScheduler(kernel, device, tuning, true).choose();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
