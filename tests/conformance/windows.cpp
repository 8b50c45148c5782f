// pad, the filters, morphology and pooling.
#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class Options>
Options options_with_border(const Case& test) {
  Options options;
  test.read_border(options.border, options.border_value);
  if constexpr (requires { options.size; }) test.attributes.read("size", options.size);
  if constexpr (requires { options.sigma; }) test.attributes.read("sigma", options.sigma);
  return options;
}

HeightWidth window_size(const Attributes& attributes) {
  HeightWidth size{0, 0};
  attributes.read("size", size);
  return size;
}

PoolOptions pool_options(const Attributes& attributes) {
  PoolOptions options{.size = window_size(attributes)};
  attributes.read("stride", options.stride);
  attributes.read("padding", options.padding);
  attributes.read("ceil_mode", options.ceil_mode);
  attributes.read("count_padding", options.count_padding);
  return options;
}

template <class T>
Tensor<T> pad_tensor(const Case& test, const Tensor<T>& x) {
  const Index axis = test.attributes.integer("axis");
  const Index before = test.attributes.integer("before");
  const Index after = test.attributes.integer("after");
  Border border = Border::constant;
  double value = 0;
  test.read_border(border, value);
  if (border != Border::constant || value == 0) return pad(x, axis, before, after, border);
  return pad(x, axis, before, after, static_cast<std::conditional_t<is_real<T>, float, Index>>(value));
}

template <class T>
Tensor<T> filter_image(const Case& test, const Tensor<T>& x) {
  const std::string& op = test.op;
  const Attributes& attributes = test.attributes;
  const Layout layout = attributes.layout();
  if (op == "filter2d") return filter2d(x, layout, test.parameter(1), options_with_border<FilterOptions>(test));
  if (op == "separable_filter") {
    return separable_filter(x, layout, test.parameter(1), test.parameter(2), options_with_border<FilterOptions>(test));
  }
  if (op == "gaussian_blur") return gaussian_blur(x, layout, options_with_border<GaussianOptions>(test));
  if (op == "box_blur") return box_blur(x, layout, options_with_border<BoxOptions>(test));
  if (op == "dilate") return dilate(x, layout, {.size = window_size(attributes)});
  if (op == "erode") return erode(x, layout, {.size = window_size(attributes)});
  if (op == "max_pool") return max_pool(x, layout, pool_options(attributes));
  return avg_pool(x, layout, pool_options(attributes));
}

}  // namespace

AnyTensor run_window(const Case& test) {
  return with_image_type(test.inputs.at(0),
                         [&](const auto& x) { return test.op == "pad" ? pad_tensor(test, x) : filter_image(test, x); });
}

}  // namespace sinter::conformance
