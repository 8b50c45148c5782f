// Reductions.
#pragma once

#include <limits>
#include <sinter/expr/operands.hpp>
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
struct Over {
  Over(const char* op_name, const Shape& input, AxisSet reduced, KeepDims keep = true)
      : op(op_name), axes(reduced), keeps(keep), count(element_count(without(input, ~reduced))), shape(input) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (contains(axes, axis)) shape[axis] = 1;
    }
  }
  Over(const char* op_name, const Shape& input, const Axes& reduced, KeepDims keep)
      : Over(op_name, input, resolve_axes(op_name, reduced, input), keep) {}

  [[nodiscard]] Operand finished(Operand kept) const { return keeps ? std::move(kept) : drop_axes(*kept, axes); }

  const char* op;
  AxisSet axes;
  bool keeps;
  /// The number of elements behind each result.
  Index count;
  /// Of the result, with the reduced axes kept.
  Shape shape;
};

inline Axes all_axes(int rank) {
  Axes axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

inline void check_not_empty(const Over& over, const Shape& input) {
  if (over.count == 0)
    fail<ShapeError>(over.op, "shape {} is empty along a reduced axis; at least one element is needed", input);
}

[[gnu::noinline]] inline Operand reduce_node(const Over& over, Reducer reducer, Type type, Operand input,
                                             const cpu::Routines& routines, const cpu::ReducingLoop* loop = nullptr) {
  auto node = make_ref<Node>(Source::Kind::reduce, over.op, type, over.shape, &routines);
  node->reducer = reducer;
  node->reducing_loop = loop;
  node->axes = over.axes;
  node->read(std::move(input));
  return over.finished(whole(std::move(node)));
}

template <Reducer R, class Producer>
const cpu::ReducingLoop* reducing_loop_for() {
  if constexpr (is_input<Producer> || !std::same_as<typename Producer::value_type, float>) {
    return nullptr;
  } else {
    return &cpu::reducing_loop<R, Producer>();
  }
}

/// An expression of `T` that reduces a window of its compute type, and is `if_empty` where there is nothing to reduce.
/// Naming the tree that the window was deferred from speeds up rows, at the cost of compiling its loop twice.
template <Reducer R, class T, class Producer = Input<T>>
auto reduce(const Over& over, Operand input, Compute<T> if_empty) {
  using Value = Compute<T>;
  constexpr bool keeps_single = R == Reducer::sum || R == Reducer::prod || R == Reducer::max || R == Reducer::min;
  const auto result = [](Operand window) { return leaf<T, Value, true>(std::move(window)); };
  if (over.count == 0) return result(over.finished(filled(over.op, if_empty, over.shape, input->backend())));
  if (over.count == 1 && keeps_single) return result(over.finished(std::move(input)));
  return result(reduce_node(over, R, type_of<Value>, std::move(input), cpu::reduce_routines<R, Value>(),
                            reducing_loop_for<R, Producer>()));
}

template <class T>
struct LazyMoments {
  Expression<T, Input<Compute<T>, true>> mean, variance;
};

template <class T, class Producer = Input<T>>
LazyMoments<T> lazy_moments(const Over& over, Operand input) {
  auto mean =
      reduce<Reducer::moments, T, Producer>(over, std::move(input), std::numeric_limits<Compute<T>>::quiet_NaN());
  const Window& first = *leaves_of(mean).inputs[0];
  return {std::move(mean),
          leaf<T, Compute<T>, true>(rewindowed(first, over.count == 0 ? 0 : first.size, first.shape, first.strides))};
}

/// The moments of `x`, which must be floating.
template <Array X>
auto moments_of(const Over& over, const X& x) {
  using T = std::conditional_t<check_operands<Takes::floats, ElementOf<X>>(), ElementOf<X>, float>;
  return lazy_moments<T>(over, defer(over.op, convert<Compute<T>>(over.op, x)));
}

template <Reducer R, Array X>
auto accumulate(const Over& over, const X& x) {
  using T = std::conditional_t<Floating<ElementOf<X>>, ElementOf<X>, Index>;
  return reduce<R, T>(over, defer(over.op, convert<Compute<T>>(over.op, x)), R == Reducer::sum ? 0 : 1);
}

/// Whether any (max) or every (min) element is not zero.
template <Reducer R, Array X>
auto quantify(const Over& over, const X& x) {
  const Operand truths = defer(over.op, convert<std::uint8_t>(over.op, convert<bool>(over.op, x)));
  return convert<bool>(over.op, reduce<R, std::uint8_t>(over, truths, R == Reducer::min ? 1 : 0));
}

template <Reducer R, Array X>
auto extreme(const Over& over, const X& x) {
  check_not_empty(over, x.shape());
  if constexpr (ArrayOf<X, bool>) {
    return quantify<R>(over, x);
  } else {
    return reduce<R, ElementOf<X>>(over, defer(over.op, x), 0);
  }
}

template <Reducer R, Array X>
auto position_of_extreme(const Over& over, const X& x) {
  check_not_empty(over, x.shape());
  using T = std::conditional_t<(sizeof(Compute<ElementOf<X>>) < 4), std::int32_t, Compute<ElementOf<X>>>;
  return leaf<Index, Index, true>(
      reduce_node(over, R, Type::i64, defer(over.op, convert<T>(over.op, x)), cpu::reduce_routines<R, T>()));
}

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
  return detail::moments_of({"mean", x.shape(), axes, keep}, x).mean;
}

/// The mean squared distance from the mean. It survives a large mean, and is never negative.
template <detail::Array X>
auto variance(const X& x, const Axes& axes, KeepDims keep = false) {
  return detail::moments_of({"variance", x.shape(), axes, keep}, x).variance;
}

// `C` is deduced so that braces, as in variance(x, {1}), can only mean axes.
template <detail::Array X, std::same_as<Correction> C>
auto variance(const X& x, const Axes& axes, KeepDims keep, C correction) {
  const detail::Over over("variance", x.shape(), axes, keep);
  if (correction.count < 0)
    detail::fail<ArgumentError>(over.op, "the correction is {}, but must be 0 or more", correction.count);
  const Index divisor = over.count - correction.count;
  const double factor = detail::in_default_float_mode([&] {
    return divisor > 0 ? static_cast<double>(over.count) / static_cast<double>(divisor)
                       : std::numeric_limits<double>::infinity();
  });
  return detail::moments_of(over, x).variance * factor;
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

// Without axes, a reduction is over all of them.
auto sum(const detail::Array auto& x) { return sum(x, detail::all_axes(x.rank())); }
auto prod(const detail::Array auto& x) { return prod(x, detail::all_axes(x.rank())); }
auto mean(const detail::Array auto& x) { return mean(x, detail::all_axes(x.rank())); }
auto variance(const detail::Array auto& x) { return variance(x, detail::all_axes(x.rank())); }
auto max(const detail::Array auto& x) { return max(x, detail::all_axes(x.rank())); }
auto min(const detail::Array auto& x) { return min(x, detail::all_axes(x.rank())); }
auto any(const detail::Array auto& x) { return any(x, detail::all_axes(x.rank())); }
auto all(const detail::Array auto& x) { return all(x, detail::all_axes(x.rank())); }

}  // namespace sinter::inline SINTER_ABI
