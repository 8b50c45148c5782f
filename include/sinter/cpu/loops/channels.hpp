// Finds the inputs of a tree that are the same for all the channels of a pixel.
//
// A function that makes colours says how many of its first arguments are, in `pixel_arguments`. That is only a hint:
// the loop looks at its streams before it relies on it.
#pragma once

#include <sinter/cpu/loops/maps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The channels that such a loop computes together.
inline constexpr Index colour_channels = 3;

template <class Function>
inline constexpr int pixel_arguments = 0;
template <class Function>
requires requires { Function::pixel_arguments; }
inline constexpr int pixel_arguments<Function> = Function::pixel_arguments;

/// Sets of a tree's inputs, with a bit for each.
struct InputKinds {
  std::uint64_t of_pixels = 0;
  std::uint64_t floats = 0;
};

template <class Leaf>
constexpr InputKinds kinds_of(Leaf /*tree*/) {
  return {.floats = std::derived_from<Leaf, Input<float>> || std::same_as<Leaf, Input<float, true>> ? 1U : 0U};
}

template <class Function, class... Arguments>
constexpr InputKinds kinds_of(Apply<Function, Arguments...> /*tree*/) {
  InputKinds all;
  int first = 0;
  for (int position = 0; const auto& [kinds, inputs] : {std::pair{kinds_of(Arguments{}), Arguments::inputs}...}) {
    all.of_pixels |= (position++ < pixel_arguments<Function> ? (std::uint64_t{1} << inputs) - 1 : kinds.of_pixels)
                     << first;
    all.floats |= kinds.floats << first;
    first += inputs;
  }
  return all;
}

/// Some inputs belong to pixels, and the others are floats, which may be one for each channel.
template <class Tree>
concept MakesColours = Tree::inputs < 64 && kinds_of(Tree{}).of_pixels != 0 &&
                       std::popcount(kinds_of(Tree{}).of_pixels | kinds_of(Tree{}).floats) == Tree::inputs;

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/channels.hpp"
#include <sinter/simd/each_target.hpp>
