// What the operators that work on whole rows share: their nodes, and results that have two parts.
#pragma once

#include <sinter/expr/operands.hpp>
#include <sinter/ops/shape.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// `shape`, with `extent` along `axis`.
inline Shape with_extent(const char* op, Shape shape, int axis, Index extent) {
  shape[axis] = extent;
  check_shape(op, shape);
  return shape;
}

/// The first result of a row operation.
[[gnu::noinline]] inline Operand row_node(const char* op, const ir::Operation& operation, Type type, const Shape& shape,
                                          const ir::NativeCode* code, std::span<const Operand> inputs) {
  const auto node = make_ref<LazyNode>(op, operation, type, shape, code);
  for (const Operand& input : inputs) node->read(op, input);
  return whole(node);
}

/// The second result of the operation whose first is `first`.
inline Operand second_result(const char* op, const Operand& first, Type type, const Shape& shape) {
  return row_node(op, ir::SecondResult{}, type, shape, nullptr, {&first, 1});
}

inline void check_ordered_length(const char* op, const Shape& shape, int axis) {
  if (shape[axis] > ir::longest_ordered_row) {
    fail<ShapeError>(op, "shape {} has {} elements along axis {}, but the limit is {}", shape, shape[axis], axis,
                     ir::longest_ordered_row);
  }
}

/// Positions along the last axis of an input, of which the first `count` are real. The others are that axis's length.
struct FoundIndices {
  Expression<Index, Input<Index, false>> indices, count;
};

/// What `operation` finds along the last axis of `inputs`, which have one shape. `role` names the capacity in errors.
[[gnu::noinline]] inline FoundIndices find_in_rows(const char* op, const ir::Operation& operation,
                                                   const ir::NativeCode* code, std::span<const Operand> inputs,
                                                   const char* role, Index capacity) {
  if (capacity < 0) fail<ArgumentError>(op, "{} is {}, but must be 0 or more", role, capacity);
  const Shape& shape = inputs[0]->shape;
  const int axis = shape.rank() - 1;
  Operand indices = row_node(op, operation, Type::i64, with_extent(op, shape, axis, capacity), code, inputs);
  Operand count = second_result(op, indices, Type::i64, with_extent(op, shape, axis, 1));
  if (inputs[0]->size == 0 || capacity == 0) {
    indices = filled<Index>(op, 0, indices->shape, indices->backend());
    count = filled<Index>(op, 0, count->shape, count->backend());
  }
  return {leaf<Index>(std::move(indices)), leaf<Index>(drop_axes(*count, axis_bit(axis)))};
}

}  // namespace sinter::inline SINTER_ABI::detail
