// What changes from one run to the next with no new plan: the values of parameters, and the views that they move.
#pragma once

#include <atomic>
#include <sinter/core/element.hpp>
#include <sinter/core/storage.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The value of a `Parameter`.
struct ParameterCell : Source {
  template <Element T>
  explicit ParameterCell(T initial) : Source(Kind::parameter, nullptr), type(type_of<T>), value(Scalar(initial)) {}

  /// What a run of `op` that starts now is to use.
  [[nodiscard]] virtual Scalar read(const char* /*op*/) const { return value.load(std::memory_order_relaxed); }

  Type type;
  std::atomic<Scalar> value;
};

/// A `Parameter<Index>` as a position along an axis. Its own `value` stays 0, which planning may use.
struct PositionCell final : ParameterCell {
  PositionCell(Ref<const ParameterCell> given, const Shape& extents, int along)
      : ParameterCell(Index{0}), parameter(std::move(given)), shape(extents), axis(along) {}

  [[nodiscard]] Index extent() const { return shape[axis]; }

  /// From 0 to `extent() - 1`.
  [[nodiscard]] Scalar read(const char* op) const override {
    const auto position = parameter->read(op).as<Index>();
    if (position < -extent() || position >= extent()) {
      fail<ArgumentError>(op, "select's position is {}, but axis {} of shape {} needs one from {} to {}", position,
                          axis, shape, -extent(), extent() - 1);
    }
    return Scalar(position < 0 ? position + extent() : position);
  }

  Ref<const ParameterCell> parameter;
  Shape shape;
  int axis;
};

/// How a window on storage moves with a position, and with those of any earlier selections.
///
/// The window's own offset is the highest that it can have, so a kernel that is planned for that one has indices that
/// are wide enough for all. For `select(x, 0, p)` of shape [4, 8], the offset is 24, and p = 1 shifts it by -16.
struct Motion final : Counted {
  Motion(Ref<const PositionCell> by, Index step, Ref<const Motion> before)
      : position(std::move(by)), stride(step), earlier(std::move(before)) {}

  /// How far the highest offset lies past that of position 0.
  [[nodiscard]] Index rise() const { return std::max<Index>(stride, 0) * (position->extent() - 1); }

  /// What the present positions add to the window's offset, in elements. It is never above 0.
  [[nodiscard]] [[gnu::noinline]] Index shift(const char* op) const {
    Index total = 0;
    for (const Motion* each = this; each != nullptr; each = each->earlier.get())
      total += each->position->read(op).as<Index>() * each->stride - each->rise();
    return total;
  }

  /// Has every bit that a stride has, so any power of two that divides it divides every shift.
  [[nodiscard]] Index drift() const { return stride | (earlier ? earlier->drift() : 0); }

  Ref<const PositionCell> position;
  Index stride;
  Ref<const Motion> earlier;
};

/// Whether two motions, which may be null, always give the same shift.
inline bool move_together(const Motion* a, const Motion* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->position->parameter.get() == b->position->parameter.get() && a->stride == b->stride &&
         a->position->extent() == b->position->extent() && move_together(a->earlier.get(), b->earlier.get());
}

}  // namespace sinter::inline SINTER_ABI::detail
