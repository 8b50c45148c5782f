// What tensors, views and expressions have in common, and the evaluation they ask eval/ for.
#pragma once

#include <sinter/core/host_memory.hpp>
#include <sinter/core/window.hpp>
#include <type_traits>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

struct ArrayTag {};

/// A tensor, a view, an expression or a `Parameter`.
template <class X>
concept Array = std::is_base_of_v<ArrayTag, std::remove_cvref_t<X>>;

template <class X>
using ElementOf = typename std::remove_cvref_t<X>::value_type;

template <class X, class T>
concept ArrayOf = Array<X> && std::same_as<ElementOf<X>, T>;

/// Defined in eval/. `evaluate(x)` gives a new dense tensor of `T`, and `assign(destination, x)` writes through.
template <class T>
struct Assigner;

/// Copies the elements of a window, which may be on a computation, to host memory in row-major order.
SINTER_ENTRY void read_elements(const Operand& window, void* to);

/// A dense copy of a window on any device.
SINTER_ENTRY Operand copy_to(const Operand& window, Device device);

template <class Self, class T>
class ArrayBase : public ArrayTag {
 public:
  using value_type = T;

  [[nodiscard]] int rank() const { return self().shape().rank(); }
  /// The number of elements.
  [[nodiscard]] Index size() const { return element_count(self().shape()); }

  /// The elements in row-major order. Waits for the device.
  [[nodiscard]] std::vector<T> to_vector() const {
    // std::vector<bool> packs its bits, so those come by way of bytes.
    using Host = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
    if (size() == 0) return {};
    const Operand window = Assigner<T>::describe(self());
    check_has_data("to_vector", *window->source);
    std::vector<Host> values = host_vector<Host>("to_vector", window->shape);
    read_elements(window, values.data());
    if constexpr (std::same_as<T, bool>) {
      return with_host_memory("to_vector", window->shape, [&] { return std::vector<T>(values.begin(), values.end()); });
    } else {
      return values;
    }
  }

  /// The only element. Waits for the device.
  [[nodiscard]] T item() const {
    if (size() != 1)
      fail<ShapeError>("item", "shape {} has {} elements, but exactly 1 is needed", self().shape(), size());
    T value{};
    const Operand window = Assigner<T>::describe(self());
    check_has_data("item", *window->source);
    read_elements(window, &value);
    return value;
  }

 private:
  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace sinter::inline SINTER_ABI::detail
