// Finds loads of one buffer that differ only in their offsets, and that one load can serve. Each is then spelled in
// terms of the same one, and `reuse_equal_values` merges what comes out equal.
//
// `x[1:]` and `x[:-1]` are shifted: a work-item that takes several steps along that axis needs each element once for
// both. `x[:, 0]` to `x[:, 3]` of shape [n, 4] are fields: they are the lanes of one aligned vector.
#pragma once

#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline bool differ_only_in_offset(const ir::Value& load, const ir::Value& other) {
  return other.operation == load.operation && other.address()->at.strides == load.address()->at.strides;
}

struct Field {
  /// The load of the last lane, or -1 if this is no field.
  int last = -1;
  int lane = 0;
  int lanes = 1;

  friend bool operator==(const Field&, const Field&) = default;
};

/// The widest vector of which a load is one lane, and another load is too. One of the loads must be of its last lane,
/// or it might pass the end of the buffer.
inline Field field_of(const ir::Kernel& kernel, int load) {
  const ir::Value& value = kernel.values[load];
  const ir::Affine& at = value.address()->at;
  for (int lanes = std::min(full_load_bytes / bytes_of(value.type), 4); lanes > 1 && !kernel.in_place; lanes /= 2) {
    ir::Affine start = at;
    start.offset &= -lanes;
    if (at.axes() == 0 || (at.axes() & source_axis_set) != 0 || !is_aligned(start, 0, lanes)) continue;
    Field field{.lane = static_cast<int>(at.offset - start.offset), .lanes = lanes};
    int members = 0;
    for (int other = 0; other < value_count(kernel); ++other) {
      if (!differ_only_in_offset(value, kernel.values[other])) continue;
      const Index lane = address_of(kernel, other).offset - start.offset;
      members += lane >= 0 && lane < lanes ? 1 : 0;
      if (lane == lanes - 1) field.last = other;
    }
    if (members > 1 && field.last >= 0) return field;
  }
  return {};
}

struct Shift {
  /// The load whose elements are read, `steps` further on. It is -1 if no other load has any of them.
  int leader = -1;
  int steps = 0;
  /// The most steps of any load with that leader.
  int most_steps = 0;

  friend bool operator==(const Shift&, const Shift&) = default;
};

/// The shift of each value along one axis of the domain.
inline List<Shift> shifts_along(const ir::Kernel& kernel, int axis) {
  constexpr Index farthest = 16;
  List<int> loads;
  for (int number = 0; number < value_count(kernel); ++number) {
    const ir::Value& value = kernel.values[number];
    if (value.is<ir::Load>() && contains(value.axes, axis) && (value.axes & source_axis_set) == 0)
      loads.push_back(number);
  }
  List<Shift> shifts(kernel.values.size());
  List<int> most_steps(kernel.values.size());
  for (const int load : loads) {
    Shift& shift = shifts[load] = {.leader = load};
    const ir::Affine& at = address_of(kernel, load);
    for (const int other : loads) {
      if (!differ_only_in_offset(kernel.values[load], kernel.values[other])) continue;
      const Index distance = at.offset - address_of(kernel, other).offset;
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
