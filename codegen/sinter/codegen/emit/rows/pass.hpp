// What every pass of a row operation uses: its numbers, arrays in local and scratch memory, inputs and results.
#pragma once

#include <sinter/codegen/emit/values.hpp>
#include <sinter/codegen/row_survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Elements, or vectors of them, in local or scratch memory.
struct WorkArray {
  [[nodiscard]] MemoryAccess at(Term number, Term guard = {}) const {
    return {.array = memory, .offset = start, .index = number, .guard = guard, .aligned = true};
  }
  [[nodiscard]] Term load(Term number, const char* hint = "x") const {
    return named(hint, memory.builder->load(at(number), type, width));
  }
  void store(Term number, Term value, Term guard = {}) const { memory.builder->store(at(number, guard), value); }
  /// Adds atomically. The elements must be `u32`.
  void add(Term number, Term value, Term guard = {}) const { memory.builder->add_atomically(at(number, guard), value); }

  Term memory{};
  /// In bytes.
  Term start{};
  LaneType type = u32;
  int width = 1;
};

inline Term shifted_left(Term x, Term count) { return native(Primitive::shift_left, x, cast(x.type, count)); }
inline Term shifted_right(Term x, Term count) { return native(Primitive::shift_right, x, cast(x.type, count)); }
/// `a - b` of unsigned numbers, or 0 if that would wrap.
inline Term excess(Term a, Term b) { return a - minimum(a, b); }

class PassEmitter {
 public:
  using N = RowNumber;

  PassEmitter(Values& kernel_values, const RowPass& emitted)
      : values(kernel_values),
        out(values.out),
        index(values.index),
        pass(emitted),
        survey(values.kernel, values.schedule.wide_indices),
        group_size(values.schedule.group_size),
        registers(values.schedule.rows.registers),
        item(index.grid("member", GridIndex::item_in_group)) {}

  [[nodiscard]] Term number(N which) const { return index.size(Argument::What::of_launch, static_cast<int>(which)); }
  [[nodiscard]] Quotient divide(Term dividend, N divisor, const char* hint) const {
    return index.divide(dividend, Argument::What::of_launch, static_cast<int>(divisor), hint);
  }

  /// It must be declared outside every branch and loop.
  [[nodiscard]] WorkArray local_array(LaneType type, int count, int width = 1) const {
    return {out.expression(LocalArray{count * width * bytes_of(type)}, Type::u8, 1), index.number(0), type, width};
  }
  [[nodiscard]] WorkArray scratch_array(N start, LaneType type, int width = 1) const {
    return {out.argument(scratch_memory), number(start), type, width};
  }

  /// A row, from its number along `axes`.
  [[nodiscard]] Owned<Point> row_at(Term row, AxisSet axes) const {
    auto point = make_owned<Point>();
    index.move_to(*point, index.unflatten(row, axes));
    return point;
  }
  [[nodiscard]] Owned<Point> row_at(Term row) const { return row_at(row, kept_axes(values.kernel)); }

  [[nodiscard]] Owned<Point> element_at(const Point& row, Term position) const {
    return point_along(std::countr_zero(values.kernel.reduced), {cast(index.type, position)}, row);
  }
  [[nodiscard]] Term input(int number, Point& element) const {
    return values.at(survey.operation.inputs[number], element);
  }

  /// Stores an element of the first (0) or second (1) result, if that is wanted.
  void write(int result, const Point& row, Term position, Term value) const {
    const ir::Store* const store = values.kernel.store_of_result(result);
    if (store == nullptr) return;
    const auto place = point_along(ir::result_axis, {position}, row);
    const int number = values.kernel.row_operation() + result;
    place->known[number] = cast(computed(values.kernel.values[number].type), value);
    values.store(*store, *place);
  }

  /// Ends `nonzero` or a suppression: writes the count `found`, and fills the unused indices with the row's length.
  /// `sharers` work-items do so together, and this is number `rank` of them.
  void finish_search(const Point& row, Term found, Term rank, Term sharers) const {
    out.begin_if(equal(rank, 0));
    write(1, row, rank, found);
    out.end();
    if (values.kernel.store_of_result(0) == nullptr) return;
    write(0, row, begin_range("spare", found + rank, number(N::result_length), sharers), number(N::length));
    out.end();
  }

  /// Opens a loop with one round for each element of a tile that a work-item holds, and gives its counter.
  [[nodiscard]] Term begin_rounds() const {
    return begin_range("round", index.number(0), index.number(registers), index.number(1));
  }

  /// Opens a loop that goes on for as long as `condition()` holds.
  template <class Condition>
  void begin_while(const Condition& condition) const {
    const Term turn = out.begin_loop("turn", out.number(u32, 0), /*may_unroll=*/false);
    const Term goes_on = condition();
    out.begin_body(goes_on, turn + 1);
  }

  void barrier() const { out.barrier(/*orders_buffers=*/false); }

  Values& values;
  Builder& out;
  const Indexing& index;
  const RowPass pass;
  const RowSurvey survey;
  const int group_size;
  const int registers;
  /// The number of this work-item in its group.
  const Term item;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
