// Estimates the time that an element takes, for a choice of vectors and of a block along one more axis.
//
// A value that does not vary along the block's axis is computed once for all of its steps, and so is the element that
// shifted loads have in common. In `sum(w * x, -1)` with `w` in bytes, four bytes of `x` pass through the cache for
// each byte of `w`; a block of four rows leaves one.
#pragma once

#include <sinter/codegen/scheduling/traffic.hpp>
#include <sinter/codegen/related_loads.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Blocking {
  AxisSet vector_axes = 0;
  Index lanes = 1;
  /// -1 for no block.
  int axis = -1;
  Index steps = 1;
};

/// Times are in simple instructions.
class WorkEstimate {
 public:
  WorkEstimate(const ir::Kernel& kernel, const Traffic& traffic) : kernel_(kernel), traffic_(traffic) {
    for (int number = 0; number < value_count(kernel); ++number)
      fields_.push_back(kernel.values[number].is<ir::Load>() ? field_of(kernel, number).lanes : 1);
  }

  [[nodiscard]] double time(const Blocking& blocking) const {
    const auto lanes = static_cast<double>(blocking.lanes);
    const auto steps = static_cast<double>(blocking.steps);
    const std::vector<Shift> shifts = blocking.axis >= 0 ? shifts_along(kernel_, blocking.axis) : std::vector<Shift>{};
    // A work-item finds its place once, but lanes that run on into the next row each find their own.
    const double places = (kernel_.reduced == 0 ? kernel_.rank / lanes : 0) + std::popcount(blocking.vector_axes >> 1U & blocking.vector_axes);
    double work = places * cost_of_coordinate / steps;
    for (int number = 0; number < value_count(kernel_); ++number) {
      const ir::Value& value = kernel_.values[number];
      const bool is_shared = blocking.axis >= 0 && (!contains(value.axes, blocking.axis) || shifts[number].steps > 0);
      work += traffic_.repeats[number] * cost_of(value, blocking) / fields_[number] / (is_shared ? steps : 1);
    }
    if (blocking.axis >= 0) {
      const Index extent = kernel_.extents[blocking.axis];
      work *= static_cast<double>(ceil_div(extent, blocking.steps)) * steps / static_cast<double>(extent);
    }
    const double memory = traffic_.bytes_per_element * cost_of_byte;
    return std::max(work, memory) + exposed_share * std::min(work, memory);
  }

 private:
  /// Waiting for memory and computing overlap, but for this share of the shorter.
  static constexpr double exposed_share = 0.3;
  /// A division, and a multiplication for each address.
  static constexpr double cost_of_coordinate = 8;
  /// A load and its address. Besides, each byte between the loads of neighbouring work-items takes the first cache as
  /// long as an instruction, up to a line.
  static constexpr double cost_of_load = 3;
  static constexpr double word_bytes = 4;
  static constexpr double line_bytes = 128;
  /// The steps of a row that a work-item usually holds at once.
  static constexpr double usual_batch = 4;

  [[nodiscard]] double cost_of(const ir::Value& value, const Blocking& blocking) const {
    const auto lanes = static_cast<double>(blocking.lanes);
    double cost = value.is<ir::Load>() ? cost_of_loading(value, blocking)
                                       : static_cast<double>(ir::cost_of(value.operation));
    if ((value.axes & blocking.vector_axes) == 0 && !follows_concat(value)) cost /= lanes;
    if (kernel_.reduced == 0 || (value.axes & kernel_.reduced) != 0 || value.is<ir::Reduce>()) return cost;
    return (value.axes & source_axis_set) != 0 ? cost / usual_batch : 0;
  }

  /// Whether a value varies along a source axis that is not a nested reduction's, and so as a rule along the vectors.
  [[nodiscard]] bool follows_concat(const ir::Value& value) const {
    return (value.axes & source_axis_set & ~traffic_.nested_axes) != 0;
  }

  [[nodiscard]] double cost_of_loading(const ir::Value& load, const Blocking& blocking) const {
    const ir::Affine& at = load.address()->at;
    const auto lanes = static_cast<double>(blocking.lanes);
    const double vector_bytes = lanes * bytes_of(load.type);
    const bool contiguous = is_contiguous(kernel_, at, blocking.vector_axes);
    if (follows_concat(load) || (contiguous && is_aligned(at, blocking.vector_axes, blocking.lanes)))
      return (cost_of_load + vector_bytes * std::max(vector_bytes / full_load_bytes, 1.0)) / lanes;
    const auto stride = static_cast<double>(kernel_.rank == 0 ? 0 : std::abs(at.strides[kernel_.rank - 1]));
    return cost_of_load + std::clamp(stride * vector_bytes, word_bytes, line_bytes);
  }

  const ir::Kernel& kernel_;
  const Traffic& traffic_;
  /// For each value, how many share its load.
  std::vector<int> fields_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
