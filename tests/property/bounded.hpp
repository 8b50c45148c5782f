// Arithmetic on single values with error bounds, for the files of the interpreter.
#pragma once

#include <cmath>

#include "reference.hpp"

namespace sinter::property::reference {

inline constexpr Bounded not_a_number{std::numeric_limits<double>::quiet_NaN(), 0};
/// More than any denormal that may be flushed.
inline constexpr double tiny = 1e-36;

/// The lowest and the highest value of `type` that the interpreter vouches for.
std::pair<double, double> range_of(Type type);
/// `x`, computed without rounding, as an operation in `type` may give it.
Bounded settled(Type type, Bounded x);
/// Any value from `a` to `b`.
Bounded between(double a, double b);
/// The larger of two known values. NaN wins.
Bounded larger(Bounded a, Bounded b);

inline double magnitude(const Bounded& x) { return std::abs(x.value) + x.error; }

/// The type in which pixels of `type` are filtered.
constexpr Type real_type(Type type) { return type == Type::f64 ? Type::f64 : Type::f32; }

/// `x`, which was computed in the `real_type` of its own type, rounded to its own type.
inline Reference as_pixels(const Reference& x) { return is_floating(x.type) ? x : saturate_cast(x, x.type); }

/// A sum of products that a device may take in any order, with or without fused multiply-adds.
class WeightedSum {
 public:
  void add(const Bounded& weight, const Bounded& sample) {
    known_ = known_ && weight.known() && sample.known();
    value_ += weight.value * sample.value;
    error_ += std::abs(weight.value) * sample.error + weight.error * magnitude(sample) + tiny;
    magnitude_ += magnitude(weight) * magnitude(sample);
  }

  /// `roundings` is the most that any one product goes through on its way into the sum.
  [[nodiscard]] Bounded total(Type type, double roundings) const {
    if (!known_ || magnitude_ > range_of(type).second) return unknown;
    return settled(type, {value_, error_ + roundings * roundoff(type) * magnitude_});
  }

 private:
  bool known_ = true;
  double value_ = 0;
  double error_ = 0;
  double magnitude_ = 0;
};

inline Index count_before(const Shape& shape, int axis) {
  return element_count(Shape(shape.begin(), shape.begin() + axis));
}

inline Index count_after(const Shape& shape, int axis) {
  return element_count(Shape(shape.begin() + axis + 1, shape.end()));
}

/// What `source_of` gives for a position that reads the border's value.
inline constexpr Index outside = -1;

/// Which of `n` samples `position` reads.
Index source_of(Index position, Index n, Border border);

struct Tap {
  /// A position in the image, or `outside`.
  Index source;
  Bounded weight;
};

double triangle(double distance);
/// Keys' cubic, whose slope at a distance of 1 is `a`.
double keys(double distance, double a);

}  // namespace sinter::property::reference
