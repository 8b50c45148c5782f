// The part of some rows that a work-group holds in local memory, and the teams that work on it.
//
// A tile is moved to and from memory with neighbouring work-items on neighbouring elements, and is worked on with each
// work-item holding a run of them. The length of a run is odd, so neither way makes accesses share a bank.
#pragma once

#include <sinter/codegen/emit/rows/pass.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// One element of a tile. `is_real` is false past the last row or column. Even then `row` is in bounds and `slot` is
/// one that no real element has, so loading a whole tile needs no branch.
struct TileElement {
  Term row, column, slot, is_real;
};

class RowTile {
 public:
  using N = RowNumber;

  explicit RowTile(const PassEmitter& emitter) : e_(emitter) {
    const Quotient group = e_.divide(e_.index.grid("group", GridIndex::group), N::segments, "segment");
    const Quotient place = e_.divide(e_.item, N::team_size, "rank");
    first_row_ = named("first_row", group.quotient * e_.number(N::teams));
    segment = group.remainder;
    rank = place.remainder;
    row = named("row", first_row_ + place.quotient);
    has_row = named("has_row", (place.quotient < e_.number(N::teams)) & (row < e_.number(N::rows)));
    team_start = named("team_start", place.quotient * e_.number(N::row_pitch));
    run_start = named("run_start", team_start + rank * e_.registers);
  }

  /// The slots of a tile, with a run to spare after them.
  [[nodiscard]] int slots() const {
    return (e_.group_size + 1) * (e_.registers + (e_.survey.is_crosswise() ? 1 : 0)) + 1;
  }

  /// Emits a loop in which the group goes over the first `width` elements of each row. `in_operands` says that they
  /// lie as the kernel's operands do, and not row after row.
  template <std::invocable<const TileElement&> Visit>
  void for_each_element(N width, bool in_operands, const Visit& visit) const {
    const bool across = in_operands && e_.survey.is_crosswise();
    if (!across && e_.pass.has_small_teams) {
      visit(element_of_group(width, e_.begin_rounds()));
      return void(e_.out.end());
    }
    // A work-item stays in one row, so it finds that only once.
    const Quotient place = e_.divide(e_.item, across ? N::teams : N::team_size, "i");
    const Term team = across ? place.remainder : place.quotient;
    const Term first = across ? place.quotient : place.remainder;
    const Term own_row = named("row", first_row_ + team);
    e_.out.begin_if((team < e_.number(N::teams)) & (first < e_.number(N::team_size)) & (own_row < e_.number(N::rows)));
    const Term column = named("column", first + e_.begin_rounds() * e_.number(N::team_size));
    visit({own_row, column, named("slot", team * e_.number(N::row_pitch) + column), column < e_.number(width)});
    e_.out.end();
    e_.out.end();
  }

  Term segment;
  /// The row of this work-item's team, whether that exists, and this work-item's place in the team.
  Term row, has_row, rank;
  /// The first slots of its team and of its own run.
  Term team_start, run_start;

 private:
  /// The element for `round`, where the whole group goes over the rows as if they were one. Past their end, each slot
  /// is a spare one.
  [[nodiscard]] TileElement element_of_group(N width, Term round) const {
    const Quotient place = e_.divide(named("i", e_.item + round * e_.group_size), width, "column");
    const Term team = place.quotient;
    const Term wanted = named("row", first_row_ + team);
    const Term slot = named("slot", team * e_.number(N::row_pitch) + place.remainder);
    return {named("row", minimum(wanted, e_.number(N::rows) - 1)), place.remainder, slot,
            (team < e_.number(N::teams)) & (wanted < e_.number(N::rows))};
  }

  const PassEmitter& e_;
  Term first_row_;
};

/// Running sums over the work-items of each team, in as many rounds as the team's size has bits.
class TeamScan {
 public:
  struct Sums {
    /// The sum over the members before this one, and that over all.
    Term before, total;
  };

  /// It declares local memory, so make it outside every branch and loop.
  TeamScan(const PassEmitter& emitter, LaneType type, Term rank, Term size)
      : e_(emitter), rank_(rank), size_(size), sums_(e_.local_array(type, 2 * e_.group_size)) {}

  /// The whole group must call this. It starts with a barrier.
  [[nodiscard]] Sums of(Term term) const {
    Builder& out = e_.out;
    const Term zero = number_like(term, 0);
    const Term sum = out.variable("sum", term);
    // Each round reads one half of the array and writes the other.
    const Term half = out.variable("side", e_.index.number(0));
    e_.barrier();
    sums_.store(e_.item, term);
    e_.barrier();
    const Term distance = out.begin_loop("distance", e_.index.number(1), /*may_unroll=*/false);
    out.begin_body(distance < size_, distance * 2);
    const Term earlier = sums_.load(out.read(half) + e_.item - minimum(distance, rank_));
    out.assign(sum, select(rank_ >= distance, earlier, zero) + out.read(sum));
    out.assign(half, e_.index.number(e_.group_size) - out.read(half));
    sums_.store(out.read(half) + e_.item, out.read(sum));
    e_.barrier();
    out.end();
    const Term last = minimum(e_.item - rank_ + size_, e_.index.number(e_.group_size)) - 1;
    const Term previous = sums_.load(out.read(half) + e_.item - minimum(rank_, e_.index.number(1)));
    return {named("before", select(rank_ > 0, previous, zero)), sums_.load(out.read(half) + last, "total")};
  }

 private:
  const PassEmitter& e_;
  Term rank_, size_;
  WorkArray sums_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
