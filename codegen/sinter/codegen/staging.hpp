// How a work-group filters a tile of an image in two passes, with local memory between them.
//
// The tile is `across.items` steps wide and `along.items` lines high, and a line is `along.registers` rows. For a 5 by
// 5 blur of RGB bytes with the default tuning, a group of 128 takes one line of 8 rows:
//
//   first pass    124 work-items each load 12 vectors of 8 bytes, one under the other, filter them down the columns,
//                 and leave 8 vectors of floats in local memory: one in each of 8 planes
//   second pass   120 of them read their own slot of each plane and those beside it, and filter across
//
// The other 4 vectors are the halo, which the neighbouring tiles compute too.
#pragma once

#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

enum class FirstPass : std::uint8_t {
  none,
  /// Down the columns of the source, on whole vectors. This suits windows and shrinking.
  down,
  /// Across the rows of the source, at the columns of the output. This suits enlarging.
  across,
};

struct Staging {
  explicit operator bool() const { return first_pass != FirstPass::none; }

  FirstPass first_pass = FirstPass::none;
  /// The stencils, or the resamples, that are computed this way.
  List<int> filters{};
  /// The axis of the domain along which their columns lie. Their rows lie along the unrolled axis.
  int column_axis = -1;
  /// An axis that lies whole in the tile, inside the columns, and its extent; or -1 and 1.
  int channel_axis = -1;
  int channels = 1;
  /// The lanes of the vectors that the first pass makes, and how many such vectors a plane has room for.
  int lanes = 1;
  int slots = 0;
  /// Going down first: the vectors that a line has in each plane.
  Index line_vectors = 0;
  /// Whether each tap of a vector of outputs is a run of neighbouring staged elements, at a distance that is known when
  /// the code is generated. If not, each lane fetches its taps by itself.
  bool shifts_lanes = false;
  /// Whether the pass across the rows is a loop over them. If it comes second, the windows must be separable, and all
  /// that follows is in that loop too.
  bool loops_over_rows = false;

  friend bool operator==(const Staging&, const Staging&) = default;
};

/// Whether the elements of a row of an image follow one another, with its columns along the source axis `columns`.
inline bool has_packed_pixels(const ir::Affine& at, int columns, const Staging& staging) {
  return at.strides[columns] == staging.channels && (staging.channel_axis < 0 || at.strides[staging.channel_axis] == 1);
}

/// What the first pass of a filter leaves in local memory. That of a window which is not separable only copies.
inline LaneType staged_type(const ir::Kernel& kernel, int filter) {
  const ir::Value& value = kernel.values[filter];
  const auto* const stencil = value.find<ir::Stencil>();
  const bool copies = stencil != nullptr && !stencil->is_separable() && stencil->border != Border::constant;
  return computed(copies ? kernel.values[value.inputs[0]].type : value.type);
}

/// The rows of the source that lie between the windows of two neighbouring rows of a stencil's output. Windows that
/// are not known to overlap are taken to lie end to end.
inline int row_pitch(const ir::Value& stencil, int taps, int stride) {
  return stencil.source_axes()->positions[0].step == 1 && stride > 0 ? std::min(stride, taps) : taps;
}

/// The lane of a vector of the source at which the first tap of a vector of outputs lies.
inline int first_tap_lane(const ir::Value& stencil, const Staging& staging) {
  const Index column = stencil.source_axes()->positions[1].start - stencil.find<ir::Stencil>()->along[1].before;
  return static_cast<int>(column * staging.channels & (staging.lanes - 1));
}

/// The planes of local memory that a filter needs, if a line has `rows`.
inline int staged_planes(const ir::Value& filter, const Staging& staging, int rows) {
  if (staging.first_pass == FirstPass::across) return 1;
  const auto* const stencil = filter.find<ir::Stencil>();
  if (stencil == nullptr || stencil->is_separable()) return rows;
  const ir::StencilAxis& along = stencil->along[0];
  return (rows - 1) * row_pitch(filter, along.size, along.stride) + along.size;
}

inline int staged_bytes(const ir::Kernel& kernel, int filter, const Staging& staging, int rows) {
  const int vectors = staged_planes(kernel.values[filter], staging, rows) * staging.slots;
  return vectors * staging.lanes * bytes_of(staged_type(kernel, filter));
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
