// Emits non-maximum suppression, once the scores are sorted. One work-group takes a row, a box for each work-item at a
// time.
//
// A box is first tested against those kept so far. If it survives, it notes as bits which earlier survivors of its
// batch overlap it. Then every work-item repeats "keep my box if none of those is kept" until nothing changes. The
// first is right from the start, and each round settles at least one more; as a rule a few rounds settle all.
//
// Where many boxes may be kept, a launch takes only a segment of the row. Between those, all the device's groups test
// the later boxes against the newly kept ones.
#pragma once

#include <sinter/codegen/emit/rows/tile.hpp>
#include <sinter/ir/boxes.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class SuppressEmitter : PassEmitter {
 public:
  SuppressEmitter(Values& kernel_values, const RowPass& emitted)
      : PassEmitter(kernel_values, emitted),
        real_(survey.item_type()),
        has_classes_(survey.operation.inputs.size() > ir::Suppress::classes),
        words_(static_cast<int>(ceil_div(group_size, word_bits))),
        batch_{local_array(real_, group_size, 4), local_array(Type::i64, group_size)},
        kept_{scratch_array(N::partials, real_, 4), scratch_array(N::labels, Type::i64)},
        counts_(scratch_array(N::counts, u32)),
        survivors_(scratch_array(N::survivors, u32)),
        rivals_(local_array(u32, words_ * group_size)),
        keeps_(local_array(u32, words_ + 1)),
        group_(*this, index.type, item, index.number(group_size)) {}

  void emit_suppression() {
    row_ = index.grid("row", GridIndex::group);
    const auto row = row_at(row_);
    const Term capacity = number(N::kept);
    const Term start = pass.is_split ? number(N::step) : index.number(0);
    const Term end = named("end", minimum(start + number(N::segment_length), number(N::length)));
    const Term kept_before = pass.is_split ? from_earlier_launch(counts_, row_ * 2 + 1, 0) : index.number(0);
    const Term count = out.variable("count", kept_before);
    const Term first = out.begin_loop("first", start, /*may_unroll=*/false);
    out.begin_body((first < end) & takes_part(first) & (out.read(count) < capacity), first + group_size);

    const Term position = read_box(*row, first + item);
    const Term keeps = settle_batch(survives(first + item, kept_before, out.read(count)));
    const auto [before, total] = group_.of(cast(index.type, keeps));
    const Term place = named("place", out.read(count) + before);
    out.begin_if(keeps & (place < capacity));
    store(kept_, row_ * capacity + place);
    write(0, *row, place, position);
    out.end();
    out.assign(count, minimum(out.read(count) + total, capacity));
    out.barrier(/*orders_buffers=*/true);
    out.end();

    if (pass.is_split) {
      out.barrier(/*orders_buffers=*/true);
      counts_.store(row_ * 2, cast(u32, kept_before), equal(item, 0));
      counts_.store(row_ * 2 + 1, cast(u32, out.read(count)), equal(item, 0));
      out.return_if(end < number(N::length));
    }
    finish_search(*row, out.read(count), item, index.number(group_size));
  }

  void emit_striking() {
    const Quotient group = divide(index.grid("group", GridIndex::group), N::segments, "batch");
    row_ = group.quotient;
    const Term place =
        named("place", number(N::step) + number(N::segment_length) + group.remainder * group_size + item);
    out.return_if(~takes_part(place));
    read_box(*row_at(row_), place);
    const Term first_kept = cast(index.type, counts_.load(row_ * 2));
    const Term alive = survives(place, first_kept, cast(index.type, counts_.load(row_ * 2 + 1)));
    survivors_.store(row_ * number(N::length) + place, cast(u32, alive));
  }

 private:
  using Input = ir::Suppress::Input;
  static constexpr Index word_bits = 32;

  struct Boxes {
    WorkArray edges, labels;
  };

  static ir::Box<Term> box_of(Term edges) {
    ir::Box<Term> box{lane_of(edges, 0), lane_of(edges, 1), lane_of(edges, 2), lane_of(edges, 3), {}};
    box.area = named("area", ir::area_of(box.left, box.top, box.right, box.bottom));
    return box;
  }

  /// The number in scratch memory of a place in the sorted row, or of the last if it is past that.
  [[nodiscard]] Term sorted(Term place) const {
    return row_ * number(N::length) + minimum(place, number(N::length) - 1);
  }

  [[nodiscard]] Term takes_part(Term place) const {
    const Term score = scratch_array(N::keys, real_).load(sorted(place));
    return (place < number(N::length)) & (score > real_like(score, -infinity));
  }

  /// An element that an earlier launch has written; or `at_first` in the first segment, where none has.
  [[nodiscard]] Term from_earlier_launch(const WorkArray& array, Term element, Index at_first) const {
    const Term is_later = number(N::step) > 0;
    const Term stored = cast(index.type, out.load(array.at(element, is_later), u32, 1));
    return named("earlier", select(is_later, stored, index.number(at_first)));
  }

  /// Whether the present box takes part, and is suppressed neither by an earlier launch nor by some kept boxes.
  [[nodiscard]] Term survives(Term place, Term first_kept, Term end_kept) const {
    Term so_far = takes_part(place);
    if (pass.is_split) so_far = so_far & (from_earlier_launch(survivors_, sorted(place), 1) > 0);
    const Term alive = out.variable("survives", so_far);
    const Term row_start = row_ * number(N::kept);
    const Term end = named("end", row_start + end_kept);
    const Term other = out.begin_loop("other", row_start + first_kept);
    out.begin_body(out.read(alive) & (other < end), other + 1);
    if_suppressed_by(kept_, other, [&] { out.assign(alive, out.number(Type::boolean, 0)); });
    out.end();
    return named("alive", out.read(alive));
  }

  /// Makes the box at a place in the sorted row the present one, and gives its position in the inputs.
  Term read_box(const Point& row, Term place) {
    const Term position = scratch_array(N::positions, u32).load(sorted(place), "position");
    const auto point = element_at(row, position);
    Point& element = *point;
    std::array<Term, 4> edges;
    for (int k = 0; k < 4; ++k) edges[k] = input(Input::left + k, element);
    edges_ = named("edges", assemble(edges));
    box_ = box_of(edges_);
    most_overlap_ = input(Input::most_overlap, element);
    if (has_classes_) label_ = input(Input::classes, element);
    return position;
  }

  void store(const Boxes& to, Term number) const {
    to.edges.store(number, edges_);
    if (has_classes_) to.labels.store(number, label_);
  }

  /// Most pairs share nothing, and are spared the division.
  template <class Then>
  void if_suppressed_by(const Boxes& boxes, Term number, const Then& then) const {
    const ir::Box<Term> other = box_of(boxes.edges.load(number, "edges"));
    const Term shared = named("overlap", ir::shared_area(box_, other));
    const Term touches = shared > 0;
    out.begin_if(has_classes_ ? touches & equal(boxes.labels.load(number, "label"), label_) : touches);
    out.begin_if(ir::overlaps_more_than(most_overlap_, shared, box_, other));
    then();
    out.end();
    out.end();
  }

  [[nodiscard]] Term bit(Term number) const {
    return shifted_left(out.number(u32, 1), number & number_like(number, word_bits - 1));
  }
  [[nodiscard]] Term begin_words() const {
    return begin_range("word", index.number(0), index.number(words_), index.number(1));
  }

  /// Notes which earlier boxes of the batch would suppress this one.
  void find_rivals(Term alive) const {
    const Term word = begin_words();
    const Term rivals = out.variable("rivals", out.number(u32, 0));
    const Term end = select(alive, minimum((word + 1) * word_bits, item), index.number(0));
    const Term other = begin_range("other", word * word_bits, named("end", end), index.number(1));
    if_suppressed_by(batch_, other, [&] { out.assign(rivals, out.read(rivals) | bit(other)); });
    out.end();
    rivals_.store(word * group_size + item, out.read(rivals));
    out.end();
  }

  /// Whether this work-item's box is kept. `keeps_` has a bit for each box, and then a count of all changes so far.
  [[nodiscard]] Term settle_batch(Term alive) const {
    const Term zero = out.number(u32, 0);
    const Term changes = index.number(words_);
    store(batch_, item);
    keeps_.store(begin_range("word", item, changes + 1, index.number(group_size)), zero);
    out.end();
    barrier();
    find_rivals(alive);

    const Term keeps = out.variable("keeps", out.number(Type::boolean, 0));
    const Term changes_seen = out.variable("changes", zero);
    const Term is_settled = out.variable("is_settled", out.number(Type::boolean, 0));
    begin_while([&] { return ~out.read(is_settled); });
    const Term kept_rivals = out.variable("rivals", zero);
    const Term word = begin_words();
    out.assign(kept_rivals, out.read(kept_rivals) | (rivals_.load(word * group_size + item) & keeps_.load(word)));
    out.end();
    const Term now = named("now", alive & equal(out.read(kept_rivals), 0));
    barrier();
    out.begin_if(not_equal(now, out.read(keeps)));
    keeps_.add(native(Primitive::divide, item, index.number(word_bits)), select(now, bit(item), zero - bit(item)));
    keeps_.add(changes, out.number(u32, 1));
    out.end();
    out.assign(keeps, now);
    barrier();
    const Term changes_now = keeps_.load(changes, "changes");
    out.assign(is_settled, equal(changes_now, out.read(changes_seen)));
    out.assign(changes_seen, changes_now);
    out.end();
    return named("is_kept", out.read(keeps));
  }

  LaneType real_;
  bool has_classes_;
  /// The words that hold one bit for each box of a batch.
  int words_;
  Boxes batch_, kept_;
  /// For each row, how many were kept before the latest segment and after it; and for each box, whether it survives.
  WorkArray counts_, survivors_;
  WorkArray rivals_, keeps_;
  TeamScan group_;
  Term row_;
  /// The box that this work-item is testing.
  Term edges_, label_, most_overlap_;
  ir::Box<Term> box_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
