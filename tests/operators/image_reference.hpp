// The image operators by their definitions, in double. Images are [..., C, H, W] unless a function says otherwise.
#pragma once

#include <algorithm>
#include <array>

#include "reference.hpp"

namespace sinter::test {

inline constexpr std::array all_borders{Border::constant, Border::replicate, Border::reflect, Border::symmetric,
                                        Border::wrap};

/// A few roundings of float arithmetic on values up to 255.
inline constexpr Tolerance pixel_rounding{.relative = 1e-6, .absolute = 2e-4};

/// `x` with its channels where `layout` has them.
Array arranged(const Array& x, Layout layout);

/// Both layouts on the CPU. Other devices compile a kernel for each case, so there the cases take turns by `number`.
std::vector<Layout> layouts_for(const Device& device, int number);

/// Any shape; a negative `axis` counts from the end.
Array padded(const Array& x, int axis, Index before, Index after, Border border, double value = 0);

Array resized(const Array& x, ResizeOptions options);

/// `kernel` is [KH, KW] or [C, KH, KW].
Array correlated(const Array& x, const Array& kernel, const FilterOptions& options = {.border = Border::reflect});
Array correlated(const Array& x, const Values& vertical, const Values& horizontal,
                 const FilterOptions& options = {.border = Border::reflect});
Array gaussian_blurred(const Array& x, Index size, double sigma,
                       const FilterOptions& options = {.border = Border::reflect});
Array box_blurred(const Array& x, HeightWidth size, const FilterOptions& options = {.border = Border::reflect});

/// Dilates with `max_of` and erodes with `min_of`.
Array over_rectangles(const Array& x, HeightWidth size, const std::function<double(const Values&)>& extreme);
Array max_pooled(const Array& x, const PoolOptions& options);
Array average_pooled(const Array& x, const PoolOptions& options);

/// The column and the row at which each pixel of a result reads, as [..., H, W].
struct Maps {
  Array x;
  Array y;
};

/// The positions are NaN, or within some thousands of the image.
Array remapped(const Array& x, const Maps& maps, const RemapOptions& options);
Maps maps_of_boxes(const Array& boxes, Index height, Index width);

struct LumaWeights {
  double red;
  double green;
  double blue;
};

LumaWeights luma_weights(ColorMatrix matrix);

/// [..., H, W, 3] from `luma` [..., H, W] and `chroma` [..., h, w, 2], as ITU-T H.273 defines. No `bits` means 8.
Array rgb_of(const Array& luma, const Array& chroma, const ColorOptions& options = {});

/// The image `x` on `device`, in `layout`.
template <class T = float>
View<const T> upload_image(const Array& x, Layout layout, const Device& device) {
  return upload<T>(arranged(x, layout), device);
}

/// Pixels that `T` holds exactly. Integers cover their whole range, so that filters overshoot it.
template <class T>
Array random_pixels(const Extents& shape, std::uint32_t seed) {
  if constexpr (std::is_integral_v<T>) {
    return random_integer_array(shape, seed, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  } else {
    return each(random_array(shape, seed, -255, 255), [](double v) { return to_double(from_double<T>(v / 3)); });
  }
}

/// Whether `actual` is `exact` as a `T`, saturated and rounded to nearest, give or take the arithmetic's error on
/// `random_pixels`.
template <class T, class Operand>
Verdict matches_as(const Operand& actual, const Array& exact) {
  static_assert(holds<Operand, T>);
  if constexpr (std::is_integral_v<T>) {
    constexpr auto low = static_cast<double>(std::numeric_limits<T>::min());
    constexpr auto high = static_cast<double>(std::numeric_limits<T>::max());
    return matches(actual, each(exact, [=](double v) { return std::clamp(v, low, high); }),
                   {.absolute = 0.5 + high * (sizeof(T) < 4 ? 1e-6 : 1e-14)});
  } else if constexpr (std::is_same_v<T, float16>) {
    return matches(actual, exact, {.relative = 0x1p-11, .absolute = pixel_rounding.absolute});
  } else {
    return matches(actual, exact, std::is_same_v<T, double> ? Tolerance{.absolute = 1e-12} : pixel_rounding);
  }
}

}  // namespace sinter::test
