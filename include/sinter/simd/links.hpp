// Runs maps that were compiled apart, as those of a `Lazy` are, without a trip through memory between them.
//
// A link is a tree compiled for one block of elements, which fills eight registers. It takes one input in those
// registers, as its arguments, and ends by calling the next link with its results in them. So a chain of links runs the
// instructions of a fused loop, plus one jump for each map and block.
#pragma once

#include <sinter/expr/operands.hpp>
#include <sinter/simd/loop.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// As many vectors as x86-64 and AArch64 pass in registers.
inline constexpr int block_registers = 8;

template <class T>
inline constexpr Index block_packs = block_registers / Pack<T>::part_count;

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

/// What a chain needs beside its maps' links. There is one for each type that is passed in registers.
struct ChainCode {
  Type type;
  /// In elements.
  Index block_size;
  void (*run)(const BlockProgram& program, const Scalar* scalars, Index blocks, Index rows);
  /// The link that only stores what it is given.
  Link::Function (*store)();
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

template <class T, int Carried, int Inputs>
struct LinkLeaves {
  template <class U, int Number>
  auto input() {
    if constexpr (Number == Carried) {
      return carried;
    } else {
      return load_lanes<U>(blocks[Number] + pack * pack_size * Index{sizeof(U)});
    }
  }

  template <class U, int Number>
  auto constant() {
    return pack_of(constants[Number].template as<U>());
  }

  Pack<T> carried;
  const std::byte* blocks[Inputs + 1];
  const Scalar* constants;
  Index pack;
};

/// The functions for blocks of `T`. `Register` counts from 0 to `block_registers`.
template <class T, class Registers = std::make_index_sequence<block_registers>>
struct Linked;

template <class T, std::size_t... Register>
struct Linked<T, std::index_sequence<Register...>> {
  static constexpr int part_count = Pack<T>::part_count;
  template <std::size_t>
  using Part = typename Pack<T>::Part;
  using LinkFunction = void (*)(const Link*, const Scalar*, Index, Index, Part<Register>...);

  /// Computes `Tree`. It passes the result on if `Out` is void, and otherwise stores it as that.
  template <class Out, class Tree, int Carried>
  [[gnu::flatten]] static void link(const Link* self, const Scalar* scalars, Index block, Index row,
                                    Part<Register>... given) {
    Part<0> parts[] = {given...};
    LinkLeaves<T, Carried, Tree::inputs> leaves;
    leaves.constants = scalars + self->first_scalar;
#pragma GCC unroll 32
    for (int i = 0; i < Tree::inputs; ++i) {
      if (i != Carried) leaves.blocks[i] = self->operands[i + 1].at(block, row);
    }
    [[maybe_unused]] std::byte* const output = self->operands[0].at(block, row);
#pragma GCC unroll 8
    for (int pack = 0; pack < block_packs<T>; ++pack) {
      leaves.pack = pack;
#pragma GCC unroll 8
      for (int part = 0; part < part_count; ++part) leaves.carried.parts[part] = parts[pack * part_count + part];
      const auto result = Tree::template evaluate<0, 0>(leaves);
      if constexpr (std::is_void_v<Out>) {
#pragma GCC unroll 8
        for (int part = 0; part < part_count; ++part) parts[pack * part_count + part] = result.parts[part];
      } else {
        store_lanes<Out>(output + pack * pack_size * Index{sizeof(Out)}, result);
      }
    }
    if constexpr (std::is_void_v<Out>) function_of(self[1])(self + 1, scalars, block, row, parts[Register]...);
  }

  [[gnu::flatten]] static void run(const BlockProgram& program, const Scalar* scalars, Index blocks, Index rows) {
    // Most chains are one segment over cached memory, and a block of simple maps takes only some tens of cycles.
    const bool is_simple = program.segments.size() == 1 && program.lookaheads.empty();
    const Segment first = program.segments[0];
    for (Index row = 0; row < rows; ++row) {
      for (Index block = 0; block < blocks && is_simple; ++block) start(first, scalars, block, row);
      for (Index block = 0; block < blocks && !is_simple; ++block) {
        for (const auto& [fetched, distance] : program.lookaheads) {
          const std::byte* const from = fetched.at(block, row);
#pragma GCC unroll 2
          for (Index line = 0; line < fetched.step; line += 64) prefetch(from, distance + line);
        }
        for (const Segment segment : program.segments) start(segment, scalars, block, row);
      }
    }
  }

 private:
  static void start(Segment segment, const Scalar* scalars, Index block, Index row) {
    const std::byte* const from = segment.source->at(block, row);
    const LinkFunction first = function_of(*segment.first_link);
    first(segment.first_link, scalars, block, row, load_vector<Part<0>>(from + Register * sizeof(Part<0>))...);
  }

  static LinkFunction function_of(const Link& link) { return reinterpret_cast<LinkFunction>(link.function); }
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
