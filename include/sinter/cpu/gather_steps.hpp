// The steps of iota, take and concat.
#pragma once

#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

inline Index offset_of(const PerSlot& strides, Index plane, Index row) { return plane * strides[0] + row * strides[1]; }

class IotaStep final : public Step {
 public:
  IotaStep(Frame& owner, const Value& value, const PerSlot* /*target*/)
      : Step(owner, value.axes, sizeof(Index)), at_(value.at), steps_(frame.geometry.strides_of(at_, 1)) {
    own_dense_tile();
  }

  void compute() override {
    const PerSlot count = counts();
    const Index first = frame.locate(at_, axes);
    for (Index plane = 0; plane < count[0]; ++plane) {
      for (Index row = 0; row < count[1]; ++row) {
        auto* out = reinterpret_cast<Index*>(tile.data + offset_of(tile.strides, plane, row));
        const Index start = first + offset_of(steps_, plane, row);
        for (Index column = 0; column < count[2]; ++column) out[column] = start + column * steps_[2];
      }
    }
  }

 private:
  const Affine& at_;
  PerSlot steps_;
};

template <Index Size>
class TakeStep final : public Step {
 public:
  TakeStep(Frame& owner, const Value& value, const PerSlot* target)
      : Step(owner, value.axes, Size),
        value_(value),
        indices_(frame.shared(value.inputs[0])),
        table_axes_(value.at.axes()),
        table_strides_(frame.geometry.strides_of(value.at, Size)) {
    // In place, an element could be overwritten before it has served as an index.
    if (target != nullptr && !frame.kernel.in_place && (*target)[2] == Size) {
      aim(*target);
    } else {
      own_dense_tile();
    }
  }

  void compute() override {
    const PerSlot count = counts();
    const Tile indices = indices_.get();
    const std::byte* const table = value_.storage->host() + frame.locate(value_.at, table_axes_) * Size;
    const Index extent = value_.take_extent;
    const Index stride = value_.take_stride * Size;
    const Index table_step = table_strides_[2];
    // Where one index serves a contiguous row, as for an embedding, the row is copied whole.
    const bool rows = indices.strides[2] == 0 && table_step == Size;
    for (Index plane = 0; plane < count[0]; ++plane) {
      for (Index row = 0; row < count[1]; ++row) {
        std::byte* const out = tile.data + offset_of(tile.strides, plane, row);
        const std::byte* const chosen = indices.data + offset_of(indices.strides, plane, row);
        const std::byte* const from = table + offset_of(table_strides_, plane, row);
        const auto entry = [&](Index column) -> const std::byte* {
          auto index = load_vector<Index>(chosen + column * indices.strides[2]);
          if (index < 0) index += extent;
          return index >= 0 && index < extent ? from + index * stride + column * table_step : nullptr;
        };
        if (const std::byte* found = rows ? entry(0) : nullptr) {
          copy_bytes(out, found, count[2] * Size);
          continue;
        }
        for (Index column = 0; column < count[2]; ++column) {
          const std::byte* found = entry(column);
          store_vector(out + column * Size, found != nullptr ? load_vector<Unsigned<Size>>(found) : Unsigned<Size>{});
        }
      }
    }
  }

 private:
  const Value& value_;
  Step& indices_;
  AxisSet table_axes_;
  PerSlot table_strides_;
};

/// Each input has a frame of its own, on the part of the tile that falls in it, and writes that part.
class ConcatStep final : public Step {
 public:
  ConcatStep(Frame& owner, const Value& value, const PerSlot* target)
      : Step(owner, value.axes, size_of(value.type)), value_(value), slot_(frame.geometry.slot_of(position().axis)) {
    if (target != nullptr && !frame.kernel.in_place) {
      aim(*target);
    } else {
      own_dense_tile();
    }
    if (!extents.uses(slot_)) slot_ = no_slot;
    step_ = slot_ == no_slot ? 1 : position().step * frame.geometry.steps[position().axis];
    const auto length_of = [&](std::size_t input) { return value.node->inputs[input]->shape[value.node->axis]; };
    Index total = 0;
    for (std::size_t input = 0; input < value.inputs.size(); ++input) total += length_of(input);

    Geometry inner = frame.geometry;
    if (slot_ != no_slot) inner.axes[slot_] |= axis_bit(value.source_axis);
    inner.steps[value.source_axis] = step_;
    const bool covers = extents.whole[slot_] && extents.capacity[slot_] == total;
    parts_.reserve(value.inputs.size());
    for (Index start = 0; const int input : value.inputs) {
      const Index length = length_of(parts_.size());
      if (slot_ != no_slot) inner.extents.set(slot_, std::min(extents.capacity[slot_], length), covers);
      Ref<Frame> part = frame.nested(inner);
      const Sink sink(*part, input, value.axes, tile.strides);
      parts_.push_back({std::move(part), sink, start, start + length});
      start += length;
    }
  }

  void compute() override {
    const Index count = counts()[slot_];
    const Index first = frame.locate(position());
    const Part* part = parts_.data();
    for (Index done = 0; done < count;) {
      const Index place = first + done * step_;
      part = std::partition_point(parts_.data(), parts_.data() + parts_.size(),
                                  [&](const Part& other) { return other.end <= place; });
      const Index room = step_ > 0 ? part->end - place : place - part->start + 1;
      const Index taken = std::min(count - done, step_ == 1 ? room : ceil_div(room, std::max(step_, -step_)));
      PerSlot offsets{};
      offsets[slot_] = done;
      Frame& inner = *part->frame;
      inner.follow(frame, axes, offsets);
      inner.move(value_.source_axis, place - part->start);
      for (int slot = 0; slot < slot_count; ++slot) inner.resize(slot, slot == slot_ ? taken : frame.count[slot]);
      inner.settle();
      part->sink.write(tile.data + done * tile.strides[slot_]);
      done += taken;
    }
  }

 private:
  struct Part {
    Ref<Frame> frame;
    Sink sink;
    Index start;
    Index end;
  };

  [[nodiscard]] const Position& position() const { return value_.positions[0]; }

  const Value& value_;
  int slot_;
  Index step_ = 1;
  List<Part> parts_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
