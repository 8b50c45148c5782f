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

/// The bytes that the caches can keep for a core, on processors where non-temporal stores are known to pay: AMD's Zen,
/// and the Xeons that have AMX. Otherwise 0.
inline Index bypassable_cache_bytes() {
#if SINTER_X86
  if (chosen_level() < 2) return 0;
  struct {
    unsigned a, b, c, d;
  } answer{};
  const auto ask = [&](unsigned leaf, unsigned part) {
    return __get_cpuid_count(leaf, part, &answer.a, &answer.b, &answer.c, &answer.d) != 0;
  };
  constexpr unsigned describe_cache = 0x8000001D;
  if (__builtin_cpu_is("amd") && ask(describe_cache, /*part=*/3) && answer.a != 0) {
    // Ways, partitions, the size of a line, and sets: each is given less 1.
    return Index{(answer.b >> 22) + 1} * ((answer.b >> 12 & 0x3FF) + 1) * ((answer.b & 0xFFF) + 1) *
           (Index{answer.c} + 1);
  }
  // A Xeon's last cache is larger, but is shared by dozens of cores, and is little faster than memory for one.
  constexpr Index share_of_a_xeon = Index{32} << 20;
  constexpr unsigned list_features = 7;
  constexpr unsigned amx = 1U << 24;
  if (__builtin_cpu_is("intel") && ask(list_features, 0) && (answer.d & amx) != 0) return share_of_a_xeon;
#endif
  return 0;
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
