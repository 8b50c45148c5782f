// The tuning that each family of devices starts from, and the others that the tuner tries.
//
// Those of discrete GPUs and CPUs were measured. The others follow their makers' guides, and have not been timed.
#pragma once

#include <algorithm>
#include <sinter/codegen/tuning.hpp>
#include <sinter/core/list.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// What the default schedules of a family keep within, whatever more the device allows.
struct Budget {
  Index group = std::numeric_limits<Index>::max();
  /// As `held_registers` counts them; or 0 if the tuning alone decides.
  int registers = 0;
};

/// A Mali spills past 64 registers, and so does an Intel GPU at its usual 16 work-items to a thread. A quarter of those
/// are left for what is computed between statements. Arm and Intel both advise groups of at most 256. Qualcomm's
/// figures are not at hand, so an Adreno has the same budget.
constexpr Budget budget_of(Family family) {
  if (family == Family::discrete || family == Family::cpu) return {};
  return {.group = 256, .registers = 48};
}

inline Tuning default_tuning(const DeviceLimits& device) {
  // These have 64-byte cache lines, a few compute units, and little local memory to share among groups.
  Tuning small{.group = 128,
               .largest_group = 256,
               .most_resident_vectors = 4,
               .resident_column_bytes = 64,
               .loop_column_bytes = 256,
               .items_per_unit = 2048,
               .longest_unsplit = Index{1} << 16,
               .stencil_rows = 4,
               .block_steps = 4,
               .staging_rows = 4,
               .staging_bytes = 16384};
  switch (device.family) {
    case Family::discrete: return {};
    case Family::adreno: return small;
    case Family::integrated:
      // Intel's compute unit is one execution unit, which runs about a hundred work-items.
      small.items_per_unit = 512;
      small.blocks_per_unit = 128;
      return small;
    case Family::mali:
      // A group with a barrier must run on a core all at once, so Arm advises small ones.
      small.group = small.gather_group = 64;
      small.largest_group = 128;
      return small;
    case Family::cpu: break;
  }
  return {.vector_bytes = 64,
          .group = 32,
          .largest_group = 32,
          .loop_vectors = 2,
          .items_per_unit = 256,
          .transpose_steps = 1,
          .steps_sharing_taps = 1,
          .stencil_rows = 2,
          .gather_group = 32,
          .block_steps = 1,
          .revisiting_factor = 1};
}

/// What the tuner tries. The first is the default.
inline List<Tuning> tuning_candidates(const DeviceLimits& device) {
  const Tuning base = default_tuning(device);
  List<Tuning> candidates{base};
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

  vary([](Tuning& t) { t.block_steps = 1, t.staging_percent = 1 << 20; });
  vary([](Tuning& t) { t.block_gain_percent = 0, t.staging_percent = 0, t.blocks_per_unit /= 4; });
  vary([](Tuning& t) { t.block_steps /= 2, t.staging_rows /= 2, t.strip_batches = 1; });
  vary([](Tuning& t) { t.block_steps *= 2, t.staging_rows *= 2, t.staging_lanes /= 2, t.revisiting_factor *= 2; });
  vary([](Tuning& t) { t.blocks_per_unit *= 2, t.staging_group /= 2, t.staging_lanes *= 2, t.revisiting_factor = 1; });
  return candidates;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
