// Fits a copy between two layouts of a tile to the columns, rows and planes of a copy loop.
//
// Dims are taken in order of their stride in the destination, so that the loop writes contiguously. One that follows on
// from the dim before it on both sides is merged with it. Last, if the source is contiguous along what would be the
// planes, those become the rows, since the transposing loops work on rows and columns.
//
// For 8 rows of 100 RGB floats, from interleaved to planar: the destination's strides are (row 400, pixel 4, channel
// 3200), and the source's (1200, 12, 4). Pixels come first and become the columns. Rows follow on from them on both
// sides, so there are 800 columns. The channels become the 3 rows, and the loop is `deinterleave<3>`.
#pragma once

#include <sinter/cpu/loops/copies.hpp>
#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Of the dims that are used and not in `done`, the one with the shortest stride; or `no_dim`.
inline int innermost_dim(const Extents& extents, const PerDim& strides, unsigned done) {
  int innermost = no_dim;
  for (int dim = 0; dim < tile_rank; ++dim) {
    if (!extents.uses(dim) || (done >> dim & 1U) != 0) continue;
    if (innermost == no_dim || distance(strides[dim]) < distance(strides[innermost])) innermost = dim;
  }
  return innermost;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY TileCopy plan_copy(const Extents& extents, const PerDim& to, bool prefetches_to, const Step& from) {
  const PerDim& source = from.tile.strides;
  const Index size = from.element_size;
  TileCopy plan;
  // The innermost dim of the columns, of the rows and of the planes.
  std::array<int, 3> leaders = {no_dim, no_dim, no_dim};
  int roles = 0;
  Index columns = 1;
  bool whole_columns = true;
  unsigned done = 0;
  for (int previous = no_dim, dim = 0; (dim = innermost_dim(extents, to, done)) != no_dim; previous = dim) {
    done |= 1U << dim;
    const Index inner = extents.capacity[previous];
    const bool follows_on = roles > 0 && extents.whole[previous] && to[dim] == to[previous] * inner &&
                            source[dim] == source[previous] * inner;
    if (!follows_on) leaders[roles++] = dim;
    plan.role[dim] = roles - 1;
    if (roles > 1) continue;
    columns *= extents.capacity[dim];
    whole_columns = whole_columns && extents.whole[dim];
  }
  if (distance(source[leaders[2]]) == size && source[leaders[0]] != 0) {
    std::swap(leaders[1], leaders[2]);
    for (int& role : plan.role) role = (3 - role) % 3;
  }

  Copy& copy = plan.copy;
  copy.size = size;
  copy.to = {to[leaders[2]], to[leaders[1]], to[leaders[0]], prefetches_to};
  copy.from = {source[leaders[2]], source[leaders[1]], source[leaders[0]],
               from.frame.geometry.from_memory && !from.in_scratch};
  const Index rows = plan.merged(extents.capacity)[1];
  copy.plane = roles == 0 ? copy_rows : choose_copy_loop(copy, columns, whole_columns, rows);
  copy.volume = choose_volume_loop(copy, rows);
  return plan;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
