// The loops of simd/rows.hpp for SVE, at any vector length. They give the same bits as NEON's, and leave to those what
// they would take more instructions over.
#pragma once

#include <arm_sve.h>

SINTER_BEGIN_SVE

namespace sinter::inline SINTER_ABI::detail::cpu::sve {

/// Whether registers are wider than NEON's. If not, NEON wins where it can load and store two at once.
inline bool is_wide() { return svcntb() > 16; }
/// The same for loops in which NEON loads four registers at once.
inline bool is_very_wide() { return svcntb() >= 64; }

/// Loads that widen to a float's size, which take NEON several instructions.
template <class In>
concept WidensInLoad = OneOf<In, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t>;

/// Register `number` of the floats that start at `from`.
template <class In>
inline svfloat32_t load_floats(svbool_t active, const In* from, Index number) {
  if constexpr (std::same_as<In, float>) return svld1_vnum_f32(active, from, number);
  if constexpr (std::same_as<In, std::uint8_t>) return svcvt_f32_x(active, svld1ub_vnum_u32(active, from, number));
  if constexpr (std::same_as<In, std::int8_t>) return svcvt_f32_x(active, svld1sb_vnum_s32(active, from, number));
  if constexpr (std::same_as<In, std::uint16_t>) return svcvt_f32_x(active, svld1uh_vnum_u32(active, from, number));
  if constexpr (std::same_as<In, std::int16_t>) return svcvt_f32_x(active, svld1sh_vnum_s32(active, from, number));
}

/// The registers that a loop computes before it moves its pointers.
inline constexpr Index stride_registers = 4;

/// Calls `write(active, number, out, rows...)` for each register of `count` elements. It is register
/// `number` of those that start at the pointers, and only its `active` lanes are inside the rows.
template <class Out, class Write, class... In>
inline void for_each_register(Out* out, Index count, Write write, const In*... rows) {
  const auto lanes = static_cast<Index>(svcntb() / sizeof(Out));
  const auto advance = [&](Index elements) {
    count -= elements;
    out = baseline::address_in_register(out + elements);
    ((rows = baseline::address_in_register(rows + elements)), ...);
  };
  for (; count >= stride_registers * lanes; advance(stride_registers * lanes)) {
#pragma GCC unroll 4
    for (Index number = 0; number < stride_registers; ++number) write(svptrue_b8(), number, out, rows...);
  }
  for (Index done = 0; done < count; done += lanes)
    write(svwhilelt_b8(done * Index{sizeof(Out)}, count * Index{sizeof(Out)}), 0, out + done, rows + done...);
}

template <class In, std::size_t... Tap>
[[gnu::flatten]] void mix_held_rows(float* out, const In* const* rows, const float* weights, Index count,
                                    std::index_sequence<0, Tap...> /*taps*/) {
  const float held[] = {weights[0], weights[Tap]...};
  const auto mix = [&held](svbool_t active, Index number, float* to, const In* first, auto... others) {
    svfloat32_t sum = svmul_x(active, load_floats(active, first, number), held[0]);
    ((sum = svmla_x(active, sum, load_floats(active, others, number), held[Tap])), ...);
    svst1_vnum(active, to, number, sum);
  };
  for_each_register(out, count, mix, rows[0], rows[Tap]...);
}

/// Each tap's pointer and weight are loaded once for two registers.
template <class In>
void mix_any_rows(float* out, const In* const* rows, const float* weights, int taps, Index count, const float* base) {
  const auto lanes = static_cast<Index>(svcntw());
  for (Index done = 0; done < count; done += 2 * lanes) {
    const svbool_t first = svwhilelt_b32(done, count);
    const svbool_t second = svwhilelt_b32(done + lanes, count);
    svfloat32_t low = svmul_x(first, load_floats(first, rows[0] + done, 0), weights[0]);
    svfloat32_t high = svmul_x(second, load_floats(second, rows[0] + done, 1), weights[0]);
    for (int tap = 1; tap < taps; ++tap) {
      low = svmla_x(first, low, load_floats(first, rows[tap] + done, 0), weights[tap]);
      high = svmla_x(second, high, load_floats(second, rows[tap] + done, 1), weights[tap]);
    }
    if (base != nullptr) {
      low = svadd_x(first, load_floats(first, base + done, 0), low);
      high = svadd_x(second, load_floats(second, base + done, 1), high);
    }
    svst1_vnum(first, out + done, 0, low);
    svst1_vnum(second, out + done, 1, high);
  }
}

template <class In, class Real>
inline constexpr bool can_mix = std::same_as<Real, float> && (std::same_as<In, float> || WidensInLoad<In>);

template <class In, class Real>
void mix_rows(Real* out, const In* const* rows, const Real* weights, int taps, Index count, const Real* base,
              Index ahead) {
  if constexpr (can_mix<In, Real>) {
    if (taps <= baseline::most_held_taps && base == nullptr && (WidensInLoad<In> || is_wide()))
      return baseline::with_constant_taps<1>(taps, [=](auto each) { mix_held_rows(out, rows, weights, count, each); });
    // Two registers must hold as much as the eight of a NEON stride, or half that where NEON has to widen its loads.
    if (WidensInLoad<In> ? is_wide() : is_very_wide()) return mix_any_rows(out, rows, weights, taps, count, base);
  }
  baseline::mix_rows<In, Real>(out, rows, weights, taps, count, base, ahead);
}

template <class In, class Real>
void mix_two(Real* out, const In* a, const In* b, const Real* weights, Index count, Index ahead) {
  if constexpr (can_mix<In, Real>) {
    if (WidensInLoad<In> || is_wide())
      return mix_held_rows(out, std::array{a, b}.data(), weights, count, std::make_index_sequence<2>{});
  }
  baseline::mix_two<In, Real>(out, a, b, weights, count, ahead);
}

template <Primitive P, class T, std::size_t... Tap>
[[gnu::flatten]] void extreme_of_held_rows(T* out, const T* const* rows, Index count,
                                           std::index_sequence<Tap...> /*taps*/) {
  const auto extreme = [](svbool_t active, Index number, T* to, const T* first, auto... others) {
    auto best = svld1_vnum(active, first, number);
    if constexpr (P == Primitive::maximum) {
      ((best = svmax_x(active, best, svld1_vnum(active, others, number))), ...);
    } else {
      ((best = svmin_x(active, best, svld1_vnum(active, others, number))), ...);
    }
    svst1_vnum(active, to, number, best);
  };
  for_each_register(out, count, extreme, rows[Tap]...);
}

template <Primitive P, class T>
void extreme_of_rows(T* out, const T* const* rows, int taps, Index count, Index ahead) {
  if (!is_very_wide() || taps < 2 || taps > baseline::most_held_taps)
    return baseline::extreme_of_rows<P, T>(out, rows, taps, count, ahead);
  baseline::with_constant_taps<2>(taps, [=](auto each) { extreme_of_held_rows<P>(out, rows, count, each); });
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::sve

SINTER_END_TARGET
