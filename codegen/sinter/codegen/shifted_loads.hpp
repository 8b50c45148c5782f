// Finds loads that read the same memory a few steps apart, as `x[1:]` and `x[:-1]` do.
//
// A work-item that takes several steps along that axis needs each element once for all of them. So every such load is
// spelled as the earliest of its kind at a later step, and equal loads are then merged.
#pragma once

#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Shift {
  /// The load whose elements are read, `steps` further on. It is -1 if no other load has any of them.
  int leader = -1;
  int steps = 0;
  /// The most steps of any load with that leader.
  int most_steps = 0;

  friend bool operator==(const Shift&, const Shift&) = default;
};

/// For each value, along one axis of the domain.
inline std::vector<Shift> shifts_along(const ir::Kernel& kernel, int axis) {
  constexpr Index farthest = 16;
  std::vector<int> loads;
  for (int number = 0; number < value_count(kernel); ++number) {
    const ir::Value& value = kernel.values[number];
    if (value.is<ir::Load>() && contains(value.axes, axis) && (value.axes & source_axis_set) == 0) loads.push_back(number);
  }
  std::vector<Shift> shifts(kernel.values.size());
  std::vector<int> most_steps(kernel.values.size());
  for (const int load : loads) {
    Shift& shift = shifts[load] = {.leader = load};
    const ir::Affine& at = address_of(kernel, load);
    for (const int other : loads) {
      const ir::Affine& other_at = address_of(kernel, other);
      if (kernel.values[other].operation != kernel.values[load].operation || other_at.strides != at.strides) continue;
      const Index distance = at.offset - other_at.offset;
      const Index steps = distance / at.strides[axis];
      if (steps * at.strides[axis] == distance && steps > shift.steps && steps <= farthest)
        shift = {other, static_cast<int>(steps)};
    }
    most_steps[shift.leader] = std::max(most_steps[shift.leader], shift.steps);
  }
  for (const int load : loads) {
    shifts[load].most_steps = most_steps[shifts[load].leader];
    if (shifts[load].most_steps == 0) shifts[load] = {};
  }
  return shifts;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
