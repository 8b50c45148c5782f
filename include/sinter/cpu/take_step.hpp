// The steps of a take: one that picks elements out of memory, and one that computes only those that are picked.
#pragma once

#include <sinter/cpu/loops/lookups.hpp>
#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class TakeStep : public Step {
 protected:
  static constexpr Index outside = -1;

  /// `indices` is the number of the value that has them.
  TakeStep(Frame& owner, const ir::Value& value, int indices)
      : Step(owner, value),
        source_(frame.kernel.values[value.inputs[0]]),
        indices_(frame.shared(indices)),
        source_axis_(value.source_axes()->first),
        extent_(value.source_axes()->input_extents[0]) {}

  void lay_out(const PerDim* target) {
    // In place, an element could be overwritten before it has served as an index.
    if (target != nullptr && !frame.kernel.in_place && (*target)[2] == element_size) return write_to(*target);
    own_dense_tile();
  }

  /// The coordinate that an index stands for, or `outside`.
  static Index coordinate_of(Index index, Index extent) {
    if (index < 0) index += extent;
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(extent) ? index : outside;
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
      : TakeStep(owner, value, narrowest_indices(owner.kernel, value)),
        index_type_(frame.kernel.values[narrowest_indices(frame.kernel, value)].type),
        at_(source_.address()->at),
        table_axes_(at_.axes() & ~axis_bit(source_axis_)),
        table_strides_(frame.geometry.strides_of(at_, Size)) {
    lay_out(target);
    // The copy of the table is paid for by a tile that has at least as many elements.
    const bool has_one_table = table_strides_ == PerDim{};
    if (index_type_ == Type::u8 && indices_.tile.strides[2] == 1 && has_one_table && extents.size() >= byte_values)
      entries_ = frame.scratch.array<Entry>(byte_values);
  }

  void compute() override {
    const std::byte* const table =
        frame.buffer(source_.find<ir::Load>()->buffer).host() + frame.locate(at_, table_axes_) * Size;
    if (entries_ != nullptr) return look_up_bytes(table);
    switch (index_type_) {
      case Type::u8: return take<std::uint8_t>(table);
      case Type::u16: return take<std::uint16_t>(table);
      case Type::i32: return take<std::int32_t>(table);
      default: return take<Index>(table);
    }
  }

 private:
  using Entry = Unsigned<Size>;

  /// The value that has the indices: before they are widened to int64, if there is a loop for that type.
  static int narrowest_indices(const ir::Kernel& kernel, const ir::Value& take) {
    for (const Type type : {Type::u8, Type::u16, Type::i32}) {
      if (const int narrow = source_of_cast(kernel, take.inputs[1], type); narrow >= 0) return narrow;
    }
    return take.inputs[1];
  }

  [[nodiscard]] Index entry_stride() const { return at_.strides[source_axis_] * Size; }

  /// Reads a copy of the table that has an entry for every byte, and so needs no test.
  void look_up_bytes(const std::byte* table) {
    const std::pair present{table, frame.start[run_axis]};
    if (std::exchange(copied_, present) != present) {
      for (Index index = 0; index < byte_values; ++index)
        entries_[index] = index < extent_ ? load_scalar<Entry>(table + index * entry_stride()) : Entry{};
    }
    const Tile indices = indices_.get();
    PerDim rows = counts();
    const Index columns = std::exchange(rows[2], 1);
    for_each_place(rows, [&](const PerDim& row) {
      const auto* const chosen = reinterpret_cast<const std::uint8_t*>(indices.data + offset_of(indices.strides, row));
      look_up<Entry>(tile.data + offset_of(tile.strides, row), entries_, chosen, columns);
    });
  }

  template <class Number>
  void take(const std::byte* table) {
    const Tile indices = indices_.get();
    const PerDim count = counts();
    const Index extent = extent_;
    const Index stride = entry_stride();
    // Where one index serves a contiguous row, as for an embedding or a palette, the row is copied whole.
    const bool copies_rows = indices.strides[2] == 0 && table_strides_[2] == Size;
    const int dim = copies_rows ? 1 : 2;
    const Index row_bytes = count[2] * Size;
    const Index length = count[dim];
    const Index out_step = tile.strides[dim];
    const Index index_step = indices.strides[dim];
    const Index table_step = table_strides_[dim];
    for_each_place({count[0], copies_rows ? 1 : count[1], 1}, [=, this](const PerDim& run) {
      std::byte* out = tile.data + offset_of(tile.strides, run);
      const std::byte* chosen = indices.data + offset_of(indices.strides, run);
      const std::byte* const from = table + offset_of(table_strides_, run);
      const auto each = [&](auto write) {
        for (Index i = 0; i < length; ++i, out += out_step, chosen += index_step) {
          const Index coordinate = coordinate_of(load_scalar<Number>(chosen), extent);
          write(coordinate != outside, coordinate * stride + i * table_step);
        }
      };
      if (!copies_rows)
        return each([&](bool found, Index at) { store_scalar(out, found ? load_scalar<Entry>(from + at) : Entry{}); });
      each([&](bool found, Index at) {
        found ? copy_bytes(out, from + at, row_bytes) : static_cast<void>(__builtin_memset(out, 0, row_bytes));
      });
    });
  }

  Type index_type_;
  const ir::Affine& at_;
  AxisSet table_axes_;
  PerDim table_strides_;
  /// For indices that are bytes: the copy of a table; and where that lay, and in which run.
  Entry* entries_ = nullptr;
  std::pair<const std::byte*, Index> copied_{};
};

/// The source has a frame of its own, which is moved to each index in turn and covers all that the index serves.
class TakeComputedStep final : public TakeStep {
 public:
  TakeComputedStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : TakeStep(owner, value, value.inputs[1]) {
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
      const Index coordinate =
          coordinate_of(load_scalar<Index>(indices.data + offset_of(indices.strides, place)), extent_);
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

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Step& make_take_step(Frame& frame, const ir::Value& value, const PerDim* target) {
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
