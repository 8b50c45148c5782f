// How a fused loop is called.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/expr/tree.hpp>
#include <sinter/ir/attachments.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The most packs that the loop of any target computes before it moves its pointers.
inline constexpr Index most_stride_packs = SINTER_X86 ? 4 : 2;

/// Where a loop finds one operand. Distances are in bytes.
struct Stream {
  std::byte* data;
  /// From one pack to the next: a pack's size; or 0 if the operand is the same all along the row, and then `data` has
  /// `most_stride_packs` packs of that element.
  Index step;
  Index row_step;
  /// How far past each pack to prefetch, or 0 for not at all. A 0 for the output turns prefetching off for every
  /// stream, so that loops over cached data test one number only.
  Index ahead;
};

/// As `Stream::ahead` of the output: prefetch the inputs, but not the output.
inline constexpr Index no_fetch = 1;
/// The same, and store past the caches if the target can. Every row of the output must start a cache line.
inline constexpr Index bypass_cache = 2;

/// Computes `rows` rows of `packs` packs; neither is 0. The first stream is the output.
using Loop = void (*)(const Stream* streams, const Scalar* constants, Index packs, Index rows);

struct LinkCode;
struct InstructionLoops;

/// The native code of a map.
struct MapCode : ir::NativeCode {
  ForEachTarget<Loop> loop;
  /// Null unless it can be part of a chain: see cpu/loops/links.hpp.
  ForEachTarget<const LinkCode*> link;
  /// A bit for each input that `holding_loop` keeps in a register, and that loop; or 0 and null.
  unsigned held_inputs;
  ForEachTarget<Loop> holding_loop;
  /// If the loop is faster on some number of rows, which are then the channels of an image: that number.
  Index best_rows = 0;
  /// In place of all those, if its formula is interpreted.
  const InstructionLoops& (*instructions)() = nullptr;
};

/// Defined in cpu/loops/instructions.hpp.
SINTER_ENTRY const InstructionLoops& instruction_loops();

inline constexpr MapCode interpreted_map{{}, {}, {}, 0, {}, 0, instruction_loops};

/// The inputs of a tree that are likely to have one value for a whole row, as a row's mean has, and whose lanes fill
/// whole registers. A loop that holds those reads one element at the start of each row, and their `step` is 0.
template <class Tree>
inline constexpr unsigned small_inputs = 0;
template <class T>
inline constexpr unsigned small_inputs<Input<T, true>> = sizeof(T) >= 4 ? 1 : 0;
template <class Function, class... Arguments>
inline constexpr unsigned small_inputs<Apply<Function, Arguments...>> = [] {
  unsigned bits = 0;
  int before = 0;
  ((bits |= small_inputs<Arguments> << std::exchange(before, before + Arguments::inputs)), ...);
  return bits;
}();

/// A tree whose inputs are all small computes little, and so is not worth a second loop.
template <class Tree>
inline constexpr unsigned held_inputs = Tree::small ? 0 : small_inputs<Tree>;

/// Writes the element size of each input of a tree.
template <class T, bool Small>
constexpr void list_sizes(Input<T, Small> /*tree*/, Index*& sizes) {
  *sizes++ = sizeof(T);
}

template <class T>
constexpr void list_sizes(Constant<T> /*tree*/, Index*& /*sizes*/) {}

template <class Function, class... Arguments>
constexpr void list_sizes(Apply<Function, Arguments...> /*tree*/, Index*& sizes) {
  (list_sizes(Arguments{}, sizes), ...);
}

/// The element size of each stream.
template <class Out, class Tree>
inline constexpr auto stream_sizes = [] {
  std::array<Index, Tree::inputs + 1> sizes{sizeof(Out)};
  Index* next = sizes.data() + 1;
  list_sizes(Tree{}, next);
  return sizes;
}();

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/loop.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Computes `Tree` and stores it as `Out`, whose compute type is the tree's.
template <class Out, class Tree>
constexpr MapCode map_code_of(ForEachTarget<const LinkCode*> link) {
  MapCode code{{}, SINTER_BY_TARGET(fused_loop<Out, Tree, 0>), link, held_inputs<Tree>, {}};
  if constexpr (held_inputs<Tree> != 0) code.holding_loop = SINTER_BY_TARGET(fused_loop<Out, Tree, held_inputs<Tree>>);
  return code;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
