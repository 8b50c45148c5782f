// Lowers a load.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Term buffer_of(Values& values, int load) {
  const Type type = values.kernel.values[load].type;
  if (const int first = values.fits[load].buffer.first_load; first >= 0) load = first;
  return values.out.argument(
      {.what = Argument::What::buffer, .type = type, .usage = Argument::Usage::read, .owner = load}, "in");
}

/// For each lane, the element that is `distance` after its start, from aligned vectors of `width` that begin there.
/// Whatever wants another element of those loads them too, and `reuse_equal_values` leaves one load of each.
inline Term load_from_vectors(Term buffer, Term starts, int width, int distance) {
  List<Term> lanes;
  for (int lane = 0; lane < starts.width; ++lane) {
    MemoryAccess vector{.array = buffer, .offset = lane_of(starts, lane), .aligned = true};
    if (distance >= width) vector.index = number_like(starts, distance / width);
    lanes.push_back(lane_of(named("x", buffer.builder->load(vector, buffer.type, width)), distance % width));
  }
  return assemble(lanes);
}

/// For a load whose elements lie side by side along a run of steps, as in a transpose. One vector serves several steps.
inline Term load_from_run(Values& values, int number, const Point& point) {
  const ValueFit& fit = values.fits[number];
  const Run& run = point.coordinates[fit.run_axis].run;
  const int width = std::min(fit.run_lanes, run.length);
  const auto start = point_along(fit.run_axis, {run.start}, point);
  return load_from_vectors(buffer_of(values, number), values.index.address(number, "in", *start).lanes, width,
                           run.step);
}

/// The bits that load `number` finds at its own address.
inline Term load_bits(Values& values, int number, const Point& point) {
  if (const Field& field = values.fits[number].field; field.last >= 0) {
    const Term starts = values.index.address(field.last, "in", point).lanes - (field.lanes - 1);
    return load_from_vectors(buffer_of(values, field.last), starts, field.lanes, field.lane);
  }
  const Term buffer = buffer_of(values, number);
  const bool is_guarded = (address_of(values.kernel, number).axes() & values.kernel.reduced) != 0 && point.readable;
  if (const int axis = values.fits[number].run_axis; axis >= 0 && !is_guarded) {
    const Run& run = point.coordinates[axis].run;
    if (run.start && std::has_single_bit(static_cast<unsigned>(run.length)))
      return load_from_run(values, number, point);
  }
  const Coordinate address = values.index.address(number, "in", point);
  MemoryAccess access = access_at(buffer, address, values.index.fit_at(number, point).aligned, point);
  if (is_guarded) access.guard = point.readable;
  return values.out.load(access, buffer.type, address.lanes.width);
}

inline Term lower_load(Values& values, int number, const Point& point) {
  const Type type = values.kernel.values[number].type;
  const Shift& shift = values.fits[number].shift;
  if (shift.leader < 0) return from_stored(type, named("x", load_bits(values, number, point)));
  const int axis = values.scheduled.unrolled_axis();
  const Run& run = point.coordinates[axis].run;
  const Term last = values.index.size(Argument::What::extent, axis) + (shift.most_steps - 1);
  const Term place = named("i", minimum(run.start + (run.step + shift.steps), last));
  return from_stored(type, named("x", load_bits(values, shift.leader, *point_along(axis, {place}, point))));
}

inline Term lower_table(Values& values, int number, const Point& point) {
  const Type type = values.kernel.values[number].type;
  const Term table = values.out.argument(
      {.what = Argument::What::tap_weights, .type = type, .usage = Argument::Usage::read, .owner = number});
  const Coordinate address = values.index.address(number, "table", point);
  return named("x", values.out.load(access_at(table, address, false, point), type, address.lanes.width));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
