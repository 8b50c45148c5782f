// Image resizing in float64, written straight from the definitions, for the reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/array.hpp"

namespace bench {

struct Pixel {
  Index image;
  Index channel;
  Index row;
  Index column;
};

/// Converts between row-major positions and pixels of an NCHW or NHWC array.
struct Image {
  Image(const Extents& shape, bool nchw)
      : channels_first(nchw), channels(shape[nchw ? 1 : 3]), height(shape[nchw ? 2 : 1]), width(shape[nchw ? 3 : 2]) {}

  Index position(Pixel at) const {
    if (channels_first) return ((at.image * channels + at.channel) * height + at.row) * width + at.column;
    return ((at.image * height + at.row) * width + at.column) * channels + at.channel;
  }

  Pixel pixel(Index position) const {
    const Index area = height * width;
    const Index in_plane = (channels_first ? position : position / channels) % area;
    const Index channel = (channels_first ? position / area : position) % channels;
    return {position / (area * channels), channel, in_plane / width, in_plane % width};
  }

  bool channels_first;
  Index channels;
  Index height;
  Index width;
};

enum class Filter { bilinear, bicubic, antialias_bilinear, antialias_bicubic };

class Resampler {
 public:
  Resampler(const Image& source, const Image& target, Filter filter)
      : rows_(taps(source.height, target.height, filter)), columns_(taps(source.width, target.width, filter)) {}

  /// The largest bilinear resize that fits the target, centred in it.
  static Resampler letterbox(const Image& source, const Image& target) {
    const double scale = std::min(ratio(target.height, source.height), ratio(target.width, source.width));
    Image fitted = target;
    fitted.height = std::llround(static_cast<double>(source.height) * scale);
    fitted.width = std::llround(static_cast<double>(source.width) * scale);
    Resampler resampler(source, fitted, Filter::bilinear);
    centre(resampler.rows_, target.height);
    centre(resampler.columns_, target.width);
    return resampler;
  }

  bool covers(Pixel at) const { return !rows_[at.row].empty() && !columns_[at.column].empty(); }

  /// The target's pixel `at`, where `source_at(row, column)` reads that pixel's image and channel.
  template <class SourceAt>
  double sample(Pixel at, SourceAt source_at) const {
    double value = 0;
    for (const Tap row : rows_[at.row]) {
      for (const Tap column : columns_[at.column]) value += row.weight * column.weight * source_at(row.at, column.at);
    }
    return value;
  }

 private:
  struct Tap {
    Index at;
    double weight;
  };
  using Axis = std::vector<std::vector<Tap>>;

  static double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

  static double weight(Filter filter, double x) {
    if (filter != Filter::antialias_bicubic) return std::max(1 - x, 0.0);
    if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
  }

  /// Keys' kernel with a = -0.75. Taps outside the source replicate the border.
  static Axis bicubic_taps(Index sources, Index targets) {
    Axis axis(targets);
    for (Index target = 0; target < targets; ++target) {
      const double position = ratio((2 * target + 1) * sources, 2 * targets) - 0.5;
      const auto below = static_cast<Index>(std::floor(position));
      for (Index source = below - 1; source <= below + 2; ++source) {
        const double x = std::abs(static_cast<double>(source) - position);
        const double tap = x < 1 ? (1.25 * x - 2.25) * x * x + 1 : ((3.75 - 0.75 * x) * x - 6) * x + 3;
        axis[target].push_back({std::clamp<Index>(source, 0, sources - 1), tap});
      }
    }
    return axis;
  }

  /// Taps outside the source are dropped and the rest rescaled, which for two taps replicates the border.
  static Axis taps(Index sources, Index targets, Filter filter) {
    if (filter == Filter::bicubic) return bicubic_taps(sources, targets);
    const double stretch = filter == Filter::bilinear ? 1 : std::max(ratio(sources, targets), 1.0);
    Axis axis(targets);
    for (Index target = 0; target < targets; ++target) {
      const double position = ratio((2 * target + 1) * sources, 2 * targets) - 0.5;
      double total = 0;
      for (Index source = 0; source < sources; ++source) {
        const double tap = weight(filter, std::abs(static_cast<double>(source) - position) / stretch);
        if (tap != 0) axis[target].push_back({source, tap});
        total += tap;
      }
      for (Tap& tap : axis[target]) tap.weight /= total;
    }
    return axis;
  }

  static void centre(Axis& axis, Index length) {
    axis.insert(axis.begin(), (length - std::ssize(axis)) / 2, std::vector<Tap>{});
    axis.resize(length);
  }

  Axis rows_;
  Axis columns_;
};

}  // namespace bench
