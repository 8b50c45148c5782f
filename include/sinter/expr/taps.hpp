// Which source samples each output sample of a resize reads along one axis.
#pragma once

#include <cstdint>
#include <sinter/core/ref.hpp>
#include <sinter/core/shape.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

/// Past this many taps a plain sum drifts, so back ends use a compensated one.
inline constexpr int most_plain_taps = 64;

/// Output o is the sum over t < count of `weights[t * outputs + o]` times source sample `indices[t * outputs + o]`.
/// Indices lie inside the source and never fall as t grows. No weight is 0, since 0 times infinity is NaN: an output
/// with fewer taps than `count` names one sample several times and shares out its weight.
struct Taps final : Counted {
  /// Different for any two tables, so that back ends can cache what they derive from one.
  std::uint64_t id = 0;
  Index sources = 0;
  Index outputs = 0;
  int count = 1;
  /// Whether `count` follows from the interpolation alone (1, 2 or 4), and not from the sizes.
  bool fixed_count = true;
  /// Whether every output falls exactly on one sample, as when shrinking by 3, so that its first tap is enough.
  bool exact = true;
  /// Whether the first tap of every output is its last tap, or a tap of the output before, as when enlarging.
  bool chained = true;
  /// Empty inside `validate`, where nothing runs.
  std::vector<std::int32_t> indices;
  /// Both are empty for nearest sampling, which copies.
  std::vector<double> weights;
  std::vector<float> float_weights;
};

}  // namespace sinter::inline SINTER_ABI::detail
