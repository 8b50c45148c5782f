// Reductions whose partial results merge in any order as they are: sums, products, extremes and their positions.
#pragma once

#include <optional>
#include <sinter/codegen/emit/reduction.hpp>
#include <sinter/codegen/emit/running_sum.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A reducer's rule, on terms.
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
  const auto merge = [](const Partial& a, const Partial& b) {
    using Found = ir::Found<Term, Term>;
    const Found found = Rule::merge(Found{a[0], a[1]}, Found{b[0], b[1]});
    return Partial{found.best, found.place};
  };
  return {.start = Rule::start, .merge = merge, .lift = [](Term x) { return x; }, .searches = true};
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

class FoldReduction final : public Reduction {
 public:
  FoldReduction(Values& values, Row& row, int number, const Fold& fold) : Reduction(values, row, number), fold_(fold) {}

  void reduce_registers(Batch& batch) override { result_ = row_.team.merge_all(fold_.merge, of_batch(batch)); }

  void before_loop() override {
    if (fold_.adds && is_float(type_)) {
      sum_.emplace(values_.out, type_, schedule_.width());
    } else {
      running_.emplace(identity(), schedule_.width());
    }
  }
  void in_loop(Batch& batch) override {
    if (sum_) {
      sum_->add(of_batch(batch)[0]);
    } else {
      running_->merge_in(fold_.merge, of_batch(batch));
    }
  }
  void after_loop() override {
    result_ = row_.team.merge_all(fold_.merge, sum_ ? Partial{sum_->total()} : running_->read());
  }

  void merge_segments() override {
    result_ = over_segments(fold_.merge, identity(), [&](Term segment) { return saved(segment); });
  }

  [[nodiscard]] Partial finish() const override {
    if (fold_.searches)
      return {cast(Type::i64, result_[1]), cast(Type::i64, reinterpret(signed_of(bytes_of(type_)), result_[0]))};
    return {fold_.finish(result_[0], cast(type_, values_.index.size(Argument::What::row_length)))};
  }

 private:
  [[nodiscard]] std::vector<LaneType> result_types() const override {
    if (fold_.searches) return {type_, values_.index.type};
    return {type_};
  }

  [[nodiscard]] Partial identity() const {
    Partial nothing{start_number(values_.out, fold_.start, type_)};
    // Of equal elements the first wins, so this loses even to an element that is as bad as any can be.
    if (fold_.searches) nothing.push_back(values_.index.number(highest(values_.index.type)));
    return nothing;
  }

  [[nodiscard]] Partial of_batch(Batch& batch) const {
    const Partial nothing = identity();
    std::vector<Partial> partials;
    for (Point& point : batch) {
      const Term x = element(point);
      Partial partial{fold_.lift(x)};
      if (fold_.searches) partial.push_back(point.coordinates[std::countr_zero(kernel_.reduced)].lanes);
      partials.push_back(where_present(point, partial, nothing));
    }
    return merge_pairwise(fold_.merge, partials);
  }

  Fold fold_;
  /// In a loop, one of these holds the partial result.
  std::optional<RunningSum> sum_;
  std::optional<PartialVariables> running_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
