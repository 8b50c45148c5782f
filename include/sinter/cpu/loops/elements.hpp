// What the steps and the inner loops of every target share: the size of a pack, and ways to reach memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <sinter/core/element.hpp>
#include <sinter/cpu/targets.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The elements that loops work on at once. It is the same for every type, so that types mix, and enough to keep an
/// in-order core busy.
inline constexpr Index pack_size = 16;

inline constexpr Index cache_line = 64;

constexpr Index whole_packs(Index count) { return (count + pack_size - 1) & -pack_size; }

template <std::size_t Bytes>
using Signed = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::int8_t, std::int16_t>,
                                  std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>;
template <std::size_t Bytes>
using Unsigned = std::make_unsigned_t<Signed<Bytes>>;

template <class T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  T value;
};

/// These two need no alignment.
template <class T>
inline T load_scalar(const void* from) {
  return static_cast<const Unaligned<T>*>(from)->value;
}

template <class T>
inline void store_scalar(void* to, T x) {
  static_cast<Unaligned<T>*>(to)->value = x;
}

template <class T>
inline const T* advanced(const T* pointer, Index bytes) {
  return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(pointer) + bytes);
}

/// The two need not be in one array.
inline Index bytes_between(const void* from, const void* to) {
  return static_cast<std::intptr_t>(reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from));
}

constexpr Index distance(Index stride) { return stride < 0 ? -stride : stride; }

/// Like `memcpy`, without a call, for the short runs that are common here.
inline void copy_bytes(void* destination, const void* source, Index count) {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  const auto both_ends = [&](Index size) {
    __builtin_memcpy(to, from, size);
    __builtin_memcpy(to + count - size, from + count - size, size);
  };
  if (count > 32) {
    __builtin_memcpy(to, from, count);
  } else if (count >= 16) {
    both_ends(16);
  } else if (count >= 8) {
    both_ends(8);
  } else if (count >= 4) {
    both_ends(4);
  } else if (count >= 2) {
    both_ends(2);
  } else if (count == 1) {
    *to = *from;
  }
}

/// Whether loops prefetch. Arm's hardware prefetchers follow a stream well, and small cores have no issue slots to
/// spare.
inline constexpr bool prefetches = SINTER_X86;

/// How far ahead of a loop its memory is prefetched, in bytes.
inline constexpr Index fetch_distance = 2048;

/// The address need not be one that exists.
inline void prefetch(const void* base, Index distance) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + distance));
  // g++ would take a function that only prefetches for one with no effect, and drop the calls to it.
  asm volatile("");
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
