#include "harness/vision_reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "harness/resample.hpp"
#include "harness/yuv.hpp"

namespace bench {
namespace {

using Weights = std::vector<double>;

struct Point {
  double x;
  double y;
};

/// Sets each element of `result`, which is laid out as `image`, to `value_at(pixel)`.
template <class ValueAt>
void for_each_pixel(const Image& image, std::span<double> result, ValueAt value_at) {
  const Index size = std::ssize(result);
#pragma omp parallel for
  for (Index i = 0; i < size; ++i) result[i] = value_at(image.pixel(i));
}

/// dcb|abcd|cba, for an index that is less than one length outside.
Index reflected(Index i, Index length) { return i < 0 ? -i : i < length ? i : 2 * (length - 1) - i; }

/// Bilinear interpolation of `source_at(row, column)`, which also decides what lies outside the image.
template <class SourceAt>
double interpolated(Point at, SourceAt source_at) {
  const double left = std::floor(at.x);
  const double top = std::floor(at.y);
  const auto along_row = [&](Index row) {
    const auto column = static_cast<Index>(left);
    return std::lerp(source_at(row, column), source_at(row, column + 1), at.x - left);
  };
  return std::lerp(along_row(static_cast<Index>(top)), along_row(static_cast<Index>(top) + 1), at.y - top);
}

Weights weights_of(const Array& array) { return {array.data<float>(), array.data<float>() + array.size()}; }

Weights gaussian_weights(Index size) {
  Weights weights;
  for (Index d = -(size / 2); d <= size / 2; ++d) {
    weights.push_back(std::exp(-static_cast<double>(d * d) / (2 * gaussian_sigma * gaussian_sigma)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

/// One frame of a problem.
class FrameSolver {
 public:
  FrameSolver(const Problem& problem, Index frame, std::span<double> result)
      : p_(problem), source_(problem.shape, problem.channels_first()), frame_(frame), result_(result) {}

  void solve() const {
    using enum Operation;
    const Weights uniform(p_.window, 1 / std::max(static_cast<double>(p_.window), 1.0));
    switch (p_.operation) {
      case gaussian_blur: return correlate(gaussian_weights(p_.window), gaussian_weights(p_.window));
      case separable_filter: return correlate(weights_of(p_.inputs[1]), weights_of(p_.inputs[2]));
      case filter2d: return correlate(p_.inputs[1]);
      case box_blur: return correlate(uniform, uniform);
      case dilate: return take_maxima();
      case max_pool: return pool();
      case warp_affine: return warp([&](Pixel at) { return before_affine(at); });
      case remap: return warp([&](Pixel at) { return mapped(at); });
      case lookup:
        return for_each_pixel(source_, result_, [&](Pixel at) {
          return p_.inputs[1][static_cast<Index>(input(at.channel, at.row, at.column))];
        });
      case nv12_crops: return crop();
      case nv12_to_tensor:
      case turned_nv12_to_tensor:
      case nv12_to_bgr_tensor:
      case yuyv_to_tensor:
      case bayer_to_tensor: return letterbox_camera();
      default: throw std::logic_error(p_.name + ": its operation has no reference");
    }
  }

 private:
  double input(Index channel, Index row, Index column) const {
    return p_.inputs[0][source_.position({frame_, channel, row, column})];
  }

  bool inside(Index row, Index column) const {
    return row >= 0 && row < source_.height && column >= 0 && column < source_.width;
  }

  /// Folds the window's column of each pixel, from 0, by `down(total, tap, value)`, then the row of those by `across`.
  template <class Down, class Across>
  void fold_separably(Down down, Across across) const {
    const Index row_size = source_.width * source_.channels;
    const std::uint8_t* image = p_.in<std::uint8_t>(0) + frame_ * source_.height * row_size;
#pragma omp parallel for
    for (Index row = 0; row < source_.height; ++row) {
      std::vector<double> columns(row_size);
      for (Index tap = 0; tap < p_.window; ++tap) {
        const std::uint8_t* values = image + reflected(row + tap - p_.window / 2, source_.height) * row_size;
        for (Index i = 0; i < row_size; ++i) columns[i] = down(columns[i], tap, values[i]);
      }
      for (Index i = 0; i < row_size; ++i) {
        const Index column = i / source_.channels;
        double total = 0;
        for (Index tap = 0; tap < p_.window; ++tap) {
          const Index shift = reflected(column + tap - p_.window / 2, source_.width) - column;
          total = across(total, tap, columns[i + shift * source_.channels]);
        }
        result_[row * row_size + i] = std::clamp(total, 0.0, 255.0);
      }
    }
  }

  void correlate(const Weights& vertical, const Weights& horizontal) const {
    fold_separably([&](double total, Index tap, double value) { return total + vertical[tap] * value; },
                   [&](double total, Index tap, double value) { return total + horizontal[tap] * value; });
  }

  /// A reflected border repeats pixels that a centred window already holds, so it is the same as none.
  void take_maxima() const {
    const auto larger = [](double total, Index, double value) { return std::max(total, value); };
    fold_separably(larger, larger);
  }

  void correlate(const Array& kernel) const {
    for_each_pixel(source_, result_, [&](Pixel at) {
      double total = 0;
      for (Index y = 0; y < p_.window; ++y) {
        for (Index x = 0; x < p_.window; ++x) {
          const Index row = reflected(at.row + y - p_.window / 2, source_.height);
          const Index column = reflected(at.column + x - p_.window / 2, source_.width);
          total += kernel[y * p_.window + x] * input(at.channel, row, column);
        }
      }
      return std::clamp(total, 0.0, 255.0);
    });
  }

  void pool() const {
    for_each_pixel(Image(p_.output.shape(), p_.channels_first()), result_, [&](Pixel at) {
      const Index top = at.row * pool_stride - pool_padding;
      const Index left = at.column * pool_stride - pool_padding;
      double largest = -std::numeric_limits<double>::infinity();
      for (Index row = top; row < top + p_.window; ++row) {
        for (Index column = left; column < left + p_.window; ++column) {
          if (inside(row, column)) largest = std::max(largest, input(at.channel, row, column));
        }
      }
      return largest;
    });
  }

  /// The source point that the matrix takes to `at`, by Cramer's rule.
  Point before_affine(Pixel at) const {
    const Array& m = p_.inputs[1];
    const double x = static_cast<double>(at.column) - m[2];
    const double y = static_cast<double>(at.row) - m[5];
    const double determinant = m[0] * m[4] - m[1] * m[3];
    return {(x * m[4] - y * m[1]) / determinant, (y * m[0] - x * m[3]) / determinant};
  }

  Point mapped(Pixel at) const {
    const Index i = at.row * p_.width + at.column;
    return {p_.inputs[1][i], p_.inputs[2][i]};
  }

  template <class PointOf>
  void warp(PointOf point_of) const {
    for_each_pixel(Image(p_.output.shape(), false), result_, [&](Pixel at) {
      return interpolated(point_of(at), [&](Index row, Index column) {
        return inside(row, column) ? input(at.channel, row, column) : 0.0;
      });
    });
  }

  double nv12(Index channel, Index row, Index column) const {
    return rgb_from_nv12(p_.inputs[0], p_.inputs[1], channel, frame_ * source_.height + row, column);
  }

  double yuyv(Index channel, Index row, Index column) const {
    const Array& packed = p_.inputs[0];
    const Index pixel = (frame_ * source_.height + row) * source_.width + column;
    return rgb_from_yuv(channel, packed[2 * pixel], packed[pixel / 2 * 4 + 1], packed[pixel / 2 * 4 + 3]);
  }

  /// An RGGB site's own sample, or else the mean of its neighbours of the colour.
  double bayer(Index channel, Index row, Index column) const {
    const auto has_colour = [&](Index y, Index x) { return (y & 1) + (x & 1) == channel; };
    const Index reach = has_colour(row, column) ? 0 : 1;
    double total = 0;
    double count = 0;
    for (Index y = row - reach; y <= row + reach; ++y) {
      for (Index x = column - reach; x <= column + reach; ++x) {
        if (!has_colour(y, x)) continue;
        const Index line = frame_ * source_.height + reflected(y, source_.height);
        total += p_.inputs[0][line * source_.width + reflected(x, source_.width)];
        ++count;
      }
    }
    return total / count;
  }

  /// A pixel of the picture that is letterboxed.
  double camera(Index channel, Index row, Index column) const {
    switch (p_.operation) {
      case Operation::turned_nv12_to_tensor: return nv12(channel, column, source_.width - 1 - row);
      case Operation::nv12_to_bgr_tensor: return nv12(2 - channel, row, column);
      case Operation::yuyv_to_tensor: return yuyv(channel, row, column);
      case Operation::bayer_to_tensor: return bayer(channel, row, column);
      default: return nv12(channel, row, column);
    }
  }

  double normalized(Index channel, double value) const {
    return (value / 255 - p_.mean()[channel]) / p_.deviation()[channel];
  }

  void letterbox_camera() const {
    Image picture = source_;
    if (p_.operation == Operation::turned_nv12_to_tensor) std::swap(picture.height, picture.width);
    const Image target(p_.output.shape(), true);
    const Resampler resampler = Resampler::letterbox(picture, target);
    for_each_pixel(target, result_, [&](Pixel at) {
      const auto source_at = [&](Index row, Index column) { return camera(at.channel, row, column); };
      return normalized(at.channel, resampler.covers(at) ? resampler.sample(at, source_at) : letterbox_fill);
    });
  }

  void crop() const {
    const auto between = [](double first, double last, Index i, Index count) {
      return first + (static_cast<double>(i) + 0.5) * (last - first) / static_cast<double>(count) - 0.5;
    };
    for_each_pixel(Image({p_.boxes, 3, p_.height, p_.width}, true), result_, [&](Pixel at) {
      const float* box = p_.in(2) + 4 * (frame_ * p_.boxes + at.image);
      const Point point{between(box[0], box[2], at.column, p_.width), between(box[1], box[3], at.row, p_.height)};
      const double value = interpolated(point, [&](Index row, Index column) {
        return nv12(at.channel, std::clamp<Index>(row, 0, source_.height - 1),
                    std::clamp<Index>(column, 0, source_.width - 1));
      });
      return normalized(at.channel, value);
    });
  }

  const Problem& p_;
  Image source_;
  Index frame_;
  std::span<double> result_;
};

}  // namespace

void solve_frame(const Problem& problem, Index frame, std::span<double> result) {
  FrameSolver(problem, frame, result).solve();
}

double position_tolerance(const Problem& p) {
  if (p.operation != Operation::nv12_crops) return 0;
  // Each coordinate may be off by float's epsilon of its axis, where neighbours may differ by the whole range.
  const double pixels = std::numeric_limits<float>::epsilon() * static_cast<double>(p.shape[1] + p.shape[2]);
  return pixels / std::min({p.deviation()[0], p.deviation()[1], p.deviation()[2]});
}

}  // namespace bench
