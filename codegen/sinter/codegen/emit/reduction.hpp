// What a kernel asks of each of its reductions, and the steps that all reducers share.
#pragma once

#include <sinter/codegen/emit/row.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A row is reduced in one of three ways: from registers, in a loop, or from the results of its segments. Once the
/// team has settled its merges, the partial result of the whole team is in `result_`.
class Reduction {
 public:
  /// A value of the kernel, and a row of the block.
  struct Place {
    int value;
    int row;
  };

  Reduction(Values& values, Row& row, Place place)
      : values_(values),
        kernel_(values.kernel),
        schedule_(values.schedule),
        row_(row),
        place_(place),
        input_(values.kernel.values[place.value].inputs[0]),
        type_(computed(values.kernel.values[input_].type)),
        first_plane_(values.scheduled.first_plane(place.value) +
                     place.row * values.scheduled.partial_size(place.value)) {}
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  [[nodiscard]] Place place() const { return place_; }
  /// The values that it reads at every element.
  [[nodiscard]] virtual List<int> needed() const { return {input_}; }

  /// `batch` is all that the work-item has of the row.
  virtual void reduce_registers(std::span<Point> batch) = 0;

  virtual void before_loop() = 0;
  virtual void in_loop(std::span<Point> batch) = 0;
  virtual void after_loop() = 0;

  virtual void merge_segments() = 0;

  /// The components of the value, from the result for the whole row.
  [[nodiscard]] virtual Partial finish() const = 0;

  /// To and from the scratch memory of a segment.
  void save(Term segment) const {
    for (std::size_t k = 0; k < result_.size(); ++k)
      values_.out.store(row_.scratch_slot(first_plane_ + static_cast<int>(k), segment), result_[k]);
  }
  void restore(Term segment) { result_ = saved({segment}); }

 protected:
  /// The types of the numbers in `result_`.
  [[nodiscard]] virtual List<LaneType> result_types() const = 0;

  [[nodiscard]] Partial saved(Segment segment) const {
    Partial partial;
    for (const LaneType type : result_types())
      partial.push_back(row_.load_partial(first_plane_ + static_cast<int>(partial.size()), segment, type));
    return partial;
  }

  [[nodiscard]] Term element(Point& point) const { return broadcast(values_.at(input_, point), schedule_.width()); }

  /// `partial`, but `identity` in the lanes that do not exist at `point`.
  static Partial where_present(const Point& point, Partial partial, const Partial& identity) {
    for (std::size_t k = 0; k < partial.size(); ++k) partial[k] = select(point.lanes_exist, partial[k], identity[k]);
    return partial;
  }

  void merge_into_result(Merge merge, const Partial& own) {
    row_.team.merge_all(merge, own, [this](const Partial& merged) { result_ = merged; });
  }

  /// `partial_of(segment)`, merged over this work-item's share of the segments.
  template <class PartialOf>
  Partial over_segments(Merge merge, const Partial& identity, const PartialOf& partial_of) const {
    const PartialVariables merged(identity, schedule_.across.lanes);
    merged.merge_in(merge, partial_of(row_.begin_segments()));
    values_.out.end();
    return merged.read();
  }

  Values& values_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  Row& row_;
  const Place place_;
  /// The value that is reduced, and its type.
  const int input_;
  const LaneType type_;
  Partial result_;

 private:
  const int first_plane_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
