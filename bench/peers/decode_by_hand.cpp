// A detector's decoding as one writes it with no tensor library: loops that the compiler vectorizes, then std::sort.
#include <algorithm>
#include <vector>

#include "peers/cpu.hpp"

namespace bench {
namespace {

struct Candidate {
  float left;
  float top;
  float right;
  float bottom;
  float score;
  std::int32_t label;
  std::int32_t anchor;

  float area() const { return (right - left) * (bottom - top); }
};

bool covers(const Candidate& a, const Candidate& b) {
  if (a.label != b.label) return false;
  const float width = std::max(0.0F, std::min(a.right, b.right) - std::max(a.left, b.left));
  const float height = std::max(0.0F, std::min(a.bottom, b.bottom) - std::max(a.top, b.top));
  const float intersection = width * height;
  return intersection > iou_threshold * (a.area() + b.area() - intersection);
}

class Decoder {
 public:
  explicit Decoder(const Problem& problem)
      : p_(problem),
        classes_(static_cast<std::int32_t>(problem.shape[1] - box_fields)),
        anchors_(problem.shape[2]),
        scores_(anchors_),
        labels_(anchors_) {}

  void operator()() {
    for (Index image = 0; image < p_.shape[0]; ++image) {
      const float* predictions = p_.in(0) + image * p_.shape[1] * anchors_;
      find_best_scores(predictions + box_fields * anchors_);
      collect_candidates(predictions);
      suppress();
      write(image);
    }
  }

 private:
  /// A few classes in each pass over the anchors: memory is read in order, and the best so far is seldom stored.
  void find_best_scores(const float* class_scores) {
    constexpr std::int32_t classes_per_pass = 8;
    const Index anchors = anchors_;
    const std::int32_t last = classes_ - 1;
    float* scores = scores_.data();
    std::int32_t* labels = labels_.data();
    std::copy_n(class_scores, anchors, scores);
    std::fill_n(labels, anchors, 0);
    for (std::int32_t first = 1; first <= last; first += classes_per_pass) {
#pragma omp simd
      for (Index i = 0; i < anchors; ++i) {
        float best = scores[i];
        std::int32_t best_label = labels[i];
        for (std::int32_t step = 0; step < classes_per_pass; ++step) {
          const std::int32_t label = first + step < last ? first + step : last;
          const float score = class_scores[label * anchors + i];
          best_label = score > best ? label : best_label;
          best = score > best ? score : best;
        }
        scores[i] = best;
        labels[i] = best_label;
      }
    }
  }

  void collect_candidates(const float* predictions) {
    candidates_.clear();
    for (std::int32_t anchor = 0; anchor < anchors_; ++anchor) {
      const float score = scores_[anchor];
      if (score <= score_threshold) continue;
      const auto field = [&](Index i) { return predictions[i * anchors_ + anchor]; };
      const float half_width = field(2) / 2;
      const float half_height = field(3) / 2;
      candidates_.push_back({field(0) - half_width, field(1) - half_height, field(0) + half_width,
                             field(1) + half_height, score, labels_[anchor], anchor});
    }
    std::sort(candidates_.begin(), candidates_.end(), [](const Candidate& a, const Candidate& b) {
      return a.score > b.score || (a.score == b.score && a.anchor < b.anchor);
    });
  }

  /// Each candidate meets only the boxes that were kept, and only until one covers it.
  void suppress() {
    kept_.clear();
    for (const Candidate& next : candidates_) {
      if (std::ssize(kept_) == p_.kept) break;
      const auto covers_next = [&](const Candidate& other) { return covers(other, next); };
      if (std::none_of(kept_.begin(), kept_.end(), covers_next)) kept_.push_back(next);
    }
  }

  void write(Index image) const {
    for (Index i = 0; i < p_.kept; ++i) {
      const Candidate box = i < std::ssize(kept_) ? kept_[i] : Candidate{};
      const Index place = image * p_.kept + i;
      float* edges = p_.out() + place * box_fields;
      for (const float edge : {box.left, box.top, box.right, box.bottom}) *edges++ = edge;
      p_.further_outputs[0].data<float>()[place] = box.score;
      p_.further_outputs[1].data<Index>()[place] = box.label;
    }
    p_.further_outputs[2].data<Index>()[image] = std::ssize(kept_);
  }

  const Problem& p_;
  std::int32_t classes_;
  Index anchors_;
  std::vector<float> scores_;
  std::vector<std::int32_t> labels_;
  std::vector<Candidate> candidates_;
  std::vector<Candidate> kept_;
};

}  // namespace

Forms decode_by_hand_forms(const Problem& p) {
  if (p.operation != Operation::detector_decode || omp_get_max_threads() > 1) return {};
  return {Run{Decoder(p)}};
}

}  // namespace bench
