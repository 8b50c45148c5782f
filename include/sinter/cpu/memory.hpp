// The CPU's memory: for tensors, and for the scratch of kernels.
#pragma once

#include <cstdlib>
#include <sinter/core/host_memory.hpp>
#include <sinter/core/pool.hpp>
#include <sinter/cpu/processor.hpp>
#include <sinter/cpu/scratch.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Pooled buffers that are aligned to a cache line.
class HostMemory final : private Pool::Memory {
 public:
  Ref<Storage> allocate(Backend* owner, Index bytes) {
    return make_ref<Pooled>(owner, pool_, pool_.take(bytes), bytes);
  }
  [[nodiscard]] Stats stats() const { return pool_.stats(); }

 private:
  static constexpr Index huge_page = Index{2} << 20;
  static constexpr Index most_idle_bytes = Index{1} << (sizeof(void*) == 8 ? 31 : 27);

  struct Pooled final : Storage {
    Pooled(Backend* owner, Pool& from, Pool::Block* taken, Index size)
        : Storage(owner, nullptr, reinterpret_cast<std::uintptr_t>(taken->handle), size), pool(from), block(taken) {}
    ~Pooled() override { pool.give(block); }

    Pool& pool;
    Pool::Block* block;
  };

  void* obtain(Index bytes) override {
    void* memory = nullptr;
    const bool huge = bytes >= 2 * huge_page;
    if (!may_fit_host(bytes)) return nullptr;
    if (posix_memalign(&memory, huge ? huge_page : cache_line, static_cast<std::size_t>(bytes)) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
    // Streaming through small pages misses the TLB on every one. A refusal costs only speed.
    if (huge) madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
#endif
    return memory;
  }

  void release(void* handle) noexcept override { std::free(handle); }

  Pool pool_{*this, device_name(), most_idle_bytes};
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY void* Scratch::small(std::size_t bytes) {
  if (small_.size() == small_.capacity()) small_.reserve(2 * small_.size() + 32);
  bytes_ += static_cast<Index>(bytes);
  return small_.emplace_back(Recycler::take(bytes), bytes).first;
}

SINTER_ENTRY void* Scratch::with_slack(Index bytes) {
  constexpr Index largest_small = 4096;
  std::byte* data = nullptr;
  if (bytes + slack + cache_line > largest_small) {
    // A pool of its own keeps scratch out of the device's counters, as the stack is.
    static HostMemory& memory = *new HostMemory;
    data = large_.emplace_back(memory.allocate(nullptr, bytes + slack))->host();
    bytes_ += bytes + slack;
  } else {
    data = static_cast<std::byte*>(small(static_cast<std::size_t>(bytes + slack + cache_line)));
    data += -reinterpret_cast<std::uintptr_t>(data) & (cache_line - 1);
  }
  // Spare lanes are computed on and dropped. Left as they were they might be denormal, and slow.
  __builtin_memset(data + bytes, 0, slack);
  return data;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail::cpu
