// The step of a reduction. It cuts each tile into blocks, has the loops of cpu/loops/reductions.hpp reduce each
// block, and merges the results.
#pragma once

#include <sinter/cpu/loops/reductions.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Sees the input's tile as contiguous runs, and makes sixteen results at a time in one of two ways. If the run is
/// reduced, as in `sum(x, -1)`, each run is a row that gives one result. If it is kept, as in `sum(x, 0)`, the runs are
/// added to one another, which reduces sixteen columns side by side.
class ReduceStep final : public Reduction {
 public:
  /// `input` is a value with the elements that `loops` take. `loop` may be null.
  ReduceStep(Frame& owner, const ir::Value& value, int input, const ReduceLoops& loops, const ReducingLoop* loop)
      : Reduction(owner, value),
        input_(&frame.shared(input)),
        read_(frame.geometry.extents_along(value.axes | frame.kernel.reduced)),
        loops_(loops) {
    if (!find_run()) {
      stage();
      find_run();
    }
    int outer = 0;
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      if (!read_.uses(dim) || in_run_[dim]) continue;
      (across_ == no_dim && is_kept(dim) == along_rows_ ? across_ : outer_[outer++]) = dim;
    }

    PerDim strides{};
    Index results = along_rows_ ? read_.capacity[across_] : run_;
    for (int dim = 0; dim < tile_rank; ++dim) {
      if (along_rows_ && dim == across_) strides[dim] = element_size;
      if (!along_rows_ && in_run_[dim]) strides[dim] = input_->tile.strides[dim] / input_->element_size * element_size;
    }
    results = whole_packs(results);
    choose_block();
    one_block_ = (along_rows_ ? run_ : read_.capacity[across_]) <= block_;
    for (const int dim : outer_) {
      if (is_kept(dim)) strides[dim] = element_size * std::exchange(results, results * read_.capacity[dim]);
      one_block_ = one_block_ && (dim == no_dim || is_kept(dim));
    }
    second_offset = results * element_size;
    own_tile(strides, second_offset * loops.components);
    state_bytes = results / pack_size * loops.state_size;
    states_ = frame.scratch.array(2 * state_bytes);
    if (loop != nullptr) offer(*loop, input, results);
  }

  void sweep(Walk& walk, Index segments) override {
    if (walk.tiles() == 1 && one_block_) {
      const bool reduced =
          loop_ != nullptr && input_->stale && input_->compute_reducing(*loop_, run_, across_, partials_, row_ends_);
      return reduced ? loops_.finish_rows(partials_, counts()[across_], run_, results()) : accumulate(nullptr);
    }
    std::byte* const later = states_ + state_bytes;
    reduce_segment(walk, 0, segments, states_);
    for (Index segment = 1; segment < segments; ++segment) {
      reduce_segment(walk, segment, segments, later);
      merge(later);
    }
    finish();
  }

  void sweep_segment(Walk& walk, Index segment, Index segments, std::byte* states) override {
    reduce_segment(walk, segment, segments, states + segment * state_bytes);
  }

  void merge_segments(Index segments, const std::byte* states) override {
    clear(states_);
    for (Index segment = 0; segment < segments; ++segment) merge(states + segment * state_bytes);
    finish();
  }

 private:
  /// Shorter rows are reduced sooner in a pass of their own, which works on sixteen of them at once.
  static constexpr Index shortest_watched_row = 32;

  /// Adds the present tile to `states`. Without states, the tile is all there is, and the results are finished.
  void accumulate(std::byte* states) {
    const Tile& input = input_->get();
    PerDim count = read_.capacity;
    Index run = 1;
    for (int dim = 0; dim < tile_rank; ++dim) {
      count[dim] = std::min(count[dim], frame.count[dim]);
      run *= in_run_[dim] ? count[dim] : 1;
    }
    ReducedPlane plane{.data = nullptr,
                       .pitch = input.strides[across_],
                       .along_rows = along_rows_,
                       .lanes = along_rows_ ? count[across_] : run,
                       .length = along_rows_ ? run : count[across_],
                       .block = block_,
                       .ahead = ahead_,
                       .start = frame.start[std::countr_zero(frame.kernel.reduced | axis_bit(run_axis))]};
    for (Index j = 0; j < count[outer_[1]]; ++j) {
      for (Index i = 0; i < count[outer_[0]]; ++i) {
        plane.data = input.data + j * input.strides[outer_[1]] + i * input.strides[outer_[0]];
        const Index offset = j * tile.strides[outer_[1]] + i * tile.strides[outer_[0]];
        const Index state = offset >> std::countr_zero(static_cast<std::size_t>(pack_size * element_size));
        loops_.accumulate(plane, states != nullptr ? states + state * loops_.state_size : nullptr, results(offset));
      }
    }
  }

  /// Adds later states to this step's own.
  void merge(const std::byte* later) { loops_.merge(states_, later, state_bytes / loops_.state_size); }
  void finish() { loops_.finish(states_, state_bytes / loops_.state_size, results()); }
  [[nodiscard]] Results results(Index offset = 0) const { return {tile.data + offset, second_offset}; }

  [[nodiscard]] bool is_kept(int dim) const { return extents.uses(dim); }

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
    return run_ >= (along_rows_ ? 2 * pack_size : pack_size) || run_ == read_.size();
  }

  void choose_block() {
    block_ = along_rows_ ? longest_row_block : longest_column_block;
    if (!frame.geometry.from_memory || input_->in_scratch || input_->writes_to_target) return;
    const Index run_bytes = run_ * input_->element_size;
    if (along_rows_ || run_bytes >= 2 * fetch_distance) {
      ahead_ = along_rows_ ? fetch_distance : fetch_distance / 4;
      return;
    }
    // Going down short columns, the next block is fetched during this one, so the two must fit the first cache.
    block_ = std::clamp<Index>(4 * fetch_distance / run_bytes, 16, longest_column_block);
    ahead_ = block_ * input_->tile.strides[across_];
  }

  /// Takes `loop` if it computes the input, which the planner may have rewritten or put in memory, and suits its rows.
  void offer(const ReducingLoop& loop, int input, Index results) {
    const auto* const map = frame.kernel.values[input].find<ir::Map>();
    if (map == nullptr || map->formula != loop.tree().formula) return;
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
    Extents copied = read_;
    PerDim strides{};
    Index stride = input_->element_size;
    for (const bool kept : {kept_first, !kept_first}) {
      for (int dim = tile_rank - 1; dim >= 0; --dim) {
        if (read_.uses(dim) && is_kept(dim) == kept) strides[dim] = std::exchange(stride, stride * read_.capacity[dim]);
      }
    }
    input_ = &frame.staged(*input_, copied, strides);
  }

  [[gnu::noinline]] void reduce_segment(Walk& walk, Index segment, Index segments, std::byte* states) {
    clear(states);
    Index next = share_start(walk.tiles(), segment, segments);
    const Index end = share_start(walk.tiles(), segment + 1, segments);
    for (walk.seek(next); next < end; ++next, walk.next()) accumulate(states);
  }

  /// A state begins with its count.
  void clear(std::byte* states) const {
    for (Index offset = 0; offset < state_bytes; offset += loops_.state_size) store_scalar(states + offset, Index{0});
  }

  Step* input_;
  /// Of the input's tile.
  Extents read_;
  const ReduceLoops& loops_;
  /// Whether the run is reduced.
  bool along_rows_ = true;
  /// Each dim is part of the run, or leads from one run of a block to the next, or is looped over outside the blocks.
  std::array<bool, tile_rank> in_run_{};
  int across_ = no_dim;
  std::array<int, 2> outer_ = {no_dim, no_dim};
  /// The most reduced elements in a block, and how far ahead of them to fetch.
  Index block_ = 0;
  Index ahead_ = 0;
  /// Those of the row, and then room for those of one segment.
  std::byte* states_ = nullptr;
  Index run_ = 1;
  bool one_block_ = false;
  const ReducingLoop* loop_ = nullptr;
  float* partials_ = nullptr;
  float* row_ends_ = nullptr;
};

inline Step& make_reduce_step(Frame& frame, const ir::Value& value, const ReduceCode& code) {
  const ir::Value& input = frame.kernel.values[value.inputs[0]];
  const auto* const map = input.find<ir::Map>();
  const ReduceLoops* const of_bytes = code.loops_of_bytes.chosen();
  if (of_bytes != nullptr && map != nullptr && map->formula.only_converts() &&
      frame.kernel.values[input.inputs[0]].type == Type::u8) {
    return frame.scratch.make<ReduceStep>(frame, value, input.inputs[0], *of_bytes, nullptr);
  }
  return frame.scratch.make<ReduceStep>(frame, value, value.inputs[0], *code.loops.chosen(),
                                        code.reducing_loop.chosen());
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
