// Emits a histogram. Each group counts a segment in local memory if the bins fit there, and adds that to a tally in
// scratch memory. Integers give the same sum in any order.
#pragma once

#include <sinter/codegen/emit/rows/pass.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class HistogramEmitter : PassEmitter {
 public:
  HistogramEmitter(Values& kernel_values, const RowPass& emitted)
      : PassEmitter(kernel_values, emitted),
        type_(survey.item_type()),
        bins_(number(N::result_length)),
        tallies_(scratch_array(N::partials, u32)),
        edges_(out.argument({.what = is_float(type_) ? Argument::What::tap_weights : Argument::What::tap_indices,
                             .type = type_,
                             .usage = Argument::Usage::read,
                             .owner = values.kernel.row_operation()})) {}

  void emit_clearing() const {
    const Term counter = index.grid("item", GridIndex::item_in_launch);
    tallies_.store(counter, out.number(u32, 0), counter < number(N::tallies) * bins_);
  }

  void emit_counting() const {
    const int local_counters = values.schedule.rows.local_counters;
    const Term group = index.grid("group", GridIndex::group);
    WorkArray tally = tallies_;
    tally.start = tally.start + divide(group, N::tallies, "tally").remainder * bins_ * bytes_of(u32);
    if (local_counters == 0) return count_segment(group, tally);

    const WorkArray own = local_array(u32, local_counters);
    own.store(begin_range("bin", item, bins_, index.number(group_size)), out.number(u32, 0));
    out.end();
    barrier();
    count_segment(group, own);
    barrier();
    const Term bin = begin_range("bin", item, bins_, index.number(group_size));
    const Term count = own.load(bin, "count");
    tally.add(bin, count, count > 0);
    out.end();
  }

  void emit_writing() const {
    const Term bin = index.grid("item", GridIndex::item_in_launch);
    out.return_if(bin >= bins_);
    const Term total = out.variable("total", out.number(Type::i64, 0));
    const Term tally = begin_range("tally", index.number(0), number(N::tallies), index.number(1));
    out.assign(total, out.read(total) + cast(Type::i64, tallies_.load(tally * bins_ + bin)));
    out.end();
    write(0, Point(), bin, out.read(total));
  }

 private:
  [[nodiscard]] Term edge(Term number) const {
    return named("edge", out.load({.array = edges_, .offset = number}, type_, 1));
  }

  void count_segment(Term segment, const WorkArray& counters) const {
    const Term least = edge(index.number(0));
    const Term greatest = edge(bins_);
    const LaneType real = type_ == Type::f64 ? type_ : Type::f32;
    const Term scale = named("scale", cast(real, bins_) / (cast(real, greatest) - cast(real, least)));
    const Term start = segment * number(N::segment_length);
    const Term end = named("end", minimum(start + number(N::segment_length), number(N::length)));
    const Term first = begin_range("first", start + item, end, index.number(Index{group_size} * registers));
    // All the elements are loaded before any is counted, so that their loads overlap.
    List<Term> elements;
    for (int k = 0; k < registers; ++k) {
      const auto point = row_at(named("i", minimum(first + Index{k} * group_size, end - 1)), values.kernel.reduced);
      elements.push_back(named("x", cast(type_, input(0, *point))));
    }
    for (int k = 0; k < registers; ++k) {
      const Term x = elements[k];
      out.begin_if((first + Index{k} * group_size < end) & (x >= least) & (greatest >= x));
      counters.add(bin_of(x, (cast(real, x) - cast(real, least)) * scale), out.number(u32, 1));
      out.end();
    }
    out.end();
  }

  /// The last bin whose edge is at most `x`. A search finds it if the estimate, which may be NaN, is wrong.
  [[nodiscard]] Term bin_of(Term x, Term estimate) const {
    const Term last = bins_ - 1;
    const Term below_end = select(estimate < cast(estimate.type, last), estimate, cast(estimate.type, last));
    const Term guess = named("guess", convert(index.type, below_end));
    const Term bin = out.variable("bin", guess);
    out.begin_if((x < edge(guess)) | ((guess < last) & (x >= edge(guess + 1))));
    const Term most = out.variable("most", last);
    out.assign(bin, index.number(0));
    begin_while([&] { return out.read(bin) < out.read(most); });
    const Term middle = named("middle", shifted_right(out.read(bin) + out.read(most) + 1, index.number(1)));
    const Term is_above = named("is_above", x >= edge(middle));
    out.assign(bin, select(is_above, middle, out.read(bin)));
    out.assign(most, select(is_above, out.read(most), middle - 1));
    out.end();
    out.end();
    return out.read(bin);
  }

  LaneType type_;
  Term bins_;
  WorkArray tallies_;
  Term edges_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
