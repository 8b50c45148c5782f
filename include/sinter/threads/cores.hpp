// What the operating system can say and do about where threads run. Outside Linux it is left to decide alone.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <sinter/threads/openmp.hpp>
#include <thread>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::threads {

using Clock = std::chrono::steady_clock;

#ifdef __linux__

/// The cores of the process, which are those of its main thread. The calling thread may be pinned to fewer.
inline cpu_set_t process_cores() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(getpid(), sizeof cores, &cores);
  // OpenMP, when it binds threads, confines the main thread to the first of its places.
  openmp::for_each_bound_core([&](int core) { CPU_SET(core, &cores); });
  return cores;
}

inline int usable_cores() {
  const cpu_set_t cores = process_cores();
  return CPU_COUNT(&cores) > 0 ? CPU_COUNT(&cores) : static_cast<int>(std::thread::hardware_concurrency());
}

/// Where one helper thread runs. A refusal costs only speed, so none is reported. Not for two threads at once.
class Placement {
 public:
  /// For the helper itself to call, before anything else.
  void adopt_this_thread() {
    thread_ = gettid();
    pthread_getcpuclockid(pthread_self(), &clock_);
    pthread_setname_np(pthread_self(), "sinter");
    // A batch thread that wakes waits for a free core, where an ordinary one would push the application off one.
    const sched_param no_priority{};
    if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &no_priority);
  }

  /// Linux tends to wake a thread on the core of its waker, where it could only take turns with it.
  void keep_off_this_core() {
    const int core = sched_getcpu();
    if (core < 0 || core == avoided_) return;
    avoided_ = core;
    cpu_set_t others = process_cores();
    if (CPU_COUNT(&others) > 1) CPU_CLR(core, &others);
    sched_setaffinity(thread_, sizeof others, &others);
  }

  void move_to_this_core() {
    avoided_ = -1;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(thread_, sizeof here, &here);
  }

  /// Whether the helper has had any processor time since this was last asked.
  bool has_advanced() {
    const timespec before = used_;
    return clock_gettime(clock_, &used_) != 0 || used_.tv_nsec != before.tv_nsec || used_.tv_sec != before.tv_sec;
  }

 private:
  pid_t thread_ = 0;
  clockid_t clock_{};
  timespec used_{};
  int avoided_ = -1;
};

#else

inline int usable_cores() { return static_cast<int>(std::thread::hardware_concurrency()); }

struct Placement {
  void adopt_this_thread() {}
  void keep_off_this_core() {}
  void move_to_this_core() {}
  bool has_advanced() { return true; }
};

#endif

/// Polls `condition` for at most `limit`, and says whether it came true.
template <class Condition>
bool spin_until(const Condition& condition, Clock::duration limit) {
  for (const Clock::time_point end = Clock::now() + limit; !condition();) {
    if (Clock::now() > end) return false;
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace sinter::inline SINTER_ABI::detail::threads

#include <sinter/core/restore_optimization.hpp>
