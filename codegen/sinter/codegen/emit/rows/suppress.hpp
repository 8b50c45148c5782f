// Emits non-maximum suppression, once the scores are sorted. One work-group takes a row, a box for each work-item at a
// time.
//
// A box is first tested against those kept so far. If it survives, it notes as bits which earlier survivors of its
// batch overlap it. Then every work-item repeats "keep my box if none of those is kept" until nothing changes. The
// first is right from the start, and each round settles at least one more; as a rule a few rounds settle all.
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
        rivals_(local_array(u32, words_ * group_size)),
        keeps_(local_array(u32, words_ + 1)),
        group_(*this, index.type, item, index.number(group_size)) {}

  void emit() {
    const Term row = index.grid("row", GridIndex::group);
    const auto row_point = row_at(row);
    const Term length = number(N::length);
    const Term capacity = number(N::kept);
    const auto takes_part = [&](Term place) {
      const Term score = scratch_array(N::keys, real_).load(row * length + minimum(place, length - 1));
      return (place < length) & (score > real_like(score, -infinity));
    };
    const Term count = out.variable("count", index.number(0));
    const Term first = out.begin_loop("first", index.number(0), /*may_unroll=*/false);
    out.begin_body(takes_part(first) & (out.read(count) < capacity), first + group_size);

    const Term position =
        scratch_array(N::positions, u32).load(row * length + minimum(first + item, length - 1), "position");
    read_box(*element_at(*row_point, position));
    const Term survives = out.variable("survives", takes_part(first + item));
    const Term other = out.begin_loop("other", row * capacity);
    out.begin_body(out.read(survives) & (other < row * capacity + out.read(count)), other + 1);
    if_suppressed_by(kept_, other, [&] { out.assign(survives, out.number(Type::boolean, 0)); });
    out.end();

    const Term keeps = settle_batch(named("alive", out.read(survives)));
    const auto [before, total] = group_.of(cast(index.type, keeps));
    const Term place = named("place", out.read(count) + before);
    out.begin_if(keeps & (place < capacity));
    store(kept_, row * capacity + place);
    write(0, *row_point, place, position);
    out.end();
    out.assign(count, minimum(out.read(count) + total, capacity));
    out.barrier(/*orders_buffers=*/true);
    out.end();
    finish_search(*row_point, out.read(count), item, index.number(group_size));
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

  void read_box(Point& element) {
    std::array<Term, 4> edges;
    for (int k = 0; k < 4; ++k) edges[k] = input(Input::left + k, element);
    edges_ = named("edges", assemble(edges));
    box_ = box_of(edges_);
    most_overlap_ = input(Input::most_overlap, element);
    if (has_classes_) label_ = input(Input::classes, element);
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
  /// Of bits, for the boxes of a batch.
  int words_;
  Boxes batch_, kept_;
  WorkArray rivals_, keeps_;
  TeamScan group_;
  /// Of this work-item's present box.
  Term edges_, label_, most_overlap_;
  ir::Box<Term> box_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
