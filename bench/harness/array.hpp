// Host arrays that every contender reads and writes, so that none gains from where its data happens to lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace bench {

using Index = std::int64_t;
using Extents = std::vector<Index>;

enum class Type { f64, f32, f16, u8, i8, i16, i32, i64 };

/// How a view's axes are ordered relative to its storage. The last two need rank 4.
enum class Order { stored, transposed, to_nchw, to_nhwc };

/// A view of larger or reordered storage: a slice of the last stored axis, then a permutation.
struct Window {
  Index before = 0;
  Index after = 0;
  Index step = 1;
  Order order = Order::stored;

  bool operator==(const Window&) const = default;
};

Index product(const Extents& extents);

class Array {
 public:
  /// Describes an array. It has no storage until allocate(); copies made after that share it.
  Array(Type type, Extents shape, Window window = {});

  Type type() const { return type_; }
  const Extents& shape() const { return shape_; }
  const Extents& stored_shape() const { return stored_shape_; }
  const Window& window() const { return window_; }
  Index size() const { return product(shape_); }
  std::size_t stored_bytes() const;
  /// The bytes a pass over the array moves. The gaps of a stepped view count, as they share its cache lines.
  Index moved_bytes() const;

  void allocate();
  bool allocated() const { return storage_ != nullptr; }
  /// Fills the storage: float32 uniformly from [low, high), other types with random finite values.
  void randomize(std::uint32_t seed, float low, float high) const;
  /// Fills the storage with NaN or -1, so that an element left unwritten is noticed.
  void poison() const;

  template <class T>
  T* data() const {
    return static_cast<T*>(storage_.get());
  }
  /// The element at a row-major position of shape().
  double operator[](Index position) const;

 private:
  Index stored_position(Index position) const;

  Type type_;
  Extents shape_;
  Window window_;
  Extents stored_shape_;
  Extents strides_;
  std::shared_ptr<void> storage_;
};

}  // namespace bench
