// Compiles the file that SINTER_TARGET_CODE names once for each target of cpu/targets.hpp. So neither has an include
// guard. That file must include nothing from outside simd/: a function that it defined would need the target to run.

#if SINTER_LOWEST_LEVEL == 0
#define SINTER_TARGET baseline
#define SINTER_TARGET_LEVEL 0
#include SINTER_TARGET_CODE
#undef SINTER_TARGET
#undef SINTER_TARGET_LEVEL
#endif

#if SINTER_X86 && SINTER_LOWEST_LEVEL <= 1
#define SINTER_TARGET sse4
#define SINTER_TARGET_LEVEL 1
SINTER_BEGIN_TARGET("sse4.2")
#include SINTER_TARGET_CODE
SINTER_END_TARGET
#undef SINTER_TARGET
#undef SINTER_TARGET_LEVEL
#endif

#if SINTER_X86 && SINTER_LOWEST_LEVEL <= 2
#define SINTER_TARGET avx2
#define SINTER_TARGET_LEVEL 2
SINTER_BEGIN_TARGET("avx2,fma,f16c")
#include SINTER_TARGET_CODE
SINTER_END_TARGET
#undef SINTER_TARGET
#undef SINTER_TARGET_LEVEL
#endif

#if SINTER_COMPILES_AVX512
#define SINTER_TARGET avx512
#define SINTER_TARGET_LEVEL 3
SINTER_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")
#include SINTER_TARGET_CODE
SINTER_END_TARGET
#undef SINTER_TARGET
#undef SINTER_TARGET_LEVEL
#endif

#undef SINTER_TARGET_CODE
