// Copies of resampling tables on a device. The recent ones are kept, so that a new plan need not send them again.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <sinter/core/backend.hpp>
#include <sinter/ir/taps.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Any thread may call any member.
class TapTables {
 public:
  explicit TapTables(detail::Backend& device) : device_(device) {}

  /// The indices or the weights of `taps`. `type` is that of the weights, or `Type::i32`.
  Ref<Storage> get(const ir::Taps& taps, Type type) {
    const std::lock_guard lock(mutex_);
    auto found = std::find_if(tables_.begin(), tables_.end(),
                              [&](const Table& old) { return old.storage && old.id == taps.id && old.type == type; });
    if (found == tables_.end()) {
      const Index bytes = (type == Type::i32 ? std::ssize(taps.indices) : std::ssize(taps.weights)) * size_of(type);
      const void* host = type == Type::i32   ? static_cast<const void*>(taps.indices.data())
                         : type == Type::f32 ? static_cast<const void*>(taps.float_weights.data())
                                             : taps.weights.data();
      Ref<Storage> storage = device_.allocate(bytes);
      device_.write(*storage, 0, host, bytes);
      if (bytes > largest_kept_table) return storage;
      *--found = {taps.id, type, std::move(storage)};
    }
    std::rotate(tables_.begin(), found, found + 1);
    return tables_.front().storage;
  }

 private:
  static constexpr Index largest_kept_table = Index{1} << 19;

  struct Table {
    std::uint64_t id = 0;
    Type type = Type::i32;
    Ref<Storage> storage;
  };

  detail::Backend& device_;
  std::mutex mutex_;
  /// The most recently used first.
  std::array<Table, 64> tables_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu
