// Tensors as text, laid out as NumPy's `print` does.
#pragma once

#include <iosfwd>
#include <sinter/core/tensor.hpp>
#include <string>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// Defined in io/printer.hpp.
SINTER_ENTRY std::string print_window(const Operand& window, Index most_decimals);

/// A stream that was never given a precision has 6, and then NumPy's default applies.
constexpr Index decimals_for(Index precision) { return precision == 6 || precision < 0 ? 8 : precision; }

}  // namespace detail

/// Waits for the device. Past 1000 elements, only the first and last three along each axis are shown. Floats have
/// at most 8 digits after the point, or as many as `std::setprecision` says if that is not its default of 6.
template <class Traits, detail::Array X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const X& x) {
  if (x.size() == 0) return out << "[]";
  return out << detail::print_window(operand_of(View<const detail::ElementOf<X>>(x)),
                                     detail::decimals_for(out.precision()));
}

}  // namespace sinter::inline SINTER_ABI
