// The interpreter's pad, concat, take and resize.
#include <algorithm>
#include <cmath>

#include "bounded.hpp"

namespace sinter::property::reference {
namespace {

/// `source` may lie outside the image.
struct ResizeTap {
  Index source;
  double weight;
};

/// Where output `o` of `m` reads among `n` samples, as a numerator and a denominator.
std::pair<Index, Index> source_position(Index o, Index n, Index m, Sampling sampling) {
  if (sampling == Sampling::center) return {(2 * o + 1) * n - m, 2 * m};
  if (sampling == Sampling::top_left) return {o * n, m};
  return {o * (n - 1), std::max<Index>(m - 1, 1)};
}

double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

std::vector<ResizeTap> taps_of(Index o, Index n, Index m, const ResizeOptions& options) {
  const auto [numerator, denominator] = source_position(o, n, m, options.sampling);
  if (options.interpolation == Interpolation::nearest) {
    const Index half = options.sampling == Sampling::top_left ? 0 : denominator;
    return {{(2 * numerator + half) / (2 * denominator), 1}};
  }
  std::vector<ResizeTap> taps;
  if (options.interpolation == Interpolation::area) {
    for (Index i = o * n / m; i * m < (o + 1) * n; ++i) {
      taps.push_back({i, ratio(std::min((i + 1) * m, (o + 1) * n) - std::max(i * m, o * n), n)});
    }
    return taps;
  }
  const bool linear = options.interpolation == Interpolation::bilinear;
  const double width = options.antialias ? std::max(1.0, ratio(n, m)) : 1;
  const auto reach = static_cast<Index>(std::ceil(width * (linear ? 1 : 2))) + 1;
  double total = 0;
  for (Index i = numerator / denominator - reach; i <= numerator / denominator + reach; ++i) {
    if (options.antialias && (i < 0 || i >= n)) continue;
    const double distance = ratio(i * denominator - numerator, denominator) / width;
    if (std::abs(distance) > (linear ? 1.001 : 2.001)) continue;
    taps.push_back({i, linear ? triangle(distance) : keys(distance, options.antialias ? -0.5 : -0.75)});
    total += taps.back().weight;
  }
  for (ResizeTap& tap : taps) tap.weight /= total;
  return taps;
}

/// `line` is the first sample, and `stride` the distance to the next.
Bounded weighted(const std::vector<ResizeTap>& taps, const Bounded* line, Index stride, Index n,
                 const ResizeOptions& options, double unit, double roundings) {
  if (options.interpolation == Interpolation::nearest) return line[taps[0].source * stride];
  Bounded total;
  for (const ResizeTap& tap : taps) {
    const Index source = source_of(tap.source, n, options.border);
    const Bounded sample = source == outside ? Bounded{options.border_value, 0} : line[source * stride];
    // Whether a tap of no weight passes its NaN on is left open.
    if (!sample.known() || (std::isnan(sample.value) && std::abs(tap.weight) < 1e-6)) return unknown;
    const double magnitude = std::abs(sample.value) + sample.error;
    // Bicubic weights overshoot, on the way to the result too.
    if (magnitude > 1e38 && unit > roundoff(Type::f64)) return unknown;
    total.value += tap.weight * sample.value;
    // A weight is a cubic that cancels, so even in double its error is not relative to it.
    const double weight_error = std::abs(tap.weight) * roundings * unit + 0x1p-46;
    total.error += std::abs(tap.weight) * sample.error + weight_error * magnitude + 1e-36;
  }
  return {total.value, std::isnan(total.value) ? 0 : total.error};
}

Reference resize_axis(const Reference& x, int axis, Index m, const ResizeOptions& options) {
  const Index n = x.shape[axis];
  const Index inner = count_after(x.shape, axis);
  std::vector<std::vector<ResizeTap>> table;
  for (Index o = 0; o < m; ++o) table.push_back(taps_of(o, n, m, options));
  Reference result{x.type, x.shape, {}};
  result.shape[axis] = m;
  for (Index outer = 0; outer < count_before(x.shape, axis); ++outer) {
    for (const std::vector<ResizeTap>& taps : table) {
      // Many taps do not drift.
      const double roundings = std::min(static_cast<double>(taps.size()), 32.0) + 8;
      for (Index i = 0; i < inner; ++i) {
        result.elements.push_back(
            weighted(taps, &x.at(outer * n * inner + i), inner, n, options, roundoff(x.type), roundings));
      }
    }
  }
  return result;
}

}  // namespace

double triangle(double distance) { return std::max(0.0, 1 - std::abs(distance)); }

double keys(double distance, double a) {
  const double d = std::abs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

Index source_of(Index position, Index n, Border border) {
  if (position >= 0 && position < n) return position;
  if (border == Border::constant) return outside;
  if (border == Border::replicate || n == 1) return position < 0 ? 0 : n - 1;
  const Index period = border == Border::wrap ? n : border == Border::symmetric ? 2 * n : 2 * n - 2;
  const Index phase = (position % period + period) % period;
  return phase < n ? phase : period - phase - (border == Border::symmetric ? 1 : 0);
}

Reference pad(const Reference& x, int axis, Index before, Index after, Border border) {
  const Index n = x.shape[axis];
  Reference indices{Type::i64, {before + n + after}, {}};
  for (Index position = -before; position < n + after; ++position) {
    const Index source = source_of(position, n, border);
    indices.elements.push_back({static_cast<double>(source == outside ? n : source), 0});
  }
  return take(x, indices, axis);
}

Reference concat(int axis, const std::vector<Reference>& parts) {
  Reference result{parts[0].type, parts[0].shape, {}};
  result.shape[axis] = 0;
  for (const Reference& part : parts) result.shape[axis] += part.shape[axis];
  const Index inner = count_after(result.shape, axis);
  for (Index outer = 0; outer < count_before(result.shape, axis); ++outer) {
    for (const Reference& part : parts) {
      const Index run = part.shape[axis] * inner;
      for (Index i = 0; i < run; ++i) result.elements.push_back(part.at(outer * run + i));
    }
  }
  return result;
}

Reference take(const Reference& x, const Reference& indices, int axis) {
  Reference result{x.type, Shape(x.shape.begin(), x.shape.begin() + axis), {}};
  for (const Index extent : indices.shape) result.shape.push_back(extent);
  for (int later = axis + 1; later < x.shape.rank(); ++later) result.shape.push_back(x.shape[later]);
  const Index n = x.shape[axis];
  const Index inner = count_after(x.shape, axis);
  for (Index outer = 0; outer < count_before(x.shape, axis); ++outer) {
    for (const Bounded& index : indices.elements) {
      const Index chosen = static_cast<Index>(index.value) + (index.value < 0 ? n : 0);
      for (Index i = 0; i < inner; ++i) {
        const Bounded found = chosen >= 0 && chosen < n ? x.at((outer * n + chosen) * inner + i) : Bounded{};
        result.elements.push_back(index.error == 0 ? found : unknown);
      }
    }
  }
  return result;
}

Reference resize(const Reference& x, int axis, const ResizeOptions& options) {
  ResizeOptions used = options;
  if (used.interpolation == Interpolation::area && used.height >= x.shape[axis] && used.width >= x.shape[axis + 1]) {
    used.interpolation = Interpolation::nearest;
  }
  // The axis that shrinks goes first, so that the image between the two is small.
  const Reference result = used.height * x.shape[axis + 1] <= used.width * x.shape[axis]
                               ? resize_axis(resize_axis(x, axis, used.height, used), axis + 1, used.width, used)
                               : resize_axis(resize_axis(x, axis + 1, used.width, used), axis, used.height, used);
  return as_pixels(result);
}

}  // namespace sinter::property::reference
