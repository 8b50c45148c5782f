// Emits one pass of a kernel that has a row operation.
#pragma once

#include <sinter/codegen/emit/rows/histogram.hpp>
#include <sinter/codegen/emit/rows/scan.hpp>
#include <sinter/codegen/emit/rows/scatter.hpp>
#include <sinter/codegen/emit/rows/sort.hpp>
#include <sinter/codegen/emit/rows/suppress.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline const char* summary_of(RowTask task) {
  switch (task) {
    case RowTask::sort_tiles: return "A merge sort of each tile of some rows, in local memory.";
    case RowTask::merge_runs: return "A merge of pairs of sorted runs, a tile of the output for each work-group.";
    case RowTask::total_segments: return "The total of each segment of some rows, for a scan.";
    case RowTask::scan_segments: return "A scan of some rows, a tile at a time.";
    case RowTask::clear_counts: return "Clears the counters of a histogram.";
    case RowTask::count: return "Counts elements in the bins of a histogram.";
    case RowTask::write_counts: return "Writes the counters of a histogram as its result.";
    case RowTask::suppress: return "Non-maximum suppression of sorted boxes, a row for each work-group.";
    case RowTask::strike_boxes: return "Tests later boxes against those that suppression has just kept.";
    case RowTask::combine_updates: return "Combines the updates of a scatter, which are sorted by index.";
  }
  return "";
}

inline void emit_row_pass(Values& values, const RowPass& pass) {
  switch (pass.task) {
    case RowTask::sort_tiles: return SortEmitter(values, pass).emit_tile_sort();
    case RowTask::merge_runs: return SortEmitter(values, pass).emit_merge();
    case RowTask::total_segments: return ScanEmitter(values, pass).emit_totals();
    case RowTask::scan_segments: return ScanEmitter(values, pass).emit_scan();
    case RowTask::clear_counts: return HistogramEmitter(values, pass).emit_clearing();
    case RowTask::count: return HistogramEmitter(values, pass).emit_counting();
    case RowTask::write_counts: return HistogramEmitter(values, pass).emit_writing();
    case RowTask::suppress: return SuppressEmitter(values, pass).emit_suppression();
    case RowTask::strike_boxes: return SuppressEmitter(values, pass).emit_striking();
    case RowTask::combine_updates: return ScatterEmitter(values, pass).emit();
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
