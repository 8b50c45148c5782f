// A plain interpreter in double. Beside each value it carries how far a correct device may be from it.
#pragma once

#include <functional>
#include <limits>
#include <sinter/core/element.hpp>
#include <sinter/ops/resize_options.hpp>
#include <span>
#include <vector>

namespace sinter::property {

using detail::AxisSet;
using detail::Type;

/// A correct result lies within `error` of `value`. NaN stands for itself.
struct Bounded {
  double value = 0;
  double error = 0;

  [[nodiscard]] bool known() const { return error != std::numeric_limits<double>::infinity(); }
  [[nodiscard]] bool admits(double actual) const;
};

/// What rounding may decide either way, such as a comparison of two near values.
inline constexpr Bounded unknown{0, std::numeric_limits<double>::infinity()};

/// Dense and row-major.
struct Reference {
  Type type = Type::f32;
  Shape shape;
  std::vector<Bounded> elements;

  [[nodiscard]] const Bounded& at(Index position) const { return elements[static_cast<std::size_t>(position)]; }
};

constexpr bool is_floating(Type type) { return type >= Type::f16; }

/// Where each element of a strided layout lies, in row-major order.
std::vector<Index> offsets(Index first, const Shape& shape, const Strides& strides);

/// `value` as the nearest `type`, for one that is in range.
double representable(Type type, double value);

namespace reference {

Reference scalar(Type type, double value);
Reference strided(const Reference& x, Index first, const Shape& shape, const Strides& strides);
Reference broadcast(const Reference& x, const Shape& shape);
Reference reshaped(Reference x, const Shape& shape);

Reference add(const Reference& a, const Reference& b);
Reference subtract(const Reference& a, const Reference& b);
Reference multiply(const Reference& a, const Reference& b);
Reference maximum(const Reference& a, const Reference& b);
Reference less(const Reference& a, const Reference& b);
Reference where(const Reference& condition, const Reference& a, const Reference& b);
Reference abs(const Reference& x);
/// A maths function that is monotonic wherever it is finite between two finite values of one sign. A device may be
/// off by `units` in the last place, which OpenCL keeps to 5 for most functions.
Reference monotonic(const Reference& x, double (*function)(double), double units = 5);
Reference tan(const Reference& x);
Reference trunc(const Reference& x);
Reference is_finite(const Reference& x);
Reference hypot(const Reference& a, const Reference& b);
Reference copysign(const Reference& size, const Reference& sign);
Reference reciprocal(const Reference& x);
Reference rsqrt(const Reference& x);
Reference cast(const Reference& x, Type type);
Reference saturate_cast(const Reference& x, Type type);

// Reduced axes are kept.
Reference sum(const Reference& x, AxisSet axes);
Reference prod(const Reference& x, AxisSet axes);
Reference mean(const Reference& x, AxisSet axes);
Reference variance(const Reference& x, AxisSet axes);
/// The largest for a `direction` of 1, and the smallest for -1.
Reference extreme(const Reference& x, AxisSet axes, double direction);
Reference position_of_extreme(const Reference& x, AxisSet axes, double direction);

/// A constant border is of zeros.
Reference pad(const Reference& x, int axis, Index before, Index after, Border border);
Reference concat(int axis, const std::vector<Reference>& parts);
Reference take(const Reference& x, const Reference& indices, int axis);
/// Along `axis` and the next.
Reference resize(const Reference& x, int axis, const ResizeOptions& options);

/// The relative error of one rounding in `type`, with room for the interpreter's own.
double roundoff(Type type);

}  // namespace reference
}  // namespace sinter::property
