// How many threads there are, and whose.
#pragma once

#include <charconv>
#include <cstdlib>
#include <sinter/core/ref.hpp>
#include <sinter/threads/crew.hpp>
#include <sinter/threads/sharing.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail::threads {

inline constexpr int most_threads = 1024;

/// The whole number that `text` holds between any spaces, or 0.
inline int parsed_count(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
  int count = 0;
  return std::from_chars(text.data(), text.data() + text.size(), count).ptr == text.data() + text.size() ? count : 0;
}

inline std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The count until `set_thread_count` is called.
class DefaultCount {
 public:
  DefaultCount() {
    if (const std::string_view own = variable("SINTER_THREADS"); !own.empty()) {
      own_ = parsed_count(own);
      if (own_ < 1 || own_ > most_threads) {
        fail<ArgumentError>("SINTER_THREADS", "it is '{}', but must be a whole number from 1 to {}", own, most_threads);
      }
    }
    // OpenMP takes a list, with a count for each level of nesting, and ignores what it cannot read.
    const std::string_view levels = variable("OMP_NUM_THREADS");
    openmp_variable_ = parsed_count(levels.substr(0, levels.find(',')));
  }

  [[nodiscard]] int get() const {
    if (own_ > 0) return own_;
    int count = openmp_variable_ > 0 ? openmp_variable_ : cores_;
    // An application that holds OpenMP to fewer threads than cores, as by `omp_set_num_threads`, holds Sinter too.
    if (const int held = openmp::thread_count_or(cores_); held < cores_) count = std::min(count, held);
    return std::clamp(count, 1, most_threads);
  }

 private:
  int own_ = 0;
  int openmp_variable_ = 0;
  int cores_ = usable_cores();
};

/// 0 until it is set.
inline std::atomic<int> chosen_count = 0;

/// The function given to `set_parallel_for`. A job holds on to it, so that it may be replaced at any time.
struct LentPool final : Counted {
  using Function = std::function<void(Index, const std::function<void(Index)>&)>;

  explicit LentPool(Function given) : parallel_for(std::move(given)) {}

  /// Null if there is none. The child of a fork has none, since the pool's threads are not there.
  static Ref<const LentPool> current() {
    if (!any_lent) return {};
    Slot& slot = only_slot();
    const std::lock_guard lock(slot.mutex);
    return slot.pool;
  }

  /// Gives the pool before, which is then destroyed with no lock held.
  static Ref<const LentPool> replace(Ref<const LentPool> pool) {
    Slot& slot = only_slot();
    const std::lock_guard lock(slot.mutex);
    any_lent = static_cast<bool>(pool);
    return std::exchange(slot.pool, std::move(pool));
  }

  const Function parallel_for;
  static inline std::atomic<bool> any_lent = false;

 private:
  struct Slot {
    Slot() {
      pthread_atfork(nullptr, nullptr, [] { any_lent = false; });
    }
    ForkSafeMutex mutex;
    Ref<const LentPool> pool;
  };

  static Slot& only_slot() {
    static Slot& slot = *new Slot;
    return slot;
  }
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY int enlist(Index useful) {
  if (useful <= 1) return 1;
  const auto count = static_cast<int>(std::min<Index>(useful, thread_count()));
  if (count > 1 && !LentPool::any_lent) Crew::get().grow_to(count - 1);
  return count;
}

SINTER_ENTRY void run(Job& job) {
  if (const Ref<const LentPool> pool = LentPool::current()) {
    pool->parallel_for(job.seats, [&job](Index /*task*/) { job.join(); });
    // A pool that dropped its tasks, as one that is shutting down may, has left the work to this thread.
    return job.join();
  }
  Crew::get().run(job, thread_count() - 1);
}

}  // namespace detail::threads

SINTER_ENTRY int thread_count() {
  if (const int chosen = detail::threads::chosen_count; chosen != 0) return chosen;
  static const detail::threads::DefaultCount by_default;
  return by_default.get();
}

SINTER_ENTRY void set_thread_count(int count) {
  using namespace detail;
  if (count < 1 || count > threads::most_threads) {
    fail<ArgumentError>("set_thread_count", "the count is {}, but must be from 1 to {}", count, threads::most_threads);
  }
  threads::chosen_count = count;
}

SINTER_ENTRY void set_parallel_for(detail::threads::LentPool::Function parallel_for) {
  using detail::threads::LentPool;
  LentPool::replace(parallel_for ? detail::make_ref<const LentPool>(std::move(parallel_for))
                                 : detail::Ref<const LentPool>());
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI
