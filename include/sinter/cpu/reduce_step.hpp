// The step of a reduction: cuts tiles into blocks for a reducer, and merges what it gives.
#pragma once

#include <sinter/cpu/reducers.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Sees a tile as contiguous runs. If the run is reduced, results lie across runs; if not, they lie along it. Either
/// way they are made sixteen at a time.
class BlockReduction : public Reduction {
 public:
  void sweep(Walk& walk, Index segments) final {
    if (walk.tiles() == 1 && one_block_) {
      const bool reduced =
          loop_ != nullptr && input_->stale && input_->compute_reducing(*loop_, run_, across_, partials_);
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

  [[gnu::noinline]] BlockReduction(Frame& owner, const Value& value, int input, Index state_size, int components)
      : Reduction(owner, value.axes, size_of(value.type)),
        input_(&frame.shared(input)),
        read_(frame.geometry.extents_along(value.axes | frame.kernel.reduced)),
        state_size_(state_size) {
    if (!find_run()) {
      stage();
      find_run();
    }
    int outer = 0;
    for (int slot = slot_count - 1; slot >= 0; --slot) {
      if (!read_.uses(slot) || in_run_[slot]) continue;
      (across_ == no_slot && is_kept(slot) == along_rows_ ? across_ : outer_[outer++]) = slot;
    }

    PerSlot strides{};
    Index results = along_rows_ ? read_.capacity[across_] : run_;
    for (int slot = 0; slot < slot_count; ++slot) {
      if (along_rows_ && slot == across_) strides[slot] = element_size;
      if (!along_rows_ && in_run_[slot])
        strides[slot] = input_->tile.strides[slot] / input_->element_size * element_size;
    }
    results = whole_packs(results);
    choose_block();
    one_block_ = (along_rows_ ? run_ : read_.capacity[across_]) <= block_;
    for (const int slot : outer_) {
      if (is_kept(slot)) strides[slot] = element_size * std::exchange(results, results * read_.capacity[slot]);
      one_block_ = one_block_ && (slot == no_slot || is_kept(slot));
    }
    second_offset = results * element_size;
    own_tile(strides, second_offset * components);
    state_bytes = results / pack_size * state_size;
    states_ = state_memory_.reserve(frame.backend(), 2 * state_bytes);
    if (value.node->reducing_loop != nullptr) offer(*value.node->reducing_loop, results);
  }

  /// Adds the present tile to `states`. Without states, the tile is all there is, and the results are finished.
  virtual void accumulate(std::byte* states) = 0;
  /// Adds later states to this step's own.
  virtual void merge(const std::byte* later) = 0;
  virtual void finish() = 0;
  /// Makes the results from what a `ReducingLoop` left of whole rows.
  virtual void finish_rows(const float* partials, Index rows, Index length) = 0;

  Step* input_;
  Extents read_;
  bool along_rows_ = true;
  std::array<bool, slot_count> in_run_{};
  int across_ = no_slot;
  std::array<int, 2> outer_ = {no_slot, no_slot};
  /// The most reduced elements in a block, and how far ahead of them to fetch.
  Index block_ = 0;
  Index ahead_ = 0;
  /// Those of the row, and then room for those of one segment.
  std::byte* states_ = nullptr;

 private:
  [[nodiscard]] bool is_kept(int slot) const { return extents.uses(slot); }

  /// Says whether the input's contiguous run is long enough to use as it is.
  bool find_run() {
    in_run_ = {};
    run_ = 1;
    for (int last = no_slot, slot = slot_count - 1; slot >= 0 && read_.whole[last]; --slot) {
      if (!read_.uses(slot) || input_->tile.strides[slot] != run_ * input_->element_size) continue;
      if (last != no_slot && is_kept(slot) != is_kept(last)) continue;
      in_run_[slot] = true;
      along_rows_ = !is_kept(slot);
      run_ *= read_.capacity[slot];
      last = std::exchange(slot, slot_count);
    }
    return run_ >= (along_rows_ ? 2 * pack_size : pack_size) || run_ == read_.size();
  }

  void choose_block() {
    block_ = along_rows_ ? row_block : column_block;
    if (!frame.geometry.from_memory || input_->padded || input_->aimed) return;
    const Index run_bytes = run_ * input_->element_size;
    if (along_rows_ || run_bytes >= 2 * fetch_distance) {
      ahead_ = along_rows_ ? fetch_distance : fetch_distance / 4;
      return;
    }
    // Going down short columns, the next block is fetched during this one, so the two must fit the first cache.
    block_ = std::clamp<Index>(4 * fetch_distance / run_bytes, 16, column_block);
    ahead_ = block_ * input_->tile.strides[across_];
  }

  void offer(const ReducingLoop& loop, Index results) {
    const bool plain_rows = along_rows_ && outer_[0] == no_slot && input_->extents.capacity == read_.capacity;
    if (!plain_rows || run_ != whole_packs(run_)) return;
    constexpr Index most_terms = 3;
    loop_ = &loop;
    partials_ = partial_memory_.reserve<float>(frame.backend(), most_terms * results);
    std::fill_n(partials_, most_terms * results, 0.0F);
  }

  /// Copies the input so that the reduced slots are innermost, or the kept ones if those are longer.
  void stage() {
    const bool kept_first = extents.size() * extents.size() > read_.size();
    Extents copied = read_;
    PerSlot strides{};
    Index stride = input_->element_size;
    for (const bool kept : {kept_first, !kept_first}) {
      for (int slot = slot_count - 1; slot >= 0; --slot) {
        if (read_.uses(slot) && is_kept(slot) == kept)
          strides[slot] = std::exchange(stride, stride * read_.capacity[slot]);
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
  Buffer state_memory_;
  Buffer partial_memory_;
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
  ReduceStep(Frame& owner, const Value& value, const PerSlot* /*target*/)
      : BlockReduction(owner, value, input_of(owner.kernel, value), sizeof(State), Policy::components) {}

 private:
  /// A reducer that widens its input by itself reads from under the map that would.
  static int input_of(const Kernel& kernel, const Value& value) {
    const Value& input = kernel.values[value.inputs[0]];
    return input.type == type_of<T> ? value.inputs[0] : input.inputs[0];
  }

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
    PerSlot count = read_.capacity;
    Index run = 1;
    for (int slot = 0; slot < slot_count; ++slot) {
      count[slot] = std::min(count[slot], frame.count[slot]);
      run *= in_run_[slot] ? count[slot] : 1;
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

}  // namespace sinter::inline SINTER_ABI::detail::cpu
