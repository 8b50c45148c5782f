// Refuses compiler flags under which Sinter could not keep its rules.
#pragma once

// A missing header stops the compiler at once. After an #error it would go on to report every `throw`.
#ifndef __cpp_exceptions
#include "Sinter reports errors as exceptions: remove -fno-exceptions"
#endif

#define SINTER_LOOSE_MATHS_MESSAGE                                                                                 \
  "Sinter's rules for NaN, infinity and rounding need IEEE arithmetic: remove -ffast-math, -Ofast, "               \
  "-funsafe-math-optimizations, -fassociative-math, -freciprocal-math, -fno-signed-zeros, -ffinite-math-only and " \
  "their like from the files that include it"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
static_assert(false, SINTER_LOOSE_MATHS_MESSAGE);
#elif defined(__OPTIMIZE__)

// clang has no macros for most of these flags, so the optimizer is asked what it would assume. Under IEEE rules none
// of these is known without knowing `x`, and the function is empty. Each file has its own, as each has its own flags.
namespace sinter_build_flags {

[[gnu::error(SINTER_LOOSE_MATHS_MESSAGE)]] void refuse_loose_maths();

[[gnu::used]] static void check_optimizer(float x) {
  const bool ignores_nan = x != x;
  const bool ignores_infinity = __builtin_isinf(x) != 0;
  const bool ignores_sign_of_zero = __builtin_bit_cast(int, x + 0.0F) == __builtin_bit_cast(int, x);
  const bool takes_reciprocals = __builtin_bit_cast(int, x / 3) == __builtin_bit_cast(int, x*(1.0F / 3));
  if (__builtin_constant_p(ignores_nan) || __builtin_constant_p(ignores_infinity) ||
      __builtin_constant_p(ignores_sign_of_zero) || __builtin_constant_p(takes_reciprocals)) {
    refuse_loose_maths();
  }
}

}  // namespace sinter_build_flags

#elif defined(__clang__) && defined(__x86_64__)
// With no optimizer to ask, there is a pragma that clang rejects under such flags. It shows the line in its message.
#pragma float_control(except, on, push)  // Sinter needs IEEE arithmetic: remove -ffast-math and the flags it stands for
#pragma float_control(pop)
#endif

#undef SINTER_LOOSE_MATHS_MESSAGE

static_assert(sizeof(0.1) == sizeof(double), "Sinter needs double constants: remove -fsingle-precision-constant");
