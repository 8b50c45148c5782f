// Lowers a resample: for each tap along the first axis, a weighted sum of the taps along the second.
//
// Tables hold the source coordinate and the weight of every tap of every output. The input is emitted once for each
// pair of taps, at a point whose source axes have those coordinates, so whatever produces it is fused in.
#pragma once

#include <sinter/codegen/emit/running_sum.hpp>
#include <sinter/codegen/emit/values.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The filter along one of the two axes, for the output at `point`.
class AxisFilter {
 public:
  /// Gives what is filtered, at some coordinates along the axis.
  using Sampler = Callback<Term(Term coordinates)>;

  /// The result has `width` lanes.
  AxisFilter(Values& values, int number, int axis, const Point& point, int width, Sampler sampler)
      : values_(values),
        index_(values.index),
        sample_at_(std::move(sampler)),
        taps_(values.kernel.values[number].find<ir::Resample>()->taps[axis]),
        number_(number),
        axis_(axis),
        width_(width),
        type_(computed(values.kernel.values[number].type)),
        point_(point) {}

  Term emit() {
    if (taps_.exact || (taps_.fixed_count && taps_.count == 1)) return sample_at_(coordinates(index_.number(0)));
    if (!taps_.fixed_count) return taps_.count > ir::most_plain_taps ? looped_with_compensation() : looped();
    const bool is_chained = axis_ == 1 && taps_.count == 2 && taps_.chained;
    return is_chained && index_.position(number_, axis_, point_).first ? chained() : unrolled(taps_.count);
  }

 private:
  using What = Argument::What;

  Term table(What what, LaneType element, Term tap) {
    const Term buffer = values_.out.argument(
        {.what = what, .type = element, .usage = Argument::Usage::read, .owner = number_, .index = axis_});
    const Term row_of_table = tap * index_.of_value(What::outputs, number_, axis_);
    const int unrolled = values_.scheduled.unrolled_axis();
    if (values_.fits[number_].tables_in_runs[axis_] && point_.coordinates[unrolled].run.length >= table_run) {
      const Run& run = point_.coordinates[unrolled].run;
      const Term start =
          index_.position(number_, axis_, *point_along(unrolled, {run.start}, point_), row_of_table).lanes;
      const MemoryAccess vector{
          .array = buffer, .offset = start, .index = index_.number(run.step / table_run), .aligned = true};
      return lane_of(named("x", values_.out.load(vector, element, table_run)), run.step % table_run);
    }
    const Coordinate address = index_.position(number_, axis_, point_, row_of_table);
    const MemoryAccess access = access_at(buffer, address, values_.fits[number_].aligned_tables[axis_], point_);
    return named("x", values_.out.load(access, element, address.lanes.width));
  }
  Term coordinates(Term tap) { return table(What::tap_indices, u32, tap); }
  Term weights(Term tap) { return table(What::tap_weights, type_, tap); }

  /// One weighted sample, plus `sum` if that is given.
  Term weighted(Term tap, Term sum) {
    const Term weight = weights(tap);
    const Term sample = sample_at_(coordinates(tap));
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
    const Term right = broadcast(sample_at_(right_places), right_places.width);
    const Term left = chain(sample_at_(lane_of(left_places, 0)), left_places, right_places, right);
    const Term product = left * weights(index_.number(0));
    return multiply_add(right, weights(index_.number(1)), product);
  }

  /// The vector of left samples, from that of lane 0 and the vector of right ones.
  static Term chain(Term first_left, Term left_places, Term right_places, Term right) {
    List<Term> left{first_left};
    for (int lane = 1; lane < left_places.width; ++lane) {
      Term sample = left.back();
      for (const int other : {lane - 1, lane})
        sample = select(equal(lane_of(left_places, lane), lane_of(right_places, other)), lane_of(right, other), sample);
      left.push_back(sample);
    }
    return assemble(left);
  }

  Term begin_taps() {
    Builder& out = values_.out;
    const Term taps = index_.of_value(What::taps, number_, axis_);
    return cast(index_.type, begin_range("tap", out.number(u32, 0), taps, out.number(u32, 1)));
  }

  Term looped() {
    Builder& out = values_.out;
    const Term total = out.variable("total", broadcast(out.number(type_, 0), width_));
    const Term tap = begin_taps();
    const Term weight = weights(tap);
    const Term sample = sample_at_(coordinates(tap));
    out.assign(total, multiply_add(sample, weight, out.read(total)));
    out.end();
    return out.read(total);
  }

  Term looped_with_compensation() {
    RunningSum sum(values_.out, type_, width_);
    sum.add(broadcast(weighted(begin_taps(), {}), width_));
    values_.out.end();
    return sum.total();
  }

  Values& values_;
  const Indexing& index_;
  Sampler sample_at_;
  const ir::TapsOutline& taps_;
  int number_;
  int axis_;
  int width_;
  LaneType type_;
  const Point& point_;
};

/// The input of a resample, filtered along `axis` alone. `point` has its place along the other source axis.
inline Term filter_source(Values& values, int number, int axis, const Point& point, int width) {
  const ir::Value& resample = values.kernel.values[number];
  const auto sample = [&](Term coordinates) {
    const auto source =
        point_along(resample.source_axes()->first + axis, {cast(values.index.type, coordinates)}, point);
    return cast(computed(resample.type), values.input(number, 0, *source));
  };
  return AxisFilter(values, number, axis, point, width, sample).emit();
}

inline Term lower_resample(Values& values, int number, const Point& point) {
  const int width = values.width_of(number, point);
  const auto filtered_row = [&](Term rows) {
    const int axis = values.kernel.values[number].source_axes()->first;
    return filter_source(values, number, 1, *point_along(axis, {cast(values.index.type, rows)}, point), width);
  };
  return AxisFilter(values, number, 0, point, width, filtered_row).emit();
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
