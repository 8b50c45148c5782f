// Lowers a resample: for each tap along the first axis, a weighted sum of the taps along the second.
//
// Tables hold the source coordinate and the weight of every tap of every output. The input is emitted once for each
// pair of taps, at a point whose source axes have those coordinates, so whatever produces it is fused in.
#pragma once

#include <sinter/codegen/emit/running_sum.hpp>
#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The filter along one of the two axes, for the output at `point`.
class AxisFilter {
 public:
  AxisFilter(Values& values, int number, int axis, Point& point)
      : values_(values),
        index_(values.index),
        gather_(*values.kernel.values[number].source_axes()),
        taps_(values.kernel.values[number].find<ir::Resample>()->taps[axis]),
        number_(number),
        axis_(axis),
        type_(computed(values.kernel.values[number].type)),
        point_(point) {}

  Term emit() {
    if (taps_.exact || (taps_.fixed_count && taps_.count == 1)) return sample_at(coordinates(index_.number(0)));
    if (!taps_.fixed_count) return taps_.count > ir::most_plain_taps ? looped_with_compensation() : looped();
    const bool is_chained = axis_ == 1 && taps_.count == 2 && taps_.chained;
    return is_chained && index_.position(number_, axis_, point_).first ? chained() : unrolled(taps_.count);
  }

 private:
  using What = Argument::What;

  Term table(What what, LaneType element, Term tap) {
    const Term buffer = values_.out.argument(
        {.what = what, .type = element, .usage = Argument::Usage::read, .owner = number_, .index = axis_});
    const Coordinate address =
        index_.position(number_, axis_, point_, tap * index_.of_value(What::outputs, number_, axis_));
    const MemoryAccess access = access_at(buffer, address, values_.fits[number_].aligned_tables[axis_], point_);
    return named("x", values_.out.load(access, element, address.lanes.width));
  }
  Term coordinates(Term tap) { return table(What::tap_indices, u32, tap); }
  Term weights(Term tap) { return table(What::tap_weights, type_, tap); }

  /// The input at `coordinate` along this axis, filtered along the next if there is one.
  Term sample_at(Term coordinate) {
    const auto source = point_along(gather_.first + axis_, {cast(index_.type, coordinate)}, point_);
    if (axis_ == 0) return AxisFilter(values_, number_, 1, *source).emit();
    return cast(type_, values_.input(number_, 0, *source));
  }

  /// One weighted sample, plus `sum` if that is given.
  Term weighted(Term tap, Term sum) {
    const Term weight = weights(tap);
    const Term sample = sample_at(coordinates(tap));
    return sum ? multiply_add(sample, weight, sum) : sample * weight;
  }

  Term unrolled(int taps) {
    Term sum;
    for (int tap = 0; tap < taps; ++tap) sum = weighted(index_.number(tap), sum);
    return sum;
  }

  /// Two taps, when enlarging. Each output's left sample is its own right one, or a sample of the output before it.
  /// So of a vector's left samples only lane 0's is read, and the others are selected from those in hand.
  Term chained() {
    const Term left_places = coordinates(index_.number(0));
    const Term right_places = coordinates(index_.number(1));
    const Term right = broadcast(sample_at(right_places), right_places.width);
    const Term left = chain(sample_at(lane_of(left_places, 0)), left_places, right_places, right);
    const Term product = left * weights(index_.number(0));
    return multiply_add(right, weights(index_.number(1)), product);
  }

  static Term chain(Term first_left, Term left_places, Term right_places, Term right) {
    std::vector<Term> left{first_left};
    for (int lane = 1; lane < left_places.width; ++lane) {
      Term sample = left.back();
      for (const int other : {lane - 1, lane})
        sample = select(equal(lane_of(left_places, lane), lane_of(right_places, other)), lane_of(right, other), sample);
      left.push_back(sample);
    }
    return assemble(left);
  }

  [[nodiscard]] int width() const {
    const int of_first_axis = axis_ == 1 ? point_.coordinates[gather_.first].lanes.width : 1;
    return std::max(values_.width_of(number_, point_), of_first_axis);
  }

  Term begin_taps() {
    Builder& out = values_.out;
    const Term taps = index_.of_value(What::taps, number_, axis_);
    return cast(index_.type, begin_range("tap", out.number(u32, 0), taps, out.number(u32, 1)));
  }

  Term looped() {
    Builder& out = values_.out;
    const Term total = out.variable("total", broadcast(out.number(type_, 0), width()));
    const Term tap = begin_taps();
    const Term weight = weights(tap);
    const Term sample = sample_at(coordinates(tap));
    out.assign(total, multiply_add(sample, weight, out.read(total)));
    out.end();
    return out.read(total);
  }

  Term looped_with_compensation() {
    RunningSum sum(values_.out, type_, width());
    sum.add(weighted(begin_taps(), {}));
    values_.out.end();
    return sum.total();
  }

  Values& values_;
  const Indexing& index_;
  const ir::SourceAxes& gather_;
  const ir::TapsOutline& taps_;
  int number_;
  int axis_;
  LaneType type_;
  Point& point_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
