// All that the source of a kernel depends on. Extents, offsets, strides and slots are arguments, so the source needs
// only a few facts about them, such as whether an address is aligned.
//
// The emitter is given the outline and nothing else. So kernels with equal outlines have one source, and a statement of
// new sizes finds its program without emitting anything.
#pragma once

#include <sinter/codegen/geometry.hpp>
#include <sinter/codegen/text_size.hpp>
#include <sinter/ir/words.hpp>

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

/// How the vectors of a schedule fall on one value or store.
struct VectorFit {
  /// Whether its address counts up by one across all the vector axes.
  bool contiguous = false;
  /// Whether, where the lanes of a vector lie side by side, the first is at a multiple of their number.
  bool aligned = false;
  /// Whether, as in a transpose, each lane's elements for all the unrolled steps are one aligned vector in memory.
  bool along_unrolled_axis = false;
  /// Of a resample, for each axis: whether its tables are read in aligned vectors.
  std::array<bool, 2> aligned_tables{};
  /// Of a concat: whether every vector lies within one input, and starts at a multiple of its width there.
  bool within_inputs = false;
  /// Of a stencil, for each axis.
  std::array<WindowFacts, 2> windows{};

  friend bool operator==(const VectorFit&, const VectorFit&) = default;
};

inline bool has_aligned_vectors(const ScheduledKernel& scheduled, const ir::Affine& at) {
  const Schedule& schedule = scheduled.schedule;
  if (!schedule.uses_alignment || schedule.width() == 1) return false;
  if (is_contiguous(scheduled.kernel, at, schedule.vector_axes))
    return is_aligned(at, schedule.vector_axes, schedule.width());
  // Under a concat, the vectors may run along a source axis instead.
  const AxisSet along = unit_axes(at) & source_axis_set;
  return std::has_single_bit(along) && is_aligned(at, along, schedule.width());
}

inline bool lies_along_unrolled_axis(const ScheduledKernel& scheduled, const ir::Affine& at) {
  const int axis = scheduled.unrolled_axis();
  const int steps = scheduled.schedule.along.registers;
  return axis >= 0 && at.strides[axis] == 1 && (at.axes() & source_axis_set) == 0 &&
         std::has_single_bit(static_cast<unsigned>(steps)) && scheduled.kernel.extents[axis] % steps == 0 &&
         is_aligned(at, axis_bit(axis), steps);
}

inline VectorFit fit_of(const ScheduledKernel& scheduled, const ir::Affine& at) {
  return {.contiguous = is_contiguous(scheduled.kernel, at, scheduled.schedule.vector_axes),
          .aligned = has_aligned_vectors(scheduled, at),
          .along_unrolled_axis = lies_along_unrolled_axis(scheduled, at)};
}

inline VectorFit fit_of(const ScheduledKernel& scheduled, const ir::Value& value) {
  if (const ir::Address* address = value.address()) return fit_of(scheduled, address->at);
  const Schedule& schedule = scheduled.schedule;
  const ir::SourceAxes* const gather = value.source_axes();
  const auto is_whole = [&](Index elements) { return elements % schedule.width() == 0; };
  const auto starts_whole = [&](int k) {
    return gather->positions[k].axis == scheduled.kernel.rank - 1 && is_whole(gather->positions[k].start);
  };
  VectorFit fit;
  if (const auto* resample = value.find<ir::Resample>()) {
    for (const int k : {0, 1})
      fit.aligned_tables[k] = schedule.uses_alignment && starts_whole(k) && is_whole(resample->taps[k].outputs);
  } else if (const auto* stencil = value.find<ir::Stencil>()) {
    const TextSizes sizes(scheduled.kernel);
    for (const int k : {0, 1}) fit.windows[k] = window_facts(stencil->along[k], sizes.unrolls_taps(value, k));
  } else if (value.is<ir::Concat>()) {
    fit.within_inputs = !schedule.short_vectors && starts_whole(0) &&
                        std::all_of(gather->input_extents.begin(), gather->input_extents.end(), is_whole);
  }
  return fit;
}

/// Of a stride, a step or a count, the source depends only on whether it is 0, 1 or neither. 2 stands for neither.
inline void erase_size(Index& number) { number = number == 0 || number == 1 ? number : 2; }

inline void erase_sizes(ir::Address& address) {
  address.at.offset = address.at.drift = address.reach = 0;
  for (Index& stride : address.at.strides) erase_size(stride);
}

inline void erase_sizes(ir::SourceAxes& gather) {
  for (ir::Position& position : gather.positions) {
    position.start = 0;
    erase_size(position.step);
  }
  gather.output_extent = 0;
  for (Index& extent : gather.input_extents) extent = std::min<Index>(extent, 1);
}

inline void erase_sizes(ir::TapsOutline& taps) {
  taps.id = taps.sources = taps.outputs = 0;
  if (!taps.fixed_count) taps.count = std::clamp(taps.count, ir::most_plain_taps, ir::most_plain_taps + 1);
}

/// A kind that is not named here stays whole, which is always safe.
inline void erase_sizes(ir::Value& value) {
  value.attachment = -1;
  std::visit(ir::Cases{[](std::monostate /*none*/) {}, [](auto& placement) { erase_sizes(placement); }},
             value.placement);
  std::visit(ir::Cases{[](ir::Load& load) { load.buffer = 0; }, [](ir::LoadScalar& load) { load.scalar = 0; },
                       [](ir::Map& map) { map.first_scalar = 0; },
                       [](ir::Resample& resample) {
                         for (ir::TapsOutline& taps : resample.taps) erase_sizes(taps);
                       },
                       [](ir::LoadTable& load) { load.table = {}; }, [](ir::Stencil& stencil) { stencil.along = {}; },
                       [](ir::Warp& warp) { warp.sources = {}; }, [](ir::Histogram& histogram) { histogram = {}; },
                       [](auto& /*kind*/) {}},
             value.operation);
}

struct Outline {
  explicit Outline(const ScheduledKernel& scheduled) : kernel(scheduled.kernel), schedule(scheduled.schedule) {
    for (ir::Value& value : kernel.values) {
      fits.push_back(fit_of(scheduled, value));
      erase_sizes(value);
    }
    for (ir::Store& store : kernel.stores) {
      fits.push_back(fit_of(scheduled, store.address.at));
      store.buffer = 0;
      erase_sizes(store.address);
    }
    kernel.extents = {};
    kernel.result_length = kernel.has_row_operation() ? 1 : 0;
    schedule.rows.launches.clear();
    schedule.rows.scratch_bytes = 0;
    erase_size(schedule.along.items);
    erase_size(schedule.along.groups);
    schedule.across.items = schedule.segment_length = schedule.strip_length = 0;
  }

  struct Hash {
    std::size_t operator()(const Outline& outline) const {
      ir::Word hash = ir::mixed(outline.schedule.group_size, outline.schedule.width());
      for (const ir::Value& value : outline.kernel.values)
        hash = ir::mixed(hash + value.axes, ir::hash_of(value.operation));
      return static_cast<std::size_t>(hash);
    }
  };

  /// These two have stand-ins for their sizes.
  ir::Kernel kernel;
  Schedule schedule;
  /// For each value, and then for each store.
  List<VectorFit> fits;

  friend bool operator==(const Outline&, const Outline&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
