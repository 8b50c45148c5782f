// Storage on a device that runs generated kernels.
#pragma once

#include <atomic>
#include <sinter/core/storage.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Every storage of such a back end that has data is one of these.
struct Buffer : Storage {
  /// `memory` is `root` itself, or a part of it that starts `first_byte` in.
  Buffer(detail::Backend* owner, void* memory, const void* root, std::uintptr_t first_byte, Index byte_count)
      : Storage(owner, root, first_byte, byte_count), handle(memory) {}

  /// The driver's own name for it.
  void* handle;
  /// The user has seen `handle`, and may keep it or use it in other queues.
  mutable std::atomic<bool> exported = false;
};

inline void* handle_of(const Storage& storage) { return static_cast<const Buffer&>(storage).handle; }

}  // namespace sinter::inline SINTER_ABI::detail::gpu
