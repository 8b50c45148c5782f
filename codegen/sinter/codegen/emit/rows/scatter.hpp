// Emits the updates of a scatter, once they are sorted by index. No two work-items then write one element, and a sum
// has the same order on every run.
//
// Equal indices form a run, which may be as long as the row. The first launch leaves a partial result at the start of
// each run and at every 32nd update, the next at the start and at every 1024th, and so on until only the starts are
// left. An assignment needs only the end of each run.
#pragma once

#include <sinter/codegen/emit/fold_rule.hpp>
#include <sinter/codegen/emit/rows/pass.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ScatterEmitter : PassEmitter {
 public:
  ScatterEmitter(Values& kernel_values, const RowPass& emitted)
      : PassEmitter(kernel_values, emitted),
        combine_(survey.operation.find<ir::Scatter>()->combine),
        type_(survey.held_type(ir::Scatter::updates)),
        length_(number(N::length)),
        coordinates_(scratch_array(N::keys, index.type)),
        positions_(scratch_array(N::positions, u32)),
        partials_(scratch_array(N::partials, type_)) {}

  void emit() {
    const bool across = survey.is_crosswise();
    const Term number_in_launch = index.grid("item", GridIndex::item_in_launch);
    out.return_if(number_in_launch >= number(N::rows) * length_);
    const Quotient place = divide(number_in_launch, across ? N::rows : N::length, "i");
    const Term own = across ? place.quotient : place.remainder;
    row_ = row_at(across ? place.remainder : place.quotient);
    sorted_start_ = named("start", sorted_row() * length_);
    const Term coordinate = coordinate_of(own);
    out.return_if(coordinate >= number(N::result_length));

    if (combine_ == Combine::assign) {
      out.return_if((own + 1 < length_) & equal(coordinate_of(minimum(own + 1, length_ - 1)), coordinate));
      return write(0, *row_, coordinate, update_of(own));
    }
    const Term step = number(N::step);
    const Term last_in_reach = step * updates_at_once - 1;
    out.return_if(((own & last_in_reach) > 0) & equal(coordinate_of(excess(own, index.number(1))), coordinate));
    const Term last = named("last", minimum(own | last_in_reach, length_ - 1));
    const Term total = out.variable("total", neutral());
    const Term next = out.begin_loop("next", own, /*may_unroll=*/false);
    out.begin_body((last >= next) & equal(coordinates_.load(sorted_start_ + minimum(next, last)), coordinate),
                   (next | (step - 1)) + 1);
    const Term partial = number_in_launch + (next - own) * (across ? number(N::rows) : index.number(1));
    out.assign(total, combined(out.read(total), pass.reads_inputs ? update_of(next) : partials_.load(partial)));
    out.end();
    pass.writes_results ? amend(coordinate, out.read(total)) : partials_.store(number_in_launch, out.read(total));
  }

 private:
  /// The number of the sorted row that has this row's indices.
  [[nodiscard]] Term sorted_row() const {
    Term row = index.number(0);
    for (int axis = 0; axis < values.kernel.rank; ++axis) {
      if (contains(survey.sorted_axes(), axis))
        row = row * index.size(Argument::What::extent, axis) + row_->coordinates[axis].lanes;
    }
    return row;
  }

  // Both take a place in the sorted row.
  [[nodiscard]] Term coordinate_of(Term place) const { return coordinates_.load(sorted_start_ + place, "coordinate"); }
  [[nodiscard]] Term update_of(Term place) const {
    return cast(type_,
                input(ir::Scatter::updates, *element_at(*row_, positions_.load(sorted_start_ + place, "position"))));
  }

  [[nodiscard]] Term neutral() const {
    if (combine_ == Combine::add) return is_float(type_) ? out.real(type_, -0.0) : out.number(type_, 0);
    return start_number(out, combine_ == Combine::max ? ir::Start::lowest : ir::Start::highest, type_);
  }

  [[nodiscard]] Term combined(Term a, Term b) const {
    return combine_ == Combine::add ? a + b : combine_ == Combine::max ? maximum(a, b) : minimum(a, b);
  }

  void amend(Term coordinate, Term total) const {
    const Type type = survey.operation.type;
    const int owner = value_count(values.kernel);
    const Term buffer = out.argument(
        {.what = Argument::What::buffer, .type = type, .usage = Argument::Usage::read_and_written, .owner = owner},
        "out");
    const MemoryAccess element{buffer,
                               index.address(owner, "out", *point_along(ir::result_axis, {coordinate}, *row_)).lanes};
    const Term old = cast(type_, from_stored(type, named("x", out.load(element, buffer.type, 1))));
    out.store(element, to_stored(type, cast(computed(type), combined(old, total))));
  }

  Combine combine_;
  LaneType type_;
  Term length_;
  WorkArray coordinates_, positions_, partials_;
  Owned<Point> row_;
  Term sorted_start_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
