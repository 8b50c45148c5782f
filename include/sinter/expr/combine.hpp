// Joins expressions under a function, and decides where one fused loop ends and the next begins.
#pragma once

#include <sinter/expr/expression.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// More inputs or constants than this start a new tree. That bounds compile time, object size and register pressure;
/// the trees still run in one kernel.
inline constexpr int max_tree_leaves = 8;

/// `x`, or a leaf that stands for it where it should not be computed inside its parent's loop.
template <bool Crowded, bool ParentSmall, class T, class Tree>
decltype(auto) as_subtree(const char* op, Expression<T, Tree>&& x) {
  constexpr bool has_work = Tree::inputs > 0 && !is_input<Tree>;
  // Work on the results of reductions belongs once in each row, not once in each element.
  if constexpr (has_work && (Crowded || (Tree::small && !ParentSmall))) {
    return leaf<T, Compute<T>, Tree::small>(defer(op, std::move(x)));
  } else {
    return std::move(x);
  }
}

template <class Result, int Inputs, int Constants>
[[gnu::always_inline]] inline void absorb(const char* op, Result& result, std::size_t& input, std::size_t& constant,
                                          Leaves<Inputs, Constants>&& part) {
  for (const Scalar value : part.constants) result.constants[constant++] = value;
  if constexpr (Inputs > 0) {
    if (input == 0 || broadcasts_to(*result.shape, *part.shape)) {
      result.shape = part.shape;
      result.broadcast = std::move(part.broadcast);
    } else if (!broadcasts_to(*part.shape, *result.shape)) {
      result.broadcast = shape_holder(op, *result.shape, *part.shape);
      result.shape = &result.broadcast->shape;
    }
    result.backend = common_backend(op, result.backend, part.backend);
    for (Operand& window : part.inputs) result.inputs[input++] = std::move(window);
  }
}

template <class Nominal, class Function, class... Ts, class... Trees>
[[gnu::always_inline]] inline auto join(const char* op, Expression<Ts, Trees>&&... parts) {
  using Tree = Apply<Function, Trees...>;
  using Computed = typename Tree::value_type;
  using Result = Expression<std::conditional_t<std::same_as<Computed, Compute<Nominal>>, Nominal, Computed>, Tree>;
  typename Result::leaves_type leaves;
  std::size_t input = 0;
  std::size_t constant = 0;
  (absorb(op, leaves, input, constant, leaves_of(std::move(parts))), ...);
  return Result(std::move(leaves));
}

/// `Function` of `parts`, broadcast. Its elements are `Nominal` if the function gives that type's compute type.
template <class Nominal, class Function, class... Ts, class... Trees>
[[gnu::always_inline]] inline auto combine(const char* op, Expression<Ts, Trees>&&... parts) {
  constexpr bool crowded = (Trees::inputs + ...) > max_tree_leaves || (Trees::constants + ...) > max_tree_leaves;
  constexpr bool small = (Trees::small && ...);
  return join<Nominal, Function>(op, as_subtree<crowded, small>(op, std::move(parts))...);
}

template <Primitive P>
constexpr const char* name_of_tag(Do<P> /*tag*/) {
  return P == Primitive::select ? "where" : ir::info_of(P).name;
}
template <class T>
constexpr const char* name_of_tag(Cast<T> /*tag*/) {
  return "cast";
}
template <class T>
constexpr const char* name_of_tag(SaturateCast<T> /*tag*/) {
  return "saturate_cast";
}

template <class Tag>
struct Computes {
  static constexpr const char* name = name_of_tag(Tag{});
  auto operator()(const auto&... lanes) const { return compute(Tag{}, lanes...); }
};

template <Primitive P>
using Primitively = Computes<Do<P>>;

/// Lanes or an array as `To`, by the rules of `Cast`.
template <Element To, class X>
auto convert(const char* op, X&& x) {
  constexpr bool unchanged = std::same_as<Compute<ElementOf<X>>, To>;
  if constexpr (Lane<X> && unchanged) {
    return x;
  } else if constexpr (Lane<X>) {
    return compute(Cast<To>{}, x);
  } else if constexpr (unchanged) {
    using Result = Expression<To, TreeOf<X>>;
    return Result(leaves_of(as_expression(std::forward<X>(x))));
  } else {
    return combine<To, Computes<Cast<To>>>(op, as_expression(std::forward<X>(x)));
  }
}

}  // namespace sinter::inline SINTER_ABI::detail
