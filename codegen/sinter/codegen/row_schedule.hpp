// The launches of a kernel that has a row operation.
//
// A work-group never waits for another, so whatever groups pass to each other goes through scratch memory, from one
// launch to the next. Several launches may run one program with different numbers, as the merges of a sort do.
#pragma once

#include <array>
#include <sinter/codegen/types.hpp>
#include <sinter/core/list.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

enum class RowTask : std::uint8_t {
  /// Sorts each tile by itself, and keeps its first elements.
  sort_tiles,
  /// Merges pairs of sorted runs.
  merge_runs,
  total_segments,
  scan_segments,
  clear_counts,
  count,
  write_counts,
  suppress,
  /// Tests the boxes after a segment against those that were kept of it.
  strike_boxes,
  /// Combines a scatter's updates that are neighbours once they are sorted by index.
  combine_updates,
};

/// One program. It reads the operation's inputs or else scratch memory, and writes its results or else scratch memory.
struct RowPass {
  RowTask task;
  bool reads_inputs = false;
  bool writes_results = false;
  /// Whether a row has several segments.
  bool is_split = false;
  /// Whether the teams are too small to move their own rows in whole cache lines.
  bool has_small_teams = false;

  friend bool operator==(const RowPass&, const RowPass&) = default;
};

/// The numbers that are arguments of a launch.
enum class RowNumber : std::uint8_t {
  rows,
  /// Of a row that is read, of one that is left in scratch memory, and of one of the first result.
  length,
  next_length,
  result_length,
  /// A team of work-items shares a row. A tile is `span` elements of the row of each team of a group, and they lie
  /// `row_pitch` apart in local memory.
  teams,
  team_size,
  span,
  row_pitch,
  /// The groups that share a row.
  segments,
  segment_length,
  /// The most elements of a sorted run that are wanted, and how far apart runs are written.
  kept,
  spacing,
  /// The tiles in a sorted run; the distance between the partial results of a scatter; or where a segment of boxes
  /// starts.
  step,
  /// The sets of counters that a histogram has.
  tallies,
  // Where arrays start in scratch memory, in bytes.
  keys,
  positions,
  next_keys,
  next_positions,
  partials,
  labels,
  counts,
  survivors,
};

inline constexpr std::array row_number_names = {
    "rows",        "length",    "next_length", "result_length",  "teams",        "team_size",
    "span",        "row_pitch", "segments",    "segment_length", "kept",         "spacing",
    "step",        "tallies",   "keys_at",     "positions_at",   "next_keys_at", "next_positions_at",
    "partials_at", "labels_at", "counts_at",   "survivors_at"};
static_assert(row_number_names.size() == static_cast<std::size_t>(RowNumber::survivors) + 1);

struct RowLaunch {
  Index& operator[](RowNumber which) { return numbers[static_cast<std::size_t>(which)]; }

  /// Its place in `RowSchedule::passes`.
  int pass = 0;
  Index groups = 0;
  std::array<Index, row_number_names.size()> numbers{};

  friend bool operator==(const RowLaunch&, const RowLaunch&) = default;
};

/// How many updates of a scatter, or partial results of them, one work-item combines.
inline constexpr Index updates_at_once = 32;

struct RowSchedule {
  /// The elements of a tile that each work-item holds.
  int registers = 1;
  /// The counters of a histogram in local memory, or 0 if its bins do not fit there.
  int local_counters = 0;
  List<RowPass> passes{};

  // No source depends on these.
  List<RowLaunch> launches{};
  Index scratch_bytes = 0;

  friend bool operator==(const RowSchedule&, const RowSchedule&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
