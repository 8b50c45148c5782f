// Small host allocations that are reused, so that a warm evaluation does not reach the heap.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <new>
#include <sinter/core/config.hpp>
#include <utility>

namespace sinter::inline SINTER_ABI::detail {

/// Per-thread free lists, one for each power of two, each bounded in bytes. Any thread may give a block back.
class Recycler {
 public:
  [[gnu::noinline]] static void* take(std::size_t bytes) {
    if (bytes > largest) return ::operator new(bytes);
    const unsigned size_class = class_of(bytes);
    Shelf& shelf = state().shelves[size_class];
    if (shelf.first == nullptr) return ::operator new(smallest << size_class);
    Block* block = shelf.first;
    shelf.first = block->next;
    ++shelf.room;
    return block;
  }

  [[gnu::noinline]] static void give(void* memory, std::size_t bytes) noexcept {
    if (bytes > largest) return ::operator delete(memory);
    Shelf& shelf = state().shelves[class_of(bytes)];
    if (shelf.room == 0) return give_without_room(memory, bytes);
    shelf.first = new (memory) Block{shelf.first};
    --shelf.room;
  }

  /// The size of the block that `take(bytes)` gives.
  static std::size_t usable(std::size_t bytes) { return bytes > largest ? bytes : smallest << class_of(bytes); }

 private:
  static constexpr std::size_t smallest = 64;
  static constexpr std::size_t classes = 12;
  static constexpr std::size_t largest = smallest << (classes - 1);
  static constexpr std::size_t shelf_bytes = 2 * largest;

  struct Block {
    Block* next;
  };
  struct Shelf {
    Block* first;
    /// How many more blocks it may hold: none until the thread first calls `give`, or after the thread has ended.
    std::size_t room;
  };
  // Has no destructor, so it stays usable while global tensors are destroyed after the thread's own objects.
  struct State {
    std::array<Shelf, classes> shelves;
    bool opened;
  };
  struct Sweeper {
    ~Sweeper() {
      for (Shelf& shelf : state().shelves) {
        shelf.room = 0;
        while (Block* block = shelf.first) {
          shelf.first = block->next;
          ::operator delete(block);
        }
      }
    }
  };

  /// Frees the block if its shelf is full. On a thread's first call, it opens the shelves instead.
  [[gnu::noinline]] static void give_without_room(void* memory, std::size_t bytes) noexcept {
    if (std::exchange(state().opened, true)) return ::operator delete(memory);
    thread_local const Sweeper sweeper;
    for (std::size_t i = 0; i < classes; ++i) state().shelves[i].room = shelf_bytes / (smallest << i);
    give(memory, bytes);
  }

  static unsigned class_of(std::size_t bytes) {
    return bytes <= smallest ? 0 : static_cast<unsigned>(std::bit_width((bytes - 1) / smallest));
  }

  static State& state() {
    thread_local State state{};
    return state;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail
