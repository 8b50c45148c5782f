// The inner loop that looks bytes up in a table.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

#if SINTER_AVX512
/// A table of bytes, held in registers. AVX-512 permutes only words, so each lookup finds two entries and drops one.
struct ByteTable {
  using Words = Vector<std::uint16_t>;

  explicit ByteTable(const std::uint8_t* table)
      : parts{load_vector<Words>(table), load_vector<Words>(table + 64), load_vector<Words>(table + 128),
              load_vector<Words>(table + 192)} {}

  /// The entry for the low byte of each word, in that byte.
  [[nodiscard]] Words of_low_bytes(Words indices) const {
    const auto pair = raw(indices >> 1);
    const auto lower = bits_as<std::uint16_t>(_mm512_permutex2var_epi16(raw(parts[0]), pair, raw(parts[1])));
    const auto upper = bits_as<std::uint16_t>(_mm512_permutex2var_epi16(raw(parts[2]), pair, raw(parts[3])));
    const Words both = (indices & 128) != 0 ? upper : lower;
    return (indices & 1) != 0 ? both >> 8 : both;
  }

  Vector<std::uint8_t> operator()(Vector<std::uint8_t> indices) const {
    const Words words = bits_as<std::uint16_t>(indices);
    return bits_as<std::uint8_t>((of_low_bytes(words) & 0xFF) | of_low_bytes(words >> 8) << 8);
  }

  Words parts[4];
};
#elif SINTER_AVX2
/// A table of bytes, read 16 entries at a time. A shuffle gives 0 for an index whose top bit is set.
struct ByteTable {
  using Bytes = Vector<std::uint8_t>;

  /// Each part of a half of the table is kept as its difference from the one before. An index then takes in all parts
  /// up to its own.
  explicit ByteTable(const std::uint8_t* table) {
    const auto part = [table](int number) { return load_vector<Vector<std::uint8_t, 16>>(table + 16 * number); };
    for (int number = 0; number < 16; ++number) {
      const auto change = number % 8 == 0 ? part(number) : part(number) ^ part(number - 1);
      parts[number] = bits_as<std::uint8_t>(_mm256_broadcastsi128_si256(raw(change)));
    }
  }

  Bytes operator()(Bytes indices) const {
    Bytes lower{};
    Bytes upper{};
    Bytes place = indices & 127;
#pragma GCC unroll 8
    for (int number = 0; number < 8; ++number, place -= 16) {
      lower ^= shuffled_bytes(parts[number], place);
      upper ^= shuffled_bytes(parts[8 + number], place);
    }
    return signed_bits(indices) < 0 ? upper : lower;
  }

  Bytes parts[16];
};
#elif SINTER_NEON64
/// A table of bytes, held in registers.
struct ByteTable {
  explicit ByteTable(const std::uint8_t* table)
      : parts{vld1q_u8_x4(table), vld1q_u8_x4(table + 64), vld1q_u8_x4(table + 128), vld1q_u8_x4(table + 192)} {}

  Vector<std::uint8_t> operator()(Vector<std::uint8_t> indices) const {
    const uint8x16_t lower = vqtbx4q_u8(vqtbl4q_u8(parts[0], indices), parts[1], indices ^ 64);
    return vqtbx4q_u8(vqtbx4q_u8(lower, parts[2], indices ^ 128), parts[3], indices ^ 192);
  }

  uint8x16x4_t parts[4];
};
#endif

/// `out[i] = table[indices[i]]`. The table has `byte_values` entries. `out` is apart from `indices`.
template <class T>
[[gnu::flatten, gnu::noinline]] void look_up(std::byte* out, const T* table, const std::uint8_t* indices, Index count) {
  Index done = 0;
#if SINTER_AVX2 || SINTER_NEON64
  if constexpr (sizeof(T) == 1) {
    if (count >= vector_bytes) {
      const ByteTable entries(table);
      for (; done + vector_bytes <= count; done += vector_bytes)
        store_vector(out + done, entries(load_vector<Vector<T>>(indices + done)));
    }
  }
#endif
#pragma GCC unroll 4
  for (; done < count; ++done) store_scalar(out + done * Index{sizeof(T)}, table[indices[done]]);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
