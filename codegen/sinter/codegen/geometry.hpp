// The sizes that follow from a scheduled graph: launches, scratch memory and kernel arguments.
#pragma once

#include <algorithm>
#include <bit>
#include <sinter/codegen/graph.hpp>

namespace sinter::codegen {

/// The steps that work-items take along `axis`. The innermost vector axis stands for them all.
inline Number steps_along(const Graph& graph, int axis) {
  const Schedule& schedule = graph.schedule;
  if (has(schedule.vector_axes, axis))
    return axis == schedule.rank - 1 ? ceil_div(graph.count(schedule.vector_axes), schedule.width) : 1;
  return axis == schedule.repeat_axis ? ceil_div(graph.extents[axis], schedule.unroll) : graph.extents[axis];
}

/// As `steps_along`, in whole tiles if there are any.
inline Number tiles_along(const Graph& graph, int axis) {
  const Schedule& schedule = graph.schedule;
  const Number tile = axis == schedule.rank - 1 ? graph.columns : axis == schedule.repeat_axis ? graph.lanes : 1;
  return ceil_div(steps_along(graph, axis), schedule.tiled ? tile : 1);
}

inline Number steps_over(const Graph& graph, AxisSet axes) {
  Number steps = 1;
  for (int axis = 0; axis < graph.schedule.rank; ++axis) steps *= has(axes, axis) ? tiles_along(graph, axis) : 1;
  return steps;
}

inline Number strip_count(const Graph& graph) {
  return ceil_div(steps_over(graph, graph.schedule.reduced), graph.strip_length);
}

inline Number group_count(const Graph& graph, int pass) {
  const Schedule& schedule = graph.schedule;
  const Number items = steps_over(graph, schedule.outer());
  if (schedule.reduced == 0) return schedule.tiled ? items : ceil_div(items, schedule.group);
  const Number for_each_row = pass < schedule.levels    ? graph.segments
                              : pass == schedule.levels ? 1
                                                        : strip_count(graph);
  return ceil_div(items, graph.columns) * for_each_row;
}

/// The numbers that a partial result of a reduction consists of.
constexpr int partial_size(Reducer reducer) {
  return reducer == Reducer::moments ? 3 : reducer >= Reducer::argmax ? 2 : 1;
}

/// The lanes of one row's result.
inline int result_width(const Schedule& schedule) { return schedule.by_rows() ? 1 : schedule.width; }

/// Room for any one number of a partial result.
inline int partial_bytes(const Pattern& pattern) {
  int bytes = pattern.schedule.wide ? 8 : 4;
  for (const Form& form : pattern.values) {
    if (form.kind == Kind::reduce) bytes = std::max(bytes, size_of(pattern.values[pattern.input(form, 0)].type));
  }
  return bytes * result_width(pattern.schedule);
}

/// Scratch memory is one plane for each number of each reduction. This is the first plane of value `index`.
inline int first_plane(const Pattern& pattern, std::size_t index) {
  int planes = 0;
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    if (pattern.values[earlier].kind == Kind::reduce) planes += partial_size(pattern.values[earlier].reducer);
  }
  return planes;
}

/// A plane has room for every segment of every row, and for the merged result as one segment more.
inline Number plane_bytes(const Graph& graph) {
  return steps_over(graph, graph.schedule.outer()) * (graph.segments + 1) * partial_bytes(graph);
}

inline Number scratch_bytes(const Graph& graph) {
  return graph.schedule.split ? plane_bytes(graph) * first_plane(graph, graph.values.size()) : 0;
}

/// What a kernel argument holds. `value` and `index` say whose, and which.
struct Argument {
  // clang-format off
  enum class What : std::uint8_t {
    // The caller supplies these.
    buffer, scratch, tap_indices, tap_weights, parameter, constant,
    // `number_for` gives these.
    offset, stride, start, step, taps, value_extent, extent, steps, tiles, vector_extent, outer_steps, row_steps,
    row_length, columns, lanes, segments, segment_length, strips, strip_length, plane_bytes,
  };
  // clang-format on
  /// A 32-bit n below 2^31 over the number is `(mul_hi(n, multiplier) + n) >> shift`.
  enum class Part : std::uint8_t { itself, multiplier, shift };

  What what;
  int value = 0;
  int index = 0;
  Part part = Part::itself;
  /// Of a scalar, or of the elements of a buffer.
  Type type = Type::u32;
};

inline Number quantity_for(const Graph& graph, const Argument& argument) {
  using What = Argument::What;
  const Numbers& numbers = graph.numbers[argument.value];
  const Schedule& schedule = graph.schedule;
  // clang-format off
  switch (argument.what) {
    case What::offset: return numbers.offset;
    case What::stride: return numbers.strides[argument.index];
    case What::start: return numbers.starts[argument.index];
    case What::step: return numbers.steps[argument.index];
    case What::taps: return numbers.taps[argument.index];
    case What::value_extent: return numbers.extents[argument.index];
    case What::extent: return graph.extents[argument.index];
    case What::steps: return steps_along(graph, argument.index);
    case What::tiles: return tiles_along(graph, argument.index);
    case What::vector_extent: return graph.count(schedule.vector_axes);
    case What::outer_steps: return steps_over(graph, schedule.outer());
    case What::row_steps: return steps_over(graph, schedule.reduced);
    case What::row_length: return graph.count(schedule.reduced);
    case What::columns: return graph.columns;
    case What::lanes: return graph.lanes;
    case What::segments: return graph.segments;
    case What::segment_length: return graph.segment_length;
    case What::strips: return strip_count(graph);
    case What::strip_length: return graph.strip_length;
    default: return plane_bytes(graph);
  }
  // clang-format on
}

/// The bits of an index argument. Negative numbers wrap, as the kernel's unsigned arithmetic does.
inline std::uint64_t number_for(const Graph& graph, const Argument& argument) {
  const auto number = static_cast<std::uint64_t>(quantity_for(graph, argument));
  if (argument.part == Argument::Part::itself) return size_of(argument.type) == 8 ? number : number & 0xFFFFFFFFU;
  const auto shift = static_cast<std::uint64_t>(std::bit_width(number - 1));
  return argument.part == Argument::Part::shift ? shift
                                                : ((((std::uint64_t{1} << shift) - number) << 32U) / number) + 1;
}

}  // namespace sinter::codegen
