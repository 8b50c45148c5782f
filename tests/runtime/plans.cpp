#include <malloc.h>

#include <optional>

#include "allocation_count.hpp"
#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// What the whole process, the driver included, holds from `malloc`.
std::int64_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

/// The refusal must come before any work: nothing is allocated, built or launched on `device`.
template <class Exception>
void check_quick_refusal(const std::function<void()>& action, std::initializer_list<const char*> fragments,
                         Device device) {
  // Room for the message and a node or two, but not for one at each level of the deepest expression.
  constexpr std::uint64_t most_calls = max_expression_depth / 4;
  const Stats before = device.stats();
  const std::uint64_t calls_before = calls_to_new();
  const Verdict refusal = throws<Exception>(action, fragments);
  const std::uint64_t calls = calls_to_new() - calls_before;
  const Stats after = device.stats();

  CHECK(refusal);
  CHECK(calls <= most_calls);
  CHECK(after.allocations == before.allocations);
  CHECK(after.compilations + after.disk_cache_hits == before.compilations + before.disk_cache_hits);
  CHECK(after.launches == before.launches);
}

}  // namespace

TEST_CASE("a plan on several threads allocates nothing", "[plan]") {
  const int usual = thread_count();
  set_thread_count(3);
  const Tensor<float> x = ones<float>({1 << 21}, Device::cpu());
  const Plan plan = prepare(x, x - mean(x) + 2);
  const std::uint64_t calls_before = calls_to_new();
  for (int run = 0; run < 5; ++run) plan.run();
  CHECK(calls_to_new() == calls_before);
  CHECK(close(to_values(x), Values(1 << 21, 2)));
  set_thread_count(usual);
}

TEST_CASE("validate builds no tables for a resize", "[validate]") {
  const Device device = each_device();
  const bool antialias = GENERATE(false, true);
  const auto widest = [&](const View<float>& x) {
    const ResizeOptions size{
        .height = 2, .width = max_resize_extent, .interpolation = Interpolation::bicubic, .antialias = antialias};
    return resize(x, Layout::nchw, size);
  };
  const std::int64_t heap_before = heap_bytes();
  std::int64_t heap_during = 0;
  const Status status = validate(
      [&](const View<float>& x) {
        auto resized = widest(x);
        heap_during = heap_bytes();
        return resized;
      },
      Spec<float>{{1, max_resize_extent, 100}, device});
  CHECK(status.shape() == Shape{1, 2, max_resize_extent});
  CHECK(heap_during - heap_before < 1'000'000);
}

TEST_CASE("a million runs of a plan with no wait compile nothing, allocate nothing and keep memory flat", "[plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> total = make_tensor<float>(Values(16, 0), device);
  const Parameter<float> step(0.f);
  Plan plan = prepare(total, total + step);
  const Stats prepared = device.stats();
  // A driver may finish compiling, and grow its own pools, at first.
  for (int run = 0; run < 2000; ++run) plan.run();

  // The sanitizer has a heap of its own, which `heap_bytes` does not see, and would take minutes.
  constexpr int runs = UNDER_ADDRESS_SANITIZER ? 20'000 : 1'000'000;
  const std::int64_t heap_before = heap_bytes();
  const std::uint64_t calls_before = calls_to_new();
  for (int run = 0; run < runs; ++run) {
    step.set(run % 2 == 0 ? 3.f : -1.f);
    plan.run();
  }
  const std::uint64_t calls_after = calls_to_new();

  CHECK(heap_bytes() - heap_before < 4'000'000);
  CHECK(calls_after == calls_before);
  CHECK(device.stats().compilations == prepared.compilations);
  CHECK(device.stats().disk_cache_hits == prepared.disk_cache_hits);
  CHECK(device.stats().allocations == prepared.allocations);
  CHECK(device.stats().launches == prepared.launches + 2000 + runs);
  CHECK(close(to_values(total), Values(16, runs)));
}

TEST_CASE("the first run of a plan with several kernels allocates nothing", "[plan]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 4.f}, {2, 2}, device);
  Plan plan = prepare(x, transpose(x) + sum(x, 0));

  const Stats before = device.stats();
  plan.run();
  CHECK(device.stats().compilations + device.stats().disk_cache_hits == before.compilations + before.disk_cache_hits);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(close(to_values(x), {5, 9, 6, 10}));
}

TEST_CASE("a recorded plan allocates nothing, wherever its selections move", "[plan]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> ring = ones<float>({7, 33}, device);
  const Parameter<Index> newest;
  const Parameter<Index> oldest;
  const Plan plan = prepare([&] {
    const Tensor<float> doubled = select(ring, 0, oldest) * 2;
    Lazy<float> next = doubled + select(ring, 0, oldest);
    next -= 1;
    select(ring, 0, newest) = next;
  });
  const Stats before = device.stats();
  const std::uint64_t calls_before = calls_to_new();
  for (Index slot = 1; slot < 7; ++slot) {
    newest.set(slot);
    oldest.set(slot - 1);
    plan.run();
  }
  CHECK(calls_to_new() == calls_before);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(device.stats().compilations == before.compilations);
  CHECK(close(to_values(select(ring, 1, 32)), {1, 2, 5, 14, 41, 122, 365}));
}

TEST_CASE("a thousand sizes of one expression need at most a dozen kernels", "[plan]") {
  const Device device = each_device();
  const auto kernels = [&] { return device.stats().compilations + device.stats().disk_cache_hits; };

  SECTION("elementwise") {
    const std::uint64_t before = kernels();
    for (Index size = 1; size <= 1000; ++size) {
      const Tensor<float> x = make_tensor<float>(Values(size * 7, 3), device);
      REQUIRE(close(to_values(relu(x * x - 2.f)), Values(size * 7, 7)));
    }
    CHECK(kernels() - before <= 12);
  }

  SECTION("along rows") {
    const std::uint64_t before = kernels();
    for (Index size = 1; size <= 1000; ++size) {
      const Tensor<float> x = make_tensor<float>(Values(3 * size, 2), {3, size}, device);
      REQUIRE(close(to_values(x - sum(x, -1, keep_dims)), Values(3 * size, 2.0 - 2.0 * static_cast<double>(size))));
    }
    CHECK(kernels() - before <= 12);
  }
}

TEST_CASE("the limits on rank, elements and depth are refused quickly", "[limits]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f}, device);
  const Shape deepest(std::vector<Index>(max_rank, 1));

  CHECK(close(to_values(reshape(x, deepest) + 1.f), {2}));
  check_quick_refusal<ShapeError>([&] { unsqueeze(reshape(x, deepest), 0); }, {"12 axes", "limit"}, device);
  check_quick_refusal<ShapeError>([&] { uninitialized<float>(std::vector<Index>(max_rank + 1, 1), device); },
                                  {"12 axes"}, device);

  CHECK(broadcast_to(x, {max_elements}).size() == max_elements);
  check_quick_refusal<ShapeError>([&] { uninitialized<float>({max_elements + 1}, device); }, {"limit", "1099511627776"},
                                  device);
  check_quick_refusal<ShapeError>(
      [&] {
        uninitialized<float>({Index{1} << 32, Index{1} << 32}, device);
      },
      {"limit"}, device);
  check_quick_refusal<ShapeError>(
      [&] {
        broadcast_to(x, {1 << 30, 1}) + broadcast_to(x, {1 << 30});
      },
      {"limit"}, device);

  std::optional nested(concat(0, x, x));
  const auto nest = [&] { nested.emplace(concat(0, *nested, x)); };
  for (int depth = 1; depth < max_expression_depth; ++depth) nest();
  check_quick_refusal<ArgumentError>(nest, {"concat", "256 levels", "eval()"}, device);
}
