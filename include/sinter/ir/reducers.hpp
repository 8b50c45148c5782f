// What each reducer computes, written once for every back end.
//
// A rule says how a partial result starts, takes a step, merges with another and is finished. The order of the steps
// and merges, and the precision in between, are the back end's. A rule works on any lanes that have
// `compute(Do<P>{}, lanes...)` and `constant_like(lanes, number)`, found by argument-dependent lookup.
#pragma once

#include <limits>
#include <sinter/ir/primitives.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// Each reads one compute type and gives the same, except as said. None is asked to reduce zero elements.
enum class Reducer : std::uint8_t {
  sum,          ///< float, double, int64
  sum_squares,  ///< float, double
  mean_square,  ///< float, double
  prod,         ///< float, double, int64
  max,          ///< Any but bool. NaN wins.
  min,          ///< As max.
  moments,      ///< float, double. Two components: the mean, and the variance divided by the count.
  argmax,       ///< float, double, int32, int64, over one axis, giving int64. The first NaN, else the first of equals.
  argmin,       ///< As argmax.
};

/// The number that a partial result starts as. The extremes of a floating type are its infinities.
enum class Start : std::uint8_t { zero, one, lowest, highest };

template <Primitive P>
auto apply(const auto&... lanes) {
  return compute(Do<P>{}, lanes...);
}

/// A reducer whose partial result is one number.
template <Primitive P, Start S>
struct FoldRule {
  static constexpr Primitive combines = P;
  static constexpr Start start = S;

  /// The partial result of one element.
  static auto lift(const auto& x) { return x; }
  static auto step(const auto& total, const auto& x) { return apply<P>(total, x); }
  static auto merge(const auto& a, const auto& b) { return apply<P>(a, b); }
  static auto finish(const auto& total, const auto& /*count*/) { return total; }
};

struct SumOfSquaresRule : FoldRule<Primitive::add, Start::zero> {
  static auto lift(const auto& x) { return apply<Primitive::multiply>(x, x); }
  static auto step(const auto& total, const auto& x) { return apply<Primitive::multiply_add>(x, x, total); }
};

struct MeanSquareRule : SumOfSquaresRule {
  static auto finish(const auto& total, const auto& count) { return apply<Primitive::divide>(total, count); }
};

/// The best element so far, and its position.
template <class Best, class Place>
struct Found {
  Best best;
  Place place;
};

/// Finds the first NaN, or else the first of the largest or smallest elements. It finishes as the position.
template <bool Largest>
struct SearchRule {
  static constexpr Start start = Largest ? Start::lowest : Start::highest;
  /// The reducer that gives the element itself.
  static constexpr Reducer extreme = Largest ? Reducer::max : Reducer::min;

  /// Takes in elements that come after all those behind `found`.
  template <class Best, class Place>
  static Found<Best, Place> step(const Found<Best, Place>& found, const Found<Best, Place>& later) {
    return choose(beats(later.best, found.best), later, found);
  }

  /// As `step`, for partial results in any order.
  template <class Best, class Place>
  static Found<Best, Place> merge(const Found<Best, Place>& a, const Found<Best, Place>& b) {
    const auto holds_its_own = apply<Primitive::bit_not>(beats(a.best, b.best));
    const auto wins_a_tie = apply<Primitive::bit_and>(holds_its_own, apply<Primitive::less>(b.place, a.place));
    return choose(apply<Primitive::bit_or>(beats(b.best, a.best), wins_a_tie), b, a);
  }

 private:
  /// A NaN beats every number, and nothing beats a NaN.
  static auto beats(const auto& x, const auto& best) {
    const auto no_better = Largest ? apply<Primitive::less_equal>(x, best) : apply<Primitive::less_equal>(best, x);
    return apply<Primitive::bit_and>(apply<Primitive::bit_not>(no_better), apply<Primitive::equal>(best, best));
  }

  template <class Result>
  static Result choose(const auto& condition, const Result& a, const Result& b) {
    return {apply<Primitive::select>(condition, a.best, b.best), apply<Primitive::select>(condition, a.place, b.place)};
  }
};

/// The sum of some numbers' distances from a centre, and the sum of the squares of those distances.
template <class L>
struct CentredSums {
  L distances;
  L squares;
};

/// Means and variances that survive a large mean and outliers, and are exact for a constant row.
///
/// Near 1e4 a float's square is only exact to a multiple of 8, so plain sums would lose a variance of 1 altogether.
/// The sums are therefore taken about a centre that is near the mean, which the back end chooses. Where distances
/// overflow or are NaN, that centre must be the mean itself.
struct MomentsRule {
  static constexpr Start start = Start::zero;

  /// Takes in a number that is `distance` from the centre.
  template <class L>
  static CentredSums<L> step(const CentredSums<L>& sums, const L& distance) {
    return {apply<Primitive::add>(sums.distances, distance),
            apply<Primitive::multiply_add>(distance, distance, sums.squares)};
  }

  /// Both must be about the same centre.
  template <class L>
  static CentredSums<L> merge(const CentredSums<L>& a, const CentredSums<L>& b) {
    return {apply<Primitive::add>(a.distances, b.distances), apply<Primitive::add>(a.squares, b.squares)};
  }

  /// The sums of `count` numbers, moved from one centre to another.
  template <class L>
  static CentredSums<L> recentre(const CentredSums<L>& sums, const L& count, const L& from, const L& to) {
    const L shift = apply<Primitive::subtract>(from, to);
    const L distances = apply<Primitive::multiply_add>(count, shift, sums.distances);
    return {distances,
            apply<Primitive::multiply_add>(shift, apply<Primitive::add>(distances, sums.distances), sums.squares)};
  }

  template <class L>
  struct Result {
    L mean;
    L variance;
  };

  template <class L>
  static Result<L> finish(const CentredSums<L>& sums, const L& count, const L& centre) {
    const L offset = apply<Primitive::divide>(sums.distances, count);
    const L mean = apply<Primitive::select>(is_finite(offset), apply<Primitive::add>(centre, offset), centre);
    const L variance = apply<Primitive::subtract>(apply<Primitive::divide>(sums.squares, count),
                                                  apply<Primitive::multiply>(offset, offset));
    // Squares that overflowed leave infinity less infinity. Only infinity or NaN among the numbers should give NaN.
    const auto overflowed = apply<Primitive::bit_and>(is_finite(mean), apply<Primitive::bit_not>(is_finite(variance)));
    return {mean, apply<Primitive::select>(overflowed, constant_like(count, infinity),
                                           apply<Primitive::maximum>(variance, constant_like(count, 0.0)))};
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  template <class L>
  static auto is_finite(const L& x) -> decltype(apply<Primitive::less>(x, x)) {
    return apply<Primitive::less>(apply<Primitive::abs>(x), constant_like(x, infinity));
  }
};

template <Reducer R>
constexpr auto rule_for() {
  // clang-format off
  if constexpr (R == Reducer::sum) return FoldRule<Primitive::add, Start::zero>{};
  else if constexpr (R == Reducer::sum_squares) return SumOfSquaresRule{};
  else if constexpr (R == Reducer::mean_square) return MeanSquareRule{};
  else if constexpr (R == Reducer::prod) return FoldRule<Primitive::multiply, Start::one>{};
  else if constexpr (R == Reducer::max) return FoldRule<Primitive::maximum, Start::lowest>{};
  else if constexpr (R == Reducer::min) return FoldRule<Primitive::minimum, Start::highest>{};
  else if constexpr (R == Reducer::moments) return MomentsRule{};
  else if constexpr (R == Reducer::argmax) return SearchRule<true>{};
  else if constexpr (R == Reducer::argmin) return SearchRule<false>{};
  // clang-format on
}

template <Reducer R>
using RuleOf = decltype(rule_for<R>());

/// `visit(rule)`, for a reducer that is known only at run time.
template <class Visit>
decltype(auto) visit_rule(Reducer reducer, Visit&& visit) {
  switch (reducer) {
    case Reducer::sum: return visit(rule_for<Reducer::sum>());
    case Reducer::sum_squares: return visit(rule_for<Reducer::sum_squares>());
    case Reducer::mean_square: return visit(rule_for<Reducer::mean_square>());
    case Reducer::prod: return visit(rule_for<Reducer::prod>());
    case Reducer::max: return visit(rule_for<Reducer::max>());
    case Reducer::min: return visit(rule_for<Reducer::min>());
    case Reducer::moments: return visit(rule_for<Reducer::moments>());
    case Reducer::argmax: return visit(rule_for<Reducer::argmax>());
    case Reducer::argmin: return visit(rule_for<Reducer::argmin>());
  }
  __builtin_unreachable();
}

constexpr bool reports_position(Reducer reducer) { return reducer == Reducer::argmax || reducer == Reducer::argmin; }

}  // namespace sinter::inline SINTER_ABI::detail::ir
