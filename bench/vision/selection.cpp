// The vision suite's selection rows in Sinter's public API.
#include <optional>
#include <stdexcept>

#include "harness/operands.hpp"
#include "vision/expressions.hpp"
#include "workloads/solvers.hpp"

namespace bench {
namespace {

using std::uint8_t;

/// A run whose every call builds the two expressions that `parts(x)` gives, and evaluates them together.
template <class Parts>
Run assigning_values_and_indices(const Problem& p, sinter::Device device, Parts parts) {
  const sinter::View<const float> x = stored_input<float>(p.inputs[0], device);
  const auto values = stored_output<float>(p.output, device);
  const auto indices = stored_output<Index>(p.further_outputs[0], device);
  const auto call = [=] {
    const auto [first, second] = parts(x);
    assign(std::tie(values, indices), first, second);
  };
  const auto fetch = [=, hosts = p.outputs()] {
    fetch_output(values, hosts[0]);
    fetch_output(indices, hosts[1]);
  };
  return {.call = call, .fetch = fetch};
}

struct Detections {
  sinter::View<float> boxes;
  sinter::View<float> scores;
  sinter::View<Index> classes;
  sinter::View<Index> count;
};

sinter::Plan prepare_decoding(const sinter::View<const float>& predictions, const Detections& out) {
  using namespace sinter;
  const auto centres = slice(predictions, 1, 0, 2);
  const auto halves = slice(predictions, 1, 2, box_fields) / 2;
  const auto boxes = transpose(concat(1, centres - halves, centres + halves));
  const auto class_scores = slice(predictions, 1, box_fields, to_end);
  const auto scores = max(class_scores, 1);
  const auto classes = argmax(class_scores, 1);
  const auto [kept, count] =
      nms(boxes, scores, classes,
          {.iou_threshold = iou_threshold, .score_threshold = score_threshold, .max_output = out.scores.shape()[1]});
  return prepare(std::tie(out.boxes, out.scores, out.classes, out.count),
                 take_along_axis(boxes, unsqueeze(kept, -1), 1), take_along_axis(scores, kept, 1),
                 take_along_axis(classes, kept, 1), count);
}

Run decoding(const Problem& p, sinter::Device device) {
  const sinter::View<const float> predictions = stored_input<float>(p.inputs[0], device);
  const std::vector<Array> hosts = p.outputs();
  const Detections out{stored_output<float>(hosts[0], device), stored_output<float>(hosts[1], device),
                       stored_output<Index>(hosts[2], device), stored_output<Index>(hosts[3], device)};
  // The first call prepares, so that its time and memory include compiling and temporaries, as in the other rows.
  const auto call = [=, plan = std::optional<sinter::Plan>()]() mutable {
    if (!plan) plan = prepare_decoding(predictions, out);
    plan->run();
  };
  const auto fetch = [=] {
    fetch_output(out.boxes, hosts[0]);
    fetch_output(out.scores, hosts[1]);
    fetch_output(out.classes, hosts[2]);
    fetch_output(out.count, hosts[3]);
  };
  return {.call = call, .fetch = fetch};
}

const Enrolment selection_enrolment(fused_solvers(), Suite::selection, selection_run);

}  // namespace

Run selection_run(const Problem& p, sinter::Device device) {
  using namespace sinter;
  using Op = Operation;
  switch (p.operation) {
    case Op::histogram:
    case Op::smooth_histogram:
      return assigning<Index, uint8_t>(p, device,
                                       [](const auto& x) { return histogram(x, byte_values, 0, byte_values); });
    case Op::integral:
      return assigning<std::int64_t, uint8_t>(p, device, [](const auto& x) { return cumsum(cumsum(x, -1), -2); });
    case Op::narrow_integral:
      return assigning<std::int32_t, uint8_t>(
          p, device, [](const auto& x) { return cast<std::int32_t>(cumsum(cumsum(x, -1), -2)); });
    case Op::top_k: return assigning_values_and_indices(p, device, [k = p.kept](const auto& x) { return top_k(x, k); });
    case Op::sort: return assigning<float, float>(p, device, [](const auto& x) { return sort(x); });
    case Op::sort_with_indices:
      return assigning_values_and_indices(p, device, [](const auto& x) { return std::pair(sort(x), argsort(x)); });
    case Op::detector_decode: return decoding(p, device);
    default: throw std::logic_error(p.name + ": its operation is not a selection");
  }
}

}  // namespace bench
