// The interpreter's selection operators.
//
// An order is not continuous, so a position is `unknown` wherever rounding could have changed it. Sorted values, sums
// and counts are continuous enough to have bounds.
#pragma once

#include <sinter/sinter.hpp>

#include "reference.hpp"

namespace sinter::property::reference {

struct TwoParts {
  Reference first;
  Reference second;
};

/// Values and indices.
TwoParts top_k(const Reference& x, Index k, int axis, Order order);
/// Indices and count.
TwoParts nonzero(const Reference& x, Index capacity);
/// Indices and count. The boxes and classes are exact, and so is a comparison of their IoU with the threshold.
TwoParts nms(const Reference& boxes, const Reference& scores, const Reference& classes, const NmsOptions& options);

Reference cumsum(const Reference& x, int axis);
Reference take_along_axis(const Reference& x, const Reference& indices, int axis);
Reference scatter(const Reference& x, const Reference& indices, const Reference& values, int axis, Combine combine);
/// Every edge is a `float`.
Reference histogram(const Reference& x, Index bins, double low, double high);

}  // namespace sinter::property::reference
