// Build switches, and the inline namespace that keeps files built with different ones from linking together.
#pragma once

#include <sinter/core/build_flags.hpp>

// Highway compiles for the target that the compiler's flags give. These keep it from asking for cryptographic
// extensions as well, and from choosing SVE, whose vectors cannot be members of a class.
#ifndef HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_PCLMUL_AES
#endif
#if defined(__ARM_NEON) && !defined(TOOLCHAIN_MISS_SYS_AUXV_H)
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif
#if defined(__ARM_NEON) && !defined(HWY_DISABLED_TARGETS)
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif
// Highway 1.0.3 picks this target for Sapphire Rapids and Zen 5, and then stops with an error unless it was asked for.
#if defined(__AVXVNNI__) && defined(__AVX512VBMI2__) && !defined(HWY_WANT_AVX3_DL)
#define HWY_WANT_AVX3_DL
#endif

#include <hwy/detect_targets.h>

// All that Sinter's code may ask about the instruction set.
#define SINTER_SIMD (HWY_STATIC_TARGET != HWY_SCALAR && HWY_STATIC_TARGET != HWY_EMU128)
#define SINTER_X86 (SINTER_SIMD && HWY_ARCH_X86)
#define SINTER_AVX2 (SINTER_X86 && HWY_STATIC_TARGET <= HWY_AVX2)
#define SINTER_AVX512 (SINTER_X86 && HWY_STATIC_TARGET <= HWY_AVX3)
#define SINTER_NEON \
  (SINTER_SIMD && HWY_ARCH_ARM && (HWY_STATIC_TARGET & (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)) == 0)
#define SINTER_NEON64 (SINTER_NEON && HWY_ARCH_ARM_A64)

// The name follows those answers and not the compiler's flags: with -mavx2 alone, Highway still has only SSE.
#if SINTER_AVX512
#define SINTER_ABI_ISA avx512
#elif SINTER_AVX2
#define SINTER_ABI_ISA avx2
#elif SINTER_X86 && defined(__AVX2__)
#define SINTER_ABI_ISA sse_in_avx2
#elif SINTER_X86 && HWY_STATIC_TARGET <= HWY_SSE4
#define SINTER_ABI_ISA sse4
#elif SINTER_X86
#define SINTER_ABI_ISA sse
#elif SINTER_NEON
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

// A symbol's name holds the types of its parameters only. The tag adds those of its result, or of a variable.
namespace sinter {
inline namespace SINTER_ABI __attribute__((abi_tag)) {}
}  // namespace sinter
