// A problem's arrays as Sinter's views.
#pragma once

#include <cstring>
#include <sinter/sinter.hpp>
#include <span>
#include <tuple>
#include <utility>

#include "harness/problem.hpp"

namespace bench {

/// On the CPU this is the very memory that the peers use. An array without storage becomes zeros.
template <class T>
sinter::View<T> stored_input(const Array& array, sinter::Device device) {
  const sinter::Shape shape(array.stored_shape());
  if (!array.allocated()) return sinter::zeros<T>(shape, device);
  if (device.is_cpu()) return sinter::wrap(array.data<T>(), shape);
  return sinter::from_host(std::span<const T>(array.data<T>(), array.stored_bytes() / sizeof(T)), shape, device);
}

template <class T>
sinter::View<T> stored_output(const Array& array, sinter::Device device) {
  if (device.is_cpu()) return stored_input<T>(array, device);
  // A buffer from the pool may still hold another contender's right answer.
  constexpr float unlikely = 77;
  return sinter::full<T>(sinter::Shape(array.stored_shape()), static_cast<T>(unlikely), device);
}

template <class T>
sinter::View<T> windowed(const sinter::View<T>& stored, const Window& window) {
  if (window == Window{}) return stored;
  sinter::View<T> part = sinter::slice(stored, -1, window.before, stored.shape()[-1] - window.after, window.step);
  switch (window.order) {
    case Order::transposed: return sinter::transpose(part);
    case Order::to_nchw: return sinter::to_nchw(part);
    case Order::to_nhwc: return sinter::to_nhwc(part);
    case Order::stored: break;
  }
  return part;
}

/// Brings what `stored_output` gave into the array, which on the CPU it is already.
template <class T>
void fetch_output(const sinter::View<T>& stored, const Array& array) {
  if (stored.device().is_cpu()) return;
  std::memcpy(array.data<void>(), stored.to(sinter::Device::cpu()).map().data(), array.stored_bytes());
}

/// A run whose every call builds `expression(inputs...)` and assigns it to the output, as a user's loop would.
template <class Out, class... In, class Expression>
Run assigning(const Problem& problem, sinter::Device device, Expression expression) {
  const auto inputs = [&]<std::size_t... index>(std::index_sequence<index...>) {
    return std::tuple<sinter::View<const In>...>(
        windowed(stored_input<In>(problem.inputs[index], device), problem.inputs[index].window())...);
  }
  (std::index_sequence_for<In...>{});
  const sinter::View<Out> stored = stored_output<Out>(problem.output, device);
  const sinter::View<Out> out = windowed(stored, problem.output.window());

  return {.call = [=] { out.assign(std::apply(expression, inputs)); },
          .fetch = [stored, host = problem.output] { fetch_output(stored, host); }};
}

}  // namespace bench
