// Keeps the application's signals off Sinter's threads.
#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail::threads {

/// For a thread of Sinter's own to call. It blocks all but those that its work can itself cause.
inline void leave_signals_to_the_application() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

}  // namespace sinter::inline SINTER_ABI::detail::threads
