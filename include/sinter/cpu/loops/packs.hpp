// Registers, packs and what each primitive does to them, for each target.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <sinter/cpu/loops/elements.hpp>
#include <sinter/expr/lanes.hpp>
#include <sinter/ir/polynomials.hpp>
#include <utility>

#if SINTER_X86
#include <immintrin.h>
#elif SINTER_NEON
#include <arm_neon.h>
#elif defined(__arm__)
#pragma message("Sinter is being built without SIMD and will be slow: add -mfpu=neon-vfpv4")
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The base of a pack. Operators and users' functions take packs, but are compiled with the program's flags and not for
/// the target, so the two would disagree on which registers a pack is passed in wherever a call is not inlined. With a
/// copy constructor of its own, it is always passed by address.
template <class T>
struct PackBase : Lanes<T> {
  PackBase() = default;
  PackBase(const PackBase& /*other*/) {}
  PackBase& operator=(const PackBase&) = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/packs.hpp"
#include <sinter/simd/each_target.hpp>
