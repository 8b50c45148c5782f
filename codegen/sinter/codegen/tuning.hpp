// Every choice that depends on the device, and changes speed but not meaning.
#pragma once

#include <algorithm>
#include <sinter/codegen/types.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct DeviceLimits {
  bool is_cpu = false;
  Index max_group = 256;
  Index local_bytes = 32768;
  Index compute_units = 8;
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
  int loop_column_bytes = 256;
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
};

inline Tuning default_tuning(const DeviceLimits& device) {
  if (!device.is_cpu) return {};
  return {.vector_bytes = 64,
          .group = 32,
          .largest_group = 32,
          .loop_vectors = 2,
          .items_per_unit = 256,
          .transpose_steps = 1,
          .steps_sharing_taps = 1,
          .stencil_rows = 2,
          .gather_group = 32};
}

/// What the tuner tries. The first is the default.
inline std::vector<Tuning> tuning_candidates(const DeviceLimits& device) {
  const Tuning base = default_tuning(device);
  std::vector<Tuning> candidates{base};
  const auto vary = [&](auto change) { change(candidates.emplace_back(base)); };
  vary([](Tuning& t) { t.group /= 2, t.gather_group /= 2; });
  vary([](Tuning& t) { t.group /= 4; });
  vary([](Tuning& t) { t.group *= 2, t.gather_group *= 2, t.largest_group = std::max(t.largest_group, t.group); });
  vary([](Tuning& t) { t.largest_group = t.group; });
  vary([](Tuning& t) { t.vector_bytes /= 2; });
  vary([](Tuning& t) { t.resident_vectors /= 2, t.loop_vectors /= 2; });
  vary([](Tuning& t) { t.resident_vectors *= 2, t.loop_vectors *= 2; });
  vary([](Tuning& t) { t.most_resident_vectors *= 2, t.largest_group /= 2; });
  vary([](Tuning& t) { t.resident_column_bytes /= 2, t.loop_column_bytes /= 2; });
  vary([](Tuning& t) { t.resident_column_bytes *= 2, t.loop_column_bytes *= 2; });
  vary([](Tuning& t) { t.items_per_unit /= 4; });
  vary([](Tuning& t) { t.items_per_unit *= 4; });

  vary([](Tuning& t) { t.tile_height *= 2; });
  vary([](Tuning& t) { t.tile_height /= 2; });
  vary([](Tuning& t) { t.transpose_steps = std::max(t.transpose_steps / 2, 1), t.steps_sharing_taps = 1; });
  vary([](Tuning& t) { t.stencil_rows /= 2; });
  vary([](Tuning& t) { t.transpose_steps *= 2, t.steps_sharing_taps *= 4; });
  vary([](Tuning& t) { t.tile_registers += 6; });
  return candidates;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
