// Non-maximum suppression: sorts the boxes that take part, and tests each against a pack of the kept ones at a time.
#pragma once

#include <sinter/cpu/rows/reader.hpp>
#include <sinter/ir/boxes.hpp>
#include <sinter/simd/primitives.hpp>
#include <sinter/simd/sorting.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <std::floating_point Real>
class SuppressWork final : public RowWork {
 public:
  SuppressWork(RowReader& rows, const RowWork* /*first*/)
      : RowWork(rows),
        scores_(rows.input_along(Input::score, rows.row_dim)),
        keys_(array<Key>(whole_packs(rows.piece_capacity()))),
        candidates_(array<Candidate>(rows.length)),
        entries_(array<SortEntry<Key>>(2 * rows.length)),
        counts_(array<std::uint32_t>(2 * most_buckets)),
        kept_(array<KeptPack>(ceil_div(std::min(rows.length, rows.result_length), pack_size))) {
    for (int input = Input::left; input < std::ssize(rows.operation.inputs); ++input)
      inputs_[input] = &rows.input(input);
  }

  void compute() override {
    for_each_place(reader.row_counts(), [&](const PerDim& place) {
      Index count = 0;
      reader.for_each_piece([&](Index first, Index length) { count = gather(place, first, length, count); });
      const SortEntry<Key>* const order = sort_entries(entries_, entries_ + count, count, counts_);
      const Strided indices = reader.result(0).row(place);
      const auto most_overlap = run_of(inputs_[Input::most_overlap]->get(), place, no_dim).template get<Real>(0);
      Index kept = 0;
      for (Index i = 0; i < count && kept < reader.result_length; ++i) {
        const Candidate& candidate = candidates_[order[i].tag];
        if (!keep(candidate, kept, most_overlap)) continue;
        if (indices.data != nullptr) indices.set(kept, candidate.position);
        ++kept;
      }
      finish_search(reader, place, kept);
    });
  }

 private:
  using Input = ir::Suppress::Input;
  using Key = KeyOf<Real>;

  struct Candidate {
    std::array<Real, 4> edges;
    Index label;
    Index position;
  };
  /// Lanes that are not yet in use have no area. A class is in two halves, so that it is compared in lanes as wide as
  /// the edges'.
  struct KeptPack {
    ir::Box<Pack<Real>> boxes;
    std::array<Pack<Key>, 2> labels;
  };

  template <class T>
  T* array(Index count) {
    return reader.frame.scratch.template array<T>(count);
  }

  /// Adds the boxes of a piece that take part to the `count` that came before, and gives how many there are then.
  [[gnu::noinline]] Index gather(const PerDim& place, Index first, Index length, Index count) {
    constexpr Key descending = -1;
    constexpr Key left_out = -infinity_key<Real> ^ descending;
    make_keys<Real>(keys_, run_of(scores_.get(), place, no_dim).data, length, descending);
    std::array<Strided, Input::classes + 1> rows{};
    for (int input = Input::left; input <= Input::classes && inputs_[input] != nullptr; ++input)
      rows[input] = run_of(inputs_[input]->get(), place, reader.row_dim);
    for (Index i = 0; i < length; ++i) {
      if (keys_[i] == left_out) continue;
      Candidate& candidate = candidates_[count];
      for (int edge = 0; edge < 4; ++edge) candidate.edges[edge] = rows[Input::left + edge].template get<Real>(i);
      candidate.label = rows[Input::classes].data != nullptr ? rows[Input::classes].template get<Index>(i) : 0;
      candidate.position = first + i;
      entries_[count] = {keys_[i], static_cast<Tag>(count)};
      ++count;
    }
    return count;
  }

  /// Adds a candidate to the `kept` boxes, unless one of them suppresses it.
  [[gnu::flatten, gnu::noinline]] bool keep(const Candidate& candidate, Index kept, Real most_overlap) {
    const auto [left, top, right, bottom] = candidate.edges;
    KeptPack own{{pack_of(left), pack_of(top), pack_of(right), pack_of(bottom), {}},
                 {pack_of(static_cast<Key>(candidate.label)), pack_of(static_cast<Key>(candidate.label >> 32))}};
    own.boxes.area = ir::area_of(own.boxes.left, own.boxes.top, own.boxes.right, own.boxes.bottom);
    const auto any = [](const auto& mask) {
      return any_lane(fold_parts(mask.bits, [](auto a, auto b) { return a | b; }));
    };
    const auto both = [](const auto& a, const auto& b) { return cpu::compute(Do<Primitive::bit_and>{}, a, b); };
    for (const KeptPack& other : std::span(kept_, ceil_div(kept, pack_size))) {
      const auto same_class = both(cpu::compute(Do<Primitive::equal>{}, own.labels[0], other.labels[0]),
                                   cpu::compute(Do<Primitive::equal>{}, own.labels[1], other.labels[1]));
      if (!any(same_class)) continue;
      const Pack<Real> shared = ir::shared_area(own.boxes, other.boxes);
      if (any(both(same_class, ir::overlaps_more_than(pack_of(most_overlap), shared, own.boxes, other.boxes))))
        return false;
    }

    KeptPack& last = kept_[kept / pack_size];
    const Index lane = kept % pack_size;
    if (lane == 0) last = {};
    const auto copy_lane = [lane]<class T>(Pack<T>& to, const Pack<T>& from) {
      to.parts[lane / Pack<T>::part_size][lane % Pack<T>::part_size] = from.parts[0][0];
    };
    using Box = ir::Box<Pack<Real>>;
    for (const auto field : {&Box::left, &Box::top, &Box::right, &Box::bottom, &Box::area})
      copy_lane(last.boxes.*field, own.boxes.*field);
    for (const int half : {0, 1}) copy_lane(last.labels[half], own.labels[half]);
    return true;
  }

  Step& scores_;
  std::array<Step*, Input::classes + 1> inputs_{};
  Key* keys_;
  Candidate* candidates_;
  /// Their tags number the candidates.
  SortEntry<Key>* entries_;
  std::uint32_t* counts_;
  KeptPack* kept_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
