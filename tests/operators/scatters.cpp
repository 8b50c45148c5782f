// take_along_axis and scatter.
#include <cmath>

#include "selection_reference.hpp"

namespace sinter::test {
namespace {

Combine each_combine() { return static_cast<Combine>(GENERATE(0, 1, 2, 3)); }

/// Indices of both signs for an axis of `length`, of which a few are just out of range.
Array random_indices(const Extents& shape, Index length) { return random_integer_array(shape, 9, -length - 1, length); }

Verdict scatters(const Array& x, const Array& indices, const Array& values, int axis, Combine combine,
                 const Device& device) {
  return matches(scatter(upload(x, device), upload<Index>(indices, device), upload(values, device), axis, combine),
                 scattered(x, indices, values, axis, combine));
}

struct IndexedShapes {
  Extents x;
  Extents indices;
  int axis;
};

TEST_CASE("take_along_axis reads along any axis, and broadcasts the others", "[take_along_axis]") {
  const Device device = each_device();
  const IndexedShapes shapes = GENERATE(values<IndexedShapes>({{{70001}, {4099}, 0},
                                                               {{301, 33}, {301, 5}, -1},
                                                               {{6, 67}, {13, 67}, 0},
                                                               {{2, 84, 50}, {2, 1, 9}, 2},
                                                               {{1, 7, 5}, {3, 20, 1}, 1},
                                                               {{4, 1}, {4, 3}, 1},
                                                               {{4, 0}, {4, 3}, 1},
                                                               {{4, 3}, {4, 0}, 1}}));
  if (samples_only(device) && shapes.x.size() != 3) return;
  CAPTURE(device, shapes.x, shapes.indices, shapes.axis);
  const Array x = random_array(shapes.x, 1);
  const Array indices = random_indices(shapes.indices, to_shape(shapes.x)[shapes.axis]);
  CHECK(matches(take_along_axis(upload(x, device), upload<Index>(indices, device), shapes.axis),
                taken_along(x, indices, shapes.axis)));
}

TEST_CASE("repeated indices of scatter do not race", "[scatter][hard]") {
  const Device device = each_device();
  const Index times = GENERATE(1, 50'000);
  CAPTURE(device, times);
  const Tensor<float> x = zeros<float>({3}, device);
  const Tensor<Index> places = upload<Index>(repeated({0, 2, 0, 0}, times), device);
  const Tensor<float> updates = upload(repeated({1, 2, 3, 4}, times), device);
  const auto scale = static_cast<double>(times);
  CHECK(close(to_values(scatter(x, places, updates, 0, Combine::add)), {8 * scale, 0, 2 * scale}));
  CHECK(close(to_values(scatter(x, places, updates, 0)), {4, 0, 2}));
}

TEST_CASE("scatter combines few or many updates, into few or many places, along any axis", "[scatter]") {
  const Device device = each_device();
  const IndexedShapes shapes = GENERATE(values<IndexedShapes>({{{1}, {1}, 0},
                                                               {{11}, {70001}, 0},
                                                               {{70001}, {33}, 0},
                                                               {{70001}, {100003}, -1},
                                                               {{20011, 8}, {20011, 3}, 1},
                                                               {{3, 257}, {3, 1025}, 1},
                                                               {{6, 67}, {13, 67}, 0},
                                                               {{2, 40, 3}, {2, 4097, 3}, -2}}));
  const Combine combine = each_combine();
  if (samples_only(device) && (shapes.axis != 1 || combine == Combine::min)) return;
  CAPTURE(device, shapes.x, shapes.indices, shapes.axis, combine);
  // Sums of these are exact in any order.
  const Array x = random_integer_array(shapes.x, 2, -99, 99);
  const Array updates = random_integer_array(shapes.indices, 3, -120, 120);
  const Array indices = random_indices(shapes.indices, to_shape(shapes.x)[shapes.axis]);
  CHECK(scatters(x, indices, updates, shapes.axis, combine, device));
}

TEST_CASE("scatter broadcasts its indices and its values", "[scatter]") {
  const Device device = each_device();
  const Combine combine = GENERATE(Combine::assign, Combine::add);
  CAPTURE(device, combine);
  const Array x = random_integer_array({3, 9, 5}, 4, -99, 99);
  const auto updates = [](const Extents& shape) { return random_integer_array(shape, 5, -99, 99); };
  const Array indices = random_indices({3, 12, 5}, 9);
  // Whole rows, as when gradients are added to a table of embeddings.
  CHECK(scatters(x, random_indices({3, 12, 1}, 9), updates({3, 12, 5}), 1, combine, device));
  if (samples_only(device)) return;
  CHECK(scatters(x, indices, updates({12, 1}), 1, combine, device));
  CHECK(scatters(x, indices, updates({5}), 1, combine, device));
  CHECK(scatters(x, random_indices({1, 12, 1}, 9), updates({1, 12, 1}), 1, combine, device));
  CHECK(matches(scatter(upload(x, device), upload<Index>(indices, device), 7, 1, combine),
                scattered(x, indices, {{}, {7}}, 1, combine)));
}

TEST_CASE("scatter with no updates, or no place for them, changes nothing", "[scatter]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(scatters(counting({4, 3}), counting({4, 0}), counting({4, 0}), 1, Combine::add, device));
  CHECK(scatters(counting({4, 0}), random_indices({4, 3}, 0), counting({4, 3}), 1, Combine::assign, device));
  CHECK(scatters(counting({0, 3}), counting({0, 2}), counting({0, 2}), 1, Combine::max, device));
}

TEST_CASE("in scatter, a NaN or an infinity reaches its own place and no other", "[scatter]") {
  const Device device = each_device();
  const Combine combine = each_combine();
  const Index count = GENERATE(40, 20000);
  CAPTURE(device, combine, count);
  const Array x = vector_of({1, not_a_number, 1, 1, 1, infinity, -infinity, 1, 1, -5});
  const Array indices = tabulate({count}, [](const Position& p) { return static_cast<double>(p[0] % 10); });
  Array updates = random_integer_array({count}, 6, -9, -1);
  updates.values[2] = updates.values[count / 2 + 3] = updates.values[count - 6] = not_a_number;
  updates.values[7] = updates.values[8] = infinity;
  updates.values[count - 2] = -infinity;
  CHECK(scatters(x, indices, updates, 0, combine, device));
}

TEMPLATE_TEST_CASE("take_along_axis and scatter move the very elements of each type", "[scatter][take_along_axis]",
                   bool, std::int8_t, std::uint16_t, std::int64_t, float16, bfloat16, float, double) {
  const Device device = each_device();
  if (!has_type<TestType>(device)) return;
  if (samples_only(device) && !std::same_as<TestType, bfloat16>) return;
  CAPTURE(device);
  const Ladder<TestType> ladder;
  const Array rungs = ladder.random_rungs({3, 70}, 7);
  const Array new_rungs = ladder.random_rungs({3, 90}, 8);
  const Array indices = random_integer_array({3, 90}, 9, -70, 69);
  const Tensor<TestType> x = ladder.tensor_at(rungs, device);
  const Tensor<TestType> updates = ladder.tensor_at(new_rungs, device);
  const Tensor<Index> places = upload<Index>(indices, device);
  CHECK(ladder.holds_at(take_along_axis(x, places, 1), taken_along(rungs, indices, 1)));
  CHECK(ladder.holds_at(scatter(x, places, updates, 1), scattered(rungs, indices, new_rungs, 1, Combine::assign)));
}

TEMPLATE_TEST_CASE("scatter of integers compares their extremes, and wraps as it adds", "[scatter]", std::int8_t,
                   std::uint8_t, std::int16_t, std::int32_t, std::int64_t) {
  const Device device = each_device();
  if (samples_only(device) && !std::same_as<TestType, std::int8_t>) return;
  CAPTURE(device);
  const Ladder<TestType> ladder;
  const Array rungs = ladder.random_rungs({70}, 7);
  const Array new_rungs = ladder.random_rungs({150}, 8);
  const Array indices = random_integer_array({150}, 9, 0, 69);
  const Tensor<TestType> x = ladder.tensor_at(rungs, device);
  const Tensor<TestType> updates = ladder.tensor_at(new_rungs, device);
  const Tensor<Index> places = upload<Index>(indices, device);
  for (const Combine combine : {Combine::max, Combine::min}) {
    CHECK(ladder.holds_at(scatter(x, places, updates, 0, combine), scattered(rungs, indices, new_rungs, 0, combine)));
  }
  std::vector<TestType> sums = x.to_vector();
  for (std::size_t i = 0; const TestType update : updates.to_vector()) {
    TestType& sum = sums[static_cast<std::size_t>(indices.values[i++])];
    sum = static_cast<TestType>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(update));
  }
  CHECK((scatter(x, places, updates, 0, Combine::add).to_vector() == sums));
}

TEST_CASE("scatter of bool is an or for add and max, and an and for min", "[scatter]") {
  const Device device = each_device();
  if (samples_only(device)) return;
  CAPTURE(device);
  const Tensor<bool> x = make_tensor<bool>({0, 0, 1, 1}, device);
  const Tensor<Index> places = make_tensor<Index>({0, 1, 1, 2, 2, 3}, device);
  const Tensor<bool> updates = make_tensor<bool>({0, 1, 0, 0, 1, 1}, device);
  CHECK(close(to_values(cast<std::uint8_t>(scatter(x, places, updates, 0, Combine::add))), {0, 1, 1, 1}));
  CHECK(close(to_values(scatter(x, places, updates, 0, Combine::max)), {0, 1, 1, 1}));
  CHECK(close(to_values(scatter(x, places, updates, 0, Combine::min)), {0, 0, 0, 1}));
}

TEST_CASE("scatter adds float16 in float, and rounds once", "[scatter]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float16> x = make_tensor<float16>({0, 2048}, device);
  const Tensor<Index> places = upload<Index>(repeated({0, 1}, 5000), device);
  const Tensor<float16> updates = upload<float16>(repeated({1, 1}, 5000), device);
  CHECK(close(to_values(scatter(x, places, updates, 0, Combine::add)), {5000, 7048}));
  x.assign(scatter(x, places, updates, 0, Combine::add));
  CHECK(close(to_values(x), {5000, 7048}));
}

TEMPLATE_TEST_CASE("wild indices of any type read zero and write nothing", "[scatter][take_along_axis]", std::int8_t,
                   std::uint8_t, std::uint16_t, std::int32_t, std::int64_t) {
  const Device device = each_device();
  const Index length = GENERATE(5, 300);
  if (samples_only(device) && (length == 5 || !std::same_as<TestType, std::int64_t>)) return;
  CAPTURE(device, length);
  const Ladder<TestType> ladder;
  const Tensor<TestType> places = ladder.tensor_at(ladder.random_rungs({1, 100}, 10), device);
  const Array indices{{1, 100}, to_values(places)};
  const Array updates = random_integer_array({1, 100}, 11, 1, 9);
  // The rows on either side show a stray read or write.
  const Array a = random_integer_array({3, length}, 12, 1, 99);
  const Array middle = sliced(a, 0, 1, 1);
  const Tensor<float> x = upload(a, device);
  const View<float> row = slice(x, 0, 1, 2);
  CHECK(matches(take_along_axis(row, places, 1), taken_along(middle, indices, 1)));
  row.assign(scatter(row, places, upload(updates, device), 1, Combine::add));
  const Array changed = scattered(middle, indices, updates, 1, Combine::add);
  CHECK(matches(x, tabulate(a.shape, [&](const Position& p) { return p[0] == 1 ? changed.at(p) : a.at(p); })));
}

TEST_CASE("scatter in place reads its values and indices before it writes", "[scatter]") {
  const Device device = each_device();
  const Index length = GENERATE(33, 20001);
  const Combine combine = GENERATE(Combine::assign, Combine::add);
  if (samples_only(device) && (length == 33 || combine == Combine::add)) return;
  CAPTURE(device, length, combine);
  const Array a = random_integer_array({length}, 13, 0, length - 1);
  const Array other = random_integer_array({length}, 14, 0, length - 1);
  const Tensor<Index> others = upload<Index>(other, device);
  const Tensor<Index> x = upload<Index>(a, device);

  SECTION("neither reads the destination") {
    x.assign(scatter(x, others, others, 0, combine));
    CHECK(matches(x, scattered(a, other, other, 0, combine)));
  }
  SECTION("the values are the destination") {
    x.assign(scatter(x, others, x, 0, combine));
    CHECK(matches(x, scattered(a, other, a, 0, combine)));
  }
  SECTION("the indices are the destination") {
    x.assign(scatter(x, x, others, 0, combine));
    CHECK(matches(x, scattered(a, a, other, 0, combine)));
  }
  SECTION("the values are computed from the destination") {
    x.assign(scatter(x, others, take_along_axis(x, others, 0) + 1, 0, combine));
    const Array next = each(taken_along(a, other, 0), [](double v) { return v + 1; });
    CHECK(matches(x, scattered(a, other, next, 0, combine)));
  }
  SECTION("the base is the destination in another order") {
    x.assign(scatter(flip(x, 0), others, others, 0, combine));
    CHECK(matches(x, scattered(sliced(a, 0, length - 1, length, -1), other, other, 0, combine)));
  }
  SECTION("another output reads the destination") {
    const Tensor<Index> old = uninitialized<Index>({length}, device);
    assign(std::tuple(x, old), scatter(x, others, others, 0, combine), x + 1);
    CHECK(matches(x, scattered(a, other, other, 0, combine)));
    CHECK(matches(old, each(a, [](double v) { return v + 1; })));
  }
  SECTION("another destination leaves the base as it was") {
    CHECK(matches(scatter(x, others, others, 0, combine), scattered(a, other, other, 0, combine)));
    CHECK(matches(x, a));
  }
  SECTION("take_along_axis permutes in place") {
    x.assign(take_along_axis(x, x, 0));
    CHECK(matches(x, taken_along(a, a, 0)));
  }
}

TEST_CASE("scatter in place copies nothing", "[scatter][plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = random_integer_array({1000, 256}, 15, -99, 99);
  const Array indices = random_indices({4, 256}, 1000);
  const Array updates = counting({4, 256});
  const Tensor<float> x = upload(a, device);
  const Tensor<float> elsewhere = uninitialized<float>(x.shape(), device);
  const auto updated = scatter(x, upload<Index>(indices, device), upload(updates, device), 0);
  const auto launches_of = [&](const Plan& plan) {
    const std::uint64_t before = device.stats().launches;
    plan.run();
    return device.stats().launches - before;
  };
  const std::uint64_t with_copy = launches_of(prepare(elsewhere, updated));

  const std::uint64_t bytes_before = device.stats().bytes_in_use;
  const Plan in_place = prepare(x, updated);
  CHECK(device.stats().bytes_in_use < bytes_before + x.size() * sizeof(float) / 4);
  CHECK(launches_of(in_place) < with_copy);
  CHECK(matches(x, scattered(a, indices, updates, 0, Combine::assign)));
}

}  // namespace
}  // namespace sinter::test
