#include "chains/chain.hpp"

#include <algorithm>

namespace bench {
namespace {

using sinter::Layout;
using sinter::Lazy;

/// The bytes that a chain should read and write. The GPU's take an H100 about 40 microseconds, enough to hide a launch.
constexpr Index gpu_traffic = Index{128} << 20;
constexpr Index cpu_traffic = Index{4} << 20;
/// An intermediate value of a chain may be at most this many times as large as that traffic.
constexpr Index largest_value_over_traffic = 6;
constexpr Index shortest_side = 8;

struct Format {
  bool of_bytes;
  Layout layout;
  Index channels;
  bool is_nv12 = false;
};

Format draw_format(Dice& dice) {
  const auto features = dice.one_of<Index>({16, 21, 32, 64, 80});
  return dice.one_of<Format>({{true, Layout::nhwc, 3},
                              {true, Layout::nhwc, 3},
                              {true, Layout::nhwc, 1},
                              {true, Layout::nhwc, 4},
                              {true, Layout::nchw, 3},
                              {true, Layout::nhwc, 1, true},
                              {true, Layout::nhwc, 1, true},
                              {false, Layout::nhwc, 3},
                              {false, Layout::nhwc, 1},
                              {false, Layout::nhwc, 4},
                              {false, Layout::nhwc, features},
                              {false, Layout::nchw, 3},
                              {false, Layout::nchw, features},
                              {false, Layout::nchw, features}});
}

/// Of one image: a picture if it has few channels, or else a network's feature map.
sinter::Shape draw_shape(Dice& dice, const Format& format, bool for_gpu) {
  using Sides = std::pair<Index, Index>;
  auto [height, width] =
      format.channels > 4
          ? dice.one_of<Sides>({{56, 56}, {112, 112}, {128, 128}, {160, 160}, {135, 240}, {97, 131}})
          : dice.one_of<Sides>({{480, 640}, {720, 1280}, {1080, 1920}, {512, 512}, {767, 1023}, {427, 641}});
  if (!for_gpu) {
    height = height / 4 * 2 + height % 2;
    width = width / 4 * 2 + width % 2;
  }
  if (format.is_nv12) return {1, height / 2 * 3, width / 2 * 2, 1};
  if (format.layout == Layout::nchw) return {1, format.channels, height, width};
  return {1, height, width, format.channels};
}

Images decode_nv12(const Images& images) {
  const auto& frames = std::get<Lazy<std::uint8_t>>(images);
  const Index height = frames.shape()[1] / 3 * 2;
  const Index width = frames.shape()[2];
  const auto chroma = reshape(slice(frames, 1, height, sinter::to_end), {-1, height / 2, width / 2, 2});
  return Lazy<float>(nv12_to_rgb(select(slice(frames, 1, 0, height), 3, 0), chroma));
}

/// Has the type and shape of a source, and hardly any memory.
Images stand_in(bool of_bytes, const sinter::Shape& shape, sinter::Device device) {
  if (of_bytes) return Lazy<std::uint8_t>(broadcast_to(sinter::uninitialized<std::uint8_t>({1}, device), shape));
  return Lazy<float>(broadcast_to(sinter::uninitialized<float>({1}, device), shape));
}

/// From 0 to `limit`. It is made an image at a time, since floats for a whole batch of bytes might not fit the device.
template <class T>
Images noise(const sinter::Shape& shape, float limit, sinter::Device device) {
  const sinter::Tensor<T> batch = sinter::uninitialized<T>(shape, device);
  for (Index i = 0; i < shape[0]; ++i) {
    const sinter::View<T> image = select(batch, 0, i);
    image.assign(sinter::cast<T>(sinter::random_uniform<float>(image.shape(), i, device) * limit));
  }
  return Lazy<T>(batch);
}

Family draw_family(Dice& dice) {
  using enum Family;
  return dice.one_of({view, view, view, resize, resize, resize, window, window, window, warp, elementwise, elementwise,
                      reduction, reduction, reduction});
}

bool holds_bytes(const Images& images) { return std::holds_alternative<Lazy<std::uint8_t>>(images); }

}  // namespace

sinter::Shape shape_of(const Images& images) {
  return std::visit([](const auto& x) { return x.shape(); }, images);
}

Index bytes_of(const Images& images) {
  return std::visit([]<class T>(const Lazy<T>& x) { return x.size() * static_cast<Index>(sizeof(T)); }, images);
}

std::string describe(const Images& images) {
  std::string text = std::array{"u8 [", "f32 [", "i64 ["}[images.index()];
  const sinter::Shape shape = shape_of(images);
  for (int axis = 0; axis < shape.rank(); ++axis) text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
  return text + "]";
}

Images apply_steps(std::span<const Step> steps, Images images) {
  for (const Step& step : steps) images = step.apply(images);
  return images;
}

Chain draw_chain(Dice& dice, sinter::Device device, bool for_gpu) {
  const Index traffic = for_gpu ? gpu_traffic : cpu_traffic;
  const Index largest_allowed = traffic * largest_value_over_traffic;
  const Format format = draw_format(dice);
  sinter::Shape shape = draw_shape(dice, format, for_gpu);
  Chain chain{stand_in(format.of_bytes, shape, device), format.layout, {}};

  // The steps are drawn for one image, whose sizes then say how long the batch must be.
  Images images = chain.source;
  Layout layout = format.layout;
  Index bytes_read = bytes_of(images);
  Index largest = bytes_read;
  if (format.is_nv12) {
    chain.steps.push_back({"nv12_to_rgb", decode_nv12});
    images = decode_nv12(images);
    largest = bytes_of(images);
  }
  bool only_views = !format.is_nv12;
  std::optional<Family> previous;
  for (const Index length = dice.between(2, 4); std::ssize(chain.steps) < length;) {
    const bool is_last = std::ssize(chain.steps) == length - 1;
    const Family family = draw_family(dice);
    // Written out, two elementwise steps would be one. Nor is a chain of nothing but views worth a line.
    if (family == Family::elementwise && previous == family) continue;
    if (family == Family::view && is_last && only_views) continue;
    Situation situation{shape_of(images), layout, holds_bytes(images), is_last, device};
    const std::optional<Step> step = draw_step(family, dice, situation);
    if (!step) continue;

    const Images result = step->apply(images);
    situation.shape = shape_of(result);
    if (step->changes_layout) situation.layout = layout == Layout::nchw ? Layout::nhwc : Layout::nchw;
    const bool is_too_small = !is_last && std::min(situation.height(), situation.width()) < shortest_side;
    if (is_too_small || bytes_of(result) > largest_allowed / 2) continue;

    chain.steps.push_back(*step);
    chain.is_sensitive |= !is_last && family != Family::view && holds_bytes(result);
    only_views &= family == Family::view;
    if (only_views) bytes_read = std::min(bytes_read, bytes_of(result));
    largest = std::max(largest, bytes_of(result));
    images = result;
    layout = situation.layout;
    previous = family;
  }

  const Index wanted = traffic / (bytes_read + bytes_of(images)) + 1;
  shape[0] = std::max<Index>(std::min(wanted, largest_allowed / largest), 1);
  chain.source = format.of_bytes ? noise<std::uint8_t>(shape, 256, device) : noise<float>(shape, 1, device);
  return chain;
}

}  // namespace bench
