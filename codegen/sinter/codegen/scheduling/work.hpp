// Estimates the time that an element takes, for a choice of vectors and of a block along one more axis.
//
// A value that does not vary along the block's axis is computed once for all of its steps, and so is the element that
// shifted loads have in common. In `sum(w * x, -1)` with `w` in bytes, four bytes of `x` pass through the cache for
// each byte of `w`; a block of four rows leaves one.
#pragma once

#include <sinter/codegen/related_loads.hpp>
#include <sinter/codegen/scheduling/traffic.hpp>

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

  /// The time of one element. Arithmetic, the first cache and memory work in parallel, so the busiest counts in full
  /// and the others in part.
  [[nodiscard]] double time(const Blocking& blocking) const {
    const auto steps = static_cast<double>(blocking.steps);
    const List<Shift> shifts = blocking.axis >= 0 ? shifts_along(kernel_, blocking.axis) : List<Shift>{};
    // A work-item finds its place once, but lanes that run on into the next row each find their own.
    const double places = kernel_.reduced == 0 ? kernel_.rank / static_cast<double>(blocking.lanes) : 0;
    double computing = (places + std::max(std::popcount(blocking.vector_axes) - 1, 0)) * cost_of_coordinate / steps;
    double fetching = 0;
    for (int number = 0; number < value_count(kernel_); ++number) {
      const ir::Value& value = kernel_.values[number];
      const bool is_shared = blocking.axis >= 0 && (!contains(value.axes, blocking.axis) || shifts[number].steps > 0);
      const double times =
          traffic_.repeats[number] * share_of(value, blocking) / fields_[number] / (is_shared ? steps : 1);
      const Costs costs = costs_of(value, blocking);
      computing += times * costs.instructions;
      fetching += times * costs.cache_bytes;
    }
    // The last block may reach past the end.
    const Index extent = blocking.axis >= 0 ? kernel_.extents[blocking.axis] : 1;
    const double excess = static_cast<double>(ceil_div(extent, blocking.steps)) * steps / static_cast<double>(extent);
    const double memory = std::max(traffic_.bytes_per_element, torn_bytes(blocking) * slowdown_if_torn) * cost_of_byte;
    const double longest = std::max({computing * excess, fetching * excess, memory});
    return longest + exposed_share * ((computing + fetching) * excess + memory - longest);
  }

 private:
  /// A byte takes the first cache as long as an instruction takes. The bytes between the loads of neighbouring
  /// work-items count too, up to a line.
  struct Costs {
    double instructions = 0;
    double cache_bytes = 0;
  };

  /// Of the time that the less busy parts take, the share that the busiest does not hide.
  static constexpr double exposed_share = 0.3;
  /// For stores whose runs start or end within a sector of memory.
  static constexpr double slowdown_if_torn = 1.5;
  /// Finding one coordinate takes a division, and then a multiplication for each address.
  static constexpr double cost_of_coordinate = 8;
  /// A load and the arithmetic for its address.
  static constexpr double cost_of_load = 3;
  /// The steps of a row that a work-item usually holds at once.
  static constexpr double usual_batch = 4;

  [[nodiscard]] double torn_bytes(const Blocking& blocking) const {
    const AxisSet axes = blocking.vector_axes | axis_or_none(kernel_.rank - 1);
    double bytes = 0;
    for (const MemoryOperand& store : traffic_.operands) {
      if (store.is_store && store.is_streamed && !is_aligned(*store.at, axes, full_load_bytes / store.element_bytes))
        bytes += store.element_bytes;
    }
    return bytes;
  }

  /// How often a value is computed for each element, apart from blocks and nested reductions.
  [[nodiscard]] double share_of(const ir::Value& value, const Blocking& blocking) const {
    const bool has_lanes = (value.axes & blocking.vector_axes) != 0 || is_gathered(value);
    const double share = has_lanes ? 1 : 1 / static_cast<double>(blocking.lanes);
    if (kernel_.reduced == 0 || (value.axes & kernel_.reduced) != 0 || value.is<ir::Reduce>()) return share;
    return (value.axes & source_axis_set) != 0 ? share / usual_batch : 0;
  }

  /// Whether it varies along a source axis other than a nested reduction's, and so as a rule along the vectors.
  [[nodiscard]] bool is_gathered(const ir::Value& value) const {
    return (value.axes & source_axis_set & ~traffic_.nested_axes) != 0;
  }

  [[nodiscard]] Costs costs_of(const ir::Value& value, const Blocking& blocking) const {
    if (!value.is<ir::Load>()) return {static_cast<double>(ir::cost_of(value.operation))};
    const ir::Affine& at = value.address()->at;
    const auto lanes = static_cast<double>(blocking.lanes);
    const double vector_bytes = lanes * bytes_of(value.type);
    const bool contiguous = is_contiguous(kernel_, at, blocking.vector_axes);
    if (is_gathered(value) || (contiguous && is_aligned(at, blocking.vector_axes, blocking.lanes)))
      return {cost_of_load / lanes, bytes_of(value.type) * std::max(vector_bytes / full_load_bytes, 1.0)};
    const auto stride = static_cast<double>(kernel_.rank == 0 ? 0 : std::abs(at.strides[kernel_.rank - 1]));
    return {cost_of_load, std::clamp<double>(stride * vector_bytes, word_bytes, line_bytes)};
  }

  const ir::Kernel& kernel_;
  const Traffic& traffic_;
  /// For each value, how many share its load.
  List<int> fields_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
