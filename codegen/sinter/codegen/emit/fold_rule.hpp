// The rules of ir/reducers.hpp as functions on terms, for the reducers whose partial results merge directly: all but
// the moments.
#pragma once

#include <sinter/codegen/emit/partial.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Fold {
  ir::Start start;
  Merge merge;
  /// The partial result of one element.
  Term (*lift)(Term x);
  /// Null if it searches.
  Term (*finish)(Term total, Term count) = nullptr;
  /// Whether it adds, so that rounding errors pile up along a row of floats.
  bool adds = false;
  /// Whether a partial result has the position of its element as a second number, and finishes as that.
  bool searches = false;
  /// As `merge`, where the second comes later in the row. It may cost less.
  Merge merge_in_order = merge;
};

template <class Rule>
Fold fold_by(Rule /*rule*/) {
  return {.start = Rule::start,
          .merge = [](const Partial& a, const Partial& b) { return Partial{Rule::merge(a[0], b[0])}; },
          .lift = [](Term x) -> Term { return Rule::lift(x); },
          .finish = [](Term total, Term count) -> Term { return Rule::finish(total, count); },
          .adds = Rule::combines == Primitive::add};
}

template <bool Largest>
Fold fold_by(ir::SearchRule<Largest> /*rule*/) {
  using Rule = ir::SearchRule<Largest>;
  using Found = ir::Found<Term, Term>;
  const auto step = [](const Partial& a, const Partial& b) {
    const Found found = Rule::step(Found{a[0], a[1]}, Found{b[0], b[1]});
    return Partial{found.best, found.place};
  };
  const auto merge = [](const Partial& a, const Partial& b) {
    const Found found = Rule::merge(Found{a[0], a[1]}, Found{b[0], b[1]});
    return Partial{found.best, found.place};
  };
  return {
      .start = Rule::start, .merge = merge, .lift = [](Term x) { return x; }, .searches = true, .merge_in_order = step};
}

inline Term start_number(Builder& out, ir::Start start, LaneType type) {
  switch (start) {
    case ir::Start::zero: return out.number(type, 0);
    case ir::Start::one: return out.number(type, 1);
    case ir::Start::lowest: return is_float(type) ? out.real(type, -infinity) : out.number(type, lowest(type));
    case ir::Start::highest: return is_float(type) ? out.real(type, infinity) : out.number(type, highest(type));
  }
  return {};
}

/// The position that a search has found, and the bits of the element there.
inline Partial components_of_search(const Partial& found) {
  return {cast(Type::i64, found[1]), cast(Type::i64, reinterpret(signed_of(bytes_of(found[0].type)), found[0]))};
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
