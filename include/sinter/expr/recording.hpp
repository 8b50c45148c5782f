// A lane type that computes nothing and writes down what is asked of it, which turns a tree into a formula.
#pragma once

#include <sinter/expr/lanes.hpp>
#include <sinter/ir/formula.hpp>
#include <string>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

template <class T>
struct Recorded;

/// What has been written down so far. It stands in for the leaves of the tree.
struct Recording {
  using Kind = ir::Instruction::Kind;

  template <class T, int Number>
  Recorded<Compute<T>> input() {
    return {*this, {.kind = Kind::input, .type = type_of<Compute<T>>, .number = Number}};
  }

  template <class T, int Number>
  Recorded<T> constant() {
    return {*this, {.kind = Kind::constant, .type = type_of<T>, .number = Number}};
  }

  // Defined in expr/builders.hpp.
  /// Gives the number of the new instruction.
  SINTER_ENTRY int append(const ir::Instruction& instruction);
  SINTER_ENTRY void note_operator(const char* name);

  std::vector<ir::Instruction> instructions;
  std::string operators;
};

template <class T>
struct Recorded : Lanes<T> {
  Recorded(Recording& into, const ir::Instruction& instruction) : recording(&into), line(into.append(instruction)) {}

  template <class U>
  [[nodiscard]] Recorded<U> splat(U value) const {
    return {*recording, {.type = type_of<U>, .number = std::bit_cast<std::uint64_t>(Scalar(value))}};
  }

  Recording* recording;
  int line;
};

template <Primitive P, class First, class... Rest>
auto compute(Do<P> /*tag*/, Recorded<First> first, Recorded<Rest>... rest) {
  constexpr bool compares = P == Primitive::less || P == Primitive::less_equal || P == Primitive::equal;
  using Last = typename decltype((std::type_identity<First>{}, ..., std::type_identity<Rest>{}))::type;
  using Result = std::conditional_t<compares, bool, Last>;
  ir::Instruction instruction{Recording::Kind::primitive, type_of<Result>, P, {first.line, -1, -1}};
  [[maybe_unused]] std::size_t position = 1;
  ((instruction.operands[position++] = rest.line), ...);
  return Recorded<Result>(*first.recording, instruction);
}

template <class To, class From>
Recorded<Compute<To>> compute(Cast<To> /*tag*/, Recorded<From> x) {
  return {*x.recording, {.kind = Recording::Kind::cast, .type = type_of<To>, .operands = {x.line, -1, -1}}};
}

template <class To, class From>
Recorded<To> compute(SaturateCast<To> /*tag*/, Recorded<From> x) {
  return {*x.recording, {.kind = Recording::Kind::saturate_cast, .type = type_of<To>, .operands = {x.line, -1, -1}}};
}

struct RecordedTree {
  ir::Formula formula;
  /// The names of its operators, separated by ", ".
  const std::string* operators;
};

/// `evaluate` gives the line of the result. Defined in expr/builders.hpp.
SINTER_ENTRY RecordedTree record_tree(int (*evaluate)(Recording&));

/// What a tree computes. It is recorded once and kept for good, so it may be used while the program exits.
template <class Tree>
const RecordedTree& recorded_tree() {
  static const RecordedTree recorded =
      record_tree([](Recording& recording) { return Tree::template evaluate<0, 0>(recording).line; });
  return recorded;
}

}  // namespace sinter::inline SINTER_ABI::detail
