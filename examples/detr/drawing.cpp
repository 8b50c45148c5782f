#include "drawing.hpp"

#include <stb_easy_font.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace detr {
namespace {

using namespace sinter;
using Colour = Tensor<std::uint8_t>;

/// As stb_easy_font writes them: four to a rectangle, clockwise from the top left.
struct Vertex {
  float x, y, z;
  std::uint32_t colour;
};

/// A slice stops at the far end of its axis by itself, but would count a negative bound from there.
void fill(const examples::Photo& photo, Index left, Index top, Index right, Index bottom, const Colour& colour) {
  const auto rows = slice(photo, 0, std::max<Index>(top, 0), std::max<Index>(bottom, 0));
  slice(rows, 1, std::max<Index>(left, 0), std::max<Index>(right, 0)) = colour;
}

}  // namespace

void draw_box(const examples::Photo& photo, const std::array<float, 4>& edges, std::string caption,
              Index colour_number) {
  const Colour colour = cast<std::uint8_t>(random_uniform<float>({3}, colour_number, Device::cpu()) * 155 + 100);
  const Index pen = 1 + std::max(photo.shape()[0], photo.shape()[1]) / 700;
  const auto edge = [&](int k) {
    return std::clamp<Index>(std::lrint(edges[k]), 0, photo.shape()[k % 2 == 0 ? 1 : 0]);
  };
  const auto [left, top, right, bottom] = std::array{edge(0), edge(1), edge(2), edge(3)};
  for (const Index y : {top, bottom}) fill(photo, left - pen, y - pen, right + pen, y + pen, colour);
  for (const Index x : {left, right}) fill(photo, x - pen, top, x + pen, bottom, colour);

  // The font has only printable ASCII, and no character of more than 16 rectangles.
  std::ranges::replace_if(
      caption, [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<Vertex> vertices(caption.size() * 16 * 4);
  const int rectangles = stb_easy_font_print(2, 2, caption.data(), nullptr, vertices.data(),
                                             static_cast<int>(vertices.size() * sizeof(Vertex)));
  vertices.resize(static_cast<std::size_t>(rectangles) * 4);
  fill(photo, left, top, left + (stb_easy_font_width(caption.data()) + 3) * pen, top + 12 * pen, colour);
  const Colour black = zeros<std::uint8_t>({3}, Device::cpu());
  const auto scaled = [&](float distance) { return std::lrint(distance) * pen; };
  for (auto corner = vertices.begin(); corner != vertices.end(); corner += 4) {
    fill(photo, left + scaled(corner[0].x), top + scaled(corner[0].y), left + scaled(corner[2].x),
         top + scaled(corner[2].y), black);
  }
}

}  // namespace detr
