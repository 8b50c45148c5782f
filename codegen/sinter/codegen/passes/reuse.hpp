// Reuses equal values (common subexpression elimination).
//
// The emitter asks for an address or a load wherever it needs one, without asking whether it has it already. This pass
// replaces each expression by an equal earlier one that is still in scope. A driver would merge the arithmetic too, but
// it may not merge loads from buffers that overlap, and it takes longer over a longer source.
#pragma once

#include <cstring>
#include <sinter/codegen/passes/rewrite.hpp>
#include <sinter/ir/words.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The bytes of an expression's fields, so that no field can be left out of a comparison.
inline std::array<std::uint64_t, 2> fields_of(const Computation& expression) {
  std::array<std::uint64_t, 2> bytes{};
  visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (!std::is_empty_v<Kind>) {
          static_assert(std::has_unique_object_representations_v<Kind> && sizeof(Kind) <= sizeof bytes);
          std::memcpy(bytes.data(), &kind, sizeof kind);
        }
      },
      expression);
  return bytes;
}

/// Whether the same operands always give the same result. That holds for an input which the kernel overwrites too,
/// since no element is read after it is written.
inline bool is_reusable(const Instruction& instruction, Terms operands) {
  if (!instruction.is<LoadLanes>())
    return !instruction.is_statement() && !instruction.is<Read>() && !instruction.is<LocalArray>();
  const auto* buffer = definition(operands[0]).as<Argument>();
  return buffer != nullptr && buffer->usage == Argument::Usage::read;
}

/// A hash table of the expressions so far, each with the block that it was made in.
class KnownExpressions {
 public:
  explicit KnownExpressions(std::size_t most) : entries_(std::bit_ceil(2 * most + 1)) {}

  void open_block() {
    open_blocks_.push_back(static_cast<int>(is_open_.size()));
    is_open_.push_back(1);
  }
  void close_block() {
    is_open_[open_blocks_.back()] = 0;
    open_blocks_.pop_back();
  }

  Term find_or_append(Builder& out, const Instruction& instruction, Terms operands) {
    const auto& expression = get<Computation>(instruction.action);
    const auto fields = fields_of(expression);
    const auto matches = [&](Id id) {
      const auto& other = get<Computation>(out.code[id].action);
      const std::span<const Id> others = out.code.operands_of(out.code[id]);
      return other.index() == expression.index() && out.code[id].type == instruction.type &&
             out.code[id].width == instruction.width && fields_of(other) == fields &&
             std::equal(others.begin(), others.end(), operands.begin(), operands.end(),
                        [](Id a, const Term& b) { return a == b.id; });
    };

    ir::Word hash = ir::mixed(ir::mixed(expression.index() + 1, fields[0]), fields[1]);
    for (const Term& operand : operands) hash = ir::mixed(hash, static_cast<ir::Word>(operand.id));
    const std::size_t last = entries_.size() - 1;
    std::size_t place = hash & last;
    while (entries_[place].id != absent && !matches(entries_[place].id)) place = (place + 1) & last;

    Entry& entry = entries_[place];
    if (entry.id == absent || is_open_[entry.block] == 0)
      entry = {out.copy(instruction, operands).id, open_blocks_.back()};
    return named(instruction.hint, {&out, entry.id, instruction.type, instruction.width});
  }

 private:
  struct Entry {
    Id id = absent;
    int block = 0;
  };

  List<Entry> entries_;
  List<int> open_blocks_{0};
  List<int> is_open_{1};
};

inline Code reuse_equal_values(const Code& code) {
  Builder out;
  KnownExpressions known(code.instructions.size());
  List<Term> replacements;
  List<Term> operands;
  for (const Instruction& instruction : code.instructions) {
    look_up_operands(code, instruction, replacements, operands);
    replacements.push_back(is_reusable(instruction, operands) ? known.find_or_append(out, instruction, operands)
                                                              : out.copy(instruction, operands));
    // The head of a loop is a block of its own, so that its body uses nothing from there.
    const bool reopens = instruction.is<Else>() || instruction.is<While>();
    if (reopens || instruction.is<End>()) known.close_block();
    if (reopens || instruction.is<If>() || instruction.is<Loop>()) known.open_block();
  }
  return std::move(out.code);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
