// What the schedulers share: a schedule in the making, and the choice of its vectors and its block.
#pragma once

#include <sinter/codegen/geometry.hpp>
#include <sinter/codegen/scheduling/work.hpp>
#include <sinter/codegen/tuning.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class SchedulerBase {
 protected:
  /// The widest vector whose lanes are loaded one by one. Each needs its own address, so more would only take
  /// registers.
  static constexpr Index most_scattered_lanes = 4;
  /// A GPU moves an unaligned vector in pieces, so a wider one saves no instructions.
  static constexpr Index most_unaligned_lanes = 8;
  /// `Tuning::transpose_steps` and the column bytes assume elements of this size.
  static constexpr int usual_element_bytes = 4;
  /// A GPU fetches vectors for 8 work-items at a time. In a nested reduction over two operands, those 8 read the fewest
  /// distinct rows if they cover a rectangle of outputs with this side, and not a line.
  static constexpr Index rectangle_side = 2;
  /// The smallest block, unless its axis is shorter. Each block size is one more kernel to build, and a smaller block
  /// gains little.
  static constexpr Index fewest_block_steps = 4;

  SchedulerBase(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : kernel_(kernel),
        device_(device),
        tuning_(tuning),
        traffic_(kernel),
        innermost_(kernel.rank - 1),
        draft_(kernel, {.along = {.axes = kernel.reduced},
                        .across = {.axes = kept_axes(kernel)},
                        .uses_alignment = !device.is_cpu(),
                        .for_gpu = !device.is_cpu(),
                        .wide_indices = needs_wide_indices(kernel),
                        .most_buffers = device.most_buffers}) {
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
    const bool streams_any = std::ranges::any_of(traffic_.operands, &MemoryOperand::is_streamed);
    int widest = 1;
    Index most = traffic_.resamples() ? most_scattered_lanes : most_lanes;
    for (const MemoryOperand& operand : traffic_.operands) {
      if (!streams_any && !device_.is_cpu()) widest = std::max(widest, operand.element_bytes);
      if ((operand.axes & axes) == 0) continue;
      if (operand.is_streamed) widest = std::max(widest, operand.element_bytes);
      // The small result of a reduction bounds the width too, since each lane has an accumulator. On a GPU those may
      // take the registers of two vectors.
      if (operand.is_store && !operand.is_streamed)
        widest = std::max(widest, operand.element_bytes / (device_.is_cpu() ? 1 : 2));
      if (!operand.is_streamed) continue;
      if (!is_contiguous(kernel_, *operand.at, axes)) most = most_scattered_lanes;
      const Index full_width = std::max(tuning_.vector_bytes / operand.element_bytes, 1);
      if (schedule_.uses_alignment && !is_aligned(*operand.at, axes, full_width))
        most = std::min(most, most_unaligned_lanes);
    }
    return std::clamp<Index>(tuning_.vector_bytes / widest, 1, std::min(most, traffic_.most_copies));
  }

  /// Gives work-items vectors of `width` lanes along `axes`. Until this is called, they take single elements.
  void vectorize(AxisSet axes, Index width) {
    if (width == 1) return;
    const bool along_rows = draft_.walks_innermost();
    (along_rows ? schedule_.along : schedule_.across).lanes = static_cast<int>(width);
    schedule_.vector_axes = axes;
    // A CPU device builds kernels slowly and loses little by testing for a short last vector, so one kernel serves
    // every length there.
    const bool may_be_short = !along_rows || axes == kernel_.reduced;
    schedule_.short_vectors = kernel_.count(axes) % width != 0 || (device_.is_cpu() && may_be_short);
  }

  void unvectorize() {
    schedule_.along.lanes = schedule_.across.lanes = 1;
    schedule_.vector_axes = 0;
    schedule_.short_vectors = false;
  }

  /// Whether the steps along an axis lie within a cache line of a streamed operand, as the pixels of an image do. With
  /// a block of them each, neighbouring work-items would no longer touch neighbouring bytes.
  [[nodiscard]] bool breaks_lines(int axis) const {
    return axis != innermost_ && std::ranges::any_of(traffic_.operands, [&](const MemoryOperand& operand) {
             const Index bytes = std::abs(operand.at->strides[axis]) * operand.element_bytes;
             // A nested loop takes far longer than the stores after it.
             return operand.is_streamed && bytes > 0 && bytes < line_bytes &&
                    !(operand.is_store && traffic_.has_nested_loop);
           });
  }

  /// The candidate with the least estimated time, with its `steps` filled in: at most `longest`, and few enough to
  /// leave `fewest_blocks` blocks in the domain. Nothing if none gains `block_gain_percent` over the schedule as it is.
  [[nodiscard]] std::optional<Blocking> best_block(std::span<const Blocking> candidates, Index fewest_blocks,
                                                   Index longest) const {
    const WorkEstimate estimate(kernel_, traffic_);
    const double least_gain = 1 + tuning_.block_gain_percent / 100.0;
    double shortest = estimate.time({schedule_.vector_axes, schedule_.width()});
    std::optional<Blocking> best;
    const Index most_steps = std::min(longest, TextSizes(kernel_).most_copies());
    for (Index steps = std::min<Index>(most_steps, fewest_block_steps); steps <= most_steps && steps > 1; steps *= 2) {
      const double to_beat = shortest / least_gain;
      for (Blocking candidate : candidates) {
        const Index extent = kernel_.extents[candidate.axis];
        candidate.steps = extent < fewest_block_steps ? std::min(extent, steps) : steps;
        if (element_total(kernel_) / (candidate.lanes * candidate.steps) < fewest_blocks ||
            breaks_lines(candidate.axis))
          continue;
        const double time = estimate.time(candidate);
        if (time >= std::min(shortest, to_beat)) continue;
        shortest = time;
        best = candidate;
      }
    }
    return best;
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
