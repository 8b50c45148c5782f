// Timing that waits for the device.
#pragma once

#include <algorithm>
#include <chrono>
#include <sinter/sinter.hpp>
#include <vector>

namespace examples {

/// The milliseconds from calling `work` until `device` has finished it.
template <class Work>
double time_once(sinter::Device device, const Work& work) {
  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  device.synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// The time that `percent` of `times` do not exceed.
inline double percentile(std::vector<double> times, std::size_t percent) {
  std::ranges::sort(times);
  return times[(times.size() - 1) * percent / 100];
}

/// The median of `time_once` over half a second of calls, and at least three.
template <class Work>
double median_time(sinter::Device device, const Work& work) {
  std::vector<double> times;
  for (double total = 0; total < 500 || times.size() < 3; total += times.back()) {
    times.push_back(time_once(device, work));
  }
  return percentile(times, 50);
}

}  // namespace examples
