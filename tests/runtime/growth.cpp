// Deep expressions: the stack, the work and the memory that they take.
#include <pthread.h>

#include <future>
#include <optional>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// Every step has the type of the one before, so that a loop can chain them.
auto named(const auto& x) {
  return let(x, [](auto held) { return held; });
}
using Chain = decltype(named(Tensor<float>() * 1));

/// `e / sum(e, axis)`, with the axes taking turns or always the last.
Chain balanced(const Tensor<float>& x, int steps, bool alternates) {
  std::optional<Chain> e(named(x * 1));
  for (int step = 0; step < steps; ++step) e.emplace(named(*e / sum(*e, {alternates ? step % 2 : 1}, keep_dims)));
  return *e;
}

Values balanced(Values x, Index side, int steps, bool alternates) {
  for (int step = 0; step < steps; ++step) {
    const bool columns = alternates && step % 2 == 0;
    const auto line_of = [&](Index i) { return columns ? i % side : i / side; };
    Values sums(side);
    for (Index i = 0; i < side * side; ++i) sums[line_of(i)] += x[i];
    for (Index i = 0; i < side * side; ++i) x[i] /= sums[line_of(i)];
  }
  return x;
}

Values on_a_small_stack(const std::function<Values()>& work) {
  std::packaged_task<Values()> task(work);
  const auto run = [](void* given) -> void* {
    (*static_cast<std::packaged_task<Values()>*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // The sanitizer puts guard bytes around every local variable, which makes frames several times as large.
  constexpr std::size_t kilobytes = UNDER_ADDRESS_SANITIZER ? 512 : 128;
  REQUIRE(pthread_attr_setstacksize(&attributes, kilobytes << 10) == 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, run, &task) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return task.get_future().get();
}

}  // namespace

TEST_CASE("an expression as deep as the limit allows runs on a stack of 128 KB", "[growth]") {
  const bool alternates = GENERATE(false, true);
  // Each step is a sum and a division.
  const int steps = GENERATE(30, (max_expression_depth - 1) / 2);
  CAPTURE(alternates, steps);
  const Values values = random_values(Index{40} * 40, 1, 1, 2);
  const Tensor<float> x = make_tensor<float>(values, {40, 40}, Device::cpu());
  CHECK(close(on_a_small_stack([&] { return to_values(balanced(x, steps, alternates)); }),
              balanced(values, 40, steps, alternates), {.relative = 1e-4}));
}

TEST_CASE("a Lazy as deep as the limit allows runs on a stack of 128 KB", "[growth]") {
  const Tensor<float> x = ones<float>({200}, Device::cpu());
  const Values sums = on_a_small_stack([&] {
    Lazy<float> total = x;
    for (int step = 0; step < max_lazy_depth; ++step) total += x;
    return to_values(total);
  });
  CHECK(close(sums, Values(200, max_lazy_depth + 1)));
}

TEST_CASE("ten times the steps take ten times the work", "[growth]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values values = random_values(Index{512} * 512, 1, 1, 2);
  const Tensor<float> x = make_tensor<float>(values, {512, 512}, device);
  const Explanation few = explain(balanced(x, 10, true));
  const Explanation many = explain(balanced(x, 100, true));
  CHECK(many.kernel_count() <= 11 * few.kernel_count());
  CHECK(many.bytes_moved() <= 12 * few.bytes_moved());
  // On a GPU a kernel repeats many divisions to save a launch, so ten steps have only the shorter kernels.
  CHECK(many.source().size() <= 6 * explain(balanced(x, 20, true)).source().size());
  CHECK(close(to_values(balanced(x, 100, true)), balanced(values, 512, 100, true), {.relative = 1e-4}));
}

TEST_CASE("temporaries whose lives do not overlap share memory", "[growth]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index side = 512;
  Values values = random_values(side * side, 1, 1, 2);
  const Tensor<float> x = make_tensor<float>(values, {side, side}, device);
  std::optional<Chain> e(named(x * 1));
  for (int step = 0; step < 200; ++step) {
    e.emplace(named((*e + flip(*e, 0) + transpose(*e)) / 3));
    const Values before = values;
    for (Index i = 0; i < side; ++i) {
      for (Index j = 0; j < side; ++j)
        values[i * side + j] = (before[i * side + j] + before[(side - 1 - i) * side + j] + before[j * side + i]) / 3;
    }
  }

  const Tensor<float> y = uninitialized<float>(x.shape(), device);
  const std::uint64_t before = device.stats().bytes_in_use;
  const Plan plan = prepare(y, *e);
  CHECK(device.stats().bytes_in_use - before <= 4 << 20);
  plan.run();
  CHECK(close(to_values(y), values, {.relative = 1e-4}));
}
