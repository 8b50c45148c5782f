// The scoped host window that `map()` returns.
#pragma once

#include <sinter/core/rewindow.hpp>
#include <sinter/core/row_major_copy.hpp>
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
                                        (span.last - span.first) * bytes, bytes,
                                        std::is_const_v<T> ? Access::read : Access::read_write);
      data_ = reinterpret_cast<T*>(mapped_.first - span.first * bytes);
    }
    if (!window_->dense) copy_ = std::make_unique<detail::RowMajorCopy<T>>(data_, *window_);
    count(1);
  }

  Mapping(Mapping&&) noexcept = default;
  Mapping& operator=(Mapping&&) = delete;

  ~Mapping() {
    if (!window_) return;
    copy_.reset();
    mapped_ = {};
    count(-1);
  }

  /// Element 0. The others lie at `strides()` from it.
  [[nodiscard]] T* data() const {
    if (copy_) copy_->note_memory_is_lent();
    return data_;
  }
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
    T* const copy = copy_if_made();
    Index offset = 0;
    int axis = 0;
    [[maybe_unused]] const auto add = [&](auto index) {
      const Index position = position_along(axis, index);
      offset =
          copy != nullptr ? offset * shape().begin()[axis] + position : offset + position * strides().begin()[axis];
      ++axis;
    };
    (add(indices), ...);
    return (copy != nullptr ? copy : data_)[offset];
  }

  /// The elements in row-major order. If they are not one run of memory, these point into a copy, whose changes reach
  /// the storage when the mapping ends. `()` and `[]` then use the copy too, and a writable mapping refuses `data()`.
  [[nodiscard]] T* begin() const { return copy_ ? copy_->elements() : data_; }
  [[nodiscard]] T* end() const { return begin() + size(); }
  /// By position in that order, which is not checked.
  T& operator[](Index position) const {
    if (!copy_) return data_[position];
    return copy_if_made() != nullptr ? copy_if_made()[position] : data_[detail::offset_at(*window_, position)];
  }

 private:
  [[nodiscard]] T* copy_if_made() const { return copy_ ? copy_->elements_if_made() : nullptr; }

  void count(int change) const {
    window_->storage().mappings += change;
    if (!std::is_const_v<T>) window_->storage().writable_mappings += change;
  }

  [[nodiscard]] Index position_along(int axis, detail::Integer auto index) const {
    const Index extent = shape().begin()[axis];
    if (std::cmp_less(+index, -extent) || std::cmp_greater_equal(+index, extent)) {
      detail::fail<ShapeError>("map", "index {} is outside axis {} of shape {}, which has {} elements", +index, axis,
                               shape(), extent);
    }
    const auto position = static_cast<Index>(index);
    return position < 0 ? position + extent : position;
  }

  detail::Operand window_;
  detail::Mapped mapped_;
  T* data_ = nullptr;
  /// Null if the window is dense.
  std::unique_ptr<detail::RowMajorCopy<T>> copy_;
};

}  // namespace sinter::inline SINTER_ABI
