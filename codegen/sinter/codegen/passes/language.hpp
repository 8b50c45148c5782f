// What a shading language, and the drivers that compile it, can be trusted with. Each renderer has one of these.
#pragma once

#include <sinter/codegen/types.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Language {
  /// Whether signed integers wrap, and narrow ones compute in their own type. If not, arithmetic goes through unsigned.
  bool integers_wrap = true;
  /// Whether there are vectors of booleans. If not, a comparison gives a mask: integers with all bits set, or none.
  bool has_boolean_vectors = true;
  /// Whether a load or a store can take a count of lanes. If not, each lane of a partial vector is moved by itself.
  bool moves_partial_vectors = false;
  /// Whether an aligned vector of 8-bit or 16-bit elements should be moved as 32-bit words.
  bool moves_words = false;
  /// Whether the vector form of a function must be avoided. Null if none must.
  bool (*is_scalar_only)(Primitive op, LaneType type) = nullptr;
  /// Whether the code is for a device that computes vectors lane by lane. This changes only speed.
  bool for_gpu = false;
  /// Whether a quotient of floats is correctly rounded. If not, it must be within a few units in the last place.
  bool divides_exactly = true;
  /// Whether the hardware multiplies and adds floats with one rounding. If not, asking for that is slow.
  bool has_fused_multiply_add = true;
  /// Whether its conversions to and from half floats round to even and keep denormals.
  bool converts_halves = true;
  /// Whether a float operation can be marked as one to compute just as it is written.
  bool keeps_float_order = true;
  /// Whether its driver may end a loop early, without a word. A kernel with loops then has to report that itself.
  bool may_cut_loops = false;
  /// Whether the source states the size of its work-groups, which the driver must then make room for.
  bool declares_group_size = true;
  /// Past this many arguments, 32-bit ones are passed in pairs.
  std::size_t most_arguments = std::numeric_limits<std::size_t>::max();
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
