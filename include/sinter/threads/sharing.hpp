// How the CPU back end spreads work over threads. threads/settings.hpp defines the functions that are not templates.
#pragma once

#include <sinter/core/threads.hpp>
#include <sinter/threads/job.hpp>

namespace sinter::inline SINTER_ABI::detail::threads {

/// How many threads will share work that could keep `useful` busy. Starts them, if they are Sinter's own.
SINTER_ENTRY int enlist(Index useful);

/// Returns when every task is done: on the application's threads if it lent them, and otherwise on Sinter's.
SINTER_ENTRY void run(Job& job);

/// Does items 0 to `count` of `work`. No two threads at once have the same seat, which is below `seats`, a number that
/// came from `enlist`. `least_time` is what one fast core would need at best.
inline void share(Job::Work& work, Index count, int seats, std::chrono::nanoseconds least_time) {
  if (seats == 1) return work.perform(0, 0, count);
  Job job(work, count, seats, least_time);
  run(job);
}

}  // namespace sinter::inline SINTER_ABI::detail::threads
