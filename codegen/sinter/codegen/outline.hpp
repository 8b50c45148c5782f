// All that the source of a kernel depends on. Extents, offsets, strides and slots are arguments, so the source needs
// only a few facts about them, such as whether an address is aligned.
//
// The emitter is given the outline and nothing else. So kernels with equal outlines have one source, and a statement of
// new sizes finds its program without emitting anything.
#pragma once

#include <sinter/codegen/fits.hpp>
#include <sinter/ir/words.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Of a stride, a step or a count, the source depends only on whether it is 0, 1 or neither. 2 stands for neither.
inline void erase_size(Index& number) { number = number == 0 || number == 1 ? number : 2; }

inline void erase_sizes(ir::Address& address) {
  address.at.offset = address.at.drift = address.reach = address.lowest = 0;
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
  taps.nearest = taps.farthest = 0;
  if (!taps.fixed_count) taps.count = std::clamp(taps.count, ir::most_plain_taps, ir::most_plain_taps + 1);
}

/// A kind that is not named here stays whole, which is always safe.
inline void erase_sizes(ir::Value& value) {
  value.attachment = -1;
  if (auto* address = get_if<ir::Address>(&value.placement)) erase_sizes(*address);
  if (auto* gather = get_if<ir::SourceAxes>(&value.placement)) erase_sizes(*gather);
  ir::Operation* const operation = &value.operation;
  if (auto* load = get_if<ir::Load>(operation)) load->buffer = 0;
  if (auto* load = get_if<ir::LoadScalar>(operation)) load->scalar = 0;
  if (auto* load = get_if<ir::LoadTable>(operation)) load->table = {};
  if (auto* map = get_if<ir::Map>(operation)) map->first_scalar = 0;
  if (auto* stencil = get_if<ir::Stencil>(operation)) stencil->along = {};
  if (auto* warp = get_if<ir::Warp>(operation)) warp->sources = {};
  if (auto* histogram = get_if<ir::Histogram>(operation)) *histogram = {};
  if (auto* resample = get_if<ir::Resample>(operation)) {
    for (ir::TapsOutline& taps : resample->taps) erase_sizes(taps);
  }
}

struct Outline {
  explicit Outline(const ScheduledKernel& scheduled) : kernel(scheduled.kernel), schedule(scheduled.schedule) {
    const FitFinder finder(scheduled);
    for (int number = 0; number < value_count(kernel); ++number) {
      fits.push_back(finder.of_value(number));
      erase_sizes(kernel.values[number]);
    }
    for (ir::Store& store : kernel.stores) {
      fits.push_back(finder.of_store(store));
      store.buffer = 0;
      erase_sizes(store.address);
    }
    kernel.extents = {};
    kernel.result_length = kernel.has_row_operation() ? 1 : 0;
    schedule.rows.launches.clear();
    schedule.rows.scratch_bytes = 0;
    erase_size(schedule.along.items);
    erase_size(schedule.along.groups);
    schedule.across.items = schedule.segment_length = schedule.strip_length = schedule.staging.line_vectors = 0;
  }

  [[nodiscard]] ir::Word hash() const {
    ir::Word sum = ir::mixed(schedule.group_size, schedule.width());
    for (const ir::Value& value : kernel.values) sum = ir::mixed(sum + value.axes, ir::hash_of(value.operation));
    return sum;
  }

  /// These two have stand-ins for their sizes.
  ir::Kernel kernel;
  Schedule schedule;
  /// For each value, and then for each store.
  List<ValueFit> fits;

  friend bool operator==(const Outline&, const Outline&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
