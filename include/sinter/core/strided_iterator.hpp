// An iterator over the elements of a window that is open to the host.
#pragma once

#include <compare>
#include <iterator>
#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline void check_one_run(const Window& window) {
  if (window.dense) return;
  fail<ArgumentError>("map", "a view of shape {} and strides {} is not one run of memory; use data() and strides()",
                      window.shape, window.strides);
}

/// Visits the elements in row-major order, whatever their strides. It divides only when it leaves a row.
template <class T>
class StridedIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  StridedIterator() = default;
  /// `first` is element 0 of `window`, which must outlive the iterator.
  StridedIterator(T* first, const Window& window, Index position)
      : first_(first), window_(&window), step_(window.dense ? 1 : window.strides[-1]) {
    move_to(position);
  }

  T& operator*() const { return first_[offset_]; }
  T* operator->() const { return first_ + offset_; }
  T& operator[](difference_type distance) const { return *(*this + distance); }

  /// The element's address, if the elements are one run of memory. Being a template keeps this out of `it + 1`.
  template <class U>
  requires std::convertible_to<T*, U*>
  operator U*() const {
    check_one_run(*window_);
    return first_ + offset_;
  }

  StridedIterator& operator+=(difference_type distance) {
    position_ += distance;
    if (position_ >= row_start_ && position_ < row_end_) {
      offset_ += distance * step_;
    } else {
      move_to(position_);
    }
    return *this;
  }
  StridedIterator& operator-=(difference_type distance) { return *this += -distance; }
  StridedIterator& operator++() { return *this += 1; }
  StridedIterator& operator--() { return *this -= 1; }
  StridedIterator operator++(int) { return std::exchange(*this, *this + 1); }
  StridedIterator operator--(int) { return std::exchange(*this, *this - 1); }

  friend StridedIterator operator+(StridedIterator at, difference_type distance) { return at += distance; }
  friend StridedIterator operator+(difference_type distance, StridedIterator at) { return at += distance; }
  friend StridedIterator operator-(StridedIterator at, difference_type distance) { return at -= distance; }
  friend difference_type operator-(const StridedIterator& a, const StridedIterator& b) {
    return static_cast<difference_type>(a.position_ - b.position_);
  }
  friend bool operator==(const StridedIterator& a, const StridedIterator& b) { return a.position_ == b.position_; }
  friend auto operator<=>(const StridedIterator& a, const StridedIterator& b) { return a.position_ <=> b.position_; }

 private:
  void move_to(Index position) {
    position_ = position;
    if (window_->dense) {
      // All of it is one row.
      row_end_ = window_->size;
      offset_ = position;
      return;
    }
    row_start_ = position - position % window_->shape[-1];
    row_end_ = row_start_ + window_->shape[-1];
    offset_ = 0;
    for (int axis = window_->shape.rank() - 1; axis >= 0; --axis) {
      offset_ += position % window_->shape[axis] * window_->strides[axis];
      position /= window_->shape[axis];
    }
  }

  T* first_ = nullptr;
  const Window* window_ = nullptr;
  /// The distance in memory between neighbours in a row.
  Index step_ = 1;
  /// Positions count elements in row-major order. The present one lies at `offset_` from `first_`.
  Index position_ = 0;
  Index row_start_ = 0;
  Index row_end_ = 0;
  Index offset_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail
