// Normalizations and softmax. Each is a reduction, a little work for each row, and one pass that applies it.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/maths.hpp>
#include <sinter/ops/reductions.hpp>

namespace sinter::inline SINTER_ABI {

/// For `batch_norm`, `instance_norm` and `group_norm`. `nchw` puts channels on axis 1 and `nhwc` on the last.
struct ChannelNormOptions {
  Layout layout = Layout::nchw;
  double epsilon = 1e-5;
};

/// For `layer_norm` and `rms_norm`.
struct LayerNormOptions {
  Axes axes = {-1};
  double epsilon = 1e-5;
};

struct L2NormalizeOptions {
  Index axis = -1;
  double epsilon = 1e-12;
};

namespace detail {

// The ceiling stands in for an epsilon that is too small for the compute type: see `scale_ceiling`.
struct InverseDeviation {
  static constexpr const char* name = "normalize";
  auto operator()(auto variance, auto epsilon, auto ceiling) const {
    return minimum(rsqrt(variance + epsilon), ceiling);
  }
};

struct InverseLength {
  static constexpr const char* name = "normalize";
  auto operator()(auto squares, auto epsilon, auto ceiling) const {
    return minimum(rsqrt(maximum(squares, epsilon)), ceiling);
  }
};

// The mean goes first, so that a constant row gives exactly beta however large the scale.
struct Standardize {
  static constexpr const char* name = "normalize";
  auto operator()(auto x, auto mean, auto scale) const { return (x - mean) * scale; }
  auto operator()(auto x, auto mean, auto scale, auto beta) const { return multiply_add(x - mean, scale, beta); }
  auto operator()(auto x, auto mean, auto scale, auto gamma, auto beta) const {
    return multiply_add((x - mean) * scale, gamma, beta);
  }
};

inline void check_epsilon(const char* op, double epsilon) {
  if (!(epsilon >= 0 && epsilon <= std::numeric_limits<float>::max())) {
    fail<ArgumentError>(op, "epsilon is {}, but must be finite and 0 or more", epsilon);
  }
}

/// An epsilon keeps a row's scale at or below 1 / sqrt(epsilon). One that `T` would round or flush to 0 no longer does,
/// and a constant row would become 0 times infinity. So this is that bound, less what would leave no room for a gamma.
template <class T>
double scale_ceiling(double epsilon) {
  if (epsilon >= std::numeric_limits<T>::min()) return std::numeric_limits<double>::infinity();
  constexpr double largest = std::numeric_limits<T>::max() * 0x1p-32;
  return in_default_float_mode([epsilon] {
    return epsilon == 0 ? std::numeric_limits<double>::infinity() : std::min(1 / __builtin_sqrt(epsilon), +largest);
  });
}

/// `Function` is `InverseDeviation` or `InverseLength`.
template <class Function, Array X>
auto row_scale(const char* op, X squares, double epsilon) {
  using T = std::conditional_t<ArrayOf<X, double>, double, float>;
  check_epsilon(op, epsilon);
  return map<Takes::floats, Function>(op, std::move(squares), epsilon, scale_ceiling<T>(epsilon));
}

/// `x` computed once for each of its own elements, not for each that it is broadcast over.
template <Array X>
auto per_row(const char* op, X x) {
  return leaf<ElementOf<X>, Compute<ElementOf<X>>, true>(defer(op, std::move(x)));
}

/// A scalar, or a parameter that `along_axes` has placed, marked as small so that a loop may hold it in a register.
template <ArrayOrNumber X>
auto per_channel(const char* op, X x) {
  if constexpr (Adaptable<X>) {
    return x;
  } else {
    return leaf<ElementOf<X>, Held<X>, true>(hold(op, x));
  }
}

template <Array X>
auto inverse_deviation(const char* op, X variance, double epsilon) {
  return row_scale<InverseDeviation>(op, std::move(variance), epsilon);
}

inline int channel_axis(const char* op, const Shape& shape, Layout layout, bool needs_batch) {
  const int needed = layout == Layout::nchw || needs_batch ? 2 : 1;
  if (shape.rank() < needed) {
    fail<ShapeError>(op, "input {} has too few axes for its layout; at least {} are needed", shape, needed);
  }
  return layout == Layout::nchw ? 1 : shape.rank() - 1;
}

template <class X, class Mean, class Variance>
auto normalize_channels(const char* op, const X& x, int /*axis*/, Mean mean, Variance variance, double epsilon) {
  return map<Takes::floats, Standardize>(op, x, std::move(mean),
                                         per_row(op, inverse_deviation(op, std::move(variance), epsilon)));
}

template <class X, class Mean, class Variance, class Gamma, class Beta>
auto normalize_channels(const char* op, const X& x, int axis, Mean mean, Variance variance, double epsilon,
                        const Gamma& gamma, const Beta& beta) {
  auto scale =
      map<Takes::floats, Primitively<Primitive::multiply>>(op, inverse_deviation(op, std::move(variance), epsilon),
                                                           along_axes(op, "gamma", gamma, x.shape(), axis_bit(axis)));
  return map<Takes::floats, Standardize>(op, x, std::move(mean), per_row(op, std::move(scale)),
                                         per_channel(op, along_axes(op, "beta", beta, x.shape(), axis_bit(axis))));
}

template <class X, class Mean, class Variance, class... Affine>
auto batch_normalize(const X& x, const Mean& mean, const Variance& variance, const ChannelNormOptions& options,
                     const Affine&... affine) {
  constexpr const char* op = "batch_norm";
  const int axis = channel_axis(op, x.shape(), options.layout, false);
  auto means = per_channel(op, along_axes(op, "mean", mean, x.shape(), axis_bit(axis)));
  auto variances = along_axes(op, "variance", variance, x.shape(), axis_bit(axis));
  return normalize_channels(op, x, axis, std::move(means), to_expression<ElementOf<X>>(op, std::move(variances)),
                            options.epsilon, affine...);
}

template <class X, class... Affine>
auto instance_normalize(const X& input, const ChannelNormOptions& options, const Affine&... affine) {
  constexpr const char* op = "instance_norm";
  const int axis = channel_axis(op, input.shape(), options.layout, true);
  const auto x = floating_input(op, input);
  auto moments = lazy_moments({op, input.shape(), first_axes(input.rank()) & ~axis_bit(0) & ~axis_bit(axis)}, x);
  return normalize_channels(op, x.elements(), axis, std::move(moments.mean), std::move(moments.variance),
                            options.epsilon, affine...);
}

template <class X, class... Affine>
auto group_normalize(const X& input, Index groups, const ChannelNormOptions& options, const Affine&... affine) {
  constexpr const char* op = "group_norm";
  const int axis = channel_axis(op, input.shape(), options.layout, true);
  const Index channels = input.shape()[axis];
  if (groups <= 0) fail<ArgumentError>(op, "there are {} groups, but at least 1 is needed", groups);
  if (channels % groups != 0) {
    fail<ShapeError>(op, "input {} has {} channels on axis {}, which do not divide into {} groups", input.shape(),
                     channels, axis, groups);
  }
  auto held = floating_input(op, input);
  const auto x = held.elements();
  using T = ElementOf<decltype(x)>;
  Shape grouped = inserted(x.shape(), axis, groups);
  grouped[axis + 1] = channels / groups;
  const ReducedAxes reduced(op, grouped, first_axes(grouped.rank()) & ~axis_bit(0) & ~axis_bit(axis));
  held.window = reshape_window(op, held.window, grouped);
  const auto moments = lazy_moments(reduced, std::move(held));

  const auto for_each_channel = [&](const auto& for_each_group) {
    Shape spread = reduced.shape;
    spread[axis + 1] = channels / groups;
    Shape merged = without(spread, axis_bit(axis));
    merged[axis] = channels;
    return leaf<T, Compute<T>, true>(
        reshape_window(op, broadcast_window(op, *defer(op, for_each_group), spread), merged));
  };
  return normalize_channels(op, x, axis, for_each_channel(moments.mean), for_each_channel(moments.variance),
                            options.epsilon, affine...);
}

template <class X, class... Affine>
auto layer_normalize(const X& input, const LayerNormOptions& options, Affine... affine) {
  constexpr const char* op = "layer_norm";
  auto held = floating_input(op, input);
  auto x = held.elements();
  auto moments = lazy_moments({op, x.shape(), options.axes, true}, std::move(held));
  return map<Takes::floats, Standardize>(
      op, std::move(x), std::move(moments.mean),
      per_row(op, inverse_deviation(op, std::move(moments.variance), options.epsilon)), std::move(affine)...);
}

/// `x` minus the largest element of its row.
template <Array X>
auto below_row_maximum(const ReducedAxes& reduced, const X& input) {
  const auto x = floating_input(reduced.op, input);
  return x.elements() - reduce<Reducer::max>(reduced, x, 0);
}

}  // namespace detail

// All of these compute (x - mean) / sqrt(variance + epsilon) * gamma + beta, with statistics in the compute type.

/// With a given `mean` and `variance`. They, `gamma` and `beta` have one value for each channel, or are scalars.
template <detail::Array X, detail::ArrayOrNumber Mean, detail::ArrayOrNumber Variance>
auto batch_norm(const X& x, const Mean& mean, const Variance& variance, const ChannelNormOptions& options = {}) {
  return detail::batch_normalize(x, mean, variance, options);
}

template <detail::Array X, detail::ArrayOrNumber Mean, detail::ArrayOrNumber Variance, detail::ArrayOrNumber Gamma,
          detail::ArrayOrNumber Beta>
auto batch_norm(const X& x, const Mean& mean, const Variance& variance, const Gamma& gamma, const Beta& beta,
                const ChannelNormOptions& options = {}) {
  return detail::batch_normalize(x, mean, variance, options, gamma, beta);
}

/// With the statistics of each channel of each item in the batch.
template <detail::Array X>
auto instance_norm(const X& x, const ChannelNormOptions& options = {}) {
  return detail::instance_normalize(x, options);
}

template <detail::Array X, detail::ArrayOrNumber Gamma, detail::ArrayOrNumber Beta>
auto instance_norm(const X& x, const Gamma& gamma, const Beta& beta, const ChannelNormOptions& options = {}) {
  return detail::instance_normalize(x, options, gamma, beta);
}

/// With the statistics of each group of neighbouring channels of each item. `gamma` and `beta` are per channel.
template <detail::Array X>
auto group_norm(const X& x, Index groups, const ChannelNormOptions& options = {}) {
  return detail::group_normalize(x, groups, options);
}

template <detail::Array X, detail::ArrayOrNumber Gamma, detail::ArrayOrNumber Beta>
auto group_norm(const X& x, Index groups, const Gamma& gamma, const Beta& beta,
                const ChannelNormOptions& options = {}) {
  return detail::group_normalize(x, groups, options, gamma, beta);
}

/// With the statistics over `options.axes`. `gamma` and `beta` have the extents of those axes, in the order of `x`.
template <detail::Array X>
auto layer_norm(const X& x, const LayerNormOptions& options = {}) {
  return detail::layer_normalize(x, options);
}

template <detail::Array X, detail::ArrayOrNumber Gamma, detail::ArrayOrNumber Beta>
auto layer_norm(const X& x, const Gamma& gamma, const Beta& beta, const LayerNormOptions& options = {}) {
  constexpr const char* op = "layer_norm";
  const detail::AxisSet axes = detail::resolve_axes(op, options.axes, x.shape());
  auto gammas = detail::along_axes(op, "gamma", gamma, x.shape(), axes);
  return detail::layer_normalize(x, options, std::move(gammas), detail::along_axes(op, "beta", beta, x.shape(), axes));
}

/// x / sqrt(mean(x * x) + epsilon) * gamma, over `options.axes`.
template <detail::Array X>
auto rms_norm(const X& input, const LayerNormOptions& options = {}) {
  const detail::ReducedAxes reduced("rms_norm", input.shape(), options.axes, true);
  const auto x = detail::floating_input(reduced.op, input);
  auto squares = detail::reduce<detail::Reducer::mean_square>(reduced, x, 0);
  return x.elements() * detail::inverse_deviation(reduced.op, std::move(squares), options.epsilon);
}

template <detail::Array X, detail::ArrayOrNumber Gamma>
auto rms_norm(const X& x, const Gamma& gamma, const LayerNormOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "rms_norm";
  return map<Takes::floats, Primitively<Primitive::multiply>>(
      op, rms_norm(x, options), along_axes(op, "gamma", gamma, x.shape(), resolve_axes(op, options.axes, x.shape())));
}

/// x / sqrt(max(sum(x * x), epsilon)), along `options.axis`.
template <detail::Array X>
auto l2_normalize(const X& input, const L2NormalizeOptions& options = {}) {
  const detail::ReducedAxes reduced("l2_normalize", input.shape(), Axes{options.axis}, true);
  const auto x = detail::floating_input(reduced.op, input);
  auto squares = detail::reduce<detail::Reducer::sum_squares>(reduced, x, 0);
  return x.elements() * detail::row_scale<detail::InverseLength>(reduced.op, std::move(squares), options.epsilon);
}

/// exp(x) / sum(exp(x)) along `axis`. A row that is all -inf gives NaN.
template <detail::Array X>
auto softmax(const X& x, Index axis = -1) {
  const detail::ReducedAxes reduced("softmax", x.shape(), Axes{axis}, true);
  const auto weights = detail::floating_input(reduced.op, exp(detail::below_row_maximum(reduced, x)));
  return weights.elements() * (1 / detail::reduce<detail::Reducer::sum>(reduced, weights, 0));
}

/// x - log(sum(exp(x))) along `axis`.
template <detail::Array X>
auto log_softmax(const X& x, Index axis = -1) {
  const detail::ReducedAxes reduced("log_softmax", x.shape(), Axes{axis}, true);
  const auto shifted = detail::below_row_maximum(reduced, x);
  return shifted - log(detail::accumulate<detail::Reducer::sum>(reduced, exp(shifted)));
}

}  // namespace sinter::inline SINTER_ABI
