// Makes running sums of running sums, as in an integral image, move less memory.
//
// Where the back end can sum along both axes in one pass, the two become one node. Elsewhere the first is kept in
// memory, and is given 32 bits if its terms are narrow integers whose sum cannot need more.
#pragma once

#include <sinter/plan/graph_builder.hpp>

namespace sinter::inline SINTER_ABI::detail {

class NestedScans {
 public:
  explicit NestedScans(GraphBuilder& builder) : builder_(builder), graph_(builder.graph) {}

  int add(ir::Node scan) {
    const ir::Node below = graph_.nodes[scan.inputs[0].node];
    const auto* const first = below.find<ir::Scan>();
    if (first == nullptr || first->inner_axis >= 0 || scan.inputs[0] != graph_.whole(scan.inputs[0].node))
      return builder_.add(std::move(scan));

    const auto [outer, inner] = std::minmax({first->axis, scan.find<ir::Scan>()->axis});
    const Index longest = builder_.target().longest_inner_scan;
    if (outer != inner && scan.shape[inner] > 1 && scan.shape[inner] <= longest)
      return builder_.add({ir::Scan{outer, inner}, scan.type, scan.shape, below.inputs, scan.attachment});
    if (longest == 0) narrow(below, scan.inputs[0]);
    return builder_.add(std::move(scan));
  }

 private:
  /// Points `sums`, which is all of `scan`, to the same numbers by way of int32, if that is exact.
  void narrow(ir::Node scan, ir::Edge& sums) {
    const ir::Node terms = graph_.nodes[scan.inputs[0].node];
    const auto* const map = terms.find<ir::Map>();
    if (scan.type != Type::i64 || map == nullptr || !map->formula.only_converts()) return;
    const Type given = graph_.nodes[terms.inputs[0].node].type;
    const bool is_narrow = size_of(given) < 4 && given != Type::f16 && given != Type::bf16;
    if (!is_narrow || scan.shape[scan.find<ir::Scan>()->axis] > Index{1} << (31 - 8 * size_of(given))) return;

    const auto converted = [&](ir::Node node, const ir::Edge& input, Type type) {
      using Kind = ir::Instruction::Kind;
      node.type = type;
      const List<ir::Instruction> lines{{.kind = Kind::input, .type = graph_.nodes[input.node].type},
                                        {.kind = Kind::cast, .type = type, .operands = {0, -1, -1}}};
      return builder_.replace_formula(node, lines, {input}) ? builder_.add(std::move(node)) : -1;
    };
    scan.inputs[0].node = converted(terms, terms.inputs[0], Type::i32);
    if (scan.inputs[0].node < 0) return;
    scan.type = Type::i32;
    const ir::Node widening{terms.operation, Type::i64, scan.shape, {}, scan.attachment};
    const int widened = converted(widening, graph_.whole(builder_.add(std::move(scan))), Type::i64);
    if (widened >= 0) sums.node = widened;
  }

  GraphBuilder& builder_;
  const ir::Graph& graph_;
};

}  // namespace sinter::inline SINTER_ABI::detail
