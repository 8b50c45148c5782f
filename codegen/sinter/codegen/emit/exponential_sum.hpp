// Sums `exp(x - m)` in the same walk along a row that finds `m`: see `ExponentialSum`.
//
// A partial result is a reference that is near the largest `x` so far, and the sum of `exp(x - reference)`. Whenever
// the reference moves, the sum is rescaled.
#pragma once

#include <sinter/codegen/emit/formula.hpp>
#include <sinter/codegen/emit/reduction.hpp>
#include <sinter/codegen/emit/running_sum.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ExponentialSumReduction final : public Reduction {
 public:
  ExponentialSumReduction(Values& values, Row& row, Place place, ExponentialSum parts)
      : Reduction(values, row, place), parts_(parts) {}

  [[nodiscard]] List<int> needed() const override {
    const List<int>& inputs = kernel_.values[input_].inputs;
    List<int> others(inputs.begin(), inputs.end());
    others.erase_if([&](int value) { return value == parts_.maximum; });
    return others;
  }

  void reduce_registers(std::span<Point> /*batch*/) override {
    throw std::logic_error("codegen: a row in registers is never rescaled");
  }

  void before_loop() override {
    reference_ = values_.out.variable("reference", broadcast(nothing()[0], schedule_.across.lanes));
    sum_.emplace(values_.out, type_, schedule_.across.lanes);
  }

  void in_loop(std::span<Point> batch) override {
    Builder& out = values_.out;
    List<Partial> exponents;
    for (Point& point : batch) {
      const Term x = broadcast(lower_instruction(values_, input_, parts_.exponent, point), schedule_.width());
      exponents.push_back(where_present(point, {x}, {out.real(type_, -infinity)}));
    }
    // A NaN reaches the sum through its own term. A finite reference keeps infinite exponents from making one.
    const Term top = row_.team.merge_lanes(keep_larger, merge_pairwise(keep_larger, exponents))[0];
    const Term finite_top = native(Primitive::minimum, top, out.real(type_, largest()));
    // Each rescaling rounds. Since it also shrinks the sum by e or more, those errors fade and do not pile up.
    const Term before = out.read(reference_);
    const Term reference = named("reference", select(finite_top > before + 1, finite_top, before));
    sum_->scale(apply(Primitive::exp, before - reference));
    for (Partial& exponent : exponents) exponent[0] = apply(Primitive::exp, exponent[0] - reference);
    sum_->add(row_.team.merge_lanes(add_each, merge_pairwise(add_each, exponents))[0]);
    out.assign(reference_, reference);
  }

  void after_loop() override { merge_into_result(merge, {values_.out.read(reference_), sum_->total()}); }

  void merge_segments() override {
    merge_into_result(merge, over_segments(merge, nothing(), [&](Segment segment) { return saved(segment); }));
  }

  [[nodiscard]] Partial finish() const override {
    return {result_[1] * apply(Primitive::exp, result_[0] - values_.at(parts_.maximum, row_.points[place_.row]))};
  }

 private:
  [[nodiscard]] List<LaneType> result_types() const override { return {type_, type_}; }

  [[nodiscard]] double largest() const {
    return type_ == Type::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  }
  [[nodiscard]] Partial nothing() const { return {values_.out.real(type_, -largest()), values_.out.number(type_, 0)}; }

  static Partial keep_larger(const Partial& a, const Partial& b) { return {native(Primitive::maximum, a[0], b[0])}; }

  static Partial merge(const Partial& a, const Partial& b) {
    const Term reference = keep_larger(a, b)[0];
    const Term first = a[1] * apply(Primitive::exp, a[0] - reference);
    return {reference, multiply_add(b[1], apply(Primitive::exp, b[0] - reference), first)};
  }

  ExponentialSum parts_;
  Term reference_;
  std::optional<RunningSum> sum_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
