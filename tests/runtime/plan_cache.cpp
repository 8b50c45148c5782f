// Statements that share a plan, and those that only look as if they could.
#include <sinter/eval/plan_cache.hpp>
#include <thread>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;
using detail::PlanCache;

namespace {

/// How many plans `work` leaves behind on a thread that had none.
std::size_t plans_made_by(const std::function<void()>& work) {
  std::size_t count = 0;
  std::thread([&] {
    work();
    count = PlanCache::size();
  }).join();
  return count;
}

}  // namespace

TEST_CASE("one plan serves other scalars, other tensors and the other items of a batch", "[plan cache]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index items = 6;
  const Values values = random_values(items * 32, 1);
  const std::array batches{make_tensor<float>(values, {items, 2, 16}, device),
                           make_tensor<float>(values, {items, 2, 16}, device)};
  const Tensor<float> sums = zeros<float>({items, 16}, device);
  CHECK(plans_made_by([&] {
          for (Index item = 0; item < items; ++item)
            select(sums, 0, item).assign(sum(select(batches[item % 2], 0, item) * (item + 2), {0}));
        }) == 1);

  Values expected;
  for (Index i = 0; i < items * 16; ++i) {
    const Index item = i / 16;
    expected.push_back((values[i + item * 16] + values[i + item * 16 + 16]) * static_cast<double>(item + 2));
  }
  CHECK(close(to_values(sums), expected, {.absolute = 1e-5}));
}

TEST_CASE("a statement is planned anew when its operands come to overlap", "[plan cache]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values values = random_values(4096, 1);
  const Tensor<float> other = zeros<float>({4096}, device);
  for (const Index start : {2048, 1024, 16, 1, 0, 2048}) {
    CAPTURE(start);
    const Tensor<float> x = make_tensor<float>(values, device);
    for (const Tensor<float>* whole : {&other, &x})
      slice(*whole, 0, start, start + 2048).assign(flip(slice(x, 0, 0, 2048), 0) * 2);
    Values expected = values;
    for (Index i = 0; i < 2048; ++i) expected[start + i] = values[2047 - i] * 2;
    CHECK(close(to_values(x), expected));
  }
}

TEST_CASE("a plan for equal scalars or tensors is not used for unequal ones", "[plan cache]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> ones = full<float>({2, 3}, 1, device);
  const Tensor<float> twos = full<float>({2, 3}, 2, device);
  const auto total = [](const Tensor<float>& a, float p, const Tensor<float>& b, float q) {
    return to_values(sum(a * p, {1}) + sum(b * q, {1}));
  };
  CHECK(close(total(ones, 5, ones, 5), {30, 30}));
  CHECK(close(total(ones, 5, ones, 7), {36, 36}));
  CHECK(close(total(ones, 5, twos, 5), {45, 45}));
}

TEST_CASE("the cache is bounded and holds no tensor", "[plan cache]") {
  const Device cpu = Device::cpu();
  const std::uint64_t bytes_before = cpu.stats().bytes_in_use;
  std::uint64_t bytes_after = 0;
  bool is_right = true;
  CHECK(plans_made_by([&] {
          for (Index length = 2; length < 1000; ++length) {
            is_right = is_right && sum(full<float>({length}, 1, cpu) * 2).item() == static_cast<float>(2 * length);
          }
          bytes_after = cpu.stats().bytes_in_use;
        }) <= PlanCache::most_plans);
  CHECK(is_right);
  CHECK(bytes_after == bytes_before);
}
