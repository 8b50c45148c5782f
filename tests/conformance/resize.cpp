#include "case.hpp"

namespace sinter::conformance {
namespace {

Interpolation interpolation_of(const Attributes& attributes) {
  const std::string& name = attributes.text("interpolation");
  if (name == "nearest") return Interpolation::nearest;
  if (name == "bilinear") return Interpolation::bilinear;
  if (name == "bicubic") return Interpolation::bicubic;
  if (name == "area") return Interpolation::area;
  unknown("interpolation", name);
}

Sampling sampling_of(const Attributes& attributes) {
  if (attributes.flag("align_corners")) return Sampling::align_corners;
  const std::string& name = attributes.text("sampling");
  if (name == "center") return Sampling::center;
  if (name == "top_left") return Sampling::top_left;
  if (name == "align_corners") return Sampling::align_corners;
  unknown("sampling", name);
}

Border border_of(const Attributes& attributes) {
  const std::string& name = attributes.text("border");
  if (name == "replicate") return Border::replicate;
  if (name == "constant") return Border::constant;
  unknown("border", name);
}

/// A quantized case gives its border value as a raw code.
double border_value_of(const Case& test) {
  const double value = test.attributes.number("border_value");
  if (test.input_quantizations.empty()) return value;
  const Quantization& quantization = test.input_quantizations.front();
  return (value - quantization.zero_point) * quantization.scale;
}

}  // namespace

AnyTensor run_resize(const Case& test) {
  const Attributes& attributes = test.attributes;
  const ResizeOptions options{.height = attributes.integer("height"),
                              .width = attributes.integer("width"),
                              .interpolation = interpolation_of(attributes),
                              .sampling = sampling_of(attributes),
                              .border = border_of(attributes),
                              .border_value = border_value_of(test),
                              .antialias = attributes.flag("antialias")};
  return with_type(test.inputs.at(0), [&](const auto& x) { return eval(resize(x, attributes.layout(), options)); });
}

}  // namespace sinter::conformance
