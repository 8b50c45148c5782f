// Elements as keys: signed integers whose ascending order is the order that a sort wants.
//
// A float's key is its magnitude's bits, negated if it is negative. So the two zeros get one key, and all NaNs are
// given the largest. A descending order flips every bit. The sign, which that loses, goes beside the position.
#pragma once

#include <bit>
#include <limits>
#include <sinter/cpu/loops/elements.hpp>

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

/// The least and the greatest of some keys. A key's distance from the least has `bits()` bits, so small integers and
/// clustered floats need few digits.
template <class Key>
struct KeyRange {
  using Distance = std::make_unsigned_t<Key>;

  void include(Key key) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  [[nodiscard]] Distance distance_to(Key key) const {
    return static_cast<Distance>(key) - static_cast<Distance>(least);
  }
  [[nodiscard]] int bits() const { return static_cast<int>(std::bit_width(distance_to(greatest))); }

  Key least = std::numeric_limits<Key>::max();
  Key greatest = std::numeric_limits<Key>::min();
};

template <class Key>
struct Cutoff {
  /// At least k keys are at most this.
  Key bound;
  /// How many keys that equal it may stay.
  Index ties;
};

template <Floating T>
inline constexpr int fraction_bits = std::same_as<T, float16>    ? 10
                                     : std::same_as<T, bfloat16> ? 7
                                     : sizeof(T) == 4            ? 23
                                                                 : 52;
template <Floating T>
inline constexpr KeyOf<T> magnitude_mask = std::numeric_limits<Signed<sizeof(T)>>::max();

/// The keys of a floating type's infinity, and of every NaN.
template <Floating T>
inline constexpr KeyOf<T> infinity_key = magnitude_mask<T> >> fraction_bits<T> << fraction_bits<T>;
template <Floating T>
inline constexpr KeyOf<T> nan_key = infinity_key<T> | KeyOf<T>{1} << (fraction_bits<T> - 1);

/// Writes the elements that some entries stand for, `stride` bytes apart.
template <Element T>
[[gnu::noinline]] void write_elements(std::byte* to, Index stride, const SortEntry<KeyOf<T>>* entries, Index count,
                                      KeyOf<T> flip) {
  using Bits = Unsigned<sizeof(T)>;
  for (Index i = 0; i < count; ++i, to += stride) {
    const KeyOf<T> key = entries[i].key ^ flip;
    if constexpr (Floating<T>) {
      const auto sign = static_cast<Bits>(static_cast<Bits>(entries[i].tag & 1U) << (8 * sizeof(T) - 1));
      store_scalar(to, static_cast<Bits>(static_cast<Bits>(key < 0 ? -key : key) | sign));
    } else {
      store_scalar(to, static_cast<Bits>(key));
    }
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
