// Which source samples each output sample of a resample reads along one axis.
#pragma once

#include <cstdint>
#include <sinter/core/ref.hpp>
#include <sinter/core/shape.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::ir {

/// Past this many taps a plain sum drifts, so back ends use a compensated one.
inline constexpr int most_plain_taps = 64;

/// All that a plan or the text of a kernel needs to know of a table of taps.
struct TapsOutline {
  static constexpr int pace_bits = 16;

  /// For each output. An exact table needs only its first.
  [[nodiscard]] int taps_read() const { return exact ? 1 : count; }
  /// Sources for each output, with `pace_bits` bits after the point.
  [[nodiscard]] Index pace() const { return (sources << pace_bits) / outputs; }
  /// A source that moves evenly with the output, and that its taps lie around.
  [[nodiscard]] Index anchor(Index output) const { return output * pace() >> pace_bits; }
  /// The most sources that lie between the first tap of an output and its last, both included.
  [[nodiscard]] int reach() const { return farthest - nearest + 1; }

  /// Different for any two tables.
  std::uint64_t id = 0;
  Index sources = 0;
  Index outputs = 0;
  /// The taps of each output.
  int count = 1;
  /// Of a resize: every tap lies from `nearest` to `farthest` sources after the anchor of its output.
  int nearest = 0;
  int farthest = 0;
  /// False for nearest sampling, which copies.
  bool weighted = false;
  /// Whether `count` follows from the interpolation alone (1, 2 or 4), and not from the sizes.
  bool fixed_count = true;
  /// Whether every output falls exactly on one sample, as when shrinking by 3, so that its first tap is enough.
  bool exact = true;
  /// Whether the first tap of every output is its last tap, or a tap of the output before, as when enlarging.
  bool chained = true;

  friend bool operator==(const TapsOutline&, const TapsOutline&) = default;
};

/// Output o is the sum over t < count of `weights[t * outputs + o]` times source sample `indices[t * outputs + o]`.
/// Indices lie inside the source and never fall as t grows. No weight is 0, since 0 times infinity is NaN: an output
/// with fewer taps than `count` names one sample several times and shares out its weight.
///
/// The table of a `LoadTable` has only weights, and that of a `Histogram` holds the edges of its bins.
struct Taps final : Counted, TapsOutline {
  [[nodiscard]] Index bytes() const {
    return static_cast<Index>(indices.size() * sizeof(std::int32_t) +
                              weights.size() * (sizeof(double) + sizeof(float)));
  }

  /// Empty inside `validate`, where nothing runs.
  std::vector<std::int32_t> indices;
  /// Both are empty unless `weighted`.
  std::vector<double> weights;
  std::vector<float> float_weights;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
