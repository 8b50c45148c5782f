// Stand-ins for the camera and the detector. Their results are on the CPU.
#pragma once

#include "../support/photo.hpp"
#include "pipeline.hpp"

namespace two_stage {

/// What a camera on its side would deliver: `photo`, stretched to fill it.
Tensor<std::uint8_t> camera_frame(const examples::Photo& photo);

/// A detector's output for 4 to 24 objects, each seen by a dozen anchors. Every `number` gives another scene.
Tensor<float> detector_output(unsigned number);

}  // namespace two_stage
