// Reads lanes from a window of a few registers of neighbouring floats. Permuting those costs less than a gather.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// The most registers in a window, or 0 if the target has no permutes.
template <class Real>
inline constexpr int widest_window = !std::same_as<Real, float>       ? 0
                                     : SINTER_AVX512 || SINTER_NEON64 ? 4
                                     : SINTER_AVX2                    ? 2
                                                                      : 0;

/// Whether a place within a window is given as the places of its four bytes.
inline constexpr bool permutes_bytes = SINTER_NEON64;

/// The floats at `places` in a window of 2 or 4 registers.
template <int Registers>
inline Vector<float> permuted(const float* window, [[maybe_unused]] Vector<std::int32_t> places) {
  using V = Vector<float>;
  [[maybe_unused]] const auto part = [window](int number) { return load_vector<V>(window + number * lane_count<V>); };
#if SINTER_AVX512
  const auto order = raw(places);
  const V low = _mm512_permutex2var_ps(part(0), order, part(1));
  if constexpr (Registers == 4)
    return places < 2 * lane_count<V> ? low : V(_mm512_permutex2var_ps(part(2), order, part(3)));
  return low;
#elif SINTER_AVX2
  const auto order = raw(places);
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(part(0), order), _mm256_permutevar8x32_ps(part(1), order),
                          bits_as<float>(places << 28));
#elif SINTER_NEON64
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(window);
  const auto order = bits_as<std::uint8_t>(places);
  return bits_as<float>(Registers == 4 ? vqtbl4q_u8(vld1q_u8_x4(bytes), order) : vqtbl2q_u8(vld1q_u8_x2(bytes), order));
#else
  return V{};
#endif
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
