// The polynomials of the back ends that compute maths functions themselves. Each is a minimax fit over the range that
// it is used on, with its coefficients from the constant term up.
#pragma once

#include <array>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail::ir::polynomials {

/// e^r, for r within half of ln 2 of 0.
inline constexpr std::array exp = {1.0F, 0.999999702F, 0.499991477F, 0.166676491F, 0.0418981574F, 0.00828962028F};
/// (e^r - 1 - r) / r^2, on that range.
inline constexpr std::array expm1 = {0.49999997F, 0.166665465F, 0.0416674353F, 0.00836625881F, 0.00138706458F};
/// (ln(1 + f) - f) / f^2, for 1 + f within a factor of sqrt(2) of 1.
inline constexpr std::array log = {-0.499999881F, 0.333333254F, -0.250016034F, 0.200020075F,  -0.166086674F,
                                   0.141809359F,  -0.13245289F, 0.129109621F,  -0.0762456283F};
/// erf(x) / x - 1, in x^2, for x below 1.
inline constexpr std::array erf = {0.128379166F,   -0.376126289F,    0.112836182F,   -0.026855126F,
                                   0.00519073382F, -0.000803076138F, 7.92036808e-05F};
/// ln(1 - erf(x)), in x - 1, for x from 1 to 4.
inline constexpr std::array erf_tail = {-1.84960556F,   -2.63896298F,    -0.843166173F, -0.0413043499F,
                                        0.00956047699F, -0.00159274577F, 0.00012930714F};
/// (sin(r) - r) / r^3, in r^2, for r within pi / 4 of 0.
inline constexpr std::array sin = {-0.166666538F, 0.0083320979F, -0.000195060231F};
/// cos(r), in r^2, on that range.
inline constexpr std::array cos = {1.0F, -0.5F, 0.0416666456F, -0.00138872908F, 2.44286457e-05F};
/// (atan(t) - t) / t^3, in t^2, for t from 0 to 1.
inline constexpr std::array atan = {-0.333331674F,  0.199941471F,  -0.142142847F,  0.106792226F,
                                    -0.0758115426F, 0.0435600914F, -0.0165850837F, 0.00297553698F};

}  // namespace sinter::inline SINTER_ABI::detail::ir::polynomials
