// The files that all inner loops stand on. Each needs those before it.

#include <sinter/simd/vector.hpp>

#if SINTER_X86
#include <sinter/simd/x86.hpp>
#elif SINTER_NEON
#include <sinter/simd/neon.hpp>
#endif

#include <sinter/simd/arithmetic.hpp>
#include <sinter/simd/pack.hpp>

#include <sinter/simd/convert.hpp>
#include <sinter/simd/maths.hpp>

#include <sinter/simd/primitives.hpp>
