// Makes the steps of a frame from the values of a kernel.
#pragma once

#include <sinter/cpu/concat_step.hpp>
#include <sinter/cpu/map_step.hpp>
#include <sinter/cpu/reduce_step.hpp>
#include <sinter/cpu/simple_steps.hpp>
#include <sinter/cpu/take_step.hpp>
#include <sinter/cpu/tile_copy.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Has a case for each kind of node. A new kind does not compile until it has one here.
struct StepMaker {
  Step& operator()(ir::Load load) const { return frame.scratch.make<LoadStep>(frame, value, load); }
  Step& operator()(ir::LoadScalar load) const { return frame.scratch.make<ScalarStep>(frame, value, load); }
  Step& operator()(const ir::LoadTable& load) const { return frame.scratch.make<TableStep>(frame, value, load); }
  Step& operator()(ir::Iota /*iota*/) const { return frame.scratch.make<IotaStep>(frame, value); }
  Step& operator()(ir::Map map) const { return frame.scratch.make<MapStep>(frame, value, map, target); }
  template <OneOf<ir::Reduce, ir::Resample, ir::Stencil, ir::Warp, ir::Concat, ir::Take> Kind>
  Step& operator()(const Kind& /*compiled_where_used*/) const {
    return frame.code_of<StepCode>(value)->make(frame, value, target);
  }
  Step& operator()(ir::SecondComponent /*second*/) const {
    return frame.scratch.make<SecondComponentStep>(static_cast<Reduction&>(frame.shared(value.inputs[0])));
  }
  Step& operator()(ir::LowBits /*bits*/) const { return frame.scratch.make<LowBitsStep>(frame, value); }
  Step& operator()(OneOf<ir::Renumber, ir::Call, ir::NestedReduce> auto /*never_in_its_kernels*/) const {
    __builtin_unreachable();
  }
  Step& operator()(const ir::RowOperation auto& /*kind*/) const { return frame.scratch.make<FilledStep>(frame, value); }

  Frame& frame;
  const ir::Value& value;
  const PerDim* target;
};

inline Step& make_step(Frame& frame, const ir::Value& value, const PerDim* target) {
  if (frame.picks != nullptr && contains(value.axes, frame.picks->axis) && !value.is<ir::Map>())
    return frame.picks->make(frame, value);
  return visit(StepMaker{frame, value, target}, value.operation);
}

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Frame::Frame(const KernelContext& shared_by_all, Scratch& memory, const Geometry& shape)
    : context(shared_by_all),
      kernel(shared_by_all.kernel),
      scratch(memory),
      geometry(shape),
      count(shape.extents.capacity),
      shared_(memory.array<Step*>(std::ssize(kernel.values))) {
  for (int axis = 0; axis <= run_axis; ++axis) dims_[axis] = static_cast<std::int8_t>(geometry.dim_of(axis));
  std::fill_n(shared_, kernel.values.size(), nullptr);
}

SINTER_ENTRY Step& Frame::shared(int value) {
  const ir::Value& described = kernel.values[value];
  if (shared_[value] == nullptr) shared_[value] = &keep(make_step(*this, described, nullptr));
  return *shared_[value];
}

SINTER_ENTRY Step& Frame::exclusive(int value, const PerDim* target) {
  const ir::Value& described = kernel.values[value];
  // The worker sweeps only the shared step of a reduction.
  if (described.is<ir::Reduce>()) return shared(value);
  return keep(make_step(*this, described, target));
}

SINTER_ENTRY Step& Frame::staged(Step& source, const Extents& extents, const PerDim& strides) {
  for (StagedStep* step = last_staged_; step != nullptr; step = step->staged_before) {
    if (step->serves(source, extents, strides)) return *step;
  }
  auto& step = scratch.make<StagedStep>(source, extents, strides);
  step.staged_before = std::exchange(last_staged_, &step);
  return keep(step);
}

SINTER_ENTRY Step& Frame::keep(Step& step) {
  step.made_before = std::exchange(last_step_, &step);
  return step;
}

SINTER_ENTRY void Frame::settle() {
  const AxisSet axes = std::exchange(moved, 0);
  for (Step* step = last_step_; step != nullptr; step = step->made_before) step->stale |= (step->axes & axes) != 0;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::cpu
