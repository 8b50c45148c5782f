#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class Value>
const Value& look_up(const std::map<std::string, Value>& values, const std::string& key) {
  const auto found = values.find(key);
  if (found == values.end()) throw std::runtime_error("the attribute '" + key + "' is missing");
  return found->second;
}

AnyTensor dequantized(const AnyTensor& any, const Quantization& quantization) {
  return with_type(any, [&]<class T>(const Tensor<T>& codes) -> AnyTensor {
    if constexpr (is_real<T>) {
      return codes;
    } else {
      return eval(dequantize(codes, quantization));
    }
  });
}

AnyTensor quantized(const Tensor<float>& x, const Quantization& quantization, const AnyTensor& like) {
  return with_type(like, [&]<class T>(const Tensor<T>&) -> AnyTensor {
    if constexpr (is_real<T>) {
      return x;
    } else {
      return eval(quantize<T>(x, quantization));
    }
  });
}

AnyTensor run_operator(const Case& test) {
  const std::string& op = test.op;
  if (op == "reduce") return run_reduction(test);
  if (op == "resize") return run_resize(test);
  if (op == "matmul") return run_matmul(test);
  if (op.ends_with("_norm") || op.ends_with("softmax") || op == "l2_normalize") return run_normalization(test);
  return run_elementwise(test);
}

}  // namespace

const std::string& Attributes::text(const std::string& key) const { return look_up(texts, key); }

double Attributes::number(const std::string& key) const { return look_up(numbers, key); }

const Axes& Attributes::axes() const {
  if (!axis_list) throw std::runtime_error("the attribute 'axes' is missing");
  return *axis_list;
}

Layout Attributes::layout() const {
  const std::string& name = text("layout");
  if (name != "nchw" && name != "nhwc") unknown("layout", name);
  return name == "nchw" ? Layout::nchw : Layout::nhwc;
}

void unknown(const std::string& what, const std::string& name) {
  throw std::runtime_error("there is no " + what + " '" + name + "'");
}

AnyTensor widen(const AnyTensor& any) {
  const auto* narrow = std::get_if<Tensor<float16>>(&any);
  return narrow != nullptr ? AnyTensor(eval(cast<float>(*narrow))) : any;
}

// Dequantizing, the operator, its activation and quantizing are separate expressions with float between them. That
// computes what one fused expression would, and needs a kernel for each step instead of one for each combination.
AnyTensor run(Case test, const AnyTensor& like) {
  const bool stored_as_float16 = std::holds_alternative<Tensor<float16>>(test.inputs.at(0));
  for (std::size_t i = 0; i < test.input_quantizations.size(); ++i) {
    test.inputs.at(i) = dequantized(test.inputs.at(i), test.input_quantizations[i]);
  }

  AnyTensor result = run_operator(test);
  if (test.activation) {
    Case activation;
    activation.op = "activation";
    activation.attributes = *test.activation;
    activation.inputs = {result};
    result = run_elementwise(activation);
  }

  const auto* real = std::get_if<Tensor<float>>(&result);
  if (real != nullptr && test.output_quantization) return quantized(*real, *test.output_quantization, like);
  if (real != nullptr && stored_as_float16) return eval(cast<float16>(*real));
  return result;
}

}  // namespace sinter::conformance
