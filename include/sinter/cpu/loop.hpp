// The fused loop: the only code that is compiled for each expression.
#pragma once

#include <array>
#include <sinter/cpu/primitives.hpp>
#include <sinter/expr/tree.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// How many packs a loop computes before it moves its pointers.
inline constexpr Index stride_packs = SINTER_AVX512 ? 4 : 2;

/// Where a loop finds one operand. Distances are in bytes.
struct Stream {
  std::byte* data;
  /// From one pack to the next: a pack's size, or 0 for a stride of packs that repeats along the row.
  Index step;
  Index row_step;
  /// From a pack to memory that should be fetched while it is used. If this is 0 for the output, none is for any
  /// stream.
  Index ahead;
};

/// As `Stream::ahead` of the output: only inputs are fetched.
inline constexpr Index no_fetch = 1;

/// Arm cores run ahead of a stream well by themselves, and small ones have no instructions to spare.
inline constexpr bool prefetches = SINTER_X86;

/// The address need not be one that exists.
inline void prefetch(const void* base, Index distance) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + distance));
}

/// Computes `rows` rows of `packs` packs; neither is 0. The first stream is the output.
using Loop = void (*)(const Stream* streams, const Scalar* constants, Index packs, Index rows);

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

template <int Inputs, int Constants>
struct LoopLeaves {
  template <class T, int Number>
  auto input() {
    return load_lanes<T>(next[Number + 1] + pack * pack_size * Index{sizeof(T)});
  }

  template <class T, int Number>
  auto constant() {
    return pack_of(constants[Number].template as<T>());
  }

  // Copies, which the compiler can keep in registers since no store may change them.
  std::byte* next[Inputs + 1];
  Scalar constants[Constants + 1];
  /// Within the stride.
  Index pack;
};

/// Is shown each row of a loop's results while they are still in registers. This one ignores them.
struct NoWatcher {
  /// `first()` gives the row's first pack.
  void begin_row(const auto& /*first*/) {}
  /// `place` is the pack's within its stride.
  void see(Index /*place*/, const auto& /*pack*/) {}
  void end_row() {}
};

/// Does what `Loop` says.
template <class Out, class Tree, class Watcher>
inline void run_rows(const Stream* streams, const Scalar* constants, Index packs, Index rows, Watcher watcher) {
  constexpr int count = Tree::inputs + 1;
  constexpr auto sizes = stream_sizes<Out, Tree>;
  LoopLeaves<Tree::inputs, Tree::constants> leaves;
#pragma GCC unroll 32
  for (int i = 0; i < Tree::constants; ++i) leaves.constants[i] = constants[i];
  Index steps[count];
#pragma GCC unroll 32
  for (int i = 0; i < count; ++i) {
    leaves.next[i] = streams[i].data;
    steps[i] = (i == 0 ? pack_size * sizes[0] : streams[i].step) * stride_packs;
  }
  const auto evaluate = [&](Index pack) {
    leaves.pack = pack;
    return Tree::template evaluate<0, 0>(leaves);
  };
  const auto first = [&] { return evaluate(0); };
  const bool fetches = prefetches && streams[0].ahead != 0;
  const Index strides = packs / stride_packs;
  watcher.begin_row(first);
  for (Index left = packs;;) {
    if (fetches) {
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) {
        const Index ahead = streams[i].ahead;
        if (ahead == 0 || ahead == no_fetch) continue;
        const Index bytes = stride_packs * pack_size * sizes[i];
#pragma GCC unroll 8
        for (Index line = 0; line < bytes; line += 64) prefetch(leaves.next[i], ahead + line);
      }
    }
#pragma GCC unroll 4
    for (Index pack = 0; pack < stride_packs; ++pack) {
      if (pack > 0 && __builtin_expect(left == pack, false)) break;
      const auto result = evaluate(pack);
      store_lanes<Out>(leaves.next[0] + pack * pack_size * sizes[0], result);
      watcher.see(pack, result);
      if (pack < stride_packs - 1) continue;
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) leaves.next[i] += steps[i];
    }
    left -= stride_packs;
    if (__builtin_expect(left > 0, true)) continue;
    watcher.end_row();
    if (--rows == 0) return;
    left = packs;
#pragma GCC unroll 32
    for (int i = 0; i < count; ++i) leaves.next[i] += streams[i].row_step - strides * steps[i];
    watcher.begin_row(first);
  }
}

template <class Out, class Tree>
[[gnu::flatten, gnu::noinline]] void fused_loop(const Stream* streams, const Scalar* constants, Index packs,
                                                Index rows) {
  run_rows<Out, Tree>(streams, constants, packs, rows, NoWatcher{});
}

/// A map's loop that also reduces each row of `float` that it writes, which saves a pass over them.
struct ReducingLoop {
  /// The loop that it can stand in for.
  Loop plain;
  /// Term t of the partial result of row r goes to `partials[t * whole_packs(rows) + r]`.
  void (*run)(const Stream* streams, const Scalar* constants, Index packs, Index rows, float* partials);
};

/// Room for the ends of rows: a pack for each stream, and a stream to describe it.
struct Spare {
  alignas(16) std::byte pack[pack_size * sizeof(double)];
};

/// A loop with its operands, for rows of any length. The elements past the last whole pack go through the same
/// instructions as the others, so they get the same bits.
struct LoopCall {
  Loop loop;
  const Scalar* constants;
  int count;
  /// Each has `count` entries. The last two are scratch.
  Stream* streams;
  Stream* moved;
  Spare* spares;
  /// Whether the output may be one of the inputs.
  bool in_place;

  void operator()(Index length, Index rows) const {
    if (whole_packs(length) == length) return loop(streams, constants, length / pack_size, rows);
    if (length < pack_size) return short_rows(length, rows);
    ragged_rows(length, rows);
  }

 private:
  void move(Index row, Index element) const {
    for (int i = 0; i < count; ++i) {
      moved[i] = streams[i];
      moved[i].data += row * streams[i].row_step + element * (streams[i].step / pack_size);
    }
  }

  /// Each row's last pack overlaps the one before. In place, it is computed first and stored last.
  [[gnu::noinline]] void ragged_rows(Index length, Index rows) const {
    const Index last = length - pack_size;
    if (!in_place) {
      loop(streams, constants, length / pack_size, rows);
      move(0, last);
      return loop(moved, constants, 1, rows);
    }
    constexpr Index batch = 16;
    Spare ends[batch];
    for (Index row = 0; row < rows; row += batch) {
      const Index taken = std::min(batch, rows - row);
      move(row, last);
      const Stream out = std::exchange(moved[0], {ends[0].pack, 0, sizeof(Spare), 0});
      loop(moved, constants, 1, taken);
      move(row, 0);
      loop(moved, constants, length / pack_size, taken);
      for (Index i = 0; i < taken; ++i) __builtin_memcpy(out.data + i * out.row_step, ends[i].pack, out.step);
    }
  }

  [[gnu::noinline]] void short_rows(Index length, Index rows) const {
    for (Index row = 0; row < rows; ++row) {
      move(row, 0);
      std::byte* const out = moved[0].data;
      for (int i = 0; i < count; ++i) {
        if (moved[i].step == 0) continue;
        spares[i] = {};
        if (i > 0) __builtin_memcpy(spares[i].pack, moved[i].data, length * (moved[i].step / pack_size));
        moved[i].data = spares[i].pack;
      }
      loop(moved, constants, 1, 1);
      __builtin_memcpy(out, spares[0].pack, length * (moved[0].step / pack_size));
    }
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
