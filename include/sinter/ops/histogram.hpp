// histogram.
#pragma once

#include <cmath>
#include <sinter/ops/cast.hpp>
#include <sinter/ops/rows.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

inline constexpr Index most_bins = Index{1} << 24;

struct EqualBins {
  Index count = 0;
  double low = 0;
  double high = 0;

  friend bool operator==(const EqualBins&, const EqualBins&) = default;
};

/// The table of an `ir::Histogram`, which is empty unless `has_data`. Defined in ops/bin_edges.hpp.
SINTER_ENTRY Ref<const ir::Taps> edges_of(const EqualBins& bins, bool has_data);

inline void check_bins(const EqualBins& bins) {
  constexpr const char* op = "histogram";
  if (bins.count < 1 || bins.count > most_bins)
    fail<ArgumentError>(op, "bins is {}, but must be from 1 to {}", bins.count, most_bins);
  if (!(bins.low < bins.high) || !std::isfinite(bins.high - bins.low)) {
    fail<ArgumentError>(op, "the range is {} to {}, but must be finite, with low below high", bins.low, bins.high);
  }
}

template <Array X>
Operand histogram_node(const X& x, const EqualBins& bins) {
  constexpr const char* op = "histogram";
  const Operand input = defer(op, x);
  if (input->size == 0) return filled<Index>(op, 0, {bins.count}, input->backend());
  const Ref<const ir::Taps> edges = edges_of(bins, input->source->has_data);
  const auto node = make_ref<LazyNode>(op, ir::Histogram{x.rank(), *edges}, Type::i64, Shape{bins.count},
                                       native_code<ir::Histogram, Compute<ElementOf<X>>>());
  node->tables = {edges};
  node->read(op, input);
  return whole(node);
}

}  // namespace detail

/// NumPy's `histogram`: how many of all the elements lie in each of `bins` equal parts of [low, high]. An edge belongs
/// to the bin above it, and `high` to the last. Other elements, and NaN, are not counted.
template <detail::Array X>
auto histogram(const X& x, Index bins, double low, double high) {
  using namespace detail;
  using T = ElementOf<X>;
  const EqualBins equal{bins, low, high};
  check_bins(equal);
  if constexpr (std::same_as<T, bool>) {
    return leaf<Index>(histogram_node(cast<std::uint8_t>(x), equal));
  } else if constexpr (Integer<T> && sizeof(T) >= 4) {
    // Elements that saturate stay outside such a range. Only a wider one needs a device that has double.
    const bool fits = low > std::numeric_limits<std::int32_t>::min() && high < std::numeric_limits<std::int32_t>::max();
    return leaf<Index>(fits ? histogram_node(saturate_cast<std::int32_t>(x), equal)
                            : histogram_node(cast<double>(x), equal));
  } else {
    return leaf<Index>(histogram_node(x, equal));
  }
}

}  // namespace sinter::inline SINTER_ABI
