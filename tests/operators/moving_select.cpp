// select at a Parameter.
#include <algorithm>
#include <limits>
#include <numeric>
#include <sstream>

#include "support/support.hpp"

namespace sinter::test {
namespace {

Values numbered(Index count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Values row_of(const Values& values, Index row, Index length) {
  return {values.begin() + row * length, values.begin() + (row + 1) * length};
}

}  // namespace

TEST_CASE("one plan reads and writes every slot of a ring, at any alignment", "[select][plan]") {
  const Device device = each_device();
  // The slots are 64 long either way, so only the pitch keeps vectors from being aligned.
  const Index pitch = GENERATE(64, 67);
  CAPTURE(device, pitch);
  constexpr Index slots = 5;
  constexpr Index length = 64;
  Values expected = numbered(slots * pitch);
  const Tensor<float> memory = make_tensor<float>(expected, {slots, pitch}, device);
  const View<float> ring = slice(memory, 1, 0, length);
  const Tensor<float> oldest = zeros<float>({length}, device);
  const Parameter<Index> position;
  const Plan plan = prepare([&] {
    oldest.assign(select(ring, 0, position));
    select(ring, 0, position) += oldest;
  });

  const Stats before = device.stats();
  for (Index slot = -slots; slot < slots; ++slot) {
    CAPTURE(slot);
    position.set(slot);
    plan.run();
    const auto first = expected.begin() + (slot + slots) % slots * pitch;
    CHECK(close(to_values(oldest), Values(first, first + length)));
    std::for_each(first, first + length, [](double& value) { value *= 2; });
    CHECK(close(to_values(memory), expected));
  }
  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(device.stats().launches == before.launches + 2 * slots * 2);
}

TEST_CASE("a kernel counts on a slot's alignment only if every position has it", "[select]") {
  const Device device = each_device();
  // The first and the last of these slots are aligned.
  const View<float> ring = slice(uninitialized<float>({17, 4097}, device), 1, 0, 4096);
  const std::string unaligned = explain(select(ring, 0, 1) * 2).source();
  if (device.is_cpu() || unaligned == explain(select(ring, 0, 0) * 2).source()) {
    SUCCEED("only kernels for a GPU count on alignment");
    return;
  }
  CHECK(explain(select(ring, 0, Parameter<Index>()) * 2).source() == unaligned);
}

TEST_CASE("a selection at a parameter is evaluated directly, and follows the parameter", "[select]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = make_tensor<float>(numbered(6), {2, 3}, device);
  const Parameter<Index> position;
  const View<float> column = select(x, -1, position);
  const auto computed = select(x * 2, 1, position);
  for (const Index at : {2, 0, -2}) {
    position.set(at);
    const auto first = static_cast<double>((at + 3) % 3);
    CHECK(close(to_values(column), {first, first + 3}));
    CHECK(close(to_values(computed), {2 * first, 2 * first + 6}));
    CHECK(close(to_values(column.to(Device::cpu())), {first, first + 3}));
    CHECK(View<const float>(column).map()(1) == first + 3);
  }
  position.set(0);
  CHECK(close(to_values(select(x, 0, position)), {0, 1, 2}));
  column.assign(7);
  CHECK(close(to_values(x), {7, 1, 2, 7, 4, 5}));
}

TEST_CASE("a selection at a parameter moves only its slice", "[select][explain]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = uninitialized<float>({1000, 256}, device);
  const Parameter<Index> position(5000);
  for (const Explanation& report : {explain(select(x, 0, position) * 2), explain(select(x * 2, 0, position))}) {
    CHECK(report.kernel_count() == 1);
    CHECK(report.bytes_moved() == Index{2} * 256 * 4);
  }
  const auto pick = [&](auto ring) { return select(ring, 0, position); };
  CHECK(validate(pick, Spec<float>{.shape = {4, 3}, .device = device}).shape() == Shape{3});
}

TEST_CASE("a selection at a parameter can be viewed further, and selected from again", "[select]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = make_tensor<float>(numbered(Index{3} * 2 * 4 * 5), {3, 2, 4, 5}, device);
  const Parameter<Index> layer;
  const Parameter<Index> step;
  const View<float> part = transpose(slice(select(flip(select(x, 0, layer), 1), 1, step), 1, 1, 3));
  const Tensor<float> y = zeros<float>({2, 2}, device);
  const Plan plan = prepare(y, part);
  for (Index i = 0; i < 3; ++i) {
    for (Index k = 0; k < 4; ++k) {
      layer.set(i);
      step.set(k);
      plan.run();
      const auto first = static_cast<double>(40 * i + 5 * (3 - k) + 1);
      CHECK(close(to_values(y), {first, first + 20, first + 1, first + 21}));
    }
  }
}

TEST_CASE("a moving destination may overlap its sources at any position", "[select][plan]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index side = 3;
  const Values start = numbered(side * side);
  const Tensor<float> original = make_tensor<float>(start, {side, side}, device);
  const Tensor<float> x = original.clone();
  const Parameter<Index> i;
  const Parameter<Index> j;
  const Plan from_column = prepare(select(x, 0, i), flip(select(x, 1, j), 0));
  const Plan from_row = prepare(select(x, 0, i), flip(select(x, 0, j), 0));
  const Plan from_all = prepare(select(x, 0, i), sum(x, {1}));
  const Plan to_all = prepare(x, x + select(x, 0, i));
  const auto gives = [&](const Plan& plan, const std::function<double(Index, Index)>& element) {
    x.assign(original);
    plan.run();
    Values expected;
    for (Index at = 0; at < side * side; ++at) expected.push_back(element(at / side, at % side));
    return close(to_values(x), expected);
  };
  const auto old = [&](Index row, Index column) { return start[row * side + column]; };
  for (Index both = 0; both < side * side; ++both) {
    const Index to = both / side;
    const Index from = both % side;
    CAPTURE(to, from);
    i.set(to);
    j.set(from);
    CHECK(gives(from_column, [&](Index r, Index c) { return r == to ? old(side - 1 - c, from) : old(r, c); }));
    CHECK(gives(from_row, [&](Index r, Index c) { return r == to ? old(from, side - 1 - c) : old(r, c); }));
    CHECK(gives(from_all, [&](Index r, Index c) { return r == to ? old(c, 0) + old(c, 1) + old(c, 2) : old(r, c); }));
    CHECK(gives(to_all, [&](Index r, Index c) { return old(r, c) + old(to, c); }));
  }
}

TEST_CASE("a position out of range is refused before anything is written", "[select][plan][error]") {
  const Device device = each_device();
  const Index bad = GENERATE(as<Index>{}, 2, -3, std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max());
  CAPTURE(device, bad);
  const Tensor<float> ring = make_tensor<float>(numbered(6), {2, 3}, device);
  const Tensor<float> row = zeros<float>({3}, device);
  const Parameter<Index> position(bad);
  const Plan plan = prepare([&] {
    row.assign(7);
    select(ring, 0, position) = row;
  });
  const std::string given = "position is " + std::to_string(bad);
  CHECK(throws<ArgumentError>([&] { plan.run(); }, {"Plan::run", given.c_str(), "axis 0", "[2, 3]", "-2 to 1"}));
  CHECK(throws<ArgumentError>([&] { select(ring, 0, position) = row; }, {"assign", given.c_str()}));
  CHECK(throws<ArgumentError>([&] { row.assign(select(ring * 2, 0, position)); }, {"assign", given.c_str()}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(select(ring, 0, position).map()); }, {"map", given.c_str()}));
  CHECK(close(to_values(row), {0, 0, 0}));
  CHECK(close(to_values(ring), numbered(6)));

  position.set(1);
  plan.run();
  CHECK(close(to_values(ring), {0, 1, 2, 7, 7, 7}));
}

TEST_CASE("select at a parameter needs an axis that has positions", "[select][error]") {
  const Tensor<float> empty = zeros<float>({0, 3}, Device::cpu());
  const Parameter<Index> position(3);
  CHECK(throws<ShapeError>([&] { select(empty, 0, position); }, {"select", "axis 0", "[0, 3]", "empty"}));
  CHECK(throws<ShapeError>([&] { select(empty, 2, position); }, {"select", "axis 2"}));
  CHECK(throws<ArgumentError>([&] { eval(select(empty, 1, position)); }, {"position is 3"}));
  position.set(2);
  CHECK(eval(select(empty, 1, position)).shape() == Shape{0});
}

TEST_CASE("replace moves a ring with all of its slots", "[select][plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> ring = zeros<float>({3, 2}, device);
  const Tensor<float> other = make_tensor<float>(numbered(6), {3, 2}, device);
  const Tensor<float> row = zeros<float>({2}, device);
  const Parameter<Index> position;
  Plan plan = prepare(row, select(ring, 0, position));
  CHECK(throws<ArgumentError>([&] { plan.replace(select(ring, 0, 2), row); }, {"outside"}));
  CHECK(throws<ArgumentError>([&] { plan.replace(select(ring, 0, position), row); }, {"no fixed address"}));
  plan.replace(ring, other);
  for (Index slot = 0; slot < 3; ++slot) {
    position.set(slot);
    plan.run();
    CHECK(close(to_values(row), row_of(numbered(6), slot, 2)));
  }
}

}  // namespace sinter::test
