// The steps that only find, count or copy elements.
#pragma once

#include <sinter/cpu/sink.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Copies nothing: the tile is the memory itself.
class LoadStep final : public Step {
 public:
  LoadStep(Frame& owner, const ir::Value& value, ir::Load load)
      : Step(owner, value), buffer_(load.buffer), at_(value.address()->at) {
    tile.strides = frame.geometry.strides_of(at_, element_size);
  }

  void compute() override { tile.data = frame.buffer(buffer_).host() + frame.locate(at_, axes) * element_size; }

 private:
  int buffer_;
  const ir::Affine& at_;
};

class ScalarStep final : public Step {
 public:
  ScalarStep(Frame& owner, const ir::Value& value, ir::LoadScalar load) : Step(owner, value), slot_(load.scalar) {
    own_dense_tile();
  }

  void compute() override { store_scalar(tile.data, frame.context.bindings.scalars[slot_].as<std::int64_t>()); }

 private:
  int slot_;
};

/// Copies nothing: the tile is the table itself.
class TableStep final : public Step {
 public:
  TableStep(Frame& owner, const ir::Value& value, const ir::LoadTable& load)
      : Step(owner, value), at_(value.address()->at) {
    const ir::Taps& table = frame.context.attachments.table(load.table);
    const void* const weights =
        value.type == Type::f32 ? static_cast<const void*>(table.float_weights.data()) : table.weights.data();
    weights_ = static_cast<std::byte*>(const_cast<void*>(weights));
    tile.strides = frame.geometry.strides_of(at_, element_size);
  }

  void compute() override { tile.data = weights_ + frame.locate(at_, axes) * element_size; }

 private:
  std::byte* weights_;
  const ir::Affine& at_;
};

class IotaStep final : public Step {
 public:
  IotaStep(Frame& owner, const ir::Value& value)
      : Step(owner, value), at_(value.address()->at), steps_(frame.geometry.strides_of(at_, 1)) {
    own_dense_tile();
  }

  void compute() override {
    const Index first = frame.locate(at_, axes);
    const Index step = steps_[2];
    PerDim rows = counts();
    const Index columns = std::exchange(rows[2], 1);
    for_each_place(rows, [&](const PerDim& row) {
      auto* const out = reinterpret_cast<Index*>(tile.data + offset_of(tile.strides, row));
      const Index start = first + offset_of(steps_, row);
      for (Index column = 0; column < columns; ++column) out[column] = start + column * step;
    });
  }

 private:
  const ir::Affine& at_;
  PerDim steps_;
};

/// Copies nothing: the reduction leaves its second results after its first.
class SecondComponentStep final : public Step {
 public:
  explicit SecondComponentStep(Reduction& reduction) : Step(reduction.frame, reduction.axes, reduction.element_size) {
    tile = {reduction.tile.data + reduction.second_offset, reduction.tile.strides};
    in_scratch = true;
  }

  void compute() override {}
};

/// Copies nothing: the low bytes of an element come first.
class LowBitsStep final : public Step {
 public:
  LowBitsStep(Frame& owner, const ir::Value& value) : Step(owner, value), input_(frame.shared(value.inputs[0])) {
    tile.strides = input_.tile.strides;
  }

  void compute() override { tile.data = input_.get().data; }

 private:
  Step& input_;
};

/// Only a tile, which a row operation fills for the map that reads it.
class FilledStep final : public Step {
 public:
  FilledStep(Frame& owner, const ir::Value& value) : Step(owner, value) { own_dense_tile(); }

  void compute() override {}
};

/// Another step's tile in the layout that a loop needs. It stands for no value of the kernel.
class StagedStep final : public Step {
 public:
  StagedStep(Step& source, const Extents& copied, const PerDim& strides)
      : Step(source.frame, source.axes, source.element_size),
        source_(source),
        plan_(plan_copy(copied, strides, false, source)) {
    extents = copied;
    own_tile(strides, extents.size() * element_size);
  }

  void compute() override {
    if (resized()) {
      PerDim count = extents.capacity;
      for (int dim = 0; dim < tile_rank; ++dim) {
        if (source_.extents.uses(dim)) count[dim] = frame.count[dim];
      }
      counts_ = plan_.merged(count);
    }
    plan_.copy(tile.data, source_.get().data, counts_);
  }

  [[nodiscard]] bool serves(const Step& source, const Extents& copied, const PerDim& strides) const {
    return &source == &source_ && copied.capacity == extents.capacity && strides == tile.strides;
  }

  StagedStep* staged_before = nullptr;

 private:
  Step& source_;
  TileCopy plan_;
  Copy::Counts counts_{};
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
