// Splits assignments into what a plan depends on, as a run of words, and what fills its slots.
//
// The words are both the key of the plan cache and all that the planner is given (see eval/statement_reader.hpp), so
// nothing that shapes a plan can be left out of its key. They are:
//
//   the back end, the function that evaluates, and where the memory part starts;
//   the nodes, each after its inputs, and then the outputs. An edge to a node gives its number and layout; an edge to
//     memory only says so;
//   the memory part: the type and drift of each buffer, the buffer and layout of each edge to memory in turn, and the
//     aliases.
#pragma once

#include <sinter/core/hash_index.hpp>
#include <sinter/core/small_list.hpp>
#include <sinter/eval/assignment.hpp>
#include <sinter/expr/expression.hpp>
#include <sinter/ir/words.hpp>
#include <sinter/plan/overlap.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The parts of a statement's words that are packed into one word each.
namespace statement_words {

struct Counts {
  std::uint32_t nodes;
  std::uint32_t outputs;
};

/// Followed by the name, the code, the operation, the shape, a word for each scalar, and the inputs.
struct NodeHead {
  Type type;
  std::uint8_t rank;
  std::uint16_t scalars;
  std::uint32_t inputs;
};

/// Followed by the offset, the shape and, unless it is dense, the strides.
struct EdgeHead {
  /// A node's number, or a buffer's in the memory part.
  std::uint32_t target;
  std::uint16_t rank;
  std::uint16_t dense;
};

struct BufferHead {
  std::uint32_t type;
  /// As in `ir::Graph::drifts`.
  std::uint32_t drift;
};

/// In place of the distance of an alias, if it changes from run to run.
inline constexpr ir::Word any_distance = ir::Word{1} << 63U;

/// Stands alone for an edge to memory.
inline constexpr ir::Word to_memory = ~ir::Word{0};

/// The places of the first words.
enum Header : std::uint8_t { backend, function, counts, memory_start, header_size };

}  // namespace statement_words

/// It owns nothing, and must not outlive the assignments, which must have data and be on `backend`.
class Statement {
 public:
  /// A `Parameter`, and the slot that takes its value.
  struct ParameterSlot {
    const ParameterCell* cell;
    int scalar;
  };

  [[gnu::noinline]] Statement(const char* op, Backend& backend, std::span<const Assignment> assignments) {
    start(op, backend);
    for (const Assignment& assignment : assignments) add_nodes(*assignment.source);
    for (const Assignment& assignment : assignments) {
      add_destination(*assignment.destination);
      add_edge(*assignment.source);
    }
    finish();
  }

  /// The same as for a node that is made of `parts`.
  [[gnu::noinline]] Statement(const char* op, Backend& backend, const Window& destination, const MapParts& parts) {
    start(op, backend);
    for (const Operand& input : parts.inputs) add_nodes(*input);
    const RecordedTree& tree = parts.tree();
    add_node({tree.operators->c_str(), parts.code, parts.type, parts.shape}, ir::Map{tree.formula}, parts.constants,
             parts.inputs);
    add_destination(destination);
    add_layout(node_count_ - 1, 0, parts.shape, nullptr);
    finish();
  }

  /// `other`, with `moved` in place of its `windows`.
  Statement(const Statement& other, std::span<const Operand> moved)
      : node_count_(other.node_count_), backend_(other.backend_) {
    for (const ir::Word word : other.words.span().first(other.words[statement_words::memory_start]))
      words.push_back(word);
    for (const Operand& window : moved) windows.push_back(window.get());
    for (const int window : other.destinations) destinations.push_back(window);
    for (const Scalar scalar : other.scalars) scalars.push_back(scalar);
    for (const ParameterSlot& parameter : other.parameters) parameters.push_back(parameter);
    for (const ir::Taps* table : other.tables) tables.push_back(table);
    finish();
  }

  [[nodiscard]] Backend& backend() const { return *backend_; }

  /// Fills the slots that follow parameters, or throws if a position is out of range. It must come before each run.
  [[gnu::always_inline]] void read_parameters(const char* op) {
    for (const auto [cell, scalar] : parameters) scalars[scalar] = cell->read(op);
    for (const auto [window, buffer, highest] : moving_buffers_)
      buffers[buffer].offset = highest + window->motion->shift(op) * size_of(window->type);
  }

  SmallList<ir::Word, 256> words;
  SmallList<Binding, 16> buffers;
  SmallList<Scalar, 16> scalars;
  SmallList<ParameterSlot, 4> parameters;
  SmallList<const ir::Taps*, 4> tables;
  /// The edges to memory, and the positions among them of those that are written.
  SmallList<const Window*, 16> windows;
  SmallList<int, 4> destinations;

 private:
  struct Described {
    const char* name;
    const ir::NativeCode* code;
    Type type;
    const Shape& shape;
  };

  /// A slot for the windows that move together with `window`, and where it is bound before they are shifted.
  struct MovingBuffer {
    const Window* window;
    int buffer;
    Index highest;
  };

  /// Kernels may number the elements of a smaller storage than this with 32 bits, wherever in it they are bound.
  static constexpr Index largest_movable_storage = Index{1} << 30;

  static ir::Word word_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  static bool is_on_storage(const Window& window) { return window.source->kind == Source::Kind::storage; }

  void start(const char* op, Backend& backend) {
    backend_ = &backend;
    words.set_end(words.room_for(statement_words::header_size) + statement_words::header_size);
    words[statement_words::backend] = word_of(&backend);
    words[statement_words::function] = word_of(op);
  }

  [[nodiscard]] int number_of(const Source& source) const { return numbers_.find(word_of(&source)); }

  void add_nodes(const Window& root) {
    if (!is_on_storage(root) && number_of(*root.source) == HashIndex::absent) add_nodes(*root.source);
  }

  /// Adds `root` after everything under it that is new.
  [[gnu::noinline]] void add_nodes(const Source& root) {
    struct Pending {
      const Source* source;
      std::size_t next_input;
    };
    SmallList<Pending, 16> stack;
    stack.push_back({&root, 0});
    while (!stack.empty()) {
      Pending& top = stack.back();
      if (top.source->kind == Source::Kind::parameter) {
        add_parameter(static_cast<const ParameterCell&>(*top.source));
      } else if (const auto& node = static_cast<const LazyNode&>(*top.source); top.next_input < node.inputs.size()) {
        const Window& input = *node.inputs[top.next_input++];
        if (!is_on_storage(input) && number_of(*input.source) == HashIndex::absent)
          stack.push_back({input.source.get(), 0});
        continue;
      } else {
        add_node({node.name, node.code, node.type, node.shape}, node.operation, node.constants, node.inputs);
        for (const Ref<const ir::Taps>& table : node.tables) tables.push_back(table.get());
      }
      numbers_.add(word_of(top.source), node_count_ - 1);
      stack.pop_back();
    }
  }

  void add_parameter(const ParameterCell& cell) {
    parameters.push_back({&cell, scalars.size()});
    add_head({"", nullptr, cell.type, scalar_shape}, ir::LoadScalar{scalars.size()}, 1, 0);
    words.push_back(scalars.size());
    scalars.push_back(cell.value.load(std::memory_order_relaxed));
  }

  [[gnu::noinline]] void add_node(const Described& node, const ir::Operation& operation,
                                  std::span<const Scalar> constants, std::span<const Operand> inputs) {
    add_head(node, operation, constants.size(), inputs.size());
    for (const Scalar constant : constants) {
      const auto bits = std::bit_cast<ir::Word>(constant);
      const int same = constant_slots_.find(bits);
      if (same == HashIndex::absent) constant_slots_.add(bits, scalars.size());
      words.push_back(same == HashIndex::absent ? scalars.size() : same);
      scalars.push_back(constant);
    }
    for (const Operand& input : inputs) add_edge(*input);
  }

  void add_head(const Described& node, const ir::Operation& operation, std::size_t scalar_count, std::size_t inputs) {
    ir::Word* word = words.room_for(3 + ir::most_operation_words + max_rank);
    *word++ = std::bit_cast<ir::Word>(statement_words::NodeHead{node.type, static_cast<std::uint8_t>(node.shape.size()),
                                                                static_cast<std::uint16_t>(scalar_count),
                                                                static_cast<std::uint32_t>(inputs)});
    *word++ = word_of(node.name);
    *word++ = word_of(node.code);
    word = ir::write_operation(operation, word);
    for (const Index extent : node.shape) *word++ = extent;
    words.set_end(word);
    ++node_count_;
  }

  void add_destination(const Window& destination) {
    destinations.push_back(windows.size());
    add_edge(destination);
  }

  void add_edge(const Window& edge) {
    if (!is_on_storage(edge))
      return add_layout(number_of(*edge.source), edge.offset, edge.shape, edge.dense ? nullptr : &edge.strides);
    words.push_back(statement_words::to_memory);
    windows.push_back(&edge);
  }

  /// `strides` are null if they are dense.
  void add_layout(int target, Index offset, const Shape& shape, const Strides* strides) {
    ir::Word* word = words.room_for(2 + 2 * max_rank);
    *word++ = std::bit_cast<ir::Word>(statement_words::EdgeHead{
        static_cast<std::uint32_t>(target), static_cast<std::uint16_t>(shape.size()), strides == nullptr});
    *word++ = offset;
    for (const Index extent : shape) *word++ = extent;
    if (strides != nullptr) {
      for (const Index stride : *strides) *word++ = stride;
    }
    words.set_end(word);
  }

  /// Writes the memory part. A buffer is bound where its first window starts, so that the next row of a batch, or the
  /// next frame in a ring, gives the same words. Windows that a `Parameter` moves have a buffer of their own.
  [[gnu::noinline]] void finish() {
    words[statement_words::counts] = std::bit_cast<ir::Word>(statement_words::Counts{
        static_cast<std::uint32_t>(node_count_), static_cast<std::uint32_t>(destinations.size())});
    words[statement_words::memory_start] = words.size();
    const Index granule = backend_->capabilities().binding_granule;
    SmallList<int, 16> slots;
    const int buffer_count = words.size();
    words.push_back(0);
    for (const Window* window : windows) {
      const auto& storage = static_cast<const Storage&>(*window->source);
      const ir::Word key = word_of(&storage) + static_cast<ir::Word>(window->type);
      int slot = window->motion ? moving_buffer_for(*window) : numbers_.find(key);
      if (slot == HashIndex::absent) {
        slot = buffers.size();
        const Index start = storage.bytes < largest_movable_storage ? window->offset & -granule : 0;
        buffers.push_back({&storage, start * size_of(window->type)});
        statement_words::BufferHead head{static_cast<std::uint32_t>(window->type), storage.skew};
        if (window->motion) [[unlikely]] {
          moving_buffers_.push_back({window, slot, buffers[slot].offset});
          head.drift |= static_cast<std::uint32_t>(window->motion->drift() & (granule - 1));
        } else {
          numbers_.add(key, slot);
        }
        words.push_back(std::bit_cast<ir::Word>(head));
      }
      slots.push_back(slot);
    }
    words[buffer_count] = buffers.size();
    words.push_back(windows.size());
    for (const int* slot = slots.begin(); const Window* window : windows) {
      const Index start = buffers[*slot].offset >> std::countr_zero(static_cast<ir::Word>(size_of(window->type)));
      add_layout(*slot++, window->offset - start, window->shape, window->dense ? nullptr : &window->strides);
    }
    for (const int window : destinations) add_aliases(slots[window]);
  }

  [[gnu::noinline]] int moving_buffer_for(const Window& window) const {
    for (const auto [first, buffer, highest] : moving_buffers_) {
      if (first->source.get() == window.source.get() && first->type == window.type &&
          move_together(first->motion.get(), window.motion.get()))
        return buffer;
    }
    return HashIndex::absent;
  }

  [[nodiscard]] [[gnu::noinline]] bool is_moving(int buffer) const {
    return std::any_of(moving_buffers_.begin(), moving_buffers_.end(),
                       [&](const MovingBuffer& moving) { return moving.buffer == buffer; });
  }

  void add_aliases(int written) {
    const auto start = [](const Binding& buffer) {
      return buffer.storage->origin + static_cast<ir::Word>(buffer.offset);
    };
    for (int other = 0; other < buffers.size(); ++other) {
      if (other == written || !share_memory(*buffers[written].storage, *buffers[other].storage)) continue;
      words.push_back(written);
      words.push_back(other);
      const bool moves = is_moving(written) || is_moving(other);
      words.push_back(moves ? statement_words::any_distance : start(buffers[other]) - start(buffers[written]));
    }
  }

  SmallList<MovingBuffer, 4> moving_buffers_;
  int node_count_ = 0;
  Backend* backend_ = nullptr;
  /// By address, the numbers of nodes and parameters; by address plus type, those of buffers.
  HashIndex numbers_;
  /// By its bits, the first slot of a constant.
  HashIndex constant_slots_;
};

}  // namespace sinter::inline SINTER_ABI::detail
