// A list that needs no allocation while it is short.
#pragma once

#include <cstring>
#include <sinter/core/recycler.hpp>
#include <span>
#include <type_traits>

namespace sinter::inline SINTER_ABI::detail {

/// Holds `Inline` elements in place, and more in recycled memory. New elements are not initialized.
template <class T, std::size_t Inline>
requires std::is_trivially_copyable_v<T>
class SmallList {
 public:
  SmallList() {}  // NOLINT(modernize-use-equals-default): the union's element may have a constructor.
  SmallList(const SmallList&) = delete;
  SmallList& operator=(const SmallList&) = delete;
  ~SmallList() { release(); }

  /// Room for `count` more elements. `set_end` says how many of them were written.
  T* room_for(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) grow(count);
    return end_;
  }
  void set_end(T* end) { end_ = end; }

  void push_back(const T& value) {
    *room_for(1) = value;
    ++end_;
  }
  void pop_back() { --end_; }

  [[nodiscard]] T* begin() const { return begin_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] T& back() const { return end_[-1]; }
  T& operator[](std::size_t position) const { return begin_[position]; }
  [[nodiscard]] int size() const { return static_cast<int>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::span<const T> span() const { return {begin_, end_}; }

 private:
  [[gnu::cold, gnu::noinline]] void grow(std::size_t count) {
    const auto size = static_cast<std::size_t>(end_ - begin_);
    const std::size_t capacity = 2 * (size + count);
    auto* const larger = static_cast<T*>(Recycler::take(capacity * sizeof(T)));
    std::memcpy(static_cast<void*>(larger), begin_, size * sizeof(T));
    release();
    begin_ = larger;
    end_ = larger + size;
    limit_ = larger + capacity;
  }

  void release() {
    if (begin_ != inline_) Recycler::give(begin_, static_cast<std::size_t>(limit_ - begin_) * sizeof(T));
  }

  union {
    T inline_[Inline];
  };
  T* begin_ = inline_;
  T* end_ = inline_;
  T* limit_ = inline_ + Inline;
};

}  // namespace sinter::inline SINTER_ABI::detail
