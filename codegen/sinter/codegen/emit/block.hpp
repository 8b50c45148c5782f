// The block of points that a work-item takes along the unrolled axis.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Along that axis, the coordinate of `origin` is the number of the block. Points past the end repeat the last one.
inline Batch block_from(Values& values, const Point& origin) {
  const int axis = values.scheduled.unrolled_axis();
  const int steps = values.scheduled.unrolled_steps();
  const Term extent = values.index.size(Argument::What::extent, axis);
  const Term start = named("i", origin.coordinates[axis].lanes * steps);
  Batch block;
  for (int step = 0; step < steps; ++step) {
    Point& point = block.emplace_back(origin, axis_bit(axis));
    const Term wanted = named("i", start + step);
    point.exists = named("exists", wanted < extent);
    point.coordinates[axis] = {.lanes = step == 0 ? wanted : named("i", minimum(wanted, extent - 1)),
                               .run = {start, step, steps}};
  }
  return block;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
