// What lies outside an image, written once for every back end and for the host.
#pragma once

#include <sinter/core/shape.hpp>
#include <sinter/ir/reducers.hpp>

namespace sinter::inline SINTER_ABI {

/// What is read outside an image whose row is `abcd`.
enum class Border : std::uint8_t {
  replicate,  ///< aaa|abcd|ddd
  constant,   ///< The `border_value` of the options.
  reflect,    ///< dcb|abcd|cba
  symmetric,  ///< cba|abcd|dcb
  wrap,       ///< bcd|abcd|abc
};

namespace detail::ir {

/// The places after which a border that mirrors or wraps starts again. Like the rules of ir/reducers.hpp, this and the
/// functions below work on any lanes; here they hold signed integers.
template <class L>
L period_of(Border border, const L& extent) {
  if (border == Border::wrap) return extent;
  L twice = apply<Primitive::add>(extent, extent);
  if (border == Border::symmetric) return twice;
  const L between_ends = apply<Primitive::subtract>(twice, constant_like(extent, 2));
  return apply<Primitive::maximum>(between_ends, constant_like(extent, 1));
}

/// The place from 0 to `extent - 1` that `place` reads. For a constant border it is the nearest one, which is safe to
/// read and discard. `is_near` promises that `place` is less than `extent` past either end, which saves a division; if
/// that is untrue, the result is wrong but still inside.
template <class L>
L folded(Border border, const L& place, const L& extent, bool is_near = false) {
  const L zero = constant_like(extent, 0);
  const L last = apply<Primitive::subtract>(extent, constant_like(extent, 1));
  L inside = place;
  if (border != Border::replicate && border != Border::constant) {
    const L period = period_of(border, extent);
    if (!is_near) inside = apply<Primitive::remainder>(place, period);
    inside =
        apply<Primitive::select>(apply<Primitive::less>(inside, zero), apply<Primitive::add>(inside, period), inside);
    const L mirror = border == Border::symmetric ? apply<Primitive::add>(last, extent) : period;
    const L beyond = border == Border::wrap ? apply<Primitive::subtract>(inside, period)
                                            : apply<Primitive::subtract>(mirror, inside);
    inside = apply<Primitive::select>(apply<Primitive::less>(inside, extent), inside, beyond);
  }
  return apply<Primitive::minimum>(apply<Primitive::maximum>(inside, zero), last);
}

/// One whole number, as the lanes that `folded` needs.
struct HostIndex {
  Index value;
};

inline HostIndex constant_like(HostIndex /*like*/, double value) { return {static_cast<Index>(value)}; }
inline HostIndex compute(Do<Primitive::add> /*tag*/, HostIndex a, HostIndex b) { return {a.value + b.value}; }
inline HostIndex compute(Do<Primitive::subtract> /*tag*/, HostIndex a, HostIndex b) { return {a.value - b.value}; }
inline HostIndex compute(Do<Primitive::remainder> /*tag*/, HostIndex a, HostIndex b) { return {a.value % b.value}; }
inline HostIndex compute(Do<Primitive::minimum> /*tag*/, HostIndex a, HostIndex b) { return a.value < b.value ? a : b; }
inline HostIndex compute(Do<Primitive::maximum> /*tag*/, HostIndex a, HostIndex b) { return a.value < b.value ? b : a; }
inline bool compute(Do<Primitive::less> /*tag*/, HostIndex a, HostIndex b) { return a.value < b.value; }
inline HostIndex compute(Do<Primitive::select> /*tag*/, bool first, HostIndex a, HostIndex b) { return first ? a : b; }

inline Index folded_index(Border border, Index place, Index extent) {
  return place >= 0 && place < extent ? place : folded(border, HostIndex{place}, HostIndex{extent}).value;
}

}  // namespace detail::ir
}  // namespace sinter::inline SINTER_ABI
