// From the raw mosaic of a camera's sensor to colour.
#pragma once

#include <sinter/ops/logic.hpp>
#include <sinter/ops/stencils.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

/// The colours of the top left 2 by 2 pixels of a sensor, by rows.
enum class Bayer : std::uint8_t { rggb, bggr, grbg, gbrg };

namespace detail {

/// 0 in the rows or columns that have red pixels, and 1 in the others.
struct DistanceFromRed {
  static constexpr const char* name = "demosaic";
  auto operator()(auto place, auto first_red) const { return cast<std::uint8_t>(place ^ first_red) & 1; }
};

/// The two distances from red add up to the number of the channel that a pixel has measured.
struct KeepMeasured {
  static constexpr const char* name = "demosaic";
  auto operator()(auto raw, auto row_distance, auto column_distance, auto channel) const {
    return where(row_distance + column_distance == channel, raw, 0);
  }
};

/// For each of the 3 by 3 taps, the weights of red, green and blue. Green has twice as many pixels.
inline constexpr std::array<double, 27> bayer_weights = {
    0.25, 0,    0.25, 0.5, 0.25, 0.5, 0.25, 0,    0.25,  //
    0.5,  0.25, 0.5,  1,   1,    1,   0.5,  0.25, 0.5,   //
    0.25, 0,    0.25, 0.5, 0.25, 0.5, 0.25, 0,    0.25,
};

}  // namespace detail

/// A `float` H, W, 3 image on the scale of `raw`, which is H, W. A colour that a pixel lacks is the mean of its nearest
/// two or four samples, and the border is reflected. Any batch axes are in front.
template <detail::Array X>
auto demosaic(const X& raw, Bayer pattern) {
  using namespace detail;
  constexpr const char* op = "demosaic";
  check_operands<Takes::numbers, ElementOf<X>>();
  const Shape& shape = raw.shape();
  if (shape.rank() < 2 || shape.rank() == max_rank || shape[-2] < 2 || shape[-1] < 2)
    fail<ShapeError>(op, "raw has shape {}, but must be H, W with both at least 2", shape);

  using Sample = std::conditional_t<ArrayOf<X, std::uint8_t>, std::uint8_t, float>;
  const Sliding windows(op, inserted(shape, shape.rank(), 3), Layout::nhwc, {3});
  const auto distance = [&](int k, bool starts_with_red) {
    const auto distances = call_as<Index, DistanceFromRed>(op, iota(op, shape[k - 2]), starts_with_red ? 0 : 1);
    return leaf<std::uint8_t>(windows.laid_along(k, defer(op, distances)));
  };
  const auto measured = call_as<Sample, KeepMeasured>(op, convert<Sample>(op, unsqueeze(raw, -1)),
                                                      distance(0, pattern == Bayer::rggb || pattern == Bayer::grbg),
                                                      distance(1, pattern == Bayer::rggb || pattern == Bayer::gbrg),
                                                      leaf<std::uint8_t>(defer(op, cast<std::uint8_t>(iota(op, 3)))));
  const Operand weights = restrided(*constant_vector<float>(op, bayer_weights), {3, 3, 3});
  return windows.sum<ir::Combination::weights>(measured, Border::reflect, 0, {weights});
}

}  // namespace sinter::inline SINTER_ABI
