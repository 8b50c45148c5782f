// Build switches, and the inline namespace that keeps files built with different ones from linking together.
#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "Sinter's rules for NaN, infinity and rounding need IEEE arithmetic: remove -ffast-math, -Ofast or -ffinite-math-only"
#endif

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define SINTER_ABI_ISA avx512
#elif defined(__AVX2__)
#define SINTER_ABI_ISA avx2
#elif defined(__SSE4_2__)
#define SINTER_ABI_ISA sse4
#elif defined(__ARM_NEON)
#define SINTER_ABI_ISA neon
#else
#define SINTER_ABI_ISA baseline
#endif

#ifdef SINTER_NO_OPENCL
#define SINTER_ABI_BACKENDS cpu
#else
#define SINTER_ABI_BACKENDS opencl
#endif

// SINTER_ENTRY marks a function whose definition only <sinter/implementation.hpp> brings in.
#ifdef SINTER_SEPARATE_COMPILATION
#define SINTER_ABI_LINKAGE separate
#define SINTER_ENTRY
#else
#define SINTER_ABI_LINKAGE inlined
#define SINTER_ENTRY inline
#endif

#define SINTER_ABI_PASTE(isa, backends, linkage) isa##_##backends##_##linkage
#define SINTER_ABI_JOIN(isa, backends, linkage) SINTER_ABI_PASTE(isa, backends, linkage)
#define SINTER_ABI SINTER_ABI_JOIN(SINTER_ABI_ISA, SINTER_ABI_BACKENDS, SINTER_ABI_LINKAGE)
