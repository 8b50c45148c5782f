// The memory of one thread's work on one kernel.
#pragma once

#include <sinter/core/storage.hpp>
#include <sinter/cpu/loops/elements.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Hands out memory, and frees all of it at once. It runs no destructors, so a kernel can be thrown away even after the
/// plug-in that compiled its steps has been unloaded.
class Scratch {
 public:
  /// The bytes that a loop may read or write past the end of an array: four packs of floats.
  static constexpr Index slack = 4 * pack_size * sizeof(float);

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    for (const auto& [memory, bytes] : small_) Recycler::give(memory, bytes);
  }

  /// Not initialized, aligned to a cache line, and followed by `slack`.
  template <class T = std::byte>
  T* array(Index count) {
    return static_cast<T*>(with_slack(count * Index{sizeof(T)}));
  }

  template <class T, class... Arguments>
  requires std::is_trivially_destructible_v<T> T& make(Arguments&&... arguments) {
    return *new (small(sizeof(T))) T(std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  // Defined in cpu/memory.hpp.
  SINTER_ENTRY void* with_slack(Index bytes);
  SINTER_ENTRY void* small(std::size_t bytes);

  List<std::pair<void*, std::size_t>> small_;
  List<Ref<Storage>> large_;
  Index bytes_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
