// The memory that a kernel touches, as far as that bears on its schedule, and the vectors that suit it.
#pragma once

#include <cstdlib>
#include <sinter/codegen/geometry.hpp>
#include <sinter/codegen/text_size.hpp>
#include <sinter/codegen/tuning.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Index power_at_least(Index n) { return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(n))); }
inline Index power_at_most(Index n) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(n, 1))));
}

/// A load or a store.
struct MemoryOperand {
  const ir::Affine* at;
  int element_bytes;
  /// The axes along which it touches other elements: its own, and under a take those of the indices.
  AxisSet axes;
  bool is_store = false;
  /// Whether data decides where it reads.
  bool is_taken = false;
  /// Whether it is about as large as the domain, so that it comes from memory and not from a cache.
  bool is_streamed = false;
};

struct Traffic {
  /// An operand that is this many times smaller than the domain still counts as streamed: one plane of three
  /// channels does, and a bias does not.
  static constexpr Index most_streamed_reuse = 4;

  explicit Traffic(const ir::Kernel& kernel) {
    const std::vector<Taken> taken = find_taken(kernel);
    const TextSizes sizes(kernel);
    AxisSet warped = 0;
    for (int number = 0; number < value_count(kernel); ++number) {
      const ir::Value& value = kernel.values[number];
      if (value.is<ir::Load>()) {
        operands.push_back({.at = &value.address()->at,
                            .element_bytes = bytes_of(value.type),
                            .axes = value.axes | taken[number].index_axes,
                            .is_taken = taken[number].is_taken});
      } else if (const auto* resample = value.find<ir::Resample>()) {
        most_taps = std::max(most_taps, taps_read(resample->taps[0]) * taps_read(resample->taps[1]));
        for (const ir::Position& position : value.source_axes()->positions) resampled |= axis_or_none(position.axis);
      } else if (const auto* warp = value.find<ir::Warp>()) {
        most_taps = std::max(most_taps, warp->reads().taps);
        warped |= choosing_axes(kernel, value);
      } else if (const auto* stencil = value.find<ir::Stencil>()) {
        note_stencil(*stencil, value.source_axes()->positions, sizes.unrolls_taps(value, 0));
      }
    }
    resampled |= warped | unvectored;
    if (resamples()) most_copies = sizes.most_copies();
    // Lanes share the work on a warp's positions, which pays as long as their taps lie within a few bytes.
    for (const MemoryOperand& load : operands) unvectored |= load.is_taken && load.element_bytes > 1 ? warped : 0;
    for (const ir::Store& store : kernel.stores) {
      const ir::Affine& at = store.address.at;
      operands.push_back({&at, bytes_of(kernel.values[store.value].type), at.axes(), /*is_store=*/true});
    }
    for (MemoryOperand& operand : operands)
      operand.is_streamed = kernel.count(operand.axes) * most_streamed_reuse >= element_total(kernel);
  }

  [[nodiscard]] bool resamples() const { return most_taps > 0; }

  std::vector<MemoryOperand> operands;
  /// The most taps for one output of any resample, stencil or warp, and the axes along which their outputs lie.
  Index most_taps = 0;
  AxisSet resampled = 0;
  /// Those of the axes along which lanes would each load by themselves, farther apart than neighbouring work-items do.
  AxisSet unvectored = 0;
  /// Of the steps, and of the lanes, that a work-item takes: as many as leave the source short enough.
  Index most_copies = std::numeric_limits<Index>::max();
  /// An axis along which the rows of a stencil's output lie, or -1; and whether those share whole rows of a few taps.
  int stencil_rows = -1;
  bool shares_tap_rows = false;

 private:
  void note_stencil(const ir::Stencil& stencil, const std::array<ir::Position, 2>& positions, bool unrolls_rows) {
    most_taps = std::max(most_taps, stencil.tap_count());
    for (const ir::Position& position : positions) unvectored |= axis_or_none(position.axis);
    if (positions[0].axis >= max_rank || positions[0].step != 1 || !unrolls_rows) return;
    stencil_rows = positions[0].axis;
    constexpr Index few_taps = 25;
    shares_tap_rows = stencil.along[0].stride == 1 && std::min(stencil.along[0].size, stencil.along[1].size) > 1 &&
                      stencil.tap_count() <= few_taps;
  }

  /// The axes along which the coordinates vary that a take or a warp is given.
  static AxisSet choosing_axes(const ir::Kernel& kernel, const ir::Value& gather) {
    AxisSet axes = kernel.values[gather.inputs.back()].axes;
    return gather.is<ir::Warp>() ? axes | kernel.values[gather.inputs[ir::Warp::first_position]].axes : axes;
  }

  struct Taken {
    bool is_taken = false;
    AxisSet index_axes = 0;
  };

  /// For each value, whether a take or a warp chooses where it is read, and the axes along which that choice varies.
  static std::vector<Taken> find_taken(const ir::Kernel& kernel) {
    std::vector<Taken> taken(kernel.values.size());
    for (int number = value_count(kernel) - 1; number >= 0; --number) {
      const ir::Value& value = kernel.values[number];
      const Taken own = taken[number];
      const auto mark = [&](int input, AxisSet axes) { taken[input] = {true, taken[input].index_axes | axes}; };
      if (value.is<ir::Take>() || value.is<ir::Warp>())
        mark(value.inputs[0], own.index_axes | choosing_axes(kernel, value));
      for (const int input : value.inputs) {
        if (own.is_taken && (kernel.values[input].axes & source_axis_set) != 0) mark(input, own.index_axes);
      }
    }
    return taken;
  }
};

/// What the schedulers of maps and of reductions share: a schedule in the making, and the choice of its vectors.
class SchedulerBase {
 protected:
  /// Lanes that are fetched one by one each need an address, and more of them only take registers.
  static constexpr Index most_scattered_lanes = 4;
  /// A GPU moves an unaligned vector in pieces, so a wider one saves no instructions.
  static constexpr Index most_unaligned_lanes = 8;
  /// A tuning's transpose steps and column bytes are for elements of this size.
  static constexpr int usual_element_bytes = 4;

  SchedulerBase(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : kernel_(kernel),
        device_(device),
        tuning_(tuning),
        traffic_(kernel),
        innermost_(kernel.rank - 1),
        draft_(kernel, {.along = {.axes = kernel.reduced},
                        .across = {.axes = kept_axes(kernel)},
                        .uses_alignment = !device.is_cpu,
                        .wide_indices = needs_wide_indices(kernel)}) {
    set_group_size(tuning.group);
  }

  void set_group_size(Index size) {
    schedule_.group_size = static_cast<int>(power_at_most(std::min(size, device_.max_group)));
  }

  /// The innermost axes that are all reduced, or all not.
  [[nodiscard]] AxisSet trailing_axes() const {
    AxisSet axes = 0;
    for (int axis = innermost_; axis >= 0 && contains(kernel_.reduced, axis) == reduces_innermost(kernel_); --axis)
      axes |= axis_bit(axis);
    return axes;
  }

  /// As many lanes along `axes` as make one full load of the widest operand.
  [[nodiscard]] Index best_width(AxisSet axes) const {
    int widest = 1;
    Index most = traffic_.resamples() ? most_scattered_lanes : most_lanes;
    for (const MemoryOperand& operand : traffic_.operands) {
      if ((operand.axes & axes) == 0) continue;
      if (operand.is_streamed || operand.is_store) widest = std::max(widest, operand.element_bytes);
      if (!operand.is_streamed) continue;
      if (!is_contiguous(kernel_, *operand.at, axes)) most = most_scattered_lanes;
      const Index full_width = std::max(tuning_.vector_bytes / operand.element_bytes, 1);
      if (schedule_.uses_alignment && !is_aligned(*operand.at, axes, full_width))
        most = std::min(most, most_unaligned_lanes);
    }
    return std::clamp<Index>(tuning_.vector_bytes / widest, 1, std::min(most, traffic_.most_copies));
  }

  /// Without a call, work-items take single elements.
  void vectorize(AxisSet axes, Index width) {
    if (width == 1) return;
    const bool along_rows = reduces_innermost(kernel_);
    (along_rows ? schedule_.along : schedule_.across).lanes = static_cast<int>(width);
    schedule_.vector_axes = axes;
    // A CPU device builds kernels slowly and loses little by the check, so one kernel serves every length there.
    const bool may_be_short = !along_rows || axes == kernel_.reduced;
    schedule_.short_vectors = kernel_.count(axes) % width != 0 || (device_.is_cpu && may_be_short);
  }

  const ir::Kernel& kernel_;
  const DeviceLimits& device_;
  const Tuning& tuning_;
  const Traffic traffic_;
  const int innermost_;
  ScheduledKernel draft_;
  Schedule& schedule_ = draft_.schedule;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
