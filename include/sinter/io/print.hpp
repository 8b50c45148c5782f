// Tensors as text, laid out as NumPy's `print` does.
#pragma once

#include <iosfwd>
#include <sinter/core/tensor.hpp>
#include <string>

namespace sinter::inline SINTER_ABI {
namespace detail {

/// Defined in io/printer.hpp.
SINTER_ENTRY std::string print_window(const Operand& window);

}  // namespace detail

/// Waits for the device. Past 1000 elements, only the first and last three along each axis are shown.
template <class Traits, detail::Array X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const X& x) {
  if (x.size() == 0) return out << "[]";
  return out << detail::print_window(operand_of(View<const detail::ElementOf<X>>(x)));
}

}  // namespace sinter::inline SINTER_ABI
