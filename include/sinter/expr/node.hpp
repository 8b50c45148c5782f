// The run-time half of an expression: computations that have not run, shared by whatever reads them.
#pragma once

#include <sinter/core/window.hpp>
#include <sinter/expr/native_code.hpp>
#include <sinter/ir/operations.hpp>

namespace sinter::inline SINTER_ABI {

/// How many reductions, resizes, joins and named values may be nested in one expression.
inline constexpr int max_expression_depth = 256;

/// How many times an expression may be stored in a `Lazy` and built on. It stops a loop that never evaluates.
inline constexpr int max_lazy_depth = 1 << 16;

namespace detail {

using ir::Reducer;

/// An operation of the IR, with the tensors, scalars and tables that it is to be applied to.
struct LazyNode final : Source {
  template <std::convertible_to<ir::Operation> What>
  LazyNode(const char* op_name, What what, Type result, const Shape& extents, const ir::NativeCode* compiled = nullptr)
      : Source(Kind::node, nullptr), name(op_name), operation(what), type(result), shape(extents), code(compiled) {}
  LazyNode(const LazyNode&) = default;

  ~LazyNode() override {
    constexpr int harmless_recursion = 8;
    if (depth + lazy_depth > harmless_recursion) release_inputs_in_a_loop();
  }

  /// Adds an input, which must be on the same device as the others.
  [[gnu::noinline]] void read(const char* op, Operand input) {
    const Source& from = *input->source;
    backend = common_backend(op, backend, from.backend);
    has_data = has_data && from.has_data;
    depth = std::max(depth, from.depth + 1);
    if (from.kind == Kind::node) lazy_depth = std::max(lazy_depth, static_cast<const LazyNode&>(from).lazy_depth);
    if (depth > max_expression_depth) {
      fail<ArgumentError>(op, "the expression is nested more than {} levels deep; eval() a part of it",
                          max_expression_depth);
    }
    inputs.push_back(std::move(input));
  }

  /// As `ir::Attachment::name`.
  const char* name;
  ir::Operation operation;
  /// The most nodes that `Lazy` made on any chain from this one down. `depth` leaves those out.
  int lazy_depth = 0;
  Type type;
  Shape shape;
  const ir::NativeCode* code;
  /// Changed only while the node is built or destroyed.
  mutable List<Operand> inputs;
  List<Scalar> constants;
  List<Ref<const ir::Taps>> tables;

 private:
  /// Left to their destructors, each node would free the next, and a deep expression overflow a small stack.
  [[gnu::cold, gnu::noinline]] void release_inputs_in_a_loop() {
    while (!inputs.empty()) {
      const Operand input = std::move(inputs.back());
      inputs.pop_back();
      const Source& source = *input->source;
      if (source.kind != Kind::node || !input->has_one_owner() || !source.has_one_owner()) continue;
      for (Operand& inner : static_cast<const LazyNode&>(source).inputs) inputs.push_back(std::move(inner));
      static_cast<const LazyNode&>(source).inputs.clear();
    }
  }
};

inline const LazyNode& node_of(const Window& window) { return static_cast<const LazyNode&>(*window.source); }

/// All of a finished node.
inline Operand whole(Ref<LazyNode> node) {
  const LazyNode& described = *node;
  return whole(std::move(node), described.type, described.shape);
}

/// The same elements as `input`, numbered densely. It costs nothing unless something needs it in memory.
[[gnu::noinline]] inline Operand renumbered(const char* op, Operand input) {
  auto node = make_ref<LazyNode>(op, ir::Renumber{}, input->type, input->shape);
  node->read(op, std::move(input));
  return whole(std::move(node));
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
