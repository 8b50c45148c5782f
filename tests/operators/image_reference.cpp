#include "image_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sinter::test {
namespace {

/// Where position `i` reads on an axis of `n`, or -1 for the constant. It steps inwards one copy of the axis at a time.
Index border_source(Index i, Index n, Border border) {
  while (i < 0 || i >= n) {
    if (border == Border::constant) return -1;
    if (border == Border::replicate || n == 1) return i < 0 ? 0 : n - 1;
    if (border == Border::reflect) i = i < 0 ? -i : 2 * n - 2 - i;
    if (border == Border::symmetric) i = i < 0 ? -1 - i : 2 * n - 1 - i;
    if (border == Border::wrap) i = i < 0 ? i + n : i - n;
  }
  return i;
}

/// The element of `x` at `row` and `column` of the plane that `p` is in.
double pixel_at(const Array& x, Position p, Index row, Index column, Border border, double border_value) {
  row = border_source(row, x.shape.end()[-2], border);
  column = border_source(column, x.shape.back(), border);
  p.end()[-2] = row;
  p.back() = column;
  return row < 0 || column < 0 ? border_value : x.at(p);
}

/// `x` with each line along `axis` replaced by `count` values of `element(line, index)`.
Array along_lines(const Array& x, int axis, Index count, const std::function<double(const Values&, Index)>& element) {
  if (axis < 0) axis += static_cast<int>(x.shape.size());
  const Index outer = count_of({x.shape.begin(), x.shape.begin() + axis});
  const Index inner = count_of({x.shape.begin() + axis + 1, x.shape.end()});
  const Index length = x.shape[axis];
  Array result{x.shape, Values(outer * count * inner)};
  result.shape[axis] = count;
  Values line(length);
  for (Index o = 0; o < outer; ++o) {
    for (Index i = 0; i < inner; ++i) {
      for (Index k = 0; k < length; ++k) line[k] = x.values[(o * length + k) * inner + i];
      for (Index k = 0; k < count; ++k) result.values[(o * count + k) * inner + i] = element(line, k);
    }
  }
  return result;
}

/// The part of `line` from `start` to `stop` that exists.
Values part_of(const Values& line, Index start, Index stop) {
  return {line.begin() + std::max<Index>(start, 0), line.begin() + std::min(stop, std::ssize(line))};
}

/// `x` with the margins that a window of this size needs.
Array with_margins(const Array& x, Index height, Index width, const FilterOptions& options) {
  const Array taller = padded(x, -2, height / 2, (height - 1) / 2, options.border, options.border_value);
  return padded(taller, -1, width / 2, (width - 1) / 2, options.border, options.border_value);
}

/// Pools one axis. `statistic` gets the elements of a window, and how many there are with the padding.
Array pooled_along(const Array& x, int axis, const PoolOptions& options,
                   const std::function<double(const Values&, Index)>& statistic) {
  const auto of_axis = [&](HeightWidth pair) { return axis == -2 ? pair.height : pair.width; };
  const Index size = of_axis(options.size);
  const Index stride = of_axis(options.stride);
  const Index padding = of_axis(options.padding);
  const Index length = x.shape.end()[axis];
  Index count = (length + 2 * padding - size + (options.ceil_mode ? stride - 1 : 0)) / stride + 1;
  if ((count - 1) * stride >= length + padding) --count;
  return along_lines(x, axis, count, [&](const Values& line, Index o) {
    const Index start = o * stride - padding;
    return statistic(part_of(line, start, start + size), std::min(size, length + padding - start));
  });
}

struct Tap {
  Index source;
  double weight;
};

/// Where output `o` of `m` reads among `n` sources, as an exact fraction.
std::pair<Index, Index> source_position(Index o, Index n, Index m, Sampling sampling) {
  if (sampling == Sampling::center) return {(2 * o + 1) * n - m, 2 * m};
  if (sampling == Sampling::top_left) return {o * n, m};
  return {o * (n - 1), std::max<Index>(m - 1, 1)};
}

double filter_weight(double distance, Interpolation interpolation, bool antialias) {
  const double d = std::abs(distance);
  if (interpolation == Interpolation::bilinear) return std::max(1 - d, 0.0);
  const double a = antialias ? -0.5 : -0.75;
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

std::vector<Tap> taps_of(Index o, Index n, Index m, const ResizeOptions& options) {
  const auto [numerator, denominator] = source_position(o, n, m, options.sampling);
  if (options.interpolation == Interpolation::nearest) {
    return {{options.sampling == Sampling::top_left ? numerator / denominator
                                                    : (2 * numerator + denominator) / (2 * denominator),
             1}};
  }
  const double position = static_cast<double>(numerator) / static_cast<double>(denominator);
  const double widening = options.antialias ? std::max(static_cast<double>(n) / static_cast<double>(m), 1.0) : 1;
  const Index margin = options.antialias ? 0 : 3;
  std::vector<Tap> taps;
  double total = 0;
  for (Index i = -margin; i < n + margin; ++i) {
    const auto coverage = static_cast<double>(std::min((i + 1) * m, (o + 1) * n) - std::max(i * m, o * n));
    const double weight =
        options.interpolation == Interpolation::area
            ? std::max(coverage, 0.0)
            : filter_weight((static_cast<double>(i) - position) / widening, options.interpolation, options.antialias);
    if (weight != 0) taps.push_back({i, weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

std::vector<Tap> taps_around(double position, Interpolation interpolation) {
  if (interpolation == Interpolation::nearest) return {{static_cast<Index>(std::floor(position + 0.5)), 1}};
  const auto below = static_cast<Index>(std::floor(position));
  std::vector<Tap> taps;
  for (Index i = below - 1; i <= below + 2; ++i) {
    const double weight = filter_weight(static_cast<double>(i) - position, interpolation, false);
    if (weight != 0) taps.push_back({i, weight});
  }
  return taps;
}

}  // namespace

Array arranged(const Array& x, Layout layout) {
  std::vector<int> order(x.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.end() - 3, order.end() - 2, order.end());
  return layout == Layout::nchw ? x : permuted(x, order);
}

std::vector<Layout> layouts_for(const Device& device, int number) {
  if (device == Device::cpu()) return {Layout::nchw, Layout::nhwc};
  return {number % 2 == 0 ? Layout::nchw : Layout::nhwc};
}

Array padded(const Array& x, int axis, Index before, Index after, Border border, double value) {
  const Index length = axis < 0 ? x.shape.end()[axis] : x.shape[axis];
  return along_lines(x, axis, before + length + after, [&](const Values& line, Index i) {
    const Index source = border_source(i - before, length, border);
    return source < 0 ? value : line[source];
  });
}

Array resized(const Array& x, ResizeOptions options) {
  const std::size_t h = x.shape.size() - 2;
  const std::size_t w = h + 1;
  if (options.interpolation == Interpolation::area && options.height >= x.shape[h] && options.width >= x.shape[w]) {
    options.interpolation = Interpolation::nearest;
  }
  Extents shape = x.shape;
  shape[h] = options.height;
  shape[w] = options.width;
  return tabulate(shape, [&](const Position& p) {
    const std::vector<Tap> rows = taps_of(p[h], x.shape[h], options.height, options);
    const std::vector<Tap> columns = taps_of(p[w], x.shape[w], options.width, options);
    double total = 0;
    for (const Tap& row : rows) {
      for (const Tap& column : columns) {
        total += row.weight * column.weight *
                 pixel_at(x, p, row.source, column.source, options.border, options.border_value);
      }
    }
    return total;
  });
}

Array correlated(const Array& x, const Array& kernel, const FilterOptions& options) {
  const Index height = kernel.shape.end()[-2];
  const Index width = kernel.shape.back();
  const Array wide = with_margins(x, height, width, options);
  return tabulate(x.shape, [&](const Position& p) {
    Position source = p;
    Position tap{p.end()[-3], 0, 0};
    double total = 0;
    for (tap[1] = 0; tap[1] < height; ++tap[1]) {
      for (tap[2] = 0; tap[2] < width; ++tap[2]) {
        source.end()[-2] = p.end()[-2] + tap[1];
        source.back() = p.back() + tap[2];
        total += kernel.at(tap) * wide.at(source);
      }
    }
    return total;
  });
}

Array correlated(const Array& x, const Values& vertical, const Values& horizontal, const FilterOptions& options) {
  Array result = with_margins(x, std::ssize(vertical), std::ssize(horizontal), options);
  for (const int axis : {-2, -1}) {
    const Values& weights = axis == -2 ? vertical : horizontal;
    result = along_lines(result, axis, x.shape.end()[axis], [&](const Values& line, Index i) {
      return std::inner_product(weights.begin(), weights.end(), line.begin() + i, 0.0);
    });
  }
  return result;
}

Array gaussian_blurred(const Array& x, Index size, double sigma, const FilterOptions& options) {
  Values weights;
  for (Index d = -(size / 2); d <= size / 2; ++d) {
    weights.push_back(std::exp(-static_cast<double>(d * d) / (2 * sigma * sigma)));
  }
  const double total = sum_of(weights);
  for (double& weight : weights) weight /= total;
  return correlated(x, weights, weights, options);
}

Array box_blurred(const Array& x, HeightWidth size, const FilterOptions& options) {
  return each(correlated(x, Values(size.height, 1), Values(size.width, 1), options),
              [&](double total) { return total / static_cast<double>(size.height * size.width); });
}

Array over_rectangles(const Array& x, HeightWidth size, const std::function<double(const Values&)>& extreme) {
  Array result = x;
  for (const int axis : {-2, -1}) {
    const Index length = axis == -2 ? size.height : size.width;
    result = along_lines(result, axis, x.shape.end()[axis], [&](const Values& line, Index i) {
      return extreme(part_of(line, i - length / 2, i - length / 2 + length));
    });
  }
  return result;
}

Array max_pooled(const Array& x, const PoolOptions& options) {
  const auto largest = [](const Values& window, Index /*with_padding*/) { return max_of(window); };
  return pooled_along(pooled_along(x, -2, options, largest), -1, options, largest);
}

Array average_pooled(const Array& x, const PoolOptions& options) {
  const auto average = [&](const Values& window, Index with_padding) {
    return options.count_padding ? sum_of(window) / static_cast<double>(with_padding) : mean_of(window);
  };
  return pooled_along(pooled_along(x, -2, options, average), -1, options, average);
}

Array remapped(const Array& x, const Maps& maps, const RemapOptions& options) {
  // An axis of extent 1 before the rows lets the maps broadcast over the channels.
  Maps per_plane = maps;
  for (Array* map : {&per_plane.x, &per_plane.y}) map->shape.insert(map->shape.end() - 2, 1);
  const Array planes =
      sliced(sliced(x, static_cast<int>(x.shape.size()) - 2, 0, 1), static_cast<int>(x.shape.size()) - 1, 0, 1);
  const Extents shape = each(planes, per_plane.x, per_plane.y, [](double, double, double) { return 0; }).shape;
  return tabulate(shape, [&](const Position& p) {
    if (std::isnan(per_plane.x.at(p)) || std::isnan(per_plane.y.at(p))) return options.border_value;
    const std::vector<Tap> columns = taps_around(per_plane.x.at(p), options.interpolation);
    double total = 0;
    for (const Tap& row : taps_around(per_plane.y.at(p), options.interpolation)) {
      for (const Tap& column : columns) {
        total += row.weight * column.weight *
                 pixel_at(x, p, row.source, column.source, options.border, options.border_value);
      }
    }
    return total;
  });
}

Maps maps_of_boxes(const Array& boxes, Index height, Index width) {
  Extents shape = boxes.shape;
  shape.back() = height;
  shape.push_back(width);
  const auto map = [&](Index edge, int axis) {
    return tabulate(shape, [&](Position p) {
      const double fraction = (static_cast<double>(p.end()[axis]) + 0.5) / static_cast<double>(shape.end()[axis]);
      p.pop_back();
      p.back() = edge;
      const double start = boxes.at(p);
      p.back() = edge + 2;
      return start + fraction * (boxes.at(p) - start) - 0.5;
    });
  };
  return {map(0, -1), map(1, -2)};
}

LumaWeights luma_weights(ColorMatrix matrix) {
  if (matrix == ColorMatrix::bt601) return {0.299, 0.587, 0.114};
  if (matrix == ColorMatrix::bt709) return {0.2126, 0.7152, 0.0722};
  return {0.2627, 0.6780, 0.0593};
}

Array rgb_of(const Array& luma, const Array& chroma, const ColorOptions& options) {
  const LumaWeights k = luma_weights(options.matrix);
  const bool limited = options.range == ColorRange::limited;
  const double step = options.bits == 0 ? 1 : std::ldexp(1.0, static_cast<int>(options.bits) - 8);
  const Index rows_per_sample = chroma.shape.end()[-3] == luma.shape.end()[-2] ? 1 : 2;
  const Index columns_per_sample = chroma.shape.end()[-2] == luma.shape.back() ? 1 : 2;
  Extents shape = luma.shape;
  shape.push_back(3);
  return tabulate(shape, [&](Position p) {
    const Index channel = p.back();
    const double code = luma.at({p.begin(), p.end() - 1});
    const double y = limited ? (code / step - 16) / 219 : code / (256 * step - 1);
    p.end()[-3] /= rows_per_sample;
    p.end()[-2] /= columns_per_sample;
    const auto difference = [&](Index plane) {
      p.back() = plane;
      return (chroma.at(p) - 128 * step) / (limited ? 224 * step : 256 * step - 1);
    };
    const double red = y + 2 * (1 - k.red) * difference(1);
    const double blue = y + 2 * (1 - k.blue) * difference(0);
    const double green = (y - k.red * red - k.blue * blue) / k.green;
    return 255 * std::clamp(channel == 0 ? red : channel == 1 ? green : blue, 0.0, 1.0);
  });
}

}  // namespace sinter::test
