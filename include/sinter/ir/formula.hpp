// An elementwise function as a value.
#pragma once

#include <array>
#include <compare>
#include <sinter/ir/primitives.hpp>
#include <span>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::ir {

/// One line of a formula. An input is an array, a constant is a scalar that is given when the formula runs, and a
/// literal is a number that is part of it.
struct Instruction {
  enum class Kind : std::uint8_t { input, constant, literal, primitive, cast, saturate_cast };

  Kind kind = Kind::literal;
  /// Of the result; for a cast, the type that was asked for.
  Type type = Type::f32;
  Primitive primitive = Primitive::add;
  /// Earlier instructions, or -1.
  std::array<int, 3> operands = {-1, -1, -1};
  /// Which input or constant it is; or the bytes of a literal.
  std::uint64_t number = 0;

  /// Roughly how many simple machine instructions it takes.
  [[nodiscard]] int cost() const { return kind == Kind::primitive ? info_of(primitive).cost : operands[0] < 0 ? 0 : 1; }

  friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

/// A handle to a list of instructions, the last of which is the result. Formulas are interned: equal lists give equal
/// handles, so expressions of different C++ types that compute the same share their plans and kernels.
class Formula {
 public:
  Formula() = default;

  /// The instructions that `result` needs. They are kept for good. Defined in ir/formula_table.hpp.
  SINTER_ENTRY static Formula intern(std::span<const Instruction> instructions, int result);

  [[nodiscard]] std::span<const Instruction> instructions() const { return body().instructions; }
  /// One more than the highest number of a constant that it reads.
  [[nodiscard]] int constant_count() const { return body().constant_count; }
  /// The sum of its instructions' costs.
  [[nodiscard]] int cost() const { return body().cost; }

  /// Whether all it does is cast its first input.
  [[nodiscard]] bool only_converts() const {
    const std::span<const Instruction> lines = instructions();
    return lines.size() == 2 && lines[0].kind == Instruction::Kind::input && lines[0].number == 0 &&
           lines[1].kind == Instruction::Kind::cast;
  }

  friend bool operator==(Formula, Formula) = default;

 private:
  struct Body {
    std::vector<Instruction> instructions;
    int constant_count = 0;
    int cost = 0;
  };

  [[nodiscard]] const Body& body() const { return *reinterpret_cast<const Body*>(address_); }

  /// An integer has the same size everywhere, which keeps padding out of the structs that hold a formula.
  std::uint64_t address_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
