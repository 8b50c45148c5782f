// resize, crop and letterbox. The last three axes are C, H, W or H, W, C; any before them are batch.
#pragma once

#include <sinter/ops/cast.hpp>
#include <sinter/ops/joining.hpp>
#include <sinter/ops/resize_options.hpp>

namespace sinter::inline SINTER_ABI {

struct CropOptions {
  Index top = 0;
  Index left = 0;
  Index height = 0;
  Index width = 0;
};

struct LetterboxOptions {
  Index height = 0;
  Index width = 0;
  double fill = 114;
};

/// Source point (y, x) lands at (top + y * scale, left + x * scale). Both are measured from a corner, not from the
/// centre of the first pixel.
struct LetterboxGeometry {
  double scale = 1;
  Index top = 0;
  Index left = 0;
};

namespace detail {

/// The axis of rows. Columns are the next.
inline int row_axis(const char* op, const Shape& shape, Layout layout) {
  if (shape.rank() < 3) {
    fail<ShapeError>(op, "shape {} has too few axes; an image needs at least {}", shape,
                     layout == Layout::nchw ? "C, H, W" : "H, W, C");
  }
  return shape.rank() - (layout == Layout::nchw ? 2 : 3);
}

inline void check_resize_sizes(const char* op, Index rows, Index columns, Index height, Index width) {
  if (std::min(height, width) < 1 || std::max(height, width) > max_resize_extent) {
    fail<ArgumentError>(op, "height {} and width {} were asked for; both must be positive, and at most {}", height,
                        width, max_resize_extent);
  }
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > max_resize_extent) {
    fail<ShapeError>(op, "the image has height {} and width {}; both must be positive, and at most {}", rows, columns,
                     max_resize_extent);
  }
}

/// Both axes of a resize, with the options checked and simplified.
struct Resampling {
  Resampling(const char* op_name, const Shape& shape, int rows, const ResizeOptions& options)
      : op(op_name), axis(rows) {
    check_resize_sizes(op, shape[axis], shape[axis + 1], options.height, options.width);
    Interpolation interpolation = options.interpolation;
    const bool filters = interpolation == Interpolation::bilinear || interpolation == Interpolation::bicubic;
    if (options.antialias && (!filters || options.sampling != Sampling::center)) {
      fail<ArgumentError>(op,
                          "antialias was asked for; it needs bilinear or bicubic interpolation and Sampling::center");
    }
    if (interpolation == Interpolation::area && options.height >= shape[axis] && options.width >= shape[axis + 1]) {
      interpolation = Interpolation::nearest;
    }
    const Index margin = filters && !options.antialias && options.border == Border::constant ? 1 : 0;
    requests = {{{shape[axis], options.height, interpolation, options.sampling, options.antialias, margin},
                 {shape[axis + 1], options.width, interpolation, options.sampling, options.antialias, margin}}};
  }

  [[nodiscard]] bool copies() const { return requests[0].interpolation == Interpolation::nearest; }
  [[nodiscard]] Index margin() const { return requests[0].margin; }

  [[nodiscard]] Operand of(Operand source, const ir::NativeCode* code) const {
    Shape shape = source->shape;
    shape[axis] = requests[0].outputs;
    shape[axis + 1] = requests[1].outputs;
    check_shape(op, shape);
    const auto node = make_ref<LazyNode>(op, ir::Resample{}, source->type, shape, code);
    node->read(op, std::move(source));
    with_host_memory(op, shape, [&] {
      node->tables = {taps_for(requests[0], node->has_data), taps_for(requests[1], node->has_data)};
    });
    node->operation = ir::Resample{axis, {*node->tables[0], *node->tables[1]}};
    return whole(node);
  }

  /// A template only so that its step is compiled where it is used.
  template <class Kind = ir::Resample>
  [[nodiscard]] Operand nearest(Operand source) const {
    return of(std::move(source), native_code<Kind>());
  }

  const char* op;
  int axis;
  std::array<TapsRequest, 2> requests;
};

template <class Real, Array X>
Operand interpolate(const Resampling& resampling, const X& x, double border_value) {
  const char* op = resampling.op;
  const Index margin = resampling.margin();
  Operand source = defer(op, convert<Real>(op, x));
  for (int axis = resampling.axis; margin != 0 && axis < resampling.axis + 2; ++axis) {
    source = pad_window(op, source, axis, margin, margin, checked_scalar<Real>(op, border_value));
  }
  // The planner has a resample read bytes directly wherever it finds them underneath, which in a stored tensor of
  // another type it cannot.
  constexpr bool may_find_bytes = std::same_as<Real, float> && (!Stored<X> || ArrayOf<X, std::uint8_t>);
  using Narrowest = std::conditional_t<may_find_bytes, std::uint8_t, Real>;
  return resampling.of(std::move(source), native_code<ir::Resample, Narrowest, Real>());
}

template <Array X>
Operand resize_window(const char* op, const X& x, int axis, const ResizeOptions& options) {
  using T = Compute<ElementOf<X>>;
  using Real = std::conditional_t<(std::same_as<T, float> || sizeof(T) < 4), float, double>;
  check_operands<Takes::numbers, T>();
  const Resampling resampling(op, x.shape(), axis, options);
  if (resampling.copies()) return resampling.nearest(defer(op, x));
  return defer(op, saturate_cast<T>(leaf<Real>(interpolate<Real>(resampling, x, options.border_value))));
}

/// How `letterbox` resizes an image.
struct LetterboxFit {
  double scale;
  ResizeOptions size;
};

/// Ultralytics' arithmetic, in `double` and with ties to even, since a model expects the rows that it was trained on.
inline LetterboxFit letterbox_fit(const char* op, Index height, Index width, const LetterboxOptions& box) {
  check_resize_sizes(op, height, width, box.height, box.width);
  return in_default_float_mode([&] {
    const double scale = std::min(static_cast<double>(box.height) / static_cast<double>(height),
                                  static_cast<double>(box.width) / static_cast<double>(width));
    const auto scaled = [scale](Index extent) {
      return std::max<Index>(__builtin_llrint(static_cast<double>(extent) * scale), 1);
    };
    return LetterboxFit{scale, {.height = scaled(height), .width = scaled(width)}};
  });
}

template <class T>
T checked_fill(const char* op, double fill) {
  if constexpr (Integer<T>) {
    const bool fits = fill >= static_cast<double>(std::numeric_limits<T>::min()) &&
                      fill < static_cast<double>(std::numeric_limits<T>::max()) + 1;
    if (!fits || static_cast<double>(static_cast<T>(fill)) != fill) {
      fail<ArgumentError>(op, "the fill is {}, but must be a whole number that {} can hold", fill, type_of<T>);
    }
  }
  return checked_scalar<T>(op, fill);
}

}  // namespace detail

/// `x` resampled to `options.height` by `options.width`. The result has the type of `x`: integers round to nearest and
/// saturate, so resize `cast<float>(x)` to keep fractions.
template <detail::Array X>
auto resize(const X& x, Layout layout, const ResizeOptions& options) {
  using namespace detail;
  return leaf<ElementOf<X>>(resize_window("resize", x, row_axis("resize", x.shape(), layout), options));
}

/// A rectangle of `x`, which must lie inside it. Of a tensor or view it is a view.
template <detail::Array X>
auto crop(const X& x, Layout layout, const CropOptions& box) {
  using namespace detail;
  constexpr const char* op = "crop";
  const int axis = row_axis(op, x.shape(), layout);
  const Index rows = x.shape()[axis];
  const Index columns = x.shape()[axis + 1];
  if (std::min({box.top, box.left, box.height, box.width}) < 0 || box.height > rows - box.top ||
      box.width > columns - box.left) {
    fail<ShapeError>(op, "top {}, left {}, height {} and width {} must lie inside image {}, of height {} and width {}",
                     box.top, box.left, box.height, box.width, x.shape(), rows, columns);
  }
  const Operand band = slice_window(op, *hold(op, x), axis, box.top, box.top + box.height, 1);
  return view_like<X>(slice_window(op, *band, axis + 1, box.left, box.left + box.width, 1));
}

/// Where `letterbox` puts an image of `height` by `width`, for mapping detections back to it.
inline LetterboxGeometry letterbox_geometry(Index height, Index width, const LetterboxOptions& options) {
  const auto [scale, size] = detail::letterbox_fit("letterbox_geometry", height, width, options);
  return {scale, (options.height - size.height) / 2, (options.width - size.width) / 2};
}

/// A bilinear resize to the largest size that fits, centred on `options.fill`. An odd pixel of padding goes to the
/// bottom or right.
template <detail::Array X>
auto letterbox(const X& x, Layout layout, const LetterboxOptions& options) {
  using namespace detail;
  constexpr const char* op = "letterbox";
  const int axis = row_axis(op, x.shape(), layout);
  const auto fill = checked_fill<Compute<ElementOf<X>>>(op, options.fill);
  const auto centred = [&](const Operand& image, int along, Index extent) {
    const Index spare = extent - image->shape[along];
    return pad_window(op, image, along, spare / 2, spare - spare / 2, fill);
  };
  const Operand fitted =
      resize_window(op, x, axis, letterbox_fit(op, x.shape()[axis], x.shape()[axis + 1], options).size);
  return leaf<ElementOf<X>>(centred(centred(fitted, axis + 1, options.width), axis, options.height));
}

}  // namespace sinter::inline SINTER_ABI
