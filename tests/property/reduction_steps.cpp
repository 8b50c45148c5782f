// Steps that reduce: reductions themselves, and the normalizations that are built on them.
#include <cmath>

#include "erased.hpp"

namespace sinter::property {
namespace {

using detail::axis_bit;
using detail::first_axes;

AxisSet draw_axes(Dice& dice, int rank) {
  if (rank == 0) return 0;
  switch (dice.below(6)) {
    case 0:
    case 1: return axis_bit(rank - 1);
    case 2: return axis_bit(dice.below(rank));
    case 3: return first_axes(rank) & ~first_axes(dice.below(rank));
    default: return static_cast<AxisSet>(dice.bits()) & first_axes(rank);
  }
}

Axes listed(AxisSet set) {
  Axes axes;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (detail::contains(set, axis)) axes.push_back(axis);
  }
  return axes;
}

struct Reduction {
  const Term& named(const char* name, const Operand& window, const Reference& kept) const {
    return graph.add(window, keeps ? kept : reference::reshaped(kept, without(kept.shape, set)), "{}({}, {})", name, x,
                     axes);
  }

  const Term& of_truths() const {
    const auto truths = typed<bool>(x);
    switch (graph.structure.below(3)) {
      case 0: return named("any", erased(any(truths, axes, keeps)), reference::extreme(x.expected, set, 1));
      case 1: return named("all", erased(all(truths, axes, keeps)), reference::extreme(x.expected, set, -1));
      default: return named("sum", erased(sum(truths, axes, keeps)), reference::sum(x.expected, set));
    }
  }

  const Term& log_of_sum() const {
    using namespace reference;
    const Reference largest = extreme(x.expected, set, 1);
    const Reference weights = monotonic(subtract(x.expected, largest), [](double v) { return std::exp(v); });
    return named("logsumexp", erased(logsumexp(typed<float>(x), axes, keeps)),
                 add(monotonic(sum(weights, set), [](double v) { return std::log(v); }), largest));
  }

  const Term& position_among_all() const {
    const auto position = [&](double direction) {
      return reference::reshaped(reference::position_of_extreme(x.expected, first_axes(x.rank()), direction), {});
    };
    return graph.structure.percent(50) ? graph.add(erased(argmax(typed<float>(x))), position(1), "argmax({})", x)
                                       : graph.add(erased(argmin(typed<float>(x))), position(-1), "argmin({})", x);
  }

  template <class T>
  const Term& of_numbers() const {
    const auto value = typed<T>(x);
    const Reference& input = x.expected;
    const int choice = graph.structure.below(14);
    const bool has_elements = element_count(without(x.shape(), ~set)) != 0;
    if (has_elements && choice < 2)
      return named("max", erased(max(value, axes, keeps)), reference::extreme(input, set, 1));
    if constexpr (detail::OneOf<T, float, std::int8_t, Index>) {
      if (has_elements && choice == 2)
        return named("min", erased(min(value, axes, keeps)), reference::extreme(input, set, -1));
      if (choice == 3) return named("prod", erased(prod(value, axes, keeps)), reference::prod(input, set));
    }
    if (has_elements && axes.rank() == 1 && choice == 4) {
      return named("argmax", erased(argmax(value, axes[0], keeps)), reference::position_of_extreme(input, set, 1));
    }
    if constexpr (detail::OneOf<T, float, std::int32_t>) {
      if (has_elements && axes.rank() == 1 && choice == 5) {
        return named("argmin", erased(argmin(value, axes[0], keeps)), reference::position_of_extreme(input, set, -1));
      }
    }
    if constexpr (std::same_as<T, float>) {
      if (has_elements && choice == 12) return log_of_sum();
      if (x.size() != 0 && choice == 13) return position_among_all();
    }
    if constexpr (std::floating_point<T>) {
      if (choice >= 6 && choice < 9) {
        // Both components are of one node, so a later step or output may use the other too.
        const auto both = detail::moments_of({"moments", x.shape(), axes, keeps}, value);
        const Term& average = named("mean", erased(both.mean), reference::mean(input, set));
        return choice == 6 ? average : named("variance", erased(both.variance), reference::variance(input, set));
      }
    }
    return named("sum", erased(sum(value, axes, keeps)), reference::sum(input, set));
  }

  Graph& graph;
  const Term& x;
  AxisSet set = draw_axes(graph.structure, x.rank());
  Axes axes = listed(set);
  bool keeps = graph.structure.percent(65);
};

constexpr double epsilon = 0x1p-10;

Reference inverse_deviation(const Reference& variance) {
  return reference::rsqrt(reference::add(variance, reference::scalar(variance.type, epsilon)));
}

Reference standardized(const Reference& x, AxisSet axes) {
  using namespace reference;
  return multiply(subtract(x, mean(x, axes)), inverse_deviation(variance(x, axes)));
}

/// `parameter`, which has the extents of `shape` along `axes`, ready to broadcast to it.
Reference along(const Term& parameter, Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = detail::contains(axes, axis) ? shape[axis] : 1;
  return reference::reshaped(parameter.expected, shape);
}

Reference scaled_and_shifted(const Reference& x, const Term& gamma, const Term& beta, AxisSet axes) {
  return reference::add(reference::multiply(x, along(gamma, x.shape, axes)), along(beta, x.shape, axes));
}

const Term& layer_norm_step(Graph& graph, const Term& x) {
  const AxisSet set = draw_axes(graph.structure, x.rank());
  const LayerNormOptions options{.axes = listed(set), .epsilon = epsilon};
  const Reference plain = standardized(x.expected, set);
  if (x.type() == Type::f64)
    return graph.add(erased(layer_norm(typed<double>(x), options)), plain, "layer_norm({}, {})", x, options.axes);
  if (graph.structure.percent(50))
    return graph.add(erased(layer_norm(typed<float>(x), options)), plain, "layer_norm({}, {})", x, options.axes);
  const Term& gamma = graph.source(Type::f32, without(x.shape(), ~set));
  const Term& beta = graph.source(Type::f32, gamma.shape());
  return graph.add(erased(layer_norm(typed<float>(x), typed<float>(gamma), typed<float>(beta), options)),
                   scaled_and_shifted(plain, gamma, beta, set), "layer_norm({}, {}, {}, {})", x, gamma, beta,
                   options.axes);
}

const Term& channel_norm_step(Graph& graph, const Term& x) {
  const ChannelNormOptions options{.layout = graph.structure.one_of({Layout::nchw, Layout::nhwc}), .epsilon = epsilon};
  const int axis = options.layout == Layout::nchw ? 1 : x.rank() - 1;
  const Index channels = x.shape()[axis];
  // Gamma is multiplied into each channel's scale first, where a wild one could overflow or vanish.
  const Term& gamma = graph.tame_source(Type::f32, {channels});
  const Term& beta = graph.source(Type::f32, {channels});
  const auto finished = [&](const Reference& plain) { return scaled_and_shifted(plain, gamma, beta, axis_bit(axis)); };
  const auto value = typed<float>(x);
  const auto gammas = typed<float>(gamma);
  const auto betas = typed<float>(beta);
  const AxisSet kept = axis_bit(0) | axis_bit(axis);

  switch (graph.structure.below(5)) {
    case 0: {
      const Term& means = graph.source(Type::f32, {channels});
      const Term& variances = graph.whole_numbers(Type::f32, {channels}, 0, 9);
      const Reference plain =
          reference::multiply(reference::subtract(x.expected, along(means, x.shape(), axis_bit(axis))),
                              inverse_deviation(along(variances, x.shape(), axis_bit(axis))));
      return graph.add(erased(batch_norm(value, typed<float>(means), typed<float>(variances), gammas, betas, options)),
                       finished(plain), "batch_norm({}, {}, {}, {}, {}, channel axis {})", x, means, variances, gamma,
                       beta, axis);
    }
    case 1:
    case 2:
      return graph.add(erased(instance_norm(value, gammas, betas, options)),
                       finished(standardized(x.expected, first_axes(x.rank()) & ~kept)),
                       "instance_norm({}, {}, {}, channel axis {})", x, gamma, beta, axis);
    default: {
      Index groups = graph.extent(std::max<Index>(channels / 2, 1));
      while (channels % groups != 0) --groups;
      Shape grouped = inserted(x.shape(), axis, groups);
      grouped[axis + 1] = channels / groups;
      const Reference plain =
          standardized(reference::reshaped(x.expected, grouped), first_axes(grouped.rank()) & ~kept);
      return graph.add(erased(group_norm(value, groups, gammas, betas, options)),
                       finished(reference::reshaped(plain, x.shape())), "group_norm({}, {}, {}, {}, channel axis {})",
                       x, groups, gamma, beta, axis);
    }
  }
}

const Term& softmax_step(Graph& graph, const Term& x, int axis) {
  using namespace reference;
  if (x.shape()[axis] == 0) return x;
  const Reference shifted = subtract(x.expected, extreme(x.expected, axis_bit(axis), 1));
  const Reference weights = monotonic(shifted, [](double v) { return std::exp(v); });
  const Reference total = sum(weights, axis_bit(axis));
  if (graph.structure.percent(60)) {
    return graph.add(erased(softmax(typed<float>(x), axis)), multiply(weights, reciprocal(total)), "softmax({}, {})", x,
                     axis);
  }
  return graph.add(erased(log_softmax(typed<float>(x), axis)),
                   subtract(shifted, monotonic(total, [](double v) { return std::log(v); })), "log_softmax({}, {})", x,
                   axis);
}

const Term& length_norm_step(Graph& graph, const Term& x, int axis) {
  using namespace reference;
  const Reference squares = multiply(x.expected, x.expected);
  if (graph.structure.percent(50)) {
    const Reference scale = rsqrt(maximum(sum(squares, axis_bit(axis)), scalar(Type::f32, epsilon)));
    return graph.add(erased(l2_normalize(typed<float>(x), {.axis = axis, .epsilon = epsilon})),
                     multiply(x.expected, scale), "l2_normalize({}, {})", x, axis);
  }
  const AxisSet set = draw_axes(graph.structure, x.rank());
  const Reference count = scalar(Type::f32, static_cast<double>(element_count(without(x.shape(), ~set))));
  return graph.add(erased(rms_norm(typed<float>(x), {.axes = listed(set), .epsilon = epsilon})),
                   multiply(x.expected, inverse_deviation(multiply(sum(squares, set), reciprocal(count)))),
                   "rms_norm({}, {})", x, listed(set));
}

}  // namespace

const Term& reduction_step(Graph& graph, const Term& x) {
  if (x.type() == Type::boolean) return Reduction{graph, x}.of_truths();
  const Reduction reduction{graph, as_number(graph, x)};
  const Term* result = nullptr;
  with_number_type(reduction.x.type(), [&]<class T>(T /*tag*/) { result = &reduction.of_numbers<T>(); });
  return *result;
}

const Term& mean_step(Graph& graph, const Term& x) {
  const Reduction reduction{graph, as_float(graph, x)};
  return reduction.named("mean", erased(mean(typed<float>(reduction.x), reduction.axes, reduction.keeps)),
                         reference::mean(reduction.x.expected, reduction.set));
}

const Term& normalization_step(Graph& graph, const Term& input) {
  if (input.type() == Type::f64) return layer_norm_step(graph, input);
  const Term& x = as_float(graph, input);
  const int choice = graph.structure.below(8);
  if (choice < 2 || x.rank() == 0) return layer_norm_step(graph, x);
  if (choice < 5 && x.rank() >= 2) return channel_norm_step(graph, x);
  const int axis = graph.structure.percent(50) ? x.rank() - 1 : graph.structure.below(x.rank());
  return choice == 7 ? length_norm_step(graph, x, axis) : softmax_step(graph, x, axis);
}

}  // namespace sinter::property
