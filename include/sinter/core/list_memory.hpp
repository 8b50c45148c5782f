// The part of a `List` that is the same for every type of element, and so is compiled once.
#pragma once

#include <cstring>
#include <sinter/core/recycler.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Owns a block of recycled memory, which is in use from `begin_` to `end_`. It knows nothing of what lies there.
class ListMemory {
 public:
  ListMemory() = default;
  ListMemory(const ListMemory&) = delete;
  ListMemory(ListMemory&& other) noexcept : begin_(other.begin_), end_(other.end_), limit_(other.limit_) {
    other.begin_ = other.end_ = other.limit_ = nullptr;
  }
  ListMemory& operator=(const ListMemory&) = delete;
  ~ListMemory() {
    if (begin_ != nullptr) Recycler::give(begin_, block_bytes());
  }

 protected:
  [[nodiscard]] std::size_t used_bytes() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] std::size_t block_bytes() const { return static_cast<std::size_t>(limit_ - begin_); }
  [[nodiscard]] bool has_room(std::size_t bytes) const { return static_cast<std::size_t>(limit_ - end_) >= bytes; }

  void swap_blocks(ListMemory& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  /// Copies what is in use to a block with room for `bytes` more. The block at least doubles.
  [[gnu::noinline]] void grow_bytes(std::size_t bytes) {
    const std::size_t used = used_bytes();
    const std::size_t size = Recycler::usable(used + (bytes > used ? bytes : used));
    ListMemory larger;
    larger.begin_ = static_cast<std::byte*>(Recycler::take(size));
    larger.end_ = larger.begin_ + used;
    larger.limit_ = larger.begin_ + size;
    if (used != 0) std::memcpy(larger.begin_, begin_, used);
    swap_blocks(larger);
  }

  [[gnu::noinline]] void append_bytes(const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    if (!has_room(bytes)) grow_bytes(bytes);
    std::memcpy(end_, from, bytes);
    end_ += bytes;
  }

  std::byte* begin_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* limit_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail
