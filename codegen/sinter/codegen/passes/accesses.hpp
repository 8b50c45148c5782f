// Breaks loads and stores into those that a language has.
//
// The emitter may move a vector whose lanes are scattered, or of which only the first few exist. Afterwards each access
// is to one element or to neighbouring ones, and has at most one of a count and a guard. A count is left only where
// the language takes one, and only on the rare path: a vector that turns out to be whole is moved at full speed.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A GPU moves an unaligned vector lane by lane anyway, so up to this width a test for each lane costs less than a
/// branch.
inline constexpr int widest_tested_by_lane = 4;

inline bool moves_by_lane(const MemoryAccess& at, int width) {
  if (at.offset.width > 1) return true;
  return at.count && !at.aligned && width <= widest_tested_by_lane;
}

/// The access to one lane of a vector. It is guarded if `checks_count` and the lane may not exist.
inline MemoryAccess lane_access(const MemoryAccess& at, int lane, bool checks_count) {
  MemoryAccess one{.array = at.array, .offset = lane_of(at.offset, lane)};
  // As an index, the lane's number becomes part of the machine instruction. Added to the offset, it could wrap.
  if (at.offset.width == 1 && lane > 0) one.index = number_like(at.offset, lane);
  if (checks_count && at.count && lane > 0) one.guard = at.count > lane;
  return one;
}

/// Vectors of narrow elements move as words: drivers split them into many small loads otherwise.
inline LaneType moved_type(const MemoryAccess& at, LaneType type, int width, const Language& language) {
  const bool fills_words = bytes_of(type) < 4 && bytes_of(type) * width >= 4;
  return language.moves_words && at.aligned && fills_words ? u32 : type;
}

inline Term load_whole(MemoryAccess at, LaneType type, int width, const Language& language) {
  at.count = {};
  const LaneType moved = moved_type(at, type, width, language);
  return reinterpret(type, at.array.builder->load(at, moved, width * bytes_of(type) / bytes_of(moved)));
}

inline Term load_by_lane(const MemoryAccess& at, LaneType type, int width) {
  List<Term> lanes;
  for (int lane = 0; lane < width; ++lane)
    lanes.push_back(at.array.builder->load(lane_access(at, lane, at.offset.width == 1), type, 1));
  return assemble(lanes);
}

inline Term legal_load(MemoryAccess at, LaneType type, int width, const Language& language) {
  Builder& out = *at.array.builder;
  const bool is_scattered = at.offset.width > 1;
  if (width == 1 || (!is_scattered && !at.count)) return load_whole(at, type, width, language);

  if (!at.guard && moves_by_lane(at, width)) return load_by_lane(at, type, width);

  const Term loaded = out.variable("loaded", broadcast(out.number(type, 0), width));
  if (at.guard) {
    out.begin_if(at.guard);
    at.guard = {};
    out.assign(loaded, legal_load(at, type, width, language));
  } else {
    out.begin_if(equal(at.count, width));
    out.assign(loaded, load_whole(at, type, width, language));
    out.begin_else();
    out.assign(loaded, language.moves_partial_vectors ? out.load(at, type, width) : load_by_lane(at, type, width));
  }
  out.end();
  return out.read(loaded);
}

inline Term store_whole(MemoryAccess at, Term value, const Language& language) {
  at.count = {};
  return at.array.builder->store(at, reinterpret(moved_type(at, value.type, value.width, language), value));
}

inline Term store_by_lane(const MemoryAccess& at, Term value) {
  Term last;
  for (int lane = 0; lane < value.width; ++lane)
    last = at.array.builder->store(lane_access(at, lane, true), lane_of(value, lane));
  return last;
}

inline Term legal_store(MemoryAccess at, Term value, const Language& language) {
  Builder& out = *at.array.builder;
  if (value.width == 1 || (at.offset.width == 1 && !at.count)) return store_whole(at, value, language);

  if (at.guard) {
    out.begin_if(at.guard);
    at.guard = {};
    legal_store(at, value, language);
    return out.end();
  }
  if (moves_by_lane(at, value.width)) return store_by_lane(at, value);
  out.begin_if(equal(at.count, value.width));
  store_whole(at, value, language);
  out.begin_else();
  language.moves_partial_vectors ? out.store(at, value) : store_by_lane(at, value);
  return out.end();
}

inline Term legalize_access(const Instruction& instruction, Terms operands, const Language& language) {
  if (const auto* load = instruction.as<LoadLanes>())
    return legal_load(MemoryAccess::from(operands, load->aligned), instruction.type, instruction.width, language);
  if (const auto* store = instruction.as<StoreLanes>())
    return legal_store(MemoryAccess::from(operands, store->aligned), operands[MemoryAccess::operand_count], language);
  return {};
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
