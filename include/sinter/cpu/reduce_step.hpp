// The step of a reduction. It cuts each tile into blocks, has a policy from simd/reducers.hpp reduce each block, and
// merges the results.
#pragma once

#include <sinter/cpu/walk.hpp>
#include <sinter/simd/reducing_loop.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The native code of a reduction.
struct ReduceCode : StepCode {
  /// Null unless it reduces floats that a map computes.
  const ReducingLoop* reducing_loop;
};

/// Sees the input's tile as contiguous runs, and makes sixteen results at a time in one of two ways. If the run is
/// reduced, as in `sum(x, -1)`, each run is a row that gives one result. If it is kept, as in `sum(x, 0)`, the runs are
/// added to one another, which reduces sixteen columns side by side.
class BlockReduction : public Reduction {
 public:
  void sweep(Walk& walk, Index segments) final {
    if (walk.tiles() == 1 && one_block_) {
      const bool reduced =
          loop_ != nullptr && input_->stale && input_->compute_reducing(*loop_, run_, across_, partials_, row_ends_);
      return reduced ? finish_rows(partials_, counts()[across_], run_) : accumulate(nullptr);
    }
    std::byte* const later = states_ + state_bytes;
    reduce_segment(walk, 0, segments, states_);
    for (Index segment = 1; segment < segments; ++segment) {
      reduce_segment(walk, segment, segments, later);
      merge(later);
    }
    finish();
  }

  void sweep_segment(Walk& walk, Index segment, Index segments, std::byte* states) final {
    reduce_segment(walk, segment, segments, states + segment * state_bytes);
  }

  void merge_segments(Index segments, const std::byte* states) final {
    clear(states_);
    for (Index segment = 0; segment < segments; ++segment) merge(states + segment * state_bytes);
    finish();
  }

 protected:
  /// The most elements of a row, and the most rows, whose sums are taken in their own type.
  static constexpr Index row_block = 4096;
  static constexpr Index column_block = 128;
  /// Shorter rows are reduced sooner in a pass of their own, which works on sixteen of them at once.
  static constexpr Index shortest_watched_row = 32;

  [[gnu::noinline]] BlockReduction(Frame& owner, const ir::Value& value, int input, Index state_size, int components)
      : Reduction(owner, value),
        input_(&frame.shared(input)),
        read_(frame.geometry.extents_along(value.axes | frame.kernel.reduced)),
        state_size_(state_size) {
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
    own_tile(strides, second_offset * components);
    state_bytes = results / pack_size * state_size;
    states_ = frame.scratch.array(2 * state_bytes);
    const auto* const code = frame.code_of<ReduceCode>(value);
    if (code != nullptr && code->reducing_loop != nullptr) offer(*code->reducing_loop, input, results);
  }

  /// Adds the present tile to `states`. Without states, the tile is all there is, and the results are finished.
  virtual void accumulate(std::byte* states) = 0;
  /// Adds later states to this step's own.
  virtual void merge(const std::byte* later) = 0;
  virtual void finish() = 0;
  /// Makes the results from what a `ReducingLoop` left of whole rows.
  virtual void finish_rows(const float* partials, Index rows, Index length) = 0;

  Step* input_;
  /// Of the input's tile.
  Extents read_;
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

 private:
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
    block_ = along_rows_ ? row_block : column_block;
    if (!frame.geometry.from_memory || input_->in_scratch || input_->writes_to_target) return;
    const Index run_bytes = run_ * input_->element_size;
    if (along_rows_ || run_bytes >= 2 * fetch_distance) {
      ahead_ = along_rows_ ? fetch_distance : fetch_distance / 4;
      return;
    }
    // Going down short columns, the next block is fetched during this one, so the two must fit the first cache.
    block_ = std::clamp<Index>(4 * fetch_distance / run_bytes, 16, column_block);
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
    for (Index offset = 0; offset < state_bytes; offset += state_size_) store_vector(states + offset, Index{0});
  }

  Index state_size_;
  Index run_ = 1;
  bool one_block_ = false;
  const ReducingLoop* loop_ = nullptr;
  float* partials_ = nullptr;
  float* row_ends_ = nullptr;
};

template <class Policy>
class ReduceStep final : public BlockReduction {
  using T = typename Policy::Input;
  using Output = typename Policy::Output;
  using State = typename Policy::State;
  using Partial = typename Policy::Partial;
  using Term = typename Partial::value_type::value_type;
  static constexpr std::size_t terms = std::tuple_size_v<Partial>;

 public:
  /// `input` is a value with elements of the policy's input type.
  ReduceStep(Frame& owner, const ir::Value& value, int input)
      : BlockReduction(owner, value, input, sizeof(State), Policy::components) {}

 private:
  /// Up to sixteen rows, `pitch` bytes apart.
  [[gnu::flatten, gnu::noinline]] static Partial rows(const Block<T>& block, Index lanes, Index pitch) {
    if constexpr (requires { Policy::rows(block, lanes, pitch); }) {
      return Policy::rows(block, lanes, pitch);
    } else {
      return side_by_side(lanes, [&](Index lane) {
        return Policy::row({advanced(block.first, lane * pitch), block.count, block.ahead});
      });
    }
  }

  [[gnu::flatten, gnu::noinline]] static Partial columns(const Block<T>& block, Index pitch) {
    return Policy::columns(block, pitch);
  }

  /// Fewer than sixteen columns. If there are others before them, the pack overlaps those.
  [[gnu::noinline]] static Partial last_columns(const Block<T>& block, Index lanes, Index pitch, bool overlaps) {
    const auto [first, count, ahead] = block;
    if (!overlaps) {
      T copy[column_block * pack_size];
      for (Index row = 0; row < count; ++row)
        store_pack(copy + row * pack_size, load_first(advanced(first, row * pitch), lanes));
      return columns({copy, count, 0}, pack_size * sizeof(T));
    }
    Partial partial = columns({first + lanes - pack_size, count, ahead}, pitch);
    for (Pack<Term>& term : partial) {
      Term copy[2 * pack_size];
      store_pack(copy, term);
      store_pack(copy + pack_size, term);
      term = load_pack(copy + pack_size - lanes);
    }
    return partial;
  }

  [[gnu::flatten, gnu::noinline]] static void add(State& state, const State& later) {
    if (state.count == 0) {
      state = later;
    } else if (later.count != 0) {
      Policy::merge(state, later);
      state.count += later.count;
    }
  }

  [[gnu::flatten]] void accumulate(std::byte* states) override {
    const Tile& input = input_->get();
    PerDim count = read_.capacity;
    Index run = 1;
    for (int dim = 0; dim < tile_rank; ++dim) {
      count[dim] = std::min(count[dim], frame.count[dim]);
      run *= in_run_[dim] ? count[dim] : 1;
    }
    const Index lanes = along_rows_ ? count[across_] : run;
    const Index length = along_rows_ ? run : count[across_];
    const Index pitch = input.strides[across_];

    const Index start = frame.start[std::countr_zero(frame.kernel.reduced | axis_bit(run_axis))];
    for (Index j = 0; j < count[outer_[1]]; ++j) {
      for (Index i = 0; i < count[outer_[0]]; ++i) {
        const auto* plane =
            reinterpret_cast<const T*>(input.data + j * input.strides[outer_[1]] + i * input.strides[outer_[0]]);
        const Index result = (j * tile.strides[outer_[1]] + i * tile.strides[outer_[0]]) / Index{sizeof(Output)};
        for (Index first = 0; first < length; first += block_) {
          const Index taken = std::min(block_, length - first);
          for (Index lane = 0; lane < lanes; lane += pack_size) {
            const Index width = std::min(pack_size, lanes - lane);
            const T* const corner =
                along_rows_ ? advanced(plane + first, lane * pitch) : advanced(plane + lane, first * pitch);
            const Block<T> block{corner, taken, ahead_};
            const Partial partial = along_rows_          ? rows(block, width, pitch)
                                    : width == pack_size ? columns(block, pitch)
                                                         : last_columns(block, width, pitch, lane > 0);
            if (states == nullptr) {
              Policy::finish(partial, taken, results() + result + lane, second());
            } else {
              add(reinterpret_cast<State*>(states)[(result + lane) / pack_size],
                  Policy::state_of(partial, taken, start + first));
            }
          }
        }
      }
    }
  }

  void merge(const std::byte* later) override {
    for (Index i = 0; i < state_count(); ++i) add(own_states()[i], reinterpret_cast<const State*>(later)[i]);
  }

  [[gnu::flatten]] void finish() override {
    for (Index i = 0; i < state_count(); ++i) {
      if (own_states()[i].count != 0) Policy::finish(own_states()[i], results() + i * pack_size, second());
    }
  }

  [[gnu::flatten]] void finish_rows(const float* partials, Index rows, Index length) override {
    if constexpr (std::same_as<Output, float>) {
      for (Index row = 0; row < rows; row += pack_size) {
        Partial partial;
#pragma GCC unroll 4
        for (std::size_t term = 0; term < terms; ++term)
          partial[term] = load_pack(partials + term * whole_packs(rows) + row);
        Policy::finish(partial, length, results() + row, second());
      }
    }
  }

  [[nodiscard]] State* own_states() const { return reinterpret_cast<State*>(states_); }
  [[nodiscard]] Index state_count() const { return state_bytes / Index{sizeof(State)}; }
  [[nodiscard]] Output* results() const { return reinterpret_cast<Output*>(tile.data); }
  [[nodiscard]] Index second() const { return second_offset / Index{sizeof(Output)}; }
};

template <Reducer R, class T>
Step& make_reduce_step(Frame& frame, const ir::Value& value, const PerDim* /*target*/) {
  if constexpr (R == Reducer::sum && std::same_as<T, Index>) {
    // Bytes are summed as they are, which spares widening each of them to 64 bits.
    const ir::Value& input = frame.kernel.values[value.inputs[0]];
    const auto* const map = input.find<ir::Map>();
    if (map != nullptr && map->formula.only_converts() && frame.kernel.values[input.inputs[0]].type == Type::u8)
      return frame.scratch.make<ReduceStep<ByteSum<T>>>(frame, value, input.inputs[0]);
  }
  return frame.scratch.make<ReduceStep<PolicyOf<R, T>>>(frame, value, value.inputs[0]);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
