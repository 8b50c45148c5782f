// One evaluation on several threads: Sinter's own, and those that an application lends.
#include <atomic>
#include <numeric>
#include <sinter/threads/sharing.hpp>
#include <thread>

#include "support/float_mode.hpp"
#include "support/support.hpp"

namespace sinter::test {
namespace {

using Task = std::function<void(Index)>;

/// Puts the settings back, however the test ends.
struct ThreadSettings {
  explicit ThreadSettings(int count) { set_thread_count(count); }
  ~ThreadSettings() {
    set_parallel_for({});
    set_thread_count(usual);
  }
  int usual = thread_count();
};

/// A new thread for each task, in a floating-point mode of its own.
void thread_for_each(Index count, const Task& task) {
  std::vector<std::thread> threads;
  for (Index i = count; i-- > 0;) {
    threads.emplace_back([&task, i] {
      const ForeignFloatMode mode(static_cast<int>(i % ForeignFloatMode::count));
      task(i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void one_after_another(Index count, const Task& task) {
  for (Index i = count; i-- > 0;) task(i);
}

Tensor<float> host_ones(Index count) { return ones<float>({count}, Device::cpu()); }

TEST_CASE("neither the number of threads nor whose they are changes a bit", "[threads]") {
  // One long row, a few of them, many short ones, and columns.
  const Shape shape = GENERATE(Shape{1, 400009}, Shape{3, 140001}, Shape{100003, 4}, Shape{700, 600});
  CAPTURE(to_string(shape));
  const Values values = random_values(shape[0] * shape[1], 4);
  const Tensor<float> x = make_tensor<float>(values, shape, Device::cpu());
  const auto results = [&] {
    const ResizeOptions size{.height = 301, .width = 907};
    const auto [weights, largest] = eval(softmax(x), max(x, -1));
    return std::vector{to_values(sum(x)),        to_values(x - mean(x, {0}, keep_dims)),
                       to_values(weights),       to_values(largest),
                       to_values(argmax(x, -1)), to_values(resize(unsqueeze(x, 0), Layout::nchw, size))};
  };
  const ThreadSettings settings(1);
  const std::vector<Values> alone = results();
  CHECK(close(alone[0], {std::accumulate(values.begin(), values.end(), 0.0)}, {.absolute = 1e-3}));

  for (const auto pool :
       std::initializer_list<void (*)(Index, const Task&)>{nullptr, thread_for_each, one_after_another}) {
    set_parallel_for(pool);
    for (const int threads : {2, 5}) {
      set_thread_count(threads);
      const std::vector<Values> together = results();
      for (std::size_t i = 0; i < alone.size(); ++i) CHECK(close(together[i], alone[i]));
    }
  }
}

TEST_CASE("a plan follows the settings at each run", "[threads]") {
  const ThreadSettings settings(1);
  const Tensor<float> x = host_ones(1 << 20);
  const Plan plan = prepare(x, x + 1);
  std::vector<Index> counts;
  set_parallel_for([&](Index count, const Task& task) {
    counts.push_back(count);
    thread_for_each(count, task);
  });
  for (const int threads : {1, 4, 2}) {
    set_thread_count(threads);
    CHECK(thread_count() == threads);
    plan.run();
  }
  set_parallel_for(nullptr);
  plan.run();
  CHECK(counts == std::vector<Index>{4, 2});
  CHECK(close(to_values(x), Values(1 << 20, 5)));
}

TEST_CASE("a lent pool may evaluate while it waits, drop its tasks, or throw", "[threads]") {
  constexpr Index count = 1 << 18;
  const ThreadSettings settings(2);
  const Tensor<float> outer = host_ones(count);
  const Tensor<float> inner = host_ones(count);
  bool nested = false;
  set_parallel_for([&](Index tasks, const Task& task) {
    if (!std::exchange(nested, true)) inner += 1;
    one_after_another(tasks, task);
  });
  outer += 1;
  CHECK(close(to_values(outer), Values(count, 2)));
  CHECK(close(to_values(inner), Values(count, 2)));

  set_parallel_for([](Index /*tasks*/, const Task& /*task*/) {});
  outer += 1;
  set_parallel_for([](Index /*tasks*/, const Task& /*task*/) { throw std::runtime_error("the pool is closed"); });
  CHECK(throws<std::runtime_error>([&] { outer += 1; }, {"closed"}));
  set_parallel_for({});
  outer += 1;
  CHECK(close(to_values(outer), Values(count, 4)));
}

TEST_CASE("callers share the helpers while the settings change", "[threads]") {
  constexpr Index count = 1 << 20;
  const ThreadSettings settings(4);
  std::atomic<int> wrong = 0;
  const auto call_often = [&](int number) {
    const Tensor<float> x = host_ones(count);
    for (int round = 2; round < 10; ++round) {
      x += 1;
      if (sum(x).item() != static_cast<float>(round * count)) ++wrong;
      if (number == 0) set_thread_count(1 + round % 5);
      if (number == 1) set_parallel_for(round % 4 == 0 ? one_after_another : nullptr);
    }
  };
  std::vector<std::thread> callers;
  for (int number = 0; number < 3; ++number) callers.emplace_back(call_often, number);
  for (std::thread& caller : callers) caller.join();
#ifdef _OPENMP
#pragma omp parallel for num_threads(3)
  for (int number = 0; number < 3; ++number) call_often(number);
#endif
  CHECK(wrong == 0);
}

TEST_CASE("a helper is given each task once, and callers wait for it", "[threads]") {
  using namespace detail::threads;
  const ThreadSettings settings(3);
  struct Visits final : Job::Work {
    bool get_ready(int seat) override { return seat != 2; }
    void perform(int seat, Index first, Index last) override {
      seats_seen |= 1 << seat;
      // The caller dawdles until a helper has come, and the helper so that it must be waited for.
      if (seat != 0 || seats_seen == 1) std::this_thread::sleep_for(std::chrono::microseconds(500));
      for (Index i = first; i < last; ++i) ++counts[i];
    }
    std::vector<int> counts = std::vector<int>(100'000);
    std::atomic<int> seats_seen = 0;
  };
  // On a busy machine it may take many jobs before one comes.
  for (bool helped = false; !helped;) {
    Visits visits;
    share(visits, std::ssize(visits.counts), enlist(3), std::chrono::seconds(1));
    REQUIRE(visits.counts == std::vector<int>(visits.counts.size(), 1));
    REQUIRE(visits.seats_seen < 4);
    helped = visits.seats_seen > 1;
  }
}

TEST_CASE("a thread count outside its limits is refused", "[threads][error]") {
  const int before = thread_count();
  for (const int count : {0, -1, 1025})
    CHECK(throws<ArgumentError>([&] { set_thread_count(count); }, {"set_thread_count", "1 to 1024"}));
  CHECK(thread_count() == before);
}

}  // namespace
}  // namespace sinter::test
