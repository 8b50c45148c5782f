// What follows from a kernel that has a row operation, under any schedule.
#pragma once

#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class RowSurvey {
 public:
  RowSurvey(const ir::Kernel& kernel, bool wide_indices)
      : operation(kernel.values[kernel.row_operation()]), kernel_(kernel), index_type_(wide_indices ? u64 : u32) {}

  [[nodiscard]] const ir::Value& input(int number) const { return kernel_.values[operation.inputs[number]]; }

  /// The type in which input `number` is held in registers, local memory and scratch memory: at least 32 bits.
  [[nodiscard]] LaneType held_type(int number) const {
    const LaneType type = computed(input(number).type);
    return bytes_of(type) < 4 ? Type::i32 : type;
  }

  /// Of what is sorted or summed. A scatter sorts coordinates, and `nonzero` sums ones.
  [[nodiscard]] LaneType item_type() const {
    return operation.is<ir::Scatter>() || operation.is<ir::Nonzero>() ? index_type_ : held_type(0);
  }

  /// Whether a sort moves each element's position with it.
  [[nodiscard]] bool carries_positions() const {
    return !operation.is<ir::Sort>() || kernel_.store_of_result(0) != nullptr;
  }

  /// The axes that number the rows which are sorted. Rows of a scatter that have the same indices share one sort.
  [[nodiscard]] AxisSet sorted_axes() const {
    return kept_axes(kernel_) & (operation.is<ir::Scatter>() ? input(ir::Scatter::indices).axes : ~AxisSet{0});
  }

  /// Whether neighbours in memory are in neighbouring rows.
  [[nodiscard]] bool is_crosswise() const { return !reduces_innermost(kernel_); }

  const ir::Value& operation;

 private:
  const ir::Kernel& kernel_;
  LaneType index_type_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
