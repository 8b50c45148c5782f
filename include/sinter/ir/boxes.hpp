// When one box suppresses another, over any lanes.
#pragma once

#include <sinter/ir/primitives.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

template <class Real>
struct Box {
  Real left, top, right, bottom, area;
};

template <class Real>
Real area_of(const Real& left, const Real& top, const Real& right, const Real& bottom) {
  constexpr Do<Primitive::subtract> minus;
  return compute(Do<Primitive::multiply>{}, compute(minus, right, left), compute(minus, bottom, top));
}

/// The area that two boxes share: 0 if either is inverted. It may be any number if an edge is NaN.
template <class Real>
Real shared_area(const Box<Real>& a, const Box<Real>& b) {
  // A plain comparison costs less than a maximum that passes NaN on.
  const auto if_less = [](const Real& x, const Real& y, const Real& then, const Real& otherwise) {
    return compute(Do<Primitive::select>{}, compute(Do<Primitive::less>{}, x, y), then, otherwise);
  };
  const auto shared_length = [&](const Real& a_first, const Real& a_last, const Real& b_first, const Real& b_last) {
    const Real first = if_less(b_first, a_first, a_first, b_first);
    const Real last = if_less(a_last, b_last, a_last, b_last);
    const Real length = compute(Do<Primitive::subtract>{}, last, first);
    const Real zero = constant_like(length, 0);
    return if_less(zero, length, length, zero);
  };
  return compute(Do<Primitive::multiply>{}, shared_length(a.left, a.right, b.left, b.right),
                 shared_length(a.top, a.bottom, b.top, b.bottom));
}

/// Whether the intersection over union is above `most`, which is 0 or more. It is not if an edge is NaN.
template <class Real>
auto overlaps_more_than(const Real& most, const Real& shared, const Box<Real>& a, const Box<Real>& b) {
  const Real united = compute(Do<Primitive::subtract>{}, compute(Do<Primitive::add>{}, a.area, b.area), shared);
  return compute(Do<Primitive::less>{}, most, compute(Do<Primitive::divide>{}, shared, united));
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
