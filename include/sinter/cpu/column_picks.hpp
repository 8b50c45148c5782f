// Lets a resample compute its source only in the columns that its taps read.
//
// A camera's frame that shrinks to a third is converted at a third of the pixels of each row. The source's frame then
// has just those columns, side by side. Maps need not know, and what they read is picked out of memory.
#pragma once

#include <sinter/cpu/picked_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class ColumnPicker {
 public:
  /// Whether that can be done for `source`, and saves time, if at most `picked` of `span` columns along `axis` are
  /// read.
  static bool suits(const ir::Kernel& kernel, int source, int axis, Index picked, Index span) {
    const List<const ir::Value*> values = picked_values(kernel, source, axis);
    const bool picks_anyway = std::ranges::any_of(values, [](auto* value) { return value->source_axes() != nullptr; });
    return !values.empty() && (picks_anyway || 3 * picked <= 2 * span);
  }

  /// `make` makes a `PickedStep`.
  ColumnPicker(Scratch& scratch, int axis, Index picked, Index span, decltype(ColumnPicks::make) make)
      : columns_(scratch.array<std::int32_t>(whole_packs(picked))),
        columns_end_(columns_ + whole_packs(picked)),
        ranks_(scratch.array<std::int32_t>(span)),
        picks{.axis = axis, .columns = columns_, .changes = 0, .make = make, .row_axis = axis - 1} {}

  /// Picks the columns that `range` reads, of the `span` from its origin on, and has it find them there. Gives their
  /// number, rounded up to a whole pack, which spares the maps a ragged end. The last column fills all spare places.
  Index pick(OutputRange& range, Index span) {
    std::fill_n(ranks_, span, 0);
    for (int tap = 0; tap < range.taps->taps_read(); ++tap) {
      for (Index output = 0; output < range.count; ++output) ranks_[range.place(output, tap)] = 1;
    }
    std::int32_t count = 0;
    for (Index column = 0; column < span; ++column) {
      if (std::exchange(ranks_[column], count) != 0)
        columns_[count++] = static_cast<std::int32_t>(range.origin + column);
    }
    std::fill(columns_ + count, columns_end_, columns_[count - 1]);
    range.ranks = ranks_;
    ++picks.changes;
    return whole_packs(count);
  }

 private:
  std::int32_t* columns_;
  std::int32_t* columns_end_;
  std::int32_t* ranks_;

 public:
  ColumnPicks picks;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
