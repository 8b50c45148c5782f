// Makes the steps of a frame from the values of a kernel.
#pragma once

#include <sinter/cpu/copy.hpp>
#include <sinter/cpu/map_step.hpp>
#include <sinter/cpu/memory.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Copies nothing: the tile is the memory itself.
class LoadStep final : public Step {
 public:
  LoadStep(Frame& owner, const Value& value) : Step(owner, value.axes, size_of(value.type)), value_(value) {
    tile.strides = frame.geometry.strides_of(value.at, element_size);
  }

  void compute() override { tile.data = value_.storage->host() + frame.locate(value_.at, axes) * element_size; }

 private:
  const Value& value_;
};

class ParameterStep final : public Step {
 public:
  ParameterStep(Frame& owner, const Value& value) : Step(owner, 0, size_of(value.type)), cell_(*value.parameter) {
    own_dense_tile();
  }

  void compute() override { store_vector(tile.data, cell_.value.load().as<std::int64_t>()); }

 private:
  const ParameterCell& cell_;
};

class VarianceStep final : public Step {
 public:
  explicit VarianceStep(Reduction& moments) : Step(moments.frame, moments.axes, moments.element_size) {
    tile = {moments.tile.data + moments.second_offset, moments.tile.strides};
    padded = true;
  }

  void compute() override {}
};

class StagedStep final : public Step {
 public:
  StagedStep(Step& source, const Extents& copied, const PerSlot& strides)
      : Step(source.frame, source.axes, source.element_size),
        source_(source),
        copy_(make_copy(element_size, copied, strides, source.tile.strides, false,
                        frame.geometry.from_memory && !source.padded)) {
    extents = copied;
    own_tile(strides, extents.size() * element_size);
  }

  void compute() override {
    if (resized()) {
      PerSlot count = extents.capacity;
      for (int slot = 0; slot < slot_count; ++slot) {
        if (source_.extents.uses(slot)) count[slot] = frame.count[slot];
      }
      counts_ = copy_.merged(count);
    }
    copy_(tile.data, source_.get().data, counts_);
  }

  [[nodiscard]] bool serves(const Step& source, const Extents& copied, const PerSlot& strides) const {
    return &source == &source_ && copied.capacity == extents.capacity && strides == tile.strides;
  }

  StagedStep* earlier = nullptr;

 private:
  Step& source_;
  Copy copy_;
  Copy::Counts counts_{};
};

class Program final : public Frame {
 public:
  Program(const Kernel& whole, const Geometry& shape) : Frame(whole, shape) {
    shared_ = shared_memory_.reserve<Step*>(scratch(), static_cast<Index>(kernel.values.size()));
    for (std::size_t value = 0; value < kernel.values.size(); ++value) shared_[value] = nullptr;
  }

  [[gnu::noinline]] Step& shared(int value) override {
    if (shared_[value] == nullptr) shared_[value] = &keep(make(kernel.values[value], nullptr));
    return *shared_[value];
  }

  /// As `shared`, for a value that has no step yet, which may be aimed at `target`.
  Step& shared_at(int value, const PerSlot& target) { return *(shared_[value] = &exclusive(value, &target)); }

  Step& exclusive(int value, const PerSlot* target) override {
    const bool reduces = kernel.values[value].kind == Value::Kind::reduce;
    return reduces ? shared(value) : keep(make(kernel.values[value], target));
  }

  [[gnu::noinline]] Step& staged(Step& source, const Extents& extents, const PerSlot& strides) override {
    for (StagedStep* step = last_staged_; step != nullptr; step = step->earlier) {
      if (step->serves(source, extents, strides)) return *step;
    }
    auto* const step = new StagedStep(source, extents, strides);
    step->earlier = std::exchange(last_staged_, step);
    return keep(step);
  }

  [[nodiscard]] Backend& backend() const override { return scratch(); }
  [[nodiscard]] Ref<Frame> nested(const Geometry& inner) const override { return make_ref<Program>(kernel, inner); }

  [[nodiscard]] Copy plan_copy(const Extents& extents, const PerSlot& to, const Step& from) const override {
    return make_copy(from.element_size, extents, to, from.tile.strides, geometry.from_memory,
                     geometry.from_memory && !from.padded);
  }

 private:
  [[gnu::noinline]] Step& keep(Step* step) {
    steps.push_back(Ref<Step>(step));
    return *step;
  }

  [[gnu::noinline]] Step* make(const Value& value, const PerSlot* target) {
    switch (value.kind) {
      case Value::Kind::load: return new LoadStep(*this, value);
      case Value::Kind::parameter: return new ParameterStep(*this, value);
      case Value::Kind::map: return new MapStep(*this, value, target);
      case Value::Kind::variance: return new VarianceStep(static_cast<Reduction&>(shared(value.inputs[0])));
      default: return value.node->routines->make_step(*this, value, target);
    }
  }

  /// For each value, its step once something has asked for it.
  Step** shared_;
  StagedStep* last_staged_ = nullptr;
  Buffer shared_memory_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
