// A lane type that computes nothing and writes down what is asked of it.
#pragma once

#include <array>
#include <sinter/expr/lanes.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

/// An elementwise function as a list of steps, each of which uses only earlier ones.
struct Formula {
  struct Step {
    enum class Kind : std::uint8_t { input, constant, literal, primitive, cast, saturate_cast };

    Kind kind = Kind::literal;
    /// Of the result; for a cast, the type that was asked for.
    Type type = Type::f32;
    Primitive primitive = Primitive::add;
    /// Earlier steps, or -1. For an input or a constant, the first is its number.
    std::array<int, 3> operands = {-1, -1, -1};
    Scalar literal{};
  };

  /// Gives the number of the new step. Defined in expr/builders.hpp.
  SINTER_ENTRY int append(const Step& step);

  /// Roughly how many simple instructions one element takes.
  [[nodiscard]] int cost() const {
    int total = 0;
    for (const Step& step : steps) {
      const bool transcendental =
          step.primitive >= Primitive::exp && (step.primitive < Primitive::floor || step.primitive > Primitive::round);
      if (step.kind >= Step::Kind::primitive) total += transcendental ? 24 : 1;
    }
    return total;
  }

  std::vector<Step> steps;
  int result = -1;
};

template <class T>
struct Recorded : Lanes<T> {
  Recorded(Formula& into, const Formula::Step& recorded) : formula(&into), step(into.append(recorded)) {}

  template <class U>
  [[nodiscard]] Recorded<U> splat(U value) const {
    return {*formula, {.type = type_of<U>, .literal = Scalar(value)}};
  }

  Formula* formula;
  int step;
};

template <class Result, Element Named, class... Operands>
Recorded<Result> record_step(Formula& formula, Formula::Step::Kind kind, Primitive primitive, Operands... operands) {
  Formula::Step step{.kind = kind, .type = type_of<Named>, .primitive = primitive};
  std::size_t position = 0;
  ((step.operands[position++] = operands), ...);
  return {formula, step};
}

template <Primitive P, class First, class... Rest>
auto compute(Do<P> /*tag*/, Recorded<First> first, Recorded<Rest>... rest) {
  constexpr bool compares = P == Primitive::less || P == Primitive::less_equal || P == Primitive::equal;
  using Last = typename decltype((std::type_identity<First>{}, ..., std::type_identity<Rest>{}))::type;
  using Result = std::conditional_t<compares, bool, Last>;
  return record_step<Result, Result>(*first.formula, Formula::Step::Kind::primitive, P, first.step, rest.step...);
}

template <class To, class From>
auto compute(Cast<To> /*tag*/, Recorded<From> x) {
  return record_step<Compute<To>, To>(*x.formula, Formula::Step::Kind::cast, {}, x.step);
}

template <class To, class From>
auto compute(SaturateCast<To> /*tag*/, Recorded<From> x) {
  return record_step<To, To>(*x.formula, Formula::Step::Kind::saturate_cast, {}, x.step);
}

struct RecordedLeaves {
  template <class T, int Number>
  auto input() {
    return record_step<Compute<T>, Compute<T>>(formula, Formula::Step::Kind::input, {}, Number);
  }

  template <class T, int Number>
  auto constant() {
    return record_step<T, T>(formula, Formula::Step::Kind::constant, {}, Number);
  }

  Formula& formula;
};

/// What a tree computes. It is recorded once and kept for good, so it may be used while the program exits.
template <class Tree>
const Formula& formula_of() {
  static const Formula* const recorded = [] {
    const DefaultFloatMode mode;
    Formula formula;
    RecordedLeaves leaves{formula};
    formula.result = Tree::template evaluate<0, 0>(leaves).step;
    return new Formula(std::move(formula));
  }();
  return *recorded;
}

}  // namespace sinter::inline SINTER_ABI::detail
