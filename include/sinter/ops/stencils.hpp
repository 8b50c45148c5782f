// Builds the nodes of the operators that slide a window over an image, and checks their options.
#pragma once

#include <sinter/ops/pixels.hpp>

namespace sinter::inline SINTER_ABI {

/// A size, a stride or a padding. One number stands for both.
struct HeightWidth {
  Index height = 0;
  Index width = height;
};

/// The longest side of a window, and the most weights in one channel of the kernel of `filter2d`.
inline constexpr Index max_window_size = Index{1} << 13;
inline constexpr Index max_filter_weights = Index{1} << 20;

namespace detail {

/// The windows of an operator, on an image whose rows lie along `axis`.
struct Sliding {
  /// One window for each pixel, anchored at size / 2.
  Sliding(const char* op_name, const Shape& shape, Layout layout, HeightWidth size)
      : op(op_name), axis(row_axis(op, shape, layout)) {
    if (std::min(size.height, size.width) < 1 || std::max(size.height, size.width) > max_window_size) {
      fail<ArgumentError>(op, "the window has height {} and width {}; both must be positive, and at most {}",
                          size.height, size.width, max_window_size);
    }
    if (element_count(shape) != 0) check_image_size(op, shape[axis], shape[axis + 1]);
    for (int k = 0; const Index taps : {size.height, size.width}) {
      const auto extent = static_cast<int>(std::min(shape[axis + k], max_resize_extent));
      along[k++] = {
          .sources = extent, .outputs = extent, .size = static_cast<int>(taps), .before = static_cast<int>(taps / 2)};
    }
    result = shape;
  }

  /// The sum of each window, in `RealFor<X>`. `weights` are what `How` needs.
  template <ir::Combination How, Array X>
  [[nodiscard]] auto sum(const X& x, Border border, double border_value,
                         std::initializer_list<Operand> weights = {}) const {
    using Real = RealFor<X>;
    using Pixel = std::conditional_t<ArrayOf<X, std::uint8_t>, std::uint8_t, Real>;
    check_operands<Takes::numbers, ElementOf<X>>();
    return sum_as<How, Pixel>(x, border, checked_scalar<Real>(op, border_value), weights);
  }

  /// An image of the type of `X`, from what `finish` makes of the plain sum of each window, in `RealFor<X>`.
  template <Array X, class Finish>
  [[nodiscard]] auto finished_sums(const X& x, Border border, double border_value, const Finish& finish) const {
    using T = ElementOf<X>;
    if constexpr (Integer<T> && sizeof(T) < 4) {
      // Sums of integers are exact, which lets a back end find each from its neighbour.
      if (border != Border::constant) border_value = 0;
      const Index largest_sum = Index{along[0].size} * along[1].size << 8 * sizeof(T);
      if (holds_exactly<T>(border_value) && largest_sum <= std::numeric_limits<std::int32_t>::max()) {
        const auto sums = sum_as<ir::Combination::sum, T>(x, border, static_cast<std::int32_t>(border_value), {});
        return as_pixels<X>(op, finish(convert<float>(op, sums)));
      }
    }
    return as_pixels<X>(op, finish(sum<ir::Combination::sum>(x, border, border_value)));
  }

  /// The largest or the smallest of each window. Each has a pixel inside the image, so repeating the edge changes
  /// nothing, and ignores what lies outside.
  template <ir::Combination How, Array X>
  [[nodiscard]] auto extreme(const X& x) const {
    using T = Compute<ElementOf<X>>;
    check_operands<Takes::numbers, T>();
    return leaf<ElementOf<X>>(whole(make(How, Border::replicate, type_of<T>, defer(op, x), code<How, T, T>())));
  }

  /// `weights`, whose axes are rows, columns and then channels, with its axes in the order of the image.
  [[nodiscard]] Operand laid_out(const Operand& weights) const {
    return axis == result.rank() - 3 ? weights : move_axis(op, *weights, -1, -3);
  }

  /// A vector of weights along the rows (0) or the columns (1).
  [[nodiscard]] Operand laid_along(int k, const Operand& weights) const {
    Shape shape{1, 1, 1};
    Strides strides{0, 0, 0};
    shape[k] = weights->shape[0];
    strides[k] = weights->strides[0];
    return laid_out(rewindowed(*weights, 0, shape, strides));
  }

  const char* op;
  int axis;
  Shape result;
  std::array<ir::StencilAxis, 2> along;

 private:
  template <ir::Combination How, class Pixel, Array X, class Sum>
  [[nodiscard]] auto sum_as(const X& x, Border border, Sum border_value, std::initializer_list<Operand> weights) const {
    const auto node = make(How, border, type_of<Sum>, defer(op, convert<Pixel>(op, x)), code<How, Pixel, Sum>());
    node->read(op, border_input(op, border_value, *node->inputs[0]));
    for (const Operand& part : weights) node->read(op, with_rank(op, part, result.rank()));
    return leaf<Sum>(whole(node));
  }

  template <ir::Combination How, class Pixel, class Result>
  static const ir::NativeCode* code() {
    return native_code<ir::Stencil, std::integral_constant<ir::Combination, How>, Pixel, Result>();
  }

  [[nodiscard]] Ref<LazyNode> make(ir::Combination how, Border border, Type type, Operand source,
                                   const ir::NativeCode* compiled) const {
    check_shape(op, result);
    const ir::Stencil stencil{.axis = axis, .combination = how, .border = border, .along = along};
    auto node = make_ref<LazyNode>(op, stencil, type, result, compiled);
    node->read(op, std::move(source));
    return node;
  }
};

/// Numbers that the host has worked out, as a vector of `Real` on any device.
template <std::floating_point Real>
Operand constant_vector(const char* op, std::span<const double> numbers) {
  const Ref<const ir::Taps> table = table_of_weights(numbers);
  const auto node = make_ref<LazyNode>(op, ir::LoadTable{*table}, type_of<Real>, Shape{std::ssize(numbers)});
  node->tables = {table};
  return whole(node);
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
