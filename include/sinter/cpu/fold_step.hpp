// The step of a reduction that computes the map that it reduces, and so needs no tile for it.
#pragma once

#include <sinter/cpu/block_reduction.hpp>
#include <sinter/cpu/row_layout.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class FoldStep final : public BlockReduction {
 public:
  /// Whether `reduction` is all that reads its input, which is a map, and every tile has runs of a pack or more.
  static bool suits(const Frame& frame, const ir::Value& reduction) {
    const ir::Kernel& kernel = frame.kernel;
    const int map = reduction.inputs[0];
    const Extents read = frame.geometry.extents_along(reduction.axes | kernel.reduced);
    if (readers_of(kernel, map) != 1 || read.capacity[inner] < pack_size ||
        frame.geometry.extents_along(kernel.values[map].axes).capacity != read.capacity) {
      return false;
    }
    return (kernel.count(frame.geometry.axes[inner]) - 1) % read.capacity[inner] + 1 >= pack_size;
  }

  FoldStep(Frame& owner, const ir::Value& value, const ReduceLoops& loops, const FoldLoops& folds)
      : BlockReduction(owner, value, loops),
        folds_(folds),
        map_(frame.kernel.values[value.inputs[0]]),
        inputs_(frame.scratch.array<Step*>(std::ssize(map_.inputs)), map_.inputs.size()),
        streams_(frame.scratch.array<FoldStream>(std::ssize(inputs_))) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i] = &frame.shared(map_.inputs[i]);
    along_rows_ = !is_kept(inner);
    const int repeated = best_to_repeat();
    const RowLayout layout(read_, inputs_, {.held = repeated < 0 ? 0 : 1U << repeated, .kept = extents});
    run_ = layout.length;
    const bool is_short = are_short(run_) && (!along_rows_ || read_.whole[layout.first_dim]);
    const bool holds = is_short && layout.holds;
    loop_ = holds ? folds.short_rows_repeating[repeated] : is_short ? folds.short_rows : folds.long_rows;
    PerDim run_strides = read_.dense_strides(1);
    std::fill_n(run_strides.begin(), layout.first_dim, 0);
    lay_out(run_strides);

    // Along rows, a group takes in the rows of one more dim that is reduced.
    if (along_rows_ && is_reduced(outer_[0])) summed_ = std::exchange(outer_[0], std::exchange(outer_[1], no_dim));
    if (!along_rows_) summed_ = across_;
    most_rows_ = along_rows_ ? std::max<Index>(longest_row_block / run_, 1) : longest_column_block;
    one_block_ =
        read_.capacity[summed_] <= most_rows_ && (!along_rows_ || run_ <= longest_row_block) && !is_reduced(outer_[0]);
    const Index results = whole_packs(along_rows_ ? read_.capacity[across_] : run_);
    partials_ = frame.scratch.array<float>(results);
    std::fill_n(partials_, results, 0.0F);

    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool repeats = (holds && std::cmp_equal(i, repeated)) || layout.stage(inputs_[i]);
      const Step& input = *inputs_[i];
      const Index pitch = input.tile.strides[summed_];
      // What several results share is in the cache after the first.
      const bool is_fetched = frame.geometry.from_memory && !input.in_scratch && (map_.axes & ~input.axes) == 0;
      const Index ahead = distance_ahead(run_ * input.element_size, pitch, read_.capacity[summed_]);
      streams_[i] = {nullptr, repeats ? 0 : input.element_size, pitch, 0, is_fetched ? ahead : 0};
      fetches_ = fetches_ || is_fetched;
    }
  }

 private:
  static constexpr int inner = tile_rank - 1;

  /// The first element of a block: along `outer_[0]`, along `summed_`, and in the run.
  struct Corner {
    Index plane;
    Index row;
    Index element;
  };

  /// Whether runs of `length` go to a loop for short rows. Columns are always cut into such rows.
  [[nodiscard]] bool are_short(Index length) const {
    return !along_rows_ || (length <= folds_.stride && length % pack_size == 0);
  }

  /// Of the inputs that repeat along short rows and have a loop for that, the one with the most to stage; or -1.
  [[nodiscard]] int best_to_repeat() const {
    int best = -1;
    for (int i = 0; i < std::min<Index>(std::ssize(inputs_), most_repeatable_inputs); ++i) {
      const Extents& own = inputs_[i]->extents;
      if (folds_.short_rows_repeating[i] == nullptr || own.uses(inner)) continue;
      if (best < 0 || own.size() > inputs_[best]->extents.size()) best = i;
    }
    return are_short(read_.capacity[inner]) ? best : -1;
  }

  /// A tile has three dims, so the run, its rows or its groups, and one more loop cover it.
  void accumulate(std::byte* states) override {
    for (Step* const input : inputs_) input->get();
    const auto [count, run] = read_counts();
    for (Corner corner{}; corner.plane < count[outer_[0]]; ++corner.plane) {
      const Index offset = corner.plane * tile.strides[outer_[0]];
      const auto take = [&](Index results_in_block, Index length) {
        loops_.take_partials({partials_, results_in_block, length}, states_at(states, offset), results(offset));
      };
      for (corner.row = 0; corner.row < count[summed_]; corner.row += most_rows_) {
        const Index rows = std::min(most_rows_, count[summed_] - corner.row);
        if (!along_rows_) {
          fold_columns(corner, rows, run);
          take(run, rows);
          continue;
        }
        for (corner.element = 0; corner.element < run;) {
          const Index left = run - corner.element;
          const Index length = left < longest_row_block + pack_size ? left : longest_row_block;
          fold(corner, count[across_], rows, length);
          take(count[across_], rows * length);
          corner.element += length;
        }
      }
    }
  }

  /// In strides, then in packs, and then with a pack that overlaps those.
  void fold_columns(Corner corner, Index rows, Index run) const {
    for (const Index width : {folds_.stride, pack_size}) {
      const Index groups = (run - corner.element) >> std::countr_zero(static_cast<std::size_t>(width));
      if (groups > 0) fold(corner, groups, rows, width);
      corner.element += groups * width;
    }
    if (corner.element < run) fold({corner.plane, corner.row, run - pack_size}, 1, rows, pack_size);
  }

  void fold(const Corner& corner, Index groups, Index rows, Index length) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Tile& input = inputs_[i]->tile;
      FoldStream& stream = streams_[i];
      stream.data = input.data + corner.plane * input.strides[outer_[0]] + corner.row * stream.row_step +
                    corner.element * stream.element_step;
      stream.group_step = along_rows_ ? input.strides[across_] : length * stream.element_step;
    }
    loop_(streams_, frame.context.bindings.scalars + map_.find<ir::Map>()->first_scalar,
          {groups, rows, length, along_rows_, fetches_, partials_ + (along_rows_ ? 0 : corner.element)});
  }

  const FoldLoops& folds_;
  FoldLoop loop_;
  const ir::Value& map_;
  std::span<Step*> inputs_;
  FoldStream* streams_;
  /// The dim of the rows that are added to one another, and the most of them in a block.
  int summed_ = no_dim;
  Index most_rows_ = 1;
  bool fetches_ = false;
  float* partials_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
