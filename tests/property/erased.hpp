// Between terms and typed expressions. Operators see only leaves, so few loops are instantiated.
#pragma once

#include <sinter/sinter.hpp>

#include "graph.hpp"

namespace sinter::property {

template <class T>
auto typed(const Term& x) {
  return detail::leaf<T, T>(x.window);
}

Operand erased(const detail::Array auto& x) { return detail::hold("step", x); }

template <class Visit>
bool with_number_type(Type type, Visit visit) {
  return with_type<float, double, std::uint8_t, std::int8_t, std::int32_t, Index>(type, visit);
}

}  // namespace sinter::property
