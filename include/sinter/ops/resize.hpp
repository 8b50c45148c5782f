// resize, crop and letterbox.
#pragma once

#include <sinter/ops/joining.hpp>
#include <sinter/ops/pixels.hpp>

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
  Interpolation interpolation = Interpolation::bilinear;
  bool antialias = false;
  /// If not, the picture is at the top left.
  bool centered = true;
  /// If not, a picture that already fits keeps its size.
  bool enlarge = true;
};

/// Source point (y, x) lands at (top + y * scale, left + x * scale). Both are measured from a corner, not from the
/// centre of the first pixel.
struct LetterboxGeometry {
  double scale = 1;
  Index top = 0;
  Index left = 0;
};

namespace detail {

/// Both axes of a resize, with the options checked and simplified.
struct Resampling {
  Resampling(const char* op_name, const Shape& shape, int rows, const ResizeOptions& options)
      : op(op_name), axis(rows) {
    check_result_size(op, options.height, options.width);
    check_image_size(op, shape[axis], shape[axis + 1]);
    Interpolation interpolation = options.interpolation;
    const bool filters = interpolation == Interpolation::bilinear || interpolation == Interpolation::bicubic;
    if (options.antialias && (!filters || options.sampling != Sampling::center)) {
      fail<ArgumentError>(op,
                          "antialias was asked for; it needs bilinear or bicubic interpolation and Sampling::center");
    }
    if (interpolation == Interpolation::area && options.height >= shape[axis] && options.width >= shape[axis + 1]) {
      interpolation = Interpolation::nearest;
    }
    const Border border = filters && !options.antialias ? options.border : Border::replicate;
    const Index margin = border == Border::constant ? 1 : 0;
    for (int k = 0; const Index outputs : {options.height, options.width}) {
      requests[k] = {shape[axis + k], outputs, interpolation, options.sampling, options.antialias, margin, border};
      ++k;
    }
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
  return resampling.of(std::move(source), native_code<ir::Resample, NarrowestUnder<X>, Real>());
}

template <Array X>
Operand resize_window(const char* op, const X& x, int axis, const ResizeOptions& options) {
  using T = Compute<ElementOf<X>>;
  using Real = RealFor<X>;
  check_operands<Takes::numbers, T>();
  const Resampling resampling(op, x.shape(), axis, options);
  if (resampling.copies()) return resampling.nearest(defer(op, x));
  return defer(op, saturate_cast<T>(leaf<Real>(interpolate<Real>(resampling, x, options.border_value))));
}

/// How `letterbox` resizes an image.
struct LetterboxFit {
  double scale;
  CropOptions picture;
};

/// Ultralytics' arithmetic, in `double` and with ties to even, since a model expects the rows that it was trained on.
inline LetterboxFit letterbox_fit(const char* op, Index height, Index width, const LetterboxOptions& box) {
  check_result_size(op, box.height, box.width);
  check_image_size(op, height, width);
  return in_default_float_mode([&] {
    const double fitting = std::min(static_cast<double>(box.height) / static_cast<double>(height),
                                    static_cast<double>(box.width) / static_cast<double>(width));
    const double scale = box.enlarge ? fitting : std::min(fitting, 1.0);
    const auto scaled = [scale](Index extent) {
      return std::max<Index>(__builtin_llrint(static_cast<double>(extent) * scale), 1);
    };
    const auto margin = [&](Index room, Index extent) { return box.centered ? (room - scaled(extent)) / 2 : 0; };
    return LetterboxFit{scale, {margin(box.height, height), margin(box.width, width), scaled(height), scaled(width)}};
  });
}

template <class T>
T checked_fill(const char* op, double fill) {
  if constexpr (Integer<T>) {
    if (!holds_exactly<T>(fill)) {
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
  const auto [scale, picture] = detail::letterbox_fit("letterbox_geometry", height, width, options);
  return {scale, picture.top, picture.left};
}

/// The pixels of the result of `letterbox` that such an image occupies. Its sides are rounded, so each axis has a scale
/// of its own, which this gives exactly.
inline CropOptions letterbox_box(Index height, Index width, const LetterboxOptions& options) {
  return detail::letterbox_fit("letterbox_box", height, width, options).picture;
}

/// A resize to the largest size that fits, on `options.fill`. An odd pixel of padding goes to the bottom or right.
template <detail::Array X>
auto letterbox(const X& x, Layout layout, const LetterboxOptions& options) {
  using namespace detail;
  constexpr const char* op = "letterbox";
  const int axis = row_axis(op, x.shape(), layout);
  const auto fill = checked_fill<Compute<ElementOf<X>>>(op, options.fill);
  const auto placed = [&](const Operand& image, int along, Index start, Index extent) {
    return pad_window(op, image, along, start, extent - start - image->shape[along], fill);
  };
  const CropOptions picture = letterbox_fit(op, x.shape()[axis], x.shape()[axis + 1], options).picture;
  const Operand fitted = resize_window(op, x, axis,
                                       {.height = picture.height,
                                        .width = picture.width,
                                        .interpolation = options.interpolation,
                                        .antialias = options.antialias});
  const Operand band = placed(fitted, axis + 1, picture.left, options.width);
  return leaf<ElementOf<X>>(placed(band, axis, picture.top, options.height));
}

}  // namespace sinter::inline SINTER_ABI
