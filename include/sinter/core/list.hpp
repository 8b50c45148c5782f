// The library's own `std::vector`, in recycled memory.
//
// Sinter has lists of about ninety types. For each, a `std::vector` makes the compiler instantiate and optimize some
// sixty functions, which would be a third of all that it compiles. This needs about ten.
#pragma once

#include <initializer_list>
#include <iterator>
#include <sinter/core/list_memory.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Its members do what those of `std::vector` do. Its iterators are pointers, and `List<bool>` holds plain `bool`s.
/// It uses casts and built-in traits where it can, since each `std::move` or `std::is_...` is one more instantiation.
template <class T>
class List : ListMemory {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  List() = default;
  // These delegate, so that the elements so far are destroyed if one throws.
  explicit List(std::size_t count) : List() { resize(count); }
  List(std::size_t count, const T& value) : List() { resize(count, value); }
  List(std::initializer_list<T> values) : List() { append(values.begin(), values.end()); }
  template <std::random_access_iterator Iterator>
  List(Iterator first, Iterator last) : List() {
    append(first, last);
  }
  List(const List& other) : List() { append(other.begin(), other.end()); }  // NOLINT(bugprone-copy-constructor-init)
  List(List&& other) noexcept = default;

  List& operator=(const List& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  List& operator=(List&& other) noexcept {
    List(static_cast<List&&>(other)).swap_blocks(*this);
    return *this;
  }
  ~List() {
    if constexpr (!__is_trivially_copyable(T)) {
      if (begin_ != end_) destroy_from(begin());
    }
  }

  [[nodiscard]] T* data() { return reinterpret_cast<T*>(begin_); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<T*>(begin_); }
  [[nodiscard]] T* begin() { return reinterpret_cast<T*>(begin_); }
  [[nodiscard]] const T* begin() const { return reinterpret_cast<T*>(begin_); }
  [[nodiscard]] T* end() { return reinterpret_cast<T*>(end_); }
  [[nodiscard]] const T* end() const { return reinterpret_cast<T*>(end_); }
  [[nodiscard]] auto rbegin() { return std::reverse_iterator(end()); }
  [[nodiscard]] auto rbegin() const { return std::reverse_iterator(end()); }
  [[nodiscard]] auto rend() { return std::reverse_iterator(begin()); }
  [[nodiscard]] auto rend() const { return std::reverse_iterator(begin()); }

  T& operator[](std::size_t position) { return reinterpret_cast<T*>(begin_)[position]; }
  const T& operator[](std::size_t position) const { return reinterpret_cast<T*>(begin_)[position]; }
  [[nodiscard]] T& front() { return *begin(); }
  [[nodiscard]] const T& front() const { return *begin(); }
  [[nodiscard]] T& back() { return end()[-1]; }
  [[nodiscard]] const T& back() const { return end()[-1]; }

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(reinterpret_cast<T*>(end_) - reinterpret_cast<T*>(begin_));
  }
  [[nodiscard]] std::size_t capacity() const { return block_bytes() / sizeof(T); }

  void reserve(std::size_t count) {
    if (count * sizeof(T) > block_bytes()) grow(count * sizeof(T) - used_bytes());
  }

  /// Takes a copy first, since the original may be an element that growing moves.
  void push_back(T value) {
    if (!has_room(sizeof(T))) grow(sizeof(T));
    ::new (static_cast<void*>(end_)) T(static_cast<T&&>(value));
    end_ += sizeof(T);
  }
  template <class... Arguments>
  requires(__is_constructible(T, Arguments...)) T& emplace_back(Arguments&&... arguments) {
    push_back(T(static_cast<Arguments&&>(arguments)...));
    return back();
  }
  void pop_back() { truncate(end() - 1); }

  [[gnu::noinline]] void resize(std::size_t count) {
    reserve(count);
    for (; size() < count; end_ += sizeof(T)) ::new (static_cast<void*>(end_)) T();
    truncate(begin() + count);
  }
  [[gnu::noinline]] void resize(std::size_t count, T value) {
    reserve(count);
    for (; size() < count; end_ += sizeof(T)) ::new (static_cast<void*>(end_)) T(value);
    truncate(begin() + count);
  }
  void clear() { truncate(begin()); }

  void assign(std::size_t count, T value) {
    clear();
    resize(count, value);
  }
  template <std::random_access_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    clear();
    append(first, last);
  }

  /// Adds elements from outside this list at its end.
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    if constexpr (__is_trivially_copyable(T) && (__is_same(Iterator, T*) || __is_same(Iterator, const T*))) {
      append_bytes(first, static_cast<std::size_t>(last - first) * sizeof(T));
    } else {
      append_each(first, last);
    }
  }

  T* insert(const T* place, T value) {
    const std::ptrdiff_t position = place - begin();
    push_back(static_cast<T&&>(value));
    T* const wanted = begin() + position;
    T last = static_cast<T&&>(back());
    for (T* to = end() - 1; to != wanted; --to) *to = static_cast<T&&>(to[-1]);
    *wanted = static_cast<T&&>(last);
    return wanted;
  }

  T* erase(T* place) { return erase(place, place + 1); }
  T* erase(T* first, T* last) {
    if (first == last) return first;
    T* to = first;
    while (last != end()) *to++ = static_cast<T&&>(*last++);
    truncate(to);
    return first;
  }
  template <class Predicate>
  void erase_if(Predicate is_unwanted) {
    T* to = begin();
    for (T& element : *this) {
      if (is_unwanted(element)) continue;
      if (to != &element) *to = static_cast<T&&>(element);
      ++to;
    }
    truncate(to);
  }

  void swap(List& other) noexcept { swap_blocks(other); }

  bool operator==(const List& other) const {
    if (used_bytes() != other.used_bytes()) return false;
    for (std::size_t k = 0; k < size(); ++k) {
      if (!((*this)[k] == other[k])) return false;
    }
    return true;
  }

 private:
  /// Makes room for `bytes` more.
  void grow(std::size_t bytes) {
    if constexpr (__is_trivially_copyable(T)) {
      grow_bytes(bytes);
    } else {
      grow_by_moving(bytes);
    }
  }

  [[gnu::noinline]] void grow_by_moving(std::size_t bytes) {
    List larger;
    larger.grow_bytes(2 * used_bytes() + bytes);
    for (T& element : *this) {
      ::new (static_cast<void*>(larger.end_)) T(static_cast<T&&>(element));
      larger.end_ += sizeof(T);
    }
    swap_blocks(larger);
  }

  template <class Iterator>
  [[gnu::noinline]] void append_each(Iterator first, Iterator last) {
    reserve(size() + static_cast<std::size_t>(last - first));
    for (; first != last; ++first, end_ += sizeof(T)) ::new (static_cast<void*>(end_)) T(*first);
  }

  void truncate(T* first_unwanted) {
    if constexpr (!__is_trivially_copyable(T)) destroy_from(first_unwanted);
    end_ = reinterpret_cast<std::byte*>(first_unwanted);
  }

  [[gnu::noinline]] void destroy_from(T* first) noexcept {
    for (T* const last = end(); first != last; ++first) first->~T();
  }
};

}  // namespace sinter::inline SINTER_ABI::detail
