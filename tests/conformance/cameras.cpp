// yuv_to_rgb and demosaic.
#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class T>
Tensor<float> convert_planes(const Case& test, const Tensor<T>& y) {
  if (test.inputs.size() != 3) throw std::runtime_error("yuv_to_rgb needs three planes");
  const auto* u = std::get_if<Tensor<T>>(&test.inputs[1]);
  const auto* v = std::get_if<Tensor<T>>(&test.inputs[2]);
  if (u == nullptr || v == nullptr) throw std::runtime_error("the inputs differ in type");
  ColorOptions options;
  test.attributes.read("matrix", options.matrix,
                       {{"bt601", ColorMatrix::bt601}, {"bt709", ColorMatrix::bt709}, {"bt2020", ColorMatrix::bt2020}});
  test.attributes.read("range", options.range, {{"limited", ColorRange::limited}, {"full", ColorRange::full}});
  test.attributes.read("bits", options.bits);
  return yuv_to_rgb(y, *u, *v, options);
}

}  // namespace

AnyTensor run_camera(const Case& test) {
  const AnyTensor& first = test.inputs.at(0);
  if (test.op == "demosaic") {
    Bayer pattern = Bayer::rggb;
    test.attributes.read("pattern", pattern,
                         {{"rggb", Bayer::rggb}, {"bggr", Bayer::bggr}, {"grbg", Bayer::grbg}, {"gbrg", Bayer::gbrg}});
    return with_image_type(first, [&](const auto& raw) { return eval(demosaic(raw, pattern)); });
  }
  if (const auto* y = std::get_if<Tensor<std::uint8_t>>(&first)) return convert_planes(test, *y);
  if (const auto* y = std::get_if<Tensor<std::uint16_t>>(&first)) return convert_planes(test, *y);
  throw std::runtime_error("yuv_to_rgb takes uint8 or uint16");
}

}  // namespace sinter::conformance
