// Puts a kernel's axes in memory order, and runs together those that no operand tells apart.
#pragma once

#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Calls `visit` with every address of a kernel.
template <OneOf<ir::Kernel, const ir::Kernel> AnyKernel, class Visit>
void for_each_affine(AnyKernel& kernel, Visit visit) {
  for (auto& store : kernel.stores) visit(store.address.at);
  for (auto& value : kernel.values) {
    if (auto* const address = get_if<ir::Address>(&value.placement)) visit(address->at);
  }
}

/// Where a value is along its own gathered axes; empty unless it is a gather.
template <OneOf<ir::Value, const ir::Value> AnyValue>
auto positions_of(AnyValue& value) {
  auto* const gather = get_if<ir::SourceAxes>(&value.placement);
  return std::span(gather != nullptr ? gather->positions.data() : nullptr,
                   gather != nullptr ? gather->positions.size() : 0);
}

/// Decides which of two axes should be the outer one.
class AxisOrder {
 public:
  /// `by_rows` if the back end computes an image a row at a time, and the kernel has no row operation.
  AxisOrder(const ir::Kernel& kernel, bool by_rows) : kernel_(kernel), by_rows_(by_rows) {
    for (int axis = 0; axis < max_rank; ++axis) stand_in_[axis] = axis;
    // A gathered axis has no strides of its own, but walks through memory as the source axis behind it does.
    for (auto value = kernel.values.rbegin(); value != kernel.values.rend(); ++value) {
      for (int k = 0; const ir::Position& position : positions_of(*value)) {
        std::replace(stand_in_.begin(), stand_in_.end(), position.axis, value->source_axes()->first + k++);
      }
    }
  }

  /// Positive if `a` should be outside `b`, negative if inside, and 0 if no operand moves along both. A reduction
  /// follows an image that is made a row at a time, or else its largest operand. Any other kernel follows its output.
  [[nodiscard, gnu::noinline]] Index compare(int a, int b) const {
    for (const ir::Value& value : kernel_.values) {
      if (!by_rows_ || kernel_.reduced == 0 || !(value.is<ir::Resample>() || value.is<ir::Stencil>())) continue;
      const auto& [rows, columns] = value.source_axes()->positions;
      if (rows.axis == a && columns.axis == b) return 1;
      if (rows.axis == b && columns.axis == a) return -1;
    }
    const auto in_output = [&](int axis) {
      return kernel_.has_row_operation() && contains(kernel_.reduced, axis) ? ir::result_axis : axis;
    };
    Index verdict = compare(kernel_.stores[0].address.at, in_output(a), in_output(b));
    int most_axes = 0;
    for (const ir::Value& value : kernel_.values) {
      if (kernel_.reduced == 0 || !value.is<ir::Load>()) continue;
      const Index opinion = compare(value.address()->at, stand_in_[a], stand_in_[b]);
      const int axes = std::popcount(value.address()->at.axes());
      if (opinion == 0 || axes <= most_axes) continue;
      verdict = opinion;
      most_axes = axes;
    }
    return verdict;
  }

 private:
  static Index compare(const ir::Affine& at, int a, int b) {
    const Index first = at.strides[a];
    const Index second = at.strides[b];
    return first == 0 || second == 0 ? 0 : std::max(first, -first) - std::max(second, -second);
  }

  const ir::Kernel& kernel_;
  bool by_rows_;
  std::array<int, max_rank> stand_in_{};
};

inline bool can_merge(const ir::Kernel& kernel, int outer, int inner) {
  // A warp's rows and columns stay apart: a block of outputs reads neighbouring pixels, and a long run does not.
  constexpr Index shortest_warped_row = 32;
  bool even = contains(kernel.reduced, outer) == contains(kernel.reduced, inner);
  for_each_affine(kernel, [&](const ir::Affine& at) {
    even = even && at.strides[outer] == at.strides[inner] * kernel.extents[inner];
  });
  for (const ir::Value& value : kernel.values) {
    even = even && !(value.is<ir::Warp>() && kernel.extents[inner] >= shortest_warped_row);
    for (const ir::Position& position : positions_of(value))
      even = even && position.axis != outer && position.axis != inner;
  }
  return even;
}

/// Makes old axis `order[k]` axis k, and drops the axes that are not named.
[[gnu::noinline]] inline void renumber_axes(ir::Kernel& kernel, const std::array<int, max_rank>& order, int rank) {
  const auto reorder = [&](Index * entries) __attribute__((noinline)) {
    std::array<Index, max_rank> reordered{};
    for (int axis = 0; axis < rank; ++axis) reordered[axis] = entries[order[axis]];
    std::copy(reordered.begin(), reordered.end(), entries);
  };
  reorder(kernel.extents.data());
  for_each_affine(kernel, [&](ir::Affine& at) { reorder(at.strides.data()); });
  std::array<int, max_rank> renamed{};
  AxisSet reduced = 0;
  for (int axis = 0; axis < rank; ++axis) {
    renamed[order[axis]] = axis;
    reduced |= contains(kernel.reduced, order[axis]) ? axis_bit(axis) : 0;
  }
  for (ir::Value& value : kernel.values) {
    for (ir::Position& position : positions_of(value)) {
      if (position.axis >= 0 && position.axis < max_rank) position.axis = renamed[position.axis];
    }
  }
  kernel.rank = rank;
  kernel.reduced = reduced;
}

inline void find_varying_axes(ir::Kernel& kernel) {
  for (ir::Value& value : kernel.values) {
    value.axes = value.address() != nullptr ? value.address()->at.axes() : 0;
    for (const int input : value.inputs) value.axes |= kernel.values[input].axes;
    if (value.is<ir::Reduce>()) value.axes = first_axes(kernel.rank) & ~kernel.reduced;
    if (ir::is_row_operation(value.operation)) value.axes = first_axes(kernel.rank);
    if (value.source_axes() != nullptr) value.axes &= first_axes(value.source_axes()->first);
    for (const ir::Position& position : positions_of(value))
      value.axes |= position.axis >= 0 ? axis_bit(position.axis) : 0;
  }
}

/// Reverses each reduced axis along which all memory is read backwards, unless an argmax or a gather depends on
/// positions along it.
inline void walk_forwards(ir::Kernel& kernel) {
  AxisSet free = kernel.reduced;
  for (const ir::Value& value : kernel.values) {
    const auto* const reduce = value.find<ir::Reduce>();
    if (reduce != nullptr && reduce->reads().sees_coordinate) return;
    for (const ir::Position& position : positions_of(value))
      free &= position.axis >= 0 ? ~axis_bit(position.axis) : free;
  }
  for (int axis = 0; axis < kernel.rank; ++axis) {
    bool is_backwards = contains(free, axis);
    for_each_affine(kernel, [&](const ir::Affine& at) { is_backwards = is_backwards && at.strides[axis] <= 0; });
    if (!is_backwards) continue;
    for_each_affine(kernel, [&](ir::Affine& at) {
      at.offset += at.strides[axis] * (kernel.extents[axis] - 1);
      at.strides[axis] *= -1;
    });
  }
}

/// `by_rows` is as for `AxisOrder`.
[[gnu::noinline]] inline void arrange(ir::Kernel& kernel, bool by_rows) {
  if (by_rows) walk_forwards(kernel);
  const AxisOrder preference(kernel, by_rows);
  std::array<int, max_rank> order{};
  for (int axis = 0; axis < kernel.rank; ++axis) {
    int place = axis;
    for (int earlier = axis - 1; earlier >= 0; --earlier) {
      const Index verdict = preference.compare(axis, order[earlier]);
      if (verdict < 0) break;
      if (verdict > 0) place = earlier;
    }
    for (int later = axis; later > place; --later) order[later] = order[later - 1];
    order[place] = axis;
  }

  int rank = 0;
  for (int next = 0; next < kernel.rank; ++next) {
    const int axis = order[next];
    if (rank > 0 && can_merge(kernel, order[rank - 1], axis)) kernel.extents[axis] *= kernel.extents[order[--rank]];
    order[rank++] = axis;
  }
  renumber_axes(kernel, order, rank);
  find_varying_axes(kernel);
}

}  // namespace sinter::inline SINTER_ABI::detail
