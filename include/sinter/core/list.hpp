// The library's own `std::vector`, in recycled memory.
//
// Sinter has lists of about ninety types. For each, a `std::vector` makes the compiler instantiate and optimize some
// sixty functions, which would be a third of all that it compiles. This needs a handful.
#pragma once

#include <cstring>
#include <initializer_list>
#include <iterator>
#include <sinter/core/recycler.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI::detail {

/// Its members do what those of `std::vector` do. Its iterators are pointers, and `List<bool>` holds plain `bool`s.
template <class T>
class List {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  List() = default;
  explicit List(std::size_t count) { resize(count); }
  List(std::size_t count, const T& value) { resize(count, value); }
  List(std::initializer_list<T> values) { append(values.begin(), values.end()); }
  template <std::forward_iterator Iterator>
  List(Iterator first, Iterator last) {
    append(first, last);
  }

  List(const List& other) { append(other.begin(), other.end()); }
  List(List&& other) noexcept : begin_(other.begin_), end_(other.end_), limit_(other.limit_) {
    other.begin_ = other.end_ = other.limit_ = nullptr;
  }
  List& operator=(const List& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  List& operator=(List&& other) noexcept {
    List(static_cast<List&&>(other)).swap(*this);
    return *this;
  }
  ~List() {
    if (begin_ != nullptr) release();
  }

  [[nodiscard]] T* data() { return begin_; }
  [[nodiscard]] const T* data() const { return begin_; }
  [[nodiscard]] T* begin() { return begin_; }
  [[nodiscard]] const T* begin() const { return begin_; }
  [[nodiscard]] T* end() { return end_; }
  [[nodiscard]] const T* end() const { return end_; }
  [[nodiscard]] auto rbegin() { return std::reverse_iterator<T*>(end_); }
  [[nodiscard]] auto rbegin() const { return std::reverse_iterator<const T*>(end_); }
  [[nodiscard]] auto rend() { return std::reverse_iterator<T*>(begin_); }
  [[nodiscard]] auto rend() const { return std::reverse_iterator<const T*>(begin_); }

  T& operator[](std::size_t position) { return begin_[position]; }
  const T& operator[](std::size_t position) const { return begin_[position]; }
  [[nodiscard]] T& front() { return *begin_; }
  [[nodiscard]] const T& front() const { return *begin_; }
  [[nodiscard]] T& back() { return end_[-1]; }
  [[nodiscard]] const T& back() const { return end_[-1]; }

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] std::size_t capacity() const { return static_cast<std::size_t>(limit_ - begin_); }

  void reserve(std::size_t count) {
    if (count > capacity()) grow(count);
  }

  /// Takes a copy first, since the original may be an element that growing moves.
  void push_back(T value) {
    if (end_ == limit_) grow(size() + 1);
    ::new (static_cast<void*>(end_)) T(static_cast<T&&>(value));
    ++end_;
  }
  template <class... Arguments>
  requires std::is_constructible_v<T, Arguments...> T& emplace_back(Arguments&&... arguments) {
    push_back(T(static_cast<Arguments&&>(arguments)...));
    return end_[-1];
  }
  void pop_back() { (--end_)->~T(); }

  [[gnu::noinline]] void resize(std::size_t count) {
    reserve(count);
    for (; size() < count; ++end_) ::new (static_cast<void*>(end_)) T();
    truncate(begin_ + count);
  }
  [[gnu::noinline]] void resize(std::size_t count, T value) {
    reserve(count);
    for (; size() < count; ++end_) ::new (static_cast<void*>(end_)) T(value);
    truncate(begin_ + count);
  }
  void clear() { truncate(begin_); }

  void assign(std::size_t count, T value) {
    clear();
    resize(count, value);
  }
  template <std::forward_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    clear();
    append(first, last);
  }

  /// Adds elements from outside this list at its end.
  template <std::forward_iterator Iterator>
  [[gnu::noinline]] void append(Iterator first, Iterator last) {
    reserve(size() + static_cast<std::size_t>(last - first));
    T* to = end_;
    for (; first != last; ++first, end_ = ++to) ::new (static_cast<void*>(to)) T(*first);
  }

  T* insert(const T* place, T value) {
    const std::ptrdiff_t position = place - begin_;
    push_back(static_cast<T&&>(value));
    T last = static_cast<T&&>(end_[-1]);
    for (T* to = end_ - 1; to != begin_ + position; --to) *to = static_cast<T&&>(to[-1]);
    begin_[position] = static_cast<T&&>(last);
    return begin_ + position;
  }

  T* erase(T* place) { return erase(place, place + 1); }
  T* erase(T* first, T* last) {
    if (first == last) return first;
    T* to = first;
    while (last != end_) *to++ = static_cast<T&&>(*last++);
    truncate(to);
    return first;
  }
  template <class Predicate>
  void erase_if(Predicate is_unwanted) {
    T* to = begin_;
    for (T* from = begin_; from != end_; ++from) {
      if (is_unwanted(*from)) continue;
      if (to != from) *to = static_cast<T&&>(*from);
      ++to;
    }
    truncate(to);
  }

  void swap(List& other) noexcept {
    T* const own[] = {begin_, end_, limit_};
    begin_ = other.begin_;
    end_ = other.end_;
    limit_ = other.limit_;
    other.begin_ = own[0];
    other.end_ = own[1];
    other.limit_ = own[2];
  }

  bool operator==(const List& other) const {
    if (size() != other.size()) return false;
    for (std::size_t k = 0; k < size(); ++k) {
      if (!(begin_[k] == other.begin_[k])) return false;
    }
    return true;
  }

 private:
  void truncate(T* end) {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for (T* element = end; element != end_; ++element) element->~T();
    }
    end_ = end;
  }

  /// Makes room for at least `count` elements, and for twice as many as before.
  [[gnu::noinline]] void grow(std::size_t count) {
    const std::size_t kept = size();
    const std::size_t room = Recycler::usable(sizeof(T) * (count > 2 * kept ? count : 2 * kept)) / sizeof(T);
    T* const larger = static_cast<T*>(Recycler::take(room * sizeof(T)));
    if (begin_ != nullptr) {
      if constexpr (std::is_trivially_copyable_v<T>) {
        std::memcpy(static_cast<void*>(larger), begin_, kept * sizeof(T));
      } else {
        for (std::size_t k = 0; k < kept; ++k) ::new (static_cast<void*>(larger + k)) T(static_cast<T&&>(begin_[k]));
      }
      release();
    }
    begin_ = larger;
    end_ = larger + kept;
    limit_ = larger + room;
  }

  [[gnu::noinline]] void release() noexcept {
    truncate(begin_);
    Recycler::give(begin_, static_cast<std::size_t>(limit_ - begin_) * sizeof(T));
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail
