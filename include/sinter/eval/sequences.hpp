// Tensors of evenly spaced values.
#pragma once

#include <sinter/eval/factories.hpp>
#include <sinter/ops/logic.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// first + index * step in `double`, with the product rounded as NumPy rounds it.
struct Progression {
  static constexpr const char* name = "arange";
  auto operator()(auto index, auto first, auto step) const {
    // The product has this sign already. Setting it keeps the compiler from fusing the product into the sum, which
    // would put 5.6e-17 in the middle of linspace(-1, 1, 21), and on some devices only.
    return first + copysign(cast<double>(index) * step, step);
  }
};

/// `values`, which are computed in `double`, on `device`. The CPU computes them for a device that cannot.
template <Element T>
Tensor<T> sequence_on(const char* op, Device device, const Array auto& values) {
  check_support(op, backend_of(device), type_of<T>);
  const Device worker = device.supports<double>() ? device : Device::cpu();
  const Tensor<T> result = new_tensor<T>(op, values.shape(), worker);
  result.assign(values);
  return worker == device ? result : result.to(device);
}

[[noreturn]] void refuse_long_range(auto start, auto stop, auto step) {
  fail<ShapeError>("arange", "from {} to {} in steps of {} is past the limit of {} elements", start, stop, step,
                   max_elements);
}

/// How many of start, start + step, ... come before `stop`. No difference overflows.
inline Index range_length(Index start, Index stop, Index step) {
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const auto distance = [](Index a, Index b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  const std::uint64_t steps = (distance(start, stop) - 1) / distance(step, 0);
  if (steps >= max_elements) refuse_long_range(start, stop, step);
  return static_cast<Index>(steps) + 1;
}

inline Index range_length(double start, double stop, double step) {
  if (!__builtin_isfinite(start) || !__builtin_isfinite(stop) || !__builtin_isfinite(step))
    fail<ArgumentError>("arange", "start, stop and step are {}, {} and {}, but must be finite", start, stop, step);
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const double count = in_default_float_mode([&] { return __builtin_ceil((stop - start) / step); });
  if (count > max_elements) refuse_long_range(start, stop, step);
  // The quotient may have underflowed.
  return std::max<Index>(static_cast<Index>(count), 1);
}

template <Element T>
Tensor<T> integer_range(Index start, Index stop, Index step, Device device) {
  constexpr const char* op = "arange";
  const Index count = range_length(start, stop, step);
  if (count > 0) {
    // The product may wrap, here and on the device, but the sum lies between `start` and `stop`.
    const auto last = static_cast<Index>(start + static_cast<std::uint64_t>(count - 1) * step);
    checked_scalar<T>(op, start);
    checked_scalar<T>(op, last);
  }
  Tensor<T> result = new_tensor<T>(op, {count}, device);
  result.assign(cast<T>(iota(op, count) * step + start));
  return result;
}

/// Element `index` of a `linspace`, before its ends are put in.
template <class T>
struct Spaced {
  static constexpr const char* name = "linspace";
  auto operator()(auto index, auto first, auto step, auto scale) const {
    const auto value = Progression{}(index, first, step) * scale;
    if constexpr (Floating<T>) {
      return cast<T>(value);
    } else {
      return cast<T>(floor(value));
    }
  }
};

}  // namespace detail

/// start, start + step, ... up to but without `stop`, as in NumPy. Integer arguments give exact values, which an
/// integer `T` must hold. With any floating argument, the count is ceil((stop - start) / step), and it and the values
/// are computed in `double`.
template <Element T, detail::Number Start, detail::Number Stop, detail::Number Step>
Tensor<T> arange(Start start, Stop stop, Step step, Device device = default_device()) {
  using namespace detail;
  constexpr const char* op = "arange";
  if constexpr (check_operands<Takes::numbers, T, Start, Stop, Step>()) {
    using Common = std::conditional_t<Floating<Start> || Floating<Stop> || Floating<Step>, double, Index>;
    const auto first = checked_scalar<Common>(op, start);
    const auto limit = checked_scalar<Common>(op, stop);
    const auto stride = checked_scalar<Common>(op, step);
    if (stride == 0) fail<ArgumentError>(op, "the step is 0; it must be positive or negative");
    if constexpr (std::same_as<Common, Index>) {
      return integer_range<T>(first, limit, stride, device);
    } else {
      const Index count = range_length(first, limit, stride);
      return sequence_on<T>(op, device, cast<T>(call_as<double, Progression>(op, iota(op, count), first, stride)));
    }
  } else {
    return {};
  }
}

template <Element T, detail::Number Start, detail::Number Stop>
Tensor<T> arange(Start start, Stop stop, Device device = default_device()) {
  return arange<T>(start, stop, 1, device);
}

/// `count` evenly spaced values, as in NumPy. The ends are exactly `first` and `last`, and a count of 1 gives `first`.
/// The others are computed in `double`, and for an integer `T` rounded down.
template <Element T, detail::Number First, detail::Number Last>
Tensor<T> linspace(First first, Last last, Index count, Device device = default_device()) {
  using namespace detail;
  constexpr const char* op = "linspace";
  if constexpr (check_operands<Takes::numbers, T, First, Last>()) {
    const auto from = checked_scalar<double>(op, first);
    const auto to = checked_scalar<double>(op, last);
    if (count < 0) fail<ArgumentError>(op, "the count is {}, but must be 0 or more", count);
    if (!__builtin_isfinite(from) || !__builtin_isfinite(to))
      fail<ArgumentError>(op, "the ends are {} and {}, but must be finite", from, to);
    check_shape(op, {count});
    const auto index = iota(op, count);
    const auto inner = in_default_float_mode([&] {
      // Ends whose distance overflows are halved for the computation.
      const double scale = __builtin_isfinite(to - from) ? 1 : 2;
      const double step = (to / scale - from / scale) / static_cast<double>(std::max<Index>(count - 1, 1));
      return call_as<double, Spaced<T>>(op, index, from / scale, step, scale);
    });
    const auto with_last = where(index == count - 1, checked_scalar<T>(op, last), inner);
    return sequence_on<T>(op, device, where(index == 0, checked_scalar<T>(op, first), with_last));
  } else {
    return {};
  }
}

}  // namespace sinter::inline SINTER_ABI
