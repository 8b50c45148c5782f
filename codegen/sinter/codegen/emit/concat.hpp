// Lowers a concat: finds the input that a position falls in, and reads it at the distance from its start.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ConcatReader {
 public:
  ConcatReader(Values& values, int number, Point& point)
      : values_(values), concat_(values.kernel.values[number]), number_(number), point_(point) {}

  Term emit() {
    const Coordinate position = values_.index.position(number_, 0, point_);
    if (position.lanes.width == 1) return branch(position, position.lanes);
    const bool in_one_input = position.first && values_.fits[number_].within_inputs;
    if (!in_one_input) return blend(position.lanes);
    return values_.fits[number_].has_cheap_inputs ? choose_vector(position.first) : branch(position, position.first);
  }

 private:
  [[nodiscard]] int input_count() const { return static_cast<int>(concat_.inputs.size()); }

  [[nodiscard]] Term end_of(int k) const { return values_.index.of_value(Argument::What::input_end, number_, k); }
  [[nodiscard]] Term start_of(int k) const { return k == 0 ? values_.index.number(0) : end_of(k - 1); }

  Term input_at(int k, const Coordinate& position) {
    const Term lanes = position.lanes - start_of(k);
    return values_.gathered_input(number_, k, point_, {lanes, position.first ? position.first - start_of(k) : Term{}});
  }

  /// All lanes are in the input that the scalar `deciding` falls in, so only that one is read.
  Term branch(const Coordinate& position, Term deciding) {
    Builder& out = values_.out;
    const int last = input_count() - 1;
    const int width = values_.width_of(number_, point_);
    const Term joined = out.variable("joined", broadcast(out.number(computed(concat_.type), 0), width));
    for (int k = 0; k <= last; ++k) {
      if (k < last) out.begin_if(deciding < end_of(k));
      out.assign(joined, broadcast(input_at(k, position), width));
      if (k < last) out.begin_else();
    }
    for (int k = 0; k < last; ++k) out.end();
    return out.read(joined);
  }

  /// Neighbouring work-items would take different branches, and wait for their loads in turn. So each input is read at
  /// the nearest vector that it has.
  Term choose_vector(Term first) {
    const int width = values_.schedule.width();
    Term joined;
    for (int k = 0; k < input_count(); ++k) {
      const Term nearest = named("i", minimum(maximum(first, start_of(k)), end_of(k) - width));
      const Term value = input_at(k, {nearest + values_.index.lane_numbers(width), nearest});
      joined = k == 0 ? value : select(first < start_of(k), joined, value);
    }
    return joined;
  }

  /// The lanes may fall in different inputs, so each input is read at the nearest place that it has.
  Term blend(Term positions) {
    Term joined;
    for (int k = 0; k < input_count(); ++k) {
      const Term value = input_at(k, {nearest_in(k, positions)});
      joined = k == 0 ? value : select(positions < start_of(k), joined, value);
    }
    return joined;
  }

  [[nodiscard]] Term nearest_in(int k, Term positions) const {
    return minimum(maximum(positions, start_of(k)), broadcast(end_of(k), positions.width) - 1);
  }

  Values& values_;
  const ir::Value& concat_;
  int number_;
  Point& point_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
