// Catch2's assertions are not for threads, so each thread counts its faults and the test checks the count.
#include <atomic>
#include <thread>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

constexpr int callers = 4;

/// Starts `is_right(number)` on all threads at once, and gives how many said no or threw.
int failing_threads(const std::function<bool(int)>& is_right) {
  std::atomic<int> waiting = callers;
  std::atomic<int> failures = 0;
  std::vector<std::thread> threads(callers);
  for (int number = 0; number < callers; ++number) {
    threads[number] = std::thread([&, number] {
      for (--waiting; waiting > 0;) std::this_thread::yield();
      try {
        if (!is_right(number)) ++failures;
      } catch (const Error&) {
        ++failures;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures;
}

}  // namespace

TEST_CASE("threads that share a kernel build it once and keep their own arguments", "[threads]") {
  const Device device = each_device();
  const Tensor<float> shared = make_tensor<float>(Values(100, 5), device);
  const Stats before = device.stats();

  CHECK(failing_threads([&](int number) {
          for (int round = 0; round < 200; ++round) {
            const int own = number * 1000 + round;
            if (!close(to_values(shared + static_cast<float>(own)), Values(100, 5 + own))) return false;
          }
          return true;
        }) == 0);

  const Stats after = device.stats();
  CHECK(after.compilations + after.disk_cache_hits <= before.compilations + before.disk_cache_hits + 1);
  CHECK(after.launches == before.launches + callers * 200);
  CHECK(after.bytes_in_use == before.bytes_in_use);
}

TEST_CASE("threads run their own plans without waiting", "[threads]") {
  const Device device = each_device();
  CHECK(failing_threads([&](int number) {
          const Tensor<float> total = make_tensor<float>(Values(100, 0), device);
          Plan plan = prepare(total, total + static_cast<float>(number));
          for (int run = 0; run < 1000; ++run) plan.run();
          return static_cast<bool>(close(to_values(total), Values(100, 1000 * number)));
        }) == 0);
}

TEST_CASE("threads evaluate one expression with a reduction at once", "[threads]") {
  const Device device = each_device();
  const Tensor<float> x = make_tensor<float>(Values(600, 2), {6, 100}, device);
  const auto shared = x - sum(x, -1, keep_dims);
  CHECK(failing_threads([&](int /*number*/) {
          for (int round = 0; round < 50; ++round) {
            if (!close(to_values(shared), Values(600, -198))) return false;
          }
          return true;
        }) == 0);
}

TEST_CASE("threads allocate, transfer and map at once, and others free their tensors", "[threads]") {
  const Device device = each_device();
  const std::uint64_t before = device.stats().bytes_in_use;
  std::vector<Tensor<float>> kept(callers);

  CHECK(failing_threads([&](int number) {
          for (const std::size_t size : {0, 1, 100, 70000, 100, 1, 70000}) {
            kept[number] = from_host(std::vector<float>(size, static_cast<float>(number)), device);
            for (float& element : kept[number].map()) element += 1;
            if (kept[number].to_vector() != std::vector<float>(size, static_cast<float>(number + 1))) return false;
            device.synchronize();
          }
          return true;
        }) == 0);

  kept.clear();
  CHECK(device.stats().bytes_in_use == before);
}
