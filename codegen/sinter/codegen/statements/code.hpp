// A kernel as typed expressions and statements, in no language's syntax.
//
// Code is one flat list of instructions in the order that they run. Each names its operands by their places in the
// list, and only a `Variable` ever changes. Blocks are marked by the statements that open and close them, so a pass
// is a loop over the list and never recurses. `for (i = 0; i < n; i += 2) out[i] = x;` is:
//
//   3 Loop(0)   4 Apply less(3, n)   5 Apply add(3, 2)   6 While(4, 5)   7 StoreLanes(out, 3, ..., x)   8 End
#pragma once

#include <sinter/codegen/argument.hpp>
#include <sinter/core/list.hpp>
#include <sinter/core/variant.hpp>
#include <span>
#include <string>
#include <type_traits>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The place of an instruction in its list.
using Id = int;
/// Stands for an optional operand that is not given.
inline constexpr Id absent = -1;

// Expressions without operands. `Argument` is one too.

/// The bits of a `double` for a float type, and of an `Index` otherwise.
struct Literal {
  std::uint64_t bits;
};
/// Bytes that a work-group shares, aligned for any vector. It must be declared outside every block.
struct LocalArray {
  int bytes;
};
enum class GridIndex : std::uint8_t { item_in_launch, item_in_group, group, group_count };

// Expressions with Sinter's meaning, which is defined for every input. Legalizing replaces them all.

/// A scalar operand stands for all lanes.
struct Apply {
  Primitive op;
};
struct CastLanes {
  bool saturates;
};
/// Rounds any number to a 16-bit float, and gives its bits.
struct Encode {
  LaneType format;
};
/// The `f32` that the bits of a 16-bit float stand for.
struct Decode {
  LaneType format;
};

// Expressions that a language has. What they give for NaN, overflow or a zero divisor is up to it.

/// The language's own form of a primitive. Operands have one width, except that a select may have a scalar condition.
struct Native {
  Primitive op;
};
/// `quick_multiply_add` rounds once or twice, whichever is faster. `divide_pairs` takes two unsigned 64-bit numbers as
/// four words, low first, and gives their quotient and remainder likewise.
enum class Intrinsic : std::uint8_t { not_equal, multiply_high, quick_multiply_add, divide_pairs, to_half, from_half };
enum class Convert : std::uint8_t { plain, saturating, toward_zero, same_bits };
/// A vector from one operand for each lane, or from one for all.
struct Assemble {};
/// Lanes of a vector, from `first` on: a single one, or a half.
struct Extract {
  int first;
};
/// The operands are those of a `MemoryAccess`. Lanes that are not read are 0.
struct LoadLanes {
  bool aligned;
};
/// What a variable holds now.
struct Read {};

using Computation = Variant<Literal, Argument, LocalArray, GridIndex, Apply, CastLanes, Encode, Decode, Native,
                            Intrinsic, Convert, Assemble, Extract, LoadLanes, Read>;

/// The operands are those of a `MemoryAccess`, then the value.
struct StoreLanes {
  bool aligned;
};
/// As `StoreLanes` of one `u32`, but it adds to what is there, in one step that no other work-item can come between.
struct AtomicAdd {};
/// As `StoreLanes` of one `u32`, with a mask as one more operand. It leaves the other bits to other work-items.
struct StoreBits {};
/// Declares a variable. The operand is its first value.
struct Variable {};
/// The operands are a variable and its new value.
struct Assign {};
struct If {};
struct Else {};
/// Declares a counter, whose first value is the operand. Only expressions lie between it and its `While`.
struct Loop {
  bool may_unroll;
};
/// Opens the body of a loop. The operands are whether to run it, and the counter's value after that.
struct While {};
/// Closes an `If`, an `Else` or a `While`.
struct End {};
/// Ends the work-item if the operand holds.
struct ReturnIf {};
/// Waits for the work-group, and orders its accesses to local memory.
struct Barrier {
  bool orders_buffers;
};
/// The text is the instruction's hint.
struct Comment {};

using Statement =
    Variant<StoreLanes, AtomicAdd, StoreBits, Variable, Assign, If, Else, Loop, While, End, ReturnIf, Barrier, Comment>;

using Action = Variant<Computation, Statement>;

struct Instruction {
  Action action;
  /// Of the result; for a buffer, of its elements.
  LaneType type = Type::boolean;
  std::uint8_t width = 1;
  std::uint8_t operand_count = 0;
  int first_operand = 0;
  /// A string literal to name the result by, or null.
  const char* hint = nullptr;

  [[nodiscard]] bool is_statement() const { return holds_alternative<Statement>(action); }

  /// The operation if it is a `Kind`, or null.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    using Family = std::conditional_t<Statement::can_hold<Kind>, Statement, Computation>;
    return get_if<Kind>(get_if<Family>(&action));
  }
  template <class Kind>
  [[nodiscard]] bool is() const {
    return as<Kind>() != nullptr;
  }
};

struct Code {
  [[nodiscard]] Id size() const { return static_cast<Id>(instructions.size()); }
  [[nodiscard]] const Instruction& operator[](Id id) const { return instructions[id]; }
  [[nodiscard]] std::span<const Id> operands_of(const Instruction& instruction) const {
    return {operands.data() + instruction.first_operand, instruction.operand_count};
  }

  List<Instruction> instructions;
  /// Those of every instruction, end to end.
  List<Id> operands;
};

/// Code, with what a language declares ahead of it.
struct Routine {
  Code code;
  /// A sentence for the reader of the source.
  std::string summary;
  int group_size = 1;
  /// Whether a buffer that is written may be one that is read.
  bool buffers_overlap = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
