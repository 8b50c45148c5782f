// The same two stages in OpenCV, written for speed: the frame is converted once for both, pictures are turned when they
// are small, only real boxes are cropped, and all memory is kept from frame to frame.
#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <vector>

#include "pipeline.hpp"

namespace two_stage {

class OpenCvPipeline {
 public:
  /// Reads and writes `buffers`, which are on the CPU.
  explicit OpenCvPipeline(const Buffers& buffers);

  void first_stage();
  void second_stage();

 private:
  struct Candidate {
    float score = 0;
    int anchor = 0;
    int label = 0;
    cv::Rect2f box;
  };

  void find_candidates();
  void suppress();
  cv::Rect in_upright_frame(const cv::Rect2f& box) const;
  void crop(const cv::Rect& upright_box, int number);

  Buffers buffers_;
  cv::Mat frame_, input_, output_, crops_;
  /// Where the letterbox puts the frame.
  cv::Rect picture_;
  cv::Mat rgb_, small_, small_upright_, best_scores_, patch_, upright_patch_;
  std::array<cv::Mat, 3> planes_, patch_planes_;
  std::vector<Candidate> candidates_, kept_;
};

}  // namespace two_stage
