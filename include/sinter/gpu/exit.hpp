// Sees to it that no queue has work in flight when the program ends.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// The work of one queue, which the process waits for before its driver is torn down. Never destroyed.
class WorkAtExit {
 public:
  WorkAtExit(const WorkAtExit&) = delete;
  WorkAtExit& operator=(const WorkAtExit&) = delete;

  /// True while static objects are destroyed, when the driver may already be gone.
  static bool exiting() { return exiting_.load(std::memory_order_relaxed); }

  /// Has the calling thread, which must be the main one, wait for all queues when it ends.
  static bool finish_all_at_exit() {
    thread_local const FinishesAll last_of_the_thread;
    return is_main_thread_ = true;
  }

 protected:
  WorkAtExit() = default;
  ~WorkAtExit() = default;

  /// Call it once the queue is open, and so its driver has started.
  void watch_for_exit() {
    while (!newest_.compare_exchange_weak(older_, this)) {
    }
    // Handlers run in reverse, so this one runs before those that the driver has registered by now.
    std::atexit([] {
      finish_all();
      exiting_ = true;
    });
    // Likewise for the driver's thread-local objects, which oclgrind's clFinish writes to.
    if (is_main_thread_) thread_local const FinishesAll before_the_drivers;
  }

  void note_use() const { used_.store(true, std::memory_order_relaxed); }
  /// False in the child of a `fork`, which has none of the threads that the queue needs.
  [[nodiscard]] bool is_in_own_process() const { return process_ == ::getpid(); }
  virtual void finish_at_exit() noexcept = 0;

 private:
  struct FinishesAll {
    ~FinishesAll() { finish_all(); }
  };

  /// A queue that has not been used since the last call is left alone, as parts of its driver may have gone meanwhile.
  static void finish_all() noexcept {
    for (WorkAtExit* queue = newest_; queue != nullptr; queue = queue->older_) {
      if (queue->is_in_own_process() && !exiting() && queue->used_.exchange(false)) queue->finish_at_exit();
    }
  }

  static inline std::atomic<WorkAtExit*> newest_ = nullptr;
  static inline std::atomic<bool> exiting_ = false;
  static inline thread_local bool is_main_thread_ = false;

  const pid_t process_ = ::getpid();
  WorkAtExit* older_ = nullptr;
  mutable std::atomic<bool> used_ = true;
};

// PoCL and llvmpipe compile on other threads, with static objects made too late for an exit handler to get ahead of.
// The main thread's thread-local objects are destroyed before any static one, so the wait goes there.
inline const bool queues_finish_before_exit = WorkAtExit::finish_all_at_exit();

}  // namespace sinter::inline SINTER_ABI::detail::gpu
