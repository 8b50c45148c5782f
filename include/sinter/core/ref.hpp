// Shared ownership in one pointer, with recycled memory: expressions copy their operands on every call.
#pragma once

#include <atomic>
#include <concepts>
#include <sinter/core/list.hpp>
#include <utility>

namespace sinter::inline SINTER_ABI::detail {

/// The base of whatever a `Ref` owns. A copy starts with an owner of its own.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted& /*other*/) {}
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  // NOLINTNEXTLINE(misc-new-delete-overloads): the recycler needs the sized form of delete.
  static void* operator new(std::size_t bytes) { return Recycler::take(bytes); }
  static void operator delete(void* memory, std::size_t bytes) { Recycler::give(memory, bytes); }

  void retain() const noexcept { owners_.fetch_add(1, std::memory_order_relaxed); }
  /// As `retain`, for an object that nothing owns yet.
  void adopt() const noexcept { owners_.store(1, std::memory_order_relaxed); }

  /// If so, no other thread can reach the object.
  [[nodiscard]] bool has_one_owner() const noexcept { return owners_.load(std::memory_order_acquire) == 1; }

  [[gnu::noinline]] void release() const noexcept {
    // Most objects have one owner, and are spared the atomic write.
    if (has_one_owner() || owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 private:
  mutable std::atomic<std::size_t> owners_ = 0;
};

template <class T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) noexcept : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  /// Takes an object that has just been made.
  Ref(T* fresh, std::in_place_t /*tag*/) noexcept : object_(fresh) { object_->adopt(); }
  Ref(const Ref& other) noexcept : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.detach()) {}

  template <class U>
  requires std::convertible_to<U*, T*> Ref(Ref<U> other)
  noexcept : object_(other.detach()) {}

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  [[nodiscard]] T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  template <class>
  friend class Ref;

  T* detach() noexcept { return std::exchange(object_, nullptr); }

  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...), std::in_place);
}

}  // namespace sinter::inline SINTER_ABI::detail
