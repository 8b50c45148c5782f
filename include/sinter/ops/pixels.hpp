// What the operators on images share. The last three axes are C, H, W or H, W, C; any before them are batch.
#pragma once

#include <sinter/ops/cast.hpp>
#include <sinter/ops/resize_options.hpp>
#include <sinter/ops/shape.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The axis of rows. Columns are the next.
inline int row_axis(const char* op, const Shape& shape, Layout layout) {
  if (shape.rank() < 3) {
    fail<ShapeError>(op, "shape {} has too few axes; an image needs at least {}", shape,
                     layout == Layout::nchw ? "C, H, W" : "H, W, C");
  }
  return shape.rank() - (layout == Layout::nchw ? 2 : 3);
}

/// The axis of channels, counted from the end.
constexpr int channel_axis_from_end(Layout layout) { return layout == Layout::nchw ? -3 : -1; }

inline void check_result_size(const char* op, Index height, Index width) {
  if (std::min(height, width) < 1 || std::max(height, width) > max_resize_extent) {
    fail<ArgumentError>(op, "height {} and width {} were asked for; both must be positive, and at most {}", height,
                        width, max_resize_extent);
  }
}

inline void check_image_size(const char* op, Index rows, Index columns) {
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > max_resize_extent) {
    fail<ShapeError>(op, "the image has height {} and width {}; both must be positive, and at most {}", rows, columns,
                     max_resize_extent);
  }
}

/// The type in which pixels of `X` are weighted: one that holds each of them exactly, or else `double`.
template <Array X, class T = Compute<ElementOf<X>>>
using RealFor = std::conditional_t<(std::same_as<T, float> || sizeof(T) < 4), float, double>;

/// The narrowest type of pixel for which a resample or a warp of `X` needs a compiled loop. Any expression may hide a
/// conversion from bytes, which plan/byte_sources.hpp takes out; a stored tensor of another type cannot.
template <Array X>
using NarrowestUnder = std::conditional_t<std::same_as<RealFor<X>, float> && (!Stored<X> || ArrayOf<X, std::uint8_t>),
                                          std::uint8_t, RealFor<X>>;

/// `weighted`, which is of `RealFor<X>`, as an image of the type of `X`. Integers round to nearest and saturate.
template <Array X, Array Weighted>
auto as_pixels(const char* op, const Weighted& weighted) {
  return leaf<ElementOf<X>>(defer(op, saturate_cast<Compute<ElementOf<X>>>(weighted)));
}

template <Integer T>
bool holds_exactly(double value) {
  const bool fits = value >= static_cast<double>(std::numeric_limits<T>::min()) &&
                    value < static_cast<double>(std::numeric_limits<T>::max()) + 1;
  return fits && static_cast<double>(static_cast<T>(value)) == value;
}

/// `x` with axes of extent 1 in front, up to `rank`.
inline Operand with_rank(const char* op, Operand x, int rank) {
  while (x->shape.rank() < rank) x = unsqueeze_window(op, *x, 0);
  return x;
}

/// The value of a constant border, as an input of a node on `image`.
template <class T>
Operand border_input(const char* op, T value, const Window& image) {
  return with_rank(op, filled<T>(op, value, {}, image.backend()), image.shape.rank());
}

}  // namespace sinter::inline SINTER_ABI::detail
