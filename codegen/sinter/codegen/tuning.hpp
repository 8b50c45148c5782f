// Every choice that depends on the device, and changes speed but not meaning.
#pragma once

#include <sinter/codegen/types.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Devices that share their default schedules. An `integrated` GPU is any other that uses the host's memory.
enum class Family : std::uint8_t { discrete, integrated, mali, adreno, cpu };

struct DeviceLimits {
  [[nodiscard]] bool is_cpu() const { return family == Family::cpu; }

  Family family = Family::discrete;
  Index max_group = 256;
  Index local_bytes = 32768;
  Index compute_units = 8;
  /// Whether local memory is on the chip, and so worth staging tiles in.
  bool has_local_memory = false;
  /// The buffers of one kernel, at least 4; or 0 if only the bytes of its arguments are limited.
  int most_buffers = 0;
  /// The turns that one work-item may take in all its loops together; or 0 for any number.
  Index most_turns = 0;
};

struct Tuning {
  /// What a work-item moves with one load.
  int vector_bytes = 16;
  /// Work-items in a group, unless a row needs more to stay in registers.
  int group = 256;
  int largest_group = 1024;
  /// Vectors that a work-item keeps in registers, as a rule and at most.
  int resident_vectors = 4;
  int most_resident_vectors = 8;
  /// Vectors that a work-item loads at a time when it loops over a row.
  int loop_vectors = 4;
  /// Bytes that neighbouring work-items read side by side when an outer axis is reduced, in registers and in a loop.
  int resident_column_bytes = 128;
  int loop_column_bytes = 512;
  /// Work-items for each compute unit that a split row is spread over.
  int items_per_unit = 8192;
  /// A group with no more elements than this keeps its rows to itself.
  Index longest_unsplit = Index{1} << 18;
  /// Steps that a work-item takes along a second axis: to fill cache lines in a transpose, and to reuse taps.
  int transpose_steps = 4;
  int steps_sharing_taps = 2;
  /// Rows of a stencil's output that a work-item takes, and twice as many if their windows are small and overlap.
  int stencil_rows = 8;

  /// The most work-items that a tile has along the unrolled axis.
  int tile_height = 8;
  /// Work-items in a group that resamples or transposes.
  int gather_group = 128;
  /// Elements that a work-item holds of a tile that is sorted or scanned. An odd number avoids bank conflicts.
  int tile_registers = 9;

  /// The most steps in a block whose operands are reused, and how much of the estimated time a larger one must save.
  int block_steps = 8;
  int block_gain_percent = 7;
  /// Blocks are taken only if each compute unit is left this many.
  int blocks_per_unit = 512;
  /// How many times larger a group is if it walks its rows more than once.
  int revisiting_factor = 2;
  /// Batches that a work-item takes in the launch that only writes split columns of narrow elements.
  int strip_batches = 4;
  /// In the limit on the segments that a work-item merges, this many pooled columns count as one segment.
  int pooled_per_member = 4;

  /// Filters are staged if, tap by tap, they would take this share of the time that their memory does. At 0 they
  /// are staged wherever they can be.
  int staging_percent = 55;
  /// Work-items in a group that stages windows. One that shrinks has twice as many.
  int staging_group = 128;
  /// The rows of a line, the lines of a shrinking resize's tile, and the lanes of a window's vectors.
  int staging_rows = 8;
  int staging_lines = 2;
  int staging_lanes = 8;
  /// A window of floats that is this wide has its second pass in a loop, which keeps the code short. For narrower
  /// elements, fewer taps do.
  int fewest_looped_taps = 7;
  /// Local memory for a group. More would leave room for too few groups.
  int staging_bytes = 32768;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
