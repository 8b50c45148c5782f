// Keeps the caller's rounding direction, flush-to-zero setting and traps out of Sinter's arithmetic.
#pragma once

#include <cfenv>
#include <cstdint>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Until it is destroyed, this thread rounds to nearest, keeps denormals and traps nothing. The compiler does not know
/// that arithmetic depends on the mode, so the arithmetic must lie behind a call that is not inlined.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (changed_) enter();
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    if (changed_) std::fesetenv(&callers_);
  }

 private:
  /// Reads the control register itself: <cfenv> cannot see flush-to-zero, and takes as long as a small evaluation.
  static bool is_default() {
#if defined(__SSE__)
    constexpr unsigned status_flags = 0x3F;
    constexpr unsigned all_traps_masked = 0x1F80;
    return (__builtin_ia32_stmxcsr() & ~status_flags) == all_traps_masked;
#elif defined(__aarch64__)
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#elif defined(__arm__) && defined(__ARM_FP)
    constexpr std::uint32_t modes_and_traps = 0x07C09F00;
    std::uint32_t control = 0;
    asm volatile("vmrs %0, fpscr" : "=r"(control));
    return (control & modes_and_traps) == 0;
#else
    return std::fegetround() == FE_TONEAREST;
#endif
  }

  [[gnu::cold, gnu::noinline]] void enter() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }

  const bool changed_ = !is_default();
  std::fenv_t callers_;
};

/// Neither inlined nor, thanks to the barrier, moved across other calls.
template <class Function>
[[gnu::noinline]] auto call_in_order(const Function& function) {
  asm volatile("" ::: "memory");
  return function();
}

/// `function()`, computed in the default mode. For arithmetic on scalars and options.
template <class Function>
auto in_default_float_mode(const Function& function) {
  const DefaultFloatMode mode;
  return call_in_order(function);
}

}  // namespace sinter::inline SINTER_ABI::detail
