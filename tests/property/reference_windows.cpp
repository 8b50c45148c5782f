// The interpreter's filters, morphology and pools.
#include <algorithm>

#include "bounded.hpp"
#include "reference_images.hpp"

namespace sinter::property::reference {
namespace {

using Taps = std::vector<Tap>;
/// The window of each output along one axis.
using Windows = std::vector<Taps>;

Windows sliding(Index n, const std::vector<Bounded>& weights, Border border) {
  Windows windows;
  for (Index o = 0; o < n; ++o) {
    Taps& taps = windows.emplace_back();
    Index position = o - std::ssize(weights) / 2;
    for (const Bounded& weight : weights) taps.push_back({source_of(position++, n, border), weight});
  }
  return windows;
}

std::vector<Bounded> equal_weights(Index size) {
  return std::vector<Bounded>(static_cast<std::size_t>(size), {1 / static_cast<double>(size), 0});
}

/// The taps inside the image, weighted for a mean.
Windows pooling(Index n, const PoolAxis& pool, bool count_padding) {
  Windows windows;
  const Index end = n + pool.padding;
  for (Index start = -pool.padding; start < n; start += pool.stride) {
    // Under `ceil_mode` a window may overhang the padding, unless the one before it has reached the end already.
    const Index overhang = start + pool.size - end;
    if (overhang > (pool.ceil_mode ? pool.stride - 1 : 0)) break;
    const Index first = std::max<Index>(start, 0);
    const Index stop = std::min(start + pool.size, n);
    const Index count = count_padding ? std::min(start + pool.size, end) - start : stop - first;
    Taps& taps = windows.emplace_back();
    for (Index i = first; i < stop; ++i) taps.push_back({i, {1 / static_cast<double>(count), 0}});
  }
  return windows;
}

/// `x` with each window along `axis` replaced by `combine(taps, first sample, distance between samples)`.
template <class Combine>
Reference each_window(const Reference& x, int axis, const Windows& windows, const Combine& combine) {
  Reference result{x.type, x.shape, {}};
  result.shape[axis] = std::ssize(windows);
  const Index inner = count_after(x.shape, axis);
  const Index block = x.shape[axis] * inner;
  for (Index outer = 0, count = count_before(x.shape, axis); outer < count; ++outer) {
    for (const Taps& taps : windows) {
      for (Index i = 0; i < inner; ++i) result.elements.push_back(combine(taps, &x.at(outer * block + i), inner));
    }
  }
  return result;
}

/// A separable filter.
struct Passes {
  Windows vertical;
  Windows horizontal;
  /// The height of the window plus its width.
  Index length = 0;
  /// How much larger than the largest pixel a partial sum may be, whichever pass comes first.
  double growth = 1;
};

Reference filtered(Reference x, int axis, const Passes& passes, double border_value) {
  const Type real = real_type(x.type);
  // A device may take the passes in the other order, where sums cancel differently. Charging every rounding to the
  // pixels themselves covers both.
  const double relative_error = static_cast<double>(passes.length + 2) * roundoff(real);
  const double ceiling = range_of(real).second / passes.growth;
  const auto charged = [&](Bounded v) {
    if (std::isnan(v.value)) return v;
    return magnitude(v) > ceiling ? unknown : Bounded{v.value, v.error + relative_error * magnitude(v) + tiny};
  };
  for (Bounded& pixel : x.elements) pixel = charged(pixel);

  Bounded beyond = charged({border_value, 0});
  const auto sum = [&](const Taps& taps, const Bounded* line, Index stride) {
    WeightedSum total;
    for (const Tap& tap : taps) total.add(tap.weight, tap.source == outside ? beyond : line[tap.source * stride]);
    return total.total(real, 0);
  };
  const Reference rows = each_window(x, axis + 1, passes.horizontal, sum);
  // The rows above and below the image are filtered too.
  beyond = sum(passes.horizontal[0], &beyond, 0);
  return as_pixels(each_window(rows, axis, passes.vertical, sum));
}

Reference extremes(const Reference& x, int axis, const Windows& vertical, const Windows& horizontal, double direction) {
  const auto best_of = [&](const Taps& taps, const Bounded* line, Index stride) {
    Bounded best{std::numeric_limits<double>::lowest(), 0};
    for (const Tap& tap : taps) {
      if (tap.source == outside) continue;
      const Bounded& sample = line[tap.source * stride];
      if (!sample.known()) return unknown;
      best = larger(best, {sample.value * direction, sample.error});
    }
    return Bounded{best.value * direction, best.error};
  };
  return each_window(each_window(x, axis + 1, horizontal, best_of), axis, vertical, best_of);
}

double growth_of(const Reference& weights) {
  double total = 0;
  for (const Bounded& weight : weights.elements) total += magnitude(weight);
  return std::max(1.0, total);
}

}  // namespace

Reference filter2d(const Reference& x, int axis, const Reference& kernel, const Surround& surround) {
  const Index height = x.shape[axis];
  const Index width = x.shape[axis + 1];
  const Index inner = count_after(x.shape, axis + 1);
  const bool channels_last = axis == x.shape.rank() - 3;
  const Index kernels = kernel.shape.rank() == 3 ? kernel.shape[0] : 1;
  const Index area = kernel.shape[-2] * kernel.shape[-1];
  const Windows rows = sliding(height, equal_weights(kernel.shape[-2]), surround.border);
  const Windows columns = sliding(width, equal_weights(kernel.shape[-1]), surround.border);
  const Bounded beyond{surround.value, 0};

  const auto correlation = [&](const Bounded* plane, const Taps& down, const Taps& across, const Bounded* weight) {
    WeightedSum sum;
    for (const Tap& row : down) {
      for (const Tap& column : across) {
        const bool inside = row.source != outside && column.source != outside;
        sum.add(*weight++, inside ? plane[(row.source * width + column.source) * inner] : beyond);
      }
    }
    return sum.total(real_type(x.type), static_cast<double>(area));
  };
  Reference result{x.type, x.shape, {}};
  for (Index outer = 0, count = count_before(x.shape, axis); outer < count; ++outer) {
    for (const Taps& down : rows) {
      for (const Taps& across : columns) {
        for (Index i = 0; i < inner; ++i) {
          const Bounded* weights = &kernel.at((channels_last ? i : outer) % kernels * area);
          result.elements.push_back(correlation(&x.at(outer * height * width * inner + i), down, across, weights));
        }
      }
    }
  }
  return as_pixels(result);
}

Reference separable_filter(const Reference& x, int axis, const Reference& vertical, const Reference& horizontal,
                           const Surround& surround) {
  return filtered(x, axis,
                  {.vertical = sliding(x.shape[axis], vertical.elements, surround.border),
                   .horizontal = sliding(x.shape[axis + 1], horizontal.elements, surround.border),
                   .length = vertical.shape[0] + horizontal.shape[0],
                   .growth = growth_of(vertical) * growth_of(horizontal)},
                  surround.value);
}

Reference gaussian_blur(const Reference& x, int axis, Index size, double sigma, const Surround& surround) {
  Reference bell{real_type(x.type), {size}, {}};
  double total = 0;
  for (Index i = -(size / 2); i <= size / 2; ++i) {
    bell.elements.push_back({std::exp(-static_cast<double>(i * i) / (2 * sigma * sigma)), 0});
    total += bell.elements.back().value;
  }
  for (Bounded& weight : bell.elements) {
    weight.value /= total;
    weight.error = roundoff(bell.type) * weight.value + tiny;
  }
  return separable_filter(x, axis, bell, bell, surround);
}

Reference box_blur(const Reference& x, int axis, Index height, Index width, const Surround& surround) {
  return filtered(x, axis,
                  {.vertical = sliding(x.shape[axis], equal_weights(height), surround.border),
                   .horizontal = sliding(x.shape[axis + 1], equal_weights(width), surround.border),
                   .length = height + width,
                   .growth = static_cast<double>(height * width)},
                  surround.value);
}

Reference morphology(const Reference& x, int axis, Index height, Index width, double direction) {
  return extremes(x, axis, sliding(x.shape[axis], equal_weights(height), Border::constant),
                  sliding(x.shape[axis + 1], equal_weights(width), Border::constant), direction);
}

Reference max_pool(const Reference& x, int axis, const PoolAxes& axes) {
  return extremes(x, axis, pooling(x.shape[axis], axes[0], false), pooling(x.shape[axis + 1], axes[1], false), 1);
}

Reference avg_pool(const Reference& x, int axis, const PoolAxes& axes, bool count_padding) {
  return filtered(x, axis,
                  {.vertical = pooling(x.shape[axis], axes[0], count_padding),
                   .horizontal = pooling(x.shape[axis + 1], axes[1], count_padding),
                   .length = axes[0].size + axes[1].size,
                   .growth = static_cast<double>(axes[0].size * axes[1].size)},
                  0);
}

}  // namespace sinter::property::reference
