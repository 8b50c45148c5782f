// Evaluation, as users' files see it: assignment, `eval` and `moments`.
#pragma once

#include <sinter/cpu/link_code.hpp>
#include <sinter/cpu/native_code.hpp>
#include <sinter/eval/assignment.hpp>
#include <sinter/expr/lazy.hpp>
#include <sinter/ops/reductions.hpp>
#include <tuple>

namespace sinter::inline SINTER_ABI {
namespace detail {

// Defined in eval/run.hpp.
/// Checks, plans and runs.
SINTER_ENTRY void run_assignments(const char* op, std::span<const Assignment> assignments);
/// The same for one map, which need not become a node.
SINTER_ENTRY void run_map(const char* op, const Operand& destination, const MapParts& parts);
/// A new tensor for what is computed from `inputs`. Inside `validate` it has no memory.
SINTER_ENTRY Operand new_result(const char* op, Type type, const Shape& shape, Backend* backend,
                                std::span<const Operand> inputs = {});

template <class T>
struct Assigner {
  /// A window of `T` on an array or a scalar.
  template <class X>
  static Operand describe(X&& x) {
    auto value = converted(std::forward<X>(x));
    return window_on<T, TreeOf<decltype(value)>>("eval", leaves_of(std::move(value)));
  }

  template <class X>
  static Operand evaluate(X&& x) {
    auto value = converted(std::forward<X>(x));
    Operand result = new_result("eval", type_of<T>, value.shape(), leaves_of(value).backend, leaves_of(value).inputs);
    write<TreeOf<decltype(value)>>("eval", result, leaves_of(std::move(value)));
    return result;
  }

  template <class X>
  static void assign(const Operand& destination, X&& x) {
    auto value = converted(std::forward<X>(x));
    write<TreeOf<decltype(value)>>("assign", destination, leaves_of(std::move(value)));
  }

 private:
  /// `x` as an expression whose values only need storing as `T`.
  template <class X>
  static auto converted(X&& x) {
    constexpr bool allowed = Number<X> || std::same_as<ValueOf<X>, T> || (Floating<ValueOf<X>> && Floating<T>);
    static_assert(allowed,
                  "sinter: assignment converts between floating types only; write cast<T>(x) or saturate_cast<T>(x)");
    if constexpr (Number<X>) {
      check_operands<Takes::anything, T, X>();
      return constant<T>(checked_scalar<T>("assign", x));
    } else if constexpr (std::same_as<Compute<ValueOf<X>>, Compute<T>>) {
      return as_expression(std::forward<X>(x));
    } else {
      return convert<T>("assign", std::forward<X>(x));
    }
  }

  template <class Tree>
  static void write(const char* op, const Operand& destination, Leaves<Tree::inputs, Tree::constants>&& leaves) {
    if constexpr (OnlyReads<Tree, T>) {
      const Assignment copy{destination, std::move(leaves.inputs[0])};
      run_assignments(op, {&copy, 1});
    } else {
      run_map(op, destination, parts_of<T, Tree>(leaves));
    }
  }
};

template <class Destination, class X>
Assignment assignment_to(const Destination& destination, const X& x) {
  static_assert(Stored<Destination>, "sinter: a destination must be a Tensor or a View");
  static_assert(!std::is_const_v<typename Destination::element_type>,
                "sinter: a View<const T> cannot be written; take a View<T> for an output");
  return {operand_of(destination), Assigner<ElementOf<Destination>>::describe(x)};
}

template <class... Destinations, class... Xs>
auto assignments_to(const std::tuple<Destinations...>& destinations, const Xs&... sources) {
  static_assert(sizeof...(Destinations) == sizeof...(Xs), "sinter: give one expression for each destination");
  return std::apply([&](const auto&... each) { return std::array{assignment_to(each, sources)...}; }, destinations);
}

template <Array X>
Tensor<ElementOf<X>> tensor_for(const X& x, Backend* backend) {
  return Tensor<ElementOf<X>>(
      new_result("eval", type_of<ElementOf<X>>, x.shape(), backend, leaves_of(as_expression(x)).inputs));
}

}  // namespace detail

/// Writes each expression through to its destination, in one pass over the inputs where the shapes allow. All sources
/// are read before any destination is written.
template <class... Destinations, detail::ArrayOrNumber... Xs>
void assign(const std::tuple<Destinations...>& destinations, const Xs&... sources) {
  detail::run_assignments("assign", detail::assignments_to(destinations, sources...));
}

/// A new tensor with the values of `x`.
template <detail::Array X>
Tensor<detail::ElementOf<X>> eval(X&& x) {
  return Tensor<detail::ElementOf<X>>(detail::Assigner<detail::ElementOf<X>>::evaluate(std::forward<X>(x)));
}

/// A tuple of new tensors, made in one pass over the inputs where the shapes allow.
template <detail::Array... Xs>
requires(sizeof...(Xs) > 1) auto eval(const Xs&... sources) {
  detail::Backend* backend = nullptr;
  ((backend = detail::common_backend("eval", backend, leaves_of(detail::as_expression(sources)).backend)), ...);
  std::tuple<Tensor<detail::ElementOf<Xs>>...> results{detail::tensor_for(sources, backend)...};
  detail::run_assignments("eval", detail::assignments_to(results, sources...));
  return results;
}

template <Element T>
struct Moments {
  Tensor<T> mean;
  Tensor<T> variance;
};

/// Evaluates the mean and the variance over `axes` in one pass. They are `float` for 16-bit floats.
template <detail::Array X>
auto moments(const X& x, const Axes& axes, KeepDims keep = false) {
  const auto lazy = detail::moments_of({"moments", x.shape(), axes, keep}, x);
  using T = detail::Compute<detail::ElementOf<decltype(lazy.mean)>>;
  auto [mean, variance] = eval(detail::convert<T>("moments", lazy.mean), detail::convert<T>("moments", lazy.variance));
  return Moments<T>{std::move(mean), std::move(variance)};
}

}  // namespace sinter::inline SINTER_ABI
