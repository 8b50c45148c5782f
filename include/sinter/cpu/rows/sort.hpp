// Sorting and top-k. The length of the rows and k choose among four ways:
//
//   short rows           rank each key by comparing it with all the others
//   k far below n        keep only the keys that beat the k-th best so far, and sort those
//   rows that fit cache  a radix sort from the lowest digit
//   long rows            split by the highest digit, and then sort each bucket in the same way
#pragma once

#include <sinter/cpu/rows/reader.hpp>
#include <sinter/simd/sorting.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// What the four share.
template <class Key>
class OrderWork : public RowWork {
 protected:
  using Entry = SortEntry<Key>;

  OrderWork(RowReader& rows, const KeyCoding<Key>& coding)
      : RowWork(rows),
        coding_(coding),
        flip_(reader.operation.find<ir::Sort>()->order == Order::descending ? -1 : 0),
        input_(reader.input_along(0, reader.row_dim)),
        counts_(array<std::uint32_t>(2 * most_buckets)) {}
  ~OrderWork() = default;

  template <class T>
  T* array(Index count) const {
    return reader.frame.scratch.template array<T>(count);
  }

  [[nodiscard]] const std::byte* elements_of(const PerDim& place) const {
    return run_of(input_.get(), place, no_dim).data;
  }

  /// Calls `visit(keys, elements, first position, count)` for strips of the present piece of a row.
  template <class Visit>
  void for_each_strip(const PerDim& place, Index first, Index count, const Visit& visit) const {
    constexpr Index strip = 1024;
    alignas(vector_bytes) Key keys[strip];
    const std::byte* elements = elements_of(place);
    for (Index done = 0; done < count; done += strip, elements += strip * coding_.element_size) {
      coding_.encode(keys, elements, std::min(strip, count - done), flip_);
      visit(keys, elements, first + done, std::min(strip, count - done));
    }
  }

  /// Puts the entries of the present piece at their positions in `row`.
  void make_entries(Entry* row, const PerDim& place, Index first, Index count) const {
    const Index size = coding_.element_size;
    for_each_strip(place, first, count, [=](const Key* keys, const std::byte* elements, Index start, Index length) {
      for (Index i = 0; i < length; ++i) row[start + i] = {keys[i], tag_of(start + i, elements + i * size, size)};
    });
  }

  void sort_and_write(Entry* entries, Entry* spare, Index count, const PerDim& place, Index first) const {
    if (first < reader.result_length) write(sort_entries(entries, spare, count, counts_), count, place, first);
  }

  /// Writes the wanted ones of entries that belong at `first` and after in the results.
  [[gnu::noinline]] void write(const Entry* sorted, Index count, const PerDim& place, Index first) const {
    count = std::min(count, reader.result_length - first);
    const Strided positions = reader.result(0).row(place);
    for (Index i = 0; positions.data != nullptr && i < count; ++i) positions.set(first + i, sorted[i].position());
    if (const Strided values = reader.result(1).row(place); values.data != nullptr)
      coding_.decode(values.at(first), values.stride, sorted, count, flip_);
  }

  const KeyCoding<Key>& coding_;
  const Key flip_;
  Step& input_;

 private:
  std::uint32_t* counts_;
};

template <class Key>
class RankingWork final : public OrderWork<Key> {
 public:
  RankingWork(RowReader& rows, const KeyCoding<Key>& coding)
      : OrderWork<Key>(rows, coding),
        batch_dim_(rows.row_dim == 2 ? 1 : 2),
        keys_(this->template array<Key>(rows.frame.geometry.extents.capacity[batch_dim_] * rows.length + pack_size)) {}

  void compute() override {
    const RowReader& rows = this->reader;
    const Index row_bytes = rows.length * this->coding_.element_size;
    // Rows that lie end to end become keys in one go.
    PerDim runs = rows.row_counts();
    const Index together = this->input_.tile.strides[batch_dim_] == row_bytes ? std::exchange(runs[batch_dim_], 1) : 1;
    for_each_place(runs, [&](const PerDim& place) {
      const std::byte* const elements = this->elements_of(place);
      this->coding_.encode(keys_, elements, together * rows.length, this->flip_);
      switch (this->coding_.element_size) {
        case 1: return rank_rows<std::uint8_t>(elements, place, together);
        case 2: return rank_rows<std::uint16_t>(elements, place, together);
        default: return rank_rows<std::make_unsigned_t<Key>>(elements, place, together);
      }
    });
  }

 private:
  template <class Bits>
  [[gnu::noinline]] void rank_rows(const std::byte* elements, const PerDim& place, Index count) const {
    const RowReader& rows = this->reader;
    const Index length = rows.length;
    const Index wanted = rows.result_length;
    Strided positions = rows.result(0).row(place);
    Strided values = rows.result(1).row(place);
    Key ranks[most_ranked<Key>];
    Key order[most_ranked<Key>];
    for (Index row = 0; row < count; ++row, elements += length * Index{sizeof(Bits)}) {
      rank_keys(ranks, keys_ + row * length, length);
      for (Index i = 0; i < length; ++i) order[ranks[i]] = static_cast<Key>(i);
      if (positions.data != nullptr) {
        const Strided to{positions.data + row * rows.result(0).strides[batch_dim_], positions.stride};
        for (Index i = 0; i < wanted; ++i) to.set(i, Index{order[i]});
      }
      if (values.data != nullptr) {
        const Strided to{values.data + row * rows.result(1).strides[batch_dim_], values.stride};
        for (Index i = 0; i < wanted; ++i) to.set(i, load_vector<Bits>(elements + order[i] * Index{sizeof(Bits)}));
      }
    }
  }

  int batch_dim_;
  Key* keys_;
};

template <class Key>
class TopKWork final : public OrderWork<Key> {
 public:
  TopKWork(RowReader& rows, const KeyCoding<Key>& coding, const RowWork* first)
      : OrderWork<Key>(rows, coding),
        k_(rows.result_length),
        most_kept_(k_ + k_ / 8),
        most_held_(2 * k_ + 4 * pack_size),
        is_shared_(rows.segments > 1 && 8 * rows.segments * k_ <= rows.length),
        keys_(this->template array<Key>(most_held_ + pack_size)),
        tags_(this->template array<Tag>(most_held_ + pack_size)),
        entries_(this->template array<SortEntry<Key>>(std::max(2 * most_kept_, most_ranked<Key>))),
        segment_keys_(this->shared_array(first, &TopKWork::segment_keys_, is_shared_ ? rows.segments * k_ : 0)),
        segment_tags_(this->shared_array(first, &TopKWork::segment_tags_, is_shared_ ? rows.segments * k_ : 0)),
        segment_counts_(this->shared_array(first, &TopKWork::segment_counts_, rows.segments)) {}

  void compute() override {
    for_each_place(this->reader.row_counts(), [&](const PerDim& place) {
      start();
      this->reader.for_each_piece([&](Index first, Index count) { sift(place, first, count); });
      finish(place);
    });
  }

  /// Each segment's best, and then the best of those.
  [[nodiscard]] int passes() const override { return is_shared_ ? 2 : 0; }
  [[nodiscard]] Index parts(int pass) const override { return pass == 0 ? this->reader.segments : 1; }

  void compute_part(int pass, Index segment) override {
    start();
    if (pass == 0) {
      this->reader.for_each_piece(segment, [&](Index first, Index count) { sift({}, first, count); });
      prune(k_);
      segment_counts_[segment] = held_;
      std::copy_n(keys_, held_, segment_keys_ + segment * k_);
      std::copy_n(tags_, held_, segment_tags_ + segment * k_);
      return;
    }
    for (segment = 0; segment < this->reader.segments; ++segment) {
      std::copy_n(segment_keys_ + segment * k_, segment_counts_[segment], keys_ + held_);
      std::copy_n(segment_tags_ + segment * k_, segment_counts_[segment], tags_ + held_);
      held_ += segment_counts_[segment];
      prune(k_);
    }
    finish({});
  }

 private:
  void start() {
    held_ = 0;
    bound_ = std::numeric_limits<Key>::max();
  }

  void prune(Index most) {
    if (held_ <= most) return;
    const Cutoff<Key> cutoff = find_cutoff(keys_, held_, k_, most);
    held_ = keep_least(keys_, tags_, held_, cutoff);
    // A later key that only ties would come after those that are held.
    bound_ = std::min<Key>(bound_, std::max<Key>(cutoff.bound, std::numeric_limits<Key>::min() + 1) - 1);
  }

  [[gnu::noinline]] void sift(const PerDim& place, Index first, Index count) {
    const Index size = this->coding_.element_size;
    this->for_each_strip(
        place, first, count, [&](const Key* keys, const std::byte* elements, Index start, Index length) {
          if (held_ == 0 && length >= 2 * whole_packs(2 * k_)) bound_ = estimate_bound(keys, length, k_, keys_);
          for (Index pack = 0; pack < length; pack += pack_size) {
            const Key bound = bound_;
            const auto least = [](auto a, auto b) { return smaller(a, b); };
            if (pack + pack_size <= length && !any_lane(fold_parts(load_pack(keys + pack), least) <= bound)) continue;
            Key* const held_keys = keys_;
            Tag* const held_tags = tags_;
            Index held = held_;
            for (Index i = pack, end = std::min(pack + pack_size, length); i < end; ++i) {
              held_keys[held] = keys[i];
              held_tags[held] = tag_of(start + i, elements + i * size, size);
              held += keys[i] <= bound ? 1 : 0;
            }
            if ((held_ = held) >= most_held_) prune(most_kept_);
          }
        });
  }

  void finish(const PerDim& place) {
    if (held_ > most_ranked<Key> / 2) prune(most_kept_);
    if (held_ > most_ranked<Key>) {
      for (Index i = 0; i < held_; ++i) entries_[i] = {keys_[i], tags_[i]};
      return this->sort_and_write(entries_, entries_ + most_kept_, held_, place, 0);
    }
    Key ranks[most_ranked<Key>];
    rank_keys(ranks, keys_, held_);
    for (Index i = 0; i < held_; ++i) entries_[ranks[i]] = {keys_[i], tags_[i]};
    this->write(entries_, held_, place, 0);
  }

  Index k_;
  /// The most candidates after pruning, and before.
  Index most_kept_;
  Index most_held_;
  bool is_shared_;
  /// The candidates, in the order of their positions. No key above `bound_` can join them.
  Key* keys_;
  Tag* tags_;
  Index held_ = 0;
  Key bound_ = 0;
  SortEntry<Key>* entries_;
  Key* segment_keys_;
  Tag* segment_tags_;
  Index* segment_counts_;
};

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

template <class Key>
RowWork& make_sort_work(RowReader& rows, const KeyCoding<Key>& coding, const RowWork* first) {
  Scratch& scratch = rows.frame.scratch;
  if (rows.length <= most_ranked<Key>) return scratch.make<RankingWork<Key>>(rows, coding);
  if (4 * rows.result_length <= rows.length) return scratch.make<TopKWork<Key>>(rows, coding, first);
  return scratch.make<RadixSortWork<Key>>(rows, coding, first);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
