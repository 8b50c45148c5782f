// What an operand can read from, and the kind that is memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <sinter/core/ref.hpp>
#include <sinter/core/shape.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Backend;

/// Memory, a `Parameter`'s value, or a computation that has not run.
struct Source : Counted {
  enum class Kind : std::uint8_t { storage, parameter, node };

  Source(Kind source_kind, Backend* owner) : kind(source_kind), backend(owner) {}

  Kind kind;
  /// False inside `validate`, where there are only shapes.
  bool has_data = true;
  /// The longest chain of computations below this one.
  int depth = 0;
  /// Null for what can be computed on any device, such as a constant.
  Backend* backend;
};

/// A run of bytes on a device. Back ends derive from it, and free or pool the memory in their destructor.
struct Storage : Source {
  Storage(Backend* owner, const void* address_space, std::uintptr_t first_byte, Index byte_count)
      : Source(Kind::storage, owner), space(address_space), origin(first_byte), bytes(byte_count) {}

  /// The memory itself, on the CPU only.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): `origin` was a pointer.
  [[nodiscard]] std::byte* host() const { return reinterpret_cast<std::byte*>(origin); }

  /// Two storages share memory exactly where `space` is equal and the ranges [origin, origin + bytes) meet. On the CPU
  /// `space` is null and `origin` the address; on a GPU they are the root buffer and the offset in it.
  const void* space;
  std::uintptr_t origin;
  Index bytes;
  /// Its misalignment: how many elements it starts past an address that is aligned for every vector. It is 1, which
  /// rules out vector loads, if that is no whole number.
  std::uint32_t skew = 0;
  /// How many `map()` windows are open, and how many of those the host may write through.
  mutable std::atomic<int> mappings = 0;
  mutable std::atomic<int> writable_mappings = 0;
};

/// Host memory that belongs to someone else, and lives at least as long as `Owner` does.
template <class Owner>
struct BorrowedStorage : Storage {
  BorrowedStorage(Backend* cpu, const void* memory, Index byte_count, Owner kept)
      : Storage(cpu, nullptr, reinterpret_cast<std::uintptr_t>(memory), byte_count), owner(std::move(kept)) {}

  Owner owner;
};

}  // namespace sinter::inline SINTER_ABI::detail
