// The input scaling that networks trained on ImageNet expect.
#pragma once

#include <array>
#include <sinter/sinter.hpp>

namespace examples {

inline constexpr std::array imagenet_mean = {0.485F, 0.456F, 0.406F};
inline constexpr std::array imagenet_deviation = {0.229F, 0.224F, 0.225F};

/// An H, W, 3 picture of floats from 0 to 255 as a normalized 3, H, W expression. Nothing is computed yet: it fuses
/// with whatever makes `rgb`, and with whatever uses the result.
inline auto to_network_input(const auto& rgb) {
  const auto mean = sinter::from_host(imagenet_mean, rgb.device());
  const auto deviation = sinter::from_host(imagenet_deviation, rgb.device());
  return to_nchw((rgb / 255 - mean) / deviation);
}

}  // namespace examples
