// Tensor and View.
#pragma once

#include <sinter/core/array.hpp>
#include <sinter/core/mapping.hpp>

namespace sinter::inline SINTER_ABI {

template <Element T>
class Tensor;

namespace detail {

struct StoredTag {};

/// A tensor or a view.
template <class X>
concept Stored = Array<X> && std::is_base_of_v<StoredTag, std::remove_cvref_t<X>>;

/// `T` is const where the elements may only be read.
template <class Self, class T>
class StoredBase : public ArrayBase<Self, std::remove_const_t<T>>, public StoredTag {
  using Value = std::remove_const_t<T>;

 public:
  using element_type = T;

  [[nodiscard]] const Shape& shape() const { return window_ ? window_->shape : unbound_shape; }
  [[nodiscard]] const Strides& strides() const { return operand_of(*this)->strides; }
  [[nodiscard]] Device device() const {
    Backend* backend = operand_of(*this)->backend();
    return backend != nullptr ? device_of(*backend) : default_device();
  }

  /// A dense copy.
  [[nodiscard]] Tensor<Value> clone() const { return Tensor<Value>(copy_to(operand_of(*this), device())); }
  /// A dense copy on `target`, even where that is this device.
  [[nodiscard]] Tensor<Value> to(Device target) const { return Tensor<Value>(copy_to(operand_of(*this), target)); }
  /// Waits for the device and opens the elements to the host. Copies nothing on the CPU or on unified memory.
  [[nodiscard]] Mapping<T> map() const { return Mapping<T>(operand_of(*this)); }

  /// Writes a tensor, view, expression or scalar through to the storage, broadcasting it to this shape.
  template <class X>
  requires(Array<X> || Number<X>) void assign(X&& x) const {
    static_assert(!std::is_const_v<T>, "sinter: a View<const T> cannot be written; take a View<T> for an output");
    Assigner<Value>::assign(operand_of(*this), std::forward<X>(x));
  }

  friend const Operand& operand_of(const StoredBase& x) {
    if (!x.window_)
      fail<ArgumentError>("Tensor", "it is default-constructed or moved from; assign a value to it first");
    return x.window_;
  }

 protected:
  StoredBase() = default;
  explicit StoredBase(Operand window) : window_(std::move(window)) {}
  void rebind(Operand window) { window_ = std::move(window); }

 private:
  static constexpr Shape unbound_shape{0};
  Operand window_;
};

}  // namespace detail

/// A shared handle to dense row-major storage. Copying the handle shares the elements; `clone()` copies them.
template <Element T>
class Tensor : public detail::StoredBase<Tensor<T>, T> {
  using Base = detail::StoredBase<Tensor<T>, T>;

 public:
  /// No storage yet, and shape [0].
  Tensor() = default;
  explicit Tensor(detail::Operand window) : Base(std::move(window)) {}

  /// Evaluates an expression, or copies a view. A change of floating type must be spelled out.
  template <detail::Array X>
  requires(!std::same_as<std::remove_cvref_t<X>, Tensor>) explicit(!detail::ArrayOf<X, T>) Tensor(X&& x)
      : Base(detail::Assigner<T>::evaluate(std::forward<X>(x))) {}

  /// Evaluates into new storage and rebinds: other handles keep the old values.
  template <detail::Array X>
  requires(!std::same_as<std::remove_cvref_t<X>, Tensor>) Tensor& operator=(X&& x) & {
    this->rebind(detail::Assigner<T>::evaluate(std::forward<X>(x)));
    return *this;
  }
};

/// A strided window that keeps its storage alive: the type for output parameters.
template <class T>
class View : public detail::StoredBase<View<T>, T> {
  static_assert(Element<T>, "sinter: a View holds one of Sinter's element types");
  using Base = detail::StoredBase<View<T>, T>;

 public:
  explicit View(detail::Operand window) : Base(std::move(window)) {}
  View(const Tensor<T>& tensor) : Base(operand_of(tensor)) {}
  View(const View&) = default;
  View(View&&) noexcept = default;
  ~View() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): these write elements.
  /// On a temporary, as in `slice(...) = expr`, writes through.
  template <class X>
  requires(detail::Array<X> || detail::Number<X>) void operator=(X&& x) && { this->assign(std::forward<X>(x)); }
  void operator=(const View& x) && { this->assign(x); }

  template <class X>
  requires(detail::Array<X> || detail::Number<X>) void operator=(X&& /*x*/) & {
    static_assert(sizeof(X) == 0, "sinter: `view = x` on a named View could rebind or write; write `view.assign(x)`");
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
};

/// A window that only reads: the type for input parameters. It takes an expression by evaluating it.
template <class T>
class View<const T> : public detail::StoredBase<View<const T>, const T> {
  static_assert(Element<T>, "sinter: a View holds one of Sinter's element types");
  using Base = detail::StoredBase<View<const T>, const T>;

 public:
  explicit View(detail::Operand window) : Base(std::move(window)) {}

  template <detail::ArrayOf<T> X>
  requires(!std::same_as<std::remove_cvref_t<X>, View>) View(X&& x) : Base(window_on(std::forward<X>(x))) {}

  View(const View&) = default;
  View(View&&) noexcept = default;
  ~View() = default;
  // Only a named view rebinds: on a temporary it would look like a write and do nothing.
  View& operator=(const View&) & = default;
  View& operator=(View&&) & noexcept = default;

 private:
  template <class X>
  static detail::Operand window_on(X&& x) {
    if constexpr (detail::Stored<X>) {
      return operand_of(x);
    } else {
      return detail::Assigner<T>::evaluate(std::forward<X>(x));
    }
  }
};

template <detail::Array X>
Tensor(X&&) -> Tensor<detail::ElementOf<X>>;

/// A CPU view of the caller's memory, with no copy. The memory must outlive every use. Strides count elements.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(T* memory, const Shape& shape, const Strides& strides) {
  return View<T>(detail::borrow("wrap", memory, detail::type_of<std::remove_const_t<T>>, shape, strides));
}

template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(T* memory, const Shape& shape) {
  detail::check_shape("wrap", shape);
  return wrap(memory, shape, detail::dense_strides(shape));
}

}  // namespace sinter::inline SINTER_ABI
