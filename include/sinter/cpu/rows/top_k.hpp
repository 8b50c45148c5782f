// Finds the first k of a much longer row. It holds candidates in the order of their positions, and a bound that a key
// must meet to join them. When they fill their buffer, all but about k are dropped and the bound falls, so most keys
// are compared once, a pack at a time.
#pragma once

#include <sinter/cpu/rows/order_work.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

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
        entries_(this->template array<SortEntry<Key>>(std::max(2 * most_kept_, most_ranked_anywhere))),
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
    const Cutoff<Key> cutoff = find_cutoff<Key>(keys_, held_, k_, most);
    held_ = keep_least(keys_, tags_, held_, cutoff);
    // A later key that only ties would come after those that are held.
    bound_ = std::min<Key>(bound_, std::max<Key>(cutoff.bound, std::numeric_limits<Key>::min() + 1) - 1);
  }

  [[gnu::noinline]] void sift(const PerDim& place, Index first, Index count) {
    const Index size = this->coding_.element_size;
    this->for_each_strip(place, first, count,
                         [&](const Key* keys, const std::byte* elements, Index start, Index length) {
                           if (held_ == 0 && length >= 2 * whole_packs(2 * k_))
                             bound_ = estimate_bound<Key>(keys, length, k_, keys_);
                           for (Index pack = 0; pack < length; pack += pack_size) {
                             const Key bound = bound_;
                             pack = skip_larger<Key>(keys, pack, length, bound);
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
    if (held_ > most_ranked<Key>.chosen() / 2) prune(most_kept_);
    if (held_ > most_ranked<Key>.chosen()) {
      for (Index i = 0; i < held_; ++i) entries_[i] = {keys_[i], tags_[i]};
      return this->sort_and_write(entries_, entries_ + most_kept_, held_, place, 0);
    }
    Key ranks[most_ranked_anywhere];
    rank_keys<Key>(ranks, keys_, held_);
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

}  // namespace sinter::inline SINTER_ABI::detail::cpu
