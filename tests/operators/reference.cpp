#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

namespace sinter::test {
namespace {

Extents broadcast_extents(Extents a, Extents b) {
  if (a.size() < b.size()) std::swap(a, b);
  const std::size_t lead = a.size() - b.size();
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    if (a[lead + axis] == 1) a[lead + axis] = b[axis];
  }
  return a;
}

void advance(Position& position, const Extents& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return;
    position[axis] = 0;
  }
}

Index offset_of(const Position& position, const Extents& shape) {
  const std::size_t lead = position.size() - shape.size();
  Index offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : position[lead + axis]);
  }
  return offset;
}

double nearest_with(double x, int fraction_bits, int largest_exponent) {
  if (!std::isfinite(x) || x == 0) return x;
  const double spacing = std::ldexp(1.0, std::max(std::ilogb(x), 1 - largest_exponent) - fraction_bits);
  const double rounded = std::nearbyint(x / spacing) * spacing;
  return std::abs(rounded) >= std::ldexp(2.0, largest_exponent) ? std::copysign(infinity, x) : rounded;
}

}  // namespace

double Array::at(const Position& position) const { return values.at(offset_of(position, shape)); }

Index count_of(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

Shape to_shape(const Extents& shape) {
  Shape result;
  for (const Index extent : shape) result.push_back(extent);
  return result;
}

Axes to_axes(const std::vector<int>& axes) {
  Axes result;
  for (const int axis : axes) result.push_back(axis);
  return result;
}

Array tabulate(const Extents& shape, const std::function<double(Position)>& element) {
  Array result{shape, Values(count_of(shape))};
  Position position(shape.size());
  for (double& value : result.values) {
    value = element(position);
    advance(position, shape);
  }
  return result;
}

Array random_array(const Extents& shape, std::uint32_t seed, double low, double high) {
  return {shape, random_values(count_of(shape), seed, low, high)};
}

Array random_integer_array(const Extents& shape, std::uint32_t seed, Index low, Index high) {
  return {shape, random_integers(count_of(shape), seed, low, high)};
}

Array counting(const Extents& shape) {
  Array result{shape, Values(count_of(shape))};
  std::iota(result.values.begin(), result.values.end(), 0.0);
  return result;
}

Array vector_of(const Values& values) { return {{static_cast<Index>(values.size())}, values}; }

Array repeated(const Values& values, Index times) {
  Values all;
  for (Index i = 0; i < times; ++i) all.insert(all.end(), values.begin(), values.end());
  return vector_of(all);
}

Array each(const Array& a, const std::function<double(double)>& function) {
  Array result = a;
  for (double& value : result.values) value = function(value);
  return result;
}

Array each(const Array& a, const Array& b, const std::function<double(double, double)>& function) {
  return tabulate(broadcast_extents(a.shape, b.shape), [&](const Position& p) { return function(a.at(p), b.at(p)); });
}

Array each(const Array& a, const Array& b, const Array& c,
           const std::function<double(double, double, double)>& function) {
  return tabulate(broadcast_extents(broadcast_extents(a.shape, b.shape), c.shape),
                  [&](const Position& p) { return function(a.at(p), b.at(p), c.at(p)); });
}

Array reduced(const Array& x, const std::vector<int>& axes, bool keep,
              const std::function<double(const Values&)>& statistic) {
  const int rank = static_cast<int>(x.shape.size());
  Extents kept = x.shape;
  Array result;
  for (int axis = 0; axis < rank; ++axis) {
    const bool is_reduced = std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0;
    if (is_reduced) kept[axis] = 1;
    if (keep || !is_reduced) result.shape.push_back(kept[axis]);
  }
  std::vector<Values> groups(count_of(kept));
  Position position(rank);
  for (const double value : x.values) {
    groups[offset_of(position, kept)].push_back(value);
    advance(position, x.shape);
  }
  for (const Values& group : groups) result.values.push_back(statistic(group));
  return result;
}

double sum_of(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double mean_of(const Values& values) { return sum_of(values) / static_cast<double>(values.size()); }

double variance_of(const Values& values) {
  const double centre = mean_of(values);
  return mean_of(each(vector_of(values), [&](double x) { return (x - centre) * (x - centre); }).values);
}

double max_of(const Values& values) {
  const auto larger = [](double a, double b) { return std::isnan(a) || a > b ? a : b; };
  return std::accumulate(values.begin(), values.end(), -infinity, larger);
}

double min_of(const Values& values) { return -max_of(each(vector_of(values), std::negate()).values); }

Array permuted(const Array& x, const std::vector<int>& order) {
  Extents shape(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) shape[axis] = x.shape[order[axis]];
  return tabulate(shape, [&](const Position& p) {
    Position source(order.size());
    for (std::size_t axis = 0; axis < order.size(); ++axis) source[order[axis]] = p[axis];
    return x.at(source);
  });
}

Array sliced(const Array& x, int axis, Index start, Index count, Index step) {
  Extents shape = x.shape;
  shape[axis] = count;
  return tabulate(shape, [&](Position p) {
    p[axis] = start + p[axis] * step;
    return x.at(p);
  });
}

double nearest_float16(double x) { return nearest_with(x, 10, 15); }

double nearest_bfloat16(double x) { return nearest_with(x, 7, 127); }

Verdict matches(const Shape& shape, const Values& values, const Array& expected, Tolerance tolerance) {
  if (shape == to_shape(expected.shape)) return close(values, expected.values, tolerance);
  std::ostringstream fault;
  fault << "the shape is " << shape << ", expected " << to_shape(expected.shape);
  return {fault.str()};
}

bool has_double(const Device& device) {
  if (!device.supports<double>()) WARN("skipped: " << device << " has no double arithmetic");
  return device.supports<double>();
}

}  // namespace sinter::test
