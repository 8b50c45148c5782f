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
    if (!continues) streak = {.start = start, .last_end = start, .follows_long_one = streak.length() >= worth_waking};
    const bool surely_worth_it = continues && streak.follows_long_one;

    Index done = 0;
    int unreserved = job.seats - 1;
    job.work(job.take_seat(), [&] {
      if (job.is_full()) return;
      // The tasks so far tell how long the whole job would take alone.
      const Clock::time_point now = done == 0 ? start : Clock::now();
      const Clock::duration expected = done == 0 ? job.least_time : (now - start) / done * job.tasks;
      ++done;
      if (!surely_worth_it && streak.length() + expected < worth_waking) return;
      for_each_helper(helpers, [&](Helper& helper) {
        if (unreserved > 0 && helper.reserve(job, now)) --unreserved;
        if (helper.is_reserved_for(job)) helper.wake(now, gap < longest_spin);
      });
    });
    for_each_helper(helpers, [&](Helper& helper) {
      if (helper.is_reserved_for(job)) helper.withdraw();
    });
    streak.last_end = Clock::now();
  }

 private:
  /// Waking a helper on a cold core costs up to a tenth of this in processor time.
  static constexpr std::chrono::microseconds worth_waking{800};

  static constexpr std::chrono::microseconds longest_gap{150};

  /// Jobs of one thread with at most `longest_gap` between them, in which time a helper's core stays warm.
  struct Streak {
    [[nodiscard]] Clock::duration length() const { return last_end - start; }

    Clock::time_point start;
    Clock::time_point last_end;
    /// Programs repeat themselves, so after a long streak the next is taken to be long too.
    bool follows_long_one = false;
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
