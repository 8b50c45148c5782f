// A loop needs every operand contiguous along a row. This chooses which of a tile's dims make up a row, and has
// operands that lie otherwise copied first ("staged").
#pragma once

#include <sinter/cpu/loops/maps.hpp>
#include <sinter/cpu/step.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::cpu {

class RowLayout {
 public:
  /// What the loop and its caller ask for.
  struct Needs {
    /// The strides that the results are wanted in, or null.
    const PerDim* target = nullptr;
    /// The elements that the loop computes at once.
    Index unit = pack_size;
    /// As `MapCode::held_inputs`.
    unsigned held = 0;
    /// The extents of a reduction's result. A row is made of kept dims or of reduced ones, never both.
    Extents kept{};
  };

  RowLayout() = default;

  /// A row takes in outer dims where that is free, and where it would otherwise be too short.
  [[gnu::noinline, gnu::cold]] RowLayout(const Extents& extents, std::span<Step* const> inputs, const Needs& needs)
      : extents_(extents), unit_(needs.unit) {
    int last = no_dim;
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      if (!extents.uses(dim)) continue;
      const bool may_join = last == no_dim || (extents.whole[last] && needs.kept.uses(dim) == needs.kept.uses(last));
      if (row_dim != no_dim) {
        plane_dim = dim;
      } else if (may_join && (last == no_dim || is_worth_joining(dim, last, inputs, needs))) {
        first_dim = last = dim;
        length *= extents.capacity[dim];
      } else {
        row_dim = dim;
      }
    }
    holds = can_hold(inputs, needs.held);
  }

  [[nodiscard]] [[gnu::noinline]] bool is_contiguous(const PerDim& strides, Index size) const {
    const PerDim dense = extents_.dense_strides(size);
    bool same = true;
    for (int dim = first_dim; dim < tile_rank; ++dim) same = same && (dense[dim] == 0 || dense[dim] == strides[dim]);
    return same;
  }

  /// Replaces an operand by a contiguous copy if it needs one. Says whether that only repeats one element for each row.
  [[gnu::noinline]] bool stage(Step*& operand) const {
    if (is_contiguous(operand->tile.strides, operand->element_size)) return false;
    Extents copied = operand->extents;
    const bool repeats = !varies_along_row(*operand);
    for (int dim = first_dim; dim < tile_rank && !repeats; ++dim) {
      if (!copied.uses(dim)) copied.set(dim, extents_.capacity[dim]);
    }
    if (repeats) copied.set(tile_rank - 1, unit_ > pack_size ? unit_ : std::min(repeat_size, whole_packs(length)));
    operand = &operand->frame.staged(*operand, copied, copied.dense_strides(operand->element_size));
    return repeats;
  }

  /// A row is made of the dims from here in. Rows lie along the next dim out, and planes along the one after.
  int first_dim = tile_rank;
  Index length = 1;
  int row_dim = no_dim;
  int plane_dim = no_dim;
  /// Whether some inputs may be held, and each of those has one value for a row.
  bool holds = false;

 private:
  static constexpr Index repeat_size = most_stride_packs * pack_size;

  [[nodiscard]] bool varies_along_row(const Step& operand) const {
    bool varies = false;
    for (int dim = first_dim; dim < tile_rank; ++dim) varies = varies || operand.extents.uses(dim);
    return varies;
  }

  [[nodiscard]] bool can_hold(std::span<Step* const> inputs, unsigned held) const {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i < 32 && (held >> i & 1U) != 0 && varies_along_row(*inputs[i])) return false;
    }
    return held != 0;
  }

  /// Whether the row so far, whose outermost dim is `last`, should take in `dim`.
  [[nodiscard]] bool is_worth_joining(int dim, int last, std::span<Step* const> inputs, const Needs& needs) const {
    if (length < 3 * unit_ && length % unit_ != 0) return true;
    const auto follows = [&](const PerDim& strides) { return strides[dim] == strides[last] * extents_.capacity[last]; };
    // Along so short a row, expanding an input that is constant along it writes no more than staging it would anyway.
    const bool spells_out = length <= repeat_size && !can_hold(inputs, needs.held);
    return (needs.target == nullptr || follows(*needs.target)) &&
           std::all_of(inputs.begin(), inputs.end(), [&](const Step* input) {
             return follows(input->tile.strides) || (spells_out && !varies_along_row(*input));
           });
  }

  Extents extents_;
  Index unit_ = pack_size;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
