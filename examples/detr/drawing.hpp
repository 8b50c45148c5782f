// Draws labelled boxes on a photo.
#pragma once

#include <array>
#include <string>

#include "../support/photo.hpp"

namespace detr {

/// `edges` are left, top, right and bottom, and may lie outside. Each `colour_number` has a colour of its own.
void draw_box(const examples::Photo& photo, const std::array<float, 4>& edges, std::string caption,
              sinter::Index colour_number);

}  // namespace detr
