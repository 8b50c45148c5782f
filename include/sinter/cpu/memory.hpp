// The CPU as a device, and its memory.
#pragma once

#include <cstdlib>
#include <cstring>
#include <sinter/core/host_memory.hpp>
#include <sinter/core/pool.hpp>
#include <sinter/cpu/vector.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

class HostMemory final : public Pool::Memory {
 public:
  void* obtain(Index bytes) override {
    void* memory = nullptr;
    const bool huge = bytes >= 2 * huge_page;
    if (!may_fit_host(bytes)) return nullptr;
    if (posix_memalign(&memory, huge ? huge_page : 64, static_cast<std::size_t>(bytes)) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
    // Streaming through small pages misses the address cache on every one. A refusal costs only that.
    if (huge) madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
#endif
    return memory;
  }

  void release(void* handle) noexcept override { std::free(handle); }

 private:
  static constexpr Index huge_page = Index{2} << 20;
};

class HostBackend final : public Backend {
 public:
  HostBackend() : Backend(Kind::cpu), pool_(memory_, label, most_idle_bytes) {}

  [[nodiscard]] std::string name() const override { return label; }
  [[nodiscard]] bool supports(Type /*type*/) const override { return true; }

  [[nodiscard]] Stats stats() const override {
    Stats stats = pool_.stats();
    stats.launches = launches();
    return stats;
  }

  Ref<Storage> allocate(Index bytes) override { return make_ref<Pooled>(*this, pool_.take(bytes), bytes); }

  void write(const Storage& storage, Index offset, const void* from, Index bytes) override {
    if (bytes > 0) std::memmove(storage.host() + offset, from, static_cast<std::size_t>(bytes));
  }

  void read(const Storage& storage, Index offset, void* to, Index bytes) override {
    if (bytes > 0) std::memmove(to, storage.host() + offset, static_cast<std::size_t>(bytes));
  }

  void* map(const Storage& storage, Index offset, Index /*bytes*/, Access /*access*/) override {
    return storage.host() + offset;
  }

  void unmap(const Storage& /*storage*/, void* /*mapped*/) noexcept override {}
  void finish() override {}

 private:
  static constexpr const char* label = SINTER_AVX512 ? "CPU (AVX-512)"
                                       : SINTER_AVX2 ? "CPU (AVX2)"
                                       : SINTER_X86  ? "CPU (SSE)"
                                       : SINTER_NEON ? "CPU (NEON)"
                                                     : "CPU (no SIMD)";
  static constexpr Index most_idle_bytes = Index{1} << (sizeof(void*) == 8 ? 31 : 27);

  struct Pooled final : Storage {
    Pooled(HostBackend& owner, Pool::Block* taken, Index size)
        : Storage(&owner, nullptr, reinterpret_cast<std::uintptr_t>(taken->handle), size),
          pool(owner.pool_),
          block(taken) {}
    ~Pooled() override { pool.give(block); }

    Pool& pool;
    Pool::Block* block;
  };

  HostMemory memory_;
  Pool pool_;
};

inline Backend& backend() {
  static Backend& only = *new HostBackend;
  return only;
}

/// Where kernels get their few rows and tiles. The device's counters leave it out, as they do the stack.
inline Backend& scratch() {
  static Backend& only = *new HostBackend;
  return only;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
