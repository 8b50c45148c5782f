// The threads of the CPU back end, as users control them. threads/settings.hpp defines these functions.
#pragma once

#include <functional>
#include <sinter/core/shape.hpp>

namespace sinter::inline SINTER_ABI {

/// The most threads that one evaluation on the CPU uses, the caller's included. Until it is set, it is
/// `SINTER_THREADS`, else `OMP_NUM_THREADS`, else the number of processors that the process may use.
SINTER_ENTRY int thread_count();

/// From 1 to 1024. It reaches every evaluation that starts afterwards, on any thread, and changes no result.
SINTER_ENTRY void set_thread_count(int count);

/// Lends the application's own threads. `parallel_for(count, task)` must call `task(i)` once for each `i` below
/// `count`, on any threads and in any order, and return when all calls have. `count` is at most `thread_count()`, and
/// no task waits for another. An empty function brings back Sinter's own threads.
SINTER_ENTRY void set_parallel_for(
    std::function<void(Index count, const std::function<void(Index)>& task)> parallel_for);

}  // namespace sinter::inline SINTER_ABI
