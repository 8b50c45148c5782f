// Numbered items of work, cut into tasks that threads claim as they come free.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <sinter/core/float_mode.hpp>
#include <sinter/core/shape.hpp>

namespace sinter::inline SINTER_ABI::detail::threads {

/// Each thread that joins gets a seat: a number below `seats`, by which its tasks find scratch memory of their own.
///
/// A seat starts on its own run of neighbouring tasks, so a job that is repeated finds its data in the same core's
/// cache. Then it goes on to what is left of the other runs, so any one thread can finish the job alone.
class Job {
 public:
  /// Neither function may throw.
  class Work {
   public:
    /// Called before a seat's first task. False if it cannot work, which seat 0 always can.
    virtual bool get_ready(int /*seat*/) { return true; }
    /// Does the items from `first` to before `last`.
    virtual void perform(int seat, Index first, Index last) = 0;

   protected:
    ~Work() = default;
  };

  Job(Work& work, Index items, int seat_count, std::chrono::nanoseconds fastest)
      : tasks(std::min(items, tasks_per_seat * seat_count)),
        seats(seat_count),
        least_time(fastest),
        work_(work),
        items_(items) {
    for (int run = 0; run < run_count_; ++run) {
      runs_[run].next.store(tasks * run / run_count_, std::memory_order_relaxed);
      runs_[run].end = tasks * (run + 1) / run_count_;
    }
  }

  /// Takes the next seat, if there is one, and works until no task is unclaimed.
  void join() {
    const int seat = take_seat();
    if (seat < seats) work(seat, [] {});
  }

  int take_seat() { return seats_taken_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] int seated() const { return seats_taken_.load(std::memory_order_relaxed); }

  template <class BeforeTask>
  void work(int seat, BeforeTask before_task) {
    const DefaultFloatMode mode;
    if (!work_.get_ready(seat)) return;
    for (int visited = 0; visited < run_count_; ++visited) {
      Run& run = runs_[(seat + visited) % run_count_];
      for (Index number = 0; (number = run.next.fetch_add(1, std::memory_order_relaxed)) < run.end;) {
        before_task();
        work_.perform(seat, items_ * number / tasks, items_ * (number + 1) / tasks);
      }
    }
  }

  const Index tasks;
  const int seats;
  /// What one fast core would need at best.
  const std::chrono::nanoseconds least_time;

 private:
  /// On a cache line of its own, so that claims do not slow each other.
  struct alignas(64) Run {
    std::atomic<Index> next;
    Index end;
  };
  static constexpr int most_runs = 32;
  /// The caller may have to wait for one task, so that should be a small part of the whole.
  static constexpr Index tasks_per_seat = 64;

  Work& work_;
  const Index items_;
  const int run_count_ = std::min(seats, most_runs);
  std::atomic<int> seats_taken_ = 0;
  std::array<Run, most_runs> runs_;
};

}  // namespace sinter::inline SINTER_ABI::detail::threads
