#include "case.hpp"

#include <algorithm>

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

bool is_one_of(const std::string& op, std::initializer_list<const char*> names) {
  return std::find(names.begin(), names.end(), op) != names.end();
}

bool is_camera(const std::string& op) { return is_one_of(op, {"yuv_to_rgb", "demosaic"}); }

bool is_selection(const std::string& op) {
  return is_one_of(op, {"sort", "top_k", "nonzero", "nms", "cumsum", "take_along_axis", "scatter", "histogram"});
}

AnyTensor run_operator(const Case& test) {
  const std::string& op = test.op;
  if (is_one_of(op, {"pad", "filter2d", "separable_filter", "gaussian_blur", "box_blur", "dilate", "erode", "max_pool",
                     "avg_pool"})) {
    return run_window(test);
  }
  if (is_one_of(op, {"warp_affine", "warp_perspective", "remap", "crop_and_resize"})) return run_warp(test);
  if (is_camera(op)) return run_camera(test);
  if (op == "reduce") return run_reduction(test);
  if (op == "resize") return run_resize(test);
  if (op == "matmul") return run_matmul(test);
  if (op.ends_with("_norm") || op.ends_with("softmax") || op == "l2_normalize") return run_normalization(test);
  return run_elementwise(test);
}

}  // namespace

const std::string& Attributes::text(const std::string& key) const { return look_up(texts, key); }

double Attributes::number(const std::string& key) const { return look_up(numbers, key); }

Axes Attributes::axes() const {
  Axes result;
  for (const Index axis : look_up(lists, "axes")) result.push_back(static_cast<int>(axis));
  return result;
}

Layout Attributes::layout() const {
  const std::string& name = text("layout");
  if (name != "nchw" && name != "nhwc") unknown("layout", name);
  return name == "nchw" ? Layout::nchw : Layout::nhwc;
}

void Attributes::read(const std::string& key, bool& option) const {
  if (numbers.contains(key)) option = flag(key);
}

void Attributes::read(const std::string& key, HeightWidth& option) const {
  if (numbers.contains(key)) option = {integer(key), integer(key)};
  if (!lists.contains(key)) return;
  const std::vector<Index>& pair = lists.at(key);
  if (pair.size() != 2) throw std::runtime_error("the attribute '" + key + "' is not a height and a width");
  option = {pair[0], pair[1]};
}

void Attributes::read(const std::string& key, Border& option) const {
  read(key, option,
       {{"replicate", Border::replicate},
        {"constant", Border::constant},
        {"reflect", Border::reflect},
        {"symmetric", Border::symmetric},
        {"wrap", Border::wrap}});
}

void Attributes::read(const std::string& key, Interpolation& option) const {
  read(key, option,
       {{"nearest", Interpolation::nearest},
        {"bilinear", Interpolation::bilinear},
        {"bicubic", Interpolation::bicubic},
        {"area", Interpolation::area}});
}

const AnyTensor& Case::input(std::size_t index) const {
  if (index >= inputs.size()) throw std::runtime_error("an input is missing");
  return inputs[index];
}

Tensor<float> Case::parameter(std::size_t index) const {
  const AnyTensor wide = widen(input(index));
  if (!std::holds_alternative<Tensor<float>>(wide)) throw std::runtime_error("a parameter is not floating");
  return std::get<Tensor<float>>(wide);
}

void Case::read_border(Border& border, double& value) const {
  attributes.read("border", border);
  attributes.read("border_value", value);
  if (input_quantizations.empty()) return;
  const Quantization& quantization = input_quantizations.front();
  value = (value - static_cast<double>(quantization.zero_point)) * quantization.scale;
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
Outputs run(Case test, const AnyTensor& like) {
  const bool gives_float16 = !is_camera(test.op) && std::holds_alternative<Tensor<float16>>(test.inputs.at(0));
  for (std::size_t i = 0; i < test.input_quantizations.size(); ++i) {
    test.inputs.at(i) = dequantized(test.inputs.at(i), test.input_quantizations[i]);
  }

  Outputs outputs = is_selection(test.op) ? run_selection(test) : Outputs{run_operator(test)};
  AnyTensor& result = outputs.front();
  if (test.activation) {
    Case activation;
    activation.op = "activation";
    activation.attributes = *test.activation;
    activation.inputs = {result};
    result = run_elementwise(activation);
  }

  const auto* real = std::get_if<Tensor<float>>(&result);
  if (real != nullptr && test.output_quantization) {
    result = quantized(*real, *test.output_quantization, like);
  } else if (real != nullptr && gives_float16) {
    result = eval(cast<float16>(*real));
  }
  return outputs;
}

}  // namespace sinter::conformance
