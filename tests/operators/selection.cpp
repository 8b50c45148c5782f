// What all selection operators share: any strides, empty tensors, fusion, validate and their errors.
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

/// Calls `visit(name, apply, expect)` for each operator, as a function of one float input of shape [rows, length].
template <class Visit>
void for_each_selection(Index rows, Index length, const Device& device, const Visit& visit) {
  const Index k = std::min<Index>(length, 7);
  const Array indices = random_integer_array({rows, length}, 1, -length, length);
  const Array base = random_integer_array({rows, length}, 2, -9, 9);
  const Array boxes = random_boxes({rows, length}, 3, 100);
  const Tensor<Index> places = upload<Index>(indices, device);
  const Tensor<float> base_tensor = upload(base, device);
  const Tensor<float> box_tensor = upload(boxes, device);
  const NmsOptions few{.max_output = 20};

  visit(
      "sort", [&](const auto& x) { return sort(x); },
      [&](const Array& x) { return taken_along(x, sorting_order(x, 1, Order::ascending), 1); });
  visit(
      "argsort of columns", [&](const auto& x) { return argsort(x, 0); },
      [&](const Array& x) { return sorting_order(x, 0, Order::ascending); });
  visit(
      "top_k", [&](const auto& x) { return top_k(x, k).indices; },
      [&](const Array& x) { return sorting_order(x, 1, Order::descending, k); });
  visit(
      "nonzero", [&](const auto& x) { return nonzero(x, 40).indices; },
      [&](const Array& x) { return first_nonzero(x, 40).indices; });
  visit(
      "nms", [&](const auto& x) { return nms(box_tensor, x, few).indices; },
      [&](const Array& x) {
        return greedy_nms(boxes, x, {{}, {0}}, few).indices;
      });
  visit(
      "cumsum", [&](const auto& x) { return cumsum(x, 1); }, [&](const Array& x) { return running_sums(x, 1); });
  visit(
      "take_along_axis", [&](const auto& x) { return take_along_axis(x, places, 1); },
      [&](const Array& x) { return taken_along(x, indices, 1); });
  visit(
      "scatter of", [&](const auto& x) { return scatter(base_tensor, places, x, 1, Combine::add); },
      [&](const Array& x) { return scattered(base, indices, x, 1, Combine::add); });
  visit(
      "scatter into", [&](const auto& x) { return scatter(x, places, base_tensor, 1); },
      [&](const Array& x) { return scattered(x, indices, base, 1, Combine::assign); });
  visit(
      "histogram", [&](const auto& x) { return histogram(x, 9, -4, 5); },
      [&](const Array& x) { return bin_counts(x, 9, -4, 5); });
}

TEST_CASE("selection reads views that are transposed, flipped, spaced or broadcast", "[selection]") {
  const Device device = each_device();
  const Index length = GENERATE(37, 4500);
  const bool broadcast = GENERATE(false, true);
  if (samples_only(device)) return;
  CAPTURE(device, length, broadcast);
  const Array stored = random_integer_array({2 * length, 3}, 4, -5, 5);
  const Tensor<float> memory = upload(stored, device);
  const View<float> rows = transpose(slice(memory, 0, -1, to_end, -2));
  const Array row_values = permuted(sliced(stored, 0, 2 * length - 1, length, -2), {1, 0});
  // One value along the whole of each row.
  const View<float> x = broadcast ? broadcast_to(slice(rows, 1, 0, 1), {3, length}) : rows;
  const Array values = broadcast ? sliced(row_values, 1, 0, length, 0) : row_values;
  for_each_selection(3, length, device, [&](const char* name, const auto& apply, const auto& expect) {
    CAPTURE(name);
    CHECK(matches(apply(x), expect(values)));
  });
}

TEST_CASE("selection writes a strided destination, and nothing between its elements", "[selection]") {
  const Device device = each_device();
  const Index length = GENERATE(37, 4500);
  if (samples_only(device)) return;
  CAPTURE(device, length);
  const Array values = random_integer_array({3, length}, 5, -5, 5);
  const View<float> x = upload(values, device);
  for_each_selection(3, length, device, [&](const char* name, const auto& apply, const auto& expect) {
    CAPTURE(name);
    constexpr double untouched = -77;
    const Array expected = expect(values);
    const Index last = expected.shape.back() - 1;
    Extents wider = expected.shape;
    wider.back() = 2 * last + 3;
    using T = typename decltype(eval(apply(x)))::value_type;
    const Tensor<T> memory = upload<T>({wider, Values(count_of(wider), untouched)}, device);
    slice(memory, -1, -2, 0, -2).assign(apply(x));
    CHECK(matches(memory, tabulate(wider, [&](Position p) {
                    if (p.back() % 2 == 0) return untouched;
                    p.back() = last - p.back() / 2;
                    return expected.at(p);
                  })));
  });
}

TEST_CASE("selection takes no rows, and rows of nothing", "[selection]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{0, 9}, Extents{3, 0});
  CAPTURE(device, shape);
  const Array values{shape, {}};
  const View<float> x = upload(values, device);
  for_each_selection(shape[0], shape[1], device, [&](const char* name, const auto& apply, const auto& expect) {
    CAPTURE(name);
    CHECK(matches(apply(x), expect(values)));
  });
  CHECK(selects(nonzero(x, 2), first_nonzero(values, 2)));
}

TEST_CASE("a producer fuses into the first pass of a selection", "[selection][fusion]") {
  const Device device = each_device();
  const Index length = GENERATE(37, 20001);
  CAPTURE(device, length);
  const Array values = random_integer_array({3, length}, 6, -5, 5);
  const Array weights = random_integer_array({length}, 7, -2, 2);
  const View<float> x = upload(values, device);
  const auto produced = x * upload(weights, device) + 1;
  const Array expected = each(values, weights, [](double v, double w) { return v * w + 1; });
  for_each_selection(3, length, device, [&](const char* name, const auto& apply, const auto& expect) {
    CAPTURE(name);
    // The CPU computes elements one at a time more slowly than it stores them all and gathers from there.
    const bool may_store = device.is_cpu() && std::string(name) == "take_along_axis";
    if (!may_store) CHECK(explain(apply(produced)).kernel_count() == explain(apply(x)).kernel_count());
    if (samples_only(device)) return;
    const std::uint64_t before = device.stats().launches;
    const auto result = eval(apply(produced));
    CHECK(static_cast<int>(device.stats().launches - before) == explain(apply(produced)).kernel_count());
    CHECK(matches(result, expect(expected)));
  });
}

TEST_CASE("two parts of a selection that are evaluated together are computed once", "[selection][fusion]") {
  const Device device = each_device();
  const Index length = GENERATE(37, 20001);
  CAPTURE(device, length);
  const Tensor<float> x = uninitialized<float>({3, length}, device);
  const auto check_once = [](const char* name, const auto& parts) {
    const auto& [first, second] = parts;
    CAPTURE(name);
    CHECK(explain(first, second).kernel_count() ==
          std::max(explain(first).kernel_count(), explain(second).kernel_count()));
  };
  check_once("top_k", top_k(x, 20));
  check_once("nonzero", nonzero(x, 20));
  check_once("nms", nms(uninitialized<float>({3, length, 4}, device), x));
}

TEST_CASE("the result of a selection is an expression like any other", "[selection][fusion]") {
  const Device device = each_device();
  if (samples_only(device)) return;
  CAPTURE(device);
  const Array logits = random_array({3, 500}, 8, -4, 4);
  const auto [best, tokens] = top_k(upload(logits, device), 10);
  const Array order = sorting_order(logits, 1, Order::descending, 10);

  // Sampling from a language model: the first of the best tokens at which their probabilities add up to a draw.
  const auto choice = sum(cumsum(softmax(best), -1) < 0.55f, {-1}, keep_dims);
  const Array sums = running_sums(each(taken_along(logits, order, 1), [](double v) { return std::exp(v); }), 1);
  const Array below = each(sums, sliced(sums, 1, 9, 1), [](double sum, double all) { return sum < 0.55 * all; });
  CHECK(matches(take_along_axis(tokens, choice, -1), taken_along(order, reduced(below, {1}, true, sum_of), 1)));

  CHECK(matches(transpose(slice(tokens, 1, -1, to_end, -3)), permuted(sliced(order, 1, 9, 4, -3), {1, 0})));
  CHECK(matches(argsort(tokens), sorting_order(order, 1, Order::ascending)));
}

TEST_CASE("sums whose bits depend on their order are the same on every run", "[selection]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array values = random_array({70001}, 9);
  const Array indices = random_integer_array({70001}, 10, 0, 10);
  const Tensor<float> x = upload(values, device);
  const auto totals = scatter(zeros<float>({11}, device), upload<Index>(indices, device), x, 0, Combine::add);
  const Values first_totals = to_values(totals);
  const Values first_sums = to_values(cumsum(x, 0));
  CHECK(close(first_totals, scattered(vector_of(Values(11)), indices, values, 0, Combine::add).values,
              {.absolute = 1e-3}));
  CHECK(close(first_sums, running_sums(values, 0).values, {.absolute = 1e-3}));
  for (int run = 0; run < 5; ++run) {
    CHECK(close(to_values(totals), first_totals));
    CHECK(close(to_values(cumsum(x, 0)), first_sums));
  }
}

TEST_CASE("validate checks a selection of any size without compiling or allocating", "[selection][validate]") {
  const Device device = each_device();
  CAPTURE(device);
  const Stats before = device.stats();
  constexpr Index length = 1 << 24;
  const Spec<float> rows{.shape = {5, length}, .device = device};
  const Spec<Index> places{.shape = {5, 9}, .device = device};
  const Spec<float> boxes{.shape = {5, 30000, 4}, .device = device};
  const Spec<float> scores{.shape = {5, 30000}, .device = device};
  const auto shape_of = [](const Status& status) {
    INFO(status.message());
    CHECK(status.ok());
    return status.shape();
  };
  CHECK(shape_of(validate([](auto x) { return sort(x); }, rows)) == rows.shape);
  CHECK(shape_of(validate([](auto x) { return top_k(x, 3, 0).indices; }, rows)) == Shape{3, length});
  CHECK(shape_of(validate([](auto x) { return nonzero(x, 7).count; }, rows)) == Shape{5});
  CHECK(shape_of(validate([](auto x) { return cumsum(x, 1); }, rows)) == rows.shape);
  CHECK(shape_of(validate([](auto x) { return histogram(x, 11, 0, 1); }, rows)) == Shape{11});
  CHECK(shape_of(validate([](auto x, auto i) { return take_along_axis(x, i, 1); }, rows, places)) == places.shape);
  CHECK(shape_of(validate([](auto x, auto i) { return scatter(x, i, 1, 1); }, rows, places)) == rows.shape);
  CHECK(shape_of(validate([](auto b, auto s) { return nms(b, s).indices; }, boxes, scores)) == Shape{5, 300});
  CHECK_THAT(validate([](auto x) { return top_k(x, 6, 0).values; }, rows).message(), contains("top_k"));

  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(device.stats().launches == before.launches);
}

}  // namespace
}  // namespace sinter::test
