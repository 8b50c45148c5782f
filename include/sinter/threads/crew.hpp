// Sinter's own threads, and when a job is worth waking them for.
#pragma once

#include <sinter/core/fork_safe_mutex.hpp>
#include <sinter/threads/helper.hpp>
#include <system_error>

namespace sinter::inline SINTER_ABI::detail::threads {

/// Any number of threads may run jobs at once; a helper serves one at a time. Never destroyed, so that globals may
/// still be evaluated after the helpers have stopped.
class Crew {
 public:
  [[gnu::noinline]] static Crew& get() {
    static Crew& only = *new Crew;
    // Helpers must end before their code goes: at exit, or when the plug-in that holds it is unloaded.
    static const struct Closer {
      ~Closer() { only.close(); }
    } closer;
    return only;
  }

  /// Starts helpers until there are `count`, or the system has no more to give.
  void grow_to(int count) {
    if (count > size_) add_helpers(count);
  }

  /// Does all of `job` on this thread and on those of the first `helpers` that come in time.
  void run(Job& job, int helpers) {
    thread_local Streak streak;
    const Clock::time_point start = Clock::now();
    const Clock::duration gap = start - streak.last_end;
    const bool continues = gap < longest_gap;
    if (!continues) streak = {.start = start, .last_end = start, .length_before = streak.length()};
    // The work expected of the other jobs of the streak, which helps to repay waking a helper.
    const Clock::duration company = continues ? std::max(streak.length(), streak.length_before) : Clock::duration{};

    Index done = 0;
    job.work(job.take_seat(), [&] {
      if (job.seated() >= job.seats) return;
      // The tasks so far tell how long the whole job would take alone.
      const Clock::time_point now = done == 0 ? start : Clock::now();
      const Clock::duration expected = done == 0 ? job.least_time : (now - start) / done * job.tasks;
      ++done;
      recruit(job, helpers, std::min<Index>(job.seats - 1, (company + expected) / worth_waking), now,
              gap < longest_spin);
    });
    for_each_helper(helpers, [&](Helper& helper) {
      if (helper.is_reserved_for(job)) helper.withdraw();
    });
    streak.last_end = Clock::now();
  }

 private:
  /// The work that repays each helper: waking one on a cold core costs about a tenth of this in processor time.
  static constexpr std::chrono::microseconds worth_waking{800};

  static constexpr std::chrono::microseconds longest_gap{150};

  /// Jobs of one thread with at most `longest_gap` between them, in which time a helper's core stays warm.
  struct Streak {
    [[nodiscard]] Clock::duration length() const { return last_end - start; }

    Clock::time_point start;
    Clock::time_point last_end;
    /// Programs repeat themselves, so a streak is taken to be as long as the one before.
    Clock::duration length_before{};
  };

  Crew() {
    // The child of a fork has the helpers' memory but not their threads. It starts new ones when it needs them.
    pthread_atfork(nullptr, nullptr, [] {
      if (Crew* crew = forkable_) {
        crew->first_ = nullptr;
        crew->size_ = 0;
      }
    });
    forkable_ = this;
  }

  template <class Visit>
  void for_each_helper(int count, const Visit& visit) {
    for (Helper* helper = first_; helper != nullptr && count > 0; helper = helper->next, --count) visit(*helper);
  }

  /// Offers `job` to up to `wanted` of the first `helpers`. Those in doubt, which are resting or still waking, never
  /// outnumber the threads at work. So on an idle machine their number doubles, and a busy one is probed by only one.
  void recruit(Job& job, int helpers, Index wanted, Clock::time_point now, bool more_to_come) {
    if (wanted == 0) return;
    int in_doubt = 0;
    for_each_helper(helpers, [&](Helper& helper) {
      in_doubt += helper.is_in_doubt(now) ? 1 : 0;
      wanted -= helper.is_reserved_for(job) ? 1 : 0;
    });
    for_each_helper(helpers, [&](Helper& helper) {
      if (helper.is_asleep() && in_doubt >= job.seated()) return;
      if (wanted > 0 && helper.reserve(job, now)) --wanted;
      if (helper.is_reserved_for(job) && helper.wake(now, more_to_come)) ++in_doubt;
    });
  }

  [[gnu::cold]] void add_helpers(int count) {
    const std::lock_guard lock(mutex_);
    std::atomic<Helper*>* end = &first_;
    while (*end != nullptr) end = &end->load()->next;
    try {
      for (; size_ < count && !closed_; ++size_, end = &end->load()->next) *end = new Helper;
    } catch (const std::system_error&) {
      closed_ = true;
    }
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    for_each_helper(size_, [](Helper& helper) { helper.stop(); });
  }

  /// `get` could block in a child, if another thread was inside its first call.
  static inline std::atomic<Crew*> forkable_ = nullptr;

  ForkSafeMutex mutex_;
  std::atomic<Helper*> first_ = nullptr;
  std::atomic<int> size_ = 0;
  bool closed_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::threads
