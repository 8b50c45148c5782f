// Appends instructions to code, and hands out terms: small typed handles on their results.
#pragma once

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <sinter/codegen/statements/code.hpp>
#include <stdexcept>

namespace sinter::inline SINTER_ABI::detail::codegen {

class Builder;

/// The result of an instruction. It converts to false if it stands for none, and `terms.hpp` has its arithmetic.
struct Term {
  Builder* builder = nullptr;
  Id id = absent;
  LaneType type = Type::boolean;
  std::uint8_t width = 1;

  explicit operator bool() const { return id != absent; }
};

using Terms = std::span<const Term>;

/// The place and the conditions of a load or a store. Only `array` and `offset` must be given.
struct MemoryAccess {
  static constexpr std::size_t operand_count = 5;
  static MemoryAccess from(Terms operands, bool aligned) {
    return {operands[0], operands[1], operands[2], operands[3], operands[4], aligned};
  }

  /// A buffer or a local array.
  Term array{};
  /// In elements of the array. A vector has the place of each lane; from a scalar, the lanes lie side by side.
  Term offset{};
  /// A further distance, in values of the type and width that are moved.
  Term index{};
  /// How many lanes are moved: at least one. A vector `offset` must be in bounds in the other lanes too.
  Term count{};
  /// Whether anything is moved.
  Term guard{};
  /// Whether the place is a multiple of the size of the vector.
  bool aligned = false;
};

/// Terms point to their builder, so it does not move.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[gnu::noinline]] Term append(const Action& action, LaneType type, int width, Terms operands,
                                const char* hint = nullptr) {
    const auto lanes = static_cast<std::uint8_t>(width);
    code.instructions.push_back({action, type, lanes, static_cast<std::uint8_t>(operands.size()),
                                 static_cast<int>(code.operands.size()), hint});
    for (const Term& operand : operands) code.operands.push_back(operand.id);
    return {this, code.size() - 1, type, lanes};
  }

  Term expression(const Computation& what, LaneType type, int width, std::initializer_list<Term> operands = {},
                  const char* hint = nullptr) {
    return append(what, type, width, {operands.begin(), operands.size()}, hint);
  }

  /// An instruction like one of other code, on other operands.
  Term copy(const Instruction& like, Terms operands) {
    return append(like.action, like.type, like.width, operands, like.hint);
  }

  Term real(LaneType type, double value) { return expression(Literal{std::bit_cast<std::uint64_t>(value)}, type, 1); }
  Term number(LaneType type, Index value) {
    if (is_float(type)) return real(type, static_cast<double>(value));
    return expression(Literal{static_cast<std::uint64_t>(value)}, type, 1);
  }

  /// `prefix` starts the name of an argument that belongs to a load or a store, as in `in2_offset`.
  Term argument(const Argument& what, const char* prefix = nullptr) {
    return expression(what, stored(what.type), 1, {}, prefix);
  }

  Term load(const MemoryAccess& at, LaneType type, int width) {
    return expression(LoadLanes{at.aligned}, type, width, {at.array, at.offset, at.index, at.count, at.guard});
  }
  Term store(const MemoryAccess& at, Term value) {
    return statement(StoreLanes{at.aligned}, {at.array, at.offset, at.index, at.count, at.guard, value});
  }

  void add_atomically(const MemoryAccess& at, Term value) {
    statement(AtomicAdd{}, {at.array, at.offset, at.index, at.count, at.guard, value});
  }

  void store_bits(const MemoryAccess& at, Term value, Term mask) {
    statement(StoreBits{}, {at.array, at.offset, at.index, at.count, at.guard, value, mask});
  }

  /// The term that this gives serves only for `read` and `assign`.
  Term variable(const char* hint, Term first) {
    return append(Statement(Variable{}), first.type, first.width, {&first, 1}, hint);
  }
  Term read(Term variable) { return expression(Read{}, variable.type, variable.width, {variable}); }
  Term assign(Term variable, Term value) {
    if (value.type != variable.type || value.width != variable.width)
      throw std::logic_error("codegen: a variable is assigned a value of another type");
    return statement(Assign{}, {variable, value});
  }

  // A term that is made inside a block must not be used after it.
  void begin_if(Term condition) { statement(If{}, {condition}); }
  void begin_else() { statement(Else{}); }
  /// Gives the counter. Compute from it whether to go on and its next value, and pass those to `begin_body`.
  Term begin_loop(const char* hint, Term first, bool may_unroll = true) {
    return append(Statement(Loop{may_unroll}), first.type, 1, {&first, 1}, hint);
  }
  void begin_body(Term goes_on, Term next) { statement(While{}, {goes_on, next}); }
  Term end() { return statement(End{}); }

  void return_if(Term condition) { statement(ReturnIf{}, {condition}); }
  void barrier(bool orders_buffers) { statement(Barrier{orders_buffers}); }
  void comment(const char* text) { append(Statement(Comment{}), Type::boolean, 1, {}, text); }

  Code code;

 private:
  Term statement(const Statement& what, std::initializer_list<Term> operands = {}) {
    return append(what, Type::boolean, 1, {operands.begin(), operands.size()});
  }
};

/// The instruction that makes `x`. The reference lasts until the next one is appended.
inline const Instruction& definition(Term x) { return x.builder->code[x.id]; }

/// Gives `x` a line of its own in the source, under this name unless it has one.
inline Term named(const char* hint, Term x) {
  Instruction& instruction = x.builder->code.instructions[x.id];
  if (instruction.hint == nullptr && !instruction.is<Argument>()) instruction.hint = hint;
  return x;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
