// Lowers a load.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Every step loads each lane's vector and takes its own element from it. `reuse_equal_values` leaves one load of each.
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
  if (values.fits[number].along_unrolled_axis)
    return from_stored(type, named("x", load_along_unrolled_axis(values, number, buffer, point)));
  const Coordinate address = values.index.address(number, "in", point);
  MemoryAccess access = access_at(buffer, address, values.fits[number].aligned, point);
  if ((at.axes() & values.kernel.reduced) != 0) access.guard = point.readable;
  return from_stored(type, named("x", values.out.load(access, buffer.type, address.lanes.width)));
}

inline Term lower_table(Values& values, int number, const Point& point) {
  const Type type = values.kernel.values[number].type;
  const Term table = values.out.argument(
      {.what = Argument::What::tap_weights, .type = type, .usage = Argument::Usage::read, .owner = number});
  const Coordinate address = values.index.address(number, "table", point);
  return named("x", values.out.load(access_at(table, address, false, point), type, address.lanes.width));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
