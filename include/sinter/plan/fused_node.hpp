// What the fuser notes of each node that it takes in, for the cost models to judge.
#pragma once

#include <sinter/plan/pieces.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A node that a kernel computes, and roughly how often.
struct FusedNode {
  int node = 0;
  /// Elements computed, counting one again each time that it is.
  double evaluations = 0;
  /// Whether it is under any gather; under one that reads it tap by tap; and under a filter that is computed in tiles.
  bool is_under_gather = false;
  bool is_scattered = false;
  bool is_under_tiles = false;
  /// Whether it is a reduction over the kernel's reduced axes, and so is computed once however often it is read.
  bool reduces_rows = false;
  /// If neighbouring outputs read runs of it that lie far apart, as after a change of layout: the length of a run.
  /// Otherwise 0.
  Index turned_run = 0;
  /// Whether it is a filter whose columns or interleaved channels are read backwards.
  bool is_mirrored = false;
  /// Whether the kernel's output goes down its columns, and not along its rows.
  bool is_turned = false;
  /// At how many places it is read.
  int visits = 0;
  /// If the back end resamples by rows: the dearest kind of piece that it is computed in; and as in `Pieces`.
  Piece piece = Piece::tile;
  double pieces = 0;
  double rows = 0;
  /// Whether a gather reads it directly, and so would read it where it lies if it were in memory.
  bool is_gathered_input = false;
};

}  // namespace sinter::inline SINTER_ABI::detail
