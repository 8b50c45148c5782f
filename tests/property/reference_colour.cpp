// The interpreter's colour conversions.
#include <algorithm>

#include "bounded.hpp"
#include "reference_images.hpp"

namespace sinter::property::reference {
namespace {

/// The most roundings of any term of a conversion, that of its coefficient included.
constexpr double roundings = 6;

/// The codes of black and of grey, and how many codes make one step of RGB from 0 to 255.
struct Levels {
  explicit Levels(const YuvCoding& coding) {
    const double unit = std::ldexp(1, coding.bits - 8);
    black = coding.limited ? 16 * unit : 0;
    grey = 128 * unit;
    luma_step = (coding.limited ? 219 * unit : 256 * unit - 1) / 255;
    chroma_step = (coding.limited ? 224 * unit : 256 * unit - 1) / 255;
  }

  double black, grey, luma_step, chroma_step;
};

/// A number for each of red, green and blue.
using Triple = std::array<double, 3>;

Bounded clamped_to_byte(Bounded x) {
  if (!x.known()) return x;
  return between(std::clamp(x.value - x.error, 0.0, 255.0), std::clamp(x.value + x.error, 0.0, 255.0));
}

/// One plane of YUV: `offset` plus the mean of `gains` times RGB, over blocks of `block` by `block` pixels.
Reference encoded_plane(const Reference& rgb, const Triple& gains, double offset, Index block) {
  const Index height = rgb.shape[-3];
  const Index width = rgb.shape[-2];
  const Index channels = rgb.shape[-1];
  Reference plane{Type::f32, Shape(rgb.shape.begin(), rgb.shape.end() - 1), {}};
  plane.shape[-2] = detail::ceil_div(height, block);
  plane.shape[-1] = detail::ceil_div(width, block);
  const auto sample = [&](Index image, Index top, Index left) {
    const Index rows = std::min(block, height - top);
    const Index columns = std::min(block, width - left);
    WeightedSum sum;
    sum.add({1, 0}, {offset, 0});
    for (Index k = 0; k < rows * columns; ++k) {
      const Bounded* channel = &rgb.at(((image * height + top + k / columns) * width + left + k % columns) * channels);
      for (const double gain : gains) {
        // The pixels may be summed before they are scaled.
        if (magnitude(*channel) > range_of(Type::f32).second / 4) return unknown;
        sum.add({gain / static_cast<double>(rows * columns), 0}, *channel++);
      }
    }
    return sum.total(Type::f32, roundings);
  };
  for (Index image = 0; image < count_before(rgb.shape, rgb.shape.rank() - 3); ++image) {
    for (Index top = 0; top < height; top += block) {
      for (Index left = 0; left < width; left += block) plane.elements.push_back(sample(image, top, left));
    }
  }
  return saturate_cast(plane, Type::u8);
}

/// The mean of the nearest samples of `colour`: the pixel itself if it has that colour, and else its neighbours.
Bounded interpolated_colour(const Bounded* mosaic, Index height, Index width, Index y, Index x, char colour,
                            std::string_view pattern) {
  const auto has_colour = [&](Index row, Index column) {
    return pattern[static_cast<std::size_t>(row % 2 * 2 + column % 2)] == colour;
  };
  std::array<Bounded, 4> samples;
  std::size_t count = 0;
  for (Index k = 0; k < 9; ++k) {
    const Index row = source_of(y + k / 3 - 1, height, Border::reflect);
    const Index column = source_of(x + k % 3 - 1, width, Border::reflect);
    const Bounded& sample = mosaic[row * width + column];
    const bool counts = has_colour(y, x) ? k == 4 : has_colour(row, column);
    if (counts) samples[count++] = sample;
    // Whether the other samples of the window pass a NaN or an infinity on is left open.
    if (!counts && (!sample.known() || std::isnan(sample.value))) return unknown;
  }
  WeightedSum sum;
  for (std::size_t k = 0; k < count; ++k) sum.add({1 / static_cast<double>(count), 0}, samples[k]);
  return sum.total(Type::f32, roundings);
}

}  // namespace

Reference yuv_to_rgb(const Reference& y, const Reference& u, const Reference& v, const YuvCoding& coding) {
  const Levels levels(coding);
  const double green = 1 - coding.red - coding.blue;
  const double u_to_blue = 2 * (1 - coding.blue);
  const double v_to_red = 2 * (1 - coding.red);
  const Triple u_gains{0, -u_to_blue * coding.blue / green, u_to_blue};
  const Triple v_gains{v_to_red, -v_to_red * coding.red / green, 0};

  const Index height = y.shape[-2];
  const Index width = y.shape[-1];
  const Index chroma_height = u.shape[-2];
  const Index chroma_width = u.shape[-1];
  Reference result{Type::f32, inserted(y.shape, y.shape.rank(), 3), {}};
  for (Index at = 0; at < std::ssize(y.elements); ++at) {
    const Index row = at / width % height / (chroma_height == height ? 1 : 2);
    const Index column = at % width / (chroma_width == width ? 1 : 2);
    const Index chroma = (at / (width * height) * chroma_height + row) * chroma_width + column;
    for (std::size_t channel = 0; channel < 3; ++channel) {
      WeightedSum sum;
      const auto add = [&](double gain, const Bounded& code, double zero) {
        sum.add({gain, 0}, code);
        sum.add({gain, 0}, {-zero, 0});
      };
      add(1 / levels.luma_step, y.at(at), levels.black);
      add(u_gains[channel] / levels.chroma_step, u.at(chroma), levels.grey);
      add(v_gains[channel] / levels.chroma_step, v.at(chroma), levels.grey);
      result.elements.push_back(clamped_to_byte(sum.total(Type::f32, roundings)));
    }
  }
  return result;
}

std::array<Reference, 3> rgb_to_yuv(const Reference& rgb, const YuvCoding& coding) {
  const Levels levels(coding);
  const Triple shares{coding.red, 1 - coding.red - coding.blue, coding.blue};
  // Chroma is the difference between one channel and luma, scaled to the same span as luma.
  const auto difference = [&](std::size_t channel) {
    Triple gains{};
    for (std::size_t k = 0; k < 3; ++k) {
      gains[k] = ((k == channel ? 1 : 0) - shares[k]) / (2 * (1 - shares[channel])) * levels.chroma_step;
    }
    return gains;
  };
  Triple luma = shares;
  for (double& gain : luma) gain *= levels.luma_step;
  return {encoded_plane(rgb, luma, levels.black, 1), encoded_plane(rgb, difference(2), levels.grey, 2),
          encoded_plane(rgb, difference(0), levels.grey, 2)};
}

Reference rgb_to_gray(const Reference& x, int channel_axis) {
  Reference result{x.type, x.shape, {}};
  result.shape[channel_axis] = 1;
  const Strides strides = detail::dense_strides(x.shape);
  const Index next_channel = strides[channel_axis];
  for (const Index red : offsets(0, result.shape, strides)) {
    WeightedSum sum;
    sum.add({0.299, 0}, x.at(red));
    sum.add({0.587, 0}, x.at(red + next_channel));
    sum.add({0.114, 0}, x.at(red + 2 * next_channel));
    result.elements.push_back(sum.total(real_type(x.type), roundings));
  }
  return as_pixels(result);
}

Reference demosaic(const Reference& raw, std::string_view pattern) {
  const Index height = raw.shape[-2];
  const Index width = raw.shape[-1];
  Reference result{Type::f32, inserted(raw.shape, raw.shape.rank(), 3), {}};
  for (Index at = 0; at < std::ssize(raw.elements); ++at) {
    const Bounded* mosaic = &raw.at(at - at % (height * width));
    for (const char colour : {'r', 'g', 'b'}) {
      result.elements.push_back(
          interpolated_colour(mosaic, height, width, at / width % height, at % width, colour, pattern));
    }
  }
  return result;
}

}  // namespace sinter::property::reference
