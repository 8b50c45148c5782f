// Between integer codes and the real numbers that they stand for.
#pragma once

#include <limits>
#include <sinter/ops/cast.hpp>
#include <sinter/ops/maths.hpp>
#include <sinter/ops/shape.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

/// Code q stands for `scale * (q - zero_point)`.
struct Quantization {
  double scale = 1;
  Index zero_point = 0;
};

namespace detail {

struct Dequantize {
  auto operator()(auto code, auto scale, auto zero_point) const { return (code - zero_point) * scale; }
};

template <class T>
struct Quantize {
  auto operator()(auto x, auto scale, auto zero_point) const { return saturate_cast<T>(round(x / scale) + zero_point); }
};

/// A scale as an operand; one that is known now is checked.
template <class Scales>
auto checked_scales(const char* op, const Scales& scales, const Shape& shape, AxisSet axes) {
  if constexpr (Number<Scales>) {
    const auto scale = static_cast<double>(scales);
    if (!(scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max())) {
      fail<ArgumentError>(op, "the scale is {}, but must be a positive, finite float", scale);
    }
  }
  return along_axes(op, "scales", scales, shape, axes);
}

/// A zero point for codes of type `Code`, as an operand of the floating type `Real`.
template <class Code, class Real, class ZeroPoints>
auto checked_zero_points(const char* op, const ZeroPoints& zero_points, const Shape& shape, AxisSet axes) {
  check_operands<Takes::integers, ValueOf<ZeroPoints>>();
  if constexpr (Number<ZeroPoints>) {
    return checked_scalar<Code>(op, zero_points);
  } else {
    return convert<Real>(op, along_axes(op, "zero_points", zero_points, shape, axes));
  }
}

template <class X, class Scales, class ZeroPoints>
auto dequantize_along(const X& codes, const Scales& scales, const ZeroPoints& zero_points, AxisSet axes) {
  constexpr const char* op = "dequantize";
  check_operands<Takes::integers, ElementOf<X>>();
  return map<Takes::floats, Dequantize>(op, convert<float>(op, codes), checked_scales(op, scales, codes.shape(), axes),
                                        checked_zero_points<ElementOf<X>, float>(op, zero_points, codes.shape(), axes));
}

template <class T, class X, class Scales, class ZeroPoints>
auto quantize_along(const X& x, const Scales& scales, const ZeroPoints& zero_points, AxisSet axes) {
  constexpr const char* op = "quantize";
  static_assert(Integer<T>, "sinter: quantize<T> needs an integer T; use cast<T> for any other");
  return map<Takes::floats, Quantize<T>>(
      op, x, checked_scales(op, scales, x.shape(), axes),
      checked_zero_points<T, Compute<ElementOf<X>>>(op, zero_points, x.shape(), axes));
}

}  // namespace detail

/// scale * (codes - zero_point), as `float`.
template <detail::Array X>
auto dequantize(const X& codes, const Quantization& quantization) {
  return detail::dequantize_along(codes, quantization.scale, quantization.zero_point, 0);
}

/// With a scale and a zero point for each position along `axis`.
template <detail::Array X, detail::ArrayOrNumber Scales, detail::ArrayOrNumber ZeroPoints>
auto dequantize(const X& codes, const Scales& scales, const ZeroPoints& zero_points, Index axis) {
  return detail::dequantize_along(codes, scales, zero_points, detail::resolve_axes("dequantize", axis, codes.shape()));
}

/// round(x / scale) + zero_point, with ties to even, clamped to `T`. NaN gives 0.
template <Element T, detail::Array X>
auto quantize(const X& x, const Quantization& quantization) {
  return detail::quantize_along<T>(x, quantization.scale, quantization.zero_point, 0);
}

/// With a scale and a zero point for each position along `axis`.
template <Element T, detail::Array X, detail::ArrayOrNumber Scales, detail::ArrayOrNumber ZeroPoints>
auto quantize(const X& x, const Scales& scales, const ZeroPoints& zero_points, Index axis) {
  return detail::quantize_along<T>(x, scales, zero_points, detail::resolve_axes("quantize", axis, x.shape()));
}

}  // namespace sinter::inline SINTER_ABI
