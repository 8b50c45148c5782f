// A small map, which is much quicker to compile than a `std::map`.
#pragma once

#include <sinter/core/list.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Adding a key moves the values.
template <class Key, class Value>
class SortedMap {
 public:
  /// Null if the key has not been added.
  [[nodiscard]] const Value* find(const Key& key) const {
    const std::size_t place = place_of(key);
    return place < entries_.size() && entries_[place].key == key ? &entries_[place].value : nullptr;
  }

  /// Adds the key if it is new.
  [[gnu::noinline]] Value& operator[](const Key& key) {
    Entry* const place = entries_.begin() + place_of(key);
    return (place != entries_.end() && place->key == key ? place : entries_.insert(place, {key, Value{}}))->value;
  }

 private:
  struct Entry {
    Key key;
    Value value;
  };

  /// How many keys are smaller.
  [[gnu::noinline]] [[nodiscard]] std::size_t place_of(const Key& key) const {
    std::size_t first = 0;
    for (std::size_t end = entries_.size(); first < end;) {
      const std::size_t middle = (first + end) / 2;
      if (entries_[middle].key < key) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }

  List<Entry> entries_;
};

}  // namespace sinter::inline SINTER_ABI::detail
