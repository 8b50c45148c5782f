// Emits one launch of a kernel with reductions: each level of them in turn, then the stores.
//
// A reduction's level is how many must finish, one after another, to have it: in `sum(abs(x - mean(x)))` the mean is at
// level 1 and the sum at level 2. Work-groups cannot wait for each other, so where they share a row each level takes a
// launch:
//
//   launch 0   reduces segments for level 1, and saves them
//   launch 1   merges those of level 1; reduces segments for level 2, and saves them
//   launch 2   merges those of both levels; stores what there is one of for each row, or saves the merged results
//   launch 3   only if every element of the row is stored: restores the merged results, and stores
#pragma once

#include <sinter/codegen/emit/exponential_sum.hpp>
#include <sinter/codegen/emit/fold.hpp>
#include <sinter/codegen/emit/moments.hpp>
#include <sinter/core/owned.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

inline Owned<Reduction> make_reduction(Values& values, Row& row, Reduction::Place place) {
  using Made = Owned<Reduction>;
  if (const std::optional<ExponentialSum> parts = values.scheduled.rescaled_sum(place.value))
    return Made(new ExponentialSumReduction(values, row, place, *parts));
  return ir::visit_rule(
      values.kernel.values[place.value].find<ir::Reduce>()->reducer,
      ir::Cases{[&](ir::MomentsRule /*rule*/) { return Made(new MomentsReduction(values, row, place)); },
                [&](auto rule) { return Made(new FoldReduction(values, row, place, fold_by(rule))); }});
}

class ReductionKernel {
 public:
  ReductionKernel(Values& values, int launch)
      : values_(values),
        kernel_(values.kernel),
        schedule_(values.schedule),
        out_(values.out),
        launch_(launch),
        row_(values, launch) {}

  void emit() {
    const int levels = values_.scheduled.level_count();
    for (int level = 1; level <= levels; ++level) {
      const Level reductions = reductions_at(level);
      // In scratch memory, the merged result comes after those of the segments.
      const Term merged = values_.index.size(Argument::What::segments);
      if (launch_ > levels) {
        for (const auto& reduction : reductions) reduction->restore(merged);
      } else if (schedule_.is_split() && level <= launch_) {
        out_.comment("Merge the segments of the row.");
        for (const auto& reduction : reductions) reduction->merge_segments();
        row_.team.settle();
        if (launch_ == levels && writes_whole_rows(kernel_)) save(reductions, merged);
      } else {
        out_.comment(schedule_.is_split() ? "Reduce this segment of the row." : "Reduce the row.");
        reduce(reductions);
        if (schedule_.is_split()) return save(reductions, row_.segment);
      }
      publish(reductions);
    }
    if (launch_ + 1 == values_.scheduled.launch_count()) store();
  }

 private:
  /// In the order of their values.
  using Level = List<Owned<Reduction>>;

  Level reductions_at(int level) {
    Level reductions;
    for (int number = 0; number < value_count(kernel_); ++number) {
      if (!kernel_.values[number].is<ir::Reduce>() || values_.scheduled.level_of(number) != level) continue;
      for (int row = 0; row < schedule_.across.registers; ++row)
        reductions.push_back(make_reduction(values_, row_, {number, row}));
    }
    return reductions;
  }

  /// Reductions of one level share one walk along the row.
  void reduce(const Level& reductions) {
    List<int> needed;
    for (const auto& reduction : reductions) {
      if (reduction->place().row == 0) std::ranges::copy(reduction->needed(), std::back_inserter(needed));
    }
    if (schedule_.is_resident()) {
      Batch& batch = row_.begin_walk(needed);
      for (const auto& reduction : reductions) reduction->reduce_registers(row_.of_row(batch, reduction->place().row));
    } else {
      for (const auto& reduction : reductions) reduction->before_loop();
      Batch& batch = row_.begin_walk(needed);
      for (const auto& reduction : reductions) reduction->in_loop(row_.of_row(batch, reduction->place().row));
      row_.end_walk();
      for (const auto& reduction : reductions) reduction->after_loop();
    }
    row_.team.settle();
  }

  void save(const Level& reductions, Term segment) {
    out_.begin_if(row_.team.has_row & equal(row_.team.rank, 0));
    for (const auto& reduction : reductions) reduction->save(segment);
    out_.end();
  }

  /// Makes the results known to the values that use them.
  void publish(const Level& reductions) {
    for (const auto& reduction : reductions)
      make_known(reduction->place().value, reduction->finish(), row_.points[reduction->place().row]);
  }

  void store() {
    List<int> at_every_element;
    for (const ir::Store& store : kernel_.stores) {
      if (writes_whole_row(kernel_, store)) at_every_element.push_back(store.value);
    }
    out_.comment("Write the results.");
    if (at_every_element.size() < kernel_.stores.size()) {
      const Term leads_team = row_.team.has_row & equal(row_.team.rank, 0) & equal(row_.segment, 0);
      for (const Point& row : row_.points) store_if(leads_team, row, /*whole_rows=*/false, row);
    }
    if (at_every_element.empty()) return;
    Batch& batch = row_.begin_walk(at_every_element);
    // What several rows share must be computed outside the branches that store them.
    if (row_.points.size() > 1) {
      for (Point& point : batch) {
        for (const int value : at_every_element) values_.at(value, point);
      }
    }
    for (int row = 0; row < schedule_.across.registers; ++row) {
      for (const Point& point : row_.of_row(batch, row))
        store_if(point.exists, row_.points[row], /*whole_rows=*/true, point);
    }
    row_.end_walk();
  }

  /// Emits the stores that write whole rows, or the others, at a point of `row`.
  void store_if(Term condition, const Point& row, bool whole_rows, const Point& point) {
    out_.begin_if(row.exists ? condition & row.exists : condition);
    const auto inside = make_owned<Point>(point, 0);
    for (const ir::Store& store : kernel_.stores) {
      if (writes_whole_row(kernel_, store) == whole_rows)
        values_.store(store, *inside, whole_rows ? Term{} : row_.own_columns());
    }
    out_.end();
  }

  Values& values_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  Builder& out_;
  int launch_;
  Row row_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
