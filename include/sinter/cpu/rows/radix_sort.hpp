// Sorts whole rows by their digits. A row that would not stay in the cache is first split into buckets by its highest
// digit, which also lets threads share it.
#pragma once

#include <sinter/cpu/rows/order_work.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Key>
class RadixSortWork final : public OrderWork<Key> {
 public:
  RadixSortWork(RowReader& rows, const KeyCoding<Key>& coding, const RowWork* first)
      : OrderWork<Key>(rows, coding),
        splits_(rows.length >= shortest_split),
        entries_(this->shared_array(is_shared() ? first : nullptr, &RadixSortWork::entries_, 2 * rows.length)),
        ranges_(this->shared_array(is_shared() ? first : nullptr, &RadixSortWork::ranges_, rows.segments)),
        tallies_(this->shared_array(is_shared() ? first : nullptr, &RadixSortWork::tallies_,
                                    splits_ ? (rows.segments + 1) * (most_buckets + 1) : 0)) {}

  void compute() override {
    RowReader& rows = this->reader;
    for (int pass = 0; splits_ && pass < pass_count; ++pass) {
      for (Index part = 0; part < parts(pass); ++part) compute_part(pass, part);
    }
    if (splits_) return;
    for_each_place(rows.row_counts(), [&](const PerDim& place) {
      rows.for_each_piece([&](Index first, Index count) { this->make_entries(entries_, place, first, count); });
      this->sort_and_write(entries_, entries_ + rows.length, rows.length, place, 0);
    });
  }

  [[nodiscard]] int passes() const override { return is_shared() ? pass_count : 0; }
  [[nodiscard]] Index parts(int pass) const override { return pass == sorting ? most_buckets : this->reader.segments; }

  void compute_part(int pass, Index part) override {
    RowReader& rows = this->reader;
    SortEntry<Key>* const split = entries_ + rows.length;
    if (pass == sorting) {
      const std::uint32_t* const starts = tally_of(rows.segments);
      const Index first = starts[part];
      return this->sort_and_write(split + first, entries_ + first, starts[part + 1] - first, {}, first);
    }
    const std::span<SortEntry<Key>> own(entries_ + rows.start_of(part), entries_ + rows.start_of(part + 1));
    KeyRange<Key> range;
    if (pass == reading) {
      rows.for_each_piece(part, [&](Index first, Index count) {
        this->make_entries(entries_, {}, first, count);
        for (Index i = first; i < first + count; ++i) range.include(entries_[i].key);
      });
      ranges_[part] = range;
      return;
    }
    for (const KeyRange<Key>& of_segment : std::span(ranges_, rows.segments)) {
      range.include(of_segment.least);
      range.include(of_segment.greatest);
    }
    const int shift = std::max(range.bits() - widest_digit, 0);
    std::array<std::uint32_t, most_buckets + 1> places{};
    if (pass == counting) {
      for (const SortEntry<Key>& entry : own) ++places[range.distance_to(entry.key) >> shift];
      std::copy(places.begin(), places.end(), tally_of(part));
      return;
    }
    find_places(places, part);
    for (const SortEntry<Key>& entry : own) split[places[range.distance_to(entry.key) >> shift]++] = entry;
  }

 private:
  enum Pass : std::uint8_t { reading, counting, splitting, sorting, pass_count };
  /// The entries of a shorter row stay in the second cache. A tile holds only one longer row.
  static constexpr Index shortest_split = Index{1} << 17;

  [[nodiscard]] bool is_shared() const { return splits_ && this->reader.segments > 1; }
  /// The counts of a segment's buckets. After those of the last segment come the starts of the whole buckets.
  [[nodiscard]] std::uint32_t* tally_of(Index segment) const { return tallies_ + segment * (most_buckets + 1); }

  /// Where the entries of a segment go in each bucket: after those of the segments before it.
  void find_places(std::array<std::uint32_t, most_buckets + 1>& places, Index segment) const {
    std::uint32_t start = 0;
    for (Index bucket = 0; bucket <= most_buckets; ++bucket) {
      for (Index other = 0; other < this->reader.segments; ++other) {
        if (other == segment) places[bucket] = start;
        start += tally_of(other)[bucket];
      }
    }
    if (segment == 0) std::copy(places.begin(), places.end(), tally_of(this->reader.segments));
  }

  bool splits_;
  /// A row, and as much room again.
  SortEntry<Key>* entries_;
  KeyRange<Key>* ranges_;
  std::uint32_t* tallies_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
