// What Sinter asks about the processor: which of the targets of cpu/targets.hpp it runs, and how large its cache is.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <sinter/core/error.hpp>
#include <sinter/core/shape.hpp>
#include <sinter/cpu/targets.hpp>
#include <string_view>

#if SINTER_X86
#include <cpuid.h>
#elif SINTER_COMPILES_SVE
#include <sys/auxv.h>
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The compiler's checks also ask whether the operating system saves the wider registers.
inline int level_of_processor() {
#if SINTER_X86
  // This may run before the constructor that would otherwise do so.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return 0;
  // clang 14 has no name for F16C.
  unsigned features = 0;
  unsigned ignored = 0;
  const bool has_f16c = __get_cpuid(1, &ignored, &ignored, &features, &ignored) != 0 && (features & bit_F16C) != 0;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c) return 1;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? 3 : 2;
#elif SINTER_COMPILES_SVE
  return (getauxval(AT_HWCAP) & HWCAP_SVE) != 0 ? 1 : 0;
#else
  return 0;
#endif
}

/// The highest level that `SINTER_CPU` allows. A name from another architecture allows all.
inline int level_allowed() {
  constexpr int any = 3;
  const char* const setting = std::getenv("SINTER_CPU");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "baseline") return 0;
  if (name == "sse4") return SINTER_X86 ? 1 : any;
  if (name == "avx2") return SINTER_X86 ? 2 : any;
  if (name == "neon") return SINTER_X86 ? any : 0;
  if (name == "avx512" || name == "sve" || name.empty()) return any;
  fail<DeviceError>("Device::cpu", "SINTER_CPU is '{}', but must be baseline, sse4, avx2, avx512, neon or sve", name);
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY int choose_level() {
  return std::max(std::min(level_of_processor(), level_allowed()), SINTER_LOWEST_LEVEL);
}

/// The bytes in a core's last cache, if storing past the caches is known to pay on this kind of processor; or 0.
inline Index bypassable_cache_bytes() {
#if SINTER_X86
  constexpr unsigned describe_cache = 0x8000001D;
  constexpr unsigned third_level = 3;
  unsigned kind = 0;
  unsigned sizes = 0;
  unsigned sets = 0;
  unsigned ignored = 0;
  if (chosen_level() < 2 || !__builtin_cpu_is("amd")) return 0;
  if (__get_cpuid_count(describe_cache, third_level, &kind, &sizes, &sets, &ignored) == 0 || kind == 0) return 0;
  // Ways, partitions, the size of a line, and sets: each is given less 1.
  return Index{(sizes >> 22) + 1} * ((sizes >> 12 & 0x3FF) + 1) * ((sizes & 0xFFF) + 1) * (Index{sets} + 1);
#else
  return 0;
#endif
}

inline void order_stores_past_caches() {
#if SINTER_X86
  __builtin_ia32_sfence();
#endif
}

inline const char* device_name() {
#if SINTER_X86
  constexpr std::array names{"CPU (baseline)", "CPU (SSE4)", "CPU (AVX2)", "CPU (AVX-512)"};
#elif SINTER_NEON
  constexpr std::array names{"CPU (NEON)", "CPU (SVE)"};
#else
  constexpr std::array names{"CPU (baseline)"};
#endif
  return names[chosen_level()];
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
