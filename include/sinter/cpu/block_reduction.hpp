// What the steps of reductions share. They cut each tile into blocks, reduce each block in the elements' own type, and
// merge the blocks' results in states that are wide enough not to drift.
#pragma once

#include <sinter/cpu/loops/reductions.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Sees the input's tile as contiguous runs, and makes sixteen results at a time in one of two ways. If the run is
/// reduced, as in `sum(x, -1)`, each run is a row that gives one result. If it is kept, as in `sum(x, 0)`, the runs are
/// added to one another, which reduces sixteen columns side by side.
class BlockReduction : public Reduction {
 public:
  void sweep(Walk& walk, Index segments) final {
    if (walk.tiles() == 1 && one_block_) return accumulate(nullptr);
    std::byte* const later = states_ + state_bytes;
    reduce_segment(walk, 0, segments, states_);
    for (Index segment = 1; segment < segments; ++segment) {
      reduce_segment(walk, segment, segments, later);
      merge(later);
    }
    finish(states_);
  }

  void sweep_segment(Walk& walk, Index segment, Index segments, std::byte* states) final {
    reduce_segment(walk, segment, segments, states + segment * state_bytes);
  }

  void merge_segments(Index segments, const std::byte* states) final {
    clear(states_);
    for (Index segment = 0; segment < segments; ++segment) merge(states + segment * state_bytes);
    finish(states_);
  }

 protected:
  BlockReduction(Frame& owner, const ir::Value& value, const ReduceLoops& loops)
      : Reduction(owner, value),
        read_(frame.geometry.extents_along(value.axes | frame.kernel.reduced)),
        loops_(loops) {}
  ~BlockReduction() = default;

  /// Adds the present tile to `states`. Without states, the tile is all there is, and the results are finished.
  virtual void accumulate(std::byte* states) = 0;
  /// Makes the results from the row's states.
  virtual void finish(const std::byte* states) { loops_.finish(states, state_bytes / loops_.state_size, results()); }

  /// Completes the constructor, once `along_rows_` and `run_` are set. `run_strides` are in elements, and 0 for the
  /// dims that are not part of the run. Gives how many results there is room for.
  Index lay_out(const PerDim& run_strides) {
    int outer = 0;
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      in_run_[dim] = run_strides[dim] != 0;
      if (!read_.uses(dim) || in_run_[dim]) continue;
      (across_ == no_dim && is_kept(dim) == along_rows_ ? across_ : outer_[outer++]) = dim;
    }
    PerDim strides{};
    for (int dim = 0; dim < tile_rank; ++dim)
      strides[dim] = element_size * (along_rows_ ? Index{dim == across_} : run_strides[dim]);
    Index results = whole_packs(along_rows_ ? read_.capacity[across_] : run_);
    for (const int dim : outer_) {
      if (is_kept(dim)) strides[dim] = element_size * std::exchange(results, results * read_.capacity[dim]);
    }
    second_offset = results * element_size;
    own_tile(strides, second_offset * loops_.components);
    keep_states(results);
    return results;
  }

  void keep_states(Index count) {
    state_bytes = ceil_div(count, pack_size) * loops_.state_size;
    states_ = frame.scratch.array(2 * state_bytes);
  }

  [[nodiscard]] bool is_kept(int dim) const { return extents.uses(dim); }
  [[nodiscard]] bool is_reduced(int dim) const { return read_.uses(dim) && !is_kept(dim); }

  /// The present extents of the input's tile, and the length of its run.
  [[nodiscard]] std::pair<PerDim, Index> read_counts() const {
    PerDim count = read_.capacity;
    Index run = 1;
    for (int dim = 0; dim < tile_rank; ++dim) {
      count[dim] = std::min(count[dim], frame.count[dim]);
      run *= in_run_[dim] ? count[dim] : 1;
    }
    return {count, run};
  }

  /// The results that are `offset` bytes into the tile, and those of `states` that belong to them.
  [[nodiscard]] Results results(Index offset = 0) const { return {tile.data + offset, second_offset}; }
  [[nodiscard]] std::byte* states_at(std::byte* states, Index offset) const {
    const Index pack = offset >> std::countr_zero(static_cast<std::size_t>(pack_size * element_size));
    return states != nullptr ? states + pack * loops_.state_size : nullptr;
  }

  /// How far ahead to prefetch runs of `run_bytes` that are `pitch` apart, going down `rows` of them at a time.
  [[nodiscard]] Index distance_ahead(Index run_bytes, Index pitch, Index rows) const {
    return along_rows_ ? fetch_distance : run_bytes >= long_run_bytes ? fetch_distance / 4 : rows * pitch;
  }
  static constexpr Index long_run_bytes = 2 * fetch_distance;

  /// Of the input's tile.
  Extents read_;
  const ReduceLoops& loops_;
  /// Whether the run is reduced, and the most elements in it.
  bool along_rows_ = true;
  Index run_ = 1;
  /// Each dim is part of the run, or leads from one run of a block to the next, or is looped over outside the blocks.
  std::array<bool, tile_rank> in_run_{};
  int across_ = no_dim;
  std::array<int, 2> outer_ = {no_dim, no_dim};
  /// Whether each result of a tile has only one block in it.
  bool one_block_ = false;

 private:
  /// Adds later states to this step's own.
  void merge(const std::byte* later) { loops_.merge(states_, later, state_bytes / loops_.state_size); }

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

  /// Those of the row, and then room for those of one segment.
  std::byte* states_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
