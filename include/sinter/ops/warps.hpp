// Reading an image at positions that tensors give: warp_affine, warp_perspective, remap and crop_and_resize.
//
// Each works its positions out as ordinary elementwise expressions, and hands them to the one kind of node. Pixel
// centres lie on whole numbers. The leading axes of the geometry broadcast against the batch axes of the image.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/pixels.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

struct WarpOptions {
  Index height = 0;
  Index width = 0;
  Interpolation interpolation = Interpolation::bilinear;
  Border border = Border::constant;
  double border_value = 0;
  /// Whether the matrix takes the result to the source, and not the source to the result.
  bool inverse = false;
};

struct RemapOptions {
  Interpolation interpolation = Interpolation::bilinear;
  Border border = Border::constant;
  double border_value = 0;
};

struct CropAndResizeOptions {
  Index height = 0;
  Index width = 0;
  Interpolation interpolation = Interpolation::bilinear;
  Border border = Border::replicate;
  double border_value = 0;
};

namespace detail {

/// Where each output reads, as `float`. The two broadcast to [..., H, W].
struct Positions {
  Operand y;
  Operand x;
};

/// Checks that `geometry` ends in `last`, and that its other axes fit the batch of the image.
inline void check_geometry(const char* op, const char* role, const Shape& geometry, const Shape& last,
                           const Shape& image, Layout layout) {
  row_axis(op, image, layout);
  const int leading = geometry.rank() - last.rank();
  if (leading < 0 || !std::equal(last.begin(), last.end(), geometry.begin() + leading))
    fail<ShapeError>(op, "{} has shape {}, but its last axes must be {}", role, geometry, last);
  if (leading + 3 > max_rank)
    fail<ShapeError>(op, "{} has shape {}, which gives more than {} axes, the limit", role, geometry, max_rank);
  for (int back = 1; back <= std::min(leading, image.rank() - 3); ++back) {
    const Index own = geometry[leading - back];
    const Index batch = image[-3 - back];
    if (own != batch && own != 1 && batch != 1) {
      fail<ShapeError>(op, "{} has shape {}, whose leading axes do not broadcast against the batch axes of image {}",
                       role, geometry, image);
    }
  }
}

inline int taps_along_axis(const char* op, Interpolation interpolation) {
  if (interpolation == Interpolation::area)
    fail<ArgumentError>(op, "area interpolation was asked for; it needs nearest, bilinear or bicubic");
  return interpolation == Interpolation::nearest ? 1 : interpolation == Interpolation::bilinear ? 2 : 4;
}

/// The node has the type of `border_value`.
[[gnu::noinline]] inline Operand warp_node(const char* op, Operand image, Layout layout, Operand border_value,
                                           const Positions& positions, const RemapOptions& options,
                                           const ir::NativeCode* code) {
  const int channels = channel_axis_from_end(layout);
  const Operand y = unsqueeze_window(op, *positions.y, channels);
  const Operand x = unsqueeze_window(op, *positions.x, channels);
  const int rank = std::max({image->shape.rank(), y->shape.rank(), x->shape.rank()});
  image = with_rank(op, std::move(image), rank);
  const int axis = row_axis(op, image->shape, layout);
  check_image_size(op, image->shape[axis], image->shape[axis + 1]);
  const ir::Warp warp{.axis = axis,
                      .taps = taps_along_axis(op, options.interpolation),
                      .sources = {static_cast<int>(image->shape[axis]), static_cast<int>(image->shape[axis + 1])},
                      .border = options.border};

  Shape shape = image->shape;
  shape[axis] = shape[axis + 1] = 1;
  shape = broadcast_shapes(op, shape, broadcast_shapes(op, y->shape, x->shape));
  check_shape(op, shape);
  const auto node = make_ref<LazyNode>(op, warp, border_value->type, shape, code);
  for (const Operand& input : {image, with_rank(op, std::move(border_value), rank), y, x}) node->read(op, input);
  return whole(node);
}

/// `value` as interpolating it would give it: rounded and saturated for an integer, with NaN giving 0.
template <class T>
T nearest_pixel(const char* op, double value) {
  if constexpr (Integer<T>) {
    using Limits = std::numeric_limits<T>;
    const double whole = in_default_float_mode([value] { return __builtin_nearbyint(value); });
    if (whole >= static_cast<double>(Limits::max())) return Limits::max();
    return whole == whole ? static_cast<T>(std::max(whole, static_cast<double>(Limits::min()))) : T{};
  } else {
    return checked_scalar<T>(op, value);
  }
}

template <Array X>
auto warp(const char* op, const X& x, Layout layout, const Positions& positions, const RemapOptions& options) {
  using T = Compute<ElementOf<X>>;
  using Real = RealFor<X>;
  check_operands<Takes::numbers, T>();
  const auto warp_of = [&](Operand image, auto border_value, const ir::NativeCode* code) {
    Operand outside = border_input(op, border_value, *image);
    return warp_node(op, std::move(image), layout, std::move(outside), positions, options, code);
  };
  if (options.interpolation == Interpolation::nearest) {
    return leaf<ElementOf<X>>(warp_of(defer(op, x), nearest_pixel<T>(op, options.border_value),
                                      native_code<ir::Warp, std::array<std::byte, sizeof(T)>, float>()));
  }
  return as_pixels<X>(
      op, leaf<Real>(warp_of(defer(op, convert<Real>(op, x)), checked_scalar<Real>(op, options.border_value),
                             native_code<ir::Warp, NarrowestUnder<X>, Real>())));
}

/// The steps from geometry to positions. Each is a node of its own, so that it is computed only as often as it changes.
/// A template only so that their loops are compiled where they are used.
template <std::same_as<float> Real = float>
class PositionBuilder {
 public:
  using Part = Expression<Real, Input<Real>>;

  /// `geometry` is [..., rows, columns].
  PositionBuilder(const char* op, Operand geometry, Index height, Index width)
      : op_(op), geometry_(std::move(geometry)), height_(height), width_(width) {
    check_result_size(op, height, width);
    Shape positions = geometry_->shape;
    positions[-2] = height;
    positions[-1] = width;
    check_shape(op, positions);
  }

  [[nodiscard]] Positions affine(bool is_inverse) const {
    if (is_inverse) return {defer(op_, given_row(1)), defer(op_, given_row(0))};
    // The inverse is the adjugate over the determinant.
    const Part scale = kept(1 / cross(entry(0, 0), entry(1, 1), entry(0, 1), entry(1, 0)));
    const auto row = [&](int k) {
      const Part own = entry(1 - k, 1 - k);
      const Part other = entry(k, 1 - k);
      const Part offset = cross(other, entry(1 - k, 2), own, entry(k, 2));
      const std::array factors{kept(own * scale), kept(-other * scale)};
      return defer(op_, linear(factors[k], factors[1 - k], kept(offset * scale)));
    };
    return {row(1), row(0)};
  }

  [[nodiscard]] Positions perspective(bool is_inverse) const {
    // The adjugate is the inverse times the determinant, which cancels in the division by the depth.
    const auto row = [&](int k) {
      return is_inverse ? given_row(k) : linear(cofactor(0, k), cofactor(1, k), cofactor(2, k));
    };
    const Part depth = kept(row(2));
    return {defer(op_, row(1) / depth), defer(op_, row(0) / depth)};
  }

  /// The geometry is one row of left, top, right and bottom.
  [[nodiscard]] Positions boxes() const {
    const auto between = [&](int low, const Part& output, Index outputs) {
      const auto offset = (output + 0.5) * (entry(0, low + 2) - entry(0, low)) / outputs;
      return defer(op_, offset + (entry(0, low) - 0.5));
    };
    return {between(1, output_rows(), height_), between(0, output_columns(), width_)};
  }

 private:
  /// `x` as a node of its own.
  [[nodiscard]] Part kept(const Array auto& x) const { return leaf<Real>(defer(op_, x)); }

  /// [..., 1, 1]
  [[nodiscard]] Part entry(int row, int column) const {
    return slice(slice(leaf<Real>(geometry_), -2, row, row + 1), -1, column, column + 1);
  }

  [[nodiscard]] Part count_up(Index count) const { return kept(cast<Real>(cast<std::int32_t>(iota(op_, count)))); }
  [[nodiscard]] Part output_rows() const { return unsqueeze(count_up(height_), 1); }
  [[nodiscard]] Part output_columns() const { return unsqueeze(count_up(width_), 0); }

  /// a * b - c * d.
  [[nodiscard]] Part cross(const Part& a, const Part& b, const Part& c, const Part& d) const {
    return kept(a * b - c * d);
  }

  [[nodiscard]] Part cofactor(int row, int column) const {
    const auto after = [&](int down, int right) { return entry((row + down) % 3, (column + right) % 3); };
    return cross(after(1, 1), after(2, 2), after(1, 2), after(2, 1));
  }

  [[nodiscard]] auto linear(const Part& per_column, const Part& per_row, const Part& offset) const {
    return kept(per_column * output_columns()) + kept(per_row * output_rows() + offset);
  }

  [[nodiscard]] auto given_row(int k) const { return linear(entry(k, 0), entry(k, 1), entry(k, 2)); }

  const char* op_;
  Operand geometry_;
  Index height_;
  Index width_;
};

template <Array Geometry>
auto position_builder(const char* op, const Geometry& geometry, Index height, Index width) {
  check_operands<Takes::numbers, ElementOf<Geometry>>();
  return PositionBuilder<ElementOf<decltype(convert<float>(op, geometry))>>(op, defer(op, convert<float>(op, geometry)),
                                                                            height, width);
}

}  // namespace detail

/// `x` moved by `matrix`, which is [..., 2, 3] and takes (column, row, 1) of the source to (column, row) of the result.
/// A matrix with no inverse gives positions that are infinite or NaN.
template <detail::Array X, detail::Array Matrix>
auto warp_affine(const X& x, Layout layout, const Matrix& matrix, const WarpOptions& options) {
  using namespace detail;
  constexpr const char* op = "warp_affine";
  check_geometry(op, "matrix", matrix.shape(), {2, 3}, x.shape(), layout);
  return warp(op, x, layout, position_builder(op, matrix, options.height, options.width).affine(options.inverse),
              {options.interpolation, options.border, options.border_value});
}

/// As `warp_affine`, for a `matrix` of [..., 3, 3] whose last row gives the divisor.
template <detail::Array X, detail::Array Matrix>
auto warp_perspective(const X& x, Layout layout, const Matrix& matrix, const WarpOptions& options) {
  using namespace detail;
  constexpr const char* op = "warp_perspective";
  check_geometry(op, "matrix", matrix.shape(), {3, 3}, x.shape(), layout);
  return warp(op, x, layout, position_builder(op, matrix, options.height, options.width).perspective(options.inverse),
              {options.interpolation, options.border, options.border_value});
}

/// Pixel (i, j) of the result is `x` at column `map_x[..., i, j]` and row `map_y[..., i, j]`. The maps broadcast.
template <detail::Array X, detail::Array MapX, detail::Array MapY>
auto remap(const X& x, Layout layout, const MapX& map_x, const MapY& map_y, const RemapOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "remap";
  const auto checked = [&]<class Map>(const char* role, const Map& map) {
    check_operands<Takes::numbers, ElementOf<Map>>();
    if (map.rank() < 2) fail<ShapeError>(op, "{} has shape {}, but must be [..., H, W]", role, map.shape());
    check_geometry(op, role, map.shape(), {map.shape()[-2], map.shape()[-1]}, x.shape(), layout);
    return defer(op, convert<float>(op, map));
  };
  const Operand columns = checked("map_x", map_x);
  const Operand rows = checked("map_y", map_y);
  broadcast_shapes(op, columns->shape, rows->shape);
  return warp(op, x, layout, {rows, columns}, options);
}

/// Each of `boxes`, which is [..., 4], resampled to `options.height` by `options.width`. A box is its left, top, right
/// and bottom edge, and may leave the image. Column j reads at left + (j + 0.5) (right - left) / width - 0.5.
template <detail::Array X, detail::Array Boxes>
auto crop_and_resize(const X& x, Layout layout, const Boxes& boxes, const CropAndResizeOptions& options) {
  using namespace detail;
  constexpr const char* op = "crop_and_resize";
  check_geometry(op, "boxes", boxes.shape(), {4}, x.shape(), layout);
  return warp(op, x, layout, position_builder(op, unsqueeze(boxes, -2), options.height, options.width).boxes(),
              {options.interpolation, options.border, options.border_value});
}

/// `x` turned anticlockwise by `turns` quarters. Of a tensor or view it is a view.
template <detail::Array X>
auto rot90(const X& x, Layout layout, Index turns = 1) {
  using namespace detail;
  constexpr const char* op = "rot90";
  const int rows = row_axis(op, x.shape(), layout) - x.rank();
  Operand turned = hold(op, x);
  for (Index left = turns & 3; left > 0; --left)
    turned = move_axis(op, *slice_window(op, *turned, rows + 1, -1, to_end, -1), rows + 1, rows);
  return view_like<X>(std::move(turned));
}

}  // namespace sinter::inline SINTER_ABI
