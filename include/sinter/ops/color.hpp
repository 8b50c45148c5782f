// Colour conversion.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/resize.hpp>

namespace sinter::inline SINTER_ABI {

enum class ColorMatrix : std::uint8_t { bt601, bt709 };

/// `limited` has luma from 16 to 235 and chroma from 16 to 240; `full` uses every code.
enum class ColorRange : std::uint8_t { limited, full };

struct ColorOptions {
  ColorMatrix matrix = ColorMatrix::bt601;
  ColorRange range = ColorRange::limited;
};

namespace detail {

struct ChooseChannel {
  static constexpr const char* name = "nv12_to_rgb";
  auto operator()(auto channel, auto red, auto green, auto blue) const {
    const auto number = cast<std::int32_t>(channel);
    return where(number == 0, red, where(number == 1, green, blue));
  }
};

struct MixYuv {
  static constexpr const char* name = "nv12_to_rgb";
  auto operator()(auto y, auto u, auto v, auto u_gain, auto v_gain, auto y_gain, auto black) const {
    const auto luma = (cast<float>(y) - black) * y_gain;
    return clamp(multiply_add(cast<float>(v) - 128, v_gain, multiply_add(cast<float>(u) - 128, u_gain, luma)), 0, 255);
  }
};

inline void check_nv12(const char* op, const Shape& y, const Shape& uv) {
  if (y.rank() < 2 || y.rank() == max_rank || y[-2] % 2 != 0 || y[-1] % 2 != 0 || y[-2] == 0 || y[-1] == 0) {
    fail<ShapeError>(op, "y has shape {}, but must be H, W with both even and positive", y);
  }
  Shape needed = inserted(y, y.rank(), 2);
  needed[-3] /= 2;
  needed[-2] /= 2;
  if (uv != needed) fail<ShapeError>(op, "uv has shape {}, but y {} needs {}", uv, y, needed);
}

}  // namespace detail

/// A `float` H, W, 3 image from 0 to 255, from `uint8_t` planes shaped H, W and H/2, W/2, 2. Each pixel takes the
/// nearest chroma. The planes may have any row pitch, and the same batch axes in front.
template <detail::ArrayOf<std::uint8_t> Luma, detail::ArrayOf<std::uint8_t> Chroma>
auto nv12_to_rgb(const Luma& y, const Chroma& uv, const ColorOptions& options = {}) {
  using namespace detail;
  constexpr const char* op = "nv12_to_rgb";
  check_nv12(op, y.shape(), uv.shape());
  const Resampling doubling(op, uv.shape(), uv.rank() - 3,
                            {.height = y.shape()[-2], .width = y.shape()[-1], .interpolation = Interpolation::nearest});
  const auto chroma = leaf<std::uint8_t>(doubling.nearest(defer(op, uv)));

  const bool limited = options.range == ColorRange::limited;
  const double red = options.matrix == ColorMatrix::bt601 ? 0.299 : 0.2126;
  const double blue = options.matrix == ColorMatrix::bt601 ? 0.114 : 0.0722;
  const double green = 1 - red - blue;
  const double v_to_red = 2 * (1 - red) * (limited ? 255.0 / 224 : 1);
  const double u_to_blue = 2 * (1 - blue) * (limited ? 255.0 / 224 : 1);
  const auto gains = [](double r, double g, double b) {
    return leaf<float>(defer(op, call_as<float, ChooseChannel>(op, iota(op, 3), r, g, b)));
  };
  return call_as<float, MixYuv>(op, unsqueeze(y, -1), slice(chroma, -1, 0, 1), slice(chroma, -1, 1, 2),
                                gains(0, -u_to_blue * blue / green, u_to_blue),
                                gains(v_to_red, -v_to_red * red / green, 0), limited ? 255.0 / 219 : 1,
                                limited ? 16 : 0);
}

}  // namespace sinter::inline SINTER_ABI
