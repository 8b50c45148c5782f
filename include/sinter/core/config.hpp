// Build switches, and the inline namespace that keeps files built with different ones from linking together.
#pragma once

#include <sinter/core/build_flags.hpp>

#if defined(SINTER_NO_OPENCL) && defined(SINTER_GLES)
#define SINTER_ABI_BACKENDS gles
#elif defined(SINTER_NO_OPENCL)
#define SINTER_ABI_BACKENDS cpu
#elif defined(SINTER_GLES)
#define SINTER_ABI_BACKENDS opencl_gles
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

#define SINTER_PRAGMA(text) _Pragma(#text)

#define SINTER_ABI_PASTE(backends, linkage) backends##_##linkage
#define SINTER_ABI_JOIN(backends, linkage) SINTER_ABI_PASTE(backends, linkage)
#define SINTER_ABI SINTER_ABI_JOIN(SINTER_ABI_BACKENDS, SINTER_ABI_LINKAGE)

// A symbol's name holds the types of its parameters only. The tag adds those of its result, or of a variable.
namespace sinter {
inline namespace SINTER_ABI __attribute__((abi_tag)) {}
}  // namespace sinter
