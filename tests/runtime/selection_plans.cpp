// From a detector's output to its final boxes, as one plan.
#include "allocation_count.hpp"
#include "operators/selection_reference.hpp"

namespace sinter::test {
namespace {

constexpr Index anchors = 8400;
constexpr Index class_count = 20;
constexpr Index candidates = 1000;
constexpr NmsOptions decode_options{.iou_threshold = 0.4375, .score_threshold = 0.875, .max_output = 300};

/// Rows of left, top, right and bottom, and then one of scores for each class. Scores are at most `best`.
Array network_output(std::uint32_t seed, double best) {
  Array output = permuted(random_boxes({anchors}, seed, 100), {1, 0});
  const Values scores = random_values(class_count * anchors, seed + 2, 0, best);
  output.shape[0] += class_count;
  output.values.insert(output.values.end(), scores.begin(), scores.end());
  return output;
}

struct Detections {
  Array boxes;
  Array scores;
  Array classes;
  Array count;
};

Detections expected_detections(const Array& output) {
  const Array all_scores = sliced(output, 0, 4, class_count);
  const Array best_class = sorting_order(all_scores, 0, Order::descending, 1);
  const Array best_score = taken_along(all_scores, best_class, 0);
  const Array top = sorting_order(best_score, 1, Order::descending, candidates);
  const Array boxes = permuted(taken_along(sliced(output, 0, 0, 4), top, 1), {1, 0});
  const Array scores = vector_of(taken_along(best_score, top, 1).values);
  const Array classes = vector_of(taken_along(best_class, top, 1).values);
  const auto [kept, count] = greedy_nms(boxes, scores, classes, decode_options);
  return {taken_along(boxes, {{decode_options.max_output, 1}, kept.values}, 0), taken_along(scores, kept, 0),
          taken_along(classes, kept, 0), count};
}

TEST_CASE("a detector's decoding is one plan, which compiles and allocates nothing as the data change", "[plan][nms]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> output = uninitialized<float>({4 + class_count, anchors}, device);
  const View<float> all_scores = slice(output, 0, 4, to_end);
  const auto [scores, top] = top_k(max(all_scores, 0), candidates);
  const auto classes = take_along_axis(argmax(all_scores, 0), top, 0);
  const auto boxes = transpose(take_along_axis(slice(output, 0, 0, 4), unsqueeze(top, 0), 1));
  const auto [kept, count] = nms(boxes, scores, classes, decode_options);

  const Index most = decode_options.max_output;
  const std::tuple results(uninitialized<float>({most, 4}, device), uninitialized<float>({most}, device),
                           uninitialized<Index>({most}, device), uninitialized<Index>({}, device));
  const Plan plan = prepare(results, take(boxes, kept, 0), take(scores, kept, 0), take(classes, kept, 0), count);

  // Frames with more boxes than fit, none, and a few: nothing may be left over from the frame before.
  Values counts;
  for (std::uint32_t seed = 1; const double best : {1.0, 0.5, 0.8755}) {
    CAPTURE(best);
    const Array frame = network_output(seed += 3, best);
    output.assign(upload(frame, device));

    const Stats before = device.stats();
    const std::uint64_t calls_before = calls_to_new();
    plan.run();
    const std::uint64_t calls_after = calls_to_new();
    // A driver may finish compiling at a kernel's first launch.
    if (device.is_cpu() || !counts.empty()) CHECK(calls_after == calls_before);
    CHECK(device.stats().compilations + device.stats().disk_cache_hits == before.compilations + before.disk_cache_hits);
    CHECK(device.stats().allocations == before.allocations);

    const Detections expected = expected_detections(frame);
    CHECK(matches(std::get<0>(results), expected.boxes));
    CHECK(matches(std::get<1>(results), expected.scores));
    CHECK(matches(std::get<2>(results), expected.classes));
    CHECK(matches(std::get<3>(results), expected.count));
    counts.push_back(expected.count.values[0]);
  }
  CHECK((counts[0] == most && counts[1] == 0 && counts[2] > 0 && counts[2] < most));
}

TEST_CASE("plans of long sorts, scans, scatters and histograms allocate nothing, and start afresh at each run",
          "[plan][selection]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index length = 70001;
  const Tensor<float> x = uninitialized<float>({length}, device);
  const Array indices = random_integer_array({length}, 1, 0, 99);
  const Array base = counting({100});
  const std::tuple results(uninitialized<Index>({length}, device), uninitialized<float>({length}, device),
                           uninitialized<float>({100}, device), uninitialized<Index>({50}, device),
                           uninitialized<Index>({length}, device));
  const Plan plan = prepare(results, argsort(x), cumsum(x, 0),
                            scatter(upload(base, device), upload<Index>(indices, device), x, 0, Combine::add),
                            histogram(x, 50, -100, 100), nonzero(x, length).indices);

  for (const Index spread : {100, 1}) {
    CAPTURE(spread);
    const Array values = random_integer_array({length}, 2, -spread, spread);
    x.assign(upload(values, device));
    const std::uint64_t allocations_before = device.stats().allocations;
    const std::uint64_t calls_before = calls_to_new();
    plan.run();
    const std::uint64_t calls_after = calls_to_new();
    if (device.is_cpu() || spread == 1) CHECK(calls_after == calls_before);
    CHECK(device.stats().allocations == allocations_before);

    CHECK(matches(std::get<0>(results), sorting_order(values, 0, Order::ascending)));
    CHECK(matches(std::get<1>(results), running_sums(values, 0)));
    CHECK(matches(std::get<2>(results), scattered(base, indices, values, 0, Combine::add)));
    CHECK(matches(std::get<3>(results), bin_counts(values, 50, -100, 100)));
    CHECK(matches(std::get<4>(results), first_nonzero(values, length).indices));
  }
}

}  // namespace
}  // namespace sinter::test
