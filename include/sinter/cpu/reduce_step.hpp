// The step of a reduction whose input has a tile.
#pragma once

#include <sinter/cpu/fold_step.hpp>
#include <sinter/cpu/pooled_columns_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class ReduceStep final : public BlockReduction {
 public:
  /// `input` has the elements that `loops` take. `loop` is null, or computes it.
  ReduceStep(Step& input, const ir::Value& value, const ReduceLoops& loops, const ReducingLoop* loop)
      : BlockReduction(input.frame, value, loops), input_(&input) {
    if (!find_run()) {
      stage();
      find_run();
    }
    PerDim run_strides{};
    for (int dim = 0; dim < tile_rank; ++dim)
      run_strides[dim] = in_run_[dim] ? input_->tile.strides[dim] / input_->element_size : 0;
    const Index results = lay_out(run_strides);
    const PerDim& strides = input_->tile.strides;
    if (!along_rows_ && is_reduced(outer_[0]) && read_.whole[across_] &&
        strides[outer_[0]] == strides[across_] * read_.capacity[across_])
      further_ = std::exchange(outer_[0], std::exchange(outer_[1], no_dim));
    choose_block();
    one_block_ = (along_rows_ ? run_ : read_.capacity[across_] * read_.capacity[further_]) <= block_ &&
                 !is_reduced(outer_[0]) && !is_reduced(outer_[1]);
    if (loop != nullptr) offer(*loop, results);
  }

 private:
  /// The shortest row for a `ReducingLoop`. Shorter ones are faster in a pass of their own, sixteen rows at once.
  static constexpr Index shortest_watched_row = 32;
  /// The least elements that repay merging their partial results into the states.
  static constexpr Index shortest_merged_block = 1024;

  void accumulate(std::byte* states) override {
    if (states == nullptr && loop_ != nullptr && input_->stale &&
        input_->compute_reducing(*loop_, run_, across_, partials_, row_ends_)) {
      return loops_.take_partials({partials_, counts()[across_], run_}, nullptr, results());
    }
    const Tile& input = input_->get();
    const auto [count, run] = read_counts();
    ReducedPlane plane{.data = nullptr,
                       .pitch = input.strides[across_],
                       .along_rows = along_rows_,
                       .lanes = along_rows_ ? count[across_] : run,
                       .length = along_rows_ ? run : count[across_] * count[further_],
                       .block = block_,
                       .ahead = ahead_,
                       .start = frame.start[std::countr_zero(frame.kernel.reduced | axis_bit(run_axis))]};
    for (Index j = 0; j < count[outer_[1]]; ++j) {
      for (Index i = 0; i < count[outer_[0]]; ++i) {
        plane.data = input.data + j * input.strides[outer_[1]] + i * input.strides[outer_[0]];
        const Index offset = j * tile.strides[outer_[1]] + i * tile.strides[outer_[0]];
        loops_.accumulate(plane, states_at(states, offset), results(offset));
      }
    }
  }

  /// Says whether the input's contiguous run is long enough to use as it is.
  bool find_run() {
    in_run_ = {};
    run_ = 1;
    for (int last = no_dim, dim = tile_rank - 1; dim >= 0 && read_.whole[last]; --dim) {
      if (!read_.uses(dim) || input_->tile.strides[dim] != run_ * input_->element_size) continue;
      if (last != no_dim && is_kept(dim) != is_kept(last)) continue;
      in_run_[dim] = true;
      along_rows_ = !is_kept(dim);
      run_ *= read_.capacity[dim];
      last = std::exchange(dim, tile_rank);
    }
    // Where a few results each have many runs, as the planes of a crop do, merging those costs more than a copy.
    const bool merges_often =
        along_rows_ && run_ * extents.size() < read_.size() && run_ * extents.size() < shortest_merged_block;
    return (run_ >= (along_rows_ ? 2 * pack_size : pack_size) && !merges_often) || run_ == read_.size();
  }

  void choose_block() {
    block_ = along_rows_ ? longest_row_block : longest_column_block;
    if (!frame.geometry.from_memory || input_->in_scratch || input_->writes_to_target) return;
    const Index run_bytes = run_ * input_->element_size;
    // Going down short columns, the next block is fetched during this one, so the two must fit the first cache.
    if (!along_rows_ && run_bytes < long_run_bytes)
      block_ = std::clamp<Index>(4 * fetch_distance / run_bytes, 16, longest_column_block);
    ahead_ = distance_ahead(run_bytes, input_->tile.strides[across_], block_);
  }

  /// Takes `loop` if it suits the input's rows.
  void offer(const ReducingLoop& loop, Index results) {
    const bool plain_rows = along_rows_ && outer_[0] == no_dim && input_->extents.capacity == read_.capacity;
    if (!plain_rows || run_ < shortest_watched_row) return;
    constexpr Index most_terms = 3;
    loop_ = &loop;
    partials_ = frame.scratch.array<float>(most_terms * results);
    std::fill_n(partials_, most_terms * results, 0.0F);
    row_ends_ = frame.scratch.array<float>(run_ % pack_size != 0 ? results * pack_size : 0);
  }

  /// Copies the input so that the reduced dims are innermost, or the kept ones if those are longer.
  void stage() {
    const bool kept_first = extents.size() * extents.size() > read_.size();
    PerDim strides{};
    Index stride = input_->element_size;
    for (const bool kept : {kept_first, !kept_first}) {
      for (int dim = tile_rank - 1; dim >= 0; --dim) {
        if (read_.uses(dim) && is_kept(dim) == kept) strides[dim] = std::exchange(stride, stride * read_.capacity[dim]);
      }
    }
    input_ = &frame.staged(*input_, read_, strides);
  }

  Step* input_;
  /// A second reduced dim that continues `across_` in memory, so that the two are walked as one; or `no_dim`.
  int further_ = no_dim;
  /// The most reduced elements in a block, and how far ahead of them to fetch.
  Index block_ = 0;
  Index ahead_ = 0;
  const ReducingLoop* loop_ = nullptr;
  float* partials_ = nullptr;
  float* row_ends_ = nullptr;
};

/// Whether a reduction has few elements for each result, and nothing reads its second component.
inline bool is_short_and_has_one_component(const ir::Kernel& kernel, const ir::Value& reduction) {
  constexpr Index most_elements = 128;
  const auto is_its_second = [&](const ir::Value& value) {
    return value.is<ir::SecondComponent>() && &kernel.values[value.inputs[0]] == &reduction;
  };
  return kernel.count(kernel.reduced) <= most_elements &&
         std::none_of(kernel.values.begin(), kernel.values.end(), is_its_second);
}

/// Whether `code_of_reduction` has code for a reducer that the planner puts in place of a node's own. Asking it would
/// compile those loops into programs that have no reduction, so the two lists must be kept in step.
inline bool has_standing_code(Reducer reducer, Type operand) {
  return operand == Type::f32 && (reducer == Reducer::sum_squares || reducer == Reducer::mean_square);
}

inline const ReduceCode& code_of_reduction(const Frame& frame, const ir::Value& value) {
  const ReduceCode& own = *frame.code_of<ReduceCode>(value);
  const Reducer reducer = value.find<ir::Reduce>()->reducer;
  if (reducer == own.reducer) return own;
  return reducer == Reducer::sum_squares ? reduce_code_of<Reducer::sum_squares, float, Input<float>>
                                         : reduce_code_of<Reducer::mean_square, float, Input<float>>;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Step& make_reduce_step(Frame& frame, const ir::Value& value, const PerDim* /*target*/) {
  const ReduceCode& code = code_of_reduction(frame, value);
  const auto* const map = frame.kernel.values[value.inputs[0]].find<ir::Map>();
  const ReduceLoops* const of_bytes = code.loops_of_bytes.chosen();
  const int bytes = source_of_cast(frame.kernel, value.inputs[0], Type::u8);
  const bool reads_bytes = of_bytes != nullptr && bytes >= 0;
  const ReduceLoops* const of_means =
      is_short_and_has_one_component(frame.kernel, value) ? code.loops_of_short_means.chosen() : nullptr;
  const ReduceLoops& loops = reads_bytes ? *of_bytes : of_means != nullptr ? *of_means : *code.loops.chosen();
  const ReducingLoop* loop = of_means != nullptr ? nullptr : code.reducing_loop.chosen();
  // The planner may have rewritten the map, or put its results in memory.
  if (loop != nullptr && (map == nullptr || map->formula != loop->tree().formula)) loop = nullptr;
  if (loop != nullptr && loop->folds != nullptr && FoldStep::suits(frame, value))
    return frame.scratch.make<FoldStep>(frame, value, loops, *loop->folds);
  Step& elements = frame.shared(reads_bytes ? bytes : value.inputs[0]);
  if (PooledColumnsStep::suits(elements, value, loops))
    return frame.scratch.make<PooledColumnsStep>(elements, value, loops);
  return frame.scratch.make<ReduceStep>(elements, value, loops, loop);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
