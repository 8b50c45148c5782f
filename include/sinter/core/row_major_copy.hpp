// Lets a mapping whose elements are not one run of memory have plain pointers as its iterators.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <sinter/core/host_memory.hpp>
#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// How far from element 0 of `window` the one at `position` in row-major order lies.
inline Index offset_at(const Window& window, Index position) {
  Index offset = 0;
  for (int axis = window.shape.rank() - 1; axis >= 0; position /= window.shape[axis--])
    offset += position % window.shape[axis] * window.strides[axis];
  return offset;
}

/// The elements of a mapped window in row-major order, copied when they are first asked for. Unless `T` is const, those
/// that have changed are written back at the end.
template <class T>
class RowMajorCopy {
 public:
  /// `first` is element 0 of `window`. Both must outlive this.
  RowMajorCopy(T* first, const Window& window) : first_(first), window_(window) {}
  RowMajorCopy(const RowMajorCopy&) = delete;
  RowMajorCopy& operator=(const RowMajorCopy&) = delete;

  ~RowMajorCopy() {
    if constexpr (is_writable) {
      const T* const now = elements_if_made();
      if (now == nullptr) return;
      for_each_element([&](Index position, T& element) {
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): `==` would miss a change from 0 to -0.
        if (std::memcmp(now + position, now + window_.size + position, sizeof(T)) != 0) element = now[position];
      });
    }
  }

  T* elements() {
    const std::lock_guard lock(mutex_);
    if (!copy_) {
      if (has_lent_memory_) refuse_both();
      const Index count = window_.size * (is_writable ? 2 : 1);
      if (!may_fit_host(count * Index{sizeof(T)})) fail_for_host_memory("map", window_.shape);
      copy_ = with_host_memory("map", window_.shape, [&] { return std::make_unique<std::remove_const_t<T>[]>(count); });
      for_each_element([&](Index position, const T& element) { copy_[position] = element; });
      if (is_writable) std::copy_n(copy_.get(), window_.size, copy_.get() + window_.size);
      made_.store(copy_.get(), std::memory_order_release);
    }
    return copy_.get();
  }

  [[nodiscard]] T* elements_if_made() const { return made_.load(std::memory_order_acquire); }

  /// Call it before handing out a pointer to the window itself, through which writes would miss the copy.
  void note_memory_is_lent() {
    if (!is_writable || has_lent_memory_.load(std::memory_order_relaxed)) return;
    if (elements_if_made() != nullptr) refuse_both();
    has_lent_memory_ = true;
  }

 private:
  static constexpr bool is_writable = !std::is_const_v<T>;

  template <class Visit>
  void for_each_element(const Visit& visit) const {
    const Index length = window_.shape[-1];
    const Index step = window_.strides[-1];
    for (Index start = 0; start < window_.size; start += length) {
      T* const row = first_ + offset_at(window_, start);
      for (Index column = 0; column < length; ++column) visit(start + column, row[column * step]);
    }
  }

  [[noreturn]] void refuse_both() const {
    fail<ArgumentError>("map",
                        "a view of shape {} and strides {} is not one run of memory, so its iterators work on a copy; "
                        "use either those or data() on one mapping",
                        window_.shape, window_.strides);
  }

  T* first_;
  const Window& window_;
  std::mutex mutex_;
  /// If it is writable, the elements are followed by what they were.
  std::unique_ptr<std::remove_const_t<T>[]> copy_;
  std::atomic<T*> made_ = nullptr;
  std::atomic<bool> has_lent_memory_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail
