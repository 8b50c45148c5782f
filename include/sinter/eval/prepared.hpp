// What a Plan holds, and how its storage is replaced.
#pragma once

#include <mutex>
#include <sinter/eval/control.hpp>
#include <sinter/eval/program.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Prepared final : public Executable {
 public:
  Prepared(const char* op, std::span<const Assignment> assignments)
      : assignments_(assignments.begin(), assignments.end()),
        program_(op, checked_backend(op, assignments), assignments) {}

  void run() override {
    // Runs from two threads would share the temporaries.
    const std::lock_guard lock(running_);
    program_.run("Plan::run");
  }

  [[nodiscard]] const List<Assignment>& assignments() const { return assignments_; }

 private:
  static Backend& checked_backend(const char* op, std::span<const Assignment> assignments) {
    check_has_data(op, *assignments[0].destination->source);
    return *check_assignments(op, assignments);
  }

  List<Assignment> assignments_;
  Program program_;
  std::mutex running_;
};

/// Copies expressions, with every window on the memory of `old` moved to that of `fresh`.
class StorageReplacer {
 public:
  static constexpr const char* op = "Plan::replace";

  StorageReplacer(const Window& old, const Window& fresh) : old_(old), fresh_(fresh) {
    if (old.type != fresh.type)
      fail<ArgumentError>(op, "the new tensor is {}, but the old one is {}", fresh.type, old.type);
    common_backend(op, old.backend(), fresh.backend());
    if (old.shape != fresh.shape ||
        broadcast_strides(old, old.shape.rank()) != broadcast_strides(fresh, old.shape.rank())) {
      fail<ShapeError>(op, "the new tensor has shape {} and strides {}, but needs the old one's {} and {}", fresh.shape,
                       fresh.strides, old.shape, old.strides);
    }
  }

  Operand operator()(const Operand& x) {
    if (x->is_stored()) return moved(x);
    if (x->source->kind == Source::Kind::parameter) return x;
    return make_window(copy_of(node_of(*x)), x->type, x->offset, x->shape, x->strides);
  }

  [[nodiscard]] bool found() const { return found_; }

 private:
  static bool lies_in(const Storage& storage, const Window& x, Index first_byte) {
    const Span span = span_of(x.shape, x.strides);
    const Index distance = first_byte - static_cast<Index>(storage.origin);
    return distance + span.first * size_of(x.type) >= 0 && distance + span.last * size_of(x.type) <= storage.bytes;
  }

  Operand moved(const Operand& x) {
    // Each wrap() makes a storage of its own, so memory is recognized by its address too.
    const bool same_memory = x->size != 0 && x->storage().space == old_.storage().space &&
                             lies_in(old_.storage(), *x, byte_address(*x, x->offset));
    if (x->source.get() != old_.source.get() && !same_memory) return x;
    found_ = true;
    if (x->size == 0) return x;
    const Index first_byte =
        byte_address(*x, x->offset) - byte_address(old_, old_.offset) + byte_address(fresh_, fresh_.offset);
    const Index distance = first_byte - static_cast<Index>(fresh_.storage().origin);
    if (!lies_in(fresh_.storage(), *x, first_byte) || distance % size_of(x->type) != 0) {
      fail<ArgumentError>(op, "the plan has a view of shape {} on the old storage that would lie outside the new one",
                          x->shape);
    }
    return make_window(fresh_.source, x->type, distance / size_of(x->type), x->shape, x->strides);
  }

  Ref<Node> copy_of(const Node& node) {
    for (const auto& [original, copy] : copies_) {
      if (original == &node) return copy;
    }
    auto copy = make_ref<Node>(node);
    for (Operand& input : copy->inputs) input = (*this)(input);
    copies_.emplace_back(&node, copy);
    return copy;
  }

  const Window& old_;
  const Window& fresh_;
  List<std::pair<const Node*, Ref<Node>>> copies_;
  bool found_ = false;
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Ref<Executable> prepare_assignments(std::span<const Assignment> assignments) {
  return make_ref<Prepared>("prepare", assignments);
}

SINTER_ENTRY Ref<Executable> with_storage_replaced(const Executable& prepared, const Window& old, const Window& fresh) {
  check_has_data(StorageReplacer::op, *fresh.source);
  StorageReplacer replace(old, fresh);
  List<Assignment> assignments;
  for (const auto& [destination, source] : static_cast<const Prepared&>(prepared).assignments()) {
    assignments.push_back({replace(destination), replace(source)});
  }
  if (!replace.found()) {
    fail<ArgumentError>(StorageReplacer::op,
                        "the plan does not use the storage of the old tensor, of shape {}; pass one that it holds now",
                        old.shape);
  }
  return make_ref<Prepared>(StorageReplacer::op, assignments);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
