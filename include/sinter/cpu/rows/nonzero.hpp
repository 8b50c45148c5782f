// Finds the positions of a row's true elements. Threads that share a row first count those of each segment.
#pragma once

#include <numeric>
#include <sinter/cpu/rows/reader.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `Truth` is a byte that is 0 for false.
template <class Truth>
class NonzeroWork final : public RowWork {
 public:
  NonzeroWork(RowReader& rows, const RowWork* first)
      : RowWork(rows),
        truths_(rows.input_along(0, rows.row_dim)),
        segment_counts_(shared_array(first, &NonzeroWork::segment_counts_, rows.segments)) {}

  void compute() override {
    for_each_place(reader.row_counts(), [&](const PerDim& place) {
      Index found = 0;
      reader.for_each_piece([&](Index first, Index count) { found = write_positions(place, first, count, found); });
      finish_search(reader, place, found);
    });
  }

  [[nodiscard]] int passes() const override { return 2; }

  void compute_part(int pass, Index segment) override {
    if (pass == 0) {
      Index found = 0;
      reader.for_each_piece(segment, [&](Index /*first*/, Index count) { found += count_true(truths_of({}), count); });
      segment_counts_[segment] = found;
      return;
    }
    write_segment(segment);
  }

  bool finish_in_turn(Index segment) override {
    segment_counts_[segment] = write_segment(segment);
    return true;
  }

 private:
  /// The truths that are tested at once.
  using Word = std::uint64_t;
  static constexpr Index word_size = sizeof(Word);

  [[nodiscard]] const Truth* truths_of(const PerDim& place) const {
    return reinterpret_cast<const Truth*>(run_of(truths_.get(), place, no_dim).data);
  }

  /// Gives how many positions it wrote.
  Index write_segment(Index segment) {
    const Index before =
        std::min(std::accumulate(segment_counts_, segment_counts_ + segment, Index{0}), reader.result_length);
    Index found = before;
    reader.for_each_piece(segment, [&](Index first, Index count) { found = write_positions({}, first, count, found); });
    if (segment == reader.segments - 1) finish_search(reader, {}, found);
    return found - before;
  }

  static Index count_true(const Truth* truths, Index count) {
    Index found = 0;
    Index i = 0;
    for (; i + word_size <= count; i += word_size) {
      constexpr Word ones = 0x0101010101010101;
      const Word word = load_scalar<Word>(truths + i);
      // Each byte that is not 0 becomes 1, and the product adds them up in its highest byte.
      const Word set = ((((word & 0x7F * ones) + 0x7F * ones) | word) >> 7) & ones;
      found += static_cast<Index>(set * ones >> 56);
    }
    for (; i < count; ++i) found += truths[i] != 0 ? 1 : 0;
    return found;
  }

  /// Writes those of a piece after the `found` that came before, and gives how many there are then.
  [[gnu::noinline]] Index write_positions(const PerDim& place, Index first, Index count, Index found) const {
    const Index capacity = reader.result_length;
    if (found == capacity) return found;
    const Truth* const truths = truths_of(place);
    const Strided indices = reader.result(0).row(place);
    constexpr Index strip = 256;
    Index positions[strip + 1];
    for (Index start = 0; start < count && found < capacity; start += strip) {
      Index held = 0;
      for (Index word = start, end = std::min(start + strip, count); word < end; word += word_size) {
        if (word + word_size <= end && load_scalar<Word>(truths + word) == 0) continue;
        for (Index i = word; i < std::min(word + word_size, end); ++i) {
          positions[held] = first + i;
          held += truths[i] != 0 ? 1 : 0;
        }
      }
      held = std::min(held, capacity - found);
      for (Index i = 0; indices.data != nullptr && i < held; ++i) indices.set(found + i, positions[i]);
      found += held;
    }
    return found;
  }

  Step& truths_;
  Index* segment_counts_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
