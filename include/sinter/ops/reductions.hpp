// Reductions.
#pragma once

#include <limits>
#include <sinter/expr/operands.hpp>
#include <sinter/ops/maths.hpp>
#include <sinter/ops/shape.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

/// Whether reduced axes stay, at extent 1. It converts from `bool`, but not from an integer that was meant as an axis.
class KeepDims {
 public:
  template <std::same_as<bool> B>
  constexpr KeepDims(B keep) : keep_(keep) {}
  constexpr explicit operator bool() const { return keep_; }

 private:
  bool keep_;
};

inline constexpr KeepDims keep_dims = true;

/// What `variance` subtracts from the count before dividing: `Correction{1}` is Bessel's.
struct Correction {
  Index count = 0;
};

namespace detail {

/// What a reduction runs over.
struct ReducedAxes {
  ReducedAxes(const char* op_name, const Shape& input, AxisSet set, KeepDims keep = true)
      : op(op_name), axes(set), keeps(keep), shape(input) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (contains(axes, axis)) count *= std::exchange(shape[axis], 1);
    }
  }
  ReducedAxes(const char* op_name, const Shape& input, const Axes& named, KeepDims keep)
      : ReducedAxes(op_name, input, resolve_axes(op_name, named, input), keep) {}

  [[nodiscard]] Operand finished(Operand kept) const { return keeps ? std::move(kept) : drop_axes(*kept, axes); }

  const char* op;
  AxisSet axes;
  bool keeps;
  /// The number of elements behind each result.
  Index count = 1;
  /// Of the result, with the reduced axes kept.
  Shape shape;
};

inline Axes all_axes(int rank) {
  Axes axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

inline void check_not_empty(const ReducedAxes& reduced, const Shape& input) {
  if (reduced.count == 0)
    fail<ShapeError>(reduced.op, "shape {} is empty along a reduced axis; at least one element is needed", input);
}

[[gnu::noinline]] inline Operand reduce_node(const ReducedAxes& reduced, Reducer reducer, Type type, Operand input,
                                             const ir::NativeCode* code) {
  auto node =
      make_ref<LazyNode>(reduced.op, ir::Reduce{.reducer = reducer, .axes = reduced.axes}, type, reduced.shape, code);
  node->read(reduced.op, std::move(input));
  return reduced.finished(whole(std::move(node)));
}

/// An operand that is held once, however often it is reduced or read. `Producer` is the tree that computes it, whose
/// loop is compiled once more for each reducer, so that rows can be reduced while they are still in registers.
template <class T, class Producer>
struct Reducible {
  [[nodiscard]] auto elements() const { return leaf<T>(window); }

  /// Of the compute type.
  Operand window;
};

/// `x` as elements of `T`.
template <class T, Array X>
auto reducible(const char* op, const X& x) {
  auto converted = convert<Compute<T>>(op, x);
  return Reducible<T, TreeOf<decltype(converted)>>{defer(op, std::move(converted))};
}

/// The same for an operator that needs floating elements.
template <Array X>
auto floating_input(const char* op, const X& x) {
  return reducible<std::conditional_t<check_operands<Takes::floats, ElementOf<X>>(), ElementOf<X>, float>>(op, x);
}

/// With `maybe_one`, a reduction may be the only reader of its input, and its second component may go unread, as in a
/// plain `sum` or `mean`. The CPU then also compiles loops that neither store the input nor find a variance. A
/// normalization always reads its input again, and so is spared those.
enum class Readers : std::uint8_t { several, maybe_one };

template <Reducer R, Readers Read = Readers::several, class T, class Producer>
const ir::NativeCode* reduce_code(const Reducible<T, Producer>& /*input*/) {
  return native_code<ir::Reduce, std::integral_constant<Reducer, R>, Compute<T>, Producer,
                     std::bool_constant<Read == Readers::maybe_one>>();
}

/// An expression of `T` that reduces `input`, and is `if_empty` where there is nothing to reduce.
template <Reducer R, Readers Read = Readers::several, class T, class Producer>
auto reduce(const ReducedAxes& reduced, Reducible<T, Producer> input, Compute<T> if_empty) {
  using Value = Compute<T>;
  constexpr bool keeps_single = R == Reducer::sum || R == Reducer::prod || R == Reducer::max || R == Reducer::min;
  const auto result = [](Operand window) { return leaf<T, Value, true>(std::move(window)); };
  if (reduced.count == 0)
    return result(reduced.finished(filled<Value>(reduced.op, if_empty, reduced.shape, input.window->backend())));
  if (reduced.count == 1 && keeps_single) return result(reduced.finished(std::move(input.window)));
  return result(reduce_node(reduced, R, type_of<Value>, std::move(input.window), reduce_code<R, Read>(input)));
}

template <class T>
struct LazyMoments {
  Expression<T, Input<Compute<T>, true>> mean, variance;
};

template <Readers Read = Readers::several, class T, class Producer>
LazyMoments<T> lazy_moments(const ReducedAxes& reduced, Reducible<T, Producer> input) {
  auto mean = reduce<Reducer::moments, Read>(reduced, std::move(input), std::numeric_limits<Compute<T>>::quiet_NaN());
  const Window& first = *leaves_of(mean).inputs[0];
  return {std::move(mean), leaf<T, Compute<T>, true>(
                               rewindowed(first, reduced.count == 0 ? 0 : first.size, first.shape, first.strides))};
}

/// The moments of `x`, which must be floating.
template <Readers Read = Readers::several, Array X>
auto moments_of(const ReducedAxes& reduced, const X& x) {
  return lazy_moments<Read>(reduced, floating_input(reduced.op, x));
}

template <Reducer R, Array X>
auto accumulate(const ReducedAxes& reduced, const X& x) {
  using T = std::conditional_t<Floating<ElementOf<X>>, ElementOf<X>, Index>;
  return reduce<R, Readers::maybe_one>(reduced, reducible<T>(reduced.op, x), R == Reducer::sum ? 0 : 1);
}

/// Whether any (max) or every (min) element is not zero.
template <Reducer R, Array X>
auto quantify(const ReducedAxes& reduced, const X& x) {
  auto truths = reducible<std::uint8_t>(reduced.op, convert<bool>(reduced.op, x));
  return convert<bool>(reduced.op, reduce<R>(reduced, std::move(truths), R == Reducer::min ? 1 : 0));
}

template <Reducer R, Array X>
auto extreme(const ReducedAxes& reduced, const X& x) {
  check_not_empty(reduced, x.shape());
  if constexpr (ArrayOf<X, bool>) {
    return quantify<R>(reduced, x);
  } else {
    return reduce<R, Readers::maybe_one>(reduced, reducible<ElementOf<X>>(reduced.op, x), 0);
  }
}

template <Reducer R, Array X>
auto position_of_extreme(const ReducedAxes& reduced, const X& x) {
  check_not_empty(reduced, x.shape());
  using T = std::conditional_t<(sizeof(Compute<ElementOf<X>>) < 4), std::int32_t, Compute<ElementOf<X>>>;
  auto input = reducible<T>(reduced.op, x);
  return leaf<Index, Index, true>(reduce_node(reduced, R, Type::i64, std::move(input.window), reduce_code<R>(input)));
}

/// The same over all elements, counted in row-major order.
template <Reducer R, Array X>
auto flat_position_of_extreme(const char* op, const X& x) {
  check_not_empty({op, x.shape(), first_axes(x.rank())}, x.shape());
  const auto flat = leaf_like<X>(reshape_window(op, hold(op, x), {x.size()}));
  return position_of_extreme<R>({op, flat.shape(), Axes{0}, false}, flat);
}

/// What `logsumexp` subtracts so that nothing overflows: the largest element. Subtracting an infinite one would give
/// NaN, and with 0 instead it passes through.
struct FiniteOrZero {
  static constexpr const char* name = "logsumexp";
  auto operator()(auto largest) const { return where(sinter::is_finite(largest), largest, 0); }
};

}  // namespace detail

/// The sum over `axes`. It does not drift with length. Of integers or `bool` it is `int64_t`.
template <detail::Array X>
auto sum(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::accumulate<detail::Reducer::sum>({"sum", x.shape(), axes, keep}, x);
}

/// The product over `axes`. Of integers or `bool` it is `int64_t`.
template <detail::Array X>
auto prod(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::accumulate<detail::Reducer::prod>({"prod", x.shape(), axes, keep}, x);
}

/// The mean over `axes`; NaN if they are empty.
template <detail::Array X>
auto mean(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::moments_of<detail::Readers::maybe_one>({"mean", x.shape(), axes, keep}, x).mean;
}

/// The mean squared distance from the mean. It survives a large mean, and is never negative.
template <detail::Array X>
auto variance(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::moments_of({"variance", x.shape(), axes, keep}, x).variance;
}

// `C` is deduced so that braces, as in variance(x, {1}), can only mean axes.
template <detail::Array X, std::same_as<Correction> C>
auto variance(const X& x, const Axes& axes, KeepDims keep, C correction) {
  const detail::ReducedAxes reduced("variance", x.shape(), axes, keep);
  if (correction.count < 0)
    detail::fail<ArgumentError>(reduced.op, "the correction is {}, but must be 0 or more", correction.count);
  const Index divisor = reduced.count - correction.count;
  const double factor = detail::in_default_float_mode([&] {
    return divisor > 0 ? static_cast<double>(reduced.count) / static_cast<double>(divisor)
                       : std::numeric_limits<double>::infinity();
  });
  return detail::moments_of(reduced, x).variance * factor;
}

template <detail::Array X, std::same_as<Correction> C>
auto variance(const X& x, const Axes& axes, C correction) {
  return variance(x, axes, false, correction);
}

template <detail::Array X, std::same_as<Correction> C>
auto variance(const X& x, C correction) {
  return variance(x, detail::all_axes(x.rank()), false, correction);
}

/// The largest element over `axes`, which must not be empty. NaN wins.
template <detail::Array X>
auto max(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::extreme<detail::Reducer::max>({"max", x.shape(), axes, keep}, x);
}

/// The smallest element over `axes`, which must not be empty. NaN wins.
template <detail::Array X>
auto min(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::extreme<detail::Reducer::min>({"min", x.shape(), axes, keep}, x);
}

/// Whether any element over `axes` is true, or not zero.
template <detail::Array X>
auto any(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::quantify<detail::Reducer::max>({"any", x.shape(), axes, keep}, x);
}

/// Whether every element over `axes` is true, or not zero.
template <detail::Array X>
auto all(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::quantify<detail::Reducer::min>({"all", x.shape(), axes, keep}, x);
}

/// Where along `axis` the first NaN is, or else the first of the largest elements.
template <detail::Array X>
auto argmax(const X& x, Index axis, KeepDims keep = false) {
  return detail::position_of_extreme<detail::Reducer::argmax>({"argmax", x.shape(), Axes{axis}, keep}, x);
}

/// Where along `axis` the first NaN is, or else the first of the smallest elements.
template <detail::Array X>
auto argmin(const X& x, Index axis, KeepDims keep = false) {
  return detail::position_of_extreme<detail::Reducer::argmin>({"argmin", x.shape(), Axes{axis}, keep}, x);
}

/// log(sum(exp(x))) over `axes`, without overflow. It is -infinity if they are empty, or hold nothing else.
template <detail::Array X>
auto logsumexp(const X& x, const Axes& axes, KeepDims keep = false) {
  using namespace detail;
  const ReducedAxes reduced("logsumexp", x.shape(), axes, keep);
  const ReducedAxes kept(reduced.op, x.shape(), reduced.axes);
  const auto input = floating_input(reduced.op, x);
  using T = ElementOf<decltype(input.elements())>;
  const auto largest = reduce<Reducer::max>(kept, input, 0);
  const Operand shift = defer(reduced.op, call_as<T, FiniteOrZero>(reduced.op, largest));
  const auto weights = exp(input.elements() - leaf<T, Compute<T>, true>(shift));
  return log(accumulate<Reducer::sum>(reduced, weights)) + leaf<T, Compute<T>, true>(reduced.finished(shift));
}

// Without axes, a reduction is over all of them.
auto sum(const detail::Array auto& x) { return sum(x, detail::all_axes(x.rank())); }
auto prod(const detail::Array auto& x) { return prod(x, detail::all_axes(x.rank())); }
auto mean(const detail::Array auto& x) { return mean(x, detail::all_axes(x.rank())); }
auto variance(const detail::Array auto& x) { return variance(x, detail::all_axes(x.rank())); }
auto max(const detail::Array auto& x) { return max(x, detail::all_axes(x.rank())); }
auto min(const detail::Array auto& x) { return min(x, detail::all_axes(x.rank())); }
auto any(const detail::Array auto& x) { return any(x, detail::all_axes(x.rank())); }
auto all(const detail::Array auto& x) { return all(x, detail::all_axes(x.rank())); }
auto logsumexp(const detail::Array auto& x) { return logsumexp(x, detail::all_axes(x.rank())); }

// These count positions in row-major order.
auto argmax(const detail::Array auto& x) {
  return detail::flat_position_of_extreme<detail::Reducer::argmax>("argmax", x);
}
auto argmin(const detail::Array auto& x) {
  return detail::flat_position_of_extreme<detail::Reducer::argmin>("argmin", x);
}

}  // namespace sinter::inline SINTER_ABI
