// Reductions, softmax and the normalizations.
#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class T>
AnyTensor reduction(const Attributes& attributes, const Tensor<T>& x) {
  const std::string& kind = attributes.text("kind");
  const Axes axes = attributes.axes();
  const bool keep = attributes.flag("keep_dims");
  if (kind == "sum") return eval(sum(x, axes, keep));
  if (kind == "max") return eval(max(x, axes, keep));
  if (kind == "min") return eval(min(x, axes, keep));
  if constexpr (is_real<T>) {
    if (kind == "mean") return eval(mean(x, axes, keep));
    if (kind == "variance") return eval(variance(x, axes, keep));
  }
  if (kind != "argmax" && kind != "argmin") unknown("reduction of this type called", kind);
  if (axes.size() != 1) throw std::runtime_error(kind + " takes one axis");
  if (kind == "argmax") return eval(argmax(x, axes[0], keep));
  return eval(argmin(x, axes[0], keep));
}

template <class T>
Tensor<T> batch_normalization(const Case& test, const Tensor<T>& x) {
  const Attributes& attributes = test.attributes;
  const Tensor<float> mean = test.parameter(1);
  const Tensor<float> variance = test.parameter(2);
  std::size_t next = 3;
  const auto optional_parameter = [&](const char* present, float otherwise) {
    if (attributes.flag(present)) return test.parameter(next++);
    return full<float>(mean.shape(), otherwise, x.device());
  };
  const Tensor<float> gamma = optional_parameter("has_gamma", 1);
  const Tensor<float> beta = optional_parameter("has_beta", 0);
  return Tensor<T>(batch_norm(x, mean, variance, gamma, beta,
                              {.layout = attributes.layout(), .epsilon = attributes.number("epsilon")}));
}

template <class T>
Tensor<T> normalization(const Case& test, const Tensor<T>& x) {
  const Attributes& attributes = test.attributes;
  const std::string& op = test.op;
  const auto axis = [&] { return static_cast<int>(attributes.integer("axis")); };
  if (op == "softmax") return softmax(x, axis());
  if (op == "log_softmax") return log_softmax(x, axis());
  if (op == "batch_norm") return batch_normalization(test, x);

  const double epsilon = attributes.number("epsilon");
  if (op == "l2_normalize") return l2_normalize(x, {.axis = axis(), .epsilon = epsilon});
  if (op == "instance_norm" && test.inputs.size() == 1) {
    return instance_norm(x, attributes.number("gamma"), attributes.number("beta"),
                         {.layout = attributes.layout(), .epsilon = epsilon});
  }

  const Tensor<float> gamma = test.parameter(1);
  if (op == "rms_norm") return Tensor<T>(rms_norm(x, gamma, {.axes = attributes.axes(), .epsilon = epsilon}));

  const Tensor<float> beta = test.parameter(2);
  if (op == "layer_norm") return Tensor<T>(layer_norm(x, gamma, beta, {.axes = attributes.axes(), .epsilon = epsilon}));
  if (op == "instance_norm")
    return Tensor<T>(instance_norm(x, gamma, beta, {.layout = attributes.layout(), .epsilon = epsilon}));
  if (op == "group_norm") {
    return Tensor<T>(
        group_norm(x, attributes.integer("groups"), gamma, beta, {.layout = attributes.layout(), .epsilon = epsilon}));
  }
  unknown("operator", op);
}

}  // namespace

AnyTensor run_reduction(const Case& test) {
  return with_type(test.inputs.at(0), [&](const auto& x) { return reduction(test.attributes, x); });
}

AnyTensor run_normalization(const Case& test) {
  return with_real_type(test.inputs.at(0), [&](const auto& x) { return normalization(test, x); });
}

}  // namespace sinter::conformance
