// How a back end that resamples by rows computes the image under a gather: in what pieces, and how many.
//
// Each piece starts every step of the image once, whatever its size. So the same maps that cost little over a tile of
// thousands of elements cost several times more over rows of thirty.
#pragma once

#include <cmath>
#include <optional>
#include <sinter/ir/reach.hpp>
#include <sinter/plan/domain.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The most planes of an image that are computed together.
inline constexpr Index most_planes_in_a_row = 4;

/// A node with fewer elements than this share of an image is taken to be broadcast over it, and not to be computed
/// again for each piece.
inline constexpr double least_share_of_a_piece = 1.0 / 8;

/// From the cheapest to the dearest.
enum class Piece : std::uint8_t {
  tile,   ///< As the kernel's own values are.
  row,    ///< One row of an image, for a resample or a stencil.
  patch,  ///< A rectangle around some taps of a warp.
  run,    ///< What one index of a take serves.
};

struct Pieces {
  Piece kind = Piece::tile;
  /// 0 for tiles, whose number is too small to matter.
  double count = 0;
  /// In all of them together.
  double elements = 0;
  /// How many rows a resample or a stencil takes from them.
  double rows = 0;
  /// Of the rows from the first that is read to the last, the share that is.
  double row_density = 1;
};

/// The outputs of a resample or a stencil that a kernel computes.
struct FilterOutputs {
  double elements;
  /// Along the rows and the columns: how many positions they span, and how far apart those are.
  std::array<Index, 2> counts;
  std::array<Index, 2> steps;
  double row_density;
  /// How many images lie side by side in the kernel's tiles, as channels do.
  Index side_by_side;
  /// Whether a tile has a few rows of many planes, and so starts afresh on each.
  bool starts_afresh;
};

/// Nothing unless it is how a filter reads: a resample, a stencil or a warp.
inline std::optional<ir::ReadsGathered> as_filter(const ir::Reading& reading) {
  const auto* const gather = get_if<ir::ReadsGathered>(&reading);
  return gather != nullptr && gather->axis_count == 2 ? std::optional(*gather) : std::nullopt;
}

/// The elements after the two axes from `rows`, which lie side by side in each pixel.
inline Index channels_of(const Shape& image, int rows) {
  return element_count(Shape(image.begin() + rows + 2, image.end()));
}

/// Whether `node` is a resample or a stencil, and `at` goes backwards within its rows.
inline bool is_mirrored(const ir::Node& node, const ir::Affine& at) {
  const std::optional<ir::ReadsGathered> filter = as_filter(ir::reading_of(node.operation));
  if (!filter || node.find<ir::Warp>() != nullptr) return false;
  const Index row = node.shape[filter->first_axis + 1] * channels_of(node.shape, filter->first_axis);
  return std::ranges::any_of(at.strides, [row](Index stride) { return stride < 0 && stride > -row; });
}

/// Whether `at` moves farther along the innermost long axis of the output than along the one before.
inline bool is_turned(const Domain& domain, const ir::Affine& at) {
  Index inner = 0;
  for (int axis = domain.rank - 1; axis >= 0; --axis) {
    const Index stride = std::abs(at.strides[axis]);
    if (stride == 0 || domain.extents[axis] <= most_planes_in_a_row || contains(domain.hidden, axis)) continue;
    if (inner != 0) return stride < inner;
    inner = stride;
  }
  return false;
}

/// The rows of a resample's or a stencil's image. Where all are read, short ones are computed a band at a time.
inline Pieces rows_under(const ir::Node& filter, const FilterOutputs& outputs) {
  constexpr double elements_in_a_band = 4096;
  constexpr double rows_in_a_deep_tile = 16;
  const int rows = get<ir::ReadsGathered>(ir::reading_of(filter.operation)).first_axis;
  const Shape& image = filter.inputs[0].shape;
  const std::array<ir::Reach, 2> reach = ir::reach_of_filter(filter.operation);
  std::array<double, 2> spans{};
  for (int k = 0; k < 2; ++k) {
    const Index last_output = (outputs.counts[k] - 1) * std::abs(outputs.steps[k]);
    spans[k] = static_cast<double>(std::min(reach[k].sources, reach[k].anchor(last_output) + reach[k].taps));
  }
  const double output_rows = static_cast<double>(outputs.counts[0]) * outputs.row_density;
  const double planes = outputs.elements / (output_rows * static_cast<double>(outputs.counts[1]));
  // Rows that no tap reads are skipped, but columns are not.
  const auto taps = static_cast<double>(reach[0].taps);
  const double read = std::min(spans[0], output_rows * taps);
  // The rows of a window are computed again at each fresh start, and where a border mirrors or wraps them.
  const auto* const stencil = filter.find<ir::Stencil>();
  const bool folds = stencil != nullptr && stencil->border != Border::constant && stencil->border != Border::replicate;
  const double starts = (outputs.starts_afresh ? std::floor(output_rows / rows_in_a_deep_tile) : 0) + (folds ? 1 : 0);
  const double elements = planes * (read + starts * (taps - 1)) * spans[1];

  Index together = std::max(channels_of(image, rows), outputs.side_by_side);
  if (together == 1 && rows > 0 && image[rows - 1] <= most_planes_in_a_row) together = image[rows - 1];
  const double row = spans[1] * static_cast<double>(together);
  const bool reads_all = read == spans[0] && outputs.row_density == 1;
  const double piece = reads_all ? std::clamp(elements_in_a_band, row, row * read) : row;
  return {Piece::row, elements / piece, elements, elements / row, read / spans[0]};
}

/// The patches of a warp's image, when `evaluations` of its outputs are computed in pieces of `outputs`. The planner
/// cannot see the positions, so it takes the image to be read once over, unless the taps are too few for that or the
/// outputs too many.
inline Pieces patches_under(const ir::Node& warp, double evaluations, Piece outputs) {
  constexpr double elements_in_a_patch = 4096;
  // A patch is the bounding box of some taps. A rotated block of outputs fills only part of it, and a single row only
  // its diagonal.
  const double waste_if_turned = outputs == Piece::row ? 6 : 1.5;
  const ir::Warp& described = *warp.find<ir::Warp>();
  const double share = evaluations / static_cast<double>(element_count(warp.shape));
  const double once_over = std::max(evaluations, share * static_cast<double>(warp.inputs[0].size()));
  const ir::Edge& row_positions = warp.inputs[ir::Warp::first_position];
  const bool may_turn = row_positions.stride_from_end(described.axis + 1 - warp.shape.rank()) != 0;
  const double elements =
      std::min(evaluations * described.taps * described.taps, once_over) * (may_turn ? waste_if_turned : 1);
  return {Piece::patch, elements / elements_in_a_patch, elements};
}

}  // namespace sinter::inline SINTER_ABI::detail
