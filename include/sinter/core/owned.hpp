// A `std::unique_ptr` that is quicker to compile.
#pragma once

#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail {

template <class T>
class Owned {
 public:
  Owned() = default;
  /// Takes an object that `new` has made.
  explicit Owned(T* object) : object_(object) {}
  Owned(Owned&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Owned& operator=(Owned other) noexcept {
    T* const old = object_;
    object_ = other.object_;
    other.object_ = old;
    return *this;
  }
  ~Owned() { delete object_; }

  [[nodiscard]] T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Owned<T> make_owned(Arguments&&... arguments) {
  return Owned<T>(new T(static_cast<Arguments&&>(arguments)...));
}

}  // namespace sinter::inline SINTER_ABI::detail
