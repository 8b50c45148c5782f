// A mutex that a child process never inherits locked.
#pragma once

#include <pthread.h>

#include <mutex>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// `fork` copies only the calling thread, so a mutex that another held would stay locked in the child for good. These
/// are all taken before a fork and given back after it. No thread may hold two at once, or make one while it holds one.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex() {
    [[maybe_unused]] static const int registered = pthread_atfork(lock_all, unlock_all, unlock_all);
    const std::lock_guard lock(list_mutex_);
    next_ = first_;
    first_ = this;
  }

  ~ForkSafeMutex() {
    const std::lock_guard lock(list_mutex_);
    ForkSafeMutex** link = &first_;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

 private:
  static void lock_all() {
    list_mutex_.lock();
    for (ForkSafeMutex* mutex = first_; mutex != nullptr; mutex = mutex->next_) mutex->lock();
  }

  static void unlock_all() {
    for (ForkSafeMutex* mutex = first_; mutex != nullptr; mutex = mutex->next_) mutex->unlock();
    list_mutex_.unlock();
  }

  static inline std::mutex list_mutex_;
  static inline ForkSafeMutex* first_ = nullptr;
  ForkSafeMutex* next_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail
