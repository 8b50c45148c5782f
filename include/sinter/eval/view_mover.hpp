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
    common_backend(op, old.backend(), fresh.backend());
    if (old.shape != fresh.shape ||
        broadcast_strides(old, old.shape.rank()) != broadcast_strides(fresh, old.shape.rank())) {
      fail<ShapeError>(op, "the new tensor has shape {} and strides {}, but needs the old one's {} and {}", fresh.shape,
                       fresh.strides, old.shape, old.strides);
    }
  }

  /// Any other window is given back.
  Operand operator()(const Window& x) {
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

  [[nodiscard]] bool found() const { return found_; }

 private:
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
