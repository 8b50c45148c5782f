// Reductions whose partial results merge in any order as they are: sums, products, extremes and their positions.
#pragma once

#include <optional>
#include <sinter/codegen/emit/fold_rule.hpp>
#include <sinter/codegen/emit/reduction.hpp>
#include <sinter/codegen/emit/running_sum.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class FoldReduction final : public Reduction {
 public:
  FoldReduction(Values& values, Row& row, Place place, const Fold& fold) : Reduction(values, row, place), fold_(fold) {}

  void reduce_registers(std::span<Point> batch) override { merge_into_result(fold_.merge, of_batch(batch)); }

  void before_loop() override {
    const int width = merges_lanes_early() ? schedule_.across.lanes : schedule_.width();
    if (fold_.adds && is_float(type_)) {
      sum_.emplace(values_.out, type_, width);
    } else {
      running_.emplace(identity(), width);
    }
  }
  void in_loop(std::span<Point> batch) override {
    if (sum_) {
      sum_->add(of_batch(batch)[0]);
    } else {
      running_->merge_in(fold_.merge, of_batch(batch));
    }
  }
  void after_loop() override { merge_into_result(fold_.merge, sum_ ? Partial{sum_->total()} : running_->read()); }

  void merge_segments() override {
    merge_into_result(fold_.merge,
                      over_segments(fold_.merge, identity(), [&](Segment segment) { return saved(segment); }));
  }

  [[nodiscard]] Partial finish() const override {
    if (fold_.searches) return components_of_search(result_);
    return {fold_.finish(result_[0], cast(type_, values_.index.size(Argument::What::row_length)))};
  }

 private:
  [[nodiscard]] List<LaneType> result_types() const override {
    if (fold_.searches) return {type_, values_.index.type};
    return {type_};
  }

  [[nodiscard]] Partial identity() const {
    Partial nothing{start_number(values_.out, fold_.start, type_)};
    // Of equal elements the first wins, so this loses even to an element that is as bad as any can be.
    if (fold_.searches) nothing.push_back(values_.index.number(highest(values_.index.type)));
    return nothing;
  }

  /// A block of rows has no registers to spare for a partial result in every lane.
  [[nodiscard]] bool merges_lanes_early() const { return schedule_.across.registers > 1; }

  [[nodiscard]] Partial of_batch(std::span<Point> batch) const {
    const auto narrowed = [&](const Partial& partial) {
      return merges_lanes_early() ? row_.team.merge_lanes(fold_.merge, partial) : partial;
    };
    const Partial nothing = identity();
    List<Partial> partials;
    for (Point& point : batch) {
      const Term x = element(point);
      Partial partial{fold_.lift(x)};
      if (fold_.searches)
        partial.push_back(broadcast(point.coordinates[std::countr_zero(kernel_.reduced)].lanes, x.width));
      partials.push_back(where_present(point, point.lanes_exist.width == 1 ? narrowed(partial) : partial, nothing));
    }
    const bool is_in_order = !row_.goes_backwards();
    return narrowed(merge_pairwise(is_in_order ? fold_.merge_in_order : fold_.merge, partials));
  }

  Fold fold_;
  /// In a loop, one of these holds the partial result.
  std::optional<RunningSum> sum_;
  std::optional<PartialVariables> running_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
