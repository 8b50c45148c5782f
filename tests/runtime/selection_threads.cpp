// The selection operators give the same bits on every run, however the work is shared.
#include "operators/selection_reference.hpp"

namespace sinter::test {
namespace {

TEST_CASE("no selection changes a bit from run to run, or with the number of threads", "[threads][selection]") {
  const Device device = Device::cpu();
  // One long row, a few of them, and many short ones.
  const Extents shape = GENERATE(Extents{1, 300007}, Extents{3, 70001}, Extents{20011, 8});
  CAPTURE(shape);
  // Sums of these depend on their order.
  const Array values = random_array(shape, 1);
  const Array indices = random_integer_array(shape, 2, 0, shape[1] / 100 + 2);
  const Tensor<float> x = upload(values, device);
  const Tensor<Index> places = upload<Index>(indices, device);
  const Tensor<float> boxes = upload(random_boxes(shape, 3, 200), device);
  const auto results = [&] {
    return std::vector{to_values(argsort(places)),
                       to_values(cumsum(x, 1)),
                       to_values(scatter(x, places, x, 1, Combine::add)),
                       to_values(scatter(x, places, x, 1)),
                       to_values(cumsum(x, 0)),
                       to_values(top_k(places, shape[1] / 200 + 1).indices),
                       to_values(nonzero(x > 0, shape[1] / 3).indices),
                       to_values(histogram(x, 100, -1, 1)),
                       to_values(nms(boxes, x, {.score_threshold = 0.5, .max_output = 6}).indices)};
  };

  const int usual = thread_count();
  set_thread_count(1);
  const std::vector<Values> alone = results();
  CHECK(close(alone[1], running_sums(values, 1).values, {.absolute = 1e-3}));
  CHECK(close(alone[2], scattered(values, indices, values, 1, Combine::add).values, {.absolute = 1e-4}));
  for (const int threads : {2, 5}) {
    set_thread_count(threads);
    const std::vector<Values> together = results();
    for (std::size_t i = 0; i < alone.size(); ++i) {
      CAPTURE(threads, i);
      CHECK(close(together[i], alone[i]));
    }
  }
  set_thread_count(usual);
}

}  // namespace
}  // namespace sinter::test
