// The lazy value that operators return, and the ways between it and a window.
#pragma once

#include <array>
#include <sinter/core/tensor.hpp>
#include <sinter/expr/node.hpp>
#include <sinter/expr/tree.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail {

inline constexpr Shape scalar_shape{};

/// The data for the leaves of a tree, from left to right, and the shape that they broadcast to.
template <int Inputs, int Constants>
struct Leaves {
  std::array<Operand, Inputs> inputs;
  std::array<Scalar, Constants> constants;
  /// That of an input, or else of `broadcast`. Copying a shape would cost more than all else that an operator does.
  const Shape* shape = &scalar_shape;
  Backend* backend = nullptr;
  Operand broadcast{};
};

}  // namespace detail

/// A computation with elements of `T` that has not run. It owns its operands and reads them anew at each evaluation.
/// Hold it with `auto`: `Tree` is private, and may differ between releases.
template <class T, class Tree>
class Expression : public detail::ArrayBase<Expression<T, Tree>, T> {
 public:
  using tree_type = Tree;
  using leaves_type = detail::Leaves<Tree::inputs, Tree::constants>;

  explicit Expression(leaves_type&& leaves) : leaves_(std::move(leaves)) {}
  Expression(const Expression&) = default;
  Expression(Expression&&) noexcept = default;
  ~Expression() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator): these only give advice.
  template <class X>
  void operator=(X&& /*x*/) & {
    static_assert(sizeof(X) == 0,
                  "sinter: an expression cannot be assigned to; declare the variable as a Tensor<T> to give it new "
                  "values, or as a View<T> of a tensor to write through with assign()");
  }

  template <class X>
  void operator=(X&& x) && {
    assign(x);
  }
  // NOLINTEND(misc-unconventional-assign-operator)

  template <class X>
  void assign(const X& /*x*/) const {
    static_assert(
        sizeof(X) == 0,
        "sinter: this is a computed value, not a view, so it cannot be written. For reshape(view, ...), write "
        "view.assign(reshape(x, view.shape())). For take, write select(tensor, axis, index) = x for each "
        "index, or tensor.assign(where(mask, x, tensor))");
  }

  [[nodiscard]] const Shape& shape() const { return *leaves_.shape; }
  [[nodiscard]] Device device() const {
    return leaves_.backend != nullptr ? detail::device_of(*leaves_.backend) : default_device();
  }

  friend const leaves_type& leaves_of(const Expression& x) { return x.leaves_; }
  friend leaves_type&& leaves_of(Expression&& x) { return std::move(x.leaves_); }

 private:
  leaves_type leaves_;
};

namespace detail {

/// An expression of `T` that reads a window whose elements are `Held`.
template <class T, class Held = Compute<T>, bool Small = false>
[[gnu::always_inline]] inline Expression<T, Input<Held, Small>> leaf(Operand window) {
  const Window& described = *window;
  return Expression<T, Input<Held, Small>>({{std::move(window)}, {}, &described.shape, described.backend()});
}

template <class T>
Expression<T, Constant<Compute<T>>> constant(Compute<T> value) {
  return Expression<T, Constant<Compute<T>>>({{}, {Scalar(value)}});
}

template <Array X>
[[gnu::always_inline]] inline auto as_expression(X&& x) {
  if constexpr (Stored<X>) {
    return leaf<ElementOf<X>, ElementOf<X>>(operand_of(x));
  } else {
    using Result = Expression<ElementOf<X>, typename std::remove_cvref_t<X>::tree_type>;
    return Result(typename Result::leaves_type(leaves_of(std::forward<X>(x))));
  }
}

template <Array X>
using TreeOf = typename decltype(as_expression(std::declval<X>()))::tree_type;

/// A tree and its leaves, for code that is not compiled for each tree. That code may take the inputs away.
struct MapParts {
  Type type;
  const Shape& shape;
  std::span<Operand> inputs;
  std::span<const Scalar> constants;
  const RecordedTree& (*tree)();
  const ir::NativeCode* code;
};

// Defined in expr/builders.hpp.
SINTER_ENTRY Operand map_node(const char* op, const MapParts& parts);
/// A window on nothing, whose shape is what `a` and `b` broadcast to.
SINTER_ENTRY Operand shape_holder(const char* op, const Shape& a, const Shape& b);

/// Whether a tree only reads elements of `T`.
template <class Tree, class T>
concept OnlyReads = OneOf<Tree, Input<T, false>, Input<T, true>, LazyInput<T>>;

template <class Out, class Tree, OneOf<ir::Map, InnerMap> Kind = ir::Map, bool Links = Tree::reads_lazy>
MapParts parts_of(Leaves<Tree::inputs, Tree::constants>& leaves) {
  const ir::NativeCode* code = nullptr;
  if constexpr (Links) {
    code = native_code<Kind, Out, Tree, WithLink>();
  } else {
    code = native_code<Kind, Out, Tree>();
  }
  return {type_of<Out>, *leaves.shape, leaves.inputs, leaves.constants, recorded_tree<Tree>, code};
}

/// A window of `Out` on what `Tree` computes from `leaves`.
template <class Out, class Tree>
Operand window_on(const char* op, Leaves<Tree::inputs, Tree::constants>&& leaves) {
  if constexpr (OnlyReads<Tree, Out>) {
    return std::move(leaves.inputs[0]);
  } else {
    // The planner rewrites nothing around a constant.
    return map_node(op, parts_of<Out, Tree, std::conditional_t<Tree::inputs == 0, ir::Map, InnerMap>>(leaves));
  }
}

/// A window on `x` in its compute type. However often it is read, `x` is held once and computed once per element.
template <Array X>
Operand defer(const char* op, X&& x) {
  return window_on<Compute<ElementOf<X>>, TreeOf<X>>(op, leaves_of(as_expression(std::forward<X>(x))));
}

template <class Tree>
struct HeldBy {
  using type = typename Tree::value_type;
};
template <class T, bool Small>
struct HeldBy<Input<T, Small>> {
  using type = T;
};

/// The type of the elements behind `hold(x)`.
template <Array X>
using Held = typename HeldBy<TreeOf<X>>::type;

/// As `defer`, but 16-bit floats that are already in memory stay as they are.
template <Array X>
Operand hold(const char* op, const X& x) {
  return window_on<Held<X>, TreeOf<X>>(op, leaves_of(as_expression(x)));
}

/// An expression like `X` on a window that came from `hold`.
template <Array X>
auto leaf_like(Operand window) {
  return leaf<ElementOf<X>, Held<X>, TreeOf<X>::small>(std::move(window));
}

/// `value` at every element of `shape`.
template <class T>
Operand filled(const char* op, Compute<T> value, const Shape& shape, Backend* backend) {
  const auto node = make_ref<LazyNode>(node_of(*window_on<T, Constant<Compute<T>>>(op, leaves_of(constant<T>(value)))));
  node->backend = backend;
  Strides strides;
  for (int axis = 0; axis < shape.rank(); ++axis) strides.push_back(0);
  return make_window(node, type_of<T>, 0, shape, strides);
}

/// 0, 1, ..., count - 1.
inline auto iota(const char* op, Index count) {
  return leaf<Index>(whole(make_ref<LazyNode>(op, ir::Iota{}, Type::i64, Shape{count})));
}

}  // namespace detail

/// A scalar operand that can change after an expression or a `Plan` is made. Copies share the value.
template <Element T>
class Parameter : public Expression<T, detail::Input<detail::Compute<T>, true>> {
  using Value = detail::Compute<T>;

 public:
  explicit Parameter(Value value = {}) : Parameter(detail::make_ref<detail::ParameterCell>(value)) {}

  template <detail::Number X>
  void operator=(X /*value*/) {  // NOLINT(misc-unconventional-assign-operator): it only gives advice.
    static_assert(sizeof(X) == 0, "sinter: a Parameter cannot be assigned to; write parameter.set(value)");
  }

  /// Reaches every evaluation that starts afterwards.
  void set(Value value) const {
    detail::check_not_recording("Parameter::set");
    cell_->value.store(detail::Scalar(value), std::memory_order_relaxed);
  }
  [[nodiscard]] Value get() const { return cell_->value.load(std::memory_order_relaxed).template as<Value>(); }

 private:
  explicit Parameter(const detail::Ref<detail::ParameterCell>& cell)
      : Expression<T, detail::Input<Value, true>>(
            detail::leaf<T, Value, true>(detail::whole(cell, detail::type_of<Value>, {}))),
        cell_(cell.get()) {}

  detail::ParameterCell* cell_;
};

template <Element T>
Parameter(T) -> Parameter<T>;

}  // namespace sinter::inline SINTER_ABI
