// Elements as keys: signed integers whose ascending order is the order that a sort wants.
//
// A float's key is its magnitude's bits, negated if it is negative. So the two zeros get one key, and all NaNs are
// given the largest. A descending order flips every bit. The sign, which that loses, goes beside the position.
#pragma once

#include <sinter/simd/convert.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class T>
using KeyOf = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Twice an element's position in its row, plus its highest bit.
using Tag = std::uint32_t;

inline Tag tag_of(Index position, const std::byte* element, Index size) {
  return static_cast<Tag>(2 * position) + std::to_integer<Tag>(element[size - 1] >> 7);
}

template <class Key>
struct SortEntry {
  [[nodiscard]] Index position() const { return tag / 2; }

  Key key;
  Tag tag;
};

/// The bits of a floating type's infinity, and of the NaN that stands for all.
template <Floating T>
inline constexpr int fraction_bits = std::same_as<T, float16>    ? 10
                                     : std::same_as<T, bfloat16> ? 7
                                     : sizeof(T) == 4            ? 23
                                                                 : 52;
template <Floating T>
inline constexpr KeyOf<T> magnitude_mask = std::numeric_limits<Signed<sizeof(T)>>::max();
template <Floating T>
inline constexpr KeyOf<T> infinity_key = magnitude_mask<T> >> fraction_bits<T> << fraction_bits<T>;
template <Floating T>
inline constexpr KeyOf<T> nan_key = infinity_key<T> | KeyOf<T>{1} << (fraction_bits<T> - 1);

/// The keys of `count` elements, each XORed with `flip`. `keys` has room for whole packs.
template <Element T>
[[gnu::flatten, gnu::noinline]] void make_keys(KeyOf<T>* keys, const std::byte* elements, Index count, KeyOf<T> flip) {
  using Key = KeyOf<T>;
  using Bits = std::conditional_t<Floating<T>, Signed<sizeof(T)>, std::conditional_t<Integer<T>, T, std::uint8_t>>;
  const auto key_of = [flip](auto bits) {
    if constexpr (Floating<T>) {
      const auto size = bits & magnitude_mask<T>;
      return (size > infinity_key<T> ? filled<decltype(bits)>(nan_key<T>) : bits < 0 ? -size : size) ^ flip;
    } else {
      return bits ^ flip;
    }
  };
  const auto* const from = reinterpret_cast<const Bits*>(elements);
  const auto store = [&](Index first, const Pack<Bits>& bits) {
    store_pack(keys + first, each_part<Key>(key_of, convert<Key>(bits)));
  };
  if (count < pack_size) return store(0, load_first(from, count));
  for (Index first = 0; first < count - pack_size; first += pack_size) store(first, load_pack(from + first));
  store(count - pack_size, load_pack(from + count - pack_size));
}

/// Writes the elements that some entries stand for, `stride` bytes apart.
template <Element T>
[[gnu::noinline]] void write_elements(std::byte* to, Index stride, const SortEntry<KeyOf<T>>* entries, Index count,
                                      KeyOf<T> flip) {
  using Bits = Unsigned<sizeof(T)>;
  for (Index i = 0; i < count; ++i, to += stride) {
    const KeyOf<T> key = entries[i].key ^ flip;
    if constexpr (Floating<T>) {
      const auto sign = static_cast<Bits>(static_cast<Bits>(entries[i].tag & 1U) << (8 * sizeof(T) - 1));
      store_vector(to, static_cast<Bits>(static_cast<Bits>(key < 0 ? -key : key) | sign));
    } else {
      store_vector(to, static_cast<Bits>(key));
    }
  }
}

/// All that a sort needs to know of an element type.
template <class Key>
struct KeyCoding {
  Index element_size;
  void (*encode)(Key* keys, const std::byte* elements, Index count, Key flip);
  void (*decode)(std::byte* to, Index stride, const SortEntry<Key>* entries, Index count, Key flip);
};

template <Element T>
inline constexpr KeyCoding<KeyOf<T>> key_coding{sizeof(T), make_keys<T>, write_elements<T>};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
