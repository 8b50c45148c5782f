// The step of a map: fits a tile to the rows of its fused loop.
#pragma once

#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class MapStep final : public Step {
 public:
  MapStep(Frame& owner, const Value& value, const PerSlot* target)
      : Step(owner, value.axes, size_of(value.type)), count_(static_cast<int>(value.inputs.size()) + 1) {
    auto* streams = streams_.reserve<Stream>(frame.backend(), 2 * count_);
    operands_ = operand_memory_.reserve<Step*>(frame.backend(), count_);
    call_ = {value.node->routines->loop,
             value.node->constants.data(),
             count_,
             streams,
             streams + count_,
             spares_.reserve<Spare>(frame.backend(), count_),
             false};
    operands_[0] = this;
    for (int i = 1; i < count_; ++i) operands_[i] = &frame.shared(value.inputs[i - 1]);

    choose_rows(target);
    if (target != nullptr && is_contiguous(*target, element_size)) {
      aim(*target);
      for (int i = 1; i < count_; ++i) rewrites_ = rewrites_ || operands_[i]->aimed;
      call_.in_place = frame.kernel.in_place || rewrites_;
    } else {
      own_dense_tile();
    }
    rounds_up_ = row_slot_ == no_slot;
    for (int i = 0; i < count_; ++i) {
      const bool repeats =
          !is_contiguous(operands_[i]->tile.strides, operands_[i]->element_size) && stage(operands_[i]);
      const Step& operand = *operands_[i];
      streams[i] = {nullptr, repeats ? 0 : pack_size * operand.element_size, operand.tile.strides[row_slot_], 0};
      rounds_up_ = rounds_up_ && operand.padded;
      if (frame.geometry.from_memory && !operand.padded && (i == 0 || !operand.aimed)) fetch_ahead(streams[i], operand);
    }
  }

  void compute() override {
    Stream* const streams = gather_operands();
    if (resized()) measure();
    for (Index planes = planes_;;) {
      call_(length_, rows_);
      if (--planes == 0) return;
      for (int i = 0; i < count_; ++i) streams[i].data += operands_[i]->tile.strides[plane_slot_];
    }
  }

  bool compute_reducing(const ReducingLoop& loop, Index length, int slot, float* partials) override {
    const bool rows_are_merged =
        row_slot_ == no_slot && (slot == no_slot || tile.strides[slot] == length * element_size);
    const bool same_rows = row_slot_ == slot && row_length_ == length;
    if (loop.plain != call_.loop || plane_slot_ != no_slot || !(rows_are_merged || same_rows)) return false;
    const Index packs = length / pack_size;
    Stream* const streams = gather_operands();
    // The plain loop sees merged rows as one, and so has no use for these.
    for (int i = 0; i < count_ && rows_are_merged; ++i) streams[i].row_step = packs * streams[i].step;
    loop.run(streams, call_.constants, packs, counts()[slot], partials);
    stale = false;
    return true;
  }

 private:
  Stream* gather_operands() {
    Stream* const streams = call_.streams;
    streams[0].data = tile.data;
    for (int i = 1; i < count_; ++i) streams[i].data = operands_[i]->get().data;
    return streams;
  }

  [[gnu::noinline]] void measure() {
    const PerSlot count = counts();
    length_ = 1;
    for (int slot = first_slot_; slot < slot_count; ++slot) length_ *= count[slot];
    if (rounds_up_) length_ = whole_packs(length_);
    rows_ = count[row_slot_];
    planes_ = count[plane_slot_];
  }

  /// A row takes in outer slots where that is free, and where it would otherwise be too short to fill its packs.
  void choose_rows(const PerSlot* target) {
    int last = no_slot;
    for (int slot = slot_count - 1; slot >= 0; --slot) {
      if (!extents.uses(slot)) continue;
      const auto follows = [&](const PerSlot& strides) {
        return strides[slot] == strides[last] * extents.capacity[last];
      };
      bool free = target == nullptr || follows(*target);
      for (int i = 1; i < count_; ++i) free = free && follows(operands_[i]->tile.strides);
      const bool narrow = row_length_ < 3 * pack_size && row_length_ % pack_size != 0;
      if (row_slot_ != no_slot) {
        plane_slot_ = slot;
      } else if (extents.whole[last] && (free || narrow)) {
        first_slot_ = last = slot;
        row_length_ *= extents.capacity[slot];
      } else {
        row_slot_ = slot;
      }
    }
  }

  [[nodiscard]] [[gnu::noinline]] bool is_contiguous(const PerSlot& strides, Index size) const {
    const PerSlot dense = extents.dense_strides(size);
    bool same = true;
    for (int slot = first_slot_; slot < slot_count; ++slot)
      same = same && (dense[slot] == 0 || dense[slot] == strides[slot]);
    return same;
  }

  /// Along the row, or if rows are short and lie apart, some rows on.
  void fetch_ahead(Stream& stream, const Step& operand) {
    // What is the same for every row is in the cache after the first.
    if (&operand != this && operand.axes != axes) return;
    const Index row = row_length_ * operand.element_size;
    const bool apart = row_slot_ != no_slot && row <= fetch_distance && stream.row_step != row;
    stream.ahead = apart ? ceil_div(fetch_distance, row) * stream.row_step : fetch_distance;
    // This tile of the output is in the cache already, so the time goes to fetching the next.
    if (&operand == this && rewrites_)
      stream.ahead = next_is_fetched() ? 0 : std::max(stream.ahead, extents.size() * element_size);
    if (call_.streams[0].ahead == 0) call_.streams[0].ahead = no_fetch;
  }

  [[nodiscard]] bool next_is_fetched() const {
    bool fetched = false;
    for (int i = 1; i < count_; ++i)
      fetched = fetched || (operands_[i]->aimed && static_cast<const MapStep*>(operands_[i])->rewrites_);
    return fetched;
  }

  /// Replaces an operand by a contiguous copy. Says whether that only repeats one element for each row.
  bool stage(Step*& operand) {
    Extents copied = operand->extents;
    bool repeats = true;
    for (int slot = first_slot_; slot < slot_count; ++slot) repeats = repeats && !copied.uses(slot);
    for (int slot = first_slot_; slot < slot_count && !repeats; ++slot) {
      if (!copied.uses(slot)) copied.set(slot, extents.capacity[slot]);
    }
    if (repeats) copied.set(slot_count - 1, std::min(stride_packs * pack_size, whole_packs(row_length_)));
    operand = &frame.staged(*operand, copied, copied.dense_strides(operand->element_size));
    return repeats;
  }

  int count_;
  /// This step, and then its inputs.
  Step** operands_;
  LoopCall call_{};
  /// A row is made of the slots from here in.
  int first_slot_ = slot_count;
  Index row_length_ = 1;
  int row_slot_ = no_slot;
  int plane_slot_ = no_slot;
  /// Whether every operand has room for the row's last pack to be whole.
  bool rounds_up_ = false;
  /// Whether an input has been left where the output goes.
  bool rewrites_ = false;
  /// Of the present tile.
  Index length_ = 0;
  Index rows_ = 0;
  Index planes_ = 0;
  Buffer streams_;
  Buffer operand_memory_;
  Buffer spares_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
