// resize and the warps.
#include "case.hpp"

namespace sinter::conformance {
namespace {

/// The options that all of these operators have.
template <class Options>
Options sampling_options(const Case& test) {
  Options options;
  test.attributes.read("interpolation", options.interpolation);
  test.read_border(options.border, options.border_value);
  if constexpr (requires { options.height; }) {
    options.height = test.attributes.integer("height");
    options.width = test.attributes.integer("width");
  }
  return options;
}

template <class T>
Tensor<T> warp_image(const Case& test, const Tensor<T>& x) {
  const Layout layout = test.attributes.layout();
  const Tensor<float> geometry = test.parameter(1);
  if (test.op == "remap") return remap(x, layout, geometry, test.parameter(2), sampling_options<RemapOptions>(test));
  if (test.op == "crop_and_resize") {
    return crop_and_resize(x, layout, geometry, sampling_options<CropAndResizeOptions>(test));
  }
  auto options = sampling_options<WarpOptions>(test);
  test.attributes.read("inverse", options.inverse);
  if (test.op == "warp_affine") return warp_affine(x, layout, geometry, options);
  return warp_perspective(x, layout, geometry, options);
}

}  // namespace

AnyTensor run_resize(const Case& test) {
  const Attributes& attributes = test.attributes;
  auto options = sampling_options<ResizeOptions>(test);
  attributes.read("antialias", options.antialias);
  attributes.read(
      "sampling", options.sampling,
      {{"center", Sampling::center}, {"top_left", Sampling::top_left}, {"align_corners", Sampling::align_corners}});
  if (attributes.flag("align_corners")) options.sampling = Sampling::align_corners;
  return with_image_type(test.inputs.at(0),
                         [&](const auto& x) { return eval(resize(x, attributes.layout(), options)); });
}

AnyTensor run_warp(const Case& test) {
  return with_image_type(test.inputs.at(0), [&](const auto& x) { return warp_image(test, x); });
}

}  // namespace sinter::conformance
