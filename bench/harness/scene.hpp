// The inputs that plain noise would not do for. torch_vision.py and torch_wider.py have the same geometry.
#pragma once

#include "harness/problem.hpp"

namespace bench {

/// Rewrites those of a problem's random inputs that are kernels, matrices, maps, boxes, video, a window's image or a
/// detector's output.
void arrange_scene(const Problem& problem);

}  // namespace bench
