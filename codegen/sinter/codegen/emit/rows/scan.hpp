// Emits running sums, and `nonzero`, where the running count of the true elements says where each one's position goes.
//
// A team walks its segment a tile at a time. Each work-item sums its own run, the team scans those sums, and a
// compensated total carries over to the next tile. If a row has several segments, an earlier launch has their totals.
#pragma once

#include <sinter/codegen/emit/rows/tile.hpp>
#include <sinter/codegen/emit/running_sum.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class ScanEmitter : PassEmitter {
 public:
  ScanEmitter(Values& kernel_values, const RowPass& emitted)
      : PassEmitter(kernel_values, emitted),
        type_(survey.item_type()),
        finds_(survey.operation.is<ir::Nonzero>()),
        tile_(*this),
        terms_(local_array(type_, tile_.slots())),
        team_(*this, type_, tile_.rank, number(N::team_size)),
        totals_(scratch_array(N::partials, type_)) {}

  void emit_totals() {
    RunningSum own(out, type_, 1);
    begin_tiles();
    own.add(running_sums(read_run()).back());
    out.end();
    const Term total = team_.of(own.total()).total;
    totals_.store(tile_.row * number(N::segments) + tile_.segment, total, tile_.has_row & equal(tile_.rank, 0));
  }

  void emit_scan() {
    RunningSum carried(out, type_, 1);
    if (pass.is_split) carried.add(total_before(tile_.segment));
    const Term first = begin_tiles();
    const List<Term> terms = read_run();
    const List<Term> sums = running_sums(terms);
    const auto [before, total] = team_.of(sums.back());
    out.begin_if(tile_.has_row);
    for (int k = 0; k < registers; ++k) {
      const Term sum = carried.total() + (before + sums[k]);
      terms_.store(tile_.run_start + k, finds_ ? sum * terms[k] : sum);
    }
    out.end();
    carried.add(total);
    barrier();
    write_tile(first);
    out.end();

    if (!finds_) return;
    const Term found = pass.is_split ? total_before(number(N::segments)) : carried.total();
    out.begin_if(tile_.has_row);
    finish_search(*row_at(tile_.row), minimum(found, number(N::result_length)),
                  tile_.segment * number(N::team_size) + tile_.rank, number(N::segments) * number(N::team_size));
    out.end();
  }

 private:
  /// Opens a loop over the tiles of the segment, and loads each. Gives its first position.
  Term begin_tiles() {
    const Term start = named("start", tile_.segment * number(N::segment_length));
    const Term end = named("end", minimum(start + number(N::segment_length), number(N::length)));
    const Term first = out.begin_loop("first", start, /*may_unroll=*/false);
    out.begin_body(first < end, first + number(N::span));
    barrier();
    tile_.for_each_element(N::span, true, [&](const TileElement& element) {
      const Term position = first + element.column;
      const auto row = row_at(element.row);
      const Term term = cast(type_, input(0, *element_at(*row, minimum(position, end - 1))));
      terms_.store(element.slot, select(position < end, term, number_like(term, 0)));
    });
    barrier();
    return first;
  }

  [[nodiscard]] List<Term> read_run() const {
    List<Term> terms;
    for (int k = 0; k < registers; ++k) {
      const MemoryAccess slot = terms_.at(tile_.run_start + k, tile_.has_row);
      terms.push_back(named("x", out.load(slot, type_, 1)));
    }
    return terms;
  }

  static List<Term> running_sums(List<Term> terms) {
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = named("sum", terms[k - 1] + terms[k]);
    return terms;
  }

  [[nodiscard]] Term total_before(Term segment) const {
    const Term own = out.variable("sum", out.number(type_, 0));
    const Term earlier =
        begin_range("earlier", tile_.rank, select(tile_.has_row, segment, index.number(0)), number(N::team_size));
    out.assign(own, out.read(own) + totals_.load(tile_.row * number(N::segments) + earlier));
    out.end();
    return team_.of(out.read(own)).total;
  }

  void write_tile(Term first) {
    if (values.kernel.store_of_result(0) == nullptr) return;
    tile_.for_each_element(N::span, true, [&](const TileElement& element) {
      const Term position = first + element.column;
      const Term sum = terms_.load(element.slot);
      // For `nonzero`, a false element has the sum 0. Its place then wraps past every result, and nothing is written.
      const Term place = finds_ ? sum - 1 : position;
      out.begin_if(element.is_real & (place < number(N::result_length)));
      write(0, *row_at(element.row), place, finds_ ? position : sum);
      out.end();
    });
  }

  LaneType type_;
  bool finds_;
  RowTile tile_;
  WorkArray terms_;
  TeamScan team_;
  WorkArray totals_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
