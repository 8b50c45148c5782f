#include "harness/timing.hpp"

#include <algorithm>
#include <ctime>

namespace bench {
namespace {

constexpr double batch_microseconds = 2000;
// A call this long works on more data than the caches hold, so that warming them would change nothing.
constexpr double uncached_microseconds = 10000;

double now(Clock clock) {
  timespec time{};
  clock_gettime(clock == Clock::wall ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) * 1e-3;
}

double time_batch(const std::function<void()>& call, int count, const Method& method) {
  const double start = now(method.clock);
  for (int i = 0; i < count; ++i) call();
  method.synchronize();
  return (now(method.clock) - start) / count;
}

struct Series {
  int calls_per_batch;
  bool warm_first;
  std::vector<double> times{};
};

/// Doubles as the warm-up.
Series calibrate(const std::function<void()>& call, const Method& method) {
  int count = method.calls_per_batch.value_or(1);
  double time = time_batch(call, count, method);
  while (!method.calls_per_batch && time * count < batch_microseconds) {
    count *= 2;
    time = time_batch(call, count, method);
  }
  return {.calls_per_batch = count, .warm_first = time < uncached_microseconds};
}

}  // namespace

double microseconds_of(const std::function<void()>& call, const Method& method) {
  method.synchronize();
  return time_batch(call, 1, method);
}

std::vector<double> median_microseconds(const std::vector<std::function<void()>>& calls, const Method& method) {
  std::vector<Series> all;
  all.reserve(calls.size());
  for (const auto& call : calls) all.push_back(calibrate(call, method));

  for (int batch = 0; batch < method.batches; ++batch) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (all[i].warm_first) time_batch(calls[i], 1, method);
      all[i].times.push_back(time_batch(calls[i], all[i].calls_per_batch, method));
    }
  }

  std::vector<double> medians;
  for (Series& series : all) {
    std::sort(series.times.begin(), series.times.end());
    medians.push_back(series.times[series.times.size() / 2]);
  }
  return medians;
}

}  // namespace bench
