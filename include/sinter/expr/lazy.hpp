// An expression whose type does not show its tree.
#pragma once

#include <sinter/expr/operands.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// As `map_node`, but it counts towards `max_lazy_depth` and not `max_expression_depth`. Defined in expr/builders.hpp.
SINTER_ENTRY Operand lazy_node(const MapParts& parts);

/// What a `Lazy` keeps of an expression: a window on its values, in their compute type.
template <class T, class Tree>
Operand lazy_window(Expression<T, Tree>&& x) {
  auto&& leaves = leaves_of(std::move(x));
  if constexpr (OnlyReads<Tree, Compute<T>>) {
    return std::move(leaves.inputs[0]);
  } else {
    return lazy_node(parts_of<Compute<T>, Tree, InnerMap, /*Links=*/true>(leaves));
  }
}

}  // namespace detail

/// Any expression of `T`, for work that is put together at run time or in another source file. Like an expression it
/// computes nothing until it is evaluated, reads its operands anew each time, and fuses with what uses it.
///
/// Assignment, compound or not, makes it stand for another expression, and never writes to a tensor.
template <Element T>
class Lazy : public detail::ArrayBase<Lazy<T>, T> {
 public:
  using tree_type = detail::LazyInput<detail::Compute<T>>;

  /// Empty. Using it as an operand is an `ArgumentError`.
  Lazy() = default;

  template <detail::ArrayOf<T> X>
  requires(!std::same_as<std::remove_cvref_t<X>, Lazy>) Lazy(X&& x)
      : window_(detail::lazy_window(detail::as_expression(std::forward<X>(x)))) {}

  /// A scalar, which has no axes and belongs to no device: the start of a sum, say.
  template <detail::Number X>
  Lazy(X value) : Lazy(detail::to_expression<T>("Lazy", value)) {
    detail::check_operands<detail::Takes::anything, T, X>();
  }

  Lazy(const Lazy&) = default;
  Lazy(Lazy&&) noexcept = default;
  ~Lazy() = default;
  // On a temporary, assignment would look like a write and do nothing.
  Lazy& operator=(const Lazy&) & = default;
  Lazy& operator=(Lazy&&) & noexcept = default;

  template <class X>
  void assign(const X& /*x*/) const {
    static_assert(sizeof(X) == 0,
                  "sinter: a Lazy has no elements to write; give it another expression with `lazy = x`, or write "
                  "to a Tensor or a View");
  }

  /// False if it is default-constructed or moved from.
  [[nodiscard]] bool has_value() const { return static_cast<bool>(window_); }

  [[nodiscard]] const Shape& shape() const { return checked()->shape; }
  [[nodiscard]] Device device() const {
    detail::Backend* backend = checked()->backend();
    return backend != nullptr ? detail::device_of(*backend) : default_device();
  }

  friend detail::Leaves<1, 0> leaves_of(const Lazy& x) {
    const detail::Operand& window = x.checked();
    return {{window}, {}, &window->shape, window->backend()};
  }

 private:
  [[nodiscard]] const detail::Operand& checked() const {
    if (!window_)
      detail::fail<ArgumentError>("Lazy", "it is default-constructed or moved from; assign an expression to it first");
    return window_;
  }

  detail::Operand window_;
};

template <detail::Array X>
Lazy(X&&) -> Lazy<detail::ElementOf<X>>;

template <Element T, detail::ArrayOrNumber X>
Lazy<T>& operator+=(Lazy<T>& lazy, X&& x) {
  return lazy = lazy + std::forward<X>(x);
}

template <Element T, detail::ArrayOrNumber X>
Lazy<T>& operator-=(Lazy<T>& lazy, X&& x) {
  return lazy = lazy - std::forward<X>(x);
}

template <Element T, detail::ArrayOrNumber X>
Lazy<T>& operator*=(Lazy<T>& lazy, X&& x) {
  return lazy = lazy * std::forward<X>(x);
}

template <Element T, detail::ArrayOrNumber X>
Lazy<T>& operator/=(Lazy<T>& lazy, X&& x) {
  return lazy = lazy / std::forward<X>(x);
}

}  // namespace sinter::inline SINTER_ABI
