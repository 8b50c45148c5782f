// The steps of a take: one that picks elements out of memory, and one that computes only those that are picked.
#pragma once

#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class TakeStep : public Step {
 protected:
  static constexpr Index outside = -1;

  TakeStep(Frame& owner, const ir::Value& value)
      : Step(owner, value),
        source_(frame.kernel.values[value.inputs[0]]),
        indices_(frame.shared(value.inputs[1])),
        source_axis_(value.source_axes()->first),
        extent_(value.source_axes()->input_extents[0]) {}

  void lay_out(const PerDim* target) {
    // In place, an element could be overwritten before it has served as an index.
    if (target != nullptr && !frame.kernel.in_place && (*target)[2] == element_size) return write_to(*target);
    own_dense_tile();
  }

  /// The coordinate that the index at `address` stands for, or `outside`.
  static Index coordinate_at(const std::byte* address, Index extent) {
    auto index = load_scalar<Index>(address);
    if (index < 0) index += extent;
    return index >= 0 && index < extent ? index : outside;
  }

  const ir::Value& source_;
  Step& indices_;
  int source_axis_;
  Index extent_;
};

/// The source is a load of elements that are `Size` bytes long.
template <Index Size>
class TakeFromMemoryStep final : public TakeStep {
 public:
  TakeFromMemoryStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : TakeStep(owner, value),
        at_(source_.address()->at),
        table_axes_(at_.axes() & ~axis_bit(source_axis_)),
        table_strides_(frame.geometry.strides_of(at_, Size)) {
    lay_out(target);
  }

  void compute() override {
    const Tile indices = indices_.get();
    const std::byte* const table =
        frame.buffer(source_.find<ir::Load>()->buffer).host() + frame.locate(at_, table_axes_) * Size;
    const Index extent = extent_;
    const Index stride = at_.strides[source_axis_] * Size;
    const Index table_step = table_strides_[2];
    // Where one index serves a contiguous row, as for an embedding, the row is copied whole.
    const bool copies_rows = indices.strides[2] == 0 && table_step == Size;
    PerDim rows = counts();
    const Index columns = std::exchange(rows[2], 1);
    for_each_place(rows, [=, this](const PerDim& row) {
      std::byte* const out = tile.data + offset_of(tile.strides, row);
      const std::byte* const chosen = indices.data + offset_of(indices.strides, row);
      const std::byte* const from = table + offset_of(table_strides_, row);
      const auto entry = [&](Index column) -> const std::byte* {
        const Index coordinate = coordinate_at(chosen + column * indices.strides[2], extent);
        return coordinate != outside ? from + coordinate * stride + column * table_step : nullptr;
      };
      if (const std::byte* found = copies_rows ? entry(0) : nullptr) return copy_bytes(out, found, columns * Size);
      for (Index column = 0; column < columns; ++column) {
        const std::byte* found = entry(column);
        store_scalar(out + column * Size, found != nullptr ? load_scalar<Unsigned<Size>>(found) : Unsigned<Size>{});
      }
    });
  }

 private:
  const ir::Affine& at_;
  AxisSet table_axes_;
  PerDim table_strides_;
};

/// The source has a frame of its own, which is moved to each index in turn and covers all that the index serves.
class TakeComputedStep final : public TakeStep {
 public:
  TakeComputedStep(Frame& owner, const ir::Value& value, const PerDim* target) : TakeStep(owner, value) {
    lay_out(target);
    Geometry inner = frame.geometry;
    for (int dim = 0; dim < tile_rank; ++dim) {
      if (indices_.extents.uses(dim)) inner.extents.set(dim, 1);
    }
    source_frame_ = &frame.nested(inner);
    sink_ = Sink(*source_frame_, value.inputs[0], value.axes, tile.strides);
  }

  void compute() override {
    const Tile indices = indices_.get();
    Frame& inner = *source_frame_;
    PerDim served = counts();
    for (int dim = 0; dim < tile_rank; ++dim) {
      if (indices_.extents.uses(dim)) served[dim] = 1;
      inner.resize(dim, indices_.extents.uses(dim) ? 1 : frame.count[dim]);
    }
    for_each_place(indices_.counts(), [&](const PerDim& place) {
      std::byte* const out = tile.data + offset_of(tile.strides, place);
      const Index coordinate = coordinate_at(indices.data + offset_of(indices.strides, place), extent_);
      if (coordinate == outside) {
        return for_each_place(served, [&](const PerDim& element) {
          std::fill_n(out + offset_of(tile.strides, element), element_size, std::byte{});
        });
      }
      inner.follow(frame, axes, place);
      inner.move(source_axis_, coordinate);
      inner.settle();
      sink_.write(out);
    });
  }

 private:
  Frame* source_frame_;
  Sink sink_;
};

inline Step& make_take_step(Frame& frame, const ir::Value& value, const PerDim* target) {
  if (!frame.kernel.values[value.inputs[0]].is<ir::Load>())
    return frame.scratch.make<TakeComputedStep>(frame, value, target);
  switch (size_of(value.type)) {
    case 1: return frame.scratch.make<TakeFromMemoryStep<1>>(frame, value, target);
    case 2: return frame.scratch.make<TakeFromMemoryStep<2>>(frame, value, target);
    case 4: return frame.scratch.make<TakeFromMemoryStep<4>>(frame, value, target);
    default: return frame.scratch.make<TakeFromMemoryStep<8>>(frame, value, target);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
