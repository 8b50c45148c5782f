// A hash table of the numbers of things that are kept elsewhere.
#pragma once

#include <array>
#include <cstdint>
#include <sinter/core/list.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// A handful of entries, which is all that most statements have, are a plain list that needs no allocation or clearing.
class HashIndex {
 public:
  static constexpr int absent = -1;

  /// The number that was added under `key` and that `matches`, or `absent`.
  template <class Matches>
  [[nodiscard]] int find(std::uint64_t key, const Matches& matches) const {
    if (table_.empty()) {
      for (int place = listed_ - 1; place >= 0; --place) {
        if (list_[place].key == key && matches(list_[place].number)) return list_[place].number;
      }
      return absent;
    }
    for (std::size_t place = home_of(key); table_[place].number != absent; place = after(place)) {
      if (table_[place].key == key && matches(table_[place].number)) return table_[place].number;
    }
    return absent;
  }

  /// For a key that identifies its entry, such as an address, and is not just a hash.
  [[nodiscard]] int find(std::uint64_t key) const {
    return find(key, [](int /*number*/) { return true; });
  }

  void add(std::uint64_t key, int number) {
    if (listed_ == longest_list) return add_to_table({key, number});
    list_[listed_++] = {key, number};
  }

 private:
  static constexpr int longest_list = 16;

  struct Entry {
    std::uint64_t key;
    int number;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    return static_cast<std::size_t>((key ^ (key >> 32U)) * 0x9E3779B97F4A7C15U >> 36U) & (table_.size() - 1);
  }
  [[nodiscard]] std::size_t after(std::size_t place) const { return (place + 1) & (table_.size() - 1); }

  [[gnu::noinline]] void add_to_table(Entry entry) {
    if (2 * in_table_ >= table_.size()) grow();
    insert(entry);
  }

  void insert(const Entry& entry) {
    std::size_t place = home_of(entry.key);
    while (table_[place].number != absent) place = after(place);
    table_[place] = entry;
    ++in_table_;
  }

  void grow() {
    const List<Entry> kept = table_.empty() ? List<Entry>(list_.begin(), list_.end()) : std::move(table_);
    table_.assign(4 * kept.size(), {0, absent});
    in_table_ = 0;
    for (const Entry& entry : kept) {
      if (entry.number != absent) insert(entry);
    }
  }

  std::array<Entry, longest_list> list_;
  int listed_ = 0;
  /// Empty until the list is full, and then it has every entry. Its size is a power of two.
  List<Entry> table_;
  std::size_t in_table_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail
