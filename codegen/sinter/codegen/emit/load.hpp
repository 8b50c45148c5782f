// Lowers a load.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Whether, as in a transpose, each lane's elements for all the unrolled steps are one aligned vector in memory.
inline bool lies_along_unrolled_axis(const ScheduledKernel& scheduled, const ir::Affine& at) {
  const int axis = scheduled.unrolled_axis();
  const int steps = scheduled.schedule.along.registers;
  return axis >= 0 && at.strides[axis] == 1 && (at.axes() & source_axis_set) == 0 &&
         std::has_single_bit(static_cast<unsigned>(steps)) && scheduled.kernel.extents[axis] % steps == 0 &&
         is_aligned(at, axis_bit(axis), steps);
}

/// Every step loads those vectors and takes its own element from them. `reuse_equal_values` leaves one load of each.
inline Term load_along_unrolled_axis(Values& values, int number, Term buffer, const Point& point) {
  const auto start = point_along(values.scheduled.unrolled_axis(), {point.first_unrolled}, point);
  const Term addresses = values.index.address(number, "in", *start).lanes;
  std::vector<Term> lanes;
  for (int lane = 0; lane < addresses.width; ++lane) {
    const MemoryAccess run{.array = buffer, .offset = lane_of(addresses, lane), .aligned = true};
    const Term steps = named("x", values.out.load(run, buffer.type, values.schedule.along.registers));
    lanes.push_back(lane_of(steps, point.unrolled));
  }
  return assemble(lanes);
}

inline Term lower_load(Values& values, int number, const Point& point) {
  const Type type = values.kernel.values[number].type;
  const ir::Affine& at = address_of(values.kernel, number);
  const Term buffer = values.out.argument(
      {.what = Argument::What::buffer, .type = type, .usage = Argument::Usage::read, .owner = number}, "in");
  if (lies_along_unrolled_axis(values.scheduled, at))
    return from_stored(type, named("x", load_along_unrolled_axis(values, number, buffer, point)));
  const Coordinate address = values.index.address(number, "in", point);
  MemoryAccess access = access_at(buffer, address, values.index.has_aligned_vectors(at), point);
  if ((at.axes() & values.kernel.reduced) != 0) access.guard = point.readable;
  return from_stored(type, named("x", values.out.load(access, buffer.type, address.lanes.width)));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
