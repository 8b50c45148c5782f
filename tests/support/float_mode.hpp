// Floating-point modes that an application may have set.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>

namespace sinter::test {

/// Puts this thread in one of `count` modes other than the default until it is destroyed. A negative number is none.
class ForeignFloatMode {
 public:
  static constexpr int count = 5;

  explicit ForeignFloatMode(int number) {
    constexpr std::array directions{FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    std::fegetenv(&before_);
    if (number >= 0 && number < 3) std::fesetround(directions[number]);
    if (number == 3) write_control(control() | flush_to_zero);
    if (number == 4) feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    wanted_ = control();
  }
  ForeignFloatMode(const ForeignFloatMode&) = delete;
  ForeignFloatMode& operator=(const ForeignFloatMode&) = delete;
  ~ForeignFloatMode() { std::fesetenv(&before_); }

  [[nodiscard]] bool still_holds() const { return control() == wanted_; }

 private:
#if defined(__SSE__)
  static constexpr std::uint64_t flush_to_zero = 0x8040;
  static std::uint64_t control() { return __builtin_ia32_stmxcsr() & ~0x3FU; }
  static void write_control(std::uint64_t bits) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_to_zero = 1 << 24;
  static std::uint64_t control() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void write_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  // Only the rounding direction is tried here.
  static constexpr std::uint64_t flush_to_zero = 0;
  static std::uint64_t control() { return static_cast<std::uint64_t>(std::fegetround()); }
  static void write_control(std::uint64_t /*bits*/) {}
#endif

  std::fenv_t before_{};
  std::uint64_t wanted_ = 0;
};

}  // namespace sinter::test
