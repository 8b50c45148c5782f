// What a kernel asks of each of its reductions, and the steps that all reducers share.
#pragma once

#include <sinter/codegen/emit/row.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A row is reduced in one of three ways: from registers, in a loop, or from the results of its segments. Each leaves
/// the partial result of the whole team in `result_`.
class Reduction {
 public:
  Reduction(Values& values, Row& row, int number)
      : input(values.kernel.values[number].inputs[0]),
        values_(values),
        kernel_(values.kernel),
        schedule_(values.schedule),
        row_(row),
        type_(computed(values.kernel.values[input].type)),
        first_plane_(values.scheduled.first_plane(number)) {}
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  /// `batch` is all that the work-item has of the row.
  virtual void reduce_registers(Batch& batch) = 0;

  virtual void before_loop() = 0;
  virtual void in_loop(Batch& batch) = 0;
  virtual void after_loop() = 0;

  virtual void merge_segments() = 0;

  /// The components of the value, from the result for the whole row.
  [[nodiscard]] virtual Partial finish() const = 0;

  /// To and from the scratch memory of a segment.
  void save(Term segment) const {
    for (std::size_t k = 0; k < result_.size(); ++k)
      values_.out.store(row_.scratch_slot(first_plane_ + static_cast<int>(k), segment), result_[k]);
  }
  void restore(Term segment) { result_ = saved(segment); }

  /// The value that is reduced.
  const int input;

 protected:
  /// The types of the numbers in `result_`.
  [[nodiscard]] virtual std::vector<LaneType> result_types() const = 0;

  [[nodiscard]] Partial saved(Term segment) const {
    Partial partial;
    for (const LaneType type : result_types()) {
      const MemoryAccess slot = row_.scratch_slot(first_plane_ + static_cast<int>(partial.size()), segment);
      partial.push_back(named("x", values_.out.load(slot, type, schedule_.across.lanes)));
    }
    return partial;
  }

  [[nodiscard]] Term element(Point& point) const { return broadcast(values_.at(input, point), schedule_.width()); }

  /// `partial`, but `identity` in the lanes that do not exist at `point`.
  [[nodiscard]] Partial where_present(const Point& point, Partial partial, const Partial& identity) const {
    for (std::size_t k = 0; k < partial.size(); ++k)
      partial[k] = select(point.lanes_exist, broadcast(partial[k], schedule_.width()), identity[k]);
    return partial;
  }

  /// Pairwise, which is both the most accurate order and the one with the shortest chain.
  static Partial merge_pairwise(Merge merge, std::span<const Partial> partials) {
    if (partials.size() == 1) return partials[0];
    const Partial first = merge_pairwise(merge, partials.first(partials.size() / 2));
    return merge(first, merge_pairwise(merge, partials.subspan(partials.size() / 2)));
  }

  /// `partial_of(segment)` merged over all segments, which the team shares out.
  template <class PartialOf>
  Partial over_segments(Merge merge, const Partial& identity, const PartialOf& partial_of) const {
    const PartialVariables merged(identity, schedule_.across.lanes);
    const Term segments = values_.index.size(Argument::What::segments);
    merged.merge_in(merge, partial_of(begin_range("other", row_.team.rank, segments, row_.team.size)));
    values_.out.end();
    return row_.team.merge_all(merge, merged.read());
  }

  Values& values_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  Row& row_;
  /// Of the elements.
  const LaneType type_;
  Partial result_;

 private:
  const int first_plane_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
