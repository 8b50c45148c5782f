// Loads of each lane of a register from a place of its own. Offsets are in bytes.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// `offsets` is a register or an array.
template <class T, class Offsets, std::size_t... Lane>
inline auto load_each_lane(const std::byte* base, const Offsets& offsets, std::index_sequence<Lane...> /*lanes*/) {
  return Vector<T, sizeof...(Lane)>{load_vector<T>(base + offsets[Lane])...};
}

template <class T, class Offsets>
inline auto gathered_at(const std::byte* base, Offsets offsets) {
  if constexpr (SINTER_AVX2 && sizeof(T) == 4) {
    return bits_as<T>(gathered_words<1>(base, offsets));
  } else {
    return load_each_lane<T>(base, offsets, std::make_index_sequence<lane_count<Offsets>>{});
  }
}

template <class Words>
[[gnu::noinline]] Words words_byte_by_byte(const std::byte* end, const std::byte* base, Words offsets) {
  const auto word_at = [&](std::int32_t offset) {
    std::uint32_t word = 0;
    for (Index byte = 0; byte < std::min<Index>(sizeof word, end - (base + offset)); ++byte)
      word |= std::to_integer<std::uint32_t>(base[offset + byte]) << (8 * byte);
    return static_cast<std::int32_t>(word);
  };
  return lane_by_lane(word_at, offsets);
}

/// The words of 4 bytes at `offsets`. Their bytes from `end` on are not read.
template <class Words>
inline Words words_before(const std::byte* end, const std::byte* base, Words offsets) {
  const auto last_whole = static_cast<std::int32_t>(std::min<Index>(end - base - 4, 0x7FFFFFFF));
  return any_lane(offsets > last_whole) ? words_byte_by_byte(end, base, offsets)
                                        : gathered_at<std::int32_t>(base, offsets);
}

/// The words at `offsets`, and those `distance` bytes after them, which is at most 4. One load of 8 bytes serves both.
/// Plain loads are used, as x86's gathers of that size take up to three times as long.
template <class Words>
inline std::array<Words, 2> neighbouring_words(const std::byte* base, const std::int32_t* offsets, int distance) {
  constexpr int half = lane_count<Words> / 2;
  const auto low = load_each_lane<std::uint64_t>(base, offsets, std::make_index_sequence<half>{});
  const auto high = load_each_lane<std::uint64_t>(base, offsets + half, std::make_index_sequence<half>{});
  const auto first_words = [](auto a, auto b) {
    return every<2>(bits_as<std::int32_t>(a), bits_as<std::int32_t>(b), std::make_index_sequence<2 * half>{});
  };
  return {first_words(low, high), first_words(low >> (8 * distance), high >> (8 * distance))};
}

/// Byte `number` of each word, counting in the order of memory.
template <class Words>
inline Words byte_of(Words words, int number) {
  return (words >> (8 * number)) & 0xFF;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
