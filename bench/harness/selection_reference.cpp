#include "harness/selection_reference.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

void count_bytes(const Array& frames, double* counts) {
  const Index size = frames.size();
  for (Index i = 0; i < size; ++i) ++counts[frames.data<std::uint8_t>()[i]];
}

void integrate_frames(const Array& frames, double* sums) {
  const Index height = frames.shape()[1];
  const Index width = frames.shape()[2];
  for (Index row = 0; row < frames.shape()[0] * height; ++row) {
    double along_row = 0;
    for (Index i = row * width; i < (row + 1) * width; ++i) {
      along_row += frames[i];
      sums[i] = along_row + (row % height > 0 ? sums[i - width] : 0);
    }
  }
}

/// The start of each row in order, and if there is a second result its positions. `sign` is -1 for the largest first.
void order_rows(const Array& x, double sign, const std::vector<Array>& results) {
  const Index length = x.shape()[1];
  const Index kept = results[0].shape()[1];
  std::vector<std::pair<double, Index>> order(length);
  for (Index row = 0; row < x.shape()[0]; ++row) {
    for (Index i = 0; i < length; ++i) order[i] = {sign * x[row * length + i], i};
    std::sort(order.begin(), order.end());
    for (Index i = 0; i < kept; ++i) {
      results[0].data<double>()[row * kept + i] = sign * order[i].first;
      if (results.size() > 1) results[1].data<double>()[row * kept + i] = static_cast<double>(order[i].second);
    }
  }
}

struct Detection {
  /// Left, top, right and bottom.
  std::array<double, box_fields> edges;
  double score;
  Index label;
};

double intersection_over_union(const Detection& a, const Detection& b) {
  const auto overlap = [&](int axis) {
    return std::max(0.0, std::min(a.edges[axis + 2], b.edges[axis + 2]) - std::max(a.edges[axis], b.edges[axis]));
  };
  const auto area = [](const Detection& d) { return (d.edges[2] - d.edges[0]) * (d.edges[3] - d.edges[1]); };
  const double intersection = overlap(0) * overlap(1);
  return intersection / (area(a) + area(b) - intersection);
}

Detection detection_at(const Array& predictions, Index image, Index anchor) {
  const Extents& shape = predictions.shape();
  const auto field = [&](Index i) { return predictions[(image * shape[1] + i) * shape[2] + anchor]; };
  // An edge is one rounded sum, so every contender must get the same float.
  const auto edge = [&](Index axis, double side) { return static_cast<float>(field(axis) + side * field(axis + 2)); };
  Index best = box_fields;
  for (Index i = box_fields; i < shape[1]; ++i) {
    if (field(i) > field(best)) best = i;
  }
  return {{edge(0, -0.5), edge(1, -0.5), edge(0, 0.5), edge(1, 0.5)}, field(best), best - box_fields};
}

std::vector<Detection> final_detections(const Problem& p, Index image) {
  std::vector<Detection> all;
  for (Index anchor = 0; anchor < p.shape[2]; ++anchor) all.push_back(detection_at(p.inputs[0], image, anchor));
  std::stable_sort(all.begin(), all.end(), [](const Detection& a, const Detection& b) { return a.score > b.score; });

  std::vector<Detection> kept;
  for (const Detection& next : all) {
    const bool covered = std::any_of(kept.begin(), kept.end(), [&](const Detection& other) {
      return other.label == next.label && intersection_over_union(other, next) > iou_threshold;
    });
    if (next.score > score_threshold && !covered && std::ssize(kept) < p.kept) kept.push_back(next);
  }
  return kept;
}

void decode_detections(const Problem& p, const std::vector<Array>& results) {
  for (Index image = 0; image < p.shape[0]; ++image) {
    const std::vector<Detection> kept = final_detections(p, image);
    Index place = image * p.kept;
    for (const Detection& detection : kept) {
      std::copy(detection.edges.begin(), detection.edges.end(), results[0].data<double>() + place * box_fields);
      results[1].data<double>()[place] = detection.score;
      results[2].data<double>()[place] = static_cast<double>(detection.label);
      ++place;
    }
    results[3].data<double>()[image] = static_cast<double>(kept.size());
  }
}

}  // namespace

std::vector<Array> solve_selection(const Problem& p) {
  std::vector<Array> results;
  for (const Array& output : p.outputs()) {
    Array& result = results.emplace_back(Type::f64, output.shape());
    result.allocate();
    std::fill_n(result.data<double>(), result.size(), 0.0);
  }
  switch (p.operation) {
    case Operation::histogram:
    case Operation::smooth_histogram: count_bytes(p.inputs[0], results[0].data<double>()); break;
    case Operation::integral:
    case Operation::narrow_integral: integrate_frames(p.inputs[0], results[0].data<double>()); break;
    case Operation::top_k: order_rows(p.inputs[0], -1, results); break;
    case Operation::sort:
    case Operation::sort_with_indices: order_rows(p.inputs[0], 1, results); break;
    case Operation::detector_decode: decode_detections(p, results); break;
    default: throw std::logic_error(p.name + ": its operation is not a selection");
  }
  return results;
}

}  // namespace bench
