// The loops of simd/filters.hpp for SVE, at any vector length. They give the same bits as NEON's, and leave to those
// what they would take more instructions over.
#pragma once

#include <sinter/simd/sve/rows.hpp>

SINTER_BEGIN_SVE

namespace sinter::inline SINTER_ABI::detail::cpu::sve {

/// One channel, with an output in each lane. `Count` is the number of taps, or 0 if that is known only at run time.
template <int Count>
void filter_samples(const FilterTable<float>& table, float* out, const float* row) {
  const int taps = Count > 0 ? Count : table.taps;
  const Index outputs = table.outputs;
  const auto lanes = static_cast<Index>(svcntw());
  const std::int32_t* places = table.places;
  const float* weights = table.weights;
  const svbool_t all = svptrue_b32();
  for (Index done = 0; done < outputs; done += lanes, places += taps * lanes, weights += taps * lanes) {
    svfloat32_t sum = svmul_x(all, svld1_gather_index(all, row, svld1(all, places)), svld1(all, weights));
    for (int tap = 1; tap < taps; ++tap)
      sum =
          svmla_x(all, sum, svld1_gather_index(all, row, svld1_vnum(all, places, tap)), svld1_vnum(all, weights, tap));
    svst1(svwhilelt_b32(done, outputs), out + done, sum);
  }
}

/// Pixels of many channels, with a channel in each lane.
template <int Count>
void filter_wide_pixels(const FilterTable<float>& table, float* out, const float* row) {
  const int taps = Count > 0 ? Count : table.taps;
  const Index channels = table.channels;
  const auto lanes = static_cast<Index>(svcntw());
  const std::int32_t* places = table.places;
  const float* weights = table.weights;
  for (const float* const end = out + table.outputs * channels; out != end;
       out += channels, places += taps, weights += taps) {
    const float* const a = advanced(row, places[0]);
    const float* const b = advanced(row, places[Count == 2 ? 1 : 0]);
    const svfloat32_t u = svdup_f32(weights[0]);
    const svfloat32_t v = svdup_f32(weights[Count == 2 ? 1 : 0]);
    svbool_t active = svwhilelt_b32(Index{0}, channels);
    Index first = 0;
    do {
      svfloat32_t sum = svmul_x(active, svld1(active, a + first), u);
      if (Count == 2) sum = svmla_x(active, sum, svld1(active, b + first), v);
      for (int tap = 1; Count == 0 && tap < taps; ++tap)
        sum = svmla_x(active, sum, svld1(active, advanced(row, places[tap]) + first), weights[tap]);
      svst1(active, out + first, sum);
      first += lanes;
      active = svwhilelt_b32(first, channels);
    } while (svptest_first(svptrue_b32(), active));
  }
}

template <std::same_as<float> Real>
typename FilterTable<Real>::Loop choose_filter(const FilterTable<Real>& table, int /*window*/) {
  if (table.channels == 1) return table.taps == 2 ? filter_samples<2> : filter_samples<0>;
  return table.taps == 2 ? filter_wide_pixels<2> : filter_wide_pixels<0>;
}

template <class Real>
FilterLoops<Real> filter_loops(int taps, Index channels) {
  if constexpr (std::same_as<Real, float>) {
    // A pixel of up to four channels takes one register either way.
    if (taps <= ir::most_plain_taps && (channels == 1 ? is_wide() : channels > 4 && is_very_wide()))
      return {static_cast<int>(svcntw()), 0, false, choose_filter<Real>};
  }
  return baseline::filter_loops<Real>(taps, channels);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::sve

SINTER_END_TARGET
