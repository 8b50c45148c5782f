// The step of a reduction over many rows and over a few neighbouring columns, as that of a group of channels in NHWC
// is.
//
// Gathering each result's elements would copy them in runs too short for a register. So every column is reduced by
// itself, where it lies, and the columns of a result are merged at the end.
#pragma once

#include <sinter/cpu/block_reduction.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class PooledColumnsStep final : public BlockReduction {
 public:
  static bool suits(const Step& input, const ir::Value& reduction, const ReduceLoops& loops) {
    const Frame& frame = input.frame;
    const auto is_reduced = [&](int dim) { return (frame.geometry.axes[dim] & frame.kernel.reduced) != 0; };
    const Extents& read = frame.geometry.extents;
    const PerDim& strides = input.tile.strides;
    const Index columns = read.capacity[column_dim];
    const bool are_adjacent =
        strides[column_dim] == input.element_size && strides[result_dim] == columns * input.element_size;
    return loops.lane_size != 0 && are_adjacent && is_reduced(row_dim) && is_reduced(column_dim) &&
           (reduction.axes & frame.geometry.axes[result_dim] & ~frame.kernel.reduced) != 0 &&
           columns == frame.kernel.count(frame.geometry.axes[column_dim]) && columns < 2 * pack_size &&
           frame.kernel.count(frame.kernel.reduced) >= fewest_rows * columns;
  }

  PooledColumnsStep(Step& input, const ir::Value& value, const ReduceLoops& loops)
      : BlockReduction(input.frame, value, loops),
        input_(input),
        packs_(ceil_div(read_.capacity[result_dim], pack_size)),
        pooled_(frame.scratch.array(packs_ * loops.state_size)),
        column_(frame.scratch.array(loops.state_size)) {
    along_rows_ = false;
    second_offset = packs_ * pack_size * element_size;
    own_tile({0, element_size, 0, 0}, second_offset * loops.components);
    keep_states(read_.capacity[result_dim] * read_.capacity[column_dim]);
    std::fill_n(column_, loops.state_size, std::byte{});
  }

 private:
  static constexpr int row_dim = 0;
  static constexpr int result_dim = 1;
  static constexpr int column_dim = 2;
  /// With fewer, merging the columns costs more than gathering them would.
  static constexpr Index fewest_rows = 64;

  void accumulate(std::byte* states) override {
    const Tile& input = input_.get();
    const Index pitch = input.strides[row_dim];
    const Index lanes = frame.count[result_dim] * frame.count[column_dim];
    const bool fetches = frame.geometry.from_memory && !input_.in_scratch;
    loops_.accumulate({.data = input.data,
                       .pitch = pitch,
                       .along_rows = false,
                       .lanes = lanes,
                       .length = frame.count[row_dim],
                       .block = longest_column_block,
                       .ahead = fetches ? distance_ahead(lanes * input_.element_size, pitch, frame.count[row_dim]) : 0,
                       .start = 0},
                      states, {});
  }

  void finish(const std::byte* states) override {
    const Index count = frame.count[result_dim];
    const Index columns = read_.capacity[column_dim];
    for (Index first = 0; first < count; first += pack_size) {
      std::byte* const pooled = pooled_ + first / pack_size * loops_.state_size;
      store_scalar(pooled, Index{0});
      // All the columns have as many elements.
      store_scalar(column_, load_scalar<Index>(states));
      for (Index column = 0; column < columns; ++column) {
        for (Index lane = 0; lane < std::min(pack_size, count - first); ++lane)
          copy_lane(lane, states, (first + lane) * columns + column);
        loops_.merge(pooled, column_, 1);
      }
    }
    loops_.finish(pooled_, ceil_div(count, pack_size), results());
  }

  /// Puts the state of column `number` in a lane of `column_`.
  void copy_lane(Index lane, const std::byte* states, Index number) const {
    const Index size = loops_.lane_size;
    const std::byte* const from = states + number / pack_size * loops_.state_size + number % pack_size * size;
    for (Index pack = loops_.first_pack; pack < loops_.state_size; pack += pack_size * size)
      copy_bytes(column_ + pack + lane * size, from + pack, size);
  }

  Step& input_;
  /// The packs of results in a tile, and a state for each.
  Index packs_;
  std::byte* pooled_;
  /// A state that holds one column of each of a pack of results.
  std::byte* column_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
