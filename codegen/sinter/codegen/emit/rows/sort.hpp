// Emits a merge sort: of each tile in local memory, and then of pairs of runs that span tiles.
//
// Both merge in the same way. The first d elements of a merge are the first i of one run and the first d - i of the
// other, and a binary search finds i (the "merge path"). So every work-item can start on its own part of the output.
// The earlier run wins ties, which keeps the sort stable. Keys are compared as they are, and never encoded.
#pragma once

#include <sinter/codegen/emit/rows/tile.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class SortEmitter : PassEmitter {
 public:
  SortEmitter(Values& kernel_values, const RowPass& emitted)
      : PassEmitter(kernel_values, emitted),
        type_(survey.item_type()),
        carries_(survey.carries_positions()),
        descends_(survey.operation.is<ir::Suppress>() ||
                  (survey.operation.is<ir::Sort>() && survey.operation.find<ir::Sort>()->order == Order::descending)),
        tile_(*this),
        local_{local_array(type_, tile_.slots()), local_array(u32, tile_.slots())},
        from_{scratch_array(N::keys, type_), scratch_array(N::positions, u32)},
        to_{scratch_array(N::next_keys, type_), scratch_array(N::next_positions, u32)} {
    for (int k = 0; k < registers; ++k) {
      run_.push_back({out.variable("key", out.number(type_, 0)),
                      carries_ ? out.variable("position", out.number(u32, 0)) : Term{}});
    }
  }

  void emit_tile_sort() {
    const Term first = named("first", tile_.segment * number(N::span));
    load_tile(first);
    barrier();
    out.begin_if(tile_.has_row);
    sort_own_run(first);
    out.end();

    const Term members = out.begin_loop("members", index.number(1), /*may_unroll=*/false);
    out.begin_body(members < number(N::team_size), members * 2);
    publish_run(tile_.run_start, tile_.has_row);
    const Term start = named("start", (tile_.rank & ~(members * 2 - 1)) * registers);
    const Term middle = named("middle", minimum(start + members * registers, number(N::span)));
    const Term skipped = named("skipped", tile_.rank * registers - start);
    // What lies past the wanted elements of a run can never be wanted of their merge.
    const Term longest = minimum(members * registers, number(N::kept));
    out.begin_if(tile_.has_row & (skipped < number(N::kept)));
    merge_own_run({tile_.team_start + start, minimum(middle - start, longest), tile_.team_start + middle,
                   minimum(number(N::span) - middle, longest)},
                  skipped);
    out.end();
    out.end();

    publish_run(tile_.run_start, tile_.has_row);
    tile_.for_each_element(N::kept, pass.writes_results, [&](const TileElement& element) {
      out.begin_if(element.is_real & (first + element.column < number(N::length)));
      pass_on(element.row, tile_.segment * number(N::spacing) + element.column, element.slot);
      out.end();
    });
  }

  void emit_merge() {
    const Index tile_size = Index{group_size} * registers;
    const WorkArray splits = local_array(index.type, 2);
    const Term row = named("row", divide(index.grid("group", GridIndex::group), N::segments, "segment").quotient);
    const Term start = named("start", (tile_.segment & ~(number(N::step) * 2 - 1)) * tile_size);
    const Term run_length = number(N::step) * tile_size;
    const Term longest = minimum(run_length, number(N::kept));
    const Term row_start = row * number(N::length);
    const Runs runs{row_start + start, minimum(number(N::length) - start, longest), row_start + start + run_length,
                    minimum(excess(number(N::length), start + run_length), longest)};
    const Term total = named("total", minimum(runs.a_length + runs.b_length, number(N::kept)));
    const Term skipped = named("skipped", minimum(tile_.segment * tile_size - start, total));
    const Term count = named("count", minimum(total - skipped, index.number(tile_size)));

    const Term end = begin_range("end", item, index.number(2), index.number(group_size));
    splits.store(end, taken_from_first(from_.keys, runs, skipped + end * count));
    out.end();
    barrier();
    const Term a_skipped = splits.load(index.number(0), "skipped");
    const Term a_count = named("count", splits.load(index.number(1)) - a_skipped);
    for_each_slot([&](Term slot) {
      const Term in_b = runs.b_start + (skipped - a_skipped) + (slot - a_count);
      const Term source =
          select(slot < count, select(slot < a_count, runs.a_start + a_skipped + slot, in_b), row_start);
      store(local_, slot, load(from_, named("i", source)));
    });
    barrier();
    const Term own = named("own", item * registers);
    out.begin_if(own < count);
    merge_own_run({index.number(0), a_count, a_count, count - a_count}, own);
    out.end();
    publish_run(own, own < count);
    for_each_slot([&](Term slot) {
      out.begin_if(slot < count);
      pass_on(row, start + skipped + slot, slot);
      out.end();
    });
  }

 private:
  /// The position is absent if none is carried.
  struct Entry {
    Term key, position;
  };
  struct Entries {
    WorkArray keys, positions;
  };
  /// Two sorted runs in one array.
  struct Runs {
    Term a_start, a_length, b_start, b_length;
  };

  [[nodiscard]] Entry load(const Entries& from, Term number) const {
    return {from.keys.load(number, "key"), carries_ ? from.positions.load(number, "position") : Term{}};
  }
  void store(const Entries& to, Term number, const Entry& entry) const {
    to.keys.store(number, entry.key);
    if (entry.position) to.positions.store(number, entry.position);
  }
  void hold(int k, const Entry& entry) const {
    out.assign(run_[k].key, entry.key);
    if (carries_) out.assign(run_[k].position, entry.position);
  }

  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    visit(named("slot", item + begin_rounds() * group_size));
    out.end();
  }

  /// Whether `a` must come before `b`.
  [[nodiscard]] Term precedes(Term a, Term b) const {
    if (descends_) std::swap(a, b);
    return is_float(type_) ? ~(a >= b) & equal(a, a) : a < b;
  }

  /// A key that precedes none. It fills a tile after the end of its row, and so stays after any that equals it.
  [[nodiscard]] Term last_key() const {
    if (!is_float(type_)) return out.number(type_, descends_ ? lowest(type_) : highest(type_));
    return out.real(type_, descends_ ? -infinity : std::numeric_limits<double>::quiet_NaN());
  }

  /// For a scatter: the coordinate that an index stands for, or else the extent.
  [[nodiscard]] Term key_at(Term row, Term position) const {
    const auto row_point = row_at(row, survey.sorted_axes());
    const Term given = input(0, *element_at(*row_point, position));
    if (!survey.operation.is<ir::Scatter>()) return cast(type_, given);
    const Term extent = cast(Type::i64, number(N::result_length));
    const Term wanted = select(given < 0, given + extent, given);
    return cast(type_, select((wanted >= 0) & (wanted < extent), wanted, extent));
  }

  void load_tile(Term first) const {
    tile_.for_each_element(N::span, pass.reads_inputs, [&](const TileElement& element) {
      const Term wanted = first + element.column;
      const Term position = named("i", minimum(wanted, number(N::length) - 1));
      Entry entry = pass.reads_inputs ? Entry{key_at(element.row, position), {}}
                                      : load(from_, element.row * number(N::length) + position);
      entry.key = select(wanted < number(N::length), entry.key, last_key());
      store(local_, element.slot, entry);
    });
  }

  /// Only neighbours are exchanged, which keeps it stable.
  void sort_own_run(Term first) const {
    List<Entry> run;
    for (int k = 0; k < registers; ++k) {
      Entry& entry = run.emplace_back(load(local_, tile_.run_start + k));
      if (carries_ && pass.reads_inputs) entry.position = cast(u32, first + tile_.rank * registers + k);
    }
    for (int round = 0; round < registers; ++round) {
      for (int k = round % 2; k + 1 < registers; k += 2) {
        const Term swaps = named("swaps", precedes(run[k + 1].key, run[k].key));
        const auto exchange = [&](Term& a, Term& b) { b = select(swaps, std::exchange(a, select(swaps, b, a)), b); };
        exchange(run[k].key, run[k + 1].key);
        if (carries_) exchange(run[k].position, run[k + 1].position);
      }
    }
    for (int k = 0; k < registers; ++k) hold(k, run[k]);
  }

  /// Puts each work-item's run in local memory, once all have finished reading there.
  void publish_run(Term first_slot, Term has_run) const {
    barrier();
    out.begin_if(has_run);
    for (int k = 0; k < registers; ++k)
      store(local_, first_slot + k, {out.read(run_[k].key), carries_ ? out.read(run_[k].position) : Term{}});
    out.end();
    barrier();
  }

  /// How many of the first `count` elements of a merge come from its first run.
  [[nodiscard]] Term taken_from_first(const WorkArray& keys, const Runs& runs, Term count) const {
    const Term least = out.variable("least", excess(count, runs.b_length));
    const Term most = out.variable("most", minimum(count, runs.a_length));
    const Term b_last = named("i", runs.b_start + count - 1);
    begin_while([&] { return out.read(least) < out.read(most); });
    const Term middle = named("middle", shifted_right(out.read(least) + out.read(most), index.number(1)));
    const Term in_a = keys.load(runs.a_start + middle, "key");
    const Term too_many = named("too_many", precedes(keys.load(b_last - middle, "key"), in_a));
    out.assign(most, select(too_many, middle, out.read(most)));
    out.assign(least, select(too_many, out.read(least), middle + 1));
    out.end();
    return named("taken", out.read(least));
  }

  /// Takes into registers the elements of a merge in local memory that come after the first `skipped`. Those past the
  /// end of both runs are arbitrary.
  void merge_own_run(const Runs& runs, Term skipped) const {
    const Term from_a = taken_from_first(local_.keys, runs, skipped);
    const Term a_end = named("end", runs.a_start + runs.a_length);
    const Term b_end = named("end", runs.b_start + runs.b_length);
    Term a = named("i", runs.a_start + from_a);
    Term b = named("i", runs.b_start + (skipped - from_a));
    Term a_key = local_.keys.load(a, "key");
    Term b_key = local_.keys.load(b, "key");
    for (int k = 0; k < registers; ++k) {
      const Term takes_b = named("takes_b", (b < b_end) & ((a >= a_end) | precedes(b_key, a_key)));
      const Term source = named("source", select(takes_b, b, a));
      hold(k, {select(takes_b, b_key, a_key), carries_ ? local_.positions.load(source, "position") : Term{}});
      const Term next_key = local_.keys.load(source + 1, "key");
      a = select(takes_b, a, source + 1);
      b = select(takes_b, source + 1, b);
      a_key = select(takes_b, a_key, next_key);
      b_key = select(takes_b, next_key, b_key);
    }
  }

  /// Writes the entry in a slot of local memory to `place` in its row.
  void pass_on(Term row, Term place, Term slot) const {
    const Entry entry = load(local_, slot);
    if (!pass.writes_results) return store(to_, named("i", row * number(N::next_length) + place), entry);
    const auto row_point = row_at(row);
    write(0, *row_point, place, entry.position);
    write(1, *row_point, place, entry.key);
  }

  LaneType type_;
  bool carries_;
  bool descends_;
  RowTile tile_;
  Entries local_, from_, to_;
  /// The variables that hold this work-item's run.
  List<Entry> run_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
