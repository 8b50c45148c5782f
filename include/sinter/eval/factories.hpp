// Ways to make a tensor.
#pragma once

#include <initializer_list>
#include <numbers>
#include <sinter/eval/assigner.hpp>
#include <sinter/ops/cast.hpp>
#include <sinter/ops/maths.hpp>
#include <sinter/ops/symbols.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI {
namespace detail {

template <class Range>
using RangeValue = std::iter_value_t<decltype(std::ranges::begin(std::declval<Range&>()))>;

template <class Range>
concept HostRange = Element<RangeValue<Range>>;

template <Element T>
Tensor<T> new_tensor(const char* op, const Shape& shape, Device device) {
  return Tensor<T>(new_result(op, type_of<T>, shape, &backend_of(device)));
}

/// A tensor of `shape`, or of one axis if that is null, from the elements of a range.
template <class Range>
auto upload(Range& values, const Shape* shape, Device device) {
  using T = RangeValue<Range>;
  check_not_recording("from_host");
  const auto from_memory = [&](const void* memory, std::size_t size) {
    const auto count = static_cast<Index>(size);
    if (shape != nullptr) {
      check_shape("from_host", *shape);
      if (element_count(*shape) != count) {
        fail<ShapeError>("from_host", "{} values were given, but shape {} needs {}", count, *shape,
                         element_count(*shape));
      }
    }
    Tensor<T> result = new_tensor<T>("from_host", shape != nullptr ? *shape : Shape{count}, device);
    backend_of(device).write(operand_of(result)->storage(), 0, memory, count * size_of(type_of<T>));
    return result;
  };
  if constexpr (std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range>) {
    return from_memory(std::ranges::data(values), std::ranges::size(values));
  } else {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> copy;
    with_host_memory("from_host", shape != nullptr ? *shape : Shape{-1}, [&] {
      for (const T value : values) copy.push_back(value);
    });
    return from_memory(copy.data(), copy.size());
  }
}

/// 64 well-mixed bits for each counter: SplitMix64, whose state is a plain multiple of the counter.
struct RandomBits {
  static constexpr auto wrapped(std::uint64_t bits) { return static_cast<Index>(bits); }

  static auto fold(auto bits, int shift) { return bits ^ ((bits >> shift) & wrapped(~std::uint64_t{0} >> shift)); }

  static auto mix(auto state) {
    return fold(fold(fold(state, 30) * wrapped(0xBF58476D1CE4E5B9U), 27) * wrapped(0x94D049BB133111EBU), 31);
  }

  auto operator()(auto counter, auto stream) const { return mix(counter * wrapped(0x9E3779B97F4A7C15U) + stream); }
};

/// Evenly spaced in [0, 1), on a grid that `T` holds exactly.
template <class T>
auto unit_interval(auto bits) {
  constexpr int digits = std::same_as<T, float16> ? 11 : std::same_as<T, bfloat16> ? 8 : std::numeric_limits<T>::digits;
  using Narrow = std::conditional_t<(digits < 32), std::int32_t, Index>;
  return cast<Compute<T>>(cast<Narrow>(bits & ((Index{1} << digits) - 1))) *
         (1 / static_cast<double>(Index{1} << digits));
}

template <class T>
struct RandomUniform {
  static constexpr const char* name = "random_uniform";
  auto operator()(auto counter, auto stream) const { return unit_interval<T>(RandomBits{}(counter, stream)); }
};

/// The Box-Muller transform.
template <class T>
struct RandomNormal {
  static constexpr const char* name = "random_normal";
  auto operator()(auto counter, auto stream) const {
    const auto bits = RandomBits{}(counter, stream);
    const auto radius = sqrt(-2 * log(1 - unit_interval<Compute<T>>(bits)));
    return radius * cos(2 * std::numbers::pi * unit_interval<Compute<T>>(RandomBits::mix(bits)));
  }
};

template <class T, template <class> class Distribution>
Tensor<T> random_tensor(const char* op, const Shape& shape, std::uint64_t seed, Device device) {
  static_assert(Floating<T>, "sinter: random tensors are floating; scale one and cast<T> it for integers");
  Tensor<T> result = new_tensor<T>(op, shape, device);
  reshape(result, {result.size()}) = call_as<Index, Distribution<T>>(
      op, iota(op, result.size()), RandomBits::wrapped(seed * 0xD1342543DE82EF95U + 0x2545F4914F6CDD1DU));
  return result;
}

}  // namespace detail

template <Element T>
Tensor<T> uninitialized(const Shape& shape, Device device = default_device()) {
  return detail::new_tensor<T>("uninitialized", shape, device);
}

/// A copy of the elements of any range, as one axis. It has finished reading when it returns.
template <detail::HostRange Range>
auto from_host(Range&& values, Device device = default_device()) {
  return detail::upload(values, nullptr, device);
}

/// A copy of the elements of any range, in row-major order.
template <detail::HostRange Range>
auto from_host(Range&& values, const Shape& shape, Device device = default_device()) {
  return detail::upload(values, &shape, device);
}

template <Element T>
Tensor<T> from_host(std::initializer_list<T> values, Device device = default_device()) {
  return detail::upload(values, nullptr, device);
}

template <Element T>
Tensor<T> from_host(std::initializer_list<T> values, const Shape& shape, Device device = default_device()) {
  return detail::upload(values, &shape, device);
}

template <Element T, detail::Number Value>
Tensor<T> full(const Shape& shape, Value value, Device device = default_device()) {
  detail::check_operands<detail::Takes::anything, T, Value>();
  const T element = detail::checked_scalar<T>("full", value);
  Tensor<T> result = detail::new_tensor<T>("full", shape, device);
  result.assign(element);
  return result;
}

template <Element T>
Tensor<T> zeros(const Shape& shape, Device device = default_device()) {
  detail::check_shape("zeros", shape);
  return full<T>(shape, 0, device);
}

template <Element T>
Tensor<T> ones(const Shape& shape, Device device = default_device()) {
  detail::check_shape("ones", shape);
  return full<T>(shape, 1, device);
}

/// 0, 1, ..., count - 1. An integer `T` must hold them all.
template <Element T>
Tensor<T> arange(Index count, Device device = default_device()) {
  detail::checked_scalar<T>("arange", std::max<Index>(count, 1) - 1);
  Tensor<T> result = detail::new_tensor<T>("arange", {count}, device);
  result.assign(cast<T>(detail::iota("arange", count)));
  return result;
}

/// Uniform in [0, 1). A seed gives the same values on every device.
template <Element T>
Tensor<T> random_uniform(const Shape& shape, std::uint64_t seed, Device device = default_device()) {
  return detail::random_tensor<T, detail::RandomUniform>("random_uniform", shape, seed, device);
}

/// Normal, with mean 0 and variance 1. A seed gives the same values on every device, up to rounding.
template <Element T>
Tensor<T> random_normal(const Shape& shape, std::uint64_t seed, Device device = default_device()) {
  return detail::random_tensor<T, detail::RandomNormal>("random_normal", shape, seed, device);
}

}  // namespace sinter::inline SINTER_ABI
