// The binary operators, "activation" and "unary".
#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class T>
Tensor<T> binary(const Case& test, const Tensor<T>& a, const Tensor<T>& b) {
  const std::string& op = test.op;
  if constexpr (is_real<T>) {
    if (op == "pow") return pow(a, b);
  } else if (test.attributes.texts.contains("overflow")) {
    const std::string& overflow = test.attributes.text("overflow");
    if (overflow != "wrap" && overflow != "saturate") unknown("overflow policy", overflow);
    if (overflow == "saturate" && op == "add") return add_sat(a, b);
    if (overflow == "saturate" && op == "sub") return sub_sat(a, b);
    if (overflow == "saturate" && op == "mul") return mul_sat(a, b);
  }
  if (op == "add") return a + b;
  if (op == "sub") return a - b;
  if (op == "mul") return a * b;
  if (op == "div") return a / b;
  if (op == "maximum") return maximum(a, b);
  if (op == "minimum") return minimum(a, b);
  if (op == "squared_difference") return squared_difference(a, b);
  if (op == "prelu") return prelu(a, b);
  unknown("operator of this type called", op);
}

Tensor<float> real_function(const std::string& name, const Tensor<float>& x) {
  if (name == "sqrt") return sqrt(x);
  if (name == "rsqrt") return rsqrt(x);
  if (name == "exp") return exp(x);
  if (name == "expm1") return expm1(x);
  if (name == "log") return log(x);
  if (name == "log1p") return log1p(x);
  if (name == "sin") return sin(x);
  if (name == "cos") return cos(x);
  if (name == "tanh") return tanh(x);
  if (name == "erf") return erf(x);
  if (name == "floor") return floor(x);
  if (name == "ceil") return ceil(x);
  if (name == "round") return round(x);
  if (name == "trunc") return trunc(x);
  if (name == "tan") return tan(x);
  if (name == "asin") return asin(x);
  if (name == "acos") return acos(x);
  if (name == "atan") return atan(x);
  if (name == "sinh") return sinh(x);
  if (name == "cosh") return cosh(x);
  if (name == "log2") return log2(x);
  if (name == "log10") return log10(x);
  if (name == "exp2") return exp2(x);
  if (name == "relu6") return relu6(x);
  if (name == "sigmoid") return sigmoid(x);
  if (name == "hard_sigmoid") return hard_sigmoid(x);
  if (name == "softplus") return softplus(x);
  if (name == "silu") return silu(x);
  if (name == "hard_swish") return hard_swish(x);
  if (name == "mish") return mish(x);
  if (name == "gelu") return gelu(x);
  if (name == "gelu_tanh") return gelu_tanh(x);
  unknown("function", name);
}

/// The Sinter function called `name`.
template <class T>
Tensor<T> function(const std::string& name, const Tensor<T>& x) {
  if (name == "abs") return abs(x);
  if (name == "sign") return sign(x);
  if (name == "square") return square(x);
  if (name == "relu") return relu(x);
  if constexpr (is_real<T>) {
    return real_function(name, x);
  } else {
    unknown("integer function", name);
  }
}

/// Arm Compute Library's activations, whose parameters are called a and b.
template <class T>
Tensor<T> activation(const Attributes& attributes, const Tensor<T>& x) {
  using Scalar = std::conditional_t<is_real<T>, float, Index>;
  const auto parameter = [&](const char* key) {
    return static_cast<Scalar>(attributes.numbers.contains(key) ? attributes.number(key) : 0);
  };
  const std::string& kind = attributes.text("kind");
  const Scalar a = parameter("a");
  const Scalar b = parameter("b");
  if (kind == "identity") return x;
  if (kind == "bounded_relu") return clamp(x, Scalar{0}, a);
  if (kind == "lu_bounded_relu") return clamp(x, b, a);
  if constexpr (is_real<T>) {
    if (kind == "linear") return a * x + b;
    if (kind == "leaky_relu") return leaky_relu(x, a);
    if (kind == "elu") return elu(x, a);
    if (kind == "swish") return swish(x, a);
    if (kind == "tanh") return a * tanh(b * x);
    if (kind == "logistic") return function("sigmoid", x);
    if (kind == "soft_relu") return function("softplus", x);
  }
  return function(kind, x);
}

}  // namespace

// float16 is storage for float arithmetic, so these operators see it widened and run() rounds their result once.
AnyTensor run_elementwise(const Case& test) {
  return with_type(widen(test.inputs.at(0)), [&]<class T>(const Tensor<T>& x) -> AnyTensor {
    if constexpr (std::is_same_v<T, float16>) {
      throw std::logic_error("float16 was not widened");
    } else {
      if (test.op == "activation") return activation(test.attributes, x);
      if (test.op == "unary") return function(test.attributes.text("kind"), x);
      if (test.inputs.size() != 2) unknown("operator without two inputs called", test.op);
      const AnyTensor other = widen(test.inputs[1]);
      if (!std::holds_alternative<Tensor<T>>(other)) throw std::runtime_error("the inputs differ in type");
      return binary(test, x, std::get<Tensor<T>>(other));
    }
  });
}

}  // namespace sinter::conformance
