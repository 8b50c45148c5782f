// The few facts about sizes, strides and offsets that the source of a kernel depends on, value by value.
#pragma once

#include <sinter/codegen/buffers.hpp>
#include <sinter/codegen/geometry.hpp>
#include <sinter/codegen/related_loads.hpp>
#include <sinter/codegen/text_size.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// How far the windows of a stencil pass the edges of its image.
enum class Overhang : std::uint8_t { none, shorter_than_image, any };

/// All that the source depends on of a stencil's windows along one axis.
struct WindowFacts {
  /// The taps, if they are written out; 0 for a loop.
  int unrolled_taps = 0;
  /// The stride, if it is 1 or lets written-out windows share taps; otherwise 0.
  int stride = 0;
  bool is_spaced = false;
  /// Whether a plain sum of the taps could drift.
  bool is_long = false;
  Overhang overhang = Overhang::none;

  friend bool operator==(const WindowFacts&, const WindowFacts&) = default;
};

inline WindowFacts window_facts(const ir::StencilAxis& along, bool unrolls) {
  WindowFacts facts{.unrolled_taps = unrolls ? along.size : 0,
                    .is_spaced = along.spacing != 1,
                    .is_long = along.size > ir::most_plain_taps};
  if (along.stride == 1 || along.stride < facts.unrolled_taps) facts.stride = along.stride;
  if (along.overhang() > 0)
    facts.overhang = along.overhang() < along.sources ? Overhang::shorter_than_image : Overhang::any;
  return facts;
}

/// All that the source depends on of the row of a nested reduction.
struct NestedFacts {
  /// The elements that are written out. Their number divides the row's length.
  int steps = 0;
  /// Whether those are all, so that there is no loop.
  bool is_whole = false;
  /// Whether a plain sum of the row could drift.
  bool is_long = false;

  friend bool operator==(const NestedFacts&, const NestedFacts&) = default;
};

/// The entries of a table of taps that make an aligned vector.
inline constexpr int table_run = 4;

/// How the lanes of a vector lie in memory at an address.
struct LaneFit {
  /// Whether it counts up by one across all the axes that they run along.
  bool contiguous = false;
  /// Whether, where the lanes of a vector lie side by side, the first is at a multiple of their number.
  bool aligned = false;

  friend bool operator==(const LaneFit&, const LaneFit&) = default;
};

/// What the source depends on of one value or store, under a schedule.
struct ValueFit {
  /// For the vectors of the schedule, and for those of a tile's first pass down the columns.
  LaneFit vectors{};
  LaneFit staged_vectors{};
  /// Of a load: an axis along which a work-item takes several steps that lie side by side in memory, as in a transpose;
  /// or -1. And how many of them make an aligned vector.
  int run_axis = -1;
  int run_lanes = 1;
  /// Of a load, along the unrolled axis.
  Shift shift{};
  Field field{};
  BufferFit buffer{};
  /// Of a resample, for each axis: whether its tables are read in aligned vectors.
  std::array<bool, 2> aligned_tables{};
  /// And whether they are read along the unrolled axis instead, for `table_run` steps at a time.
  std::array<bool, 2> tables_in_runs{};
  /// Of a concat: whether every vector lies within one input, and starts at a multiple of its width there.
  bool within_inputs = false;
  /// And whether reading all its inputs costs little more than reading one.
  bool has_cheap_inputs = false;
  /// Of a stencil, for each axis.
  std::array<WindowFacts, 2> windows{};
  NestedFacts nested{};
  /// Of a staged filter: its local memory, and `first_tap_lane` if it shifts lanes.
  int staged_bytes = 0;
  int first_tap_lane = 0;

  friend bool operator==(const ValueFit&, const ValueFit&) = default;
};

class FitFinder {
 public:
  explicit FitFinder(const ScheduledKernel& scheduled)
      : scheduled_(scheduled), kernel_(scheduled.kernel), schedule_(scheduled.schedule), sizes_(kernel_) {
    if (schedule_.most_buffers > 0) buffers_.emplace(kernel_);
    const int unrolled = scheduled.unrolled_axis();
    if (unrolled >= 0) {
      shifts_ = shifts_along(kernel_, unrolled);
      if (kernel_.extents[unrolled] % scheduled.unrolled_steps() == 0) note_runs(unrolled, scheduled.unrolled_steps());
    }
    for (const ir::Value& value : kernel_.values) {
      if (value.is<ir::NestedReduce>()) note_runs(value.source_axes()->first, sizes_.nested_steps(value));
    }
  }

  [[nodiscard]] ValueFit of_store(const ir::Store& store) const { return {.vectors = of_vectors(store.address.at)}; }

  [[nodiscard]] ValueFit of_value(int number) const {
    const ir::Value& value = kernel_.values[number];
    if (value.address() != nullptr) return of_address(number);
    const ir::SourceAxes* const gather = value.source_axes();
    const auto is_whole = [&](Index elements) { return elements % schedule_.width() == 0; };
    const auto starts_whole = [&](int k) {
      return gather->positions[k].axis == kernel_.rank - 1 && is_whole(gather->positions[k].start);
    };
    const Staging& staging = schedule_.staging;
    const bool is_staged = std::ranges::count(staging.filters, number) > 0;
    ValueFit fit;
    if (is_staged) fit.staged_bytes = staged_bytes(kernel_, number, staging, schedule_.along.registers);
    if (const auto* resample = value.find<ir::Resample>()) {
      for (const int k : {0, 1}) {
        const auto [axis, start, step] = gather->positions[k];
        const Index outputs = resample->taps[k].outputs;
        fit.aligned_tables[k] = schedule_.uses_alignment && starts_whole(k) && is_whole(outputs);
        fit.tables_in_runs[k] = schedule_.uses_alignment && axis >= 0 && axis == scheduled_.unrolled_axis() &&
                                step == 1 && (longest_runs_[axis] >= table_run) && (start | outputs) % table_run == 0;
      }
    } else if (const auto* stencil = value.find<ir::Stencil>()) {
      for (const int k : {0, 1})
        fit.windows[k] = window_facts(stencil->along[k], is_staged || sizes_.unrolls_taps(value, k));
      if (is_staged && staging.shifts_lanes) fit.first_tap_lane = first_tap_lane(value, staging);
    } else if (value.is<ir::Concat>()) {
      fit.within_inputs = !schedule_.short_vectors && starts_whole(0) &&
                          std::all_of(gather->input_extents.begin(), gather->input_extents.end(), is_whole);
      constexpr Index most_cheap_statements = 16;
      fit.has_cheap_inputs = sizes_.of_inputs(value) <= most_cheap_statements;
    } else if (value.is<ir::NestedReduce>()) {
      const int steps = sizes_.nested_steps(value);
      fit.nested = {steps, steps == gather->input_extents[0], gather->input_extents[0] > ir::most_plain_taps};
    }
    return fit;
  }

 private:
  void note_runs(int axis, int steps) {
    if (std::has_single_bit(static_cast<unsigned>(steps))) longest_runs_[axis] = std::max(longest_runs_[axis], steps);
  }

  [[nodiscard]] ValueFit of_address(int number) const {
    const ir::Value& value = kernel_.values[number];
    const ir::Affine& at = value.address()->at;
    ValueFit fit{.vectors = of_vectors(at), .staged_vectors = of_staged_vectors(at)};
    if (!value.is<ir::Load>()) return fit;
    if (buffers_) fit.buffer = buffers_->of_load(number, schedule_.most_buffers);
    if (schedule_.uses_alignment) fit.field = field_of(kernel_, number);
    if (!shifts_.empty()) fit.shift = shifts_[number];
    for (int axis = 0; axis < ir::max_kernel_axes && fit.shift.leader < 0 && !fit.vectors.contiguous; ++axis) {
      // Under a gather, the steps along the unrolled axis are the channels of a pixel, and seldom aligned.
      if (at.strides[axis] != 1 || (axis < max_rank && (at.axes() & source_axis_set) != 0)) continue;
      int lanes = std::min(longest_runs_[axis], full_load_bytes / bytes_of(value.type));
      while (lanes > 1 && !is_aligned(at, axis_bit(axis), lanes)) lanes /= 2;
      if (lanes <= 1) continue;
      fit.run_axis = axis;
      fit.run_lanes = lanes;
    }
    return fit;
  }

  [[nodiscard]] LaneFit of_vectors(const ir::Affine& at) const {
    const bool contiguous = is_contiguous(kernel_, at, schedule_.vector_axes);
    if (!schedule_.uses_alignment || schedule_.width() == 1) return {contiguous};
    // Under a concat, the vectors may run along a source axis instead.
    const AxisSet along = contiguous ? schedule_.vector_axes : unit_axes(at) & source_axis_set;
    return {contiguous, (contiguous || std::has_single_bit(along)) && is_aligned(at, along, schedule_.width())};
  }

  [[nodiscard]] LaneFit of_staged_vectors(const ir::Affine& at) const {
    const Staging& staging = schedule_.staging;
    if (staging.first_pass != FirstPass::down) return {};
    const int columns = kernel_.values[staging.filters[0]].source_axes()->first + 1;
    if (!has_packed_pixels(at, columns, staging)) return {};
    return {true, is_aligned(at, axis_bit(columns) | axis_or_none(staging.channel_axis), staging.lanes)};
  }

  const ScheduledKernel& scheduled_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  const TextSizes sizes_;
  std::optional<BufferSurvey> buffers_;
  List<Shift> shifts_;
  /// By axis, the most steps that a work-item takes at once, if they start at a multiple of their number and all exist.
  std::array<int, ir::max_kernel_axes> longest_runs_{};
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
