// The taps of a warp, which follow from positions that are known only when it runs. Written once for every back end,
// over any lanes, as the rules of ir/reducers.hpp are.
#pragma once

#include <array>
#include <sinter/ir/border.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// The parameter of Keys' cubic kernel, as OpenCV and PyTorch have it.
inline constexpr double cubic_sharpness = -0.75;

/// A position that is farther from 0 counts as this far, so that places fit 32 bits.
inline constexpr double farthest_position = 0x1p30;

/// The taps along one axis: 1 for nearest, 2 for bilinear and 4 for bicubic. A tap of weight 0 must be ignored, as its
/// pixel may be infinite or NaN.
template <int Count, class Reals, class Places>
struct WarpTaps {
  /// All are inside the image.
  std::array<Places, Count> places;
  std::array<Reals, Count> weights;
  /// The weight of the border's value: exactly 0 or 1 if no tap or every tap reads it.
  Reals outside;
};

/// Of the taps around a position that is `fraction` past a pixel.
template <int Count, class Reals>
std::array<Reals, Count> interpolation_weights(const Reals& fraction) {
  const Reals one = constant_like(fraction, 1);
  const Reals rest = apply<Primitive::subtract>(one, fraction);
  if constexpr (Count == 1) {
    return {one};
  } else if constexpr (Count == 2) {
    return {rest, fraction};
  } else {
    // In these factors each weight is exactly 0 or 1 at a pixel's centre.
    const Reals both = apply<Primitive::multiply>(fraction, rest);
    const Reals outer = apply<Primitive::multiply>(both, constant_like(one, cubic_sharpness));
    const auto inner = [&](const Reals& distance, const Reals& linear) {
      const Reals bulge = apply<Primitive::multiply_add>(distance, constant_like(one, -2 - cubic_sharpness), one);
      return apply<Primitive::multiply_add>(both, bulge, linear);
    };
    return {apply<Primitive::multiply>(outer, rest), inner(fraction, rest), inner(rest, fraction),
            apply<Primitive::multiply>(outer, fraction)};
  }
}

/// The taps of a position that is a number, and within `farthest_position`, as if the image had no edges.
template <int Count, class Reals>
auto unbounded_taps(const Reals& position) {
  const Reals whole = apply<Primitive::floor>(position);
  const Reals fraction = apply<Primitive::subtract>(position, whole);
  auto first = compute(Cast<std::int32_t>{}, whole);
  if constexpr (Count == 1) {
    // Adding a half before the floor would take the float just under 0.5 up to 1.
    const auto rounds_down = apply<Primitive::less>(fraction, constant_like(fraction, 0.5));
    first = apply<Primitive::select>(rounds_down, first, apply<Primitive::add>(first, constant_like(first, 1)));
  }
  const auto weights = interpolation_weights<Count>(fraction);
  constexpr int taps_before = (Count - 1) / 2;
  // With a loop, g++ would keep the taps in memory, and copy them in pieces that stall the loads of wide registers.
  return [&]<int... Tap>(std::integer_sequence<int, Tap...> /*taps*/) {
    return WarpTaps<Count, Reals, decltype(first)>{
        {apply<Primitive::add>(first, constant_like(first, Tap - taps_before))...},
        {weights[Tap]...},
        constant_like(position, 0)};
  }
  (std::make_integer_sequence<int, Count>{});
}

/// The taps of any position along an axis of `extent` pixels. One that is NaN reads the border's value.
template <int Count, class Reals, class Places>
WarpTaps<Count, Reals, Places> warp_taps(const Reals& position, const Places& extent, Border border) {
  const Reals zero = constant_like(position, 0);
  const auto is_number = apply<Primitive::equal>(position, position);
  const Reals number = apply<Primitive::select>(is_number, position, zero);
  const Reals at_least = apply<Primitive::maximum>(number, constant_like(zero, -farthest_position));
  auto taps = unbounded_taps<Count>(apply<Primitive::minimum>(at_least, constant_like(zero, farthest_position)));

  auto reads_image = is_number;
  for (int tap = 0; tap < Count; ++tap) {
    const Places place = folded(border, taps.places[tap], extent);
    auto is_read = is_number;
    if (border == Border::constant) {
      is_read = apply<Primitive::bit_and>(is_number, apply<Primitive::equal>(place, taps.places[tap]));
      reads_image = tap == 0 ? is_read : apply<Primitive::bit_or>(reads_image, is_read);
      taps.outside = apply<Primitive::add>(taps.outside, apply<Primitive::select>(is_read, zero, taps.weights[tap]));
    }
    taps.weights[tap] = apply<Primitive::select>(is_read, taps.weights[tap], zero);
    taps.places[tap] = place;
  }
  taps.outside = apply<Primitive::select>(reads_image, taps.outside, constant_like(zero, 1));
  return taps;
}

/// The weight of the border's value in an output, from its weights along the two axes.
template <class Reals>
Reals weight_of_border(const Reals& along_rows, const Reals& along_columns) {
  const Reals one = constant_like(along_rows, 1);
  const Reals either =
      apply<Primitive::multiply_add>(apply<Primitive::subtract>(one, along_rows), along_columns, along_rows);
  return apply<Primitive::select>(apply<Primitive::equal>(along_columns, one), one, either);
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
