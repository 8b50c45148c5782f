// From the raw mosaic of a camera's sensor to colour.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/logic.hpp>
#include <sinter/ops/stencils.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

/// The colours of the top left 2 by 2 pixels of a sensor, by rows.
enum class Bayer : std::uint8_t { rggb, bggr, grbg, gbrg };

namespace detail {

/// Each row and each column has green and one other colour. This is the channel of that one: 0 or 2.
struct ChannelOfLine {
  static constexpr const char* name = "demosaic";
  auto operator()(auto place, auto first_red) const {
    return cast<float>((cast<std::int32_t>(place) ^ first_red) & 1) * 2;
  }
};

/// Chooses among a pixel and the means of its neighbours: those beside it, those above and below, and the diagonal
/// ones.
struct ChooseNeighbours {
  static constexpr const char* name = "demosaic";
  static constexpr int pixel_arguments = 6;
  auto operator()(auto raw, auto beside, auto upright, auto diagonal, auto of_row, auto of_column, auto channel) const {
    const auto own = cast<float>(raw);
    const auto green = where(of_row == of_column, multiply_add(beside, 0.5, upright * 0.5), own);
    const auto in_column = of_column == channel;
    const auto other = where(of_row == channel, where(in_column, own, beside), where(in_column, upright, diagonal));
    return where(channel == 1, green, other);
  }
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
  const auto samples = leaf<Sample>(defer(op, convert<Sample>(op, unsqueeze(raw, -1))));
  const Operand both_sides = constant_vector<float>(op, std::array{0.5, 0.0, 0.5});
  const Operand middle = constant_vector<float>(op, std::array{1.0});
  const auto mean_of = [&](const Operand& vertical, const Operand& horizontal) {
    const Sliding windows(op, samples.shape(), Layout::nhwc, {vertical->size, horizontal->size});
    return windows.sum<ir::Combination::separable_weights>(
        samples, Border::reflect, 0, {windows.laid_along(0, vertical), windows.laid_along(1, horizontal)});
  };
  const auto lines = [&](Index count, bool starts_with_red) {
    const auto channels = call_as<std::int32_t, ChannelOfLine>(op, iota(op, count), starts_with_red ? 0 : 1);
    return unsqueeze(leaf<float>(defer(op, channels)), -1);
  };
  return call_as<float, ChooseNeighbours>(
      op, samples, mean_of(middle, both_sides), mean_of(both_sides, middle), mean_of(both_sides, both_sides),
      unsqueeze(lines(shape[-2], pattern == Bayer::rggb || pattern == Bayer::grbg), -1),
      lines(shape[-1], pattern == Bayer::rggb || pattern == Bayer::gbrg),
      leaf<float>(constant_vector<float>(op, std::array{0.0, 1.0, 2.0})));
}

}  // namespace sinter::inline SINTER_ABI
