// Where in its domain a work-item is, and what it has computed there.
#pragma once

#include <sinter/codegen/statements/terms.hpp>
#include <sinter/core/owned.hpp>
#include <sinter/core/sorted_map.hpp>
#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A range of coordinates, with both ends included, as `i32`.
struct Span {
  Term first, last;
};

/// One of some neighbouring steps along an axis that a work-item takes at once.
struct Run {
  /// The coordinate of the first, which is a multiple of `length`. It is absent if there are no such steps.
  Term start{};
  int step = 0;
  int length = 1;
};

/// Where the lanes of a vector are along one axis, or in one buffer.
struct Coordinate {
  /// The coordinate of each lane; a scalar if they agree.
  Term lanes{};
  /// The coordinate of lane 0 if the lanes are consecutive, or else absent.
  Term first{};
  Run run{};
};

/// A place in the domain, for one vector or one element. Every coordinate is in bounds: a lane or a vector that would
/// lie past the end repeats a place that exists, so that loads need no branch around them.
struct Location {
  std::array<Coordinate, ir::max_kernel_axes> coordinates{};
  /// The axes that the vector runs along, and where its lane 0 is along all of those taken as one. They include a
  /// source axis only in the first pass over a tile.
  AxisSet flat_axes = 0;
  Term flat{};
  /// How many lanes exist, if that may be fewer than all.
  Term count{};
  /// For one of the vectors that a work-item holds in registers: whether it exists, and whether each lane does.
  Term exists{};
  Term lanes_exist{};
  /// Whether memory may be read here. Set only where another work-item could be overwriting it.
  Term readable{};
};

/// A location, and the values already emitted there. It must not outlive the block of code that it was made in.
struct Point : Location {
  Point() = default;
  /// A point that will differ from `outer` along `axes` only, and so shares the values that do not vary along those.
  Point(const Point& outer, AxisSet axes) : Location(outer), parent(&outer), moved(axes) {
    if ((flat_axes & axes) != 0) flat_axes = 0;
  }

  const Point* parent = nullptr;
  AxisSet moved = 0;
  /// By the number of the value. The second component of value n is at `~n`.
  SortedMap<int, Term> known;
};

/// `outer`, moved along one axis. It is on the heap, since gathers nest and a thread's stack may be small.
inline Owned<Point> point_along(int axis, const Coordinate& coordinate, const Point& outer) {
  auto point = make_owned<Point>(outer, axis_bit(axis));
  point->coordinates[axis] = coordinate;
  return point;
}

/// The points of the vectors that a work-item holds at once.
using Batch = List<Point>;

}  // namespace sinter::inline SINTER_ABI::detail::codegen
