// The step of a map. Its loop needs every operand contiguous along a row, so this chooses which of the tile's dims make
// up a row, and has operands that lie otherwise copied first ("staged").
// It may compute a chain of maps, of which its own is the last.
#pragma once

#include <sinter/cpu/loop_call.hpp>
#include <sinter/cpu/loops/reductions.hpp>
#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class MapStep final : public Step {
 public:
  MapStep(Frame& owner, const ir::Value& value, ir::Map map, const PerDim* target) : Step(owner, value) {
    const Chain* const chain = Chain::ending_at(frame, value);
    const std::span<const int> inputs = chain != nullptr ? chain->inputs() : value.inputs;
    first_scalar_ = chain != nullptr ? 0 : map.first_scalar;
    count_ = static_cast<int>(inputs.size()) + 1;
    operands_ = frame.scratch.array<Step*>(count_);
    auto* const streams = frame.scratch.array<Stream>(2 * count_);
    const auto* const code = frame.code_of<MapCode>(value);
    call_ = {.compiled = code != nullptr && chain == nullptr ? code->loop.chosen() : nullptr,
             .chain = chain,
             .interpreter = code != nullptr ? nullptr : &interpreter_for(value, map.formula),
             .constants = nullptr,
             .count = count_,
             .streams = streams,
             .moved = streams + count_,
             .spares = frame.scratch.array<Spare>(count_),
             .in_place = false};
    operands_[0] = this;
    for (int i = 1; i < count_; ++i) operands_[i] = &frame.shared(inputs[i - 1]);

    choose_rows(target);
    if (call_.compiled != nullptr && code->best_rows == extents.capacity[plane_dim_]) std::swap(row_dim_, plane_dim_);
    if (target != nullptr && is_contiguous(*target, element_size)) {
      write_to(*target);
      for (int i = 1; i < count_; ++i) overwrites_input_ = overwrites_input_ || operands_[i]->writes_to_target;
      call_.in_place = frame.kernel.in_place || overwrites_input_;
    } else {
      own_dense_tile();
    }
    rounds_up_ = row_dim_ == no_dim;
    for (int i = 0; i < count_; ++i) {
      const bool repeats =
          !is_contiguous(operands_[i]->tile.strides, operands_[i]->element_size) && stage(operands_[i]);
      const Step& operand = *operands_[i];
      streams[i] = {nullptr, repeats ? 0 : pack_size * operand.element_size, operand.tile.strides[row_dim_], 0};
      rounds_up_ = rounds_up_ && operand.in_scratch;
      if (frame.geometry.from_memory && !operand.in_scratch && (i == 0 || !operand.writes_to_target))
        fetch_ahead(streams[i], operand);
    }
  }

  void compute() override {
    Stream* const streams = gather_operands();
    if (resized()) measure();
    for (Index planes = planes_;;) {
      call_(length_, rows_);
      if (--planes == 0) return;
      for (int i = 0; i < count_; ++i) streams[i].data += operands_[i]->tile.strides[plane_dim_];
    }
  }

  bool compute_reducing(const ReducingLoop& loop, Index length, int dim, float* partials, float* row_ends) override {
    const bool rows_are_merged = row_dim_ == no_dim && (dim == no_dim || tile.strides[dim] == length * element_size);
    const bool same_rows = row_dim_ == dim && row_length_ == length;
    if (call_.chain != nullptr || plane_dim_ != no_dim || !(rows_are_merged || same_rows)) return false;
    Stream* const streams = gather_operands();
    // The plain loop sees merged rows as one, and so has no use for these.
    for (int i = 0; i < count_ && rows_are_merged; ++i) streams[i].row_step = length * (streams[i].step / pack_size);
    const Index rows = counts()[dim];
    const bool ragged = length % pack_size != 0;
    if (ragged) call_.row_ends(0, rows, length, row_ends, pack_size * sizeof(float));
    loop.run(streams, call_.constants, {length, rows, ragged ? row_ends : nullptr, partials});
    stale = false;
    return true;
  }

 private:
  [[gnu::cold]] const Interpreter& interpreter_for(const ir::Value& value, ir::Formula formula) {
    auto* const types = frame.scratch.array<Type>(count_);
    types[0] = value.type;
    for (int i = 1; i < count_; ++i) types[i] = frame.kernel.values[value.inputs[i - 1]].type;
    return frame.scratch.make<Interpreter>(frame.scratch, formula, types);
  }

  Stream* gather_operands() {
    call_.constants = frame.context.bindings.scalars + first_scalar_;
    Stream* const streams = call_.streams;
    streams[0].data = tile.data;
    for (int i = 1; i < count_; ++i) streams[i].data = operands_[i]->get().data;
    return streams;
  }

  /// Finds the length, rows and planes of the present tile.
  [[gnu::noinline]] void measure() {
    const PerDim count = counts();
    length_ = 1;
    for (int dim = first_dim_; dim < tile_rank; ++dim) length_ *= count[dim];
    if (rounds_up_) length_ = whole_packs(length_);
    rows_ = count[row_dim_];
    planes_ = count[plane_dim_];
  }

  /// A row takes in outer dims where that is free, and where it would otherwise be too short to fill its packs, or
  /// a chain's blocks.
  void choose_rows(const PerDim* target) {
    int last = no_dim;
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      if (!extents.uses(dim)) continue;
      const auto follows = [&](const PerDim& strides) {
        return strides[dim] == strides[last] * extents.capacity[last];
      };
      bool free = target == nullptr || follows(*target);
      for (int i = 1; i < count_; ++i) free = free && follows(operands_[i]->tile.strides);
      const Index unit = call_.chain != nullptr ? call_.chain->block_size() : pack_size;
      const bool narrow = row_length_ < 3 * unit && row_length_ % unit != 0;
      if (row_dim_ != no_dim) {
        plane_dim_ = dim;
      } else if (extents.whole[last] && (free || narrow)) {
        first_dim_ = last = dim;
        row_length_ *= extents.capacity[dim];
      } else {
        row_dim_ = dim;
      }
    }
  }

  [[nodiscard]] [[gnu::noinline]] bool is_contiguous(const PerDim& strides, Index size) const {
    const PerDim dense = extents.dense_strides(size);
    bool same = true;
    for (int dim = first_dim_; dim < tile_rank; ++dim) same = same && (dense[dim] == 0 || dense[dim] == strides[dim]);
    return same;
  }

  /// Sets how far ahead of the loop a stream is prefetched. As a rule that is `fetch_distance` bytes. If rows are
  /// shorter than that and have gaps between them, such an address would fall in a gap, so it is a whole number of
  /// rows.
  void fetch_ahead(Stream& stream, const Step& operand) {
    // What is the same for every row is in the cache after the first.
    if (&operand != this && operand.axes != axes) return;
    const Index row = row_length_ * operand.element_size;
    const bool has_gaps = row_dim_ != no_dim && row <= fetch_distance && stream.row_step != row;
    stream.ahead = has_gaps ? ceil_div(fetch_distance, row) * stream.row_step : fetch_distance;
    // An input has just been written to this tile of the output, so it is cached, and the next tile is fetched instead.
    if (&operand == this && overwrites_input_)
      stream.ahead = input_fetches_next_tile() ? 0 : std::max(stream.ahead, extents.size() * element_size);
    if (call_.streams[0].ahead == 0) call_.streams[0].ahead = no_fetch;
  }

  [[nodiscard]] bool input_fetches_next_tile() const {
    return std::any_of(operands_ + 1, operands_ + count_, [](const Step* input) {
      return input->writes_to_target && static_cast<const MapStep*>(input)->overwrites_input_;
    });
  }

  /// Replaces an operand by a contiguous copy. Says whether that only repeats one element for each row.
  bool stage(Step*& operand) {
    Extents copied = operand->extents;
    bool repeats = true;
    for (int dim = first_dim_; dim < tile_rank; ++dim) repeats = repeats && !copied.uses(dim);
    for (int dim = first_dim_; dim < tile_rank && !repeats; ++dim) {
      if (!copied.uses(dim)) copied.set(dim, extents.capacity[dim]);
    }
    if (repeats) {
      copied.set(tile_rank - 1, call_.chain != nullptr
                                    ? call_.chain->block_size()
                                    : std::min(most_stride_packs * pack_size, whole_packs(row_length_)));
    }
    operand = &frame.staged(*operand, copied, copied.dense_strides(operand->element_size));
    return repeats;
  }

  Index first_scalar_;
  /// This step, and then its inputs.
  int count_;
  Step** operands_;
  LoopCall call_{};
  /// A row is made of the dims from here in. Rows lie along the next dim out, and planes along the one after.
  int first_dim_ = tile_rank;
  Index row_length_ = 1;
  int row_dim_ = no_dim;
  int plane_dim_ = no_dim;
  /// Whether every operand has room for the row's last pack to be whole.
  bool rounds_up_ = false;
  /// Whether an input has been left where the output goes.
  bool overwrites_input_ = false;
  /// Of the present tile.
  Index length_ = 0;
  Index rows_ = 0;
  Index planes_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
