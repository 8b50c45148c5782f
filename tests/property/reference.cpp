#include "reference.hpp"

#include <algorithm>
#include <cmath>

#include "bounded.hpp"

namespace sinter::property {

bool Bounded::admits(double actual) const {
  return !known() || actual == value || (std::isnan(value) ? std::isnan(actual) : std::abs(actual - value) <= error);
}

std::vector<Index> offsets(Index first, const Shape& shape, const Strides& strides) {
  std::vector<Index> found{first};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::vector<Index> longer;
    const Index extent = shape[axis];
    const Index stride = strides[axis];
    longer.reserve(found.size() * static_cast<std::size_t>(extent));
    for (const Index start : found) {
      for (Index i = 0; i < extent; ++i) longer.push_back(start + i * stride);
    }
    found.swap(longer);
  }
  return found;
}

double representable(Type type, double value) {
  switch (type) {
    case Type::f16: return float16(value);
    case Type::bf16: return bfloat16(value);
    case Type::f32: return static_cast<float>(value);
    case Type::f64: return value;
    default: return std::nearbyint(value);
  }
}

namespace reference {
namespace {

using Row = std::span<const Bounded>;

/// Sums do not drift: however long, they lose no more than this many roundings of the sum of magnitudes.
constexpr double most_roundings = 32;

template <class Function>
Reference each(Reference x, Type type, Function function) {
  x.type = type;
  for (Bounded& element : x.elements) element = element.known() ? function(element) : unknown;
  return x;
}

template <class Function>
Reference each_pair(const Reference& a, const Reference& b, Type type, Function function) {
  const Shape shape = detail::broadcast_shapes("reference", a.shape, b.shape);
  Reference result = broadcast(a, shape);
  const Reference other = broadcast(b, shape);
  result.type = type;
  const Bounded* second = other.elements.data();
  for (Bounded& first : result.elements) {
    first = first.known() && second->known() ? function(first, *second) : unknown;
    ++second;
  }
  return result;
}

Reference each_row(const Reference& x, AxisSet axes, Type type, const std::function<Bounded(Row)>& function) {
  const Strides strides = detail::dense_strides(x.shape);
  Reference result{type, x.shape, {}};
  for (int axis = 0; axis < x.shape.rank(); ++axis)
    result.shape[axis] = detail::contains(axes, axis) ? 1 : x.shape[axis];
  const std::vector<Index> along = offsets(0, without(x.shape, ~axes), without(strides, ~axes));
  std::vector<Bounded> row;
  for (const Index start : offsets(0, result.shape, strides)) {
    row.clear();
    for (const Index distance : along) row.push_back(x.at(start + distance));
    const bool known = std::all_of(row.begin(), row.end(), [](const Bounded& element) { return element.known(); });
    result.elements.push_back(known ? function(row) : unknown);
  }
  return result;
}

struct Totals {
  explicit Totals(Row row) : count(static_cast<double>(row.size())), roundings(std::min(count, most_roundings)) {
    double lost = 0;
    for (const Bounded& element : row) {
      const double next = sum + element.value;
      lost += std::abs(sum) >= std::abs(element.value) ? (sum - next) + element.value : (element.value - next) + sum;
      sum = next;
      error += element.error;
      squared_error += element.error * element.error;
      magnitude += std::abs(element.value) + element.error;
      largest = std::max(largest, std::abs(element.value) + element.error);
      quarters = quarters && element.error == 0 && element.value * 4 == std::floor(element.value * 4);
    }
    sum += lost;
  }

  double count, roundings;
  double sum = 0, error = 0, squared_error = 0, magnitude = 0, largest = 0;
  bool quarters = true;
};

Bounded product(Type type, Bounded a, Bounded b) {
  return settled(type,
                 {a.value * b.value, std::abs(a.value) * b.error + std::abs(b.value) * a.error + a.error * b.error});
}

Reference to_integer(const Reference& x, Type type, double (*whole)(double)) {
  const std::pair<double, double> range = range_of(type);
  return each(x, type, [&](Bounded v) {
    if (std::isnan(v.value)) return Bounded{};
    const double low = std::clamp(whole(v.value - v.error), range.first, range.second);
    const double high = std::clamp(whole(v.value + v.error), range.first, range.second);
    return Bounded{low + std::floor((high - low) / 2), std::ceil((high - low) / 2)};
  });
}

}  // namespace

std::pair<double, double> range_of(Type type) {
  switch (type) {
    case Type::boolean: return {0, 1};
    case Type::i8: return {-128, 127};
    case Type::u8: return {0, 255};
    case Type::i16: return {-32768, 32767};
    case Type::u16: return {0, 65535};
    case Type::i32: return {-0x1p31, 0x1p31 - 1};
    // Past this a double no longer holds every integer.
    case Type::i64: return {-0x1p52, 0x1p52};
    case Type::f16: return {-65000, 65000};
    // The interpreter's own sums stay finite.
    case Type::f64: return {-1e295, 1e295};
    default: return {-3.38e38, 3.38e38};
  }
}

Bounded settled(Type type, Bounded x) {
  if (std::isnan(x.value)) return not_a_number;
  const auto [low, high] = range_of(type);
  if (!(x.value - x.error >= low && x.value + x.error <= high)) {
    if (is_floating(type) || type == Type::i64 || x.error != 0 || std::abs(x.value) > 0x1p52) return unknown;
    return {x.value - std::floor((x.value - low) / (high - low + 1)) * (high - low + 1), 0};
  }
  // A result that a float holds was not rounded in double either, as its operands have few digits.
  const bool exact =
      x.error == 0 && x.value == static_cast<float>(x.value) && (x.value == 0 || std::abs(x.value) > tiny);
  if (!is_floating(type) || (exact && type == Type::f32)) return x;
  return {x.value, x.error + roundoff(type) * (std::abs(x.value) + x.error) + tiny};
}

Bounded between(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) return unknown;
  return {a + (b - a) / 2, std::abs(b - a) / 2 * (1 + 0x1p-20) + (a == b ? 0 : std::abs(a) * 0x1p-52)};
}

Bounded larger(Bounded a, Bounded b) {
  if (std::isnan(a.value) || std::isnan(b.value)) return not_a_number;
  if (a.value < b.value) std::swap(a, b);
  return {a.value, std::max(a.error, b.value + b.error - a.value)};
}

double roundoff(Type type) { return type == Type::f64 ? 0x1p-51 : 0x1p-23; }

Reference scalar(Type type, double value) { return {type, {}, {{representable(type, value), 0}}}; }

Reference strided(const Reference& x, Index first, const Shape& shape, const Strides& strides) {
  Reference result{x.type, shape, {}};
  result.elements.reserve(static_cast<std::size_t>(element_count(shape)));
  for (const Index position : offsets(first, shape, strides)) result.elements.push_back(x.at(position));
  return result;
}

Reference broadcast(const Reference& x, const Shape& shape) {
  if (x.shape == shape) return x;
  const Strides own = detail::dense_strides(x.shape);
  Strides strides;
  for (int back = -shape.rank(); back < 0; ++back) {
    strides.push_back(back >= -x.shape.rank() && x.shape[back] != 1 ? own[back] : 0);
  }
  return strided(x, 0, shape, strides);
}

Reference reshaped(Reference x, const Shape& shape) {
  x.shape = shape;
  return x;
}

Reference add(const Reference& a, const Reference& b) {
  return each_pair(a, b, a.type, [&](Bounded x, Bounded y) {
    return settled(a.type, {x.value + y.value, x.error + y.error});
  });
}

Reference subtract(const Reference& a, const Reference& b) {
  return each_pair(a, b, a.type, [&](Bounded x, Bounded y) {
    return settled(a.type, {x.value - y.value, x.error + y.error});
  });
}

Reference multiply(const Reference& a, const Reference& b) {
  return each_pair(a, b, a.type, [&](Bounded x, Bounded y) { return product(a.type, x, y); });
}

Reference maximum(const Reference& a, const Reference& b) { return each_pair(a, b, a.type, larger); }

Reference less(const Reference& a, const Reference& b) {
  return each_pair(a, b, Type::boolean, [](Bounded x, Bounded y) {
    const double error = x.error + y.error;
    return error != 0 && std::abs(x.value - y.value) <= error ? unknown : Bounded{x.value < y.value ? 1.0 : 0.0, 0};
  });
}

Reference where(const Reference& condition, const Reference& a, const Reference& b) {
  const Shape shape = broadcast_shapes("reference", condition.shape, broadcast_shapes("reference", a.shape, b.shape));
  const Reference chooses = broadcast(condition, shape);
  const Reference otherwise = broadcast(b, shape);
  Reference result = broadcast(a, shape);
  for (std::size_t i = 0; i < result.elements.size(); ++i) {
    if (chooses.elements[i].value == 0) result.elements[i] = otherwise.elements[i];
    if (chooses.elements[i].error != 0) result.elements[i] = unknown;
  }
  return result;
}

Reference abs(const Reference& x) {
  return each(x, x.type, [](Bounded v) { return Bounded{std::abs(v.value), v.error}; });
}

Reference monotonic(const Reference& x, double (*function)(double), double units) {
  return each(x, x.type, [&](Bounded v) {
    if (std::isnan(v.value)) return v;
    Bounded result = between(function(v.value - v.error), function(v.value + v.error));
    result.error += units * roundoff(x.type) * (std::abs(result.value) + result.error) + tiny;
    return settled(x.type, result);
  });
}

Reference tan(const Reference& x) {
  const Reference between_poles = each(x, x.type, [](Bounded v) {
    return v.error > 1 || std::cos(v.value - v.error) * std::cos(v.value + v.error) < 0 ? unknown : v;
  });
  return monotonic(
      between_poles, [](double v) { return std::tan(v); }, 8);
}

Reference trunc(const Reference& x) {
  return each(x, x.type, [](Bounded v) {
    return std::isnan(v.value) ? v : between(std::trunc(v.value - v.error), std::trunc(v.value + v.error));
  });
}

Reference is_finite(const Reference& x) {
  return each(x, Type::boolean, [](Bounded v) { return Bounded{std::isfinite(v.value) ? 1.0 : 0.0, 0}; });
}

Reference hypot(const Reference& a, const Reference& b) {
  return each_pair(a, b, a.type, [&](Bounded x, Bounded y) {
    const double length = std::hypot(x.value, y.value);
    const double moved = x.error + y.error;
    return settled(a.type, {length, moved + 4 * roundoff(a.type) * (length + moved) + tiny});
  });
}

Reference copysign(const Reference& size, const Reference& sign) {
  return each_pair(size, sign, size.type, [](Bounded x, Bounded y) {
    // The interpreter does not follow the sign of a zero or a NaN.
    return std::abs(y.value) > y.error ? Bounded{std::copysign(x.value, y.value), x.error} : unknown;
  });
}

Reference reciprocal(const Reference& x) {
  const Reference apart = each(x, x.type, [](Bounded v) { return std::abs(v.value) <= v.error ? unknown : v; });
  return monotonic(apart, [](double v) { return 1 / v; });
}

Reference rsqrt(const Reference& x) {
  return monotonic(x, [](double v) { return 1 / std::sqrt(v); });
}

Reference cast(const Reference& x, Type type) {
  if (x.type == type) return x;
  if (type == Type::boolean) {
    return each(x, type, [](Bounded v) {
      return v.error != 0 && std::abs(v.value) <= v.error ? unknown : Bounded{v.value != 0 ? 1.0 : 0.0, 0};
    });
  }
  if (is_floating(type)) {
    return each(x, type, [&](Bounded v) {
      if (std::isnan(v.value)) return v;
      if (std::abs(v.value) + v.error > range_of(type).second) return unknown;
      return between(representable(type, v.value - v.error), representable(type, v.value + v.error));
    });
  }
  if (is_floating(x.type)) return to_integer(x, type, [](double v) { return std::trunc(v); });
  return each(x, type, [&](Bounded v) { return settled(type, v); });
}

Reference saturate_cast(const Reference& x, Type type) {
  return to_integer(x, type, [](double v) { return std::nearbyint(v); });
}

Reference sum(const Reference& x, AxisSet axes) {
  const Type type = is_floating(x.type) ? x.type : Type::i64;
  return each_row(x, axes, type, [&](Row row) {
    const Totals totals(row);
    if (totals.magnitude > range_of(type).second) return unknown;
    const bool exact = type == Type::i64 || (totals.quarters && totals.magnitude < 0x1p21);
    return settled(type,
                   {totals.sum, totals.error + (exact ? 0 : totals.roundings * roundoff(type) * totals.magnitude)});
  });
}

Reference prod(const Reference& x, AxisSet axes) {
  const Type type = is_floating(x.type) ? x.type : Type::i64;
  return each_row(x, axes, type, [&](Row row) {
    // In some order of the factors a partial product is this large, and multiplies what was flushed before it.
    double growth = 1;
    for (const Bounded& factor : row) growth *= std::max(1.0, std::abs(factor.value) + factor.error);
    if (growth > range_of(type).second) return unknown;
    Bounded result{1, 0};
    for (const Bounded& factor : row) result = result.known() ? product(type, result, factor) : unknown;
    if (type != Type::i64 && !std::isnan(result.value)) {
      result.error += static_cast<double>(row.size()) * (roundoff(type) * std::abs(result.value) + tiny * growth);
    }
    return result;
  });
}

Reference mean(const Reference& x, AxisSet axes) {
  return each_row(x, axes, x.type, [&](Row row) {
    const Totals totals(row);
    const double rounding = totals.roundings * roundoff(x.type) * totals.magnitude / totals.count;
    return settled(x.type, {totals.sum / totals.count, totals.error / totals.count + rounding});
  });
}

Reference variance(const Reference& x, AxisSet axes) {
  return each_row(x, axes, x.type, [&](Row row) {
    const Totals totals(row);
    // A sum of squares may overflow.
    if (4 * totals.largest * totals.largest * totals.count > range_of(x.type).second) return unknown;
    const double centre = totals.sum / totals.count;
    std::vector<Bounded> squares;
    for (const Bounded& element : row) squares.push_back({(element.value - centre) * (element.value - centre), 0});
    const double value = Totals(squares).sum / totals.count;
    // A deviation moves by no more than the root mean square of what moves the elements and their means.
    const double moved = std::sqrt(totals.squared_error / totals.count) + 4 * roundoff(x.type) * totals.largest;
    const double spread = moved * (2 * std::sqrt(value) + moved);
    return settled(x.type, {value, spread + 2 * totals.roundings * roundoff(x.type) * (value + spread)});
  });
}

Reference extreme(const Reference& x, AxisSet axes, double direction) {
  return each_row(x, axes, x.type, [&](Row row) {
    // Only `any` and `all` take an empty row.
    if (row.empty()) return Bounded{direction > 0 ? 0.0 : 1.0, 0};
    Bounded best{row[0].value * direction, row[0].error};
    for (const Bounded& element : row) best = larger(best, {element.value * direction, element.error});
    return Bounded{best.value * direction, best.error};
  });
}

Reference position_of_extreme(const Reference& x, AxisSet axes, double direction) {
  return each_row(x, axes, Type::i64, [&](Row row) {
    std::size_t best = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (std::isnan(row[i].value)) return Bounded{static_cast<double>(i), 0};
      if (row[i].value * direction > row[best].value * direction) best = i;
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      const double error = row[i].error + row[best].error;
      if (i != best && error != 0 && std::abs(row[i].value - row[best].value) <= error) return unknown;
    }
    return Bounded{static_cast<double>(best), 0};
  });
}

}  // namespace reference
}  // namespace sinter::property
