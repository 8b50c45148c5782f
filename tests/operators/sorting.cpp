// sort, argsort and top_k.
#include <algorithm>
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

Order each_order() { return GENERATE(false, true) ? Order::descending : Order::ascending; }

template <class Ranked, class Indices>
Verdict is_ranked(const Ranked& values, const Indices& indices, const Array& x, const Array& order, int axis) {
  const auto [actual_values, actual_indices] = eval(values, indices);
  const Verdict ordered = matches(actual_indices, order);
  return ordered ? matches(actual_values, taken_along(x, order, axis)) : Verdict{"indices: " + ordered.fault};
}

Verdict sorts(const Array& x, int axis, Order order, const Device& device) {
  const Tensor<float> input = upload(x, device);
  return is_ranked(sort(input, axis, order), argsort(input, axis, order), x, sorting_order(x, axis, order), axis);
}

/// Checks top_k for each of `counts` that is not longer than the axis.
Verdict finds_top(const Array& x, const Extents& counts, int axis, Order order, const Device& device) {
  const Tensor<float> input = upload(x, device);
  const Array whole = sorting_order(x, axis, order);
  const int along = axis < 0 ? axis + input.rank() : axis;
  for (const Index k : counts) {
    if (k > x.shape[along] || (k == 1 && samples_only(device))) continue;
    const auto [values, indices] = top_k(input, k, axis, order);
    const Verdict verdict = is_ranked(values, indices, x, sliced(whole, along, 0, k), axis);
    if (!verdict) return {"k = " + std::to_string(k) + ": " + verdict.fault};
  }
  return {};
}

TEST_CASE("sort ascends along the last axis, and top_k descends, unless told otherwise", "[sort]") {
  const Device device = each_device();
  if (samples_only(device)) return;
  CAPTURE(device);
  const Tensor<float> x = upload({{2, 3}, {2, 3, 1, 5, 4, 6}}, device);
  CHECK(matches(sort(x), {{2, 3}, {1, 2, 3, 4, 5, 6}}));
  CHECK(matches(argsort(x), {{2, 3}, {2, 0, 1, 1, 0, 2}}));
  CHECK(matches(top_k(x, 2).values, {{2, 2}, {3, 2, 6, 5}}));
  CHECK(matches(top_k(x, 2).indices, {{2, 2}, {1, 0, 2, 0}}));
}

TEST_CASE("in top_k, ties do not push out larger values and NaN leaves no wild index", "[sort][hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto top = [&](const Values& x, Index k) { return top_k(make_tensor<float>(x, device), k); };
  CHECK(close(to_values(top({1, 7, 7, 7, 9}, 3).values), {9, 7, 7}));
  CHECK(close(to_values(top({1, 7, 7, 7, 9}, 3).indices), {4, 1, 2}));
  CHECK(close(to_values(top(Values(4, not_a_number), 2).indices), {0, 1}));
  CHECK(close(to_values(top({2, not_a_number, 5, 1}, 2).indices), {1, 2}));
  CHECK(close(to_values(top(Values(5, -infinity), 4).indices), {0, 1, 2, 3}));

  const auto [values, indices] = top_k(upload(counting({3, 5}), device), 0);
  CHECK(matches(values, {{3, 0}, {}}));
  CHECK(matches(indices, {{3, 0}, {}}));
}

TEST_CASE("sort and top_k are stable on rows of every length", "[sort]") {
  const Device device = each_device();
  const Extents shape = each_shape_of_rows(device);
  const Order order = each_order();
  if (samples_only(device) && order == Order::ascending) return;
  CAPTURE(device, shape, order);
  // Most values have an equal, and some differ from another only in their last bits.
  const Array picks = random_integer_array(shape, 1, 0, shape.back() / 2 + 1);
  const Values pool = random_values(shape.back() / 2 + 2, 2, -3, 3);
  const Array x = each(picks, [&](double pick) { return pool[static_cast<std::size_t>(pick)]; });
  if (!samples_only(device)) CHECK(sorts(x, -1, order, device));
  CHECK(finds_top(x, {1, 2, 5, 50, 300, 1025, 5000, shape.back()}, -1, order, device));
}

TEST_CASE("sort and top_k take rows that are sorted, reversed, all equal or nearly so", "[sort]") {
  const Device device = each_device();
  const Index length = GENERATE(33, 1025, 20001);
  const Order order = each_order();
  if (samples_only(device) && order == Order::ascending) return;
  CAPTURE(device, length, order);
  const Array x = tabulate({8, length}, [&](const Position& p) {
    const auto i = static_cast<double>(p[1]);
    switch (p[0]) {
      case 0: return i;
      case 1: return -i;
      case 2: return 7.0;
      case 3: return std::abs(2 * i - static_cast<double>(length));
      case 4: return p[1] == length - 1 ? 8.0 : p[1] == length - 2 ? 6.0 : 7.0;
      // Whatever samples a row at a power of two sees only its largest values.
      case 5: return p[1] % 16 == 0 ? i : -i;
      case 6: return 1 + std::ldexp(static_cast<double>(p[1] * 37 % 101), -23);
      default: return p[1] % 3 == 0 ? not_a_number : p[1] % 3 == 1 ? infinity : -infinity;
    }
  });
  if (!samples_only(device)) CHECK(sorts(x, 1, order, device));
  CHECK(finds_top(x, {1, 20, 300, length - 1, length}, 1, order, device));
}

TEST_CASE("sort and top_k work along any axis", "[sort]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{19, 4, 37}, Extents{2, 4500, 3}, Extents{1, 6, 1});
  const int axis = GENERATE(0, -2);
  if (samples_only(device)) return;
  CAPTURE(device, shape, axis);
  const Array x = random_integer_array(shape, 3, -20, 20);
  CHECK(sorts(x, axis, Order::descending, device));
  CHECK(finds_top(x, {1, 3, 300}, axis, Order::ascending, device));
}

TEMPLATE_TEST_CASE("sort and top_k order the extremes of each type, and give back the very elements", "[sort]", bool,
                   std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::int64_t, float16,
                   bfloat16, float, double) {
  const Device device = each_device();
  if (!has_type<TestType>(device)) return;
  const Index length = GENERATE(29, 9001);
  const Order order = each_order();
  // Long rows of the narrower types are merged as those of int32_t and float are.
  const bool is_sampled = order == Order::descending && (length == 29 || sizeof(TestType) == 8);
  if (samples_only(device) && !is_sampled) return;
  CAPTURE(device, length, order);
  const Ladder<TestType> ladder;
  const Array rungs = ladder.random_rungs({2, length}, 4);
  const Tensor<TestType> x = ladder.tensor_at(rungs, device);
  const Array expected = sorting_order(ladder.ranks_at(rungs), 1, order);

  static_assert(holds<decltype(sort(x)), TestType> && holds<decltype(argsort(x)), Index>);
  if (!samples_only(device)) {
    CHECK(ladder.holds_at(sort(x, 1, order), taken_along(rungs, expected, 1)));
    CHECK(matches(argsort(x, 1, order), expected));
  }

  const Index k = samples_only(device) ? length : 20;
  const auto top = top_k(x, k, 1, order);
  const auto [values, indices] = eval(top.values, top.indices);
  CHECK(matches(indices, sliced(expected, 1, 0, k)));
  CHECK(ladder.holds_at(values, taken_along(rungs, sliced(expected, 1, 0, k), 1)));
}

TEST_CASE("an extreme beside its position is the first of top_k", "[sort][fusion]") {
  const Device device = each_device();
  const int axis = GENERATE(0, 1);
  if (samples_only(device)) return;
  CAPTURE(device, axis);
  Array x = random_integer_array({40, 70}, 6, -20, 20);
  x.values[5 * 70 + 9] = infinity;
  x.values[7 * 70 + 11] = -infinity;
  const Tensor<float> input = upload(x, device);
  const auto [low, low_at] = eval(min(input, axis, keep_dims), argmin(input, axis, keep_dims));
  CHECK(is_ranked(low, low_at, x, sorting_order(x, axis, Order::ascending, 1), axis));

  x.values[3 * 70 + 9] = x.values[20 * 70 + 9] = x.values[3 * 70 + 60] = not_a_number;
  input.assign(upload(x, device));
  CHECK(is_ranked(max(input, axis, keep_dims), argmax(input, axis, keep_dims), x,
                  sorting_order(x, axis, Order::descending, 1), axis));
}

TEST_CASE("a tensor is sorted in place, whole or from a view of itself", "[sort]") {
  const Device device = each_device();
  const Index length = GENERATE(33, 9001);
  CAPTURE(device, length);
  const Array a = random_integer_array({3, length}, 5, -500, 500);
  const Array order = sorting_order(a, 1, Order::ascending);
  const Array sorted = taken_along(a, order, 1);

  const Tensor<float> whole = upload(a, device);
  whole.assign(sort(whole));
  CHECK(matches(whole, sorted));

  if (samples_only(device)) return;
  const Tensor<float> rows_reversed = upload(a, device);
  rows_reversed.assign(sort(flip(rows_reversed, 0)));
  CHECK(matches(rows_reversed, sliced(sorted, 0, 2, 3, -1)));

  const Tensor<Index> own_order = upload<Index>(a, device);
  own_order.assign(argsort(own_order));
  CHECK(matches(own_order, order));

  const Tensor<float> front = upload(a, device);
  const Tensor<Index> indices = uninitialized<Index>({3, 20}, device);
  const auto top = top_k(front, 20, 1, Order::ascending);
  assign(std::tuple(slice(front, 1, 0, 20), indices), top.values, top.indices);
  CHECK(matches(indices, sliced(order, 1, 0, 20)));
  CHECK(matches(front, tabulate(a.shape, [&](const Position& p) { return p[1] < 20 ? sorted.at(p) : a.at(p); })));
}

TEST_CASE("the standard library's sort still resolves beside Sinter's", "[sort]") {
  // This is inside namespace sinter, which hides more than a using-directive does.
  std::vector<int> numbers{3, 1, 2};
  sort(numbers.begin(), numbers.end());
  CHECK(numbers == std::vector{1, 2, 3});
  sort(numbers.begin(), numbers.end(), std::greater());
  CHECK(numbers == std::vector{3, 2, 1});

  std::vector tensors{zeros<float>({3}, Device::cpu()), zeros<float>({2}, Device::cpu())};
  sort(tensors.begin(), tensors.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  CHECK(tensors.front().size() == 2);
}

}  // namespace
}  // namespace sinter::test
