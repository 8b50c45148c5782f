// Carries out `ir::MomentsRule`, which leaves the choice of centres to the back end.
//
// A set of numbers is summed up by a centre near its mean, with the rule's two sums about it. The sum of distances
// holds what rounding took from the centre. Sets merge by moving to a common centre, so each merge has two rounds: one
// to agree on the centre, and one to add the sums about it.
#pragma once

#include <optional>
#include <sinter/codegen/emit/reduction.hpp>
#include <sinter/codegen/emit/running_sum.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

using CentredSums = ir::CentredSums<Term>;

struct Centred {
  Term centre, distances, squares;
};

/// What `count` numbers add to the mean of `total`. It is divided first, so that it cannot overflow.
inline Term share_of_mean(Term centre, Term distances, Term count, Term total) {
  const Term weight = number_like(total, 1) / total;
  const Term fraction = count * weight;
  return multiply_add(centre, fraction, distances * weight);
}

/// The two sums of `count` numbers, about another centre.
inline Partial sums_about(Term centre, const Centred& part, Term count) {
  const CentredSums sums =
      ir::MomentsRule::recentre(CentredSums{part.distances, part.squares}, count, part.centre, centre);
  return {sums.distances, sums.squares};
}

inline Partial merge_sums(const Partial& a, const Partial& b) {
  const CentredSums sums = ir::MomentsRule::merge(CentredSums{a[0], a[1]}, CentredSums{b[0], b[1]});
  return {sums.distances, sums.squares};
}

/// The moments of what one work-item meets in a loop. The centre starts at the first number and follows the mean.
class RunningMoments {
 public:
  /// `count_width` is 1 if every lane meets equally many numbers.
  RunningMoments(Builder& out, LaneType type, int width, int count_width)
      : out_(out),
        zero_(out.number(type, 0)),
        count_(out.variable("seen", broadcast(zero_, count_width))),
        centre_(out.variable("centre", broadcast(zero_, width))),
        distances_(out.variable("distances", broadcast(zero_, width))),
        squares_(out, type, width) {}

  /// Takes in those of `numbers` for which `present` holds.
  void add(Terms numbers, Terms present) {
    const Term count_before = count();
    // Vectors that do not exist come last, but any may be too short for a lane.
    const std::size_t candidates = count_.width > 1 ? numbers.size() : 1;
    Term first = zero_;
    for (std::size_t k = candidates; k > 0; --k) first = select(present[k - 1], numbers[k - 1], first);
    const Term start = select(is_finite(first), first, zero_);
    const Term centre = select(equal(count_before, zero_), start, out_.read(centre_));
    Term count = count_before;
    CentredSums sums{out_.read(distances_), zero_};
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const Term distance = select(present[k], numbers[k] - centre, zero_);
      count = count + cast(zero_.type, present[k]);
      sums = ir::MomentsRule::step(sums, distance);
    }

    const Term one = number_like(zero_, 1);
    const Term weight = one / native(Primitive::maximum, count, one);
    const Term mean = multiply_add(sums.distances, weight, centre);
    // Distances between numbers of opposite sign can overflow, but a sum of numbers that are divided first cannot.
    Term plain_mean = centre * (count_before * weight);
    for (std::size_t k = 0; k < numbers.size(); ++k)
      plain_mean = multiply_add(select(present[k], numbers[k], zero_), weight, plain_mean);
    const Term in_range = is_finite(mean);
    const Term next_centre = select(in_range, mean, plain_mean);

    // This is the rule's `recentre`, but for distances that overflowed, which must not reach the squares.
    const Term shift = centre - next_centre;
    const Term next_distances = select(in_range, multiply_add(count, shift, sums.distances), zero_);
    squares_.add(multiply_add(shift, next_distances + sums.distances, sums.squares));
    out_.assign(distances_, next_distances);
    out_.assign(centre_, next_centre);
    out_.assign(count_, count);
  }

  [[nodiscard]] Centred read() const { return {out_.read(centre_), out_.read(distances_), squares_.total()}; }
  [[nodiscard]] Term count() const { return out_.read(count_); }

 private:
  Builder& out_;
  Term zero_, count_, centre_, distances_;
  RunningSum squares_;
};

/// Its result is the three numbers of `Centred`.
class MomentsReduction final : public Reduction {
 public:
  using Reduction::Reduction;

  /// With the row in registers, two passes over it cost no memory traffic.
  void reduce_registers(std::span<Point> batch) override {
    const Term weight = values_.out.number(type_, 1) / row_.length(type_);
    List<Partial> shares;
    for (Point& point : batch) shares.push_back(where_present(point, {element(point) * weight}, zeros(1)));
    merge_in_two_rounds(merge_pairwise(add_each, shares), [this, batch](Term centre) {
      List<Partial> sums;
      for (Point& point : batch) {
        const Term distance = element(point) - centre;
        sums.push_back(where_present(point, {distance, distance * distance}, zeros(2)));
      }
      return merge_pairwise(merge_sums, sums);
    });
  }

  void before_loop() override {
    const bool lanes_differ = values_.scheduled.walks_innermost() && schedule_.short_vectors;
    running_.emplace(values_.out, type_, schedule_.width(), lanes_differ ? schedule_.width() : 1);
  }

  void in_loop(std::span<Point> batch) override {
    List<Term> numbers;
    List<Term> present;
    for (Point& point : batch) {
      numbers.push_back(element(point));
      present.push_back(point.lanes_exist);
    }
    running_->add(numbers, present);
  }

  void after_loop() override {
    const Centred own = running_->read();
    const Term count = running_->count();
    const Term total = schedule_.is_split() ? row_.segment_length(type_, row_.segment) : row_.length(type_);
    merge_in_two_rounds({share_of_mean(own.centre, own.distances, count, total)},
                        [own, count](Term centre) { return sums_about(centre, own, count); });
  }

  void merge_segments() override {
    const Partial share = over_segments(add_each, zeros(1), [&](Segment segment) {
      const Term own_centre = saved(segment)[0];
      const Term count = row_.segment_length(type_, segment.number);
      // The distances of a segment with an infinite centre are NaN, and too small to matter otherwise.
      return Partial{share_of_mean(own_centre, number_like(count, 0), count, row_.length(type_))};
    });
    merge_in_two_rounds(share, [this](Term centre) {
      return over_segments(merge_sums, zeros(2), [&](Segment segment) {
        const Partial own = saved(segment);
        return sums_about(centre, {own[0], own[1], own[2]}, row_.segment_length(type_, segment.number));
      });
    });
  }

  /// The mean and the variance.
  [[nodiscard]] Partial finish() const override {
    const auto moments = ir::MomentsRule::finish(CentredSums{result_[1], result_[2]}, row_.length(type_), result_[0]);
    return {moments.mean, moments.variance};
  }

 private:
  [[nodiscard]] List<LaneType> result_types() const override { return {type_, type_, type_}; }
  [[nodiscard]] Partial zeros(std::size_t count) const {
    Partial partial(count, values_.out.number(type_, 0));
    return partial;
  }

  /// The members' shares add up to the centre, and `own_sums` gives a member's sums about that.
  void merge_in_two_rounds(const Partial& share, Callback<Partial(Term centre)> own_sums) {
    row_.team.merge_all(add_each, share, [this, own_sums = std::move(own_sums)](const Partial& merged) {
      const Term centre = merged[0];
      row_.team.merge_all(merge_sums, own_sums(centre), [this, centre](const Partial& sums) {
        result_ = {centre, sums[0], sums[1]};
      });
    });
  }

  std::optional<RunningMoments> running_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
