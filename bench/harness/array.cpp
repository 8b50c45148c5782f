#include "harness/array.hpp"

#include <cmath>
#include <cstring>
#include <functional>
#include <new>
#include <numeric>
#include <utility>

namespace bench {
namespace {

constexpr std::align_val_t cache_line{64};
// XNNPACK may read this far past the end of an input.
constexpr std::size_t readable_margin = 16;

Index element_bytes(Type type) {
  switch (type) {
    case Type::u8:
    case Type::i8: return 1;
    case Type::f16:
    case Type::i16: return 2;
    case Type::f32:
    case Type::i32: return 4;
    case Type::f64:
    case Type::i64: break;
  }
  return 8;
}

/// For each axis of the view, the stored axis it runs along.
std::vector<std::size_t> stored_axes(Order order, std::size_t rank) {
  if (order == Order::to_nchw) return {0, 3, 1, 2};
  if (order == Order::to_nhwc) return {0, 2, 3, 1};
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (order == Order::transposed) std::swap(axes[rank - 1], axes[rank - 2]);
  return axes;
}

/// A counter-based generator (MurmurHash3's finalizer), so that a fill can be threaded and vectorized.
inline std::uint32_t random_bits(std::uint32_t counter) {
  counter = (counter ^ (counter >> 16)) * 0x85ebca6bU;
  counter = (counter ^ (counter >> 13)) * 0xc2b2ae35U;
  return counter ^ (counter >> 16);
}

template <class T, class FromBits>
void fill(T* data, std::size_t bytes, std::uint32_t seed, FromBits from_bits) {
  const auto count = static_cast<Index>(bytes / sizeof(T));
#pragma omp parallel for simd
  for (Index i = 0; i < count; ++i) data[i] = from_bits(random_bits(seed + static_cast<std::uint32_t>(i)));
}

double decode_float16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return NAN;
  const double magnitude = exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (1 << exponent);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace

Index product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies{});
}

Array::Array(Type type, Extents shape, Window window)
    : type_(type), shape_(std::move(shape)), window_(window), stored_shape_(shape_) {
  if (window_ == Window{}) return;
  const std::size_t rank = shape_.size();
  const auto axes = stored_axes(window_.order, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) stored_shape_[axes[axis]] = shape_[axis];
  stored_shape_.back() = window_.before + stored_shape_.back() * window_.step + window_.after;

  Extents stored_strides(rank, 1);
  for (std::size_t axis = rank - 1; axis > 0; --axis) {
    stored_strides[axis - 1] = stored_strides[axis] * stored_shape_[axis];
  }
  stored_strides.back() = window_.step;
  for (const std::size_t axis : axes) strides_.push_back(stored_strides[axis]);
}

std::size_t Array::stored_bytes() const { return product(stored_shape_) * element_bytes(type_); }

Index Array::moved_bytes() const { return size() * window_.step * element_bytes(type_); }

void Array::allocate() {
  storage_ = {::operator new(stored_bytes() + readable_margin, cache_line),
              [](void* memory) { ::operator delete(memory, cache_line); }};
}

void Array::randomize(std::uint32_t seed, float low, float high) const {
  if (type_ == Type::f32) {
    const float step = (high - low) * 0x1p-24F;
    fill(data<float>(), stored_bytes(), seed,
         [=](std::uint32_t bits) { return low + step * static_cast<float>(bits >> 8); });
    return;
  }
  // Whole words may run into the margin. A float16 gets an exponent that puts its magnitude in [1/8, 2).
  const std::uint32_t keep = type_ == Type::f16 ? 0x8fff8fffU : 0xffffffffU;
  const std::uint32_t set = type_ == Type::f16 ? 0x30003000U : 0U;
  fill(data<std::uint32_t>(), stored_bytes() + 3, seed, [=](std::uint32_t bits) { return (bits & keep) | set; });
}

void Array::poison() const { std::memset(storage_.get(), 0xff, stored_bytes()); }

Index Array::stored_position(Index position) const {
  Index stored = window_.before;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    stored += position % shape_[axis] * strides_[axis];
    position /= shape_[axis];
  }
  return stored;
}

double Array::operator[](Index position) const {
  const Index i = strides_.empty() ? position : stored_position(position);
  switch (type_) {
    case Type::f64: return data<double>()[i];
    case Type::f32: return data<float>()[i];
    case Type::f16: return decode_float16(data<std::uint16_t>()[i]);
    case Type::u8: return data<std::uint8_t>()[i];
    case Type::i8: return data<std::int8_t>()[i];
    case Type::i16: return data<std::int16_t>()[i];
    case Type::i32: return data<std::int32_t>()[i];
    case Type::i64: break;
  }
  return static_cast<double>(data<std::int64_t>()[i]);
}

}  // namespace bench
