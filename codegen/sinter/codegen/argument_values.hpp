// The numbers that a kernel's arguments stand for, and how much room they can take.
#pragma once

#include <numeric>
#include <sinter/codegen/argument.hpp>
#include <sinter/codegen/geometry.hpp>
#include <stdexcept>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The table that an argument belongs to.
inline const ir::TapsOutline& table_for(const ir::Kernel& kernel, const Argument& argument) {
  const ir::Value& value = kernel.values[argument.owner];
  const auto* const load = value.find<ir::LoadTable>();
  if (const auto* const histogram = value.find<ir::Histogram>()) return histogram->edges;
  return load != nullptr ? load->table : value.find<ir::Resample>()->taps[argument.index];
}

inline Index quantity_for(const ScheduledKernel& scheduled, const Argument& argument, int launch) {
  using What = Argument::What;
  const ir::Kernel& kernel = scheduled.kernel;
  const Schedule& schedule = scheduled.schedule;
  const int index = argument.index;
  const auto gather = [&]() -> const ir::SourceAxes& { return *kernel.values[argument.owner].source_axes(); };
  const auto owner = [&]() -> const ir::Value& { return kernel.values[argument.owner]; };
  const auto windows = [&] { return owner().find<ir::Stencil>()->along[index]; };
  switch (argument.what) {
    case What::offset: return address_of(kernel, argument.owner).offset;
    case What::stride: return address_of(kernel, argument.owner).strides[index];
    case What::start: return gather().positions[index].start;
    case What::step: return gather().positions[index].step;
    case What::taps: return owner().is<ir::Stencil>() ? windows().size : table_for(kernel, argument).taps_read();
    case What::outputs: return table_for(kernel, argument).outputs;
    case What::sources:
      if (const auto* warp = owner().find<ir::Warp>()) return warp->sources[index];
      return owner().is<ir::Stencil>() ? windows().sources : table_for(kernel, argument).sources;
    case What::pace: return table_for(kernel, argument).pace();
    case What::nearest_tap: return table_for(kernel, argument).nearest;
    case What::farthest_tap: return table_for(kernel, argument).farthest;
    case What::window_stride: return windows().stride;
    case What::window_before: return windows().before;
    case What::tap_spacing: return windows().spacing;
    case What::input_end:
      return std::accumulate(gather().input_extents.begin(), gather().input_extents.begin() + index + 1, Index{0});
    case What::extent: return kernel.extents[index];
    case What::steps: return scheduled.steps_along(index);
    case What::tiles: return scheduled.tiles_along(index);
    case What::vector_extent: return kernel.count(schedule.vector_axes);
    case What::outer_steps: return scheduled.outer_steps();
    case What::row_steps: return scheduled.row_steps();
    case What::row_length: return kernel.count(kernel.reduced);
    case What::tile_width:
    case What::teams: return schedule.across.items;
    case What::tile_height:
    case What::team_size: return schedule.along.items;
    case What::line_vectors: return schedule.staging.line_vectors;
    case What::segments: return schedule.along.groups;
    case What::segment_length: return schedule.segment_length;
    case What::strips: return scheduled.strip_count();
    case What::strip_length: return schedule.strip_length;
    case What::plane_bytes: return scheduled.plane_bytes();
    case What::of_launch: return schedule.rows.launches[launch].numbers[index];
    case What::buffer:
    case What::scratch:
    case What::tap_indices:
    case What::tap_weights:
    case What::scalar: break;
  }
  throw std::logic_error("codegen: only the caller knows this argument");
}

/// The bits of an index argument. Negative numbers wrap, as the kernel's unsigned arithmetic does.
inline std::uint64_t number_for(const ScheduledKernel& scheduled, const Argument& argument, int launch) {
  const auto number = static_cast<std::uint64_t>(quantity_for(scheduled, argument, launch));
  if (argument.part == Argument::Part::itself) return bytes_of(argument.type) == 8 ? number : number & 0xFFFFFFFFU;
  const auto shift = static_cast<std::uint64_t>(std::bit_width(number - 1));
  return argument.part == Argument::Part::shift ? shift
                                                : ((((std::uint64_t{1} << shift) - number) << 32U) / number) + 1;
}

/// The slot of the buffer that an argument's owner loads from or stores to, or -1 if it does neither.
inline int buffer_slot_for(const ir::Kernel& kernel, const Argument& argument) {
  if (const ir::Store* store = store_of(kernel, argument.owner)) return store->buffer;
  const auto* load = kernel.values[argument.owner].find<ir::Load>();
  return load != nullptr ? load->buffer : -1;
}

inline int scalar_slot_for(const ir::Kernel& kernel, const Argument& argument) {
  const ir::Value& value = kernel.values[argument.owner];
  if (const auto* map = value.find<ir::Map>()) return static_cast<int>(map->first_scalar) + argument.index;
  return value.find<ir::LoadScalar>()->scalar;
}

/// A bound on the bytes of arguments that any schedule of the kernel takes.
inline std::size_t argument_bytes(const ir::Kernel& kernel) {
  struct Room {
    /// Pointers and scalars, of up to 8 bytes.
    int words = 0;
    int indices = 0;
  };
  // One index more than an address uses allows for the padding before the next pointer.
  const auto of_address = [](const ir::Address& address) { return Room{1, 2 + std::popcount(address.at.axes())}; };
  const auto of_value = [&](const ir::Value& value) {
    return visit(
        ir::Cases{
            [&](OneOf<ir::Load, ir::LoadTable, ir::Iota> auto /*addressed*/) { return of_address(*value.address()); },
            [](ir::LoadScalar /*load*/) { return Room{.words = 1}; },
            [](ir::Map map) { return Room{.words = map.formula.constant_count()}; },
            [](const ir::Resample& /*resample*/) { return Room{.words = 4, .indices = 14}; },
            [](const ir::Stencil& /*stencil*/) { return Room{.indices = 14}; },
            [](const ir::Warp& /*warp*/) { return Room{.indices = 2}; },
            [&](ir::Concat /*concat*/) { return Room{.indices = 2 + static_cast<int>(value.inputs.size())}; },
            [](OneOf<ir::Take, ir::NestedReduce> auto /*kind*/) { return Room{.indices = 2}; },
            [](const ir::RowOperation auto& /*kind*/) { return Room{.words = 1, .indices = 16}; },
            [](OneOf<ir::Reduce, ir::SecondComponent, ir::LowBits, ir::Renumber, ir::Call> auto /*kind*/) {
              return Room{};
            }},
        value.operation);
  };

  // Scratch memory, the sizes of the whole kernel, and for each axis two divisors of three parts and its steps.
  Room total{.words = 1, .indices = 16 + 7 * kernel.rank};
  const auto add = [&](Room more) { total = {total.words + more.words, total.indices + more.indices}; };
  for (const ir::Value& value : kernel.values) add(of_value(value));
  for (const ir::Store& store : kernel.stores) add(of_address(store.address));
  const int bytes = 8 * total.words + (needs_wide_indices(kernel) ? 8 : 4) * total.indices;
  return static_cast<std::size_t>(bytes);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
