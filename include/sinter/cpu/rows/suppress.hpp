// Non-maximum suppression: sorts the boxes that take part, and tests each against a pack of the kept ones at a time.
#pragma once

#include <sinter/cpu/loops/boxes.hpp>
#include <sinter/cpu/loops/sorting.hpp>
#include <sinter/cpu/rows/reader.hpp>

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
        kept_(array<KeptBoxes<Real>>(ceil_div(std::min(rows.length, rows.result_length), pack_size))) {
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
        if (!keep_box<Real>(kept_, kept, candidate, most_overlap)) continue;
        if (indices.data != nullptr) indices.set(kept, candidate.position);
        ++kept;
      }
      finish_search(reader, place, kept);
    });
  }

 private:
  using Input = ir::Suppress::Input;
  using Key = KeyOf<Real>;

  using Candidate = CandidateBox<Real>;

  template <class T>
  T* array(Index count) {
    return reader.frame.scratch.template array<T>(count);
  }

  /// Adds the boxes of a piece that take part to the `count` that came before, and gives how many there are then.
  [[gnu::noinline]] Index gather(const PerDim& place, Index first, Index length, Index count) {
    constexpr Key descending = -1;
    constexpr Key left_out = -infinity_key<Real> ^ descending;
    key_coding<Real>.encode(keys_, run_of(scores_.get(), place, no_dim).data, length, descending);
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

  Step& scores_;
  std::array<Step*, Input::classes + 1> inputs_{};
  Key* keys_;
  Candidate* candidates_;
  /// Their tags number the candidates.
  SortEntry<Key>* entries_;
  std::uint32_t* counts_;
  KeptBoxes<Real>* kept_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
