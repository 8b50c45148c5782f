// Runs maps that were compiled apart, as those of a `Lazy` are, without a trip through memory between them.
//
// A link is a tree compiled for one block of elements, which fills eight registers. It takes one input in those
// registers, as its arguments, and ends by calling the next link with its results in them. So a chain of links runs the
// instructions of a fused loop, plus one jump for each map and block.
#pragma once

#include <sinter/cpu/loops/maps.hpp>
#include <sinter/expr/operands.hpp>
#include <sinter/ir/kernel.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Where the blocks of an operand are. Distances are in bytes.
struct Blocks {
  [[nodiscard]] std::byte* at(Index block, Index row) const { return data + block * step + row * row_step; }

  std::byte* data;
  /// 0 for one block that serves a whole row.
  Index step;
  Index row_step;
};

/// One map of a chain. The next one follows it in memory.
struct Link {
  /// A `LinkFunction`, without its type. A constant cannot hold one, so compiled code has functions that give them.
  using Function = void (*)();

  Function function;
  /// The output, which only the last link of a segment has, and then each input.
  const Blocks* operands;
  Index first_scalar;
};

/// Links that pass their results on in registers, from a load to a store.
struct Segment {
  const Blocks* source;
  const Link* first_link;
};

/// An operand that is prefetched `distance` bytes ahead of each block.
struct Lookahead {
  Blocks blocks;
  Index distance;
};

/// All that is done for each block.
struct BlockProgram {
  std::span<const Segment> segments;
  std::span<const Lookahead> lookaheads;
};

class Chain;
class Frame;

/// The chain that ends at a map which has a link, or null if no other can be computed along with it. Defined in
/// cpu/chain.hpp.
SINTER_ENTRY const Chain* chain_ending_at(Frame& frame, const ir::Value& map);

/// What a chain needs beside its maps' links. There is one for each type that is passed in registers.
struct ChainCode {
  /// Files that were built with different flags may bring links for different targets, which cannot call each other.
  [[nodiscard]] bool is_like(const ChainCode& other) const { return type == other.type && level == other.level; }

  Type type;
  int level;
  /// In elements.
  Index block_size;
  void (*run)(const BlockProgram& program, const Scalar* scalars, Index blocks, Index rows);
  /// The link that only stores what it is given.
  Link::Function (*store)();
  /// The same for all. It is here so that only programs with a `Lazy` compile it.
  const Chain* (*ending_at)(Frame& frame, const ir::Value& map) = chain_ending_at;
};

/// The link of a map.
struct LinkCode {
  const ChainCode* chain;
  Link::Function (*function)();
  /// The input that it takes in registers, or -1.
  int carried;
  /// Whether its result has another type than the chain's, so that it stores that and ends the chain.
  bool stores;
};

/// The type of the first `Lazy` that a tree reads, or `NoType`. Masks have no one form in registers, so they are left
/// out.
template <class Tree>
struct FirstLazy {
  using type = NoType;
};
template <class T>
requires(!std::same_as<T, bool>) struct FirstLazy<LazyInput<T>> {
  using type = T;
};
template <class Function, class... Arguments>
struct FirstLazy<Apply<Function, Arguments...>> : FirstType<typename FirstLazy<Arguments>::type...> {};

/// The number of the first input of a tree that is a `Leaf`, or -1.
template <class Leaf, class Tree>
inline constexpr int number_of_input = std::same_as<Leaf, Tree> ? 0 : -1;
template <class Leaf, class Function, class... Arguments>
inline constexpr int number_of_input<Leaf, Apply<Function, Arguments...>> = [] {
  int before = 0;
  for (const auto [number, inputs] : {std::array{number_of_input<Leaf, Arguments>, Arguments::inputs}...}) {
    if (number >= 0) return before + number;
    before += inputs;
  }
  return -1;
}();

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/links.hpp"
#include <sinter/simd/each_target.hpp>
