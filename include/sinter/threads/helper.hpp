// One of Sinter's own threads. It helps only while it has a core to itself.
//
// A caller offers it a job and starts on the tasks itself. When none is left, the caller takes the offer back, and so
// waits only for a helper that is inside a task. Two things show that the cores are busy: the helper wakes late, or it
// loses its core inside a task. After either it rests, and callers work alone. Each rest in a row is twice as long.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <sinter/threads/cores.hpp>
#include <sinter/threads/job.hpp>
#include <sinter/threads/signals.hpp>
#include <utility>

namespace sinter::inline SINTER_ABI::detail::threads {

/// Polling for this long costs about as much as going to sleep and being woken.
inline constexpr std::chrono::microseconds longest_spin{30};

class Helper {
 public:
  /// Throws a `std::system_error` if the system has no more threads.
  Helper() : thread_([this] { serve(); }) {}

  /// Makes the helper this job's until `withdraw`, unless it is another's, resting or not yet started.
  bool reserve(Job& job, Clock::time_point now) {
    Job* nobody = nullptr;
    if (job_ != nullptr || state_ == State::starting || is_resting(now) || !job_.compare_exchange_strong(nobody, &job))
      return false;
    phase_ = Phase::offered;
    return true;
  }

  [[nodiscard]] bool is_reserved_for(const Job& job) const { return job_ == &job; }

  [[nodiscard]] bool is_asleep() const { return state_ == State::asleep; }
  /// Whether it has found the cores busy, or has been woken and may be about to.
  [[nodiscard]] bool is_in_doubt(Clock::time_point now) const { return state_ == State::waking || is_resting(now); }

  /// Only for the caller that reserved it. With `more_to_come`, it polls for the next job before it sleeps. Says
  /// whether it had to be woken.
  bool wake(Clock::time_point now, bool more_to_come) {
    polls_ = more_to_come;
    if (!is_asleep() || phase_ != Phase::offered || is_resting(now)) return false;
    placement_.keep_off_this_core();
    change([&] {
      woken_at_ = Clock::now();
      // It may have seen the offer by itself meanwhile.
      if (is_asleep()) state_ = State::waking;
    });
    return true;
  }

  /// Only for the caller that reserved it. Afterwards the helper does not touch the job.
  void withdraw() {
    if (Phase offered = Phase::offered; !phase_.compare_exchange_strong(offered, Phase::idle)) await_last_task();
    job_ = nullptr;
  }

  /// Ends the thread. Offers are then never taken.
  void stop() {
    change([&] { stopping_ = true; });
    thread_.join();
  }

  std::atomic<Helper*> next = nullptr;

 private:
  /// Of the thread, and of its part in the job that has reserved it.
  enum class State : std::uint8_t { starting, awake, asleep, waking };
  enum class Phase : std::uint8_t { idle, offered, working };

  /// An idle core wakes sooner than this, even in a virtual machine. A busy one comes free at a tick, milliseconds on.
  static constexpr std::chrono::microseconds latest_arrival{250};
  static constexpr std::chrono::microseconds shortest_rest{500};
  static constexpr std::chrono::microseconds longest_rest{250'000};
  /// No thread that shares its core works for longer than this without losing it.
  static constexpr std::chrono::microseconds longest_time_slice{10'000};
  /// How often a caller that has stopped polling looks whether the helper still has its core.
  static constexpr std::chrono::microseconds watch_period{200};

  [[nodiscard]] bool is_resting(Clock::time_point now) const { return now < rests_until_.load(); }

  template <class Change>
  void change(Change apply) {
    {
      const std::lock_guard lock(mutex_);
      apply();
    }
    changed_.notify_all();
  }

  /// Needs the mutex.
  void rest() {
    const bool core_was_free = std::exchange(worked_since_rest_, {}) > longest_time_slice;
    last_rest_ = core_was_free ? shortest_rest : std::clamp(2 * last_rest_, shortest_rest, longest_rest);
    rests_until_ = Clock::now() + last_rest_;
    polls_ = false;
  }

  void await_last_task() {
    const auto finished = [this] { return phase_ == Phase::idle; };
    const auto stalls = [&](const auto& wait) { return !wait() && !placement_.has_advanced(); };
    const auto poll = [&] { return spin_until(finished, longest_spin / 3); };
    if (poll()) return;
    placement_.has_advanced();
    bool stalled = stalls(poll) || stalls(poll);
    std::unique_lock lock(mutex_);
    while (!stalled && !finished()) stalled = stalls([&] { return changed_.wait_for(lock, watch_period, finished); });
    if (finished()) return;
    // The helper has been preempted, and would wait milliseconds for its own core, while this one is about to be idle.
    rest();
    placement_.move_to_this_core();
    changed_.wait(lock, finished);
  }

  /// Returns when an offer may be there to take, or the helper is to stop.
  void sleep() {
    std::unique_lock lock(mutex_);
    // An offer that was made before this store did not wake the helper, so it is looked for after it.
    state_ = State::asleep;
    const bool offered = phase_ == Phase::offered;
    while (!offered && !stopping_) {
      changed_.wait(lock, [this] { return !is_asleep() || stopping_; });
      if (Clock::now() - woken_at_ <= latest_arrival) break;
      rest();
      state_ = State::asleep;
    }
    state_ = State::awake;
  }

  void serve() {
    leave_signals_to_the_application();
    placement_.adopt_this_thread();
    while (!stopping_) {
      if (!polls_ || !spin_until([this] { return phase_ == Phase::offered; }, longest_spin)) sleep();
      if (Phase offered = Phase::offered; !phase_.compare_exchange_strong(offered, Phase::working)) continue;
      const Clock::time_point start = Clock::now();
      job_.load()->join();
      change([&] {
        if (!is_resting(start)) worked_since_rest_ += Clock::now() - start;
        phase_ = Phase::idle;
      });
    }
  }

  std::atomic<Job*> job_ = nullptr;
  std::atomic<Phase> phase_ = Phase::idle;
  std::atomic<State> state_ = State::starting;
  std::atomic<bool> polls_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<Clock::time_point> rests_until_{};

  std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point woken_at_;
  std::chrono::microseconds last_rest_{};
  Clock::duration worked_since_rest_{};
  Placement placement_;
  std::thread thread_;
};

}  // namespace sinter::inline SINTER_ABI::detail::threads
