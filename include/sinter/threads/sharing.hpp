// How the CPU back end spreads work over threads. threads/settings.hpp defines the functions that are not templates.
#pragma once

#include <sinter/core/threads.hpp>
#include <sinter/threads/job.hpp>

namespace sinter::inline SINTER_ABI::detail::threads {

/// How many threads will share work that could keep `useful` busy. Starts them, if they are Sinter's own.
SINTER_ENTRY int enlist(Index useful);

/// Returns when every task is done: on the application's threads if it lent them, and otherwise on Sinter's.
SINTER_ENTRY void run(Job& job);

/// Calls `work(seat, first, last)` for ranges that together cover 0 to `count`. No two calls at once have the same
/// seat, which is below `seats`, a number that came from `enlist`. `least_time` is what one fast core would need at
/// best.
template <class Work>
void share_range(Index count, int seats, std::chrono::nanoseconds least_time, const Work& work) {
  if (seats == 1) return work(0, 0, count);
  // The caller may have to wait for one task, so that should be a small part of the whole.
  constexpr Index tasks_per_seat = 64;
  const Index tasks = std::min(count, tasks_per_seat * seats);
  const auto task = [&](int seat, Index number) { work(seat, count * number / tasks, count * (number + 1) / tasks); };
  Job job(tasks, seats, least_time, task);
  run(job);
}

}  // namespace sinter::inline SINTER_ABI::detail::threads
