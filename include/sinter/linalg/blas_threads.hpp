// Keeps OpenBLAS's own threads out of Sinter's products.
#pragma once

#include <sinter/core/fork_safe_mutex.hpp>

namespace sinter::inline SINTER_ABI::detail::linalg {

// Null unless the CBLAS that is linked is OpenBLAS, whichever header was included.
[[gnu::weakref("openblas_get_parallel")]] static int openblas_threading();
[[gnu::weakref("openblas_get_num_threads")]] static int openblas_thread_count();
[[gnu::weakref("openblas_set_num_threads")]] static void set_openblas_thread_count(int count);

/// OpenBLAS gives each of its threads a fixed share and waits for all, and they spin between products. On a busy
/// machine that is far slower than one thread. While any of these lives it runs each call on the calling thread.
class SingleThreadedBlas {
 public:
  /// True for OpenBLAS with threads of its own, which is also the build that many threads may call at once.
  static bool is_possible() {
    constexpr int own_threads = 1;
    return openblas_threading != nullptr && openblas_threading() == own_threads;
  }

  SingleThreadedBlas() {
    const std::lock_guard lock(shared_.mutex);
    if (shared_.holders++ != 0) return;
    shared_.applications_count = openblas_thread_count();
    set_openblas_thread_count(1);
  }
  SingleThreadedBlas(const SingleThreadedBlas&) = delete;
  SingleThreadedBlas& operator=(const SingleThreadedBlas&) = delete;

  ~SingleThreadedBlas() {
    const std::lock_guard lock(shared_.mutex);
    if (--shared_.holders == 0 && openblas_thread_count() == 1) set_openblas_thread_count(shared_.applications_count);
  }

 private:
  struct Shared {
    ForkSafeMutex mutex;
    int holders = 0;
    int applications_count = 1;
  };

  static Shared& only() {
    static Shared& shared = *new Shared;
    return shared;
  }

  Shared& shared_ = only();
};

}  // namespace sinter::inline SINTER_ABI::detail::linalg
