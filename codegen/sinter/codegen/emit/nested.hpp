// Lowers a nested reduction, for several points in one loop.
//
// Points that differ along an axis share the operands that do not vary along it. With 8 rows by 4 lanes of
// `sum(a[i, k] * b[j, k], k)`, four steps of the loop are 12 loads of vectors for 128 products.
#pragma once

#include <sinter/codegen/emit/fold_rule.hpp>
#include <sinter/codegen/emit/values.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class NestedReduction {
 public:
  NestedReduction(Values& values, int number, std::span<Point* const> points)
      : values_(values),
        out_(values.out),
        points_(points),
        facts_(values.fits[number].nested),
        number_(number),
        input_(values.kernel.values[number].inputs[0]),
        axis_(values.kernel.values[number].source_axes()->first),
        type_(computed(values.kernel.values[input_].type)),
        length_(values.index.of_value(Argument::What::input_end, number)) {}

  /// The components of its value at each point.
  List<Partial> emit() {
    for (Point* point : points_) values_.hoist(input_, axis_bit(axis_), *point);
    const ir::Reducer reducer = values_.kernel.values[number_].find<ir::NestedReduce>()->reducer;
    return ir::visit_rule(reducer, [&](auto rule) { return reduce_by(rule); });
  }

 private:
  using Partials = List<Partial>;
  /// Gives the partial result of point `k`, with the element `x` at `place` taken in.
  using Step = Callback<Partial(std::size_t k, const Partial& partial, Term x, Term place)>;

  template <class Rule>
  Partials reduce_by(Rule /*rule*/) {
    const Fold fold = fold_by(Rule{});
    const bool adds_floats = fold.adds && is_float(type_);
    const auto step = [&](std::size_t /*k*/, const Partial& total, Term x, Term /*place*/) -> Partial {
      if (total.empty()) return {fold.lift(x)};
      return {adds_floats ? plus(total[0], fold.lift(x)) : Rule::step(total[0], x)};
    };
    const Partial start = facts_.is_whole ? Partial{} : Partial{start_number(out_, fold.start, type_)};
    Partials totals = adds_floats ? sum_up(start, step) : walk(start, step);
    for (Partial& total : totals) total = {fold.finish(total[0], cast(type_, length_))};
    return totals;
  }

  template <bool Largest>
  Partials reduce_by(ir::SearchRule<Largest> rule) {
    const Partial start{start_number(out_, rule.start, type_), out_.number(u32, 0)};
    Partials results = walk(start, [&](std::size_t /*k*/, const Partial& best, Term x, Term place) {
      return fold_by(rule).merge_in_order(best, {x, cast(u32, place)});
    });
    for (Partial& result : results) result = components_of_search(result);
    return results;
  }

  /// One walk finds a centre, and another the sums about it.
  Partials reduce_by(ir::MomentsRule /*rule*/) {
    using Sums = ir::CentredSums<Term>;
    const Term zero = out_.number(type_, 0);
    const Term count = cast(type_, length_);
    const Term weight = out_.number(type_, 1) / count;
    const Partials centres = sum_up({zero}, [&](std::size_t /*k*/, const Partial& centre, Term x, Term /*place*/) {
      return Partial{multiply_add(x, weight, centre[0])};
    });
    Partials results = sum_up({zero, zero}, [&](std::size_t k, const Partial& before, Term x, Term /*place*/) {
      const Sums sums = ir::MomentsRule::step(Sums{before[0], before[1]}, x - centres[k][0]);
      return Partial{sums.distances, sums.squares};
    });
    for (std::size_t k = 0; k < results.size(); ++k) {
      const auto moments = ir::MomentsRule::finish(Sums{results[k][0], results[k][1]}, count, centres[k][0]);
      results[k] = {moments.mean, moments.variance};
    }
    return results;
  }

  /// A product is added without being rounded first, which saves an instruction.
  static Term plus(Term total, Term addend) {
    const auto* const applied = definition(addend).as<Apply>();
    if (applied == nullptr || applied->op != Primitive::multiply) return total + addend;
    return multiply_add(operand_of(addend, 0), operand_of(addend, 1), total);
  }

  /// As `walk`, where partial results are sums of floats. A long row is summed in runs, and then those are.
  Partials sum_up(const Partial& zeros, const Step& step) {
    if (!facts_.is_long) return walk(zeros, step);
    const List<PartialVariables> totals = variables(zeros);
    const Term run = values_.index.number(ir::most_plain_taps);
    const Term first = begin_range("run", values_.index.number(0), length_, run);
    const Partials sums = walk_between(first, named("end", minimum(first + run, length_)), zeros, step);
    for (std::size_t k = 0; k < sums.size(); ++k) totals[k].merge_in(add_each, sums[k]);
    out_.end();
    return read(totals);
  }

  Partials walk(const Partial& start, const Step& step) {
    const Term zero = values_.index.number(0);
    return facts_.is_whole ? take_steps(zero, Partials(points_.size(), start), step)
                           : walk_between(zero, length_, start, step);
  }

  Partials walk_between(Term first, Term end, const Partial& start, const Step& step) {
    const List<PartialVariables> running = variables(start);
    // With several points the loop's overhead is small already, and unrolling it would run out of registers.
    const Term place = begin_range("place", first, end, values_.index.number(facts_.steps), points_.size() == 1);
    const Partials next = take_steps(place, read(running), step);
    for (std::size_t k = 0; k < next.size(); ++k) running[k].assign(next[k]);
    out_.end();
    return read(running);
  }

  Partials take_steps(Term first, Partials partials, const Step& step) {
    Batch elements;
    for (int offset = 0; offset < facts_.steps; ++offset) {
      const Coordinate place{.lanes = first + offset, .run = {first, offset, facts_.steps}};
      for (const Point* point : points_) elements.emplace_back(*point, axis_bit(axis_)).coordinates[axis_] = place;
    }
    values_.lower_together(input_, elements);
    for (std::size_t n = 0; n < elements.size(); ++n) {
      const std::size_t k = n % points_.size();
      partials[k] = step(k, partials[k], values_.at(input_, elements[n]), elements[n].coordinates[axis_].lanes);
    }
    return partials;
  }

  [[nodiscard]] List<PartialVariables> variables(const Partial& start) const {
    List<PartialVariables> made;
    for (const Point* point : points_) made.emplace_back(start, values_.width_of(number_, *point));
    return made;
  }

  static Partials read(const List<PartialVariables>& variables) {
    Partials now;
    for (const PartialVariables& each : variables) now.push_back(each.read());
    return now;
  }

  Values& values_;
  Builder& out_;
  std::span<Point* const> points_;
  const NestedFacts& facts_;
  int number_;
  int input_;
  int axis_;
  LaneType type_;
  Term length_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
