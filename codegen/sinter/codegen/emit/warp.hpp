// A warp: its image is emitted once for each tap, so whatever produces that is computed only where it is read.
#pragma once

#include <sinter/codegen/emit/values.hpp>
#include <sinter/ir/warp_taps.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

template <int Count>
Term lower_warp_with(Values& values, int number, const ir::Warp& warp, Point& point) {
  const ir::Value& value = values.kernel.values[number];
  const LaneType type = computed(value.type);
  const auto taps_along = [&](int k) {
    const Term position = values.input(number, ir::Warp::first_position + k, point);
    const Term extent = convert(Type::i32, values.index.of_value(Argument::What::sources, number, k));
    return ir::warp_taps<Count>(cast(Count == 1 ? position.type : type, position), extent, warp.border);
  };
  const auto rows = taps_along(0);
  const auto columns = taps_along(1);
  const auto input_at = [&](int k, int row, int column) {
    return cast(type, values.gathered_input(number, k, point, rows.places[row], columns.places[column]));
  };
  const Term outside = ir::weight_of_border(rows.outside, columns.outside);
  const Term border_value = input_at(ir::Warp::border_input, 0, 0);
  if (Count == 1) return select(equal(outside, 0), input_at(0, 0, 0), border_value);

  const auto unless_ignored = [](Term sample, Term weight) {
    return select(equal(weight, 0), number_like(weight, 0), sample);
  };
  const bool is_always_finite = !is_float(values.kernel.values[value.inputs[0]].type);
  Term total = unless_ignored(border_value, outside) * outside;
  for (int row = 0; row < Count; ++row) {
    for (int column = 0; column < Count; ++column) {
      const Term weight = rows.weights[row] * columns.weights[column];
      const Term sample = input_at(0, row, column);
      total = multiply_add(is_always_finite ? sample : unless_ignored(sample, weight), weight, total);
    }
  }
  return total;
}

inline Term lower_warp(Values& values, int number, const ir::Warp& warp, Point& point) {
  const auto lower = warp.taps == 1 ? lower_warp_with<1> : warp.taps == 2 ? lower_warp_with<2> : lower_warp_with<4>;
  return lower(values, number, warp, point);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
