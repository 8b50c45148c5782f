// How the work-items of a device cover a kernel's domain. It changes speed, and never meaning.
//
// scheduler.hpp chooses a schedule, and emit/ carries one out. Neither knows the other.
#pragma once

#include <sinter/codegen/row_schedule.hpp>
#include <sinter/codegen/staging.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The widest vector. Code may rely on alignment to that many elements, so buffers must be bound at multiples of it.
inline constexpr Index most_lanes = 16;

/// How some axes, walked in order as if they were one, are shared out. From the smallest part to the largest:
struct Split {
  AxisSet axes = 0;
  /// The elements in a vector. A step is one vector's worth.
  int lanes = 1;
  /// The steps that a work-item holds at once.
  int registers = 1;
  /// The work-items of a group that take steps side by side.
  Index items = 1;
  /// The work-groups that reduce a segment each, and whose results are then merged. What is left of a segment is
  /// walked in a loop. What is left of axes that are not reduced goes to as many more work-groups as it takes.
  Index groups = 1;

  friend bool operator==(const Split&, const Split&) = default;
};

/// Where a row is kept from one reduction to the next, and until it is written.
enum class RowHome : std::uint8_t {
  /// In the registers of the work-items that share it, so it is read once.
  registers,
  /// It is read, or computed, again each time.
  memory,
};

struct Schedule {
  [[nodiscard]] int width() const { return across.lanes * along.lanes; }
  [[nodiscard]] bool is_resident() const { return row_home == RowHome::registers; }
  /// Whether a work-item has a row to itself. If not, a team merges its partial results in local memory.
  [[nodiscard]] bool is_alone() const { return along.items == 1; }
  /// Whether several groups share a row. Their partial results live in scratch memory, from one launch to the next.
  [[nodiscard]] bool is_split() const { return along.groups > 1 || pools_columns; }

  /// The axes along which a work-item takes several steps: the reduced ones, or else at most one, which is unrolled.
  Split along;
  /// All the others, along which it takes one; or, in a kernel with reductions, a block of rows along `block_axis`.
  Split across;
  int block_axis = -1;
  /// The innermost axes of one of the two, which vectors run along. Only that one has more than one lane.
  AxisSet vector_axes = 0;
  /// A power of two, and at least `across.items * along.items`.
  int group_size = 1;
  /// Without reductions: whether a group covers a rectangle of the innermost axis and the unrolled one. If not,
  /// neighbouring work-items take neighbouring steps.
  bool tiled = false;
  Staging staging{};
  RowHome row_home = RowHome::memory;
  /// Whether neighbouring work-items are in neighbouring teams. If not, they are members of the same team.
  bool teams_interleave = false;
  /// Whether the innermost axis, though it is reduced, is among those `across`. Its columns are reduced one by one, as
  /// further segments of their row. That lets vectors span rows that have only a few elements side by side.
  bool pools_columns = false;
  /// The numbers that a team merges at a time. Each has a plane of local memory.
  int merged_numbers = 2;
  /// The steps in a segment of a row; and those that a group takes in the launch that only writes a split row.
  Index segment_length = 1;
  Index strip_length = 1;
  /// Whether a strip may be more than one batch.
  bool loops_over_strips = false;
  /// Whether the code allows for a last vector that is short.
  bool short_vectors = false;
  /// Whether the code relies on alignment where there is any. That is faster, but needs more kernels.
  bool uses_alignment = false;
  /// As `Language::for_gpu`.
  bool for_gpu = false;
  /// Whether indices have 64 bits.
  bool wide_indices = false;
  /// As in `DeviceLimits`.
  int most_buffers = 0;
  /// A kernel with a row operation uses only this, `group_size`, `wide_indices` and `most_buffers`.
  RowSchedule rows{};

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
