// Means and variances that survive a large mean and outliers, and are exact for a constant row.
//
// A set of numbers is summed up by a centre near its mean, with the sum of the distances from that centre and the sum
// of their squares. The first sum holds what rounding took from the centre. Sets merge by moving to a common centre.
#pragma once

#include <sinter/codegen/reducers.hpp>

namespace sinter::codegen {

struct Centred {
  Term centre, distances, squares;
};

class Moments {
 public:
  explicit Moments(Values& values) : math_(values.math) {}

  /// What `count` numbers add to the mean of `total`. It is divided first, so that it cannot overflow.
  Term share_of_mean(const Centred& part, const Term& count, const Term& total) {
    const Term weight = math_.spell("$ / $", Arithmetic::integer(total.type, 1), total);
    return math_.spell("fma($, $, $)", part.centre, math_.multiply(count, weight),
                       math_.multiply(part.distances, weight));
  }

  /// The two sums of `count` numbers, about another centre.
  State about(const Term& centre, const Centred& part, const Term& count) {
    const Term shift = math_.subtract(part.centre, centre);
    const Term distances = math_.spell("fma($, $, $)", count, shift, part.distances);
    return {distances, math_.spell("fma($, $, $)", shift, math_.add(distances, part.distances), part.squares)};
  }

  /// The mean and the variance. Where the distances overflowed or are NaN, the centre is the mean already.
  State finish(const Centred& all, const Term& count) {
    const Term offset = math_.spell("$ / $", all.distances, count);
    const Term mean = math_.select(math_.is_finite(offset), math_.add(all.centre, offset), all.centre);
    const Term variance = math_.subtract(math_.spell("$ / $", all.squares, count), math_.multiply(offset, offset));
    // Squares that overflowed leave infinity less infinity. Only infinity or NaN among the numbers should give NaN.
    const Term overflowed = math_.both(math_.is_finite(mean), math_.negation(math_.is_finite(variance)));
    return {mean, math_.select(overflowed, Arithmetic::real(count.type, std::numeric_limits<double>::infinity()),
                               math_.extreme(true, variance, Arithmetic::integer(count.type, 0)))};
  }

 private:
  Arithmetic& math_;
};

/// The moments of what one work-item meets in a loop. The centre starts at the first number and follows the mean.
class RunningMoments {
 public:
  RunningMoments(Values& values, Type type, int count_width)
      : out_(values.out),
        math_(values.math),
        zero_(Arithmetic::integer(type, 0)),
        count_(out_.variable("seen", Arithmetic::widen(zero_, count_width))),
        centre_(out_.variable("centre", Arithmetic::widen(zero_, values.schedule.width))),
        distances_(out_.variable("distances", Arithmetic::widen(zero_, values.schedule.width))),
        squares_(out_, math_, type, values.schedule.width) {}

  /// Takes in those of `numbers` for which `present` holds.
  void add(std::span<const Term> numbers, std::span<const Term> present) {
    const Term start = math_.select(math_.both(present[0], math_.is_finite(numbers[0])), numbers[0], zero_);
    const Term centre = math_.select(math_.compare("==", count_, zero_), start, centre_);
    Term count = count_;
    Term distances = distances_;
    Term squares = zero_;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const Term distance = math_.select(present[k], math_.subtract(numbers[k], centre), zero_);
      count = math_.add(count, math_.cast(zero_.type, present[k], false));
      distances = math_.add(distances, distance);
      squares = math_.spell("fma($, $, $)", distance, distance, squares);
    }
    const Term one = Arithmetic::integer(zero_.type, 1);
    const Term weight = math_.spell("$ / $", one, math_.spell("fmax($, $)", count, one));
    const Term mean = math_.spell("fma($, $, $)", distances, weight, centre);
    // Distances between numbers of opposite sign can overflow, but a sum of numbers that are divided first cannot.
    Term plain_mean = math_.multiply(centre, math_.multiply(count_, weight));
    for (std::size_t k = 0; k < numbers.size(); ++k)
      plain_mean = math_.spell("fma($, $, $)", math_.select(present[k], numbers[k], zero_), weight, plain_mean);
    const Term in_range = math_.is_finite(mean);
    const Term next = math_.select(in_range, mean, plain_mean);
    const Term shift = math_.subtract(centre, next);
    const Term left = math_.select(in_range, math_.spell("fma($, $, $)", count, shift, distances), zero_);
    squares_.add(math_.spell("fma($, $, $)", shift, math_.add(left, distances), squares));
    out_.set(distances_, left);
    out_.set(centre_, next);
    out_.set(count_, count);
  }

  [[nodiscard]] Centred state() const { return {centre_, distances_, squares_.total}; }
  [[nodiscard]] const Term& count() const { return count_; }

 private:
  Writer& out_;
  Arithmetic& math_;
  Term zero_, count_, centre_, distances_;
  RunningSum squares_;
};

}  // namespace sinter::codegen
