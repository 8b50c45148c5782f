#include "selection_reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace sinter::test {
namespace {

std::size_t axis_from_front(const Array& x, int axis) { return axis < 0 ? x.shape.size() + axis : axis; }

/// Replaces each line of `x` along `axis` by the first `length` values that `function` makes of it.
Array each_line(const Array& x, int axis, Index length, const std::function<Values(const Values&)>& function) {
  const auto along = x.shape.begin() + static_cast<Index>(axis_from_front(x, axis));
  const Index outer = count_of({x.shape.begin(), along});
  const Index inner = count_of({along + 1, x.shape.end()});
  Array result{x.shape, Values(outer * length * inner)};
  result.shape[axis_from_front(x, axis)] = length;
  Values line(*along);
  for (Index before = 0; before < outer; ++before) {
    for (Index after = 0; after < inner; ++after) {
      for (Index i = 0; i < *along; ++i) line[i] = x.values[(before * *along + i) * inner + after];
      const Values made = function(line);
      for (Index i = 0; i < length; ++i) result.values[(before * length + i) * inner + after] = made[i];
    }
  }
  return result;
}

bool sorts_below(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

Values order_of_line(const Values& line, Order order) {
  std::vector<std::size_t> positions(line.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::stable_sort(positions.begin(), positions.end(), [&](std::size_t a, std::size_t b) {
    return order == Order::ascending ? sorts_below(line[a], line[b]) : sorts_below(line[b], line[a]);
  });
  return {positions.begin(), positions.end()};
}

/// The position that `index` names on an axis of `length`; -1 if there is none.
Index position_named(double index, Index length) {
  const auto extent = static_cast<double>(length);
  if (index < -extent || index >= extent) return -1;
  return static_cast<Index>(index < 0 ? index + extent : index);
}

/// The shape of `indices`, broadcast with that of `x` on every axis but `axis`.
Extents gathered_shape(const Array& x, const Array& indices, std::size_t axis) {
  Extents shape = indices.shape;
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis && shape[other] == 1) shape[other] = x.shape[other];
  }
  return shape;
}

double combined(double old, double value, Combine combine) {
  if (combine == Combine::assign) return value;
  if (combine == Combine::add) return old + value;
  if (std::isnan(old) || std::isnan(value)) return not_a_number;
  return combine == Combine::max ? std::max(old, value) : std::min(old, value);
}

/// Fills `capacity` places for each row of `x` with what `choose` finds in that row, and the rest with the row's
/// length.
ExpectedSelection select_in_rows(const Array& x, Index capacity, const std::function<Values(Index row)>& choose) {
  const Extents batch(x.shape.begin(), x.shape.end() - 1);
  ExpectedSelection result{{batch, {}}, {batch, {}}};
  result.indices.shape.push_back(capacity);
  for (Index row = 0; row < count_of(batch); ++row) {
    Values chosen = choose(row);
    result.count.values.push_back(static_cast<double>(std::min(std::ssize(chosen), capacity)));
    chosen.resize(capacity, static_cast<double>(x.shape.back()));
    result.indices.values.insert(result.indices.values.end(), chosen.begin(), chosen.end());
  }
  return result;
}

/// `a` and `b` point to left, top, right and bottom.
double intersection_over_union(const double* a, const double* b) {
  if (!(a[2] > a[0] && a[3] > a[1] && b[2] > b[0] && b[3] > b[1])) return 0;
  const double width = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const double height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (width <= 0 || height <= 0) return 0;
  return width * height / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - width * height);
}

}  // namespace

Array sorting_order(const Array& x, int axis, Order order, Index count) {
  const Index length = count < 0 ? x.shape[axis_from_front(x, axis)] : count;
  return each_line(x, axis, length, [&](const Values& line) { return order_of_line(line, order); });
}

Array taken_along(const Array& x, const Array& indices, int axis) {
  const std::size_t along = axis_from_front(x, axis);
  return tabulate(gathered_shape(x, indices, along), [&](Position p) {
    p[along] = position_named(indices.at(p), x.shape[along]);
    return p[along] < 0 ? 0 : x.at(p);
  });
}

Array scattered(Array x, const Array& indices, const Array& values, int axis, Combine combine) {
  const std::size_t along = axis_from_front(x, axis);
  const Array offsets = counting(x.shape);
  // tabulate goes in row-major order, so the last of equal indices is applied last.
  tabulate(gathered_shape(x, indices, along), [&](Position p) {
    const double value = values.at(p);
    p[along] = position_named(indices.at(p), x.shape[along]);
    if (p[along] < 0) return value;
    double& place = x.values[static_cast<std::size_t>(offsets.at(p))];
    return place = combined(place, value, combine);
  });
  return x;
}

Array running_sums(const Array& x, int axis) {
  return each_line(x, axis, x.shape[axis_from_front(x, axis)], [](Values line) {
    std::partial_sum(line.begin(), line.end(), line.begin());
    return line;
  });
}

Values bin_edges(Index bins, double low, double high) {
  Values edges;
  for (Index i = 0; i < bins; ++i) {
    // NumPy rounds the product, which a fused multiply-add would not.
    const volatile double distance = static_cast<double>(i) * ((high - low) / static_cast<double>(bins));
    edges.push_back(distance + low);
  }
  edges.push_back(high);
  return edges;
}

Array bin_counts(const Array& x, Index bins, double low, double high, bool float_edges) {
  Values edges = bin_edges(bins, low, high);
  for (double& edge : edges) {
    if (float_edges && std::abs(edge) <= std::numeric_limits<float>::max()) edge = static_cast<float>(edge);
  }
  Values counts(bins);
  for (const double value : x.values) {
    if (value >= edges.front() && value <= edges.back())
      ++counts[std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1];
  }
  return vector_of(counts);
}

ExpectedSelection first_nonzero(const Array& x, Index capacity) {
  const Index length = x.shape.back();
  return select_in_rows(x, capacity, [&](Index row) {
    Values found;
    for (Index i = 0; i < length; ++i) {
      if (x.values[row * length + i] != 0) found.push_back(static_cast<double>(i));
    }
    return found;
  });
}

ExpectedSelection greedy_nms(const Array& boxes, const Array& scores, const Array& classes, const NmsOptions& options) {
  const Index length = scores.shape.back();
  const Array order = sorting_order(scores, -1, Order::descending);
  const Array class_of = each(scores, classes, [](double /*score*/, double label) { return label; });
  return select_in_rows(scores, options.max_output, [&](Index row) {
    const auto flat = [&](double box) { return row * length + static_cast<Index>(box); };
    Values kept;
    for (Index i = 0; i < length && std::ssize(kept) < options.max_output; ++i) {
      const double box = order.values[row * length + i];
      const auto suppresses = [&](double other) {
        return class_of.values[flat(other)] == class_of.values[flat(box)] &&
               intersection_over_union(&boxes.values[4 * flat(other)], &boxes.values[4 * flat(box)]) >
                   options.iou_threshold;
      };
      if (scores.values[flat(box)] > options.score_threshold && std::none_of(kept.begin(), kept.end(), suppresses)) {
        kept.push_back(box);
      }
    }
    return kept;
  });
}

bool samples_only(const Device& device) {
  if (device.is_cpu() || std::getenv("SINTER_TEST_EVERYTHING") != nullptr) return false;
  try {
    if (device != Device::opencl("Portable Computing Language")) return false;
  } catch (const DeviceError&) {
    return false;
  }
  static bool has_said_so = false;
  if (!std::exchange(has_said_so, true))
    WARN("some cases are skipped on PoCL, which builds kernels slowly; SINTER_TEST_EVERYTHING=1 runs them all");
  return true;
}

Extents each_shape_of_rows(const Device& device) {
  Extents shape = GENERATE(values<Extents>({{3, 1},
                                            {3, 2},
                                            {20011, 8},
                                            {301, 33},
                                            {5, 257},
                                            {3, 1024},
                                            {2, 1025},
                                            {3, 4097},
                                            {8400},
                                            {2, 70001},
                                            {300007}}));
  if (!samples_only(device)) return shape;
  // A single row, and rows of one element, have kernels of their own.
  return {shape.size() == 1 ? 2 : shape[0], std::max<Index>(shape.back(), 3)};
}

Array random_boxes(Extents shape, std::uint32_t seed, Index field) {
  constexpr Index largest_side = 24;
  const Index count = count_of(shape);
  const Values corners = random_integers(2 * count, seed, 0, field - largest_side);
  const Values sides = random_integers(2 * count, seed + 1, largest_side / 3, largest_side);
  shape.push_back(4);
  Array boxes{shape, {}};
  for (Index i = 0; i < 2 * count; i += 2) {
    boxes.values.insert(boxes.values.end(),
                        {corners[i], corners[i + 1], corners[i] + sides[i], corners[i + 1] + sides[i + 1]});
  }
  return boxes;
}

}  // namespace sinter::test
