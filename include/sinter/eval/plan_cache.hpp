// The plans of the statements that a thread ran last, on any device. Planning costs as much as computing tens of
// thousands of elements; with its plan here, a statement only binds its slots and runs.
//
// Each thread has its own, since a compiled plan has state while it runs, and so that no statement takes a lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <sinter/eval/compiled_plan.hpp>

namespace sinter::inline SINTER_ABI::detail {

class PlanCache {
 public:
  /// Past either limit, the plans that were used longest ago are dropped.
  static constexpr std::size_t most_plans = 256;
  static constexpr Index most_bytes = Index{16} << 20;

  /// Runs a statement, with the plan that was kept for it if there is one.
  static void run(const char* op, const Statement& statement) {
    if (this_thread().unavailable) return run_once(op, statement, *make_ref<CompiledPlan>(statement));
    PlanCache& cache = this_thread().cache != nullptr ? *this_thread().cache : open();
    const InUse in_use;
    if (cache.unloads_seen_ != unloads().load(std::memory_order_relaxed)) cache.clear();
    const ir::Word hash = hash_of(statement.words.span());
    if (Entry* const entry = cache.find(hash, statement.words.span())) {
      entry->last_use = ++cache.clock_;
      return run_once(op, statement, *entry->plan);
    }
    cache.plan_and_run(op, statement, hash);
  }

  /// Some code is about to be unloaded.
  static void forget_code() {
    const ThreadState& state = this_thread();
    const bool cleared = state.cache != nullptr && !state.unavailable;
    if (cleared) state.cache->clear();
    const unsigned earlier = unloads().fetch_add(1, std::memory_order_relaxed);
    if (cleared) state.cache->unloads_seen_ = earlier + 1;
  }

  /// How many plans this thread keeps.
  static std::size_t size() { return this_thread().cache != nullptr ? this_thread().cache->entries_.size() : 0; }

  PlanCache() { this_thread().cache = this; }
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;
  ~PlanCache() {
    this_thread() = {nullptr, true};
    clear();
  }

 private:
  struct Entry {
    ir::Word hash;
    std::uint64_t last_use;
    /// As of `weighed_at_`. A plan can grow when it runs, by the memory of more threads.
    Index bytes;
    List<ir::Word> words;
    Ref<CompiledPlan> plan;
  };

  // Has no destructor, so it stays usable while global objects are destroyed after the thread's own.
  struct ThreadState {
    PlanCache* cache;
    bool unavailable;
  };

  /// While a lent pool waits for a kernel's tasks it may run others on this thread, and those may evaluate too.
  struct InUse {
    InUse() { this_thread().unavailable = true; }
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse() { this_thread().unavailable = false; }
  };

  static ThreadState& this_thread() {
    thread_local ThreadState state{};
    return state;
  }

  static std::atomic<unsigned>& unloads() {
    static std::atomic<unsigned> count = 0;
    return count;
  }

  [[gnu::cold, gnu::noinline]] static PlanCache& open() {
    thread_local PlanCache cache;
    return cache;
  }

  /// It takes words in fours, so that each step does not wait for the one before.
  static ir::Word hash_of(std::span<const ir::Word> words) {
    ir::Word hash = 0;
    for (; words.size() >= 4; words = words.subspan(4))
      hash = std::rotl(hash, 7) + (words[0] + 3 * words[1] + 5 * words[2] + 9 * words[3]);
    for (const ir::Word word : words) hash = std::rotl(hash, 7) + word;
    return hash;
  }

  static void run_once(const char* op, const Statement& statement, CompiledPlan& plan) {
    plan.run(op, statement, plan.new_workspace());
  }

  Entry* find(ir::Word hash, std::span<const ir::Word> words) {
    for (Entry& entry : entries_) {
      if (entry.hash == hash && std::equal(words.begin(), words.end(), entry.words.begin(), entry.words.end()))
        return &entry;
    }
    return nullptr;
  }

  [[gnu::noinline]] void plan_and_run(const char* op, const Statement& statement, ir::Word hash) {
    Entry entry{hash, ++clock_, 0, {statement.words.begin(), statement.words.end()}, make_ref<CompiledPlan>(statement)};
    run_once(op, statement, *entry.plan);
    if (bytes_of(entry) > most_bytes) return;
    entries_.push_back(std::move(entry));
    Index bytes = 0;
    for (Entry& kept : entries_) {
      if (kept.last_use > weighed_at_) kept.bytes = bytes_of(kept);
      bytes += kept.bytes;
    }
    weighed_at_ = clock_;
    while (entries_.size() > most_plans || bytes > most_bytes) {
      Entry& oldest = *std::min_element(entries_.begin(), entries_.end(),
                                        [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
      bytes -= oldest.bytes;
      std::swap(oldest, entries_.back());
      entries_.pop_back();
    }
  }

  static Index bytes_of(const Entry& entry) {
    return entry.plan->held_bytes() + static_cast<Index>(entry.words.size() * sizeof(ir::Word));
  }

  [[gnu::cold, gnu::noinline]] void clear() {
    const unsigned now = unloads().load(std::memory_order_relaxed);
    // The destructors of a plan's parts may have gone with a library that another thread unloaded.
    if (std::exchange(unloads_seen_, now) != now && !entries_.empty()) abandon(std::move(entries_));
    entries_.clear();
  }

  /// They stay reachable, so that leak checkers report nothing for a thread that outlives `main`: exit unloads too.
  static void abandon(List<Entry> entries) {
    struct Abandoned {
      List<Entry> entries;
      Abandoned* older;
    };
    static std::atomic<Abandoned*> newest = nullptr;
    auto* const added = new Abandoned{std::move(entries), nullptr};
    added->older = newest.exchange(added);
  }

  List<Entry> entries_;
  std::uint64_t clock_ = 0;
  std::uint64_t weighed_at_ = 0;
  unsigned unloads_seen_ = unloads().load(std::memory_order_relaxed);
};

}  // namespace sinter::inline SINTER_ABI::detail
