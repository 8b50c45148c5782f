// cumsum and nonzero.
#pragma once

#include <sinter/ops/rows.hpp>

namespace sinter::inline SINTER_ABI {

/// The running sums along `axis`. They do not drift with length. Of integers or `bool` they are `int64_t`.
template <detail::Array X>
auto cumsum(const X& x, Index axis) {
  using namespace detail;
  using T = std::conditional_t<Floating<ElementOf<X>>, ElementOf<X>, Index>;
  constexpr const char* op = "cumsum";
  const ir::Scan scan{resolve_axis(op, axis, x.shape())};
  const std::array terms{defer(op, convert<Compute<T>>(op, x))};
  return leaf<T>(row_node(op, scan, type_of<Compute<T>>, x.shape(), native_code<ir::Scan, Compute<T>>(), terms));
}

/// `{indices, count}`: the first `capacity` positions along the last axis where `x` is not zero, and how many there
/// are. The spare indices equal that axis's length. NaN is not zero.
template <detail::Array X>
auto nonzero(const X& x, Index capacity) {
  using namespace detail;
  constexpr const char* op = "nonzero";
  const ir::Nonzero search{resolve_axis(op, -1, x.shape())};
  const std::array truths{defer(op, convert<bool>(op, x))};
  return find_in_rows(op, search, native_code<ir::Nonzero, ElementOf<decltype(convert<bool>(op, x))>>(), truths,
                      "the capacity", capacity);
}

}  // namespace sinter::inline SINTER_ABI
