// Makes the tables that operators give their nodes, and remembers the recent ones.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <sinter/core/float_mode.hpp>
#include <sinter/core/fork_safe_mutex.hpp>
#include <sinter/ir/taps.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline Ref<ir::Taps> new_table() {
  static std::atomic<std::uint64_t> tables_made = 0;
  Ref<ir::Taps> table = make_ref<ir::Taps>();
  table->id = ++tables_made;
  return table;
}

/// The table that `make` gives for `key`. Sharing it with a recent equal one lets a statement find its plan again.
template <class Key, class Make>
Ref<const ir::Taps> recent_table(const Key& key, const Make& make) {
  constexpr std::size_t largest_shared = std::size_t{1} << 17;
  struct Entry {
    Key key;
    Ref<const ir::Taps> table;
  };
  struct Recent {
    ForkSafeMutex mutex;
    std::array<Entry, 32> entries;
  };
  static Recent& recent = *new Recent;

  const std::lock_guard lock(recent.mutex);
  auto* found = std::find_if(recent.entries.begin(), recent.entries.end() - 1,
                             [&](const Entry& entry) { return entry.key == key; });
  if (!(found->key == key)) {
    const DefaultFloatMode mode;
    Ref<const ir::Taps> table = make(key);
    if (table->indices.size() > largest_shared) return table;
    *found = {key, std::move(table)};
  }
  std::rotate(recent.entries.begin(), found, found + 1);
  return recent.entries.front().table;
}

}  // namespace sinter::inline SINTER_ABI::detail
