// Chooses how work-items cover a kernel, from its strides, the device's limits and a tuning.
//
// Most kernels wait for memory, so the aims are that neighbouring work-items touch neighbouring bytes, that each byte
// is read once, and that there are enough work-items to hide the wait. Take softmax along the rows of float
// [65536, 1024], on a GPU with the default tuning:
//
//   1. Vectors. The operands are contiguous along the innermost axis, and 16 bytes make a full load. So a vector has
//      4 lanes, and a row is 256 steps long.
//   2. Registers. A work-item holds 4 vectors, so a team of 64 holds a row. That fits a work-group, so the row is read
//      once, and stays in registers for the maximum, the sum and the store.
//   3. Work-items. A group of 256 has 4 such teams, and so takes 4 rows. That leaves 16384 groups.
//
//            axes   lanes   registers   items   groups
//   along     {1}       4           4      64        1      4 * 4 * 64 = 1024 elements
//   across    {0}       1           1       4        1
//
// A row of 65536 floats would not fit, and a team of 1024 would walk it in a loop, once for each reduction. A few rows
// of a million would leave the device idle, so each would be cut into segments for several groups. If axis 0 were
// reduced instead, the lanes would lie across the rows, and neighbouring work-items would be in different teams.
//
// Where operands are reused, memory is no longer the limit. Then a work-item takes a block of outputs that share them
// (scheduling/work.hpp), or a work-group stages a tile in local memory (scheduling/tiles.hpp).
//
// The tuner calls this with other tunings, so it explores the same schedules that the defaults choose among.
#pragma once

#include <sinter/codegen/families.hpp>
#include <sinter/codegen/scheduling/maps.hpp>
#include <sinter/codegen/scheduling/reductions.hpp>
#include <sinter/codegen/scheduling/rows.hpp>
#include <sinter/codegen/scheduling/tiles.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Schedule choose_schedule(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning) {
  if (kernel.has_row_operation()) return schedule_rows(kernel, device, tuning);
  if (kernel.reduced != 0) return ReductionScheduler(kernel, device, tuning).choose();
  if (std::optional<Schedule> staged = TileScheduler(kernel, device, tuning).choose()) return std::move(*staged);
  return MapScheduler(kernel, device, tuning).choose();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
