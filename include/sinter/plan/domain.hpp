// The axes of a kernel while it is being planned, and how they line up with the axes of a node.
#pragma once

#include <sinter/ir/graph.hpp>
#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A position in a node as a function of the kernel's coordinates. Each kernel axis moves along one node axis at most.
struct Coordinates {
  /// By node axis.
  std::array<Index, max_rank> start{};
  /// By kernel axis: how far one step moves, and along which node axis.
  std::array<Index, ir::max_kernel_axes> step{};
  std::array<std::uint8_t, ir::max_kernel_axes> along{};

  void bind(int kernel_axis, int node_axis, Index distance) {
    step[kernel_axis] = distance;
    along[kernel_axis] = static_cast<std::uint8_t>(node_axis);
  }

  /// Where this position is in `x`, which is broadcast to `rank` axes.
  [[nodiscard, gnu::noinline]] ir::Affine in(const ir::Edge& x, int rank) const {
    ir::Affine at{x.offset};
    for (int axis = 0; axis < rank; ++axis) at.offset += start[axis] * x.stride_from_end(axis - rank);
    for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
      if (step[axis] != 0) at.strides[axis] = step[axis] * x.stride_from_end(along[axis] - rank);
    }
    return at;
  }

  /// Takes one node axis out, and says how it moved. False if that took several kernel axes.
  [[gnu::noinline]] bool extract(int node_axis, ir::Position& position) {
    position = {.start = std::exchange(start[node_axis], 0)};
    int moving = 0;
    for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
      if (step[axis] == 0 || along[axis] != node_axis) continue;
      ++moving;
      position.axis = axis;
      position.step = std::exchange(step[axis], 0);
    }
    return moving <= 1;
  }
};

/// Fitting a node to the domain works, or cannot, or cuts an axis in two. After a cut, planning starts over.
enum class Fit : std::uint8_t { fits, misfit, cut };

/// The axes of the main output, less those of extent 1, and cut or added to as nodes need.
struct Domain {
  explicit Domain(const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) continue;
      origin[rank] = static_cast<std::uint8_t>(axis);
      extents[rank++] = shape[axis];
    }
  }

  /// The axes of the main output: all but those added for a reduction to run over.
  [[nodiscard]] AxisSet visible() const { return first_axes(rank) & ~hidden; }

  [[nodiscard]] Index count(AxisSet axes) const {
    Index points = 1;
    for (int axis = 0; axis < rank; ++axis) points *= contains(axes, axis) ? extents[axis] : 1;
    return points;
  }

  /// Finds the coordinates of element `at` of a node of this shape, by dividing it by the size of each axis's blocks in
  /// turn. For a node of shape [4, 6], whose blocks are 6 and 1 elements long:
  ///   - 6i + j + 2 with j < 4 is row i, column j + 2.
  ///   - i with i < 24, a flattened read, would run past the end of a row. The axis is cut into [4, 6], and the next
  ///     attempt finds 6i + j.
  ///   - i + 3 with i < 6 passes from one row to the next half way, which no cut can mend.
  [[gnu::noinline]] Fit locate(const ir::Affine& at, const Shape& shape, Coordinates& found) {
    AxisSet pending = at.axes();
    Index block = element_count(shape);
    Index offset = at.offset;
    for (int node_axis = 0; node_axis < shape.rank(); ++node_axis) {
      const Index extent = shape.begin()[node_axis];
      if (extent == 1) continue;
      block /= extent;
      Index low = found.start[node_axis] = offset / block;
      Index high = low;
      offset -= low * block;
      for (AxisSet left = pending; left != 0; left &= left - 1) {
        const int axis = std::countr_zero(left);
        const Index step = at.strides[axis] / block;
        if (step == 0) continue;
        if (step * block != at.strides[axis]) return Fit::misfit;
        const Index length = std::max(step, -step);
        if (length * (extents[axis] - 1) >= extent)
          return extent % length == 0 ? cut(axis, extent / length) : Fit::misfit;
        (step < 0 ? low : high) += step * (extents[axis] - 1);
        found.bind(axis, node_axis, step);
        pending &= ~axis_bit(axis);
      }
      if (low < 0 || high >= extent) return Fit::misfit;
    }
    return Fit::fits;
  }

  /// Makes the kernel axes `axes` visit every position along `node_axes` of `shape` once. The counts must be equal.
  [[gnu::noinline]] Fit spread(AxisSet axes, const Shape& shape, AxisSet node_axes, Coordinates& found) {
    int node_axis = shape.rank();
    Index left = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
      if (!contains(axes, axis) || extents[axis] == 1) continue;
      while (left == 1) {
        --node_axis;
        if (contains(node_axes, node_axis)) left = shape[node_axis];
      }
      if (left % extents[axis] != 0) return cut(axis, left);
      found.bind(axis, node_axis, shape[node_axis] / left);
      left /= extents[axis];
    }
    return Fit::fits;
  }

  /// Adds reduced axes that no output has, one for each of `node_axes`, unless there is no room.
  bool add_hidden(const Shape& shape, AxisSet node_axes) {
    Shape added = Shape{};
    for (const Index extent : without(shape, ~node_axes)) {
      if (extent != 1) added.push_back(extent);
    }
    if (added.empty()) added.push_back(1);
    if (rank + added.rank() > max_rank) return false;
    for (const Index extent : added) {
      hidden |= axis_bit(rank);
      extents[rank++] = extent;
    }
    reduced = hidden;
    return true;
  }

  int rank = 0;
  std::array<Index, ir::max_kernel_axes> extents{};
  /// The axis of the main output that each visible axis was cut from.
  std::array<std::uint8_t, max_rank> origin{};
  AxisSet reduced = 0;
  AxisSet hidden = 0;
  /// Axes that must stay whole, because an argmax or a row operation sees positions along them.
  AxisSet rigid = 0;
  /// Whether the reduced axes are the rows of a row operation, and so not for reductions.
  bool has_row_operation = false;

 private:
  [[gnu::cold]] Fit cut(int axis, Index inner) {
    if (axis >= rank || rank == max_rank || contains(rigid, axis)) return Fit::misfit;
    if (inner <= 1 || inner >= extents[axis] || extents[axis] % inner != 0) return Fit::misfit;
    for (int later = rank++; later > axis; --later) {
      extents[later] = extents[later - 1];
      origin[later] = origin[later - 1];
    }
    extents[axis] /= inner;
    extents[axis + 1] = inner;
    for (AxisSet* set : {&reduced, &hidden, &rigid})
      *set = (*set & first_axes(axis + 1)) | (*set >> axis << (axis + 1));
    return Fit::cut;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail
