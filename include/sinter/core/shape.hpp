// Index, Shape, Strides and Axes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <sinter/core/error.hpp>
#include <string>
#include <utility>

namespace sinter::inline SINTER_ABI {

using Index = std::int64_t;

/// The most axes that a tensor or expression may have.
inline constexpr int max_rank = 12;

/// The most elements that a tensor or expression may have.
inline constexpr Index max_elements = Index{1} << 40;

namespace detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// A set of axes: bit k stands for axis k.
using AxisSet = std::uint32_t;

/// Up to `max_rank` integers, held in place. `Role` keeps shapes, strides and axes apart.
template <class Role>
class IndexList {
 public:
  using value_type = Index;

  constexpr IndexList() = default;

  template <Integer... Values>
  constexpr IndexList(Values... values) {
    (push_back(static_cast<Index>(values)), ...);
  }

  /// From a `std::vector`, `std::array` or `std::span` of integers.
  template <class Range>
  requires Integer<typename Range::value_type> && requires(const Range& range) { range.data(); }
  constexpr IndexList(const Range& values) : IndexList(values.begin(), values.end()) {}

  template <class Iterator>
  requires Integer<std::remove_cvref_t<decltype(*std::declval<Iterator>())>>
  constexpr IndexList(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<Index>(*first));
  }

  /// The number of entries: for a shape, its rank.
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr int rank() const { return static_cast<int>(size_); }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }

  /// A negative position counts from the end.
  constexpr Index& operator[](Index position) { return values_[checked(position)]; }
  constexpr Index operator[](Index position) const { return values_[checked(position)]; }

  constexpr Index* begin() { return values_.data(); }
  constexpr Index* end() { return values_.data() + size_; }
  [[nodiscard]] constexpr const Index* begin() const { return values_.data(); }
  [[nodiscard]] constexpr const Index* end() const { return values_.data() + size_; }

  constexpr void push_back(Index value) {
    if (size_ >= max_rank) fail<ShapeError>(Role::name, "more than {} axes were given, which is the limit", max_rank);
    values_[size_++] = value;
  }

  friend constexpr bool operator==(const IndexList& a, const IndexList& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a.values_[i] != b.values_[i]) return false;
    }
    return true;
  }

  [[gnu::cold]] friend std::string to_string(const IndexList& list) {
    std::string text = "[";
    for (const Index value : list) text.append(format(text.size() > 1 ? ", {}" : "{}", {value}));
    return text.append("]");
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const IndexList& list) {
    return out << to_string(list);
  }

 private:
  template <class R>
  friend IndexList<R> without(const IndexList<R>& list, AxisSet positions);

  [[nodiscard]] constexpr std::size_t checked(Index position) const {
    const auto index = static_cast<std::size_t>(position < 0 ? position + rank() : position);
    if (index >= size_) out_of_range(position);
    return index;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void out_of_range(Index position) const {
    fail<ShapeError>(Role::name, "{} has no entry {}", *this, position);
  }

  std::size_t size_ = 0;
  std::array<Index, max_rank> values_{};
};

struct ShapeRole {
  static constexpr const char* name = "Shape";
};
struct StridesRole {
  static constexpr const char* name = "Strides";
};
struct AxesRole {
  static constexpr const char* name = "Axes";
};

}  // namespace detail

/// The extent of each axis, outermost first.
using Shape = detail::IndexList<detail::ShapeRole>;
/// The step along each axis, in elements.
using Strides = detail::IndexList<detail::StridesRole>;
/// Axis numbers. A negative one counts from the end.
using Axes = detail::IndexList<detail::AxesRole>;

namespace detail {

constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }
constexpr bool contains(AxisSet set, int axis) { return (set & axis_bit(axis)) != 0; }
constexpr AxisSet first_axes(int count) { return axis_bit(count) - 1; }

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

constexpr Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index extent : shape) count *= extent;
  return count;
}

/// Refuses negative extents, and shapes past `max_elements`.
[[gnu::noinline]] inline void check_shape(std::string_view op, const Shape& shape) {
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 0) fail<ShapeError>(op, "shape {} has a negative extent; each must be 0 or more", shape);
    if (__builtin_mul_overflow(count, std::max<Index>(extent, 1), &count) || count > max_elements) {
      fail<ShapeError>(op, "shape {} is past the limit of {} elements", shape, max_elements);
    }
  }
}

/// Row-major strides.
[[gnu::noinline]] inline Strides dense_strides(const Shape& shape) {
  // A copy is several times as fast as the zeros that an empty list starts with.
  auto strides = std::bit_cast<Strides>(shape);
  Index step = 1;
  for (Index* stride = strides.end(); stride != strides.begin();)
    step *= std::max<Index>(std::exchange(*--stride, step), 1);
  return strides;
}

/// `axis` as a number from 0 to rank - 1.
inline int resolve_axis(std::string_view op, Index axis, const Shape& shape) {
  const int rank = shape.rank();
  if (rank == 0) fail<ShapeError>(op, "axis {} was named, but shape {} has no axes", axis, shape);
  if (axis < -rank || axis >= rank) {
    fail<ShapeError>(op, "axis {} is outside shape {}; it must be from {} to {}", axis, shape, -rank, rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline AxisSet resolve_axes(std::string_view op, const Axes& axes, const Shape& shape) {
  AxisSet set = 0;
  for (const Index given : axes) {
    const int axis = resolve_axis(op, given, shape);
    if (contains(set, axis)) fail<ShapeError>(op, "axes {} name axis {} of shape {} twice", axes, axis, shape);
    set |= axis_bit(axis);
  }
  return set;
}

/// `list` with `value` put before position `position`.
template <class Role>
IndexList<Role> inserted(IndexList<Role> list, int position, Index value) {
  list.push_back(value);
  for (int i = list.rank() - 1; i > position; --i) std::swap(list[i], list[i - 1]);
  return list;
}

template <class Role>
IndexList<Role> without(const IndexList<Role>& list, AxisSet positions) {
  IndexList<Role> rest = list;
  std::size_t kept = 0;
  for (int i = 0; i < list.rank(); ++i) {
    if (!contains(positions, i)) rest.values_[kept++] = list.values_[i];
  }
  rest.size_ = kept;
  return rest;
}

[[gnu::noinline]] inline bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  const Index* target = to.end() - from.rank();
  for (const Index extent : from) {
    if (extent != *target++ && extent != 1) return false;
  }
  return true;
}

/// NumPy's rule.
[[gnu::noinline]] inline Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int back = -std::min(a.rank(), b.rank()); back < 0; ++back) {
    if (a[back] != b[back] && a[back] != 1 && b[back] != 1) {
      fail<ShapeError>(op,
                       "shapes {} and {} do not broadcast: on axis {} the extents {} and {} must be equal, or one be 1",
                       a, b, back, a[back], b[back]);
    }
    result[back] = a[back] == 1 ? b[back] : a[back];
  }
  check_shape(op, result);
  return result;
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
