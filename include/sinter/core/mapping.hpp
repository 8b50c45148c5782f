// The scoped host window that `map()` returns.
#pragma once

#include <sinter/core/window.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI {

/// Host access to a tensor or view until it is destroyed. Until then, evaluating with that storage is an error.
template <class T>
class Mapping {
 public:
  explicit Mapping(detail::Operand window) : window_(std::move(window)) {
    using Access = detail::Backend::Access;
    detail::check_has_data("map", *window_->source);
    const detail::Span span = detail::span_of(shape(), strides());
    if (window_->size != 0) {
      const Index bytes = detail::size_of(window_->type);
      mapped_ = window_->backend()->map(window_->storage(), (window_->offset + span.first) * bytes,
                                        (span.last - span.first) * bytes,
                                        std::is_const_v<T> ? Access::read : Access::read_write);
      data_ = reinterpret_cast<T*>(static_cast<std::byte*>(mapped_) - span.first * bytes);
    }
    ++window_->storage().mappings;
  }

  Mapping(Mapping&&) noexcept = default;
  Mapping& operator=(Mapping&&) = delete;

  ~Mapping() {
    if (!window_) return;
    if (mapped_ != nullptr) window_->backend()->unmap(window_->storage(), mapped_);
    --window_->storage().mappings;
  }

  /// Element 0. The others lie at `strides()` from it.
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Shape& shape() const { return window_->shape; }
  [[nodiscard]] const Strides& strides() const { return window_->strides; }
  [[nodiscard]] Index size() const { return window_->size; }

  /// The elements in row-major order. These need a dense window.
  [[nodiscard]] T* begin() const {
    if (!window_->dense) {
      detail::fail<ArgumentError>(
          "map", "a view of shape {} and strides {} is not one run of memory; use data() and strides()", shape(),
          strides());
    }
    return data_;
  }
  [[nodiscard]] T* end() const { return begin() + size(); }
  T& operator[](Index position) const { return begin()[position]; }

 private:
  detail::Operand window_;
  void* mapped_ = nullptr;
  T* data_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI
