// The instruction sets ("targets") that the inner loops are compiled for, and how a loop is picked for the processor.
//
// Each file of simd/ is compiled once for each target, in a namespace of that name. All else is compiled once, with the
// program's own flags, and reaches those loops through a `ByTarget`. What passes between the two is the same for every
// target, so the loops of one kernel may come from files that were built with different flags.
#pragma once

#include <array>
#include <sinter/core/config.hpp>

#if defined(__SSE2__)
#define SINTER_X86 1
#else
#define SINTER_X86 0
#endif

#if defined(__ARM_NEON) && defined(__aarch64__)
#define SINTER_NEON 1
#define SINTER_NEON64 1
#elif defined(__ARM_NEON)
#define SINTER_NEON 1
#define SINTER_NEON64 0
#else
#define SINTER_NEON 0
#define SINTER_NEON64 0
#endif

// Before version 16, clang has SVE's intrinsics only if the whole file is built for SVE.
#if SINTER_NEON64 && defined(__linux__) && (defined(__ARM_FEATURE_SVE) || !defined(__clang__) || __clang_major__ >= 16)
#define SINTER_COMPILES_SVE 1
#else
#define SINTER_COMPILES_SVE 0
#endif

// The level of a target is its place among those of its architecture. A file leaves out those that its flags surpass.
#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define SINTER_LOWEST_LEVEL 3
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define SINTER_LOWEST_LEVEL 2
#elif defined(__SSE4_2__)
#define SINTER_LOWEST_LEVEL 1
#else
#define SINTER_LOWEST_LEVEL 0
#endif

// Sinter's own tests, examples and benchmarks run where they are built, so on AVX2 they spare the time of compiling
// more.
#if SINTER_LOWEST_LEVEL == 2 && defined(SINTER_DETAIL_RUNS_WHERE_BUILT)
#define SINTER_COMPILES_AVX512 0
#else
#define SINTER_COMPILES_AVX512 SINTER_X86
#endif

// What a file of simd/ may ask about the target that it is being compiled for. Each has all that those before it have.
#define SINTER_SSE4 (SINTER_X86 && SINTER_TARGET_LEVEL >= 1)
#define SINTER_AVX2 (SINTER_X86 && SINTER_TARGET_LEVEL >= 2)
#define SINTER_AVX512 (SINTER_X86 && SINTER_TARGET_LEVEL >= 3)

// The functions that are defined between these two may use `features`, whatever the compiler's flags.
#ifdef __clang__
#define SINTER_BEGIN_TARGET(features) \
  SINTER_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SINTER_BEGIN_SVE SINTER_BEGIN_TARGET("sve")
#define SINTER_END_TARGET SINTER_PRAGMA(clang attribute pop)
#else
#define SINTER_BEGIN_TARGET(features) SINTER_PRAGMA(GCC push_options) SINTER_PRAGMA(GCC target(features))
#define SINTER_BEGIN_SVE SINTER_BEGIN_TARGET("+sve")
#define SINTER_END_TARGET SINTER_PRAGMA(GCC pop_options)
#endif

// The `ByTarget` of a function or a constant that simd/ defines.
#if SINTER_LOWEST_LEVEL == 3
#define SINTER_BY_TARGET(...) \
  cpu::by_target(cpu::avx512::__VA_ARGS__, cpu::avx512::__VA_ARGS__, cpu::avx512::__VA_ARGS__, cpu::avx512::__VA_ARGS__)
#elif SINTER_LOWEST_LEVEL == 2 && !SINTER_COMPILES_AVX512
#define SINTER_BY_TARGET(...) \
  cpu::by_target(cpu::avx2::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx2::__VA_ARGS__)
#elif SINTER_LOWEST_LEVEL == 2
#define SINTER_BY_TARGET(...) \
  cpu::by_target(cpu::avx2::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx512::__VA_ARGS__)
#elif SINTER_LOWEST_LEVEL == 1
#define SINTER_BY_TARGET(...) \
  cpu::by_target(cpu::sse4::__VA_ARGS__, cpu::sse4::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx512::__VA_ARGS__)
#elif SINTER_X86
#define SINTER_BY_TARGET(...) \
  cpu::by_target(cpu::baseline::__VA_ARGS__, cpu::sse4::__VA_ARGS__, cpu::avx2::__VA_ARGS__, cpu::avx512::__VA_ARGS__)
#else
#define SINTER_BY_TARGET(...) cpu::by_target(cpu::baseline::__VA_ARGS__)
#endif

// The same for the few that simd/sve/ defines too.
#if SINTER_COMPILES_SVE
#define SINTER_BY_TARGET_OR_SVE(...) cpu::by_target(cpu::baseline::__VA_ARGS__, cpu::sve::__VA_ARGS__)
#elif SINTER_NEON64
#define SINTER_BY_TARGET_OR_SVE(...) cpu::by_target(cpu::baseline::__VA_ARGS__, cpu::baseline::__VA_ARGS__)
#else
#define SINTER_BY_TARGET_OR_SVE SINTER_BY_TARGET
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The highest level that the processor has and that `SINTER_CPU` allows. Defined in cpu/processor.hpp.
SINTER_ENTRY int choose_level();

inline int chosen_level() {
  static const int level = choose_level();
  return level;
}

/// One function or constant for each level.
template <class T, std::size_t Levels>
struct ByTarget {
  [[nodiscard]] constexpr const T& chosen() const { return entries[Levels == 1 ? 0 : chosen_level()]; }

  /// Calls the chosen function.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return chosen()(static_cast<Arguments&&>(arguments)...);
  }

  std::array<T, Levels> entries;
};

template <class T, class... Higher>
constexpr ByTarget<T, 1 + sizeof...(Higher)> by_target(T lowest, Higher... higher) {
  return {{lowest, higher...}};
}

/// A `T` for each target of `SINTER_BY_TARGET`.
template <class T>
using ForEachTarget = ByTarget<T, SINTER_X86 ? 4 : 1>;

}  // namespace sinter::inline SINTER_ABI::detail::cpu
