// Between integer codes and the real numbers that they stand for.
#pragma once

#include <limits>
#include <sinter/ops/arithmetic.hpp>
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
  static constexpr const char* name = "dequantize";
  auto operator()(auto code, auto scale, auto zero_point) const { return (code - zero_point) * scale; }
};

template <class T>
struct Quantize {
  static constexpr const char* name = "quantize";
  auto operator()(auto x, auto scale, auto zero_point) const { return saturate_cast<T>(round(x / scale) + zero_point); }
};

/// Codes that a `float` cannot hold exactly. They meet their zero points as integers.
template <class T>
concept WideCode = OneOf<T, std::int32_t, std::int64_t>;

/// code - zero_point as `float`. A difference that overflows has operands of opposite sign, which cannot cancel.
struct WideDifference {
  static constexpr const char* name = "dequantize";
  auto operator()(auto code, auto zero_point) const {
    const auto wrapped = code - zero_point;
    return where(wrapped == sub_sat(code, zero_point), cast<float>(wrapped),
                 cast<float>(code) - cast<float>(zero_point));
  }
};

/// A whole number, held as a float, plus an integer zero point, clamped to `T`.
template <class T>
struct WideSum {
  static constexpr const char* name = "quantize";
  auto operator()(auto steps, auto zero_point) const {
    using Wide = ValueOf<decltype(zero_point)>;
    // The sum may be in range where `steps` is up to twice past it, so each half is added by itself.
    constexpr double reach = -2.0 * static_cast<double>(std::numeric_limits<Wide>::min());
    const auto bounded = clamp(steps, -reach, reach);
    const auto half = floor(bounded * 0.5);
    const auto sum = add_sat(add_sat(zero_point, cast<Wide>(half)), cast<Wide>(bounded - half));
    return saturate_cast<T>(where(is_nan(steps), 0, where(bounded == reach, std::numeric_limits<Wide>::max(), sum)));
  }
};

/// The integer type that holds both codes and zero points.
template <class Code, class ZeroPoints>
using CodeArithmetic = std::conditional_t<ArrayOf<ZeroPoints, std::int64_t>, std::int64_t, Code>;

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

/// A zero point for codes of type `Code`, as an operand of type `T`.
template <class Code, class T, class ZeroPoints>
auto checked_zero_points(const char* op, const ZeroPoints& zero_points, const Shape& shape, AxisSet axes) {
  check_operands<Takes::integers, ValueOf<ZeroPoints>>();
  if constexpr (Number<ZeroPoints>) {
    return checked_scalar<Code>(op, zero_points);
  } else {
    return convert<T>(op, along_axes(op, "zero_points", zero_points, shape, axes));
  }
}

template <class X, class Scales, class ZeroPoints>
auto dequantize_along(const X& codes, const Scales& scales, const ZeroPoints& zero_points, AxisSet axes) {
  constexpr const char* op = "dequantize";
  using Code = ElementOf<X>;
  check_operands<Takes::integers, Code>();
  auto scale = checked_scales(op, scales, codes.shape(), axes);
  if constexpr (WideCode<Code>) {
    using Wide = CodeArithmetic<Code, ZeroPoints>;
    auto steps = call_as<Wide, WideDifference>(op, convert<Wide>(op, codes),
                                               checked_zero_points<Code, Wide>(op, zero_points, codes.shape(), axes));
    return map<Takes::floats, Primitively<Primitive::multiply>>(op, std::move(steps), std::move(scale));
  } else {
    return map<Takes::floats, Dequantize>(op, convert<float>(op, codes), std::move(scale),
                                          checked_zero_points<Code, float>(op, zero_points, codes.shape(), axes));
  }
}

template <class T, class X, class Scales, class ZeroPoints>
auto quantize_along(const X& x, const Scales& scales, const ZeroPoints& zero_points, AxisSet axes) {
  constexpr const char* op = "quantize";
  static_assert(Integer<T>, "sinter: quantize<T> needs an integer T; use cast<T> for any other");
  auto scale = checked_scales(op, scales, x.shape(), axes);
  if constexpr (WideCode<T>) {
    using Wide = CodeArithmetic<T, ZeroPoints>;
    auto steps = round(map<Takes::floats, Primitively<Primitive::divide>>(op, x, std::move(scale)));
    return call_as<Wide, WideSum<T>>(op, std::move(steps),
                                     checked_zero_points<T, Wide>(op, zero_points, x.shape(), axes));
  } else {
    return map<Takes::floats, Quantize<T>>(
        op, x, std::move(scale), checked_zero_points<T, Compute<ElementOf<X>>>(op, zero_points, x.shape(), axes));
  }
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
