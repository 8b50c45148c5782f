// Interleaved timing, so that a drift in clock speed or load falls on all contenders alike.
#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace bench {

enum class Clock {
  wall,
  /// The process's processor time. For work on one thread it equals wall time, less what other programs took.
  processor,
};

struct Method {
  Clock clock = Clock::wall;
  int batches = 7;
  /// If not given, as many as fill two milliseconds.
  std::optional<int> calls_per_batch{};
  /// Waits for the device, at the end of each batch.
  std::function<void()> synchronize = [] {};
};

/// The calls in a batch on a GPU. gpu_peers.py makes as many.
inline constexpr int gpu_calls_per_batch = 20;

/// The time of one call, waiting for the device.
double microseconds_of(const std::function<void()>& call, const Method& method);

/// For each of `calls`, the median over the batches of the time per call. Batches take turns.
std::vector<double> median_microseconds(const std::vector<std::function<void()>>& calls, const Method& method);

}  // namespace bench
