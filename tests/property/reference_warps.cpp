// The interpreter's warps. Positions are floats, so each carries a bound, which becomes a bound on the taps' weights.
#include <algorithm>

#include "bounded.hpp"
#include "reference_images.hpp"

namespace sinter::property::reference {
namespace {

struct Product {
  Bounded a;
  Bounded b;
};

Bounded exactly(Index number) { return {static_cast<double>(number), 0}; }
Bounded negated(Bounded x) { return {-x.value, x.error}; }

/// A sum of products in `float`. It has no error if every partial sum, in any order, fits a float with digits to spare.
Bounded dot(std::initializer_list<Product> products) {
  WeightedSum sum;
  double largest = 1;
  for (const auto& [a, b] : products) {
    if (std::isinf(a.value) || std::isinf(b.value)) return unknown;
    sum.add(a, b);
    largest += magnitude(a) * magnitude(b);
  }
  const Bounded total = sum.total(Type::f32, static_cast<double>(products.size()));
  if (!total.known() || std::isnan(total.value)) return total;
  const double last_digit = std::ldexp(1, std::ilogb(largest) - 21);
  const bool exact = std::ranges::all_of(products, [&](const Product& product) {
    return product.a.error == 0 && product.b.error == 0 &&
           std::fmod(product.a.value * product.b.value, last_digit) == 0;
  });
  return {total.value, exact ? 0 : total.error};
}

/// A quotient in `float`, which a device may take as a product with the reciprocal.
Bounded quotient(Bounded a, Bounded b) {
  if (!a.known() || !b.known()) return unknown;
  if (std::isnan(a.value) || std::isnan(b.value)) return not_a_number;
  const double least = std::abs(b.value) - b.error;
  if (least < tiny || magnitude(b) > 1 / tiny) return unknown;
  const double value = a.value / b.value;
  const double error = (a.error + std::abs(value) * b.error) / least;
  const bool power_of_two = b.error == 0 && least == std::ldexp(1, std::ilogb(least));
  // OpenCL allows a division 2.5 units in the last place.
  return settled(Type::f32, {value, error + (power_of_two ? 0 : 3 * roundoff(Type::f32) * (std::abs(value) + error))});
}

/// Two or three rows of three.
using Matrix = std::vector<Bounded>;

Matrix affine_inverse(const Matrix& m) {
  const Bounded determinant = dot({{m[0], m[4]}, {negated(m[1]), m[3]}});
  Matrix inverse;
  for (const Product& row : {Product{m[4], negated(m[1])}, Product{negated(m[3]), m[0]}}) {
    const Bounded across = quotient(row.a, determinant);
    const Bounded down = quotient(row.b, determinant);
    inverse.insert(inverse.end(), {across, down, negated(dot({{across, m[2]}, {down, m[5]}}))});
  }
  return inverse;
}

Matrix perspective_inverse(const Matrix& m) {
  const auto at = [&](std::size_t row, std::size_t column) { return m[row % 3 * 3 + column % 3]; };
  Matrix inverse;
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      inverse.push_back(dot({{at(j + 1, i + 1), at(j + 2, i + 2)}, {negated(at(j + 1, i + 2)), at(j + 2, i + 1)}}));
    }
  }
  return inverse;
}

Positions empty_positions(Shape shape, int entry_axes, Index height, Index width) {
  shape = Shape(shape.begin(), shape.end() - entry_axes);
  shape.push_back(height);
  shape.push_back(width);
  return {{Type::f32, shape, {}}, {Type::f32, shape, {}}};
}

/// Where output `o` of `count` reads between two edges of a box.
Bounded box_position(Bounded low, Bounded high, Index o, Index count) {
  const Bounded one{1, 0};
  // The extent may be multiplied before it is divided, and so overflow.
  if (std::abs(high.value - low.value) * static_cast<double>(count) > range_of(Type::f32).second) return unknown;
  const Bounded step = quotient(dot({{high, one}, {negated(low), one}}), exactly(count));
  return dot({{step, exactly(o)}, {step, {0.5, 0}}, {low, one}, {{-0.5, 0}, one}});
}

/// The taps around `position` on an axis of `n` pixels, or none if rounding may move it too far to tell.
std::vector<Tap> taps_at(Bounded position, Index n, Interpolation interpolation, Border border, Type real) {
  // Beyond this reach nothing changes. For a border that does not repeat the image, the reach lies between two pixels,
  // so that all the taps of a position out there count towards the bound.
  const bool periodic = border != Border::constant && border != Border::replicate;
  const double reach = periodic ? 0x1p30 : static_cast<double>(n) + 2.5;
  if (std::abs(position.value) - position.error >= reach) position = {std::copysign(reach, position.value), 0};
  if (position.error > 0.25) return {};

  const auto rounded = [](double v) { return static_cast<Index>(std::floor(v + 0.5)); };
  const Index nearest = rounded(position.value);
  const bool on_pixel = position.error == 0 && position.value == static_cast<double>(nearest);
  if (interpolation == Interpolation::nearest || on_pixel) {
    const Index source = source_of(rounded(position.value - position.error), n, border);
    if (source != source_of(rounded(position.value + position.error), n, border)) return {};
    return {{source, {1, 0}}};
  }

  const bool linear = interpolation == Interpolation::bilinear;
  // A weight is a difference, or a cubic that cancels, so its error is not relative to it. Keys' cubic is nowhere
  // steeper than 1.4.
  const double error = linear ? position.error + roundoff(real) : 1.4 * position.error + 8 * roundoff(real);
  std::vector<Tap> taps;
  for (Index i = nearest - 2; i <= nearest + 2; ++i) {
    const double distance = static_cast<double>(i) - position.value;
    if (std::abs(distance) - position.error > (linear ? 1 : 2)) continue;
    taps.push_back({source_of(i, n, border), {linear ? triangle(distance) : keys(distance, -0.75), error}});
  }
  return taps;
}

/// One channel of one image.
struct Plane {
  const Bounded* first;
  Index row_stride;
  Index column_stride;
  Bounded beyond;

  [[nodiscard]] const Bounded& at(const Tap& row, const Tap& column) const {
    if (row.source == outside || column.source == outside) return beyond;
    return first[row.source * row_stride + column.source * column_stride];
  }
};

Bounded interpolated(const Plane& plane, const std::vector<Tap>& rows, const std::vector<Tap>& columns, Type real) {
  if (rows.empty() || columns.empty()) return unknown;
  if (rows.size() == 1 && columns.size() == 1) return plane.at(rows[0], columns[0]);
  const auto may_vanish = [](const Tap& tap) { return std::abs(tap.weight.value) <= tap.weight.error; };
  WeightedSum sum;
  for (const Tap& row : rows) {
    for (const Tap& column : columns) {
      const Bounded& sample = plane.at(row, column);
      // A tap of no weight does not pass its NaN on.
      if (std::isnan(sample.value) && (may_vanish(row) || may_vanish(column))) return unknown;
      // Bicubic weights overshoot, on the way to the result too.
      if (magnitude(sample) > range_of(real).second / 2) return unknown;
      const double weight = row.weight.value * column.weight.value;
      sum.add({weight, magnitude(row.weight) * magnitude(column.weight) - std::abs(weight)}, sample);
    }
  }
  return sum.total(real, static_cast<double>(rows.size() + columns.size()));
}

/// For each element of the shape `to`, which element of `from` is broadcast to it.
std::vector<Index> origins(const Shape& from, const Shape& to) {
  Reference numbers{Type::i64, from, {}};
  for (Index i = 0; i < element_count(from); ++i) numbers.elements.push_back(exactly(i));
  std::vector<Index> found;
  for (const Bounded& number : broadcast(numbers, to).elements) found.push_back(static_cast<Index>(number.value));
  return found;
}

}  // namespace

Positions transformed_positions(const Reference& matrices, Index height, Index width, bool inverse) {
  Positions positions = empty_positions(matrices.shape, 2, height, width);
  const bool affine = matrices.shape[-2] == 2;
  const Index entries = affine ? 6 : 9;
  for (auto first = matrices.elements.begin(); first != matrices.elements.end(); first += entries) {
    Matrix m(first, first + entries);
    if (!inverse) m = affine ? affine_inverse(m) : perspective_inverse(m);
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0; j < width; ++j) {
        const auto row = [&](std::size_t k) {
          return dot({{m[3 * k], exactly(j)}, {m[3 * k + 1], exactly(i)}, {m[3 * k + 2], exactly(1)}});
        };
        const Bounded depth = affine ? exactly(1) : row(2);
        positions.x.elements.push_back(quotient(row(0), depth));
        positions.y.elements.push_back(quotient(row(1), depth));
      }
    }
  }
  return positions;
}

Positions box_positions(const Reference& boxes, Index height, Index width) {
  Positions positions = empty_positions(boxes.shape, 1, height, width);
  for (auto box = boxes.elements.begin(); box != boxes.elements.end(); box += 4) {
    std::vector<Bounded> row;
    for (Index j = 0; j < width; ++j) row.push_back(box_position(box[0], box[2], j, width));
    for (Index i = 0; i < height; ++i) {
      positions.x.elements.insert(positions.x.elements.end(), row.begin(), row.end());
      positions.y.elements.insert(positions.y.elements.end(), row.size(), box_position(box[1], box[3], i, height));
    }
  }
  return positions;
}

Reference remap(const Reference& x, int axis, const Positions& positions, Interpolation interpolation,
                const Surround& surround) {
  const Shape& grid = positions.x.shape;
  const Shape image_batch(x.shape.begin(), x.shape.end() - 3);
  const Shape grid_batch(grid.begin(), grid.end() - 2);
  const Shape batch = broadcast_shapes("reference", image_batch, grid_batch);
  const std::vector<Index> images = origins(image_batch, batch);
  const std::vector<Index> grids = origins(grid_batch, batch);

  const bool channels_last = axis == x.shape.rank() - 3;
  const Index channels = x.shape[channels_last ? -1 : -3];
  const Index height = x.shape[axis];
  const Index width = x.shape[axis + 1];
  const Index pixels = grid[-2] * grid[-1];
  const Index column_stride = channels_last ? channels : 1;
  const Type real = real_type(x.type);
  const Bounded beyond{surround.value, 0};

  Reference result{x.type, batch, {}};
  result.shape.push_back(grid[-2]);
  result.shape.push_back(grid[-1]);
  result.shape = inserted(result.shape, batch.rank() + (channels_last ? 2 : 0), channels);
  result.elements.resize(static_cast<std::size_t>(element_count(result.shape)));
  Bounded* out = result.elements.data();
  for (std::size_t b = 0; b < images.size(); ++b, out += pixels * channels) {
    for (Index p = 0; p < pixels; ++p) {
      const Bounded& across = positions.x.at(grids[b] * pixels + p);
      const Bounded& down = positions.y.at(grids[b] * pixels + p);
      const bool nowhere = std::isnan(across.value) || std::isnan(down.value);
      std::vector<Tap> rows{{outside, {1, 0}}};
      std::vector<Tap> columns = rows;
      if (!nowhere) {
        rows = taps_at(down, height, interpolation, surround.border, real);
        columns = taps_at(across, width, interpolation, surround.border, real);
      }
      for (Index c = 0; c < channels; ++c) {
        const Index first = images[b] * channels * height * width + (channels_last ? c : c * height * width);
        const Plane plane{&x.at(first), width * column_stride, column_stride, beyond};
        out[channels_last ? p * channels + c : c * pixels + p] = interpolated(plane, rows, columns, real);
      }
    }
  }
  return as_pixels(result);
}

}  // namespace sinter::property::reference
