// What a detector's network gives for a busy street. torch_selection.py draws the same objects.
#pragma once

#include "harness/array.hpp"

namespace bench {

/// Fills each image of a float [N, 4 + classes, 8400], which is YOLOv8's output for 640x640, with the same scene:
/// 64 objects, each seen by 12 neighbouring anchors with slightly different boxes, over a background of low scores.
void set_detections(const Array& predictions);

}  // namespace bench
