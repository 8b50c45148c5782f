// Moves the views in a Plan to other memory.
#pragma once

#include <sinter/core/rewindow.hpp>
#include <sinter/plan/overlap.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Gives, for a window on the memory of `old`, the same window on that of `fresh`.
class ViewMover {
 public:
  static constexpr const char* op = "Plan::replace";

  ViewMover(const Window& old, const Window& fresh) : old_(old), fresh_(fresh) {
    if (old.type != fresh.type)
      fail<ArgumentError>(op, "the new tensor is {}, but the old one is {}", fresh.type, old.type);
    if (old.motion || fresh.motion)
      fail<ArgumentError>(op, "a view at a Parameter has no fixed address; name the tensor that it is selected from");
    common_backend(op, old.backend(), fresh.backend());
    if (old.shape != fresh.shape ||
        broadcast_strides(old, old.shape.rank()) != broadcast_strides(fresh, old.shape.rank())) {
      fail<ShapeError>(op, "the new tensor has shape {} and strides {}, but needs the old one's {} and {}", fresh.shape,
                       fresh.strides, old.shape, old.strides);
    }
  }

  /// Any other window is given back.
  Operand operator()(const Window& x) {
    if (!x.motion) return moved(x);
    const Operand before = swept(x);
    const Operand after = moved(*before);
    if (after.get() == before.get()) return Operand(&x);
    return make_ref<const Window>(after->source, x.type, after->offset, x.shape, x.strides, x.motion);
  }

  [[nodiscard]] bool found() const { return found_; }

 private:
  /// All the elements that `x` has at any position. It starts where `x` does.
  static Operand swept(const Window& x) {
    Shape shape;
    Strides strides;
    const auto add_axis = [&](Index extent, Index stride) {
      if (extent == 1) return;
      if (shape.rank() == max_rank)
        fail<ShapeError>(op, "a view of shape {} has more than {} axes, with those that it moves along", x.shape,
                         max_rank);
      shape.push_back(extent);
      strides.push_back(stride);
    };
    for (const Motion* motion = x.motion.get(); motion != nullptr; motion = motion->earlier.get())
      add_axis(motion->position->extent(), std::min(motion->stride, -motion->stride));
    for (int axis = 0; axis < x.shape.rank(); ++axis) add_axis(x.shape[axis], x.strides[axis]);
    return make_window(x.source, x.type, x.offset, shape, strides);
  }

  Operand moved(const Window& x) {
    if (!is_named(x)) return Operand(&x);
    found_ = true;
    if (x.size == 0) return Operand(&x);
    const Index first_byte =
        byte_address(x, x.offset) - byte_address(old_, old_.offset) + byte_address(fresh_, fresh_.offset);
    const Index distance = first_byte - static_cast<Index>(fresh_.storage().origin);
    if (!lies_in(fresh_.storage(), x, first_byte) || distance % size_of(x.type) != 0) {
      fail<ArgumentError>(op, "the plan has a view of shape {} on the old storage that would lie outside the new one",
                          x.shape);
    }
    return make_window(fresh_.source, x.type, distance / size_of(x.type), x.shape, x.strides);
  }

  static bool lies_in(const Storage& storage, const Window& x, Index first_byte) {
    const Span span = span_of(x.shape, x.strides);
    const Index distance = first_byte - static_cast<Index>(storage.origin);
    return distance + span.first * size_of(x.type) >= 0 && distance + span.last * size_of(x.type) <= storage.bytes;
  }

  /// Each `wrap` makes a storage of its own, so a view is also recognized by reading only elements of the old one.
  [[nodiscard]] bool is_named(const Window& x) const {
    if (x.source.get() == old_.source.get()) return true;
    if (x.size == 0 || x.storage().space != old_.storage().space) return false;
    if (!lies_in(old_.storage(), x, byte_address(x, x.offset)) || !may_overlap(x, old_)) return false;
    if (lies_within(x, old_)) return true;
    fail<ArgumentError>(
        op,
        "the plan has a view of shape {} that lies only partly in the old one, of shape {}; name a view "
        "that holds all of it",
        x.shape, old_.shape);
  }

  const Window& old_;
  const Window& fresh_;
  bool found_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail
