// A statement, as the planner is given it. It names no memory and no scalar's value, only numbered slots for them, so
// one plan serves every statement that has the same graph.
#pragma once

#include <sinter/core/list.hpp>
#include <sinter/ir/operations.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// A strided selection of a node's elements: element (i, j, ...) is number `offset + i * strides[0] + ...`. A computed
/// node is numbered as if it were stored in row-major order, and a `Load` from where its buffer is bound.
struct Edge {
  int node = 0;
  Index offset = 0;
  Shape shape{};
  Strides strides{};

  [[nodiscard]] Index size() const { return element_count(shape); }

  /// Without those that are repeated by a stride of 0.
  [[nodiscard]] Index distinct_elements() const {
    Index count = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) count *= strides[axis] != 0 ? shape[axis] : 1;
    return count;
  }

  /// Row-major with no gaps.
  [[nodiscard]] bool is_dense() const {
    const Strides dense = dense_strides(shape);
    bool same = true;
    for (int axis = 0; axis < shape.rank(); ++axis) same = same && (shape[axis] == 1 || strides[axis] == dense[axis]);
    return same;
  }

  /// The stride along axis `back` of a shape that this is broadcast to, counting from the end.
  [[nodiscard]] Index stride_from_end(int back) const {
    return back >= -shape.rank() && shape.end()[back] != 1 ? strides.end()[back] : 0;
  }

  friend bool operator==(const Edge&, const Edge&) = default;
};

struct Node {
  Operation operation;
  Type type = Type::f32;
  /// A `Load` has none of its own.
  Shape shape{};
  /// On earlier nodes.
  List<Edge> inputs{};
  /// The number of the attachment that has the node's name and compiled code, or -1.
  int attachment = -1;
  /// If a rewrite made it in order to have it in memory: why, as `explain` prints it.
  const char* kept_because = nullptr;

  template <class Kind>
  [[nodiscard]] const Kind* find() const {
    return get_if<Kind>(&operation);
  }

  friend bool operator==(const Node&, const Node&) = default;
};

/// `source` is broadcast and written to `destination`, which is on a `Load`. The two have one type.
struct Output {
  Edge destination;
  Edge source;

  friend bool operator==(const Output&, const Output&) = default;
};

/// Buffer `other` starts `distance` bytes after buffer `written`, in memory that the two may share.
struct Alias {
  int written;
  int other;
  Index distance;
  /// If so, the distance changes from run to run, and `distance` means nothing.
  bool moves = false;

  friend bool operator==(const Alias&, const Alias&) = default;
};

/// All sources are read before any destination is written.
struct Graph {
  /// A reduction's second component, such as a variance, lies after all of its first.
  [[nodiscard]] bool reads_second_component(const Edge& edge) const {
    return edge.offset >= element_count(nodes[edge.node].shape) && edge.size() != 0;
  }

  /// All of a node, in row-major order.
  [[nodiscard]] Edge whole(int node) const { return {node, 0, nodes[node].shape, dense_strides(nodes[node].shape)}; }

  int add(Node node) {
    nodes.push_back(std::move(node));
    return static_cast<int>(nodes.size()) - 1;
  }

  /// Each buffer has one `Load`.
  List<Node> nodes{};
  List<Output> outputs{};
  /// Buffers that are not paired here lie apart, or are only read.
  List<Alias> aliases{};
  /// For each scalar slot, the first that is sure to hold the same bits.
  List<int> same_scalar{};
  int buffer_count = 0;
  /// By buffer, the `Affine::drift` of its addresses. It may be left empty if all are 0.
  List<Index> drifts{};

  friend bool operator==(const Graph&, const Graph&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
