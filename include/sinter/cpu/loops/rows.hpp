// The loops that combine whole rows. simd/rows.hpp says what each does.
#pragma once

#include <sinter/cpu/loops/maps.hpp>

#define SINTER_TARGET_CODE "sinter/simd/rows.hpp"
#include <sinter/simd/each_target.hpp>
#if SINTER_COMPILES_SVE
#include <sinter/simd/sve/rows.hpp>
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class In, class Real>
void mix_rows(Real* out, const In* const* rows, const Real* weights, int taps, Index count,
              const std::type_identity_t<Real>* base = nullptr, Index ahead = 0) {
  static constexpr auto loop = SINTER_BY_TARGET_OR_SVE(mix_rows<In, Real>);
  loop(out, rows, weights, taps, count, base, ahead);
}

template <class In, class Real>
inline constexpr auto mix_two = SINTER_BY_TARGET_OR_SVE(mix_two<In, Real>);

template <Primitive P, class T>
inline constexpr auto extreme_of_rows = SINTER_BY_TARGET_OR_SVE(extreme_of_rows<P, T>);

template <class Real>
inline constexpr auto add_compensated = SINTER_BY_TARGET(add_compensated<Real>);

template <class Real>
inline constexpr auto mix_rows_by_element = SINTER_BY_TARGET(mix_rows_by_element<Real>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
