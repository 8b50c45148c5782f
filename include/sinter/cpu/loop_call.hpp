// A loop works on whole packs. This runs one on rows of any length.
#pragma once

#include <sinter/cpu/chain.hpp>
#include <sinter/cpu/interpreter.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Room for one pack of any type.
struct Spare {
  alignas(16) std::byte pack[pack_size * sizeof(double)];
};

/// A loop with its operands, for rows of any length. The elements past the last whole pack go through the same
/// instructions as the others, so they get the same bits.
struct LoopCall {
  /// All but one of the three are null.
  Loop compiled;
  const Chain* chain;
  const Interpreter* interpreter;
  const Scalar* constants;
  int count;
  /// Each has `count` entries. The last two are scratch.
  Stream* streams;
  Stream* moved;
  Spare* spares;
  /// Whether the output may be one of the inputs.
  bool in_place;

  void operator()(Index length, Index rows) const {
    if (chain != nullptr) return chain->run(streams, constants, length, rows, in_place);
    if (whole_packs(length) == length) return loop(streams, length / pack_size, rows);
    if (length < pack_size) return short_rows(length, rows);
    ragged_rows(length, rows);
  }

  /// Computes the last `pack_size` elements of each row to packs that are `pitch` bytes apart. A chain cannot.
  void row_ends(Index first_row, Index rows, Index length, void* to, Index pitch) const {
    move(first_row, length - pack_size);
    moved[0] = {static_cast<std::byte*>(to), 0, pitch, 0};
    loop(moved, 1, rows);
  }

 private:
  void loop(const Stream* operands, Index packs, Index rows) const {
    compiled != nullptr ? compiled(operands, constants, packs, rows)
                        : interpreter->run(operands, constants, packs, rows);
  }

  void move(Index row, Index element) const {
    for (int i = 0; i < count; ++i) {
      moved[i] = streams[i];
      moved[i].data += row * streams[i].row_step + element * (streams[i].step / pack_size);
    }
    if (moved[0].ahead == bypass_cache) moved[0].ahead = no_fetch;
  }

  /// Each row's last pack overlaps the one before. In place, it is computed first and stored last.
  [[gnu::noinline]] void ragged_rows(Index length, Index rows) const {
    const Index last = length - pack_size;
    if (!in_place) {
      loop(streams, length / pack_size, rows);
      move(0, last);
      return loop(moved, 1, rows);
    }
    constexpr Index batch = 16;
    Spare ends[batch];
    for (Index row = 0; row < rows; row += batch) {
      const Index taken = std::min(batch, rows - row);
      row_ends(row, taken, length, ends, sizeof(Spare));
      move(row, 0);
      loop(moved, length / pack_size, taken);
      const Stream& out = moved[0];
      for (Index i = 0; i < taken; ++i)
        __builtin_memcpy(out.data + i * out.row_step + last * (out.step / pack_size), ends[i].pack, out.step);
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
      loop(moved, 1, 1);
      __builtin_memcpy(out, spares[0].pack, length * (moved[0].step / pack_size));
    }
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
