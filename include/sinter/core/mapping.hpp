// The scoped host window that `map()` returns.
#pragma once

#include <sinter/core/rewindow.hpp>
#include <sinter/core/strided_iterator.hpp>
#include <span>
#include <type_traits>

namespace sinter::inline SINTER_ABI {

/// Host access to a tensor or view until it is destroyed. Until then no evaluation may write that storage, and none
/// may read it unless `T` is const.
template <class T>
class Mapping {
 public:
  explicit Mapping(detail::Operand window) : window_(detail::pinned("map", std::move(window))) {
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
    count(1);
  }

  Mapping(Mapping&&) noexcept = default;
  Mapping& operator=(Mapping&&) = delete;

  ~Mapping() {
    if (!window_) return;
    if (mapped_ != nullptr) window_->backend()->unmap(window_->storage(), mapped_);
    count(-1);
  }

  /// Element 0. The others lie at `strides()` from it.
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Shape& shape() const { return window_->shape; }
  [[nodiscard]] const Strides& strides() const { return window_->strides; }
  [[nodiscard]] Index size() const { return window_->size; }

  /// The element with one index for each axis. A negative index counts from the end; one out of range is an error.
  template <detail::Integer... Indices>
  T& operator()(Indices... indices) const {
    if (sizeof...(Indices) != shape().size()) {
      detail::fail<ShapeError>("map", "{} indices were given, but shape {} needs {}", sizeof...(Indices), shape(),
                               shape().rank());
    }
    Index offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset += offset_along(axis++, indices)), ...);
    return data_[offset];
  }

  /// The elements in row-major order, at any strides.
  [[nodiscard]] detail::StridedIterator<T> begin() const { return {data_, *window_, 0}; }
  [[nodiscard]] detail::StridedIterator<T> end() const { return {data_, *window_, size()}; }
  /// By position in that order, which is not checked.
  T& operator[](Index position) const {
    return window_->dense ? data_[position] : *detail::StridedIterator<T>(data_, *window_, position);
  }

  /// The elements must be one run of memory.
  operator std::span<T>() const {
    detail::check_one_run(*window_);
    return {data_, static_cast<std::size_t>(size())};
  }
  operator std::span<const T>() const requires(!std::is_const_v<T>) { return std::span<T>(*this); }

 private:
  void count(int change) const {
    window_->storage().mappings += change;
    if (!std::is_const_v<T>) window_->storage().writable_mappings += change;
  }

  [[nodiscard]] Index offset_along(int axis, detail::Integer auto index) const {
    const Index extent = shape().begin()[axis];
    if (std::cmp_less(+index, -extent) || std::cmp_greater_equal(+index, extent)) {
      detail::fail<ShapeError>("map", "index {} is outside axis {} of shape {}, which has {} elements", +index, axis,
                               shape(), extent);
    }
    const auto position = static_cast<Index>(index);
    return (position < 0 ? position + extent : position) * strides().begin()[axis];
  }

  detail::Operand window_;
  void* mapped_ = nullptr;
  T* data_ = nullptr;
};

namespace detail {

/// The mapping of a `Tensor`, which is always dense. Its iterators are pointers, so it is a contiguous range.
template <class T>
class DenseMapping : public Mapping<T> {
 public:
  using Mapping<T>::Mapping;

  [[nodiscard]] T* begin() const { return this->data(); }
  [[nodiscard]] T* end() const { return this->data() + this->size(); }
};

}  // namespace detail

}  // namespace sinter::inline SINTER_ABI
