// What tensors need from a device, whichever it is.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinter/core/element.hpp>
#include <sinter/core/storage.hpp>
#include <string>

namespace sinter::inline SINTER_ABI {

/// What a device has done since the program started.
struct Stats {
  /// Kernels built from source.
  std::uint64_t compilations = 0;
  /// Kernels run. A fused pass on the CPU counts as one.
  std::uint64_t launches = 0;
  /// Buffers that the pool could not supply.
  std::uint64_t allocations = 0;
  /// Kernels loaded from the disk cache.
  std::uint64_t disk_cache_hits = 0;
  /// Bytes that tensors and temporaries hold now, and the most they have held.
  std::uint64_t bytes_in_use = 0;
  std::uint64_t peak_bytes_in_use = 0;
  /// Bytes that the pool holds for reuse.
  std::uint64_t bytes_pooled = 0;
};

namespace detail {

/// One device. Every member may be called from any thread. A back end is never destroyed, so that global tensors
/// may outlive everything else. Offsets and sizes are in bytes, and sizes may be 0.
class Backend {
 public:
  enum class Kind : std::uint8_t { cpu, opencl };
  enum class Access : std::uint8_t { read, read_write };

  explicit Backend(Kind kind) : kind_(kind) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Stats stats() const = 0;
  [[nodiscard]] virtual bool supports(Type type) const = 0;

  /// Throws a `DeviceError` that gives the sizes if there is no room, even with the pool emptied.
  virtual Ref<Storage> allocate(Index bytes) = 0;
  /// Both are ordered after all earlier work, and have finished with the host memory when they return.
  virtual void write(const Storage& storage, Index offset, const void* from, Index bytes) = 0;
  virtual void read(const Storage& storage, Index offset, void* to, Index bytes) = 0;
  /// Waits for earlier work, and gives the host address of the byte at `offset`.
  virtual void* map(const Storage& storage, Index offset, Index bytes, Access access) = 0;
  virtual void unmap(const Storage& storage, void* mapped) noexcept = 0;
  virtual void finish() = 0;

  void count_launch() { launches_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t launches() const { return launches_.load(std::memory_order_relaxed); }

 protected:
  ~Backend() = default;

 private:
  Kind kind_;
  std::atomic<std::uint64_t> launches_ = 0;
};

/// Work that has been compiled.
struct Executable : Counted {
  /// Takes the memory that a run would otherwise take as it needs it. After this, runs allocate nothing.
  virtual void reserve() {}
  virtual void run() = 0;
};

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
