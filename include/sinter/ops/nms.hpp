// Non-maximum suppression of boxes.
#pragma once

#include <sinter/ops/logic.hpp>
#include <sinter/ops/rows.hpp>

namespace sinter::inline SINTER_ABI {

struct NmsOptions {
  /// A box goes if its intersection over union with a kept one is above this, which is from 0 to 1.
  double iou_threshold = 0.5;
  /// Only scores above this take part.
  double score_threshold = -std::numeric_limits<double>::infinity();
  Index max_output = 300;
};

namespace detail {

/// The type in which boxes are compared: one that keeps the order of the scores.
template <class Boxes, class Scores>
using NmsReal = std::conditional_t<std::same_as<ElementOf<Boxes>, double> ||
                                       OneOf<ElementOf<Scores>, double, std::int32_t, std::int64_t>,
                                   double, float>;

inline void check_nms(const Shape& boxes, const Shape& scores, const NmsOptions& options) {
  constexpr const char* op = "nms";
  if (boxes.rank() < 2 || boxes[-1] != 4)
    fail<ShapeError>(op, "the boxes have shape {}, but must be [..., N, 4]: left, top, right and bottom", boxes);
  if (const Shape needed(boxes.begin(), boxes.end() - 1); scores != needed)
    fail<ShapeError>(op, "the scores have shape {}, but boxes of shape {} need {}", scores, boxes, needed);
  check_ordered_length(op, scores, scores.rank() - 1);
  if (!(options.iou_threshold >= 0 && options.iou_threshold <= 1))
    fail<ArgumentError>(op, "iou_threshold is {}, but must be from 0 to 1", options.iou_threshold);
  if (options.score_threshold != options.score_threshold)
    fail<ArgumentError>(op, "score_threshold is NaN, but must be a number or -infinity");
}

/// `classes` is null if there are none.
template <Array Boxes, Array Scores>
FoundIndices suppress(const Boxes& boxes, const Scores& scores, const Operand& classes, const NmsOptions& options) {
  using Real = NmsReal<Boxes, Scores>;
  constexpr const char* op = "nms";
  check_operands<Takes::numbers, ElementOf<Boxes>>();
  check_operands<Takes::numbers, ElementOf<Scores>>();
  const Shape& shape = scores.shape();
  check_nms(boxes.shape(), shape, options);
  if (classes && !broadcasts_to(classes->shape, shape))
    fail<ShapeError>(op, "the classes have shape {}, but the scores have {}; give one class for each", classes->shape,
                     shape);

  const auto score = leaf<Real>(defer(op, convert<Real>(op, scores)));
  List<Operand> inputs{
      defer(op, where(score > options.score_threshold, score, -std::numeric_limits<Real>::infinity()))};
  const Operand edges = defer(op, convert<Real>(op, boxes));
  for (Index edge = 0; edge < 4; ++edge) inputs.push_back(select_window(op, *edges, -1, edge));
  inputs.push_back(filled<Real>(op, nearest_float<Real>(options.iou_threshold), shape, edges->backend()));
  if (classes) inputs.push_back(broadcast_window(op, *classes, shape));
  return find_in_rows(op, ir::Suppress{shape.rank() - 1}, native_code<ir::Suppress, Real>(), inputs, "max_output",
                      options.max_output);
}

}  // namespace detail

/// `{indices, count}`: the boxes that greedy suppression keeps, best first. `boxes` is [..., N, 4], as left, top, right
/// and bottom, and `scores` is [..., N]. The spare indices equal N. A box with no area overlaps nothing.
template <detail::Array Boxes, detail::Array Scores>
auto nms(const Boxes& boxes, const Scores& scores, const NmsOptions& options = {}) {
  return detail::suppress(boxes, scores, {}, options);
}

/// The same, where a box suppresses only those of its own integer class.
template <detail::Array Boxes, detail::Array Scores, detail::Array Classes>
auto nms(const Boxes& boxes, const Scores& scores, const Classes& classes, const NmsOptions& options = {}) {
  using namespace detail;
  check_operands<Takes::integers, ElementOf<Classes>>();
  return suppress(boxes, scores, defer("nms", convert<Index>("nms", classes)), options);
}

}  // namespace sinter::inline SINTER_ABI
