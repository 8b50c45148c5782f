// Makes the graph that a statement's words stand for. eval/statement.hpp gives their order.
#pragma once

#include <sinter/eval/statement.hpp>
#include <sinter/ir/graph.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail {

class StatementReader {
 public:
  explicit StatementReader(const Statement& statement) {
    using namespace statement_words;
    op = pointer_in<char>(statement.words[function]);
    for (const ir::Taps* table : statement.tables) attachments.tables.emplace_back(table);
    next_ = statement.words.begin() + statement.words[memory_start];
    read_memory(statement.words.end());

    next_ = statement.words.begin() + header_size;
    const auto [nodes, outputs] = std::bit_cast<Counts>(statement.words[counts]);
    for (std::uint32_t node = 0; node < nodes; ++node) read_node();
    for (std::uint32_t output = 0; output < outputs; ++output) graph.outputs.push_back({read_edge(), read_edge()});
  }

  /// The public function that evaluates.
  const char* op;
  /// Node k loads buffer k.
  ir::Graph graph;
  ir::Attachments attachments;

 private:
  template <class T>
  static const T* pointer_in(ir::Word word) {
    return reinterpret_cast<const T*>(static_cast<std::uintptr_t>(word));  // NOLINT(performance-no-int-to-ptr)
  }

  int read_number() { return static_cast<int>(*next_++); }

  template <OneOf<Shape, Strides> Numbers>
  Numbers read_list(int rank) {
    next_ += rank;
    return {next_ - rank, next_};
  }

  void read_memory(const ir::Word* end) {
    graph.buffer_count = read_number();
    for (int buffer = 0; buffer < graph.buffer_count; ++buffer) {
      const auto head = std::bit_cast<statement_words::BufferHead>(*next_++);
      graph.add({ir::Load{buffer}, static_cast<Type>(head.type)});
      graph.drifts.push_back(head.drift);
    }
    for (int left = read_number(); left > 0; --left) memory_edges_.push_back(read_layout(0));
    for (; next_ != end; ++next_) {
      graph.aliases.push_back(
          {read_number(), read_number(), static_cast<Index>(*next_), *next_ == statement_words::any_distance});
    }
  }

  void read_node() {
    const auto head = std::bit_cast<statement_words::NodeHead>(*next_++);
    const int attachment = attachments.add({pointer_in<char>(*next_++), pointer_in<ir::NativeCode>(*next_++)});
    ir::Node node{ir::read_operation(next_), head.type, read_list<Shape>(head.rank), {}, attachment};
    if (auto* const map = get_if<ir::Map>(&node.operation)) map->first_scalar = std::ssize(graph.same_scalar);
    for (int scalar = 0; scalar < head.scalars; ++scalar) graph.same_scalar.push_back(read_number());
    for (std::uint32_t input = 0; input < head.inputs; ++input) node.inputs.push_back(read_edge());
    graph.add(std::move(node));
  }

  ir::Edge read_edge() {
    if (*next_ != statement_words::to_memory) return read_layout(graph.buffer_count);
    ++next_;
    return memory_edges_[memory_edges_read_++];
  }

  ir::Edge read_layout(int first_node) {
    const auto head = std::bit_cast<statement_words::EdgeHead>(*next_++);
    ir::Edge edge{first_node + static_cast<int>(head.target), static_cast<Index>(*next_++),
                  read_list<Shape>(head.rank)};
    edge.strides = head.dense != 0 ? dense_strides(edge.shape) : read_list<Strides>(head.rank);
    return edge;
  }

  const ir::Word* next_;
  List<ir::Edge> memory_edges_;
  std::size_t memory_edges_read_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail

#include <sinter/core/restore_optimization.hpp>
