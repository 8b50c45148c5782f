// The vision suite in Sinter's public API.
#include "vision/expressions.hpp"

#include <stdexcept>

#include "harness/operands.hpp"
#include "workloads/solvers.hpp"

namespace bench {
namespace {

using sinter::Layout;
using std::uint8_t;

auto normalized_planes(const auto& rgb, const auto& mean, const auto& deviation) {
  return to_nchw((rgb / 255 - mean) / deviation);
}

/// From a camera's planes to a network's input. `picture` makes RGB of the planes.
template <class... Planes, class Picture>
Run letterboxing(const Problem& p, sinter::Device device, Picture picture) {
  const sinter::LetterboxOptions box{.height = p.height, .width = p.width};
  return assigning<float, Planes..., float, float>(
      p, device,
      [=](const sinter::View<const Planes>&... planes, const sinter::View<const float>& mean,
          const sinter::View<const float>& deviation) {
        return normalized_planes(letterbox(picture(planes...), Layout::nhwc, box), mean, deviation);
      });
}

const Enrolment vision_enrolment(fused_solvers(), Suite::vision, vision_run);

}  // namespace

Run vision_run(const Problem& p, sinter::Device device) {
  using namespace sinter;
  using Op = Operation;
  const Layout layout = p.channels_first() ? Layout::nchw : Layout::nhwc;
  const HeightWidth window{p.window, p.window};
  const Index height = p.height;
  const Index width = p.width;

  switch (p.operation) {
    case Op::gaussian_blur:
      return assigning<uint8_t, uint8_t>(p, device, [=](const auto& x) {
        return gaussian_blur(x, layout, {.size = window.height, .sigma = gaussian_sigma});
      });
    case Op::separable_filter:
      return assigning<uint8_t, uint8_t, float, float>(
          p, device, [=](const auto& x, const auto& vertical, const auto& horizontal) {
            return separable_filter(x, layout, vertical, horizontal);
          });
    case Op::filter2d:
      return assigning<uint8_t, uint8_t, float>(
          p, device, [=](const auto& x, const auto& kernel) { return filter2d(x, layout, kernel); });
    case Op::box_blur:
      return assigning<uint8_t, uint8_t>(p, device,
                                         [=](const auto& x) { return box_blur(x, layout, {.size = window}); });
    case Op::dilate:
      return assigning<uint8_t, uint8_t>(p, device, [=](const auto& x) { return dilate(x, layout, {.size = window}); });
    case Op::max_pool:
      return assigning<float, float>(p, device, [=](const auto& x) {
        return max_pool(
            x, layout, {.size = window, .stride = {pool_stride, pool_stride}, .padding = {pool_padding, pool_padding}});
      });
    case Op::warp_affine:
      return assigning<uint8_t, uint8_t, float>(p, device, [=](const auto& x, const auto& matrix) {
        return warp_affine(x, layout, matrix, {.height = height, .width = width});
      });
    case Op::remap:
      return assigning<uint8_t, uint8_t, float, float>(
          p, device,
          [=](const auto& x, const auto& map_x, const auto& map_y) { return remap(x, layout, map_x, map_y); });
    case Op::lookup:
      return assigning<uint8_t, uint8_t, uint8_t>(p, device,
                                                  [](const auto& x, const auto& table) { return take(table, x, 0); });
    case Op::nv12_crops:
      return assigning<float, uint8_t, uint8_t, float, float, float>(
          p, device, [=](const auto& y, const auto& uv, const auto& boxes, const auto& mean, const auto& deviation) {
            const auto frames = nv12_to_rgb(unsqueeze(y, 1), unsqueeze(uv, 1));
            const auto crops = crop_and_resize(frames, layout, boxes, {.height = height, .width = width});
            return normalized_planes(crops, mean, deviation);
          });
    case Op::nv12_to_tensor:
      return letterboxing<uint8_t, uint8_t>(p, device,
                                            [](const auto& y, const auto& uv) { return nv12_to_rgb(y, uv); });
    case Op::turned_nv12_to_tensor:
      return letterboxing<uint8_t, uint8_t>(
          p, device, [=](const auto& y, const auto& uv) { return rot90(nv12_to_rgb(y, uv), layout); });
    case Op::nv12_to_bgr_tensor:
      return letterboxing<uint8_t, uint8_t>(p, device,
                                            [](const auto& y, const auto& uv) { return flip(nv12_to_rgb(y, uv), -1); });
    case Op::yuyv_to_tensor:
      return letterboxing<uint8_t>(p, device, [](const auto& packed) {
        const auto chroma = select(packed, -1, 1);
        const Index end = chroma.shape()[-1];
        return yuv_to_rgb(select(packed, -1, 0), slice(chroma, -1, 0, end, 2), slice(chroma, -1, 1, end, 2));
      });
    case Op::bayer_to_tensor:
      return letterboxing<uint8_t>(p, device, [](const auto& raw) { return demosaic(raw, Bayer::rggb); });
    default: throw std::logic_error(p.name + ": its operation is not one of the vision suite's");
  }
}

}  // namespace bench
