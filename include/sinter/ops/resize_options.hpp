// How a resize samples.
#pragma once

#include <cstdint>
#include <sinter/ir/border.hpp>
#include <sinter/ir/taps.hpp>
#include <span>

namespace sinter::inline SINTER_ABI {

enum class Interpolation : std::uint8_t {
  nearest,  ///< Rounds the position half up, but floors it under `Sampling::top_left`.
  bilinear,
  bicubic,  ///< Keys' kernel with a = -0.75, or -0.5 with `antialias`.
  area,     ///< The mean weighted by coverage; `nearest` when neither axis shrinks.
};

/// Where output o of m reads among n source samples.
enum class Sampling : std::uint8_t {
  center,         ///< (o + 0.5) * n / m - 0.5
  top_left,       ///< o * n / m
  align_corners,  ///< o * (n - 1) / (m - 1), or 0 when m is 1
};

struct ResizeOptions {
  Index height = 0;
  Index width = 0;
  Interpolation interpolation = Interpolation::bilinear;
  Sampling sampling = Sampling::center;
  Border border = Border::replicate;
  double border_value = 0;
  /// Pillow's filters, which widen when shrinking. For `bilinear` or `bicubic`, with `Sampling::center`.
  bool antialias = false;
};

/// The greatest height or width that `resize`, a filter or a warp reads or makes.
inline constexpr Index max_resize_extent = Index{1} << 26;

namespace detail {

/// One axis of a resize.
struct TapsRequest {
  Index sources = 0;
  Index outputs = 0;
  Interpolation interpolation = Interpolation::nearest;
  Sampling sampling = Sampling::center;
  bool antialias = false;
  /// The samples of constant border that the source has been given at each end. Taps past them repeat the last.
  Index margin = 0;
  Border border = Border::replicate;

  friend bool operator==(const TapsRequest&, const TapsRequest&) = default;
};

/// Defined in ops/resize_taps.hpp. Recent tables are shared. For an image without data, the table has no entries.
SINTER_ENTRY Ref<const ir::Taps> taps_for(const TapsRequest& request, bool has_data);
/// A table of these weights and no indices. It too is shared with recent ones that are equal.
SINTER_ENTRY Ref<const ir::Taps> table_of_weights(std::span<const double> weights);

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
