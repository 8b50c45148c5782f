// Non-maximum suppression.
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

const Array one_class{{}, {0}};

/// The indices that nms counts as real.
template <class T = float>
Values kept_of(const Values& corners, const Values& scores, const Device& device, const NmsOptions& options = {}) {
  const auto result =
      nms(make_tensor<T>(corners, {std::ssize(scores), 4}, device), make_tensor<T>(scores, device), options);
  const auto [indices, count] = eval(result.indices, result.count);
  Values kept = to_values(indices);
  kept.resize(count.item());
  return kept;
}

TEST_CASE("nms keeps a box at the threshold, and one with no area", "[nms][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(kept_of({0, 0, 2, 2, 0, 0, 2, 1}, {0.9, 0.8}, device) == Values{0, 1});
  CHECK(kept_of({0, 0, 2, 2, 0, 0, 2, 1}, {0.9, 0.8}, device, {.iou_threshold = 0.499}) == Values{0});
  CHECK(kept_of({5, 5, 5, 5, 5, 5, 5, 5}, {0.9, 0.8}, device) == Values{0, 1});
  // Equal boxes have an IoU of 1, and boxes that touch have 0.
  CHECK(kept_of({0, 0, 3, 7, 0, 0, 3, 7}, {0.9, 0.8}, device, {.iou_threshold = 1}) == Values{0, 1});
  CHECK(kept_of({0, 0, 2, 2, 2, 0, 4, 2}, {0.9, 0.8}, device, {.iou_threshold = 0}) == Values{0, 1});
  CHECK(kept_of({0, 0, 2, 2, 1.75, 0, 4, 2}, {0.9, 0.8}, device, {.iou_threshold = 0}) == Values{0});
}

TEST_CASE("nms of no boxes counts none", "[nms][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(selects(nms(zeros<float>({0, 4}, device), zeros<float>({0}, device)), {{{300}, Values(300, 0)}, {{}, {0}}}));
  CHECK(selects(nms(zeros<float>({0, 9, 4}, device), zeros<float>({0, 9}, device)), {{{0, 300}, {}}, {{0}, {}}}));
}

TEST_CASE("the areas of nms do not overflow a narrow type", "[nms][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values corners{0, 0, 400, 400, 0, 0, 400, 380};
  CHECK(kept_of<float16>(corners, {9, 8}, device) == Values{0});
  if (samples_only(device)) return;
  CHECK(kept_of<bfloat16>(corners, {9, 8}, device) == Values{0});
  CHECK(kept_of<std::int16_t>(corners, {9, 8}, device) == Values{0});
}

TEST_CASE("nms keeps the precision of doubles, and the order of wide integers", "[nms]") {
  const Device device = each_device();
  if (!has_double(device)) return;
  if (samples_only(device)) return;
  CAPTURE(device);
  constexpr double far = 1e10;
  CHECK(kept_of<double>({far, 0, far + 4, 2, far, 0, far + 3, 2}, {1, 1 + 1e-12}, device) == Values{1});
  CHECK(kept_of<std::int32_t>({0, 0, 4, 2, 0, 0, 3, 2}, {1 << 30, (1 << 30) + 1}, device) == Values{1});
}

TEST_CASE("nms takes only scores above the threshold, which NaN is not", "[nms]") {
  const Device device = each_device();
  CAPTURE(device);
  // The first two are the same box, and the others lie apart.
  const Values corners{0, 0, 1, 1, 0, 0, 1, 1, 2, 0, 3, 1, 4, 0, 5, 1, 6, 0, 7, 1, 8, 0, 9, 1};
  const Values scores{not_a_number, 0.25, -infinity, infinity, -3, 0.5};
  CHECK(kept_of(corners, scores, device) == Values{3, 5, 1, 4});
  CHECK(kept_of(corners, scores, device, {.score_threshold = 0.25}) == Values{3, 5});
  CHECK(kept_of(corners, scores, device, {.score_threshold = infinity}).empty());
  CHECK(kept_of(corners, scores, device, {.max_output = 1}) == Values{3});
  CHECK(kept_of(corners, scores, device, {.max_output = 0}).empty());
  // The threshold is rounded as the scores were.
  CHECK(kept_of(corners, Values(6, 0.1), device, {.score_threshold = 0.1}).empty());
  CHECK(kept_of(corners, {-0.0, 0, 0, -0.0, 0, -0.0}, device) == Values{0, 2, 3, 4, 5});
}

TEST_CASE("in nms, a box that is inverted or has a NaN overlaps nothing", "[nms]") {
  const Device device = each_device();
  const Values odd = GENERATE(values<Values>({{4, 4, 0, 0},
                                              {4, 0, 0, 4},
                                              {0, 4, 4, 0},
                                              {0, 0, 0, 4},
                                              {not_a_number, 0, 4, 4},
                                              {0, not_a_number, 4, 4},
                                              {0, 0, not_a_number, 4},
                                              {0, 0, 4, not_a_number}}));
  const double threshold = GENERATE(0.0, 0.5);
  CAPTURE(device, odd, threshold);
  // It comes before and after a plain box, and a second plain box is suppressed as usual.
  Values corners;
  for (const Values& box : {odd, Values{0, 0, 4, 4}, odd, Values{0, 0, 4, 4}}) {
    corners.insert(corners.end(), box.begin(), box.end());
  }
  CHECK(kept_of(corners, {4, 3, 2, 1}, device, {.iou_threshold = threshold}) == Values{0, 1, 2});
}

TEST_CASE("in nms, a box that was suppressed suppresses no other", "[nms]") {
  const Device device = each_device();
  const Index count = GENERATE(3, 131, 2100);
  CAPTURE(device, count);
  // Each box overlaps only its neighbours enough, so every choice depends on the one before.
  Values corners;
  Values scores;
  Values every_other;
  for (Index i = 0; i < count; ++i) {
    const auto left = static_cast<double>(i);
    corners.insert(corners.end(), {left, 0, left + 4, 1});
    scores.push_back(-left);
    if (i % 2 == 0) every_other.push_back(left);
  }
  CHECK(close(kept_of(corners, scores, device, {.max_output = count}), every_other));
}

TEST_CASE("nms is greedy for any number of boxes, with and without classes, in batches", "[nms]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{1}, Extents{300, 8}, Extents{2, 3, 33}, Extents{64}, Extents{2, 257},
                                 Extents{1025}, Extents{2, 4097}, Extents{8400});
  // In a small field few boxes survive, so that the last of them come from far down the order.
  const Index field = GENERATE(30, 200);
  const Index count = shape.back();
  if (samples_only(device) && shape.size() != 2) return;
  CAPTURE(device, shape, field);
  const Array boxes = random_boxes(shape, 1, field);
  const Array scores = random_integer_array(shape, 3, 0, 999);
  const Array classes = random_integer_array(shape, 4, -1, 2);
  const Tensor<float> box_tensor = upload(boxes, device);
  const Tensor<float> score_tensor = upload(scores, device);
  const Tensor<std::int32_t> class_tensor = upload<std::int32_t>(classes, device);
  for (const NmsOptions& options :
       {NmsOptions{}, NmsOptions{.iou_threshold = 0.75, .max_output = count / 8 + 1},
        NmsOptions{.iou_threshold = 0.25, .score_threshold = 400, .max_output = count + 5}}) {
    CAPTURE(options.iou_threshold);
    CHECK(selects(nms(box_tensor, score_tensor, options), greedy_nms(boxes, scores, one_class, options)));
    CHECK(selects(nms(box_tensor, score_tensor, class_tensor, options), greedy_nms(boxes, scores, classes, options)));
  }
}

TEMPLATE_TEST_CASE("nms tells apart any two classes", "[nms]", std::uint8_t, std::int64_t) {
  const Device device = each_device();
  if (samples_only(device) && !std::same_as<TestType, std::int64_t>) return;
  CAPTURE(device);
  const Ladder<TestType> ladder;
  const Array classes = ladder.random_rungs({100}, 5);
  const Array boxes = tabulate({100, 4}, [](const Position& p) { return p[1] < 2 ? 0 : 10; });
  const Array scores = random_array({100}, 6);
  CHECK(selects(nms(upload(boxes, device), upload(scores, device), ladder.tensor_at(classes, device)),
                greedy_nms(boxes, scores, classes, {})));
}

}  // namespace
}  // namespace sinter::test
