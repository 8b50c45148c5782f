// The bounded pool that every back end takes its buffers from.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <sinter/core/backend.hpp>
#include <sinter/core/fork_safe_mutex.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Keeps freed buffers for reuse, dropping the longest unused first. Any thread may call any member.
class Pool {
 public:
  /// Where buffers come from. What a handle points to is the back end's business.
  class Memory {
   public:
    /// Null when there is no room.
    virtual void* obtain(Index bytes) = 0;
    virtual void release(void* handle) noexcept = 0;

   protected:
    ~Memory() = default;
  };

  class Block {
   public:
    void* handle = nullptr;
    /// At least what was asked for, and a multiple of 64.
    Index bytes = 0;

   private:
    friend Pool;
    struct Links {
      Block* newer = nullptr;
      Block* older = nullptr;
    };
    Links by_age_;
    Links by_size_;
  };

  /// Idle buffers never total more than `ceiling` bytes. No size is rounded up past `largest_buffer`.
  Pool(Memory& memory, std::string device_name, Index ceiling, Index largest_buffer = unlimited)
      : memory_(memory), device_name_(std::move(device_name)), ceiling_(ceiling), largest_(largest_buffer) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { trim(); }

  /// Throws a `DeviceError` if there is no room even after freeing every idle buffer.
  [[gnu::noinline]] Block* take(Index bytes) {
    if (bytes > largest_ / granule * granule) {
      fail<DeviceError>("allocate", "'{}' is out of memory: {} bytes were asked for, but one buffer holds at most {}",
                        device_name_, bytes, largest_ / granule * granule);
    }
    const Index size = std::min(size_class(bytes), largest_ / granule * granule);
    {
      const std::lock_guard lock(mutex_);
      for (Block* block = shelf(size).newest; block != nullptr; block = block->by_size_.older) {
        if (block->bytes != size) continue;
        remove_idle(block);
        count_in_use(size);
        return block;
      }
    }
    return take_fresh(bytes, size);
  }

  /// Keeps the buffer for a later `take`, if it fits the bound.
  [[gnu::noinline]] void give(Block* block) noexcept {
    if (block->bytes > ceiling_) return discard(block);
    const std::lock_guard lock(mutex_);
    in_use_ -= block->bytes;
    idle_bytes_ += block->bytes;
    ++idle_count_;
    idle_.push(block, &Block::by_age_);
    shelf(block->bytes).push(block, &Block::by_size_);
    const Index bound = std::min(ceiling_, std::max(always_allowed, peaks_allowed * peak_));
    while (idle_bytes_ > bound || idle_count_ > most_idle_buffers) free_oldest();
  }

  /// Frees the buffer at once: for one that someone else may still use.
  void discard(Block* block) noexcept {
    const std::lock_guard lock(mutex_);
    in_use_ -= block->bytes;
    destroy(block);
  }

  /// Frees every idle buffer.
  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    while (idle_count_ != 0) free_oldest();
  }

  /// The counters of allocations and bytes. The others are 0.
  [[nodiscard]] Stats stats() const {
    const std::lock_guard lock(mutex_);
    return {.allocations = allocations_,
            .bytes_in_use = static_cast<std::uint64_t>(in_use_),
            .peak_bytes_in_use = static_cast<std::uint64_t>(peak_),
            .bytes_pooled = static_cast<std::uint64_t>(idle_bytes_)};
  }

  /// Four sizes to each doubling below 1 MiB, and from there 128, which wastes under 0.8%.
  static constexpr Index size_class(Index bytes) {
    const auto octave = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    const Index step = std::max(granule, octave / (octave < (1 << 20) ? 4 : 128));
    return std::max(granule, (bytes + step - 1) & -step);
  }

 private:
  static constexpr Index unlimited = Index{1} << 62;
  static constexpr Index granule = 64;
  // The bound follows the program's own peak, so one that needs little does not hoard a large machine's memory.
  static constexpr Index always_allowed = Index{64} << 20;
  static constexpr Index peaks_allowed = 4;
  static constexpr Index most_idle_buffers = 4096;

  struct Chain {
    void push(Block* block, Block::Links Block::*links) {
      block->*links = {.newer = nullptr, .older = newest};
      (newest != nullptr ? (newest->*links).newer : oldest) = block;
      newest = block;
    }

    void remove(Block* block, Block::Links Block::*links) {
      const auto [newer, older] = block->*links;
      (newer != nullptr ? (newer->*links).older : newest) = older;
      (older != nullptr ? (older->*links).newer : oldest) = newer;
    }

    Block* newest = nullptr;
    Block* oldest = nullptr;
  };

  Chain& shelf(Index size) { return shelves_[static_cast<std::uint64_t>(size / granule) % shelves_.size()]; }

  [[gnu::cold]] Block* take_fresh(Index bytes, Index size) {
    Block block;
    block.bytes = size;
    block.handle = memory_.obtain(size);
    if (block.handle == nullptr) {
      trim();
      block.handle = memory_.obtain(size);
    }
    const std::lock_guard lock(mutex_);
    if (block.handle == nullptr) {
      fail<DeviceError>("allocate", "'{}' is out of memory: {} bytes were asked for, with {} in use and none pooled",
                        device_name_, bytes, in_use_);
    }
    ++allocations_;
    count_in_use(size);
    return new Block(block);
  }

  void count_in_use(Index size) {
    in_use_ += size;
    peak_ = std::max(peak_, in_use_);
  }

  void remove_idle(Block* block) {
    idle_.remove(block, &Block::by_age_);
    shelf(block->bytes).remove(block, &Block::by_size_);
    idle_bytes_ -= block->bytes;
    --idle_count_;
  }

  void free_oldest() {
    Block* block = idle_.oldest;
    remove_idle(block);
    destroy(block);
  }

  void destroy(Block* block) {
    memory_.release(block->handle);
    delete block;
  }

  Memory& memory_;
  const std::string device_name_;
  const Index ceiling_;
  const Index largest_;

  mutable ForkSafeMutex mutex_;
  Chain idle_;
  // A prime count spreads the sizes, which are small multiples of powers of two.
  std::array<Chain, 251> shelves_;
  Index idle_bytes_ = 0;
  Index idle_count_ = 0;
  Index in_use_ = 0;
  Index peak_ = 0;
  std::uint64_t allocations_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail
